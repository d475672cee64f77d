package stripe

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
)

const tagName = "anlyon_effect"

func (o *operation) Send(ctx context.Context, call adapters.Call) adapters.Answer {
	var sent refund
	if json.Unmarshal(call.Input, &sent) != nil {
		return adapters.Unsendable
	}
	if stop := o.preflight(ctx, call, sent); stop != nil {
		stop.Unwritten = true
		return *stop
	}
	form := url.Values{"payment_intent": {sent.PaymentIntent}, "amount": {fmt.Sprint(sent.Amount)}, "metadata[" + tagName + "]": {call.Tag}}
	if sent.Reason != "" {
		form.Set("reason", sent.Reason)
	}
	request := o.request(call, http.MethodPost, "/refunds")
	request.Body, request.Header["Content-Type"], request.Header["Idempotency-Key"] = []byte(form.Encode()), []string{egress.FormType}, []string{call.Key}
	response, err := o.client.Do(ctx, request)
	switch {
	case err != nil:
		return adapters.Unanswered("Stripe", err)
	case o.FaultDrill == dropAnswer:
		return adapters.Answer{Outcome: adapters.InDoubt, Explanation: "the action's fault drill dropped Stripe's answer", Parked: readFailure(response).parks()}
	}
	answer := classify(response, sent, call.Tag)
	if answer.Outcome == adapters.Accepted && response.Replayed {
		answer.Finding = o.presentState(ctx, call, answer.Reference)
		answer.Explanation = answer.Finding.Explanation
	}
	return answer
}

// presentState replaces a repeated answer, which shows the refund as it was when it was made.
func (o *operation) presentState(ctx context.Context, call adapters.Call, id string) *adapters.Finding {
	if finding := o.ReadBack(ctx, call, id); finding.Found() {
		return &finding
	}
	return &adapters.Finding{Verdict: adapters.Unfinished, Reference: id, Explanation: "Stripe repeated an earlier answer, and has not yet shown how the refund stands now"}
}

func classify(response *egress.Response, sent refund, tag string) adapters.Answer {
	answer := adapters.Answer{Outcome: adapters.InDoubt, Response: response}
	var made record
	switch status, failed := response.Status, readFailure(response); {
	case failed.parks():
		answer.Parked, answer.Explanation = true, "Stripe holds the refund for an approval of its own, and will pay it if that is given"
	case status/100 == 2 && json.Unmarshal([]byte(response.Body), &made) == nil && made.sound():
		finding := made.judge(sent, tag)
		answer.Outcome, answer.Reference, answer.Finding, answer.Explanation = adapters.Accepted, made.ID, &finding, finding.Explanation
	case status/100 == 2:
		answer.Explanation = fmt.Sprintf("Stripe answered %d without a refund", status)
	case status == http.StatusTooManyRequests:
		answer.Outcome, answer.Explanation = adapters.NotNow, "Stripe answered "+failed.describe(status)
	// An error that cannot be read might be one of the two that leave doubt.
	case adapters.Refuses(status) && failed.Type != "" && failed.Type != "idempotency_error":
		answer.Outcome, answer.Explanation = adapters.Rejected, "Stripe rejected the refund with "+failed.describe(status)
	default:
		answer.Explanation = "Stripe answered " + failed.describe(status)
	}
	return answer
}

// A failure is the body of one of Stripe's errors.
type failure struct {
	Type    string `json:"type"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func readFailure(response *egress.Response) failure {
	var body struct {
		Error failure `json:"error"`
	}
	if json.Unmarshal([]byte(response.Body), &body) != nil {
		return failure{}
	}
	return body.Error
}

// parks goes by the name alone, since Stripe does not document the status that comes with it.
func (f failure) parks() bool { return f.Code == "approval_required" || f.Type == "approval_required" }

func (f failure) describe(status int) string { return adapters.Said(status, f.Code, f.Message) }
