package api

import (
	"context"
	"net/http"
	"strconv"
	"sync"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/problem"
	"anlyond/internal/room"
)

// What one environment may have open on one replica. A request counts once more for each bytesPerPlace of its body.
const (
	maxWorking    = 1024
	maxWaiting    = 12_000
	bytesPerPlace = 32 << 10

	overseersOverdraft = 256
)

var errBusy = problem.New(problem.Unavailable, "This server has too many requests open for this environment, and has not taken this one.",
	"Repeat it after a second, and keep fewer open at once.")

// load is the requests that are open. Those that wait for news are counted
// apart, since they cost little and stay long.
type load struct {
	working, waiting *room.Room
	quotas           sync.Map // by key id
	detached         sync.WaitGroup
}

func newLoad() *load { return &load{working: room.New(maxWorking), waiting: room.New(maxWaiting)} }

// enter returns nil if there is no room for the request.
func (l *load) enter(r *http.Request, caller auth.Caller) *room.Place {
	size, overdraft := placesFor(r.ContentLength), 0
	if r.ContentLength < 0 { // not known until it is read
		most, _ := bodyBounds(r)
		size = placesFor(most)
	}
	// A runaway agent must not shut out those who come to stop it.
	if caller.May(auth.EnvironmentsHalt) || caller.May(auth.ApprovalsDecide) {
		overdraft = overseersOverdraft
	}
	switch {
	case waits(r):
		return l.waiting.Enter(caller.EnvironmentID, 1, overdraft)
	case caller.May(auth.EnvironmentsHalt) && routeOf(r) == "POST /environment/halt":
		size = 0
	}
	return l.working.Enter(caller.EnvironmentID, size, overdraft)
}

func waits(r *http.Request) bool {
	switch routeOf(r) {
	case "GET /actions/invocations/{id}", "GET /approvals/{id}":
		seconds, _ := strconv.Atoi(r.URL.Query().Get("waitSeconds")) // its handler refuses a bad one
		return seconds > 0
	case "GET /stream":
		return true
	default:
		return false
	}
}

func placesFor(bodyBytes int64) int { return int(min(1+bodyBytes/bytesPerPlace, maxWorking/2)) }

// withQuota keeps one key's requests from taking all of the database's connections.
func (a *API) withQuota(ctx context.Context, caller auth.Caller) context.Context {
	quota, ok := a.load.quotas.Load(caller.KeyID)
	if !ok {
		quota, _ = a.load.quotas.LoadOrStore(caller.KeyID, db.NewQuota(a.Pool))
	}
	return quota.(db.Quota).Bind(ctx)
}
