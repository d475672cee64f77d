package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"anlyond/internal/standin"
)

const (
	notesKey = "S3cr3t/of the+\"notes\""
	notesAPI = "https://" + standin.NotesHost
	notesURL = notesAPI + "/tickets/{{input.ticket}}/notes"
)

var (
	bearer    = object{"Authorization": "Bearer {{secret:NOTES_KEY}}"}
	byItsID   = object{"url": notesURL, "status": 200, "match": []object{{"path": "notes.*.id", "equals": "{{response.id}}"}}}
	byItsTag  = object{"url": notesURL, "status": 200, "match": []object{{"path": "notes.*.tag", "equals": "{{tag}}"}}}
	oneNote   = object{"dimension": "notes", "amount": "1", "bound": "exact"}
	notesBody = object{"text": "{{input.text}}", "tag": "{{tag}}"}
)

func (w *world) notesSecret(placements ...string) {
	w.t.Helper()
	w.operator.call("PUT", "/secrets/NOTES_KEY", object{"value": notesKey, "allowedHosts": []string{standin.NotesHost}, "allowedPlacements": append(placements, "header")}).is(200)
}

// declare defines an action that posts a note, unless fields say otherwise.
func (w *world) declare(name string, fields object) answer {
	w.t.Helper()
	return w.operator.post("/actions", merge(object{"name": name, "urlTemplate": notesURL, "headers": bearer}, fields))
}

func (c client) ask(action, operationKey string, input object) answer {
	c.t.Helper()
	return c.post("/actions/"+action+"/invoke", object{"operationKey": operationKey, "input": merge(object{"ticket": "7", "text": "Hello"}, input)})
}

func notesWorld(t *testing.T) *world {
	w := newWorld(t)
	w.notesSecret()
	return w
}

func TestADeclaredWriteIsGradedByItsReadBack(t *testing.T) {
	w := notesWorld(t)
	w.declare("plain", nil).is(201, "adapter", nil, "method", "POST", "secrets", []string{"NOTES_KEY"}, "inputSchema", object{}, "impact", nil)
	w.declare("verified", object{"verify": byItsID, "impact": oneNote}).is(201, "impact.unit", "notes")
	limit := w.limit(2, object{"dimension": "notes"})

	plain := w.agent.ask("plain", "1", nil).is(200, "grade", "acknowledged", "responseStatus", 201).says("guidance", "declares no read-back")
	w.effect(plain).is(200, "providerReference", "1", "adapter.type", "http.declared", "target.resourceKey", "http:notes.example.com/tickets/7/notes",
		"capabilities.outcomeLookup.supported", false, "reconciliation.exhausted", true)
	w.effect(w.agent.ask("verified", "2", nil).is(200, "grade", "confirmed")).is(200, "providerReference", notesAPI+"/tickets/7/notes")

	// The record turns up late, and is looked for by the id in the answer.
	w.notes.reads(reply(200, `{"notes": [{"id": 2}]}`))
	late := w.agent.ask("verified", "3", nil).is(200, "grade", "acknowledged").says("guidance", "does not agree at notes.*.id")
	w.notes.reads(nil)
	w.graded(late.text("id"), "confirmed")
	w.agent.ask("verified", "4", nil).is(200, "grade", "refused")
	w.operator.get(limit).is(200, "consumed", 2)
	equal(t, "notes", len(w.notes.Added()), 3)
}

func TestALostDeclaredWriteIsFoundOrReplayedOnlyAsDeclared(t *testing.T) {
	w := notesWorld(t)
	w.notes.Forgetful = false
	keyed := merge(object{"Idempotency-Key": "{{idempotencyKey:24h}}"}, bearer)
	w.declare("tagged", object{"bodyTemplate": notesBody, "verify": byItsTag}).is(201)
	w.declare("by-id", object{"verify": byItsID}).is(201)
	w.declare("keyed", object{"verify": byItsID, "headers": keyed}).is(201)
	w.notes.loseAnswers()
	w.graded(w.agent.ask("tagged", "1", nil).is(200, "grade", "unknown").text("id"), "confirmed")
	unkeyed, lost := w.agent.ask("by-id", "2", nil).is(200, "grade", "unknown"), w.agent.ask("keyed", "3", nil).is(200, "grade", "unknown")
	w.notes.sends(nil)

	w.agent.onEffect("reconcile", unkeyed, nil).is(200, "grade", "unknown")
	refusal := func() string {
		return w.operator.onEffect("replay", unkeyed, nil).fails(409, "REPLAY_REFUSED").problem("details.reason")
	}
	equal(t, "reason", refusal(), "replay_unsupported")
	// The first write had no key, so one that is declared afterwards protects nothing.
	w.operator.call("PATCH", "/actions/by-id", object{"headers": keyed}).is(200)
	equal(t, "reason", refusal(), "action_changed")

	w.operator.onEffect("replay", lost, nil).is(200, "grade", "confirmed")
	equal(t, "notes", len(w.notes.Added()), 3)
}

