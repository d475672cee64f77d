package tests

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"anlyond/tests/checker"
)

var (
	soakSeed        = flag.Uint64("soak.seed", rand.Uint64(), "repeats a fault run's choices, though not the machine's timing")
	soakInvocations = flag.Int("soak.invocations", 1000, "the least operation keys in the fault run")
	soakFaults      = flag.Int("soak.faults", 0, "the process and database faults; each kind happens once regardless")
)

func TestTheGuaranteesHoldUnderFaults(t *testing.T) {
	t.Parallel()
	for guarantee, found := range runSoak(t, binary, soakPlan{*soakSeed, *soakInvocations, *soakFaults, faultKinds}) {
		t.Errorf("%s is broken %d times, as in:\n%s", guarantee, len(found), strings.Join(found[:min(5, len(found))], "\n"))
	}
}

type soakPlan struct {
	seed                uint64
	invocations, faults int
	kinds               []faultKind
}

// A soak is one fault run: three replicas on their own Postgres, serving two
// environments that use the same operation keys.
type soak struct {
	soakPlan
	t        *testing.T
	cluster  *soakCluster
	provider *soakProvider
	tenants  []*tenant
	// calm ends the provider's and the subscribers' faults.
	calm  atomic.Bool
	asked atomic.Int64

	mu       sync.Mutex
	happened map[string]int
	leaks    []string
}

func runSoak(t *testing.T, program string, plan soakPlan) checker.Violations {
	t.Logf("to repeat: -soak.seed=%d", plan.seed)
	s := &soak{soakPlan: plan, t: t, happened: map[string]int{}}
	s.provider = newSoakProvider(s)
	s.cluster = newSoakCluster(s, program)
	for _, slug := range []string{"production", "staging"} {
		s.tenants = append(s.tenants, s.newTenant(slug))
	}

	loading, enough := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer enough()
	for range soakCallers {
		callers.Go(func() { s.keepAsking(loading) })
	}
	faults := s.injectFaults()
	enough()
	callers.Wait()
	s.calm.Store(true)

	found := s.judge()
	t.Logf("%d operation keys, %d process and database faults", s.asked.Load(), faults)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, what := range slices.Sorted(maps.Keys(s.happened)) {
		t.Logf("%8d  %s", s.happened[what], what)
	}
	return found
}

func (s *soak) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.happened[what]++
}

// soakSecret is in every provider key of the run.
const soakSecret = "S0akS3cr3t"

func (s *soak) scan(place, text string) {
	if strings.Contains(text, soakSecret) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.leaks = append(s.leaks, place)
	}
}
