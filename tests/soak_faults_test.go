package tests

import (
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A faultKind is one thing that can be done to a replica or to Postgres.
type faultKind struct {
	name string
	// weight is how often it is chosen, once each kind has happened.
	weight int
	// inflict reports whether the fault happened, and returns once the replica is back. Chance is from 0 to 1.
	inflict func(c *soakCluster, r *replica, chance float64) bool
}

// Text that only one kind of commit carries.
const (
	claimCommit   = "invocation.sending"
	receiptCommit = "provider_response"
	voteCommit    = "approval.approved"
	lookupCommit  = "provider_lookup"
)

const postgresCrash = "Postgres crashes"

var faultKinds = []faultKind{
	{"frozen until taken for dead", 1, freeze(atProvider(beforeItTakes), 13*time.Second, 4*time.Second)},
	{"killed before a claim's commit", 8, kill(atCommit(claimCommit, cutBefore))},
	{"killed after a claim's commit", 8, kill(atCommit(claimCommit, cutAfter))},
	{"killed before the provider takes the write", 8, kill(atProvider(beforeItTakes))},
	{"killed after the provider takes the write", 8, kill(atProvider(afterItTakes))},
	{"killed in a read-back", 8, kill(atProvider(inAReadBack))},
	{"killed in a search", 4, kill(atProvider(inASearch))},
	{"killed before a receipt's commit", 8, kill(atCommit(receiptCommit, cutBefore))},
	{"killed after a receipt's commit", 8, kill(atCommit(receiptCommit, cutAfter))},
	{"killed at any moment", 8, kill(atAnyMoment)},
	{"frozen as a claim commits", 2, freeze(atCommit(claimCommit, intact), 0, 7*time.Second)},
	{"frozen at any moment", 6, freeze(atAnyMoment, 0, 2*time.Second)},
	{"cut before a claim's commit", 12, cut(atCommit(claimCommit, cutBefore))},
	{"cut after a claim's commit", 12, cut(atCommit(claimCommit, cutAfter))},
	{"cut before a receipt's commit", 12, cut(atCommit(receiptCommit, cutBefore))},
	{"cut after a receipt's commit", 12, cut(atCommit(receiptCommit, cutAfter))},
	{"cut after a vote's commit", 12, cut(atCommit(voteCommit, cutAfter))},
	{"cut after a lookup's commit", 6, cut(atCommit(lookupCommit, cutAfter))},
	{postgresCrash, 2, func(c *soakCluster, _ *replica, _ float64) bool { c.crashPostgres(); return true }},
}

// A moment calls strike when a replica next reaches it, and reports whether it did.
type moment func(r *replica, strike func()) bool

func atAnyMoment(_ *replica, strike func()) bool { strike(); return true }

func atCommit(marker, fault string) moment {
	return func(r *replica, strike func()) bool {
		struck := make(chan struct{})
		r.cable.spoilAnd(marker, fault, func() { strike(); close(struck) })
		return sprung(struck, func() bool { return r.cable.spoiling.Swap(nil) != nil })
	}
}

func atProvider(step providerStep) moment {
	return func(r *replica, strike func()) bool {
		struck := make(chan struct{})
		r.trap.Store(&trap{step, func() { strike(); close(struck) }})
		return sprung(struck, func() bool { return r.trap.Swap(nil) != nil })
	}
}

func sprung(struck chan struct{}, disarm func() bool) bool {
	select {
	case <-struck:
	case <-time.After(patience):
		if disarm() {
			return false
		}
		<-struck
	}
	return true
}

func kill(at moment) func(*soakCluster, *replica, float64) bool {
	return func(c *soakCluster, r *replica, _ float64) bool {
		killed := at(r, r.process.Load().kill)
		if killed {
			c.start(r)
		}
		return killed
	}
}

func freeze(at moment, least, more time.Duration) func(*soakCluster, *replica, float64) bool {
	return func(_ *soakCluster, r *replica, chance float64) bool {
		frozen := at(r, func() { r.process.Load().signal(syscall.SIGSTOP); r.frozen.Store(true) })
		if frozen {
			time.Sleep(least + time.Duration(chance*float64(more)))
			r.process.Load().signal(syscall.SIGCONT)
			r.frozen.Store(false)
		}
		return frozen
	}
}

func cut(at moment) func(*soakCluster, *replica, float64) bool {
	return func(_ *soakCluster, r *replica, _ float64) bool { return at(r, func() {}) }
}

// injectFaults does each kind once, and goes on until the plan is met. The
// faults are spread over the invocations, and those on different replicas overlap.
func (s *soak) injectFaults() (count int) {
	random := rand.New(rand.NewPCG(s.seed, 0))
	plan := slices.Clone(s.kinds)
	var weighted []faultKind
	for _, kind := range s.kinds {
		weighted = append(weighted, slices.Repeat([]faultKind{kind}, kind.weight)...)
	}
	for len(plan) < s.faults {
		plan = append(plan, weighted[random.IntN(len(weighted))])
	}

	var faults sync.WaitGroup
	defer faults.Wait()
	// Postgres crashes only while no replica is starting, since one that cannot reach it exits.
	var starting sync.RWMutex
	for i, kind := range plan {
		eventually(s.t, "the callers to get on", func() bool { return int(s.asked.Load()) >= s.invocations*(i+1)/len(plan) })
		r, chance, lock := s.idleReplica(random), random.Float64(), starting.RLocker()
		if kind.name == postgresCrash {
			lock = &starting
		}
		lock.Lock()
		faults.Go(func() {
			defer r.busy.Unlock()
			defer lock.Unlock()
			if kind.inflict(s.cluster, r, chance) {
				s.count("fault: " + kind.name)
			} else {
				s.t.Errorf("no replica came to be %s", kind.name)
			}
		})
	}
	return len(plan)
}

func (s *soak) idleReplica(random *rand.Rand) *replica {
	for i := random.IntN(len(s.cluster.replicas)); ; i++ {
		if r := s.cluster.replicas[i%len(s.cluster.replicas)]; r.busy.TryLock() {
			return r
		}
		time.Sleep(10 * time.Millisecond)
	}
}
