package jobs

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"anlyond/internal/db"
)

// A Rescuer frees the jobs that nobody is running. River's own cannot tell dead
// from slow, so it has to wait out the longest job.
type Rescuer struct {
	river.MiddlewareDefaults
	Replica uuid.UUID
	running sync.Map // job ids, by the job's row
}

// Work is River's middleware, which shows the rescuer what this replica runs.
func (r *Rescuer) Work(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	r.running.Store(job, job.ID)
	defer r.running.Delete(job)
	return work(ctx)
}

// Rescue frees the jobs of dead replicas, and those that this one was given and
// is not running, as when the connection broke while River fetched or finished one.
func (r *Rescuer) Rescue(ctx context.Context, q db.Querier) error {
	running := []int64{}
	for _, id := range r.running.Range {
		running = append(running, id.(int64))
	}
	return db.Exec(ctx, q, `
		UPDATE river_job SET state = 'available', scheduled_at = now() WHERE id = ANY (ARRAY(
			SELECT id FROM river_job WHERE state = 'running' AND (
				attempted_by[cardinality(attempted_by)] NOT IN (SELECT id::text FROM replicas) OR
				attempted_by[cardinality(attempted_by)] = $1 AND attempted_at < now() - interval '5 seconds' AND id NOT IN (SELECT unnest($2::bigint[])))
			FOR UPDATE SKIP LOCKED))`, r.Replica.String(), running)
}
