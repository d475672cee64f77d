package resend

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
)

const tagName = "anlyon_effect"

// Resend's ids are UUIDs. Whatever else we accept must be safe in a URL's path.
var idPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,200}$`)

// A message is an email as Resend takes it and gives it back.
type message struct {
	From    string            `json:"from"`
	To      list              `json:"to"`
	Cc      list              `json:"cc,omitempty"`
	Bcc     list              `json:"bcc,omitempty"`
	ReplyTo list              `json:"reply_to,omitempty"`
	Subject string            `json:"subject"`
	Text    string            `json:"text,omitempty"`
	HTML    string            `json:"html,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Tags    []tag             `json:"tags"`

	Attachments []enclosure `json:"attachments,omitempty"`
}

type tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func compose(call adapters.Call) (message, error) {
	var e email
	err := json.Unmarshal(call.Input, &e)
	headers := map[string]string{}
	if e.InReplyTo != "" {
		headers["In-Reply-To"] = e.InReplyTo
	}
	if len(e.References) > 0 {
		headers["References"] = strings.Join(e.References, " ")
	}
	var enclosed []enclosure
	for _, file := range e.Attachments {
		enclosed = append(enclosed, enclosure{file.Name, file.Type, file.Content})
	}
	return message{
		From: e.From, To: e.To, Cc: e.Cc, Bcc: e.Bcc, ReplyTo: e.ReplyTo,
		Subject: e.Subject, Text: e.Text, HTML: e.HTML,
		Headers: headers, Tags: []tag{{tagName, call.Tag}}, Attachments: enclosed,
	}, err
}

func (o *operation) Send(ctx context.Context, call adapters.Call) adapters.Answer {
	sent, err := compose(call)
	// The same bytes each time, or Resend would not know a repeat for one.
	body, encodeErr := json.Marshal(sent, json.Deterministic(true))
	if err != nil || encodeErr != nil {
		return adapters.Unsendable
	}
	request := o.request(call, http.MethodPost, "")
	request.Body, request.Header["Content-Type"], request.Header["Idempotency-Key"] = body, []string{"application/json"}, []string{call.Key}
	response, err := o.client.Do(ctx, request)
	if err != nil {
		return adapters.Unanswered("Resend", err)
	}
	return classify(response)
}

// classify goes by the status first: the names of Resend's errors shift between revisions.
func classify(response *egress.Response) adapters.Answer {
	answer := adapters.Answer{Outcome: adapters.InDoubt, Response: response}
	reply := readReply(response)
	switch status := response.Status; {
	case status/100 == 2 && idPattern.MatchString(reply.ID):
		answer.Outcome, answer.Reference, answer.Explanation = adapters.Accepted, reply.ID, "Resend accepted the email"
	case status/100 == 2:
		answer.Explanation = fmt.Sprintf("Resend answered %d without an email id", status)
	case status == http.StatusTooManyRequests && !strings.Contains(reply.Name, "quota"):
		answer.Outcome, answer.Explanation = adapters.NotNow, "Resend's rate limit was reached"
	case adapters.Refuses(status):
		answer.Outcome, answer.Explanation = adapters.Rejected, "Resend rejected the email with "+reply.describe(status)
	default:
		answer.Explanation = "Resend answered " + reply.describe(status)
	}
	return answer
}

// A reply is the body of an acceptance or of an error.
type reply struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

func readReply(response *egress.Response) reply {
	var r reply
	if json.Unmarshal([]byte(response.Body), &r) != nil {
		return reply{}
	}
	return r
}

func (r reply) describe(status int) string { return adapters.Said(status, r.Name, r.Message) }
