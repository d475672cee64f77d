package events

import (
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/batch"
	"anlyond/internal/db"
)

const (
	entriesPerRead = 500
	// Nobody gets an answer until their set ends, and streams that catch up are each at a position of their own.
	readsPerSet = 8
)

// Tails reads the journal for streams. Those at one position share a query,
// and all of an environment's use one connection at a time.
type Tails struct {
	Pool   *pgxpool.Pool
	queues sync.Map // by environment id
}

// A tail is the events in some entries that follow a position.
type tail struct {
	after, through int64
	events         []Event
	err            error
}

func (t *Tails) after(environment uuid.UUID, position int64) tail {
	queue, ok := t.queues.Load(environment)
	if !ok {
		queue, _ = t.queues.LoadOrStore(environment, &batch.Queue[*tail]{Fits: fewPositions, Run: func(set []*tail) { t.fill(environment, set) }})
	}
	asked := &tail{after: position}
	queue.(*batch.Queue[*tail]).Do(asked)
	return *asked
}

func fewPositions(waiting []*tail) int {
	positions := map[int64]bool{}
	for i, asked := range waiting {
		if positions[asked.after] = true; len(positions) > readsPerSet {
			return i
		}
	}
	return len(waiting)
}

func (t *Tails) fill(environment uuid.UUID, set []*tail) {
	read := map[int64]*tail{}
	for _, asked := range set {
		if same := read[asked.after]; same != nil {
			*asked = *same
			continue
		}
		read[asked.after] = asked
		entries, err := db.All[Event](context.Background(), t.Pool, `
			SELECT `+columns+` FROM journal WHERE environment_id = $1 AND position > $2 ORDER BY position LIMIT $3`,
			environment, asked.after, entriesPerRead)
		if asked.through, asked.err = asked.after, err; len(entries) > 0 {
			asked.through = entries[len(entries)-1].Position
		}
		asked.events = slices.DeleteFunc(entries, func(e Event) bool { return !slices.Contains(Types, e.Type) })
	}
}
