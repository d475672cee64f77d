package limits

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/money"
)

// A Standing is how a send's holds count.
type Standing int

// The standings. All but Released use up capacity.
const (
	Released Standing = iota
	InFlight
	InDoubt
	Consumed
)

// A Counter is the use of one account, by standing.
type Counter struct {
	Account
	Consumed, InFlight, InDoubt int64
	Warned                      bool
}

// Used counts every standing that holds capacity.
func (c Counter) Used() int64 { return c.Consumed + c.InFlight + c.InDoubt }

// Available is what is left of amount.
func (c Counter) Available(amount int64) int64 {
	return max(0, amount-c.Used())
}

func (c *Counter) add(standing Standing, amount int64) {
	switch standing {
	case InFlight:
		c.InFlight += amount
	case InDoubt:
		c.InDoubt += amount
	case Consumed:
		c.Consumed += amount
	case Released:
	}
}

// A Ledger is the counters that one transaction reads and writes. That
// transaction must hold the environment's lock. Its zero value is ready.
type Ledger struct {
	Counters db.Lookup[Account, Counter]
	changed  map[*Counter]bool
}

// Want asks for the counters of holds to be fetched.
func (l *Ledger) Want(holds []Hold) {
	for _, hold := range holds {
		l.Counters.Want(hold.Account)
		l.Counters.Want(hold.whole())
	}
}

// Fetch queues a read of the wanted counters.
func (l *Ledger) Fetch(tx *db.Tx, environment uuid.UUID) {
	wanted := l.Counters.Wanted()
	if len(wanted) == 0 {
		return
	}
	var limitIDs, periodKeys, subjects []string
	for _, account := range wanted {
		limitIDs, periodKeys, subjects = append(limitIDs, account.LimitID), append(periodKeys, account.PeriodKey), append(subjects, account.Subject)
	}
	// LIMIT keeps this one index probe for each account, and not a join over all counters.
	db.QueueRead(tx, func(c *Counter) { l.Counters.Put(c.Account, c) }, `
		SELECT c.* FROM unnest($2::text[], $3::text[], $4::text[]) AS account (limit_id, period, subject), LATERAL (
			SELECT limit_id, period AS period_key, subject, consumed, in_flight, in_doubt, warned FROM limit_counters
			WHERE environment_id = $1 AND limit_id = account.limit_id AND period = account.period AND subject = account.subject
			LIMIT 1) AS c`, environment, limitIDs, periodKeys, subjects)
}

func (l *Ledger) counter(account Account) *Counter {
	if found := l.Counters.Get(account); found != nil {
		return found
	}
	return l.Counters.Put(account, &Counter{Account: account})
}

// A Shortfall is a hold that does not fit. It is stored as JSON.
type Shortfall struct {
	LimitID   string `json:"limitId"`
	Name      string `json:"name"`
	Subject   string `json:"subject,omitempty"`
	Currency  string `json:"currency,omitempty"`
	Requested int64  `json:"requested"`
	Available int64  `json:"available"`
}

func (s Shortfall) String() string {
	whose := ""
	if s.Subject != "" {
		whose = " for " + s.Subject
	}
	return fmt.Sprintf("the limit %q has %s left%s and this needs %s", s.Name, money.Describe(s.Available, s.Currency), whose, money.Describe(s.Requested, s.Currency))
}

// Shortfalls returns the holds that do not fit. An exact fit passes.
func (l *Ledger) Shortfalls(active *Active, holds []Hold) []Shortfall {
	var short []Shortfall
	for _, hold := range holds {
		limit := active.byID[hold.LimitID]
		if available := l.counter(hold.Account).Available(limit.Amount); hold.Amount > available {
			short = append(short, Shortfall{limit.ID, limit.Name, hold.Subject, limit.CurrencyCode(), hold.Amount, available})
		}
	}
	return short
}

// Move changes how holds count. They stay in the period in which they were taken.
func (l *Ledger) Move(holds []Hold, from, to Standing) {
	if from == to {
		return
	}
	if l.changed == nil {
		l.changed = map[*Counter]bool{}
	}
	for _, hold := range holds {
		counter := l.counter(hold.Account)
		counter.add(from, -hold.Amount)
		counter.add(to, hold.Amount)
		l.changed[counter] = true
	}
}

// Warnings returns an entry for each limit that holds, just taken, have
// brought to 80% for the first time in its period.
func (l *Ledger) Warnings(active *Active, holds []Hold) (entries []journal.Entry) {
	for _, hold := range holds {
		limit, used, whole := active.byID[hold.LimitID], l.counter(hold.Account).Used(), l.counter(hold.whole())
		if whole.Warned || used*5 < limit.Amount*4 {
			continue
		}
		whole.Warned, l.changed[whole] = true, true
		entries = append(entries, journal.Entry{Type: "limit.near", Actor: journal.System, Subject: limit.ID, Data: journal.Data{
			"name": limit.Name, "dimension": limit.Dimension, "period": hold.PeriodKey, "per": limit.Per, "limit": limit.Amount, "used": used,
		}})
	}
	return entries
}

// Save queues the changed counters.
func (l *Ledger) Save(tx *db.Tx, environment uuid.UUID) {
	db.QueueRows(tx, `
		INSERT INTO limit_counters (environment_id, limit_id, period, subject, consumed, in_flight, in_doubt, warned)
		SELECT $1, unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bigint[]),
			unnest($8::boolean[])
		ON CONFLICT (environment_id, limit_id, period, subject) DO UPDATE
		SET consumed = excluded.consumed, in_flight = excluded.in_flight, in_doubt = excluded.in_doubt, warned = excluded.warned`,
		environment, slices.Collect(maps.Keys(l.changed)), func(c *Counter) []any {
			return []any{c.LimitID, c.PeriodKey, c.Subject, c.Consumed, c.InFlight, c.InDoubt, c.Warned}
		})
}
