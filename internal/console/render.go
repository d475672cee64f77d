package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
)

//go:embed pages assets
var files embed.FS

// Each page is parsed with the parts that all share, whose names begin with "shared-".
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "pages/shared-*.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/*.html") // fails only on a bad pattern
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
})

// assetPath changes with the assets, so that browsers may keep them for good.
var assetPath = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		hash.Write(content)
	}
	return "/assets/" + hex.EncodeToString(hash.Sum(nil)[:6]) + "/"
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// During an upgrade, a page may come from a replica with other assets.
	if strings.HasPrefix(r.URL.Path, assetPath()) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+chi.URLParam(r, "file"))
}

// A view is what a template gets. Page is the page's own data.
type view struct {
	*visit
	Title, Notice, Section string
	Halted                 *environments.Environment
	Pending, Unknown       int
	Page                   any
}

// With is the view with other data, for a part that several pages share.
func (v view) With(page any) view {
	v.Page = page
	return v
}

// data is a page's own.
type data = map[string]any

// render writes nothing if it fails.
func (v *visit) render(page, title string, own any) error {
	shown := view{visit: v, Title: title, Page: own}
	if v.Seat != nil {
		if err := v.fillFrame(&shown); err != nil {
			return err
		}
	}
	var html bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&html, "layout", shown); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = html.WriteTo(v.w) // fails only if the visitor has gone
	return nil
}

func (v *visit) fillFrame(shown *view) error {
	shown.Notice = v.takeNotice()
	shown.Section, _, _ = strings.Cut(strings.TrimPrefix(v.r.URL.Path, v.Base+"/"), "/")
	if shown.Section == "approvals" || shown.Section == "review" {
		shown.Section = "inbox"
	}
	environment, err := environments.Get(v.ctx, v.console.Pool, v.caller.EnvironmentID)
	if err != nil {
		return err
	}
	if environment.HaltedAt != nil {
		shown.Halted = environment
	}
	if shown.Pending, err = v.console.Approvals.CountPending(v.ctx, v.caller); err != nil {
		return err
	}
	shown.Unknown, err = v.console.Invocations.Count(v.ctx, v.caller, inDoubt)
	return err
}

// A link is one entry of the menu.
type link struct {
	Section, Label string
	Count          int
}

// Menu returns the groups of pages that the role may open.
func (v view) Menu() [][]link {
	settings := []link{{"actions", "Actions", 0}, {"policies", "Policies", 0}, {"limits", "Limits", 0}}
	if v.May(auth.SecretsRead) {
		settings = append(settings, link{"secrets", "Secrets", 0})
	}
	settings = append(settings, link{"webhooks", "Webhooks", 0})
	if v.May(auth.Administration) {
		settings = append(settings, link{"keys", "Keys", 0}, link{"people", "People", 0})
	}
	return [][]link{
		{{"inbox", "Inbox", v.Pending}, {"receipts", "Receipts", 0}, {"unknown", "Unknown", v.Unknown}, {"overview", "Overview", 0}},
		settings,
		{{"halt", "Halt switch", 0}},
	}
}

// awaitChange answers with the journal's position once that is no longer the one given.
func awaitChange(v *visit) error {
	since, _ := strconv.ParseInt(v.value("since"), 10, 64)
	head, err := v.console.Events.AwaitChange(v.ctx, v.caller, since, 25*time.Second)
	if err == nil {
		_, _ = v.w.Write(strconv.AppendInt(nil, head, 10))
	}
	return err
}
