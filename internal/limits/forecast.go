package limits

import "slices"

// A Forecast is what a send would leave of one limit. With Per, it is about the subject that has least. It is stored as JSON.
type Forecast struct {
	LimitID   string `json:"limit"`
	Name      string `json:"name"`
	Dimension string `json:"dimension"`
	Currency  string `json:"currency,omitempty"`
	Period    Period `json:"period"`
	Subject   string `json:"subject,omitempty"`
	Amount    int64  `json:"amount"`
	Consumed  int64  `json:"consumed"`
	InFlight  int64  `json:"inFlight"`
	InDoubt   int64  `json:"inDoubt"`
	Available int64  `json:"available"`
	Takes     int64  `json:"takes"`
}

// Leaves is what would be left, if the send fits.
func (f Forecast) Leaves() int64 { return f.Available - f.Takes }

// Forecast returns one for each limit that holds would draw on.
func (l *Ledger) Forecast(active *Active, holds []Hold) (all []Forecast) {
	for _, hold := range holds {
		limit, counter := active.byID[hold.LimitID], l.counter(hold.Account)
		next := Forecast{
			LimitID: limit.ID, Name: limit.Name, Dimension: limit.Dimension, Currency: limit.CurrencyCode(), Period: limit.Period, Subject: hold.Subject,
			Amount: limit.Amount, Consumed: counter.Consumed, InFlight: counter.InFlight, InDoubt: counter.InDoubt,
			Available: counter.Available(limit.Amount), Takes: hold.Amount,
		}
		if i := slices.IndexFunc(all, func(f Forecast) bool { return f.LimitID == limit.ID }); i < 0 {
			all = append(all, next)
		} else if next.Available < all[i].Available {
			all[i] = next
		}
	}
	return all
}
