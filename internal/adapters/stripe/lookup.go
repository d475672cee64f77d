package stripe

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/text"
)

// A refund's id begins with re_ or pyr_. Whatever we accept must be safe in a URL's path.
var idPattern = regexp.MustCompile(`^\w{1,255}$`)

// A record is Stripe's own account of a refund.
type record struct {
	ID            string            `json:"id"`
	Object        string            `json:"object"`
	Status        string            `json:"status"`
	Created       int64             `json:"created"`
	Amount        int64             `json:"amount"`
	Currency      string            `json:"currency"`
	PaymentIntent string            `json:"payment_intent"`
	Metadata      map[string]string `json:"metadata"`
	FailureReason string            `json:"failure_reason"`
	PendingReason string            `json:"pending_reason"`
}

func (r *record) sound() bool { return r.Object == "refund" && idPattern.MatchString(r.ID) }

// judge goes by the status first: a refund that has not paid must not pass for one that has, whatever else differs.
func (r *record) judge(sent refund, tag string) adapters.Finding {
	status := cmp.Or(text.Excerpt(r.Status), "without a status")
	finding := adapters.Finding{Verdict: adapters.Unfinished, Reference: r.ID, Status: status, Explanation: "Stripe's record shows the refund as " + status}
	if why := text.Excerpt(cmp.Or(r.FailureReason, r.PendingReason)); why != "" {
		finding.Explanation += " (" + why + ")"
	}
	switch differing := r.differences(sent, tag); {
	case r.Status == "failed" || r.Status == "canceled":
		finding.Verdict, finding.Delivery = adapters.Undone, adapters.Delivery(r.Status)
	case r.Status != "succeeded":
	case len(differing) > 0:
		finding.Verdict, finding.Explanation = adapters.Differs, "Stripe's record differs from what was sent, in "+strings.Join(differing, ", ")
	default:
		finding.Verdict, finding.Explanation = adapters.Agrees, "Stripe's record agrees with what was sent"
	}
	return finding
}

func (r *record) differences(sent refund, tag string) (differing []string) {
	differ := func(name string, differs bool) {
		if differs {
			differing = append(differing, name)
		}
	}
	differ("amount", r.Amount != int64(sent.Amount))
	differ("currency", r.Currency != sent.Currency)
	differ("paymentIntent", r.PaymentIntent != sent.PaymentIntent)
	differ("tag", cmp.Or(r.Metadata[tagName], tag) != tag) // anyone with the account can remove it
	return differing
}

func (o *operation) ReadBack(ctx context.Context, call adapters.Call, id string) adapters.Finding {
	var sent refund
	if json.Unmarshal(call.Input, &sent) != nil {
		return adapters.Incomparable
	}
	var found record
	if failed := o.read(ctx, call, "/refunds/"+id, &found); failed != nil {
		return *failed
	}
	if found.ID != id {
		return adapters.NotReadBack("Stripe answered with another refund")
	}
	return found.judge(sent, call.Tag)
}

// A page is part of a payment's refunds, newest first.
type page struct {
	HasMore bool     `json:"has_more"`
	Data    []record `json:"data"`
}

func (p *page) sound() bool { return p.Data != nil }

// Search pages through the payment's refunds, since Stripe cannot filter them by metadata. The cursor is a refund's id.
func (o *operation) Search(ctx context.Context, call adapters.Call, written adapters.Span, cursor string) adapters.Finding {
	var sent refund
	if json.Unmarshal(call.Input, &sent) != nil {
		return adapters.Incomparable
	}
	query := url.Values{"payment_intent": {sent.PaymentIntent}, "limit": {"100"}}
	if cursor != "" {
		query.Set("starting_after", cursor)
	}
	var listed page
	if failed := o.read(ctx, call, "/refunds?"+query.Encode(), &listed); failed != nil {
		return *failed
	}
	var ours adapters.Finding
	last := cursor
	for _, row := range listed.Data {
		if !row.sound() {
			continue
		}
		last = row.ID
		if row.Metadata[tagName] != call.Tag || ours.Found() && ours.Verdict != adapters.Undone {
			continue
		}
		// After a restore, an older one that failed has our tag too, and says nothing of this write.
		if found := row.judge(sent, call.Tag); found.Verdict != adapters.Undone || row.Created >= written.From.Add(-adapters.ClockMargin).Unix() {
			ours = found
		}
	}
	switch {
	case ours.Found():
		return ours
	case listed.HasMore && last != cursor:
		return adapters.Finding{Verdict: adapters.Searching, Cursor: last}
	default:
		return adapters.Finding{Verdict: adapters.NotYet, Explanation: "it is not among the payment's refunds, which does not show that it will not be made"}
	}
}

// read returns nil if it has filled into.
func (o *operation) read(ctx context.Context, call adapters.Call, path string, into interface{ sound() bool }) *adapters.Finding {
	switch response, err := o.client.Do(ctx, o.request(call, http.MethodGet, path)); {
	case err != nil:
		return new(adapters.NotReadBack(err.Error()))
	case response.Status != http.StatusOK:
		return new(adapters.NotReadBackFrom(response, "Stripe answered "+readFailure(response).describe(response.Status)))
	case json.Unmarshal([]byte(response.Body), into) != nil || !into.sound():
		return new(adapters.NotReadBack("Stripe's answer could not be read"))
	default:
		return nil
	}
}