func TestTheReviewerSeesTheFinalRequestAndNobodySeesItsSecrets(t *testing.T) {
	w := notesWorld(t)
	everywhere := object{
		"requiresApproval": true, "urlTemplate": notesAPI + "/{{secret:NOTES_KEY}}/{{input.ticket}}?key={{secret:NOTES_KEY}}",
		"bodyTemplate": object{"text": "{{input.text}}", "key": "{{secret:NOTES_KEY}}"},
	}
	w.declare("everywhere", everywhere).fails(400, "VALIDATION_ERROR")
	w.notesSecret("url", "body")
	w.declare("everywhere", everywhere).is(201)
	var got string
	w.notes.sends(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = fmt.Sprintf("%s %s %s", r.RequestURI, r.Header.Get("Authorization"), body)
		reply(400, got+fmt.Sprintf(" %q", body))(rw, r)
	})

	asked := w.agent.ask("everywhere", "k", object{"text": "{{secret:NOTES_KEY}} {{input.ticket}}"}).is(202)
	w.approval(asked).is(200, "payload.review.#.value", []string{
		"POST https://notes.example.com/[secret NOTES_KEY]/7?key=[secret NOTES_KEY]",
		"Authorization: Bearer [secret NOTES_KEY]\nContent-Type: application/json",
		"{\n  \"key\": \"[secret NOTES_KEY]\",\n  \"text\": \"{{secret:NOTES_KEY}} {{input.ticket}}\"\n}",
	})
	ann := w.signedIn("ann@example.com", "approver")
	ann.get("/approvals/"+asked.text("approvalId")).shows(200, "What goes out", "Authorization: Bearer [secret NOTES_KEY]")
	done := w.approver.decide("approve", asked, nil).is(200, "invocation.grade", "failed").says("invocation.body", "[redacted]")
	equal(t, "the request", got, `/S3cr3t/of%20the+%22notes%22/7?key=S3cr3t%2Fof+the%2B%22notes%22 Bearer S3cr3t/of the+"notes" `+
		`{"key":"S3cr3t/of the+\"notes\"","text":"{{secret:NOTES_KEY}} {{input.ticket}}"}`)
	for place, text := range map[string]string{"the answer": done.body, "the effect": w.effect(asked).body, "the dump": w.dump(), "the log": w.server.log()} {
		equal(t, "a secret in "+place, strings.Contains(text, "S3cr3t"), false)
	}
}

func TestWaitingWorkIsSentOnlyUnderTheTemplatesThatWereReviewed(t *testing.T) {
	w := notesWorld(t)
	w.declare("note", object{"requiresApproval": true}).is(201)
	kept, changed := w.agent.ask("note", "1", nil).is(202), w.agent.ask("note", "2", nil).is(202)
	w.operator.call("PATCH", "/actions/note", object{"verify": byItsID, "impact": oneNote}).is(200, "urlTemplate", notesURL)
	w.approver.decide("approve", kept, nil).is(200, "invocation.grade", "confirmed")
	w.effect(kept).is(200, "impact.#.dimension", []string{"notes"})

	w.operator.call("PATCH", "/actions/note", object{"bodyTemplate": object{"text": "Something else"}, "verify": nil}).is(200, "verify", nil, "impact.amount", "1")
	w.approver.decide("approve", changed, nil).is(200, "invocation.grade", "refused")
	w.agent.ask("note", "1", nil).is(200, "id", kept.text("id"))
	w.operator.call("PATCH", "/actions/note", object{"governed": false}).is(200, "impact", nil)
	w.operator.get("/actions/note/versions").is(200, "#", 4)
	w.key("--scopes", "actions:write,secrets:read").call("PATCH", "/actions/note", object{"impact": oneNote}).fails(403, "AUTHORIZATION_ERROR")
	w.operator.call("PATCH", "/actions/open", object{"headers": bearer}).blames("headers")
	w.operator.call("PATCH", "/actions/note", object{"adapter": adapter("a@mail.example.com")}).blames("adapter.type")
}

