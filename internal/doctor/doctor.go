// Package doctor checks that an installation can work. It changes nothing, and makes only reads at providers.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/vault"
	"anlyond/migrations"
)

const (
	// Each send waits for two round trips or more, under its environment's lock.
	slowRoundTrip = 10 * time.Millisecond
	// Ids sort by the replica's clock, and everything else goes by the database's.
	noticeableDrift = 2 * time.Second
)

// A Finding is the result of one check.
type Finding struct {
	Health  adapters.Health `json:"status"`
	Subject string          `json:"subject"`
	Message string          `json:"message"`
}

// A Doctor has a server's settings.
type Doctor struct {
	Pool, DirectPool *pgxpool.Pool
	// RootKey returns the setting.
	RootKey func() (*vault.RootKey, error)
	Egress  *egress.Client
	// Report hears of each finding as it is made.
	Report func(Finding)
}

func (d Doctor) report(health adapters.Health, subject, format string, args ...any) {
	d.Report(Finding{health, subject, fmt.Sprintf(format, args...)})
}

// Examine makes every check that the results so far leave possible.
func (d Doctor) Examine(ctx context.Context) error {
	vitals, err := db.ReadVitals(ctx, d.Pool)
	if err != nil {
		return err
	}
	if err := d.checkDatabase(ctx, vitals); err != nil {
		return err
	}
	d.checkClock("this machine's", vitals.Ahead)
	current, err := d.checkSchema(ctx)
	if err != nil {
		return err
	}
	secrets, err := d.checkRootKey(ctx, current)
	if secrets == nil {
		return err
	}
	return d.checkEnvironments(ctx, secrets, vitals.Ahead)
}

func (d Doctor) checkDatabase(ctx context.Context, vitals *db.Vitals) error {
	const subject = "database"
	if vitals.ReadOnly {
		d.report(adapters.Broken, subject, "It is read-only, as a standby is. Point ANLYON_DATABASE_URL at the primary.")
		return nil
	}
	switch hears, err := db.Hears(ctx, d.DirectPool, d.Pool); {
	case err != nil:
		return err
	case !hears:
		d.report(adapters.Broken, subject, "LISTEN hears nothing. Set ANLYON_DATABASE_DIRECT_URL to the same database, past any transaction pooler.")
	}
	switch {
	case !vitals.Fsync:
		d.report(adapters.Broken, subject, "fsync is off, so a power cut can forget a send, which may then be made again. Turn it on.")
	case !vitals.FullPageWrites:
		d.report(adapters.Weak, subject, "full_page_writes is off, which is safe only on storage that never tears a page.")
	case vitals.RoundTrip > slowRoundTrip:
		d.report(adapters.Weak, subject, "Postgres %s took %v to answer, which will hold up sends. Run anlyond nearer to it.", vitals.Version, vitals.RoundTrip.Round(time.Millisecond))
	default:
		d.report(adapters.Sound, subject, "Postgres %s answers, with fsync on.", vitals.Version)
	}
	return nil
}

func (d Doctor) checkClock(other string, databaseAhead time.Duration) {
	const subject, fix = "clock", "Keep the time by NTP."
	switch drift := databaseAhead.Abs().Round(time.Second); {
	case drift >= adapters.ClockMargin:
		d.report(adapters.Broken, subject, "The database's is %v from %s, which is too far for searches and for webhooks' signatures. %s", drift, other, fix)
	case drift > noticeableDrift:
		d.report(adapters.Weak, subject, "The database's is %v from %s. %s", drift, other, fix)
	default:
		d.report(adapters.Sound, subject, "The database's agrees with %s.", other)
	}
}

func (d Doctor) checkSchema(ctx context.Context) (current bool, err error) {
	const subject = "schema"
	newest := migrations.Latest()
	stored, err := migrations.Stored(ctx, d.Pool)
	switch {
	case err != nil:
	case stored < newest:
		d.report(adapters.Weak, subject, "It is at %d, and `anlyond serve` will migrate it to %d. The rest can be checked after that.", stored, newest)
	case stored > newest:
		d.report(adapters.Broken, subject, "It is at %d, and this anlyond knows only %d. Upgrade anlyond.", stored, newest)
	default:
		d.report(adapters.Sound, subject, "It is at %d, as this anlyond expects.", stored)
	}
	return err == nil && stored == newest, err
}

// checkRootKey returns nil unless the database's secrets can be opened.
func (d Doctor) checkRootKey(ctx context.Context, schemaIsCurrent bool) (secrets *vault.Vault, err error) {
	const subject = "root key"
	key, err := d.RootKey()
	if err != nil {
		d.report(adapters.Broken, subject, "%v", err)
	}
	if key == nil || !schemaIsCurrent {
		return nil, nil
	}
	if claimed, err := vault.HasRootKey(ctx, d.Pool); err != nil {
		return nil, err
	} else if !claimed {
		d.report(adapters.Sound, subject, "It is well formed, and will be the database's once a server starts.")
		return nil, nil
	}
	if secrets, err = vault.Inspect(ctx, d.Pool, key); errors.Is(err, vault.ErrWrongRootKey) {
		d.report(adapters.Broken, subject, "%v", err)
		return nil, nil
	} else if err == nil {
		d.report(adapters.Sound, subject, "It is the database's.")
	}
	return secrets, err
}
