package tests

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"anlyond/internal/standin"
)

const erasing = "ANLYON_ERASE_AFTER=90d"

// age moves all that has happened into the past. No lookup may be under way.
func (w *world) age(days int) {
	w.t.Helper()
	w.exec(strings.NewReplacer("$ago", fmt.Sprintf("interval '%d days'", days), "$days", fmt.Sprint(days)).Replace(`
		UPDATE invocations SET created_at = created_at - $ago, completed_at = completed_at - $ago,
			holds = regexp_replace(holds::text, 'day:[0-9-]+', concat('day:', substring(holds::text FROM 'day:([0-9-]+)')::date - $days), 'g')::json;
		UPDATE limit_counters SET period = 'day:' || substr(period, 5)::date - $days WHERE period LIKE 'day:%';
		UPDATE limits SET updated_at = updated_at - $ago;
		UPDATE approvals SET created_at = created_at - $ago, decided_at = decided_at - $ago;
		UPDATE previews SET expires_at = expires_at - $ago;
		UPDATE messages SET created_at = created_at - $ago, updated_at = updated_at - $ago;
		UPDATE erasure_waits SET due_at = due_at - $ago`))
}

// endLookups is what their horizon would do.
func (w *world) endLookups(ended ...answer) {
	for _, invocation := range ended {
		w.exec(`UPDATE invocations SET due_at = NULL, recovery = (recovery::jsonb - 'lookingSince')::json WHERE id = $1`, invocation.text("id"))
	}
}

// sweep has the servers look for something to erase, and waits until they have found all of it.
func (w *world) sweep() {
	w.t.Helper()
	w.exec(`DELETE FROM erasure_sweeps`)
	eventually(w.t, "a sweep", func() bool {
		return w.count(`SELECT count(*) FROM erasure_sweeps WHERE due_at > now() + interval '5 minutes'`) == w.count(`SELECT count(*) FROM environments`)
	})
}

// markers hands out words that must be in a dump before erasure, and not after.
type markers struct{ all []string }

func (m *markers) in(place string) string {
	m.all = append(m.all, "forgetme"+place)
	return "forgetme" + place
}

func (m *markers) email(name string) object {
	return object{"to": []string{m.in(name+"to") + "@example.com"}, "subject": m.in(name + "subject"), "text": m.in(name + "text")}
}

