package console

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"mime"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// A shownFile is one of a request's, and where to get it if it is stored.
type shownFile struct {
	adapters.File
	Address string
}

// Details is what follows its name.
func (f shownFile) Details() string {
	return fmt.Sprintf("%s, %s", cmp.Or(f.Type, "type by its name"), counted(len(f.Content), "byte"))
}

func filesIn(value gjson.Result) (all []shownFile) {
	var files []adapters.File
	_ = json.Unmarshal([]byte(value.Raw), &files) // its adapter wrote it, or it is absent
	for _, file := range files {
		all = append(all, shownFile{File: file})
	}
	return all
}

// downloadFile never lets a browser open an agent's file in the console's origin. The digest ties it to the page that links to it.
func downloadFile(v *visit) error {
	effect, err := v.console.Invocations.Effect(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	if v.value("digest") != hex.EncodeToString(effect.RequestDigest) {
		return problem.New(problem.Conflict, "This request has been edited since you opened it.", "Load its page again.")
	}
	for _, member := range members(effect.Request, effect.Profile.Fields) {
		for i, file := range member.Files {
			if member.Name == chi.URLParam(v.r, "field") && strconv.Itoa(i) == v.value("file") {
				v.w.Header().Set("Content-Security-Policy", sandboxPolicy)
				v.w.Header().Set("Content-Type", "application/octet-stream")
				v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
				_, _ = v.w.Write(file.Content) // fails only if the visitor has gone
				return nil
			}
		}
	}
	return errNoPage
}
