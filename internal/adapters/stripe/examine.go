package stripe

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

// Examine makes the reads that a refund depends on. No read shows whether a restricted key may also write.
func (o *operation) Examine(ctx context.Context, credentials adapters.Credentials) adapters.Checkup {
	var response *egress.Response
	for _, read := range []struct{ path, what string }{
		{"/account", "its account"}, {"/payment_intents?limit=1", "payments"}, {"/refunds?limit=1", "refunds"},
	} {
		var err error
		if response, err = o.client.Do(ctx, o.request(adapters.Call{Credentials: credentials}, http.MethodGet, read.path)); err != nil {
			return adapters.Found(nil, adapters.Broken, "Stripe could not be reached: %v.", err)
		}
		var found object
		switch status := response.Status; {
		case readFailure(response).Type != "" && adapters.Refuses(status) && status != http.StatusTooManyRequests:
			return adapters.Found(response, adapters.Broken, "Its Stripe key cannot read %s, so refunds will fail: %s.", read.what, readFailure(response).describe(status))
		case status != http.StatusOK:
			return adapters.Found(response, adapters.Weak, "It could not be checked, as Stripe answered %s. Try again.", readFailure(response).describe(status))
		case read.path != "/account":
		case json.Unmarshal([]byte(response.Body), &found) != nil || found.ID != o.Account:
			return adapters.Found(response, adapters.Broken, "Its Stripe key belongs to the account %q, and not to %s.", text.Excerpt(found.ID), o.Account)
		}
	}
	return adapters.Found(response, adapters.Sound, "Its Stripe key is a %s key of %s, and can read payments and refunds.", o.Mode, o.Account)
}
