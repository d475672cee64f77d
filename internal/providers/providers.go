// Package providers is the one list of the adapters that anlyond is built with.
package providers

import (
	"anlyond/internal/adapters"
	"anlyond/internal/adapters/declared"
	"anlyond/internal/adapters/resend"
	"anlyond/internal/adapters/stripe"
	"anlyond/internal/egress"
)

// All returns them, calling out through client.
func All(client *egress.Client) adapters.Registry {
	return adapters.Registry{
		resend.New(client),
		stripe.New(client),
		declared.New(client),
	}
}
