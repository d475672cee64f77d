package stripe

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/text"
)

// This leaves the write most of its time.
const preflightTimeout = 5 * time.Second

// What a preflight reads of an account or a payment.
type object struct {
	ID       string `json:"id"`
	Currency string `json:"currency"`
	Live     bool   `json:"livemode"`
}

// preflight returns nil if the key and the payment are what the action pins. A refund
// names no account and no currency, so 12000 would otherwise be paid in whatever the payment was made in.
func (o *operation) preflight(ctx context.Context, call adapters.Call, sent refund) *adapters.Answer {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	if credential := call.Credentials[o.secret]; o.ofAccount.Load() != credential {
		account, stop := o.inspect(ctx, call, "/account", "the key's account")
		if stop != nil {
			return stop
		}
		if account.ID != o.Account {
			return rejected("its Stripe key belongs to the account %s, and not to %s", text.Excerpt(account.ID), o.Account)
		}
		o.ofAccount.Store(credential)
	}
	switch payment, stop := o.inspect(ctx, call, "/payment_intents/"+sent.PaymentIntent, "the payment"); {
	case stop != nil:
		return stop
	case payment.Live != (o.Mode == "live"):
		return rejected("the payment was not made in %s mode", o.Mode)
	case payment.Currency != sent.Currency:
		return rejected("the payment was made in %s, and not in %s", strings.ToUpper(text.Excerpt(payment.Currency)), strings.ToUpper(sent.Currency))
	default:
		return nil
	}
}

func rejected(format string, args ...any) *adapters.Answer {
	return &adapters.Answer{Outcome: adapters.Rejected, Explanation: fmt.Sprintf(format, args...)}
}

// inspect leaves no doubt however it fails, since nothing has been written. It
// passes on no object: a payment's holds its client secret.
func (o *operation) inspect(ctx context.Context, call adapters.Call, path, what string) (found object, stop *adapters.Answer) {
	response, err := o.client.Do(ctx, o.request(call, http.MethodGet, path))
	if err == nil && response.Status == http.StatusOK && json.Unmarshal([]byte(response.Body), &found) == nil && found.ID != "" {
		return found, nil
	}
	stop = &adapters.Answer{Outcome: adapters.NotNow, Explanation: "Stripe did not show " + what}
	if err != nil {
		stop.Explanation += " (" + err.Error() + ")"
		return found, stop
	}
	stop.Explanation += ", and answered " + readFailure(response).describe(response.Status)
	if response.Status >= http.StatusBadRequest {
		stop.Response = response
	}
	if adapters.Refuses(response.Status) && response.Status != http.StatusTooManyRequests {
		stop.Outcome = adapters.Rejected
	}
	return found, stop
}
