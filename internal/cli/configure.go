package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/api/wire"
	"anlyond/internal/configfile"
	"anlyond/internal/remote"
	"anlyond/internal/text"
)

type fileFlags struct {
	File  string `short:"f" default:"anlyon.yaml" placeholder:"FILE" help:"The configuration, or - for standard input. The default is ${default}."`
	Prune bool   `help:"Delete what a section of the file does not list."`
	remoteFlags
}

func (f fileFlags) send(ctx context.Context, dryRun bool) (*wire.Applied, error) {
	source, err := readInput(ctx, f.File, configfile.MaxBytes)
	if err != nil {
		return nil, mistake{err}
	}
	file, err := configfile.Read(f.File, source, filepath.Dir(f.File))
	if err != nil {
		return nil, err
	}
	path := fmt.Sprintf("/configuration/apply?dryRun=%t&prune=%t", dryRun, f.Prune)
	applied, err := ask(ctx, f.remoteFlags, http.MethodPost, path, jsontext.Value(file.Body), printChanges)
	if refusal, ok := errors.AsType[*remote.Refusal](err); ok && refusal.Field() != "" && refusal.Status != http.StatusForbidden {
		return nil, file.Blame(refusal.Field(), refusal.Message)
	}
	return applied, err
}

func readInput(ctx context.Context, path string, mostBytes int) (content string, err error) {
	if path != "-" {
		return text.ReadFile(path, mostBytes)
	}
	// A read of standard input cannot be interrupted, and a read of this pipe can.
	in, out := io.Pipe()
	defer context.AfterFunc(ctx, func() { out.CloseWithError(errors.New("interrupted")) })()
	go func() {
		_, err := io.Copy(out, os.Stdin)
		out.CloseWithError(err)
	}()
	return text.Read("the input", in, mostBytes)
}

type plan struct {
	Check bool `help:"Exit with 3 if anything would change."`
	fileFlags
}

func (c plan) Run(ctx context.Context) error {
	applied, err := c.send(ctx, true)
	if err == nil && c.Check && len(applied.Changes) > 0 {
		return exitNotYet
	}
	return err
}

type apply struct{ fileFlags }

func (c apply) Run(ctx context.Context) error {
	_, err := c.send(ctx, false)
	return err
}

const exportHeading = `# For anlyond plan and anlyond apply. A secret with no value keeps the one that is stored.
# To set one, add value: {env: NAME} or value: {file: PATH}; for a subscription, the field is secret.
`

type export struct{ remoteFlags }

func (c export) Run(ctx context.Context) error {
	_, err := ask(ctx, c.remoteFlags, http.MethodGet, "/configuration", nil, func(configuration *jsontext.Value) error {
		written, err := configfile.WriteFile(*configuration)
		if err == nil {
			_, err = fmt.Print(exportHeading, written)
		}
		return err
	})
	return err
}