func TestErasureLeavesNoWordOrRecipientAndEveryReceipt(t *testing.T) {
	w, m := notesWorld(t), &markers{}
	w.refunds(nil)
	daily, archived := w.limit(1, object{"per": "recipient", "period": "day"}), w.limit(9, object{"per": "recipient"})
	w.limit(9, object{"dimension": "notes", "per": "resource", "period": "day"})
	w.declare("note", object{"verify": byItsID, "impact": oneNote, "requiresApproval": true}).is(201)
	w.declare("lookup", object{"method": "GET"}).is(201)
	w.declare("slug", object{"verify": object{"url": notesAPI + "/notes/{{response.id}}", "status": 200}}).is(201)
	w.policy(object{"matchActionName": "note", "condition": `{"a": true}[string(input.text)]`})
	subscriber := w.subscribe(object{"eventTypes": []string{"approval.requested"}}).answers(reply(410, m.in("subscriber")))
	question := w.agent.with("Idempotency-Key", "q").post("/approvals", object{"title": m.in("title"), "description": m.in("description"), "payload": object{"p": m.in("payload")}}).is(201)
	subscriber.await(1)
	w.deadLetters(1)
	w.approver.post("/approvals/"+question.text("id")+"/approve", object{"note": m.in("answer")}).is(200)
	offered := w.agent.post("/approvals", object{"title": "Editable", "payload": object{"editable": true, "input": object{"a": m.in("offered")}}}).is(201)
	w.approver.post("/approvals/"+offered.text("id")+"/approve", object{"input": object{"a": m.in("granted")}}).is(200)

	full := merge(m.email("full"), object{
		"from": m.in("sender") + " <support@mail.example.com>", "cc": m.in("cc") + "@example.com", "bcc": m.in("bcc") + "@example.com", "html": "<p>" + m.in("html") + "</p>",
		"attachments": []object{{"filename": m.in("file") + ".txt", "content": []byte("forgetme!")}},
	})
	m.all = append(m.all, base64.StdEncoding.EncodeToString([]byte("forgetme!")))
	preview := w.agent.preview(full).is(201)
	w.agent.preview(m.email("unused")).is(201)
	sent := w.agent.with("Idempotency-Key", "i").invokeWith("open", full, merge(bound(preview), object{"operationKey": "sent", "context": object{"why": m.in("context")}})).is(200, "grade", "confirmed")
	w.operator.onEffect("notes", sent, object{"note": m.in("note")}).is(201)
	refused := w.agent.invoke("open", "refused", full).is(200, "grade", "refused").says("guidance", "forgetme")
	w.agent.tool("action_open", email(m.email("mcp"))).is(200, "grade", "confirmed")

	asked, editedTo := m.email("asked"), m.email("edited")
	edited := w.agent.invokeWith("gated", asked, object{"operationKey": "edited", "context": object{"why": m.in("reviewcontext")}}).is(202)
	w.approver.decide("approve", edited, object{"input": email(editedTo), "note": m.in("approval")}).is(200, "invocation.grade", "confirmed")
	denied := w.agent.invoke("gated", "denied", m.email("denied"))
	w.approver.decide("deny", denied, object{"note": m.in("denial")}).is(200)
	w.agent.cancel(w.agent.invoke("gated", "cancelled", m.email("cancelled")).text("id")).is(200)
	w.provider.sends(reply(422, `{"name":"validation_error","message":"`+m.in("rejection")+`"}`))
	failed := w.agent.invoke("open", "failed", m.email("failed")).is(200, "grade", "failed")
	w.provider.reads(outage)
	w.provider.loseAnswers()
	resolved := w.agent.invoke("open", "resolved", m.email("resolved")).is(200, "grade", "unknown")
	w.operator.onEffect("resolve", resolved, object{"outcome": "succeeded", "reason": m.in("ruling"), "externalReference": m.in("ticket")}).is(200)
	w.provider.sends(nil)

	refund := w.agent.refund("refund", "pi_"+m.in("payment"), 100).is(200, "grade", "confirmed")
	note := w.agent.ask("note", "note", object{"ticket": m.in("path"), "text": m.in("notetext")}).is(202)
	w.approval(note).says("policyExplanation", "forgetme")
	w.approver.decide("approve", note, nil).is(200, "invocation.grade", "confirmed")
	read := w.agent.ask("lookup", "read", object{"ticket": "forgetmepath"}).is(200).says("body", "forgetmenotetext")
	w.notes.sends(reply(201, `{"id": "`+m.in("slug")+`"}`))
	slug := w.agent.ask("slug", "slug", nil).is(200, "grade", "acknowledged")
	w.operator.call("DELETE", archived, nil).is(200)

	grades := func() string {
		return gjson.Get(w.agent.get("/actions/effects").body, "data.#.[id,operationKey,grade,verification,bindingDigest,impact]").Raw
	}
	before := grades()
	w.server.stop()
	w.endLookups(resolved, refund, slug)
	w.age(91)
	dump := w.dump()
	for _, marker := range m.all {
		equal(t, marker+" is in the dump before", strings.Contains(dump, marker), true)
	}
	w.env = append(w.env, erasing)
	w.restart()
	w.serve()
	w.sweep()
	eventually(t, "the unused preview to be purged", func() bool { return w.count(`SELECT count(*) FROM previews`) == 0 })
	for _, line := range regexp.MustCompile(`(?im)^.*(forgetme|Zm9yZ2V0bWUh|666f726765746d65).*$`).FindAllString(w.dump(), -1) {
		t.Errorf("the dump still holds %s", line)
	}
	equal(t, "the receipts", grades(), before)
	equal(t, "journalled", w.count(`SELECT sum((data->>'count')::int) FROM journal WHERE type = 'contents.erased' AND data->>'of' = 'invocations'`), 12)

	// Every door shows each of them, and says so.
	w.provider.reads(nil)
	admin := w.signedIn("ann@example.com", "admin")
	for _, listed := range gjson.Get(w.agent.get("/actions/invocations").body, "data").Array() {
		id, approval := listed.Get("id").String(), listed.Get("approvalId").String()
		w.agent.get("/actions/effects/"+listed.Get("effectId").String()).is(200, "request", object{}, "review", []any{}, "target.display.To", "[erased]").says("guidance", "erased")
		w.agent.tool("wait_for_invocation", object{"invocationId": id}).is(200, "grade", listed.Get("grade").String()).says("guidance", "erased")
		admin.get("/receipts/"+id).shows(200, "Its words and its recipients were erased")
		if approval != "" {
			w.agent.get("/approvals/"+approval).is(200, "payload.erased", true, "payload.input", object{}, "payload.invocationId", id)
			admin.get("/approvals/"+approval).shows(200, "erased")
		}
	}
	w.agent.tool("check_approval", object{"approvalId": question.text("id")}).is(200, "approval.status", "approved", "approval.title", "[erased]", "approval.payload", object{"erased": true})
	for _, path := range []string{"/receipts", "/receipts?q=refund", "/inbox?status=approved", "/approvals/" + question.text("id"), "/approvals/" + offered.text("id")} {
		admin.get(path).shows(200, "[erased]")
	}
	for _, path := range []string{"/approvals", "/events", "/dlq", daily} {
		w.operator.get(path).is(200)
	}
	w.agent.get("/actions/previews/"+preview.text("id")).fails(404, "NOT_FOUND")
	equal(t, "the limit's history", w.count(`SELECT max(consumed) FROM limit_counters WHERE limit_id = $1`, strings.TrimPrefix(daily, "/impact-limits/")), 1)

	// Operation keys hold.
	writes := w.provider.posts.Load() + w.stripe.posts.Load() + w.notes.posts.Load() + w.notes.gets.Load()
	w.agent.invokeWith("open", full, merge(bound(preview), object{"operationKey": "sent"})).is(200, "id", sent.text("id"), "grade", "confirmed")
	for _, input := range []object{asked, editedTo} {
		w.agent.invoke("gated", "edited", input).is(200, "id", edited.text("id"), "edit.to", object{}).says("guidance", "A person changed the input")
	}
	w.agent.refund("refund", "pi_forgetmepayment", 100).is(200, "id", refund.text("id"))
	w.agent.ask("note", "note", object{"ticket": "forgetmepath", "text": "forgetmenotetext"}).is(200, "id", note.text("id"))
	w.agent.ask("lookup", "read", object{"ticket": "forgetmepath"}).is(200, "id", read.text("id"), "body", nil).says("guidance", "new operation key")
	equal(t, "the earlier one", w.agent.invoke("open", "sent", nil).fails(409, "OPERATION_KEY_REUSE").problem("details.invocationId"), sent.text("id"))
	for _, unconfirmed := range []answer{resolved, refund, slug} {
		equal(t, "why not", strings.Contains(w.operator.onEffect("reconcile", unconfirmed, nil).fails(409, "CONFLICT").problem("message"), "have been erased"), true)
	}
	w.operator.onEffect("replay", resolved, nil).fails(409, "REPLAY_REFUSED")
	w.operator.onEffect("notes", sent, object{"note": "Too late."}).fails(409, "CONFLICT")
	w.approver.decide("approve", denied, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	equal(t, "calls", w.provider.posts.Load()+w.stripe.posts.Load()+w.notes.posts.Load()+w.notes.gets.Load(), writes)

	w.agent.invokeWith("open", nil, object{"dependsOn": dependsOn(refused, "succeeded")}).fails(409, "DEPENDENCY_UNRESOLVED")
	w.agent.invokeWith("open", nil, object{"dependsOn": dependsOn(sent, "succeeded"), "compensates": refund.text("effectId")}).is(200, "grade", "confirmed")
	w.agent.retry("open", "failed", failed, object{"to": "bo@example.com"}).is(200, "grade", "confirmed")
	w.effect(failed).is(200, "request", object{}, "guidance", "This was not sent, because the provider rejected it (its contents have since been erased); tell the user.")
	for _, change := range []string{`summary = 'Other words'`, `implied_outcome = 'failed'`, `provider_id = 'another'`} {
		if _, err := w.db.Exec(t.Context(), `UPDATE evidence SET `+change+` WHERE summary = '[erased]'`); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: %v", change, err)
		}
	}

	// A dead letter that is redelivered gets a new answer, which goes in its turn.
	w.operator.call("PATCH", subscriber.path, object{"enabled": true}).is(200)
	w.operator.post("/dlq/retry-all", nil).is(200, "retriedCount", 1)
	answers := func() int { return w.count(`SELECT count(*) FROM messages WHERE response_body <> '[erased]'`) }
	eventually(t, "the new answer", func() bool { return answers() == 1 })
	w.exec(`UPDATE messages SET updated_at = now() - interval '91 days'; UPDATE erasure_waits SET due_at = now()`)
	w.sweep()
	equal(t, "subscribers' answers", answers(), 0)
}

