package cli

import (
	"context"
	"net/http"

	"anlyond/internal/api/wire"
)

type halt struct {
	Reason *string `help:"Why. It goes into the journal and to webhooks."`
	remoteFlags
}

func (c halt) Run(ctx context.Context) error {
	_, err := ask(ctx, c.remoteFlags, http.MethodPost, "/environment/halt", wire.HaltRequest{Reason: c.Reason}, func(e *wire.Environment) error {
		return printLine(e.Slug+" is halted. No send begins until `anlyond resume`.", nil)
	})
	return err
}

type resume struct{ remoteFlags }

func (c resume) Run(ctx context.Context) error {
	_, err := ask(ctx, c.remoteFlags, http.MethodPost, "/environment/resume", nil, func(e *wire.Environment) error {
		return printLine(e.Slug+" is running.", nil)
	})
	return err
}
