package cli

import (
	"context"
	"errors"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/remote"
)

type halt struct {
	Reason *string `help:"Why. It goes into the journal and to webhooks."`
	remoteFlags
}

func (c halt) Run(ctx context.Context) error {
	return c.throwSwitch(ctx, "/environment/halt", wire.HaltRequest{Reason: c.Reason}, true)
}

type resume struct{ remoteFlags }

func (c resume) Run(ctx context.Context) error {
	return c.throwSwitch(ctx, "/environment/resume", nil, false)
}

// throwSwitch succeeds if the switch stands so already, or an emergency's script would stop there.
func (f remoteFlags) throwSwitch(ctx context.Context, path string, body any, halted bool) error {
	show := func(e *wire.Environment) error {
		if e.Halted {
			return printLine(e.Slug+" is halted. No send begins until `anlyond resume`.", nil)
		}
		return printLine(e.Slug+" is running.", nil)
	}
	_, err := ask(ctx, f, http.MethodPost, path, body, show)
	if refusal, ok := errors.AsType[*remote.Refusal](err); ok && refusal.Status == http.StatusConflict {
		var environment *wire.Environment
		if environment, err = ask(ctx, f, http.MethodGet, "/environment", nil, show); err == nil && environment.Halted != halted {
			return errors.New("someone else has just moved the switch")
		}
	}
	return err
}
