package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/adapters"
	"anlyond/internal/doctor"
	"anlyond/internal/egress"
	"anlyond/internal/text"
	"anlyond/internal/vault"
)

type doctorCommand struct {
	Storage storageFlags `embed:""`
	rootKeyFlags
	egressFlags
	JSON bool `name:"json" help:"Print JSON."`
}

func (c doctorCommand) Run(ctx context.Context) (err error) {
	routes, allowed, err := c.egressFlags.parse()
	if err != nil {
		return mistake{err}
	}
	var findings []doctor.Finding
	var verdict error
	report := func(finding doctor.Finding) {
		if findings = append(findings, finding); finding.Health == adapters.Broken {
			verdict = exitFailure
		}
		if !c.JSON {
			fmt.Println(text.Reveal(fmt.Sprintf("%-8s %s: %s", finding.Health, finding.Subject, finding.Message), ""))
		}
	}
	store, err := c.Storage.inspect(ctx)
	if err == nil {
		defer store.close()
		err = doctor.Doctor{
			Pool: store.pool, DirectPool: store.directPool, Report: report,
			RootKey: func() (*vault.RootKey, error) { return c.rootKey(store) },
			Egress:  egress.New(routes, allowed, prometheus.NewRegistry()),
		}.Examine(ctx)
	}
	if err != nil {
		report(doctor.Finding{Health: adapters.Broken, Subject: "database", Message: err.Error()})
	}
	if c.JSON {
		return errors.Join(printJSON(findings), verdict)
	}
	return verdict
}

// rootKey never makes one, as serve would.
func (c doctorCommand) rootKey(store *storage) (*vault.RootKey, error) {
	switch key, err := c.rootKeyFlags.parse(); {
	case key != nil || err != nil:
		return key, err
	case store.dataDir == "":
		return nil, errNoRootKey
	default:
		return store.keptKeyFlags().parse()
	}
}
