package tests

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatEachEffectDoesToEachKindOfAction(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct {
		effect, action string
		broad          bool
		grade, code    any
	}{
		{"require_approval", "open", false, "pending", nil},
		{"require_approval", "gated", false, "pending", nil},
		{"auto_deny", "open", false, "denied", "POLICY_DENIED"},
		{"auto_deny", "gated", true, "denied", "POLICY_DENIED"},
		{"auto_approve", "open", false, "confirmed", nil},
		{"auto_approve", "gated", false, "confirmed", "POLICY_APPROVED"},
		{"auto_approve", "open", true, "confirmed", nil},
		{"auto_approve", "gated", true, "pending", nil},
	} {
		fields := object{"name": "the rule", "effect": c.effect, "matchActionName": c.action, "acknowledgeBroadScope": true}
		if c.broad {
			fields["matchActionName"] = nil
		}
		policy := w.policy(fields)
		got := w.agent.invoke(c.action, fmt.Sprint(i), nil)
		if got.is(got.status, "grade", c.grade); c.code != nil {
			got.is(200, "decision.code", c.code, "decision.source", "policy", "decision.policy.name", "the rule", "decision.policy.version", 1)
		}
		if equal(t, fmt.Sprint(c, " has an approval"), got.text("approvalId") != "", c.grade != "confirmed" || c.code != nil); got.text("approvalId") != "" {
			w.agent.get("/approvals/"+got.text("approvalId")).is(200, "matchedPolicyVersion", 1).says("policyExplanation", `"the rule"`)
		}
		if c.grade == "denied" {
			equal(t, "events", w.events(got.says("guidance", `the policy "the rule" denies it`).text("id")), "failed")
			w.agent.retry(c.action, fmt.Sprint(i), got, nil).fails(409, "CONFLICT")
		}
		w.operator.call("DELETE", policy, nil).is(200, "deleted", true)
	}
	w.sent(3)
	for query, total := range map[string]int{"decisionOrigin=policy": 3, "decisionOrigin=automated&status=denied": 2, "status=approved": 1, "decisionOrigin=human": 0} {
		equal(t, query, w.approver.get("/approvals?"+query).total(), total)
	}
}

func TestAConditionSeesTheNormalisedRequestAndDoubtAsksAPerson(t *testing.T) {
	w := newWorld(t)
	w.policy(object{"priority": 1, "effect": "auto_deny", "condition": `recipients.exists(r, r.endsWith("@rival.com")) || impact.emails > 3`})
	w.policy(object{"priority": 2, "effect": "auto_approve", "condition": `input.text.matches("^Routine")`})
	w.policy(object{"priority": 3, "requiredApprovals": 2, "conditions": object{"to": []string{"ceo@example.com"}}})
	w.agent.invoke("open", "1", object{"bcc": "Eve <EVE@Rival.com>"}).is(200, "grade", "denied")
	w.agent.invoke("open", "2", object{"to": "a@x.com, b@x.com, c@x.com, d@x.com"}).is(200, "grade", "denied")
	w.agent.invoke("open", "3", object{"to": "a@x.com, a@x.com, A@x.com, ceo@example.com"}).is(200, "grade", "confirmed")
	w.agent.invoke("open", "4", object{"to": "ceo@example.com", "text": "Routine" + words(250_000)}).is(200, "grade", "confirmed")

	// With no text the second condition fails, which must not get round the third policy's quorum.
	for key, needs := range map[string]int{"ann@example.com": 1, "ceo@example.com": 2} {
		asked := w.agent.invoke("open", key, object{"to": key, "text": nil, "html": "<p>Hi"}).is(202)
		w.agent.get("/approvals/"+asked.text("approvalId")).is(200, "requiredApprovals", needs).says("policyExplanation", "no such key: text")
	}
	for _, doubtful := range []object{
		{"minAmount": 1}, {"condition": `user.id == "x"`},
		{"condition": `input.text.split("").all(a, input.text.split("").all(b, a != "x" + b))`},
	} {
		policy := w.policy(merge(object{"priority": 0, "effect": "auto_approve"}, doubtful))
		w.agent.invoke("open", policy, object{"text": words(5000)}).is(202)
		w.operator.call("PATCH", policy, object{"enabled": false}).is(200)
	}
}

