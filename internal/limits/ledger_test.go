package limits

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"anlyond/internal/money"
)

// The model counts in big integers, so an overflow near the largest amount would show.
func TestTheLedgerAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.OneOf(rapid.Int64Range(0, 10), rapid.Int64Range(0, money.MaxAmount), rapid.Int64Range(money.MaxAmount-10, money.MaxAmount))
		limit := &Limit{ID: "limit", Rule: Rule{Amount: amounts.Draw(t, "limit")}}
		active := &Active{byID: map[string]*Limit{limit.ID: limit}}
		type send struct {
			Hold
			standing Standing
		}
		var ledger Ledger
		var sends []*send
		warned := map[string]bool{}
		total := func(account Account, counts func(Standing) bool, start int64) *big.Int {
			sum := big.NewInt(start)
			for _, s := range sends {
				if s.Account == account && counts(s.standing) {
					sum.Add(sum, big.NewInt(s.Amount))
				}
			}
			return sum
		}
		uses := func(s Standing) bool { return s != Released }

		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				words := rapid.SampledFrom([]string{"", "a"})
				hold := Hold{Account{limit.ID, words.Draw(t, "period"), words.Draw(t, "subject")}, amounts.Draw(t, "amount")}
				ledger.Want([]Hold{hold})
				ledger.Counters.Wanted()
				after := total(hold.Account, uses, hold.Amount)
				fits := hold.Amount == 0 || after.Cmp(big.NewInt(limit.Amount)) <= 0
				if short := ledger.Shortfalls(active, []Hold{hold}); fits != (len(short) == 0) {
					t.Fatalf("%v of %d: %v", after, limit.Amount, short)
				}
				if !fits {
					return
				}
				ledger.Move([]Hold{hold}, Released, InFlight)
				sends = append(sends, &send{hold, InFlight})
				near := new(big.Rat).SetInt(after).Cmp(new(big.Rat).Mul(big.NewRat(limit.Amount, 1), big.NewRat(80, 100))) >= 0
				if warnings := ledger.Warnings(active, []Hold{hold}); (len(warnings) == 1) != (near && !warned[hold.PeriodKey]) {
					t.Fatalf("%v of %d: %v", after, limit.Amount, warnings)
				}
				warned[hold.PeriodKey] = warned[hold.PeriodKey] || near
			},
			"settle": func(t *rapid.T) {
				if len(sends) == 0 {
					return
				}
				s, to := rapid.SampledFrom(sends).Draw(t, "send"), rapid.SampledFrom([]Standing{Released, InDoubt, Consumed}).Draw(t, "to")
				ledger.Move([]Hold{s.Hold}, s.standing, to)
				s.standing = to
			},
			"change the limit": func(t *rapid.T) { limit.Amount = amounts.Draw(t, "limit") },
			"": func(t *rapid.T) {
				for _, s := range sends {
					counter := ledger.counter(s.Account)
					for standing, got := range map[Standing]int64{InFlight: counter.InFlight, InDoubt: counter.InDoubt, Consumed: counter.Consumed} {
						if want := total(s.Account, func(s Standing) bool { return s == standing }, 0); want.Cmp(big.NewInt(got)) != 0 {
							t.Fatalf("%+v, want %v in standing %d", counter, want, standing)
						}
					}
				}
			},
		})
	})
}
