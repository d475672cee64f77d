package resend

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
)

// A place is how far a search has come. It is stored as JSON, as the cursor.
type place struct {
	// TooNew is the oldest row seen that came well after the write. Later searches
	// begin there, so their cost does not grow with the mail that is sent meanwhile.
	TooNew string `json:"tooNew,omitempty"`
	// After is the last row that was listed, or empty before the first page.
	After string `json:"after,omitempty"`
	// Candidates are listed emails that have yet to be fetched.
	Candidates []string `json:"candidates,omitempty"`
	// Failed says that the first of them could not be read once already.
	Failed   bool `json:"failed,omitzero"`
	LastPage bool `json:"lastPage,omitzero"`
}

// Search pages back through Resend's list, which has no filter and shows no
// tags, and fetches only the emails whose recipients and subject fit.
func (o *operation) Search(ctx context.Context, call adapters.Call, written adapters.Span, cursor string) adapters.Finding {
	sent, err := compose(call)
	if err != nil {
		return adapters.Incomparable
	}
	var at place
	_ = json.Unmarshal([]byte(cursor), &at) // without a cursor, it begins at the newest
	var finding adapters.Finding
	if len(at.Candidates) > 0 {
		finding = o.examine(ctx, call, sent, &at)
	} else {
		finding = o.turnPage(ctx, call, sent, written, &at)
	}
	if finding.Verdict == adapters.Searching && at.LastPage && len(at.Candidates) == 0 {
		finding.Verdict, finding.Explanation = adapters.NotYet, "a search of Resend's list did not find it, which does not show that it was not sent"
		at = place{TooNew: at.TooNew, After: at.TooNew}
	}
	if at.After != "" && !finding.Found() {
		encoded, _ := json.Marshal(at) // it holds only ids that we checked
		finding.Cursor = string(encoded)
	}
	return finding
}

func (o *operation) examine(ctx context.Context, call adapters.Call, sent message, at *place) adapters.Finding {
	var found record
	id := at.Candidates[0]
	finding, status := o.read(ctx, call, "/"+id, &found)
	switch {
	case finding.Verdict == "" && slices.Contains(found.Tags, sent.Tags[0]):
		return found.judge(id, sent, finding.Rate)
	// One that cannot be read must not hide those behind it. The next search tries it again.
	case finding.Verdict == "" || status == http.StatusNotFound || finding.Verdict == adapters.NotYet && at.Failed:
		at.Candidates, at.Failed = at.Candidates[1:], false
		return adapters.Finding{Verdict: adapters.Searching, Rate: finding.Rate}
	default:
		at.Failed = at.Failed || finding.Verdict == adapters.NotYet
		return finding
	}
}

// A page is part of Resend's list, newest first.
type page struct {
	HasMore bool     `json:"has_more"`
	Data    []record `json:"data"`
}

func (p *page) sound() bool {
	return p.Data != nil
}

func (o *operation) turnPage(ctx context.Context, call adapters.Call, sent message, written adapters.Span, at *place) adapters.Finding {
	query := "?limit=100"
	if at.After != "" {
		query += "&after=" + at.After
	}
	var listed page
	finding, status := o.read(ctx, call, query, &listed)
	if finding.Verdict != "" {
		if status/100 == 4 && finding.Verdict != adapters.PutOff {
			*at = place{} // Resend may not know the cursor
		}
		return finding
	}
	before := at.After
	for _, row := range listed.Data {
		switch created, known := parseTime(row.CreatedAt); {
		case !idPattern.MatchString(row.ID):
			continue
		case known && created.After(written.Until.Add(adapters.ClockMargin)):
			at.TooNew = row.ID
		case known && created.Before(written.From.Add(-adapters.ClockMargin)):
			at.LastPage = true
		case row.resembles(sent):
			at.Candidates = append(at.Candidates, row.ID)
		}
		at.After = row.ID
	}
	at.LastPage = at.LastPage || !listed.HasMore || at.After == before
	finding.Verdict = adapters.Searching
	return finding
}

// resembles goes only by what a listed row shows.
func (r *record) resembles(sent message) bool {
	fits := func(shown, wanted list) bool { return len(shown) == 0 || sameAddresses(shown, wanted) }
	return fits(r.To, sent.To) && fits(r.Cc, sent.Cc) && fits(r.Bcc, sent.Bcc) && (r.Subject == "" || r.Subject == sent.Subject)
}

// parseTime reads both of the forms that Resend documents.
func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-01-02 15:04:05.999999999Z07", time.RFC3339} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
