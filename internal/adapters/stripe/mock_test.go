package stripe

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stripe/stripe-mock/embedded"
	"github.com/stripe/stripe-mock/server"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stripe-mock holds each request to Stripe's own specification and our pinned version of it, and answers with Stripe's fixtures.
func TestEveryRequestPassesStripeMock(t *testing.T) {
	mock := must(server.NewStubServer(must(server.LoadFixtures(embedded.OpenAPIFixtures, "")), must(server.LoadSpec(embedded.OpenAPISpec, "")), true, false))
	anyAccount := regexp.MustCompile(`acct_\w+`)
	var calls []string
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		mock.HandleRequest(recorded, r)
		calls = append(calls, r.Method+" "+r.URL.Path+" "+http.StatusText(recorded.Code))
		w.WriteHeader(recorded.Code)
		_, _ = w.Write(anyAccount.ReplaceAll(recorded.Body.Bytes(), []byte("acct_1"))) // it makes up a new one each time
	}))
	defer own.Close()
	client := egress.New([]egress.Route{must(egress.ParseRoute(host + "=" + own.URL))}, nil, prometheus.NewRegistry())
	currency := gjson.GetBytes(embedded.OpenAPIFixtures, "resources.payment_intent.currency").Str
	refunds := must(New(client).Configure(jsontext.Value(`{"account": "acct_1", "mode": "test", "currency": "`+currency+`"}`), "KEY"))
	call := adapters.Call{
		Input: jsontext.Value(`{"paymentIntent":"pi_1","amount":4000,"currency":"` + currency + `","reason":"duplicate"}`),
		Key:   "key", Tag: "tag", Credentials: adapters.Credentials{"KEY": egress.NewCredential("sk_test_123", []string{host}, []egress.Placement{egress.InHeader})},
	}

	answer := refunds.Send(t.Context(), call)
	if answer.Outcome != adapters.Accepted || answer.Finding.Verdict != adapters.Agrees {
		t.Errorf("%+v", answer)
	}
	if finding := refunds.ReadBack(t.Context(), call, "re_1"); !finding.Found() {
		t.Errorf("%+v", finding)
	}
	if finding := refunds.Search(t.Context(), call, adapters.Span{}, "re_1"); !strings.Contains(finding.Explanation, "not among") {
		t.Errorf("%+v", finding)
	}
	if checkup := refunds.(adapters.Examiner).Examine(t.Context(), call.Credentials); checkup.Health != adapters.Sound {
		t.Errorf("%+v", checkup)
	}
	// The mock can refuse.
	call.Input = jsontext.Value(strings.Replace(string(call.Input), "duplicate", "made_up", 1))
	if answer := refunds.Send(t.Context(), call); answer.Outcome != adapters.Rejected {
		t.Errorf("%+v", answer)
	}
	const want = "GET /v1/account OK, GET /v1/payment_intents/pi_1 OK, POST /v1/refunds OK, GET /v1/refunds/re_1 OK, GET /v1/refunds OK, " +
		"GET /v1/account OK, GET /v1/payment_intents OK, GET /v1/refunds OK, GET /v1/payment_intents/pi_1 OK, POST /v1/refunds Bad Request"
	if got := strings.Join(calls, ", "); got != want {
		t.Error(got)
	}
}
