package limits

import (
	"fmt"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // a bare container has no zone files
)

// A Period is the stretch of the calendar over which a limit counts.
type Period string

// The periods. A week starts on Monday.
const (
	Hour  Period = "hour"
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Total Period = "total"
)

// Periods lists them.
var Periods = []Period{Hour, Day, Week, Month, Total}

// key names the period that holds a local time. Counters are stored under it.
func (p Period) key(local time.Time) string {
	switch p {
	case Hour:
		// The offset tells apart the two hours that share a number when clocks go back.
		return "hour:" + local.Format("2006-01-02T15Z07:00")
	case Day:
		return "day:" + local.Format(time.DateOnly)
	case Week:
		year, week := local.ISOWeek()
		return fmt.Sprintf("week:%d-W%02d", year, week)
	case Month:
		return "month:" + local.Format("2006-01")
	default:
		return string(Total)
	}
}

var zonePattern = regexp.MustCompile(`^[A-Z][\w+-]*(?:/[A-Z][\w+-]*)*$`)

// validZone leaves out a machine's own zones, such as localtime, which differ between replicas.
func validZone(name string) bool {
	if !zonePattern.MatchString(name) || name == "Local" {
		return false
	}
	_, err := loadZone(name)
	return err == nil
}

// zones spares each send a read of the zone's file.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}
