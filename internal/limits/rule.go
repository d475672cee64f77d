package limits

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"anlyond/internal/ids"
	"anlyond/internal/money"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// What a limit can count separately.
const (
	PerRecipient = "recipient"
	PerResource  = "resource"
)

var (
	dimensionPattern  = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)
	resourcePattern   = regexp.MustCompile(`^[A-Za-z]+:`)
	actionNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)
)

// A Rule allows an amount of one dimension in each period.
type Rule struct {
	Name      string
	Dimension string
	Currency  *string
	Amount    int64
	Period    Period
	Timezone  string
	// Per gives each recipient or each resource the whole amount.
	Per *string
	// ActionName and ResourcePrefix narrow what the rule applies to.
	ActionName     *string
	ResourcePrefix *string
}

// CurrencyCode is empty unless the rule counts money.
func (r Rule) CurrencyCode() string { return *cmp.Or(r.Currency, new("")) }

// Unit is what the amount counts.
func (r Rule) Unit() string { return cmp.Or(r.CurrencyCode(), r.Dimension) }

// SetUnit takes the wire's other spelling of the currency.
func (r *Rule) SetUnit(unit string) error {
	if r.Dimension == money.Dimension && r.Currency == nil {
		r.Currency = &unit
	}
	if unit != r.Unit() {
		return problem.Invalid("unit", "is neither the currency nor the dimension", "Leave it out.")
	}
	return nil
}

func (r *Rule) normalise() error {
	r.Name, r.Timezone = strings.TrimSpace(r.Name), cmp.Or(r.Timezone, "UTC")
	if err := text.CheckLine("name", r.Name, 120); err != nil {
		return err
	}
	switch {
	case !dimensionPattern.MatchString(r.Dimension):
		return problem.Invalid("dimension", "is missing or not valid", "Use 1 to 32 lower-case letters, digits and underscores, such as emails.")
	// These two slips would make a limit that caps nothing.
	case r.Dimension == "email":
		return problem.Invalid("dimension", "is not what email actions count", "Use emails.")
	case r.ResourcePrefix != nil && !resourcePattern.MatchString(*r.ResourcePrefix):
		return problem.Invalid("resourcePrefix", "does not begin with a provider and a colon",
			"Write the start of an effect's target.resourceKey, such as resend:mail.example.com:from/support@.")
	case r.Dimension == money.Dimension && (r.Currency == nil || !money.IsCurrency(*r.Currency)):
		return problem.Invalid("currency", "is missing or not valid", "Give three lower-case letters, such as eur.")
	case r.Dimension != money.Dimension && r.Currency != nil:
		return problem.Invalid("currency", "applies only to the dimension money", "Leave it out.")
	case r.Amount < 0 || r.Amount > money.MaxAmount:
		return problem.Invalid("amount", "is out of range", fmt.Sprintf("Give a whole number from 0 to %d.", money.MaxAmount))
	case !slices.Contains(Periods, r.Period):
		return problem.Invalid("period", "is missing or not known", problem.OneOf(Periods...))
	case !validZone(r.Timezone):
		return problem.Invalid("timezone", problem.Quote(r.Timezone)+" is not known", "Use an IANA name, such as Europe/Berlin.")
	case r.Per != nil && *r.Per != PerRecipient && *r.Per != PerResource:
		return problem.Invalid("per", "is not known", problem.OneOf(PerRecipient, PerResource))
	case r.ActionName != nil && (!actionNamePattern.MatchString(*r.ActionName) || ids.Is("act_", *r.ActionName)):
		return problem.Invalid("actionName", "cannot be the name of an action", "Give the action's name, not its id, or leave it out to cover every action.")
	case r.ResourcePrefix != nil:
		return text.CheckLine("resourcePrefix", *r.ResourcePrefix, 500)
	}
	return nil
}

func (r *Rule) periodAt(now time.Time) (string, error) {
	zone, err := loadZone(r.Timezone)
	if err != nil {
		return "", err
	}
	return r.Period.key(now.In(zone)), nil
}
