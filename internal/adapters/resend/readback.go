package resend

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

// A record is Resend's own account of an email.
type record struct {
	message
	ID        string `json:"id"`
	CreatedAt string `json:"created_at"`
	LastEvent string `json:"last_event"`
	// Resend documents neither here, so their shape must not spoil the rest.
	Headers     jsontext.Value `json:"headers"`
	Attachments jsontext.Value `json:"attachments"`
}

func (r *record) sound() bool { return r.ID != "" }

func (o *operation) ReadBack(ctx context.Context, call adapters.Call, id string) adapters.Finding {
	sent, err := compose(call)
	if err != nil {
		return adapters.Incomparable
	}
	var found record
	finding, _ := o.read(ctx, call, "/"+id, &found)
	if finding.Verdict != "" {
		return finding
	}
	return found.judge(id, sent, finding.Rate)
}

// read gets a path under /emails. The finding has a verdict only if that failed.
func (o *operation) read(ctx context.Context, call adapters.Call, path string, into interface{ sound() bool }) (finding adapters.Finding, status int) {
	response, err := o.client.Do(ctx, o.request(call, http.MethodGet, path))
	if err != nil {
		return adapters.NotReadBack(err.Error()), 0
	}
	if status = response.Status; status != http.StatusOK {
		// Even a 404 is worth asking again: Resend does not promise that a record is readable at once.
		reply := readReply(response)
		finding = adapters.NotReadBackFrom(response, "Resend answered "+reply.describe(status))
		if status == http.StatusUnauthorized && reply.Name == "restricted_api_key" {
			finding = adapters.Finding{Verdict: adapters.Unreadable, Explanation: "its Resend key is sending-only and cannot read the email back"}
		}
	} else if json.Unmarshal([]byte(response.Body), into) != nil || !into.sound() {
		finding = adapters.NotReadBack("Resend's answer could not be read")
	}
	finding.Rate = response.Rate
	return finding, status
}

func (r *record) judge(id string, sent message, rate egress.Rate) adapters.Finding {
	finding := adapters.Finding{
		Verdict: adapters.Agrees, Explanation: "Resend's record agrees with what was sent",
		Reference: id, Status: text.Excerpt(r.LastEvent), Delivery: delivery(r.LastEvent), Rate: rate,
	}
	if differing := r.differences(id, sent); len(differing) > 0 {
		finding.Verdict, finding.Delivery = adapters.Differs, "" // it may be another email's
		finding.Explanation = "Resend's record differs from what was sent, in " + strings.Join(differing, ", ")
	} else if finding.Delivery.Stopped() {
		finding.Verdict = adapters.NotCarried
		finding.Explanation = fmt.Sprintf("Resend's record says %s, so it may not have gone out", r.LastEvent)
	}
	return finding
}

func (r *record) differences(id string, sent message) []string {
	from, sentFrom := splitSender(r.From), splitSender(sent.From)
	var differing []string
	for _, field := range []struct {
		name   string
		agrees bool
	}{
		{"id", r.ID == id},
		{"from", from.name == sentFrom.name && strings.EqualFold(from.address, sentFrom.address)},
		{"to", sameAddresses(r.To, sent.To)},
		{"cc", sameAddresses(r.Cc, sent.Cc)},
		{"bcc", sameAddresses(r.Bcc, sent.Bcc)},
		{"replyTo", sameAddresses(r.ReplyTo, sent.ReplyTo)},
		{"subject", r.Subject == sent.Subject},
		{"text", r.Text == sent.Text || sent.Text == ""}, // Resend derives a missing text from the HTML
		{"html", r.HTML == sent.HTML},
		{"tag", len(r.Tags) == 0 || slices.Contains(r.Tags, sent.Tags[0])}, // not every revision returns tags
	} {
		if !field.agrees {
			differing = append(differing, field.name)
		}
	}
	return differing
}

func sameAddresses(a, b list) bool {
	folded := func(addresses list) []string {
		all := make([]string, len(addresses))
		for i, address := range addresses {
			all[i] = strings.ToLower(address)
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(folded(a), folded(b))
}