func TestPoliciesMatchOnWhoAsksAndOnFreeStandingRequests(t *testing.T) {
	w := newWorld(t)
	w.person("ann@example.com")
	bot, anns := w.client(w.run("keys", "create", "--name", "bot").succeeded(t)), w.key("--user", "ann@example.com")
	w.policy(object{"effect": "auto_deny", "matchAgentId": "bot"})
	w.policy(object{"effect": "auto_approve", "matchUserId": "Ann@example.com"})
	bot.invoke("open", "1", nil).is(200, "grade", "denied")
	anns.invoke("open", "2", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "3", nil).is(202)

	custom := func(fields object) { w.policy(merge(object{"matchKind": "custom", "matchActionName": nil}, fields)) }
	custom(object{"effect": "auto_deny", "matchTags": []string{"a", "b"}})
	custom(object{"effect": "auto_deny", "conditions": object{"order": 9007199254740993}})
	custom(object{"minAmount": 50.5, "requiredApprovals": 2})
	custom(object{"effect": "auto_approve", "condition": "input.amount < 50.5 && input.amount > 0"})
	for payload, want := range map[string][2]any{
		`{"tags": ["b", "c", "a"]}`: {"denied", 0}, `{"amount": 40, "tags": ["a"]}`: {"approved", 0},
		`{"amount": 50.5}`: {"pending", 2}, `{"amount": "40"}`: {"pending", 2}, `{"amount": 1e999}`: {"pending", 2}, `{"amount": -1}`: {"pending", 1},
		`{"amount": 1, "tags": "a, b"}`: {"pending", 1}, `{"amount": 1, "order": "9007199254740993"}`: {"pending", 1},
		`{"amount": 1, "order": 9007199254740993}`: {"denied", 0}, `{"amount": 1, "order": 9007199254740992}`: {"approved", 0},
	} {
		t.Log(payload)
		w.agent.post("/approvals", raw(`{"title": "Refund?", "payload": `+payload+`}`)).is(201, "status", want[0], "requiredApprovals", want[1])
	}
	w.operator.post("/environment/halt", nil).is(200)
	waiting := w.agent.post("/approvals", object{"title": "t", "payload": object{"amount": 1}}).is(201, "status", "pending").says("policyExplanation", "halted")
	custom(object{"effect": "auto_deny", "priority": 0, "minAmount": 1})
	w.approver.post("/approvals/"+waiting.text("id")+"/approve", nil).is(200, "approval.status", "denied", "approval.decisionOrigin", "policy")
}

func TestNoSpellingOrErrorGetsRoundADenial(t *testing.T) {
	w := newWorld(t)
	w.policy(object{"effect": "auto_deny", "priority": 0, "condition": `input.text.contains("password")`})
	for _, c := range [][2]object{
		{{"conditions": object{"to": []string{"Ceo <ceo@example.com>"}}}, {"to": "CEO@Example.com"}},
		{{"conditions": object{"from": "support@mail.example.com"}}, {"from": "Help <Support@mail.example.com>"}},
		{{"condition": `input.to.exists(t, t.endsWith("@rival.com"))`}, {"to": "eve@Rival.com"}},
		{{"condition": `verbatim.from.startsWith("The CEO")`}, {"from": "The CEO <support@mail.example.com>"}},
		{{"condition": `"eve@rival.com" in recipients`}, {"cc": "eve@rival.com", "text": nil, "html": "<p>Hi"}},
	} {
		policy := w.policy(merge(object{"effect": "auto_deny"}, c[0]))
		w.agent.invoke("open", policy, c[1]).is(200, "grade", "denied")
		w.operator.call("DELETE", policy, nil).is(200)
	}
	policy := w.policy(object{"matchActionName": nil, "condition": `action.name == 'open'`})
	w.operator.call("PATCH", "/actions/open", object{"name": "renamed"}).fails(409, "CONFLICT")
	w.operator.call("PATCH", policy, object{}).blames("body")
	w.operator.call("PATCH", policy, object{"condition": `action.name in ["open", "renamed"]`, "decidedBy": "team"}).is(200)
	w.operator.call("PATCH", "/actions/open", object{"name": "renamed"}).is(200)

	w.policy(object{"matchKind": "custom", "matchActionName": nil, "effect": "auto_approve", "condition": `input.ids.all(i, i in input.known)`})
	w.agent.post("/approvals", object{"title": "t", "payload": object{"ids": make([]int, 20_000), "known": make([]int, 20_000)}}).
		is(201, "status", "pending").says("policyExplanation", "cost limit")
}