func TestErasureWaitsForWhatIsOpenAndLateNewsStillCounts(t *testing.T) {
	w := newWorld(t)
	for _, span := range []string{"6m", "6d", "0", "3 months"} {
		command(t, append(w.env, "ANLYON_ERASE_AFTER="+span), "serve").failed(t, "ANLYON_ERASE_AFTER")
	}
	w.refunds(nil)
	resend, ever := w.connectResendWebhooks(), w.limit(9, object{"per": "recipient"})
	w.limit(9, object{"per": "recipient", "period": "day"})
	sent, watched := w.agent.invoke("open", "sent", nil), w.agent.refund("watched", "pi_1", 100)
	awaiting, question := w.agent.invoke("gated", "awaiting", nil), w.agent.post("/approvals", object{"title": "Still open"})
	misjudged, unknown := w.lose("misjudged"), w.lose("unknown")
	w.operator.onEffect("resolve", misjudged, ruling("failed")).is(200)
	w.stripe.hide("/v1/refunds")
	pending := w.agent.refund("pending", "pi_Slow", 100).is(200, "grade", "pending")
	w.operator.post("/impact-limits", object{"name": "each", "dimension": "money", "currency": "eur", "period": "day", "per": "resource", "amount": 999}).is(201)
	w.stripe.loseAnswers()
	doubted := w.agent.refund("doubted", "pi_Fails", 100).is(200, "grade", "unknown")
	w.operator.onEffect("resolve", doubted, ruling("succeeded")).is(200)
	erased := func(want ...answer) {
		t.Helper()
		w.sweep()
		for _, invocation := range want {
			w.effect(invocation).is(200, "request", object{})
		}
		equal(t, "erased", w.count(`SELECT count(*) FROM invocations WHERE erased_at IS NOT NULL`), len(want))
	}
	later := func(days int, env ...string) {
		hook := strings.TrimPrefix(resend.url, w.server.url)
		w.server.stop()
		w.endLookups(misjudged, unknown)
		w.age(days)
		w.env = append(w.env, env...)
		w.restart()
		resend.url = w.server.url + hook
	}

	later(6)
	equal(t, "sweeps while it is off", w.count(`SELECT count(*) FROM erasure_sweeps`), 0)
	later(0, "ANLYON_ERASE_AFTER=7d")
	erased()
	later(3)
	erased(sent)
	later(30)
	erased(sent, misjudged)
	w.approver.get("/approvals/"+question.text("id")).is(200, "title", "Still open")

	// The provider's word still overrides the operator's, and a limit for all time still knows whom it counts.
	reads := w.provider.gets.Load()
	resend.tell("email.bounced", w.provider.Emails()[0], 200)
	w.effect(sent).is(200, "grade", "confirmed", "delivery", "bounced", "request", object{})
	w.provider.reads(nil)
	resend.tell("email.delivered", w.provider.Emails()[1], 200)
	eventually(t, "its lookups to end", func() bool { return w.effect(misjudged).text("reconciliation.exhausted") == "true" })
	w.effect(misjudged).is(200, "grade", "acknowledged", "verification", "provider", "request", object{}).says("guidance", "erased")
	equal(t, "reads", w.provider.gets.Load(), reads)
	w.operator.get(ever).is(200, "consumed", 2, "unknownExposure", 1)

	// What was open ends as it would have, which needs its request and its counters.
	w.stripe.reads(nil)
	w.operator.onEffect("reconcile", unknown, nil).is(200, "grade", "confirmed")
	w.operator.onEffect("reconcile", doubted, nil)
	w.graded(doubted.text("id"), "failed")
	w.approver.decide("approve", awaiting, nil).is(200, "invocation.grade", "confirmed")
	w.approver.post("/approvals/"+question.text("id")+"/deny", nil).is(200)
	w.stripe.Amend(1, func(r *standin.Refund) { r.Status = "failed" })
	w.operator.onEffect("reconcile", pending, nil)
	w.graded(pending.text("id"), "failed")
	w.exec(`UPDATE erasure_waits SET due_at = now()`)
	erased(sent, misjudged)

	w.server.stop()
	w.endLookups(watched)
	later(8)
	erased(sent, misjudged, watched, awaiting, unknown, pending, doubted)
	w.approver.get("/approvals/"+question.text("id")).is(200, "title", "[erased]")
	equal(t, "still waiting", w.count(`SELECT count(*) FROM erasure_waits`), 0)
}

