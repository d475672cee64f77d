package webhooks

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

const maxSubscriptions = 100

var everyEvent = []string{"*"}

// A Subscription is an endpoint and the events that it wants.
type Subscription struct {
	ID string
	Endpoint
	EventTypes []string
	Enabled    bool
	CreatedAt  time.Time
	UpdatedAt  time.Time
}

const (
	subscriptionColumns = `id, url, headers, event_types, enabled, created_at, updated_at`
	isLive              = `environment_id = $1 AND deleted_at IS NULL`
	journalHead         = `(SELECT max(position) FROM journal WHERE environment_id = $1)`
)

// An Edit is what to change. Nil fields stay as they are, or take their default.
type Edit struct {
	URL        *string
	EventTypes []string
	Enabled    *bool
	Headers    *map[string]string
}

// Subscribe adds a subscription, which hears the events from now on, and returns its signing secret.
func (s *Service) Subscribe(ctx context.Context, caller auth.Caller, key idempotency.Key, edit Edit) (sub *Subscription, secret string, replayed bool, err error) {
	sub, replayed, err = s.change(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Subscription, error) {
		return s.subscribe(ctx, change, caller, edit, newSecret())
	})
	if err != nil {
		return nil, "", false, err
	}
	// It is read back, since an Idempotency-Key's record must not hold it.
	secret, err = s.signingSecret(ctx, s.pool, caller.EnvironmentID, sub.ID)
	return sub, secret, replayed, err
}

func (s *Service) subscribe(ctx context.Context, change *environments.Change, caller auth.Caller, edit Edit, secret string) (*Subscription, error) {
	sub := &Subscription{ID: ids.New("sub_"), EventTypes: everyEvent, Enabled: true, CreatedAt: change.Now, UpdatedAt: change.Now}
	if edit.URL == nil {
		edit.URL = new("")
	}
	if err := s.apply(ctx, change, caller, sub, edit); err != nil {
		return nil, err
	}
	switch count, err := db.Value[int](ctx, change, `SELECT count(*) FROM subscriptions WHERE `+isLive, change.ID); {
	case err != nil:
		return nil, err
	case count >= maxSubscriptions:
		return nil, problem.New(problem.Conflict, fmt.Sprintf("This environment has %d subscriptions, the most allowed.", count), "Delete one first.")
	}
	ciphertext, err := s.vault.SealSigningSecret(ctx, change, sub.ID, secret)
	change.Queue(`
		INSERT INTO subscriptions (environment_id, `+subscriptionColumns+`, ciphertext, position)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7, $8, `+journalHead+`)`,
		change.ID, sub.ID, sub.URL, sub.Headers, sub.EventTypes, sub.Enabled, change.Now, ciphertext)
	change.Record("subscription.created", sub.ID, sub.journalData())
	return sub, err
}

func (s *Service) signingSecret(ctx context.Context, q db.Querier, environment uuid.UUID, id string) (string, error) {
	ciphertext, err := db.Value[[]byte](ctx, q, `SELECT ciphertext FROM subscriptions WHERE environment_id = $1 AND id = $2`, environment, id)
	if err != nil {
		return "", err
	}
	return s.vault.OpenSigningSecret(environment, id, ciphertext)
}

// Update edits a subscription. One that is enabled again does not hear what it missed.
func (s *Service) Update(ctx context.Context, caller auth.Caller, key idempotency.Key, id string, edit Edit) (*Subscription, bool, error) {
	return s.change(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Subscription, error) {
		sub, err := findSubscription(ctx, change, id)
		if err != nil {
			return nil, err
		}
		if err := s.apply(ctx, change, caller, sub, edit); err != nil {
			return nil, err
		}
		update(change, sub)
		return sub, nil
	})
}

func update(change *environments.Change, sub *Subscription) {
	sub.UpdatedAt = change.Now
	catchUp(change, sub.ID)
	change.Queue(`
		UPDATE subscriptions SET url = $3, headers = $4, event_types = $5, enabled = $6, updated_at = $7,
		       position = CASE WHEN enabled THEN position ELSE `+journalHead+` END
		WHERE environment_id = $1 AND id = $2`, change.ID, sub.ID, sub.URL, sub.Headers, sub.EventTypes, sub.Enabled, change.Now)
	change.Record("subscription.updated", sub.ID, sub.journalData())
}

