package invocations

import (
	"errors"
	"maps"
	"slices"
	"time"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/pace"
)

const (
	// A guess holds only if it has the lock this soon after the time that it goes by.
	guessLifetime = 250 * time.Millisecond
	// The two clocks do not drift apart in this long.
	memoryLifetime = 10 * time.Second
	// A wrong guess is work thrown away and a line in Postgres's log, so the next waits until this many in a row would have been right.
	probation = 32
	// Limits with a counter for each recipient would otherwise grow it without end.
	maxRememberedCounters = 1000
)

var errNotRemembered = errors.New("the set wants rows that the lane does not remember")

// A memory is the environment as a lane's last commit left it. With it the lane
// can guess what a set would fetch, and send the lock, a check of the guess, the
// writes and the commit in one round trip. The steps cannot tell the difference.
//
// The check is that the revision and the journal's last entry are still the same.
// Whoever changes a counter or a send in flight also writes an entry. A pace may lose
// turns or a pause that another replica has noted without one, which costs some 429s at worst.
type memory struct {
	environment environments.Locked
	// readAt is when environment.Now arrived here.
	readAt time.Time
	head   journal.Mark

	sending  map[string]*Invocation
	counters map[limits.Account]*limits.Counter
	paces    map[string]*pace.Pace
}

// guess fills a set from memory, and queues the checks that make that safe.
func (m *memory) guess(s *set, turns []*turn) error {
	guessed := m.environment
	// This is never ahead of the database's clock, nor behind the last commit's time.
	guessed.Now = guessed.Now.Add(time.Since(m.readAt)).Truncate(time.Microsecond)
	s.Locked, s.head = &guessed, m.head
	s.rows.byID.Recall(m.sending)
	s.ledger.Counters.Recall(m.counters)
	s.paces.Paces.Recall(m.paces)
	for _, t := range turns {
		t.step.want(s)
	}

	environments.Lock(s.tx, s.ID)
	db.QueueRead(s.tx, func(checked *struct{ Now time.Time }) { s.clock = checked.Now }, `
		SELECT coalesce((
			SELECT clock_timestamp() FROM environments, (`+journal.SelectMark+`) AS head
			WHERE id = $1 AND revision = $2 AND (position, at) = ($3, $4) AND clock_timestamp() BETWEEN $5 AND $6
		), `+db.WrongGuess+`) AS now`, s.ID, s.Revision, m.head.Position, m.head.At, s.Now, s.Now.Add(guessLifetime))
	db.GuessAbsent(s.tx, &s.rows.byOperationKey, selectByOperationKey, s.ID)
	s.keys.GuessNew(s.tx, s.ID)
	checks := s.tx.Queued()
	if s.fetch(); s.tx.Queued() > checks {
		return errNotRemembered
	}
	return nil
}

// follows reports whether nothing happened between the last commit and s.
func (m *memory) follows(s *set) bool {
	return m != nil && m.environment.Revision == s.Revision && m.head.Position == s.head.Position && m.head.At.Equal(s.head.At)
}

// after returns the memory once s has committed. m may be nil.
func (m *memory) after(s *set) *memory {
	if !m.follows(s) || len(m.counters) > maxRememberedCounters {
		m = &memory{sending: map[string]*Invocation{}, counters: map[limits.Account]*limits.Counter{}, paces: map[string]*pace.Pace{}}
	}
	m.environment, m.head = *s.Locked, s.head
	m.environment.Now, m.readAt = s.clock, time.Now()
	if len(s.entries) > 0 {
		m.head = journal.Mark{Position: s.head.Position + int64(len(s.entries)), At: s.Now}
	}
	maps.Insert(m.counters, s.ledger.Counters.All())
	maps.Insert(m.paces, s.paces.Paces.All())
	for id, inv := range s.rows.byID.All() {
		if inv == nil || inv.State != Sending {
			delete(m.sending, id)
			continue
		}
		// Callers are reading the row itself. The copy is what a fetch would bring.
		fetched := *inv
		fetched.Request, fetched.Context, fetched.Attempts = nil, nil, slices.Clone(inv.Attempts)
		m.sending[id] = &fetched
	}
	return m
}
