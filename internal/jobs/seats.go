package jobs

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/tidwall/gjson"
)

const (
	seatsPerOwner = 64
	seatPatience  = 100 * time.Millisecond
)

// Seats bounds the jobs that one owner, such as an action or a subscription,
// runs at once in a queue. Otherwise one that hangs would fill the queue's
// workers and hold up all the others.
type Seats struct {
	// A job that finds no seat waits longer each time, up to this, so that a backlog does not keep the database busy.
	LongestSnooze time.Duration
	byOwner       sync.Map
}

// Run calls work in one of the owner's seats, or snoozes the job if none comes free.
func (s *Seats) Run(job *rivertype.JobRow, owner string, work func() error) error {
	found, _ := s.byOwner.LoadOrStore([2]string{job.Queue, owner}, make(chan struct{}, seatsPerOwner))
	seats := found.(chan struct{})
	select {
	case seats <- struct{}{}:
		defer func() { <-seats }()
		return work()
	case <-time.After(seatPatience):
		snoozes := gjson.GetBytes(job.Metadata, "snoozes").Int()
		return river.JobSnooze(rand.N(min(time.Second<<min(snoozes, 20), s.LongestSnooze)))
	}
}
