package money

import "testing"

func TestAmountsAreWrittenAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		amount     int64
		code, want string
	}{
		{12000, "eur", "€120.00 EUR"}, {5, "usd", "$0.05 USD"}, {12000, "jpy", "¥12,000 JPY"}, {5120, "kwd", "5.120 KWD"},
		{123456789, "sek", "1,234,567.89 SEK"}, {500, "isk", "5.00 ISK"}, {0, "krw", "₩0 KRW"}, {100, "zzz", "1.00 ZZZ"},
	} {
		if got := Format(c.amount, c.code); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if back, ok := Parse(Plain(c.amount, c.code), c.code); !ok || back != c.amount {
			t.Errorf("%s comes back as %d", c.want, back)
		}
	}
}

func TestATypedAmountIsReadExactlyOrRefused(t *testing.T) {
	for typed, want := range map[string]int64{
		"50": 5000, " 50.5 ": 5050, "19.99": 1999, "€50.00 EUR": 5000, "50 €": 5000, "50eur": 5000,
		"1,200": -1, "1.200": -1, "50,00": -1, "$50": -1, "50 usd": -1, "-5": -1, "1e3": -1, "": -1, "99999999999999999": -1,
	} {
		if got, ok := Parse(typed, "eur"); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q: got %d and %v, want %d", typed, got, ok, want)
		}
	}
	if _, ok := Parse("5.000", "jpy"); ok {
		t.Error("yen has no decimals")
	}
}
