package tests

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func TestThreeReplicasNeverOverspendAndLeaveNothingUnused(t *testing.T) {
	w := newWorld(t)
	const capacity, operations, repeats = 200, 300, 3
	limit := w.limit(capacity, nil)
	servers, agents := []*process{w.server, w.serve(), w.serve()}, []client{w.agent, w.key()}

	// The last third have one recipient each, so any capacity left over can be used.
	size := func(operation int) int {
		if operation >= operations*2/3 {
			return 1
		}
		return 1 + operation%5
	}
	answers := make([]answer, operations*repeats)
	inParallel(60, len(answers), func(i int) {
		operation := i / repeats
		to := addresses(operation*10, size(operation))
		answers[i] = agents[rand.N(2)].at(servers[i%repeats]).invoke("open", fmt.Sprint(operation),
			object{"subject": fmt.Sprint(operation), "to": to[:1], "cc": to[1:min(2, len(to))], "bcc": to[min(2, len(to)):]}).is(200)
	})

	recipients, sends := 0, map[string]int{}
	for _, sent := range w.provider.Emails() {
		recipients += len(sent.To) + len(sent.Cc) + len(sent.Bcc)
		sends[sent.Subject]++
	}
	equal(t, "recipients", recipients, capacity)
	for operation := range operations {
		id := answers[operation*repeats].text("id")
		for _, repeat := range answers[operation*repeats:][:repeats] {
			equal(t, "invocation of a repeat", repeat.text("id"), id)
		}
		grade := w.agent.get("/actions/invocations/" + id).text("grade")
		if sent := sends[fmt.Sprint(operation)]; sent > 1 || (sent == 0) != (grade == "refused") {
			t.Errorf("operation %d is %s, and was sent %d times", operation, grade, sent)
		}
	}
	w.operator.get(limit).is(200, "consumed", capacity, "reserved", 0, "available", 0)
	equal(t, "total", w.agent.get("/actions/invocations?status=succeeded").total(), len(w.provider.Emails()))
	equal(t, "gaps in the journal", w.count(`SELECT max(position) - count(*) FROM journal`), 0)
	equal(t, "outcome events", w.count(`SELECT count(*) FROM journal WHERE type IN ('action.succeeded', 'action.failed')`), operations)
}

func TestCapacityIsTakenFromEveryLimitOrNone(t *testing.T) {
	w := newWorld(t)
	wide, narrow := w.limit(10, nil), w.limit(3, object{"name": "narrow", "actionName": "open"})
	w.limit(0, object{"actionName": "elsewhere"})
	w.limit(0, object{"resourcePrefix": "resend:other.example.com:"})
	w.limit(0, object{"dimension": "money", "unit": "eur"})

	w.agent.invoke("open", "two", object{"to": addresses(0, 2), "replyTo": addresses(5, 4)}).is(200, "grade", "confirmed")
	refused := w.agent.invoke("open", "two more", object{"to": addresses(0, 2)}).
		is(200, "grade", "refused", "responseStatus", nil).says("guidance", `the limit "narrow" has 1 left and this needs 2`)
	w.effect(refused).is(200, "reservations.#", 0, "evidence.0.details.shortfalls.#.available", []int{1})
	w.operator.get(wide).is(200, "consumed", 2)
	w.agent.invoke("open", "exact fit", nil).is(200, "grade", "confirmed")

	w.operator.call("PATCH", "/actions/open", object{"name": "renamed"}).is(200)
	w.agent.invoke("renamed", "still capped", nil).is(200, "grade", "refused")
	w.operator.call("PATCH", narrow, object{"amount": 4}).is(200, "available", 1, "scope.actionName", "renamed")
	w.agent.invoke("renamed", "raised", nil).is(200, "grade", "confirmed")
	w.operator.call("PATCH", narrow, object{"amount": 1}).is(200, "available", 0, "consumed", 4)

	w.operator.call("DELETE", narrow, nil).is(200, "archived", true)
	w.operator.call("DELETE", narrow, nil).is(200, "archived", true)
	w.operator.call("PATCH", narrow, object{"amount": 9}).fails(409, "CONFLICT")
	w.agent.invoke("renamed", "archived", nil).is(200, "grade", "confirmed")
	w.operator.get("/impact-limits").is(200, "#.limit", []int{10, 0, 0, 0})
	w.operator.get("/impact-limits?includeArchived=true").is(200, "#.consumed", []int{5, 4, 0, 0, 0})
}

func TestALimitForEachRecipient(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(2, object{"per": "recipient"})
	w.agent.invoke("open", "1", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "2", object{"to": "bo@example.com", "bcc": "Ann <ANN@Example.com>"}).is(200, "grade", "confirmed")
	w.agent.invoke("open", "3", object{"to": "bo@example.com", "cc": "ann@example.com"}).is(200, "grade", "refused").says("guidance", "0 left for ann@example.com")
	w.operator.get(limit).is(200, "subject", "ann@example.com", "available", 0)
	w.operator.get(limit+"?subject=Bo@example.com").is(200, "consumed", 1, "available", 1)
	w.operator.get(limit+"?subject=new@example.com").is(200, "subject", "new@example.com", "available", 2)
}

func TestALimitForEachResource(t *testing.T) {
	w := newWorld(t)
	w.operator.call("PATCH", "/actions/open", object{"adapter": adapter("support@mail.example.com", "sales@mail.example.com")}).is(200)
	w.limit(1, object{"per": "resource", "resourcePrefix": "resend:mail.example.com:from/S"})
	w.agent.invoke("open", "1", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "2", object{"from": "SUPPORT@mail.example.com"}).is(200, "grade", "refused")
	w.agent.invoke("open", "3", object{"from": "sales@mail.example.com"}).is(200, "grade", "confirmed")
}

func TestAPeriodIsLocalAndKeepsItsOwnSends(t *testing.T) {
	w := newWorld(t)
	// Of two zones, take one whose midnight is not near.
	zone, _ := time.LoadLocation("Pacific/Kiritimati")
	if hour := time.Now().In(zone).Hour(); hour == 23 || hour == 0 {
		zone, _ = time.LoadLocation("Asia/Kolkata")
	}
	limit := w.limit(1, object{"period": "day", "timezone": zone.String()})
	w.provider.sends(reply(500, ``))
	doubt := w.agent.invoke("open", "in doubt", nil).is(200, "grade", "unknown")
	w.provider.sends(nil)
	today := "day:" + time.Now().In(zone).Format(time.DateOnly)
	w.operator.get(limit).is(200, "currentPeriod", today, "unknownExposure", 1)
	w.effect(doubt).is(200, "reservations.0.period", today, "reservations.0.exposure", "unknown", "unresolvedExposure", true)
	w.agent.invoke("open", "same day", nil).is(200, "grade", "refused")

	w.rewrite(`UPDATE limit_counters SET period = 'day:2001-01-01'`) // the day ends
	w.agent.invoke("open", "next day", nil).is(200, "grade", "confirmed")
}
