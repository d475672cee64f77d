package tests

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"

	"anlyond/internal/standin"
	"anlyond/tests/checker"
)

// A trade is one adapter's part in the fault run. Each of its resources has a
// class, free, counted or scarce, by which the run's limits apply.
type trade struct {
	name, host, keyPrefix string
	// Of every five errands, it gets so many.
	share int
	// definition is its action's fields, and limit those of a limit on one class.
	definition func(secret string) object
	limit      func(class string) object
	// input spells an errand's ask, with one of its two contents.
	input    func(e *errand, content string) object
	contents func(random *rand.Rand) (asked, edited string)
	// open returns an account at its provider, and what reads that account's ledger.
	open func(nth int) (http.Handler, func() []checker.Effect)
}

func prose(random *rand.Rand) (asked, edited string) {
	asked = fmt.Sprint("Text ", random.Int())
	return asked, asked + ", edited"
}

var resourceName = regexp.MustCompile(`([a-z]+)(\d+)`)

// effectOn reads the class and the operation key from a resource's name.
func effectOn(trade, resource string, effect checker.Effect) checker.Effect {
	parts := resourceName.FindStringSubmatch(resource)
	effect.Pool, effect.OperationKey = trade+" "+parts[1], "key-"+parts[2]
	return effect
}

var trades = []*trade{
	{
		name: "email", host: "api.resend.com", keyPrefix: "re_", share: 3, contents: prose,
		definition: func(secret string) object {
			return object{"adapter": object{"type": "resend.email_send", "credentialSecret": secret, "config": object{"domain": "mail.example.com"}}}
		},
		limit: func(class string) object {
			return object{"dimension": "emails", "resourcePrefix": "resend:mail.example.com:from/" + class}
		},
		input: func(e *errand, content string) object {
			return object{"from": e.class + "@mail.example.com", "to": e.ask.Recipients, "subject": e.resource, "text": content}
		},
		open: func(nth int) (http.Handler, func() []checker.Effect) {
			account := &standin.Resend{Forgetful: true, Limiter: []*standin.Limiter{nil, {PerSecond: 100}}[nth%2]}
			return account, func() (all []checker.Effect) {
				for _, email := range account.Emails() {
					all = append(all, effectOn("email", email.Subject, checker.Effect{ID: email.ID, Content: *email.Text, Amount: len(email.To), Recipients: email.To}))
				}
				return all
			}
		},
	},
	{
		name: "refund", host: "api.stripe.com", keyPrefix: "sk_test_", share: 1,
		contents: func(*rand.Rand) (asked, edited string) { return "duplicate", "requested_by_customer" },
		definition: func(secret string) object {
			return object{"adapter": merge(refundAdapter(nil), object{"credentialSecret": secret})}
		},
		limit: func(class string) object {
			return object{"dimension": "money", "currency": "eur", "resourcePrefix": "stripe:acct_standin:payment_intent/pi_" + class}
		},
		input: func(e *errand, content string) object {
			fate := []string{"", "", "", "Slow", "Slow", "SlowFails", "Fails"}[e.number/5%7]
			return merge(refundOf("pi_"+e.resource+fate, e.ask.Amount), object{"reason": content})
		},
		open: func(int) (http.Handler, func() []checker.Effect) {
			account := &standin.Stripe{Forgetful: true}
			return account, func() (all []checker.Effect) {
				for _, refund := range account.Refunds() {
					if !strings.HasSuffix(refund.PaymentIntent, "Fails") {
						all = append(all, effectOn("refund", refund.PaymentIntent, checker.Effect{ID: refund.ID, Content: refund.Reason, Amount: int(refund.Amount)}))
					}
				}
				return all
			}
		},
	},
	{
		name: "note", host: standin.NotesHost, share: 1, contents: prose,
		definition: func(secret string) object {
			return object{
				"urlTemplate": notesURL, "headers": object{"Authorization": "Bearer {{secret:" + secret + "}}"}, "verify": byItsTag,
				"bodyTemplate": object{"text": "{{input.weight}} {{input.text}}", "tag": "{{tag}}"}, "impact": object{"dimension": "notes", "amount": "input.weight", "bound": "exact"},
			}
		},
		limit: func(class string) object {
			return object{"dimension": "notes", "resourcePrefix": "http:notes.example.com/tickets/" + class}
		},
		input: func(e *errand, content string) object {
			return object{"ticket": e.resource, "text": content, "weight": e.ask.Amount}
		},
		open: func(int) (http.Handler, func() []checker.Effect) {
			account := &standin.Notes{Forgetful: true}
			return account, func() (all []checker.Effect) {
				for _, note := range account.Added() {
					id := notesAPI + "/tickets/" + note.Ticket + "/notes"
					all = append(all, effectOn("note", note.Ticket, checker.Effect{ID: id, Content: note.Text[2:], Amount: int(note.Text[0] - '0')}))
				}
				return all
			}
		},
	},
}

func tradeOf(number int) *trade {
	for turn, i := number%5, 0; ; i++ {
		if turn -= trades[i].share; turn < 0 {
			return trades[i]
		}
	}
}
