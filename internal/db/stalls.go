package db

import "context"

// Evictable is settings, for a SELECT that begins any transaction whose locks
// sends need. They let the locks be taken back if the process freezes or is cut off.
const Evictable = `set_config('application_name', 'anlyond holding locks', true),
	set_config('idle_in_transaction_session_timeout', '5s', true)`

// EvictStalled ends the evictable transactions whose process has gone quiet.
// Postgres's own timeout does not run while a pipeline is half delivered, and
// TCP would notice only after hours.
func EvictStalled(ctx context.Context, q Querier) error {
	_, err := Value[int](ctx, q, `
		SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name = 'anlyond holding locks'
		  AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5 seconds'`)
	return err
}
