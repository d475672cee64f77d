package providers

import (
	"net/http"

	"anlyond/internal/standin"
)

// A subject is an adapter, set up to do all that it can, with a stand-in for its provider.
type subject struct {
	config, secret string
	// input is spelt loosely, and other differs from it in what a record shows.
	input, other string
	// provider returns a stand-in that honours idempotency keys, and the count of its effects.
	provider func() (http.Handler, func() int)
	// refusal is the body of one of its errors.
	refusal string
}

const secretName = "KEY"

// Every adapter needs one here, by its type.
var subjects = map[string]subject{
	"resend.email_send": {
		config: `{"domain": "mail.example.com"}`, secret: "re_S3cr3tOfTheSuite",
		input: `{"to": "Ann <ann@example.com>", "from": "a@mail.example.com", "subject": " Hi ", "text": "é", "attachments": [{"filename": "a", "content": "AAAA"}]}`,
		other: `{"to": "ann@example.com", "from": "a@mail.example.com", "subject": "Hi", "text": "Other"}`,
		provider: func() (http.Handler, func() int) {
			resend := &standin.Resend{}
			return resend, func() int { return len(resend.Emails()) }
		},
		refusal: `{"name": "validation_error", "message": "No."}`,
	},
	"stripe.refund": {
		config: `{"account": "acct_standin", "mode": "test", "currency": "eur"}`, secret: "sk_test_S3cr3tOfTheSuite",
		input: `{"currency": "EUR", "amount": 4000, "paymentIntent": "pi_1", "reason": "duplicate"}`,
		other: `{"currency": "eur", "amount": 4001, "paymentIntent": "pi_1"}`,
		provider: func() (http.Handler, func() int) {
			stripe := &standin.Stripe{}
			return stripe, func() int { return len(stripe.Refunds()) }
		},
		refusal: `{"error": {"type": "invalid_request_error", "message": "No."}}`,
	},
	"http.declared": {
		config: `{
			"urlTemplate": "https://notes.example.com/tickets/{{input.ticket}}/notes",
			"headers": {"Authorization": "Bearer {{secret:KEY}}", "Idempotency-Key": "{{idempotencyKey:24h}}"},
			"bodyTemplate": {"text": "{{input.text}}", "tag": "{{tag}}"},
			"inputSchema": {"type": "object", "required": ["text"], "additionalProperties": false, "properties": {"ticket": {}, "text": {"type": "string"}}},
			"impact": {"dimension": "notes", "amount": "1", "bound": "exact"},
			"verify": {"url": "https://notes.example.com/tickets/{{input.ticket}}/notes", "status": 200,
				"match": [{"path": "notes.*.tag", "equals": "{{tag}}"}, {"path": "notes.*.text", "equals": "{{input.text}}"}]}}`,
		secret: "S3cr3tOfTheSuite", input: `{"ticket": 7, "text": "\u00e9"}`, other: `{"ticket": 7, "text": "Other"}`,
		provider: func() (http.Handler, func() int) {
			notes := &standin.Notes{}
			return notes, func() int { return len(notes.Added()) }
		},
		refusal: `{"error": "No."}`,
	},
}
