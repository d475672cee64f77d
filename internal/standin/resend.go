// Package standin imitates providers, for the tests and for `anlyond dev`.
// Nothing that it receives leaves the process.
package standin

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
)

// SendingOnlyPrefix begins the keys that may send and not read. Any other key
// that begins with "re_" has full access.
const SendingOnlyPrefix = "re_sendonly_"

var tagPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,256}$`)

// An Email is Resend's record of one that it accepted.
type Email struct {
	Object    string   `json:"object"`
	ID        string   `json:"id"`
	From      string   `json:"from"`
	To        []string `json:"to"`
	Cc        []string `json:"cc"`
	Bcc       []string `json:"bcc"`
	ReplyTo   []string `json:"reply_to"`
	Subject   string   `json:"subject"`
	Text      *string  `json:"text"`
	HTML      *string  `json:"html"`
	Tags      []Tag    `json:"tags"`
	CreatedAt string   `json:"created_at"`
	LastEvent string   `json:"last_event"`

	// Resend does not return these.
	Headers        map[string]string `json:"-"`
	Attachments    []Attachment      `json:"-"`
	APIKey         string            `json:"-"`
	IdempotencyKey string            `json:"-"`
	body           []byte
}

// An Attachment is a file of an email's.
type Attachment struct {
	Filename    string `json:"filename"`
	ContentType string `json:"content_type"`
	Content     []byte `json:"content"`
}

// A Tag labels an email.
type Tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Resend imitates the routes of api.resend.com that send, retrieve and list emails, and that list domains.
type Resend struct {
	// Forgetful ignores idempotency keys, so that a second send shows as one.
	Forgetful bool
	// OnEmail, if set, hears of each email that is accepted.
	OnEmail func(Email)
	// Limiter, if set, bounds the calls of all routes together.
	Limiter *Limiter

	mu          sync.Mutex
	emails      []Email
	byID, byKey map[string]int
}

// Emails returns what was accepted, oldest first.
func (s *Resend) Emails() []Email {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.emails)
}

// Forget drops all that was accepted.
func (s *Resend) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emails, s.byID, s.byKey = nil, nil, nil
}

func (s *Resend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := failure(http.StatusTooManyRequests, "rate_limit_exceeded", "There are too many requests.")
	if s.Limiter == nil || s.Limiter.admit(w.Header()) {
		status, body = s.answer(r)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // fails only if the caller has gone
}

func (s *Resend) answer(r *http.Request) (status int, body any) {
	key, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	id, retrieving := strings.CutPrefix(r.URL.Path, "/emails/")
	switch {
	case r.UserAgent() == "":
		return failure(http.StatusForbidden, "forbidden", "A User-Agent is required.")
	case !bearer:
		return failure(http.StatusUnauthorized, "missing_api_key", "There is no API key.")
	case !strings.HasPrefix(key, "re_"):
		return failure(http.StatusBadRequest, "validation_error", "The API key is malformed.")
	case r.Method == http.MethodPost && r.URL.Path == "/emails":
		return s.send(r, key)
	case strings.HasPrefix(key, SendingOnlyPrefix):
		return failure(http.StatusUnauthorized, "restricted_api_key", "This key may only send.")
	case r.Method == http.MethodGet && retrieving:
		return s.retrieve(id)
	case r.Method == http.MethodGet && r.URL.Path == "/emails":
		return s.list(r.URL.Query())
	case r.Method == http.MethodGet && r.URL.Path == "/domains":
		return http.StatusOK, map[string]any{"object": "list", "has_more": false, "data": []map[string]any{
			{"name": "mail.example.com", "status": "verified", "capabilities": map[string]string{"sending": "enabled", "receiving": "disabled"}},
			{"name": "new.example.com", "status": "not_started", "capabilities": map[string]string{"sending": "enabled", "receiving": "disabled"}},
		}}
	default:
		return failure(http.StatusNotFound, "not_found", "The stand-in has no such route.")
	}
}

func (s *Resend) send(r *http.Request, apiKey string) (status int, body any) {
	var sent struct {
		Email
		Headers     map[string]string `json:"headers"`
		Attachments []Attachment      `json:"attachments"`
	}
	raw, err := io.ReadAll(io.LimitReader(r.Body, 40<<20))
	switch {
	case err != nil || json.Unmarshal(raw, &sent) != nil:
		return failure(http.StatusBadRequest, "validation_error", "The body is not an email.")
	case sent.From == "" || len(sent.To) == 0 || sent.Subject == "" || sent.Text == nil && sent.HTML == nil:
		return failure(http.StatusUnprocessableEntity, "missing_required_field", "from, to, subject and a body are required.")
	case len(sent.To) > 50:
		return failure(http.StatusUnprocessableEntity, "invalid_parameter", "There are too many recipients.")
	case slices.ContainsFunc(sent.Tags, func(t Tag) bool { return !tagPattern.MatchString(t.Name) || !tagPattern.MatchString(t.Value) }):
		return failure(http.StatusUnprocessableEntity, "invalid_parameter", "A tag is not valid.")
	case len(r.Header.Get("Idempotency-Key")) > 256:
		return failure(http.StatusBadRequest, "invalid_idempotency_key", "The idempotency key is too long.")
	}
	email := sent.Email
	email.Object, email.ID, email.LastEvent = "email", uuid.NewString(), "delivered"
	email.CreatedAt = time.Now().UTC().Format("2006-01-02 15:04:05.999999-07")
	email.Headers, email.APIKey, email.IdempotencyKey, email.body = sent.Headers, apiKey, r.Header.Get("Idempotency-Key"), raw
	email.Attachments = sent.Attachments
	return s.accept(email)
}

func (s *Resend) accept(email Email) (status int, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, seen := s.byKey[email.IdempotencyKey]; seen && email.IdempotencyKey != "" && !s.Forgetful {
		if !bytes.Equal(s.emails[i].body, email.body) {
			return failure(http.StatusConflict, "invalid_idempotent_request", "This idempotency key came with another body.")
		}
		return http.StatusOK, map[string]string{"id": s.emails[i].ID}
	}
	if s.byID == nil {
		s.byID, s.byKey = map[string]int{}, map[string]int{}
	}
	s.byID[email.ID], s.byKey[email.IdempotencyKey] = len(s.emails), len(s.emails)
	s.emails = append(s.emails, email)
	if s.OnEmail != nil {
		s.OnEmail(email)
	}
	return http.StatusOK, map[string]string{"id": email.ID}
}

func (s *Resend) retrieve(id string) (status int, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, ok := s.byID[id]
	if !ok {
		return failure(http.StatusNotFound, "not_found", "There is no such email.")
	}
	return http.StatusOK, s.emails[i]
}

// Amend changes the record of the nth email that was accepted.
func (s *Resend) Amend(n int, change func(*Email)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.emails[n])
}

func (s *Resend) list(query url.Values) (status int, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	end, known := len(s.emails), true
	if query.Has("after") {
		end, known = s.byID[query.Get("after")]
	}
	if err != nil || limit < 1 || limit > 100 || !known {
		return failure(http.StatusUnprocessableEntity, "invalid_parameter", "limit or after is not valid.")
	}
	rows := []map[string]any{}
	for _, e := range slices.Backward(s.emails[max(0, end-limit):end]) {
		rows = append(rows, map[string]any{
			"id": e.ID, "from": e.From, "to": e.To, "cc": e.Cc, "bcc": e.Bcc, "reply_to": e.ReplyTo,
			"subject": e.Subject, "created_at": e.CreatedAt, "last_event": e.LastEvent,
		})
	}
	return http.StatusOK, map[string]any{"object": "list", "has_more": end > limit, "data": rows}
}

func failure(status int, name, message string) (int, any) {
	return status, map[string]any{"statusCode": status, "name": name, "message": message}
}
