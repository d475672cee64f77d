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
	LastEvent string `json:"last_event"`
	// Resend documents no headers here, so their shape must not spoil the rest.
	Headers jsontext.Value `json:"headers"`
}

func (o *operation) ReadBack(ctx context.Context, call adapters.Call, id string) adapters.Finding {
	sent, err := compose(call)
	if err != nil {
		return adapters.Finding{Verdict: adapters.Unreadable, Explanation: "the stored request could not be read"}
	}
	response, err := o.client.Do(ctx, egress.Request{Method: http.MethodGet, URL: emailsURL + "/" + id, Credential: call.Credential})
	if err != nil {
		return adapters.NotReadBack(err.Error())
	}
	if response.Status != http.StatusOK {
		reply := readReply(response)
		if response.Status == http.StatusUnauthorized && reply.Name == "restricted_api_key" {
			return adapters.Finding{Verdict: adapters.Unreadable, Explanation: "its Resend key is sending-only and cannot read the email back"}
		}
		// Even a 404: Resend does not promise that a record is readable at once.
		return adapters.NotReadBack("Resend answered " + reply.describe(response.Status))
	}
	var found record
	if json.Unmarshal([]byte(response.Body), &found) != nil || found.ID == "" {
		return adapters.NotReadBack("Resend's answer was not an email")
	}
	return found.judge(id, sent)
}

func (r record) judge(id string, sent message) adapters.Finding {
	finding := adapters.Finding{Verdict: adapters.Agrees, Explanation: "Resend's record agrees with what was sent", Status: text.Excerpt(r.LastEvent)}
	if differing := r.differences(id, sent); len(differing) > 0 {
		finding.Verdict = adapters.Differs
		finding.Explanation = "Resend's record differs from what was sent, in " + strings.Join(differing, ", ")
	} else if slices.Contains([]string{"failed", "suppressed", "canceled"}, r.LastEvent) {
		finding.Verdict = adapters.NotCarried
		finding.Explanation = fmt.Sprintf("Resend's record says %s, so it may not have gone out", r.LastEvent)
	}
	return finding
}

func (r record) differences(id string, sent message) []string {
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