// Its plans are made while the tables are nearly empty, and must stay good as they fill.
func TestErasureReadsAFixedNumberOfRowsForEach(t *testing.T) {
	w := emptyWorld(t, "migrated")
	const copies = 3000
	tables := []string{"invocations", "approvals", "evidence"}
	for _, table := range tables {
		w.exec(`ALTER TABLE ` + table + ` SET (autovacuum_enabled = off)`)
	}
	w.populate(erasing, "ANLYON_DATABASE_DIRECT_URL="+w.dbURL+"&pool_max_conns=2") // one listens, and the other keeps its plans
	w.approver.decide("approve", w.agent.invoke("gated", "k", nil), nil).is(200, "invocation.grade", "confirmed")
	w.age(91)
	w.exec(`CREATE TABLE pattern AS TABLE invocations`)
	w.sweep()
	w.exec(fmt.Sprintf(`CREATE VIEW copies AS SELECT 'inv_z' || n AS inv, 'apr_z' || n AS apr FROM generate_series(1, %d) AS n;
		INSERT INTO approvals SELECT copy.* FROM copies, approvals a, json_populate_record(a, json_build_object('id', apr, 'invocation_id', inv)) AS copy;
		INSERT INTO evidence SELECT copy.* FROM copies, evidence e, json_populate_record(e, json_build_object('invocation_id', inv)) AS copy;
		INSERT INTO invocations SELECT copy.* FROM copies, pattern p,
			json_populate_record(p, json_build_object('id', inv, 'operation_key', inv, 'approval_id', apr)) AS copy`, copies))
	w.sweep()
	w.server.stop() // its connections report their statistics as they close
	for _, table := range tables {
		eventually(t, "the statistics", func() bool {
			return w.count(`SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = $1`, table) > copies
		})
		if read := w.count(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = $1`, table); read > 10*copies {
			t.Errorf("erasing %d read %d rows of %s", copies, read, table)
		}
	}
}
