package resend

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

func FuzzAnAnswerProvesNoMoreThanItSays(f *testing.F) {
	f.Add(200, `{"id":"abc"}`)
	f.Add(429, `{"name":"daily_quota_exceeded","message":"\u0000"}`)
	f.Add(500, `{"id":"abc"}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		answer := classify(&egress.Response{Status: status, Body: body})
		noEffect := answer.Outcome == adapters.Rejected || answer.Outcome == adapters.NotNow
		if answer.Outcome == adapters.Accepted && (status/100 != 2 || !idPattern.MatchString(answer.Reference)) ||
			noEffect && (status/100 != 4 || status == http.StatusConflict) || !text.Storable(answer.Explanation) {
			t.Fatalf("%+v", answer)
		}
	})
}

// Whatever Resend answers, a search ends, and finds nothing that lacks our tag.
func FuzzASearchEnds(f *testing.F) {
	const tag = "a-tag-that-is-too-long-to-guess"
	var answers atomic.Pointer[[2]string]
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, answers.Load()[strings.Count(r.URL.Path, "/emails/")])
	}))
	defer provider.Close()
	route, _ := egress.ParseRoute(host + "=" + provider.URL)
	searcher := &operation{client: egress.New([]egress.Route{route}, nil, prometheus.NewRegistry())}
	call := adapters.Call{Input: input(nil), Tag: tag, Credentials: adapters.Credentials{"": egress.NewCredential("re_12345678", []string{host}, nil)}}

	f.Add(`{"has_more":true,"data":[{"id":"a","created_at":"2026-04-03 22:13:42.674981+00"},{"id":"b"}]}`, `{"id":"b","tags":[{"name":"anlyon_effect","value":"x"}]}`)
	f.Add(`{"has_more":true,"data":[]}`, `null`)
	f.Fuzz(func(t *testing.T, list, record string) {
		answers.Store(&[2]string{list, record})
		finding := adapters.Finding{Verdict: adapters.Searching}
		for calls := 0; finding.Verdict == adapters.Searching; calls++ {
			finding = searcher.Search(t.Context(), call, adapters.Span{Until: time.Now()}, finding.Cursor)
			if calls > 2+len(list) || finding.Found() && !strings.Contains(record, tag) || !text.Storable(finding.Cursor+finding.Explanation) {
				t.Fatalf("after %d calls: %+v", calls, finding)
			}
		}
	})
}

func FuzzReadNotice(f *testing.F) {
	f.Add([]byte(`{"type":"email.bounced","data":{"email_id":"abc","tags":{"anlyon_effect":"t"}}}`))
	f.Add([]byte(`{"type":"email.opened","data":{"email_id":"\u0000","tags":[]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if notice, _ := readNotice(body); notice != nil && (!idPattern.MatchString(notice.Reference) || !notice.Delivery.Outranks("")) {
			t.Fatalf("%+v", notice)
		}
	})
}

func TestBothOfResendsFormsOfTimeAreRead(t *testing.T) {
	for _, written := range []string{"2026-04-03 22:13:42.674981+00", "2026-04-03T22:13:42.674981+00:00", "2026-04-03T22:13:42.674981Z"} {
		if got, _ := parseTime(written); got.UnixMicro() != 1775254422674981 {
			t.Errorf("%s is %d", written, got.UnixMicro())
		}
	}
}
