package standin

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// StripeAccount is the account of every key.
const StripeAccount = "acct_standin"

// A Refund is Stripe's record of one.
type Refund struct {
	Object        string            `json:"object"`
	ID            string            `json:"id"`
	Created       int64             `json:"created"`
	Amount        int64             `json:"amount"`
	Currency      string            `json:"currency"`
	PaymentIntent string            `json:"payment_intent"`
	Reason        string            `json:"reason,omitempty"`
	Status        string            `json:"status"`
	FailureReason string            `json:"failure_reason,omitempty"`
	Metadata      map[string]string `json:"metadata"`
}

// Stripe imitates the account, payment and refund routes of api.stripe.com. Every
// payment exists and is for 1,000 euros, unless its id has one of these words:
//
//   - Missing: there is no such payment.
//   - Yen: it was made in yen.
//   - Slow: its refunds are pending, until they have been read once.
//   - Fails: its refunds fail, at once or, with Slow, then.
type Stripe struct {
	// Forgetful ignores idempotency keys, so that a second send shows as one.
	Forgetful bool
	// OnRefund, if set, hears of each refund that is made.
	OnRefund func(Refund)

	mu        sync.Mutex
	refunds   []*Refund
	byID      map[string]*Refund
	byPayment map[string][]*Refund
	byKey     map[string]remembered
}

type remembered struct {
	form   string
	status int
	body   any
}

const paymentAmount = 100_000

// Refunds returns those that were made, oldest first.
func (s *Stripe) Refunds() (all []Refund) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, refund := range s.refunds {
		all = append(all, *refund)
	}
	return all
}

// Amend changes the record of the nth refund.
func (s *Stripe) Amend(n int, change func(*Refund)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.refunds[n])
}

func (s *Stripe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := stripeError(http.StatusBadRequest, "", "The form could not be read.")
	if r.ParseForm() == nil {
		status, body = s.answer(w.Header(), r)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // fails only if the caller has gone
}

func (s *Stripe) answer(header http.Header, r *http.Request) (status int, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID, s.byPayment, s.byKey = map[string]*Refund{}, map[string][]*Refund{}, map[string]remembered{}
	}
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	route, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), "/")
	switch route = r.Method + " " + route; {
	case !strings.HasPrefix(key, "sk_") && !strings.HasPrefix(key, "rk_"):
		return stripeError(http.StatusUnauthorized, "", "The API key is not valid.")
	case route == "GET account":
		return http.StatusOK, map[string]string{"object": "account", "id": StripeAccount}
	case route == "GET payment_intents" && !strings.Contains(id, "Missing"):
		return http.StatusOK, map[string]any{
			"object": "payment_intent", "id": id, "amount": paymentAmount, "currency": currencyOf(id), "livemode": strings.Contains(key, "_live_"), "client_secret": id + "_secret",
		}
	case route == "POST refunds":
		return s.once(header, r)
	case route == "GET refunds" && id == "":
		return s.list(r.Form)
	case route == "GET refunds" && s.byID[id] != nil:
		if refund := s.byID[id]; refund.Status == "pending" && strings.Contains(refund.PaymentIntent, "Slow") {
			refund.finish()
		}
		return http.StatusOK, *s.byID[id]
	default:
		return stripeError(http.StatusNotFound, "resource_missing", "There is no such thing.")
	}
}

func currencyOf(payment string) string {
	if strings.Contains(payment, "Yen") {
		return "jpy"
	}
	return "eur"
}

// once repeats a key's first answer as it then was, be it an error.
func (s *Stripe) once(header http.Header, r *http.Request) (status int, body any) {
	key, form := r.Header.Get("Idempotency-Key"), r.PostForm.Encode()
	switch first, seen := s.byKey[key]; {
	case !seen || key == "" || s.Forgetful:
		status, body = s.refund(r.PostForm)
		s.byKey[key] = remembered{form, status, body}
		return status, body
	case first.form != form:
		return http.StatusBadRequest, map[string]any{"error": map[string]string{"type": "idempotency_error", "message": "This key came with other parameters."}}
	default:
		header.Set("Idempotent-Replayed", "true")
		return first.status, first.body
	}
}

func (s *Stripe) refund(form url.Values) (status int, body any) {
	payment, left := form.Get("payment_intent"), int64(paymentAmount)
	for _, earlier := range s.byPayment[payment] {
		if earlier.Status != "failed" {
			left -= earlier.Amount
		}
	}
	amount, err := strconv.ParseInt(cmp.Or(form.Get("amount"), strconv.FormatInt(left, 10)), 10, 64)
	if err != nil || amount < 1 || amount > left {
		return stripeError(http.StatusBadRequest, "amount_too_large", "The amount is more than is left of the payment.")
	}
	refund := &Refund{
		Object: "refund", ID: "re_" + rand.Text(), Amount: amount, Currency: currencyOf(payment), PaymentIntent: payment,
		Reason: form.Get("reason"), Status: "pending", Created: time.Now().Unix(), Metadata: map[string]string{},
	}
	for name := range form {
		if key, ok := strings.CutPrefix(name, "metadata["); ok {
			refund.Metadata[strings.TrimSuffix(key, "]")] = form.Get(name)
		}
	}
	if !strings.Contains(payment, "Slow") {
		refund.finish()
	}
	s.refunds, s.byID[refund.ID], s.byPayment[payment] = append(s.refunds, refund), refund, append(s.byPayment[payment], refund)
	if s.OnRefund != nil {
		s.OnRefund(*refund)
	}
	return http.StatusOK, *refund
}

func (r *Refund) finish() {
	if r.Status = "succeeded"; strings.Contains(r.PaymentIntent, "Fails") {
		r.Status, r.FailureReason = "failed", "expired_or_canceled_card"
	}
}

func (s *Stripe) list(query url.Values) (status int, body any) {
	older := s.byPayment[query.Get("payment_intent")]
	if after := query.Get("starting_after"); after != "" {
		older = older[:max(0, slices.Index(older, s.byID[after]))]
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit < 1 || limit > 100 {
		return stripeError(http.StatusBadRequest, "", "The limit is not valid.")
	}
	var rows []Refund
	for _, refund := range slices.Backward(older[max(0, len(older)-limit):]) {
		rows = append(rows, *refund)
	}
	return http.StatusOK, map[string]any{"object": "list", "has_more": len(older) > limit, "data": rows}
}

func stripeError(status int, code, message string) (int, any) {
	return status, map[string]any{"error": map[string]string{"type": "invalid_request_error", "code": code, "message": message}}
}
