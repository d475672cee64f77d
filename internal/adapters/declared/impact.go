package declared

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/money"
	"anlyond/internal/problem"
)

var (
	dimensionPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)
	amountPattern    = regexp.MustCompile(`^\s*(?:(\d{1,15})|input\.(` + pathPattern + `)|count\(\s*input\.(` + pathPattern + `)\s*\))\s*(?:\*\s*(\d{1,15})\s*)?$`)
)

// An impact says how much one request does.
type impact struct {
	Dimension string `json:"dimension"`
	Amount    string `json:"amount"`
	Bound     string `json:"bound"`
	Unit      string `json:"unit"`

	// The amount is factor times the member, or times its length, or alone if there is no member.
	factor  *big.Rat
	member  piece
	counted bool
}

func (o *operation) parseImpact() error {
	i := o.Impact
	if i == nil {
		return nil
	}
	if i.Unit = strings.ToLower(i.Unit); i.Dimension != money.Dimension {
		i.Unit = cmp.Or(i.Unit, i.Dimension)
	}
	parts := amountPattern.FindStringSubmatch(i.Amount)
	switch {
	case !dimensionPattern.MatchString(i.Dimension):
		return problem.Invalid("impact.dimension", "is missing or not valid", "Use 1 to 32 lower-case letters, digits and underscores, such as money or tickets.")
	case i.Dimension == money.Dimension && !money.IsCurrency(i.Unit):
		return problem.Invalid("impact.unit", "is missing or not a currency", "Give three letters, such as eur.")
	case i.Dimension != money.Dimension && i.Unit != i.Dimension:
		return problem.Invalid("impact.unit", "applies only to the dimension money", "Leave it out.")
	case i.Bound != "exact" && i.Bound != "upper_bound":
		return problem.Invalid("impact.bound", "is missing or not known", problem.OneOf("exact", "upper_bound"))
	case parts == nil:
		return problem.Invalid("impact.amount", "is missing or not an amount", `Write "1", "input.cents", "input.euros * 100" or "count(input.to)".`)
	}
	i.factor = new(big.Rat).Mul(exact(cmp.Or(parts[1], "1")), exact(cmp.Or(parts[4], "1")))
	if name := cmp.Or(parts[2], parts[3]); name != "" {
		i.member, i.counted = piece{source: fromInput, name: name}, parts[3] != ""
		o.uses = append(o.uses, use{i.member, place{field: "impact.amount"}})
	}
	return nil
}

func (i *impact) currency() string {
	if i.Dimension == money.Dimension {
		return i.Unit
	}
	return ""
}

func (i *impact) of(v *values) ([]adapters.Quantity, error) {
	if i == nil {
		return nil, nil
	}
	quantity := adapters.Quantity{Dimension: i.Dimension, Currency: i.currency(), AtMost: i.Bound != "exact"}
	amount, field := new(big.Rat).Set(i.factor), i.member.String()
	switch value := v.data(i.member); {
	case i.member.source == "":
		field = "impact.amount"
	case value.Type == gjson.Null:
		quantity.Uncounted = true
		return []adapters.Quantity{quantity}, nil
	case i.counted && !value.IsArray():
		return nil, problem.Invalid(field, "is not an array, and the action counts its items", "Give an array.")
	case i.counted:
		amount.Mul(amount, big.NewRat(value.Get("#").Int(), 1))
	case value.Type != gjson.Number:
		return nil, problem.Invalid(field, "is not a number, and the action counts it", "Give a number, without quotes.")
	default:
		amount.Mul(amount, exact(value.Raw))
	}
	if !amount.IsInt() || amount.Sign() < 0 || amount.Cmp(big.NewRat(money.MaxAmount, 1)) > 0 {
		return nil, problem.Invalid(field, "does not make "+problem.Quote(i.Amount)+" a whole number in range", fmt.Sprintf("It must come to 0 to %d.", money.MaxAmount))
	}
	quantity.Amount = amount.Num().Int64()
	return []adapters.Quantity{quantity}, nil
}