func TestAnAmountThatIsLeftOutPassesNoLimitOrPolicy(t *testing.T) {
	w := notesWorld(t)
	w.declare("credit", object{"impact": object{"dimension": "money", "unit": "eur", "amount": "input.euros * 100", "bound": "upper_bound"}}).is(201)
	limit := w.limit(2000, object{"dimension": "money", "currency": "eur"})
	w.effect(w.agent.ask("credit", "1", object{"euros": 19.99})).is(200, "impact", []object{{"dimension": "money", "currency": "eur", "amount": 1999, "bound": "upper_bound"}})
	w.effect(w.agent.ask("credit", "2", nil)).is(200, "rejectionReason", "impact_unbounded", "impact", []any{})
	w.agent.post("/actions/credit/previews", object{"input": object{"ticket": "7"}}).is(201, "allowances.0.blocked", true)
	w.operator.call("DELETE", limit, nil).is(200)
	w.policy(object{"matchActionName": "credit", "minAmount": 5000})
	w.agent.ask("credit", "3", nil).is(202)
}

func TestAReadReturnsItsAnswerAndLeavesNoDoubt(t *testing.T) {
	w := notesWorld(t)
	w.declare("list", object{"method": "GET"}).is(201)
	w.agent.ask("list", "1", nil).is(200, "status", "succeeded", "body", `{"notes":[]}`).says("guidance", "body has what it said")
	w.notes.reads(reply(200, strings.Repeat("é", 100_000)))
	w.agent.ask("list", "2", nil).is(200, "status", "succeeded").says("guidance", "only the first 64 KiB")
	for i, script := range []http.HandlerFunc{outage, hangUp, reply(429, ""), reply(200, "cut", "Content-Length", "9")} {
		w.notes.reads(script)
		w.agent.ask("list", fmt.Sprint("failed ", i), nil).is(200, "grade", "failed").says("guidance", "This read failed")
	}
	// One that counts as something has an effect.
	w.declare("ping", object{"method": "GET", "impact": oneNote}).is(201)
	w.notes.reads(outage)
	w.agent.ask("ping", "3", nil).is(200, "grade", "unknown")
}

func TestAPrivateAddressIsCalledOnlyIfTheOperatorAllowsIt(t *testing.T) {
	w := newWorld(t)
	own := newScripted(t, reply(200, "{}"))
	w.declare("inside", object{"urlTemplate": own.URL + "/x", "headers": object{}}).is(201)
	w.declare("clear", object{"urlTemplate": own.URL + "/x"}).blames("urlTemplate")
	w.agent.at(w.serve("ANLYON_EGRESS_ALLOW=")).ask("inside", "1", nil).is(200, "grade", "failed").says("guidance", "not public")
	equal(t, "calls", own.posts.Load(), 0)
	w.agent.ask("inside", "2", nil).is(200, "grade", "acknowledged")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	own.sends(reply(307, "", "Location", elsewhere.URL))
	w.agent.ask("inside", "3", nil).is(200, "grade", "unknown")
}

func TestAPolicySeesDeclaredInputAsItWasGiven(t *testing.T) {
	w := notesWorld(t)
	w.declare("note", object{"inputSchema": object{"additionalProperties": false, "properties": object{"ticket": object{}, "text": object{"type": "string"}}}}).is(201)
	w.policy(object{"matchActionName": "note", "effect": "auto_deny", "condition": `input.text == "CEO@example.com"`})
	w.policy(object{"matchActionName": "note", "effect": "auto_deny", "conditions": object{"text": ""}})
	w.agent.ask("note", "1", object{"text": "CEO@example.com"}).is(200, "grade", "denied")
	w.agent.ask("note", "2", object{"text": ""}).is(200, "grade", "denied")
}