func TestWaitingWorkMeetsThePoliciesOfTheMoment(t *testing.T) {
	w := newWorld(t)
	ann := w.person("ann@example.com")
	policy := w.policy(object{"matchActionName": "gated", "effect": "auto_approve", "condition": `input.subject == "auto"`})
	w.operator.call("PATCH", "/actions/gated", object{"holdSeconds": 3600}).is(200)
	auto, voted := w.agent.invoke("gated", "auto", object{"subject": "auto"}).is(200, "grade", "pending"), w.agent.invoke("gated", "voted", nil)
	raised, denied := w.agent.invoke("gated", "raised", nil), w.agent.invoke("gated", "denied", nil)
	w.approver.decide("approve", voted, nil).is(200, "approval.status", "approved")

	w.operator.call("PATCH", policy, object{"effect": "require_approval", "requiredApprovals": 2, "condition": nil}).is(200)
	w.operator.call("PATCH", "/actions/gated", object{"holdSeconds": 0}).is(200)
	w.exec(`UPDATE invocations SET due_at = now() WHERE state = 'queued'`)
	for _, held := range []answer{auto, voted} {
		w.graded(held.text("id"), "refused").says("error", "approval_required")
	}
	w.approver.decide("approve", raised, nil).is(200, "approval.status", "pending", "approval.requiredApprovals", 2, "approval.matchedPolicyVersion", 2)
	w.operator.call("PATCH", policy, object{"requiredApprovals": 1}).is(200)
	w.agent.get("/approvals/"+raised.text("approvalId")).is(200, "requiredApprovals", 2)
	ann.decide("approve", raised, nil).is(200, "invocation.grade", "confirmed")

	w.operator.call("PATCH", policy, object{"effect": "auto_deny"}).is(200)
	ann.decide("approve", denied, nil).is(200, "invocation.grade", "refused").says("invocation.error", "policy_denies")
	w.sent(1)
}

func TestAPolicyKeepsItsVersionsAndFollowsItsAction(t *testing.T) {
	w := newWorld(t)
	late, policy := w.policy(object{"matchActionName": "gated"}), w.policy(object{"name": "first", "priority": 5, "effect": "auto_deny", "condition": "true"})
	w.operator.call("PATCH", policy, object{"condition": nil, "changeNote": "Always."}).is(200, "version", 2, "match.condition", nil, "match.actionName", "open", "priority", 5)
	w.operator.call("PATCH", "/actions/open", object{"name": "renamed"}).is(200)
	w.agent.invoke("renamed", "k", nil).is(200, "grade", "denied", "decision.policy.version", 3)
	w.approver.get("/approval-policies").is(200, "#.priority", []int{5, 100})
	w.approver.get("/approval-policies?actionName=gated").is(200, "#.id", []string{strings.TrimPrefix(late, "/approval-policies/")})

	w.operator.call("DELETE", "/actions/renamed", nil).is(200)
	w.operator.call("PATCH", policy, object{"enabled": false}).is(200)
	w.operator.call("DELETE", policy, nil).is(200)
	w.operator.get(policy).fails(404, "NOT_FOUND")
	page := w.operator.get(policy+"/versions?limit=2").is(200, "#.operation", []string{"deleted", "updated"})
	equal(t, "next", strings.Contains(page.body, `"nextBefore":4`), true)
	w.operator.get(policy+"/versions?before=3").is(200, "#.changeNote", []any{"Always.", nil})
	w.operator.get(policy+"/versions/1").is(200, "snapshot.match.condition", "true", "snapshot.match.actionName", "open")
	w.policy(object{"name": "first", "matchActionName": "gated"})
}

func TestEvaluateAgreesWithAnInvokeAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.policy(object{"name": "many", "condition": `size(input.to) > 1`, "requiredApprovals": 3})
	evaluate := func(payload object) answer {
		return w.approver.post("/approval-policies/evaluate", object{"kind": "action", "actionName": "open", "payload": payload})
	}
	before := w.count(`SELECT count(*) FROM journal`)
	evaluate(email(object{"to": "a@x.com, b@x.com"})).is(200, "decision.matchedPolicyName", "many", "decision.requiredApprovals", 3, "decision.matchedActionName", "open")
	evaluate(email(object{"to": "a@x.com, A@x.com"})).is(200, "decision.matched", false, "decision.effect", "require_approval", "decision.requiredApprovals", 1)
	evaluate(object{"to": []string{"a", "b"}}).is(200, "decision.matched", true).says("limitations.1", "input.from")
	w.approver.post("/approval-policies/evaluate", object{"kind": "custom", "actionName": "open"}).blames("actionName")
	equal(t, "entries", w.count(`SELECT count(*) FROM journal`), before)
}

func TestAPolicyThatCouldNotDoWhatItSaysIsRefused(t *testing.T) {
	w := newWorld(t)
	w.person("ann@example.com")
	w.run("users", "create", "viewer@example.com", "--role", "viewer").succeeded(t)
	for field, bodies := range map[string][]object{
		"name": {{"name": " "}}, "matchKind": {{"matchKind": "actions"}}, "effect": {{"effect": "deny"}}, "enabled": {{"enabled": nil}},
		"matchActionName": {{"matchActionName": "opne"}, {"matchKind": "custom"}, {"matchActionName": 5}, {"matchActionName": w.operator.get("/actions/open").text("id")}},
		"matchAgentId":    {{"matchAgentId": "nobody"}}, "matchUserId": {{"matchUserId": "nobody@example.com"}},
		"matchTags": {{"matchTags": []string{"a"}}}, "minAmount": {{"minAmount": -1}, {"minAmount": "5"}},
		"requiredApprovals": {{"requiredApprovals": 0}, {"requiredApprovals": 21}}, "priority": {{"priority": -1}},
		"approvers": {{"approvers": []string{"viewer@example.com"}}, {"approvers": []string{"ann@example.com", "ANN@example.com"}, "requiredApprovals": 2}},
		"conditions": {{"conditions": object{"to": "ann@example.com"}}, {"conditions": object{"subjct": "x"}}, {"conditions": "x"},
			{"conditions": object{"cc": []string{}}}, {"conditions": object{"to": "ann@example.com"}, "matchActionName": nil}},
		"condition": {
			{"condition": ""}, {"condition": `input.subjct == "x"`}, {"condition": `input.subject > 5`}, {"condition": `input.subject`}, {"condition": `agent.nmae == "x"`},
			{"condition": `"CEO@example.com" in recipients`}, {"condition": `input.from == "support <support@mail.example.com>"`},
			{"condition": `"urgent" in tags`}, {"condition": `input.to == "ceo@example.com"`, "matchActionName": nil},
			{"condition": `input.subject == “x”`}, {"condition": `input.subject.matches("(")`}, {"condition": strings.Repeat("(", 900) + "true" + strings.Repeat(")", 900)},
		},
		"acknowledgeBroadScope": {{"effect": "auto_deny", "matchActionName": nil}}, "requiredApproval": {{"requiredApproval": 2}},
	} {
		for _, body := range bodies {
			w.operator.post("/approval-policies", merge(object{"name": "n", "matchKind": "action", "matchActionName": "open"}, body)).blames(field)
		}
	}
	w.operator.get("/approval-policies").is(200, "#", 0)
	w.operator.call("PATCH", w.policy(object{"name": "n", "effect": "auto_deny"}), object{"matchActionName": nil}).blames("acknowledgeBroadScope")
	w.operator.post("/approval-policies", object{"name": "n", "matchKind": "any"}).fails(409, "CONFLICT")
}
