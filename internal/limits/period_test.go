package limits

import (
	"testing"
	"time"
)

func TestPeriodKeys(t *testing.T) {
	for _, c := range []struct {
		period          Period
		zone, utc, want string
	}{
		{Day, "UTC", "2027-01-31 23:59:59", "day:2027-01-31"},
		{Day, "Europe/Berlin", "2027-01-31 23:00:00", "day:2027-02-01"},
		{Day, "America/Los_Angeles", "2027-02-01 07:59:59", "day:2027-01-31"},
		{Month, "Asia/Tokyo", "2026-12-31 15:00:00", "month:2027-01"},
		{Week, "UTC", "2027-01-03 23:59:59", "week:2026-W53"},
		{Week, "UTC", "2027-01-04 00:00:00", "week:2027-W01"},
		{Hour, "UTC", "2027-01-02 09:59:59", "hour:2027-01-02T09Z"},
		{Hour, "Asia/Kolkata", "2027-01-02 09:29:59", "hour:2027-01-02T14+05:30"},
		{Hour, "Asia/Kolkata", "2027-01-02 09:30:00", "hour:2027-01-02T15+05:30"},
		// The night that clocks go back has two hours numbered 2, and is still one day.
		{Hour, "Europe/Berlin", "2026-10-25 00:30:00", "hour:2026-10-25T02+02:00"},
		{Hour, "Europe/Berlin", "2026-10-25 01:30:00", "hour:2026-10-25T02+01:00"},
		{Day, "Europe/Berlin", "2026-10-25 22:59:59", "day:2026-10-25"},
		{Total, "Asia/Tokyo", "2027-01-02 00:00:00", "total"},
	} {
		now, _ := time.Parse(time.DateTime, c.utc)
		rule := Rule{Period: c.period, Timezone: c.zone}
		if got, err := rule.periodAt(now); got != c.want {
			t.Errorf("%s in %s at %s UTC: got %q (%v), want %q", c.period, c.zone, c.utc, got, err, c.want)
		}
	}
}
