package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"anlyond/tests/checker"
)

// judge lets the run come to rest, and returns what the checker then finds.
func (s *soak) judge() (found checker.Violations) {
	s.provider.late.Wait()
	pool, err := pgxpool.New(s.t.Context(), s.cluster.postgres.URL)
	if err != nil {
		s.t.Fatal(err)
	}
	defer pool.Close()
	database := &world{t: s.t, db: pool, dbURL: s.cluster.postgres.URL}
	s.scan("a dump", database.dump())
	for _, r := range s.cluster.replicas {
		s.scan("a log", r.process.Load().log())
	}

	// Three rounds, since work that is still moving looks like work that is wrong.
	var histories []checker.History
	for range 3 {
		s.comeToRest(database)
		found, histories = checker.Violations{}, nil
		for _, n := range s.tenants {
			histories = append(histories, s.historyOf(n))
			checker.Check(histories[len(histories)-1], found)
		}
		if len(found) == 0 {
			break
		}
	}
	for _, history := range histories {
		for _, receipt := range history.Receipts {
			s.count("receipts: " + strings.Fields(history.Asks[receipt.OperationKey].Pool)[0] + ", " + receipt.Grade)
		}
		for _, event := range history.Events {
			s.count("events: " + event.Type)
		}
	}
	s.t.Cleanup(func() { s.keepIfFailed(histories) })
	return found
}

// comeToRest brings every timer forward once. It sets none, so work whose timer was lost stays stuck.
func (s *soak) comeToRest(database *world) {
	await := func(unfinished string) {
		least := database.count(unfinished)
		for deadline := time.Now().Add(30 * time.Second); least > 0 && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
			if left := database.count(unfinished); left < least {
				least, deadline = left, time.Now().Add(30*time.Second)
			}
		}
	}
	await(`SELECT count(*) FROM invocations WHERE state IN ('queued', 'sending')`)
	forward := func(table, which string) {
		database.exec(`UPDATE ` + table + ` SET due_at = now() WHERE ctid = ANY (ARRAY(SELECT ctid FROM ` + table + ` WHERE due_at > now() AND ` + which + ` FOR UPDATE SKIP LOCKED))`)
	}
	began := time.Now().Format(time.RFC3339Nano)
	forward("invocations", "state <> 'confirmed'") // those are only watched
	await(`SELECT count(*) FROM invocations WHERE state = 'provider_pending' OR state <> 'confirmed' AND recovery->>'lookingSince' IS NOT NULL AND NOT EXISTS (
		SELECT FROM evidence WHERE environment_id = invocations.environment_id AND invocation_id = invocations.id AND recorded_at > '` + began + `')`)
	forward("messages", "true")
	await(`SELECT (SELECT count(*) FROM messages WHERE status = 'pending') + sum((
		(SELECT max(position) FROM journal WHERE environment_id = s.environment_id AND type NOT LIKE 'invocation.%') > position)::int)
		FROM subscriptions s`)
}

func (s *soak) historyOf(n *tenant) checker.History {
	operator := n.operator.at(s.cluster.replicas[0].process.Load())
	h := checker.History{Environment: n.id, Asks: n.asks}
	for _, ledger := range n.ledgers {
		h.Ledger = append(h.Ledger, ledger()...)
	}
	for more := true; more; {
		page := operator.quick("GET", fmt.Sprint("/actions/effects?limit=100&offset=", len(h.Receipts)), "")
		s.scan("a receipt", page)
		for _, effect := range gjson.Get(page, "data").Array() {
			h.Receipts = append(h.Receipts, checker.Receipt{
				Claim: claimOf(effect), OperationKey: effect.Get("operationKey").String(), ProviderID: effect.Get("providerReference").String(),
			})
		}
		more = gjson.Get(page, "pagination.hasMore").Bool()
	}
	for path, limit := range n.limits {
		usage := gjson.Get(operator.get(path).is(200).body, "data")
		limit.Consumed, limit.Reserved, limit.InDoubt = int(usage.Get("consumed").Int()), int(usage.Get("reserved").Int()), int(usage.Get("unknownExposure").Int())
		h.Limits = append(h.Limits, limit)
	}
	events := operator.stream(n.firstCursor)
	for range operator.get("/events?limit=1").total() {
		event := events.next()
		h.Events = append(h.Events, checker.Event{
			ID: event.Get("id").String(), Type: event.Get("type").String(), Environment: event.Get("data.environmentId").String(), Claim: claimOf(event.Get("data")),
		})
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	h.Heard, h.Leaks = maps.Clone(n.heard), s.leaks
	return h
}

func claimOf(shown gjson.Result) checker.Claim {
	return checker.Claim{
		InvocationID: shown.Get("invocationId").String(), Grade: shown.Get("grade").String(), Manual: shown.Get("verification").String() == "manual",
	}
}

// keepIfFailed saves the histories, since a seed does not repeat the timing.
func (s *soak) keepIfFailed(histories []checker.History) {
	if !s.t.Failed() {
		return
	}
	file, err := os.CreateTemp("", "anlyond-history-*.json")
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	equal(s.t, "saving the history", json.NewEncoder(file).Encode(histories), nil)
	s.t.Log("the history is in", file.Name())
}
