package resend

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
	"anlyond/internal/text"
)

const (
	maxRecipients    = 50
	maxSubjectLength = 998
	maxBodyBytes     = 256 << 10
	maxReferences    = 100
	// With its header's name, a message id must fit in one line of 998.
	maxMessageIDLength = 900
)

var messageIDPattern = regexp.MustCompile(`^[!-;=?-~]+$`) // visible ASCII but < and >

// An email is the action's input. Normalised, it is also the stored request.
type email struct {
	From       string `json:"from"`
	To         list   `json:"to"`
	Cc         list   `json:"cc,omitempty"`
	Bcc        list   `json:"bcc,omitempty"`
	ReplyTo    list   `json:"replyTo,omitempty"`
	Subject    string `json:"subject"`
	Text       string `json:"text,omitempty"`
	HTML       string `json:"html,omitempty"`
	InReplyTo  string `json:"inReplyTo,omitempty"`
	References list   `json:"references,omitempty"`

	Attachments []attachment `json:"attachments,omitempty"`
}

// A list may arrive as one string, as models often write it and Resend allows.
type list []string

func (*list) JSONShape() string { return "a string or an array of strings" }

func (l *list) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '"':
		*l = make(list, 1)
		return json.UnmarshalDecode(decoder, &(*l)[0])
	case '[', 'n':
		return json.UnmarshalDecode(decoder, (*[]string)(l))
	default:
		return errors.New("not a list")
	}
}

func (o *operation) Prepare(input jsontext.Value) (adapters.Request, error) {
	var e email
	if err := strictjson.Decode("input", input, &e); err != nil {
		return adapters.Request{}, err
	}
	from, err := o.allowedSender(e.From)
	if err != nil {
		return adapters.Request{}, err
	}
	e.From = from.String()
	recipients, err := e.normaliseAddresses()
	if err != nil {
		return adapters.Request{}, err
	}
	if err := cmp.Or(e.normaliseContent(), e.normaliseThread(), e.normaliseAttachments()); err != nil {
		return adapters.Request{}, err
	}
	normalised, err := json.Marshal(e)
	return adapters.Request{
		Input: normalised,
		Target: adapters.Target{
			Account:      o.Domain,
			ResourceType: "resend.email",
			ResourceID:   from.address,
			ResourceKey:  "resend:" + o.Domain + ":from/" + strings.ToLower(from.address),
			Title:        e.Subject,
			Audience:     e.audience(),
		},
		Impact: []adapters.Quantity{{Dimension: dimension, Amount: int64(len(recipients)), Recipients: recipients}},
	}, err
}

func (e *email) audience() string {
	all := slices.Concat(e.To, e.Cc)
	for _, hidden := range e.Bcc {
		all = append(all, hidden+" (bcc)")
	}
	return strings.Join(all, ", ")
}

func (c *config) allowedSender(from string) (sender, error) {
	const field = "input.from"
	fix := "Use an address that ends in @" + c.Domain + "."
	if c.FromAddresses != nil {
		fix = problem.OneOf(c.FromAddresses...)
	}
	if strings.TrimSpace(from) == "" {
		return sender{}, problem.Invalid(field, "is missing", fix)
	}
	s := splitSender(from)
	if err := s.check(field); err != nil {
		return sender{}, err
	}
	address := strings.ToLower(s.address)
	if !c.onDomain(address) || c.FromAddresses != nil && !slices.Contains(c.FromAddresses, address) {
		return sender{}, problem.Invalid(field, problem.Quote(s.address)+" is not a sender that this action allows", fix)
	}
	return s, nil
}

// normaliseAddresses leaves each recipient in the first of to, cc and bcc that names them.
func (e *email) normaliseAddresses() (recipients []string, err error) {
	var book addressBook
	if e.To, err = book.add("input.to", e.To); err != nil {
		return nil, err
	}
	if len(e.To) == 0 {
		return nil, problem.Invalid("input.to", "is missing or empty", "Give at least one address.")
	}
	if e.Cc, err = book.add("input.cc", e.Cc); err != nil {
		return nil, err
	}
	if e.Bcc, err = book.add("input.bcc", e.Bcc); err != nil {
		return nil, err
	}
	e.ReplyTo, err = new(addressBook).add("input.replyTo", e.ReplyTo)
	return book.seen, err
}

func (e *email) normaliseContent() error {
	e.Subject = strings.TrimSpace(e.Subject)
	if err := text.CheckLine("input.subject", e.Subject, maxSubjectLength); err != nil {
		return err
	}
	if encoded(e.Subject) {
		return problem.Invalid("input.subject", "is MIME-encoded, so recipients would read other text than a reviewer", "Write it as plain text.")
	}
	if e.Text == "" && e.HTML == "" {
		return problem.Invalid("input.text", "is missing or empty", "Give text, html or both.")
	}
	if err := checkBody("input.text", e.Text); err != nil {
		return err
	}
	return checkBody("input.html", e.HTML)
}

func checkBody(field, body string) error {
	if len(body) > maxBodyBytes {
		return problem.Invalid(field, fmt.Sprintf("has %d bytes", len(body)), fmt.Sprintf("Use at most %d.", maxBodyBytes))
	}
	return nil
}

// normaliseThread ends the references with the email being answered, as RFC 5322 asks.
func (e *email) normaliseThread() error {
	parent, err := messageIDs("input.inReplyTo", e.InReplyTo)
	if err != nil {
		return err
	}
	if len(parent) > 1 {
		return problem.Invalid("input.inReplyTo", "has several message ids", "Give one, and put the earlier ones in references.")
	}
	e.InReplyTo = strings.Join(parent, "")
	if e.References, err = messageIDs("input.references", strings.Join(e.References, " ")); err != nil {
		return err
	}
	e.References = append(slices.DeleteFunc(e.References, func(id string) bool { return id == e.InReplyTo }), parent...)
	if len(e.References) > maxReferences {
		return problem.Invalid("input.references", fmt.Sprintf("has %d message ids", len(e.References)),
			fmt.Sprintf("Keep the first and the latest, %d at most with inReplyTo.", maxReferences))
	}
	return nil
}

// messageIDs reads ids as a header holds them, and supplies missing angle brackets.
func messageIDs(field, header string) (list, error) {
	ids := strings.FieldsFunc(strings.ReplaceAll(header, "><", "> <"), func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
	for i, id := range ids {
		bare := id
		if strings.HasPrefix(id, "<") && strings.HasSuffix(id, ">") {
			bare = id[1 : len(id)-1]
		}
		// Without brackets, only an @ tells an id from a word of prose or a ticket number.
		if len(bare) > maxMessageIDLength || !messageIDPattern.MatchString(bare) || bare == id && !strings.Contains(id, "@") {
			return nil, problem.Invalid(field, problem.Quote(id)+" is not a message id", "Copy the Message-ID header of the email, such as <abc@example.com>.")
		}
		ids[i] = "<" + bare + ">"
	}
	return ids, nil
}
