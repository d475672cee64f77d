package resend

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

var hook = adapters.Hook{Name: "resend", SecretPrefix: "RESEND_WEBHOOK_SECRET", Signed: signed, Read: readNotice}

// signed checks a Standard Webhooks signature, which Resend sends under Svix's names.
func signed(secret *egress.Credential, header map[string][]string, body []byte) bool {
	svix := http.Header(header)
	return secret.Signed(svix.Get("Svix-Id"), svix.Get("Svix-Timestamp"), svix.Get("Svix-Signature"), body)
}

func readNotice(body []byte) (*adapters.Notice, error) {
	var event struct {
		Type string `json:"type"`
		Data struct {
			EmailID string `json:"email_id"`
			Tags    any    `json:"tags"` // documented as an object, but an array elsewhere
		} `json:"data"`
	}
	if json.Unmarshal(body, &event) != nil {
		return nil, problem.Invalid("body", "is not an event of Resend's", "Point only Resend's webhooks at this address.")
	}
	word, aboutEmail := strings.CutPrefix(event.Type, "email.")
	notice := &adapters.Notice{Reference: event.Data.EmailID, Delivery: delivery(word)}
	if !aboutEmail || notice.Delivery == "" || !idPattern.MatchString(notice.Reference) {
		return nil, nil
	}
	tags, _ := event.Data.Tags.(map[string]any)
	notice.Tag, _ = tags[tagName].(string)
	return notice, nil
}

// delivery translates a last_event, or the end of a webhook's type.
func delivery(word string) adapters.Delivery {
	switch {
	case word == "scheduled":
		return "queued"
	case word == "opened" || word == "clicked":
		return "delivered"
	case slices.Contains(adapters.Deliveries, adapters.Delivery(word)):
		return adapters.Delivery(word)
	default:
		return ""
	}
}
