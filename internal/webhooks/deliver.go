package webhooks

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/environments"
	"anlyond/internal/events"
	"anlyond/internal/jobs"
	"anlyond/internal/journal"
	"anlyond/internal/text"
	"anlyond/internal/vault"
)

const (
	callTimeout = 30 * time.Second
	// MaxRetries is how many pauses, doubling from 2 s to 4 hours, fill three days.
	MaxRetries       = 30
	longestPause     = 4 * time.Hour
	maxResponseBytes = 1 << 10
	statusGone       = 410
	// Behind an endpoint that hangs, a message may not get all its tries. A day after they would have ended, it is given up.
	giveUpAt = `now() + interval '4 days'`
)

// A messageJob tries one message once. If it runs twice, the subscriber gets a repeat.
type messageJob struct {
	EnvironmentID  uuid.UUID `json:"environment"`
	ID             string    `json:"id"`
	SubscriptionID string    `json:"subscription"`
	GiveUpAt       time.Time `json:"giveUpAt"`
}

func (job messageJob) overdue() bool { return time.Now().After(job.GiveUpAt) }

func (messageJob) Kind() string { return "webhook_message" }

// AddWorkers registers the deliveries.
func (s *Service) AddWorkers(workers *river.Workers) {
	seats := &jobs.Seats{LongestSnooze: time.Hour}
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[messageJob]) error {
		if job.Args.overdue() {
			return s.deliver(ctx, job.Args) // which makes no call, and so needs no seat
		}
		return seats.Run(job.JobRow, job.Args.SubscriptionID, func() error { return s.deliver(ctx, job.Args) })
	}))
}

func (s *Service) deliver(ctx context.Context, job messageJob) error {
	out, err := s.load(job)
	if out == nil {
		return err
	}
	switch {
	case !out.Enabled:
		return s.record(out, try{status: Failed, uncounted: true, failure: "the subscription was disabled or deleted"})
	case job.overdue():
		return s.record(out, try{status: Failed, uncounted: true, failure: "it was still waiting after four days"})
	}
	response, err := s.post(ctx, out)
	switch {
	case err != nil && s.open.Err() != nil:
		return river.JobSnooze(0)
	case db.Unavailable(err):
		return err
	case err != nil:
		return s.record(out, out.failedTry(nil, err.Error()))
	case response.Status/100 == 2:
		return s.record(out, try{status: Delivered, response: response})
	case response.Status == statusGone:
		if gone, err := s.disable(ctx, out); err != nil {
			return err
		} else if gone {
			return s.record(out, try{status: Failed, response: response, failure: "the endpoint answered 410, which disables its subscription"})
		}
	}
	return s.record(out, out.failedTry(response, fmt.Sprintf("the endpoint answered %d", response.Status)))
}

func (s *Service) post(ctx context.Context, out *outgoing) (_ *egress.Response, err error) {
	var keyring *vault.Keyring
	if out.usesSecrets() {
		if keyring, err = s.vault.Keyring(ctx, out.EnvironmentID); err != nil {
			return nil, err
		}
	}
	request, err := out.request(keyring)
	if err != nil {
		return nil, err
	}
	if request.Body, err = bodyOf(&out.Event); err != nil {
		return nil, err
	}
	secret, err := s.vault.OpenSigningSecret(out.EnvironmentID, out.SubscriptionID, out.Ciphertext)
	if err != nil {
		return nil, err
	}
	header, err := signatures(secret, out.ID, out.EnvironmentID, time.Now(), request.Body)
	if err != nil {
		return nil, err
	}
	header["Content-Type"], header["X-Delivery-Attempt"] = "application/json", strconv.Itoa(out.Attempts+1)
	header["Anlyon-Message-Id"], header["X-Idempotency-Key"] = out.ID, out.ID
	header["X-Anlyon-Workspace-Id"], header["X-Anlyon-Environment-Id"] = out.WorkspaceID.String(), out.EnvironmentID.String()
	for name, value := range header {
		request.Header.Set(name, value)
	}
	calling, cancel := context.WithTimeout(s.open, callTimeout)
	defer cancel()
	return s.client.Do(calling, request)
}

// bodyOf is the same bytes at every try.
func bodyOf(event *events.Event) ([]byte, error) {
	return json.Marshal(struct {
		ID        string         `json:"id"`
		Topic     string         `json:"topic"`
		Type      string         `json:"type"`
		Timestamp string         `json:"timestamp"`
		Data      map[string]any `json:"data"`
	}{event.ID(), events.Topic, event.Type, event.At.UTC().Format(text.TimeLayout), event.Data()}, json.Deterministic(true))
}

func (out *outgoing) failedTry(response *egress.Response, failure string) try {
	if out.Attempts >= MaxRetries {
		return try{status: Failed, response: response, failure: failure}
	}
	pause := retryPause(out.Attempts)
	return try{status: Pending, response: response, failure: failure, pause: new(pause + rand.N(pause/10))}
}

func retryPause(earlierAttempts int) time.Duration {
	return min(2*time.Second<<min(earlierAttempts, 20), longestPause)
}

// disable reports false, and leaves a subscription alone, if it has meanwhile been pointed elsewhere.
func (s *Service) disable(ctx context.Context, out *outgoing) (bool, error) {
	return environments.Configure(ctx, s.pool, out.EnvironmentID, journal.System, func(ctx context.Context, change *environments.Change) (bool, error) {
		sub, err := db.One[Subscription](ctx, change, `SELECT `+subscriptionColumns+` FROM subscriptions WHERE `+isLive+` AND id = $2 AND url = $3`,
			change.ID, out.SubscriptionID, out.URL)
		if sub != nil && sub.Enabled {
			sub.Enabled = false
			update(change, sub)
		}
		return sub != nil, err
	})
}
