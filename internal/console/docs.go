package console

import (
	"bytes"
	"sync"

	"github.com/go-chi/chi/v5"

	contract "anlyond/api"
	"anlyond/internal/problem"
	"anlyond/internal/reference"
)

const docsPath = "/docs"

// docsPages is the API's reference by topic, with its index under "". It is made for its first reader, and is the same for all.
var docsPages = sync.OnceValues(func() (map[string][]byte, error) {
	whole, err := reference.Read(contract.OpenAPI)
	if err != nil {
		return nil, err
	}
	all := map[string][]byte{}
	for _, topic := range append([]*reference.Topic{{}}, whole.Topics...) {
		var html bytes.Buffer
		if err := pages()["docs"].ExecuteTemplate(&html, "docs", data{"Reference": whole, "Topic": topic}); err != nil {
			return nil, err
		}
		all[topic.Slug] = html.Bytes()
	}
	return all, nil
})

// showDocs needs no sign-in and no database.
func showDocs(v *visit) error {
	all, err := docsPages()
	if err != nil {
		return err
	}
	page, ok := all[chi.URLParam(v.r, "topic")]
	if !ok {
		return problem.New(problem.NotFound, "The API's reference has no such page.", "Start from "+docsPath+".")
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = v.w.Write(page) // fails only if the visitor has gone
	return nil
}
