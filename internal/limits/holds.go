package limits

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
)

// An Account is where a limit counts: one period and, with Per, one subject.
type Account struct {
	LimitID   string `json:"limit"`
	PeriodKey string `json:"period"`
	Subject   string `json:"subject,omitempty"`
}

// whole is the account that remembers the period's warning, so that a limit
// with Per warns once and not once for each subject.
func (a Account) whole() Account { return Account{LimitID: a.LimitID, PeriodKey: a.PeriodKey} }

// A Hold is the capacity that one send takes from one account. It is stored as JSON.
type Hold struct {
	Account
	Amount int64 `json:"amount"`
}

// Active is an environment's limits that are not archived, by id.
type Active struct {
	ordered []*Limit
	byID    map[string]*Limit
}

// Load queues a read of the environment's active limits.
func Load(tx *db.Tx, environment uuid.UUID) *Active {
	active := &Active{byID: map[string]*Limit{}}
	db.QueueRead(tx, func(limit *Limit) {
		active.ordered, active.byID[limit.ID] = append(active.ordered, limit), limit
	}, selectLimits+` AND NOT archived ORDER BY id`, environment)
	return active
}

// Holds returns what a request would take if it were sent now. It fails if a
// limit applies and cannot be counted, and then nothing may be sent.
func (a *Active) Holds(actionName string, request adapters.Request, now time.Time) ([]Hold, error) {
	var holds []Hold
	for _, limit := range a.ordered {
		for _, quantity := range request.Impact {
			if !limit.covers(actionName, request.Target, quantity) {
				continue
			}
			period, err := limit.periodAt(now)
			if err != nil {
				return nil, fmt.Errorf("the time zone of the limit %q is not known", limit.Name)
			}
			switch {
			case quantity.Uncounted:
				return nil, fmt.Errorf("the limit %q applies, and the input does not give the amount of %s", limit.Name, quantity.Dimension)
			case limit.Per == nil:
				holds = append(holds, Hold{Account{limit.ID, period, ""}, quantity.Amount})
			case *limit.Per == PerResource:
				holds = append(holds, Hold{Account{limit.ID, period, request.Target.ResourceKey}, quantity.Amount})
			case len(quantity.Recipients) == 0:
				return nil, fmt.Errorf("the limit %q counts by recipient, and this action names none", limit.Name)
			default:
				for _, recipient := range quantity.Recipients {
					holds = append(holds, Hold{Account{limit.ID, period, recipient}, 1})
				}
			}
		}
	}
	return holds, nil
}

// Caps reports whether the rule counts what an action does, for some resource or all.
func (r *Rule) Caps(actionName string, action *adapters.Profile) bool {
	return slices.ContainsFunc(action.Dimensions, func(dimension string) bool { return r.counts(actionName, dimension, action.Currency) })
}

func (r *Rule) counts(actionName, dimension, currency string) bool {
	return r.Dimension == dimension && (r.Currency == nil || *r.Currency == currency) && (r.ActionName == nil || *r.ActionName == actionName)
}

func (r *Rule) covers(actionName string, target adapters.Target, quantity adapters.Quantity) bool {
	return r.counts(actionName, quantity.Dimension, quantity.Currency) &&
		(r.ResourcePrefix == nil || strings.HasPrefix(strings.ToLower(target.ResourceKey), strings.ToLower(*r.ResourcePrefix)))
}