// Unsubscribe deletes a subscription, and drops its messages that are waiting or dead.
func (s *Service) Unsubscribe(ctx context.Context, caller auth.Caller, key idempotency.Key, id string) (replayed bool, err error) {
	_, replayed, err = s.change(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Subscription, error) {
		sub, err := findSubscription(ctx, change, id)
		if err != nil {
			return nil, err
		}
		Remove(change, sub)
		return &Subscription{ID: id}, nil
	})
	if err != nil {
		return false, err
	}
	return replayed, s.DropDeadLetters(ctx, caller.EnvironmentID, id)
}

// Remove deletes a subscription. Once that is committed, drop its dead letters.
func Remove(change *environments.Change, sub *Subscription) {
	change.Queue(`UPDATE subscriptions SET enabled = false, deleted_at = $3, url = $4, headers = '{}' WHERE environment_id = $1 AND id = $2`,
		change.ID, sub.ID, change.Now, sub.origin())
	change.Record("subscription.deleted", sub.ID, nil)
}

// DropDeadLetters holds no lock that a send needs, since there may be very many.
func (s *Service) DropDeadLetters(ctx context.Context, environment uuid.UUID, subscriptionID string) (err error) {
	for dismissed := maxLettersAtOnce; dismissed == maxLettersAtOnce && err == nil; {
		dismissed, err = Dismiss.apply(context.WithoutCancel(ctx), s.pool, environment, `subscription_id = $2`, subscriptionID)
	}
	return err
}

// RotateSecret returns a new signing secret, which signs every try from now on.
func (s *Service) RotateSecret(ctx context.Context, caller auth.Caller, id string) (string, error) {
	secret := newSecret()
	_, _, err := s.change(ctx, caller, idempotency.Key{}, func(ctx context.Context, change *environments.Change) (*Subscription, error) {
		sub, err := findSubscription(ctx, change, id)
		if err != nil {
			return nil, err
		}
		return sub, s.setSecret(ctx, change, id, secret)
	})
	return secret, err
}

func (s *Service) setSecret(ctx context.Context, change *environments.Change, id, secret string) error {
	ciphertext, err := s.vault.SealSigningSecret(ctx, change, id, secret)
	change.Queue(`UPDATE subscriptions SET ciphertext = $3, updated_at = $4 WHERE environment_id = $1 AND id = $2`, change.ID, id, ciphertext, change.Now)
	change.Record("subscription.secret_rotated", id, nil)
	return err
}

// ResealSigningSecrets is the subscriptions' part in a rotation of the root key. Deleted ones have a secret too.
func ResealSigningSecrets(ctx context.Context, r *vault.Resealer) error {
	all, err := db.All[struct {
		ID         string
		Ciphertext []byte
	}](ctx, r, `SELECT id, ciphertext FROM subscriptions WHERE environment_id = $1`, r.ID)
	for _, sub := range all {
		if ciphertext, err := r.SigningSecret(sub.ID, sub.Ciphertext); err != nil {
			return err
		} else if ciphertext != nil {
			r.Queue(`UPDATE subscriptions SET ciphertext = $3 WHERE environment_id = $1 AND id = $2`, r.ID, sub.ID, ciphertext)
		}
	}
	return err
}

// Subscriptions returns the environment's subscriptions, newest first.
func (s *Service) Subscriptions(ctx context.Context, caller auth.Caller) ([]Subscription, error) {
	if err := caller.Require(auth.EventsRead); err != nil {
		return nil, err
	}
	return All(ctx, s.pool, caller.EnvironmentID)
}

// All is Subscriptions for a caller who has been checked.
func All(ctx context.Context, q db.Querier, environment uuid.UUID) ([]Subscription, error) {
	return db.All[Subscription](ctx, q, `SELECT `+subscriptionColumns+` FROM subscriptions WHERE `+isLive+` ORDER BY id DESC`, environment)
}

func (s *Service) change(ctx context.Context, caller auth.Caller, key idempotency.Key,
	work func(context.Context, *environments.Change) (*Subscription, error),
) (sub *Subscription, replayed bool, err error) {
	if err := caller.Require(auth.EventsWrite); err != nil {
		return nil, false, err
	}
	sub, err = environments.Configure(ctx, s.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (sub *Subscription, err error) {
		sub, replayed, err = idempotency.Once(ctx, change, key, func() (*Subscription, error) { return work(ctx, change) })
		return sub, err
	})
	return sub, replayed, err
}

func findSubscription(ctx context.Context, change *environments.Change, id string) (*Subscription, error) {
	return db.Find[Subscription](ctx, change, "subscription", id, `SELECT `+subscriptionColumns+` FROM subscriptions WHERE `+isLive+` AND id = $2`, change.ID, id)
}

func (sub *Subscription) journalData() journal.Data {
	return journal.Data{"host": sub.host(), "eventTypes": sub.EventTypes, "enabled": sub.Enabled}
}
