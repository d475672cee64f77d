package declared

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

const (
	// Hosts are the operator's own, and could be too many for a metric's label.
	metricsLabel     = "declared"
	longestReference = 1000
)

func (o *operation) Send(ctx context.Context, call adapters.Call) adapters.Answer {
	out, err := o.render(call.Input, valuesOf(call))
	if err != nil {
		return adapters.Unsendable
	}
	response, err := o.client.Do(ctx, egress.Request{
		Method: o.Method, URL: out.url, Header: out.header, Body: out.body, Credentials: call.Credentials.All(), Writes: !o.onlyReads(), Label: metricsLabel,
	})
	switch {
	case o.onlyReads():
		return o.classifyRead(response, err)
	case err != nil:
		return adapters.Unanswered(o.url.host, err)
	}
	answer := o.classify(response)
	if answer.Outcome != adapters.Accepted {
		return answer
	}
	if o.Verify == nil {
		answer.Reference, answer.Finding = idIn(response), &unverifiable
	} else {
		call.Memo = o.Verify.memoOf(response)
		answer.Reference, answer.Memo = o.Verify.reference(call), call.Memo
	}
	return answer
}

func (o *operation) classify(response *egress.Response) adapters.Answer {
	answer := adapters.Answer{Outcome: adapters.InDoubt, Response: response, Explanation: o.answered(response)}
	switch status := response.Status; {
	case status/100 == 2:
		answer.Outcome = adapters.Accepted
	case status == http.StatusTooManyRequests:
		answer.Outcome = adapters.NotNow
	// Without an idempotency key, no other call of ours can be what it conflicts with.
	case adapters.Refuses(status), status == http.StatusConflict && o.profile.KeyRetention == 0:
		answer.Outcome = adapters.Rejected
	}
	return answer
}

// classifyRead never leaves doubt or waits: nothing has changed, and the agent may ask again.
func (o *operation) classifyRead(response *egress.Response, err error) adapters.Answer {
	answer := adapters.Answer{Outcome: adapters.Rejected, OnlyRead: true, Response: response}
	switch {
	case err != nil:
		answer.Explanation = adapters.Unanswered(o.url.host, err).Explanation
	case response.Status/100 != 2:
		answer.Explanation = o.answered(response)
	case response.BrokeOff:
		answer.Explanation = "the answer of " + o.url.host + " broke off"
	default:
		answer.Outcome, answer.Explanation = adapters.Accepted, o.answered(response)
		answer.Finding = &adapters.Finding{Verdict: adapters.OnlyRead, Explanation: answer.Explanation}
	}
	return answer
}

func (o *operation) answered(response *egress.Response) string {
	if response.Status < http.StatusBadRequest {
		return o.url.host + " answered " + adapters.Said(response.Status)
	}
	return o.url.host + " answered " + adapters.Said(response.Status, response.Body)
}

// idIn returns what most APIs call the thing that they made, or nothing.
func idIn(response *egress.Response) string {
	if id := answerOf(response).Get("id"); id.Type == gjson.String || id.Type == gjson.Number {
		return text.Excerpt(cmp.Or(id.Str, strings.Trim(id.Raw, `"`)))
	}
	return ""
}

// answerOf is empty unless the body is JSON, whole.
func answerOf(response *egress.Response) gjson.Result {
	if !jsontext.Value(response.Body).IsValid() {
		return gjson.Result{}
	}
	return gjson.Parse(response.Body)
}
