package gauges

import (
	"context"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/approvals"
	"anlyond/internal/invocations"
	"anlyond/internal/limits"
	"anlyond/internal/tally"
	"anlyond/internal/webhooks"
)

// A limit goes by its id, since its name is free text and may hold an address.
var limitLabels = []string{"limit", "unit", "period"}

var (
	halted      = gauge("anlyond_environment_halted", "1 while the environment is halted.")
	limitUsed   = gauge("anlyond_limit_used", "What the present period has used of a limit, with sends in flight or in doubt.", limitLabels...)
	limitAmount = gauge("anlyond_limit_amount", "What a limit allows in a period.", limitLabels...)
	deadLetters = gauge("anlyond_webhook_dead_letters", "Messages that were given up, and not yet redelivered or dismissed.")

	unknown = queue{
		gauge("anlyond_unknown_invocations", "Invocations whose grade is unknown."),
		gauge("anlyond_oldest_unknown_age_seconds", "The longest that an invocation has been unknown, or 0."),
	}
	pending = queue{
		gauge("anlyond_pending_approvals", "Approvals that wait for a person."),
		gauge("anlyond_oldest_pending_approval_age_seconds", "The longest that an approval has waited, or 0."),
	}
	backlog = queue{
		gauge("anlyond_webhook_backlog_messages", "Messages that have yet to reach an enabled subscription."),
		gauge("anlyond_oldest_webhook_message_age_seconds", "The longest that a message has waited, or 0."),
	}
)

// A read sets no gauge if it fails. The one that can take longest comes last.
var reads = []struct {
	name string
	run  func(context.Context, *scrape) error
}{
	{"environments", func(_ context.Context, s *scrape) error {
		for id, status := range s.environments {
			s.set(halted, id, oneIf(status.Halted))
		}
		return nil
	}},
	{"unknown", func(ctx context.Context, s *scrape) error {
		waits, err := invocations.UnknownWaits(ctx, s.pool, s.ids)
		if err == nil {
			unknown.set(s, waits, true)
		}
		return err
	}},
	{"approvals", func(ctx context.Context, s *scrape) error {
		waits, err := approvals.PendingWaits(ctx, s.pool, s.ids)
		if err == nil {
			pending.set(s, waits, true)
		}
		return err
	}},
	{"limits", func(ctx context.Context, s *scrape) error {
		all, err := limits.SharedUsage(ctx, s.pool)
		if err != nil {
			return err
		}
		for _, usage := range all {
			labels := []string{usage.ID, usage.Unit(), string(usage.Period)}
			s.set(limitUsed, usage.EnvironmentID, float64(usage.Used()), labels...)
			s.set(limitAmount, usage.EnvironmentID, float64(usage.Amount), labels...)
		}
		return nil
	}},
	{"dead_letters", func(ctx context.Context, s *scrape) error {
		counts, err := webhooks.DeadCounts(ctx, s.pool, s.ids)
		if err != nil {
			return err
		}
		for _, dead := range counts {
			s.set(deadLetters, dead.EnvironmentID, float64(dead.Count))
		}
		return nil
	}},
	{"webhook_backlog", func(ctx context.Context, s *scrape) error {
		waits, whole, err := webhooks.Backlogs(ctx, s.pool)
		if err == nil {
			backlog.set(s, waits, whole)
		}
		return err
	}},
}

// A queue is the two gauges of something that waits.
type queue struct{ count, age *prometheus.Desc }

// set reports zero for the environments that waits lacks, unless they may just not have been counted.
func (q queue) set(s *scrape, waits []*tally.Wait, whole bool) {
	found := map[uuid.UUID]tally.Wait{}
	for _, wait := range waits {
		found[wait.EnvironmentID] = *wait
	}
	for _, id := range s.ids {
		if wait := found[id]; whole || wait.Count > 0 {
			s.set(q.count, id, float64(wait.Count))
			s.set(q.age, id, max(0, wait.Seconds))
		}
	}
}
