package tests

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"anlyond/internal/console"
)

func (v visitor) vote(vote string, approval answer, more ...string) page {
	v.t.Helper()
	return v.post("/review", append(more, "vote", vote, "seen", approval.text("id")+" "+approval.text("requestDigest"))...)
}

// The least role for each page, written apart from the console's own table. A page that is not here is for anyone to read.
func leastRole(method, path string) string {
	section, rest, _ := strings.Cut(path[1:], "/")
	switch {
	case section == "keys" || section == "people":
		return "admin"
	case section == "secrets":
		return "member"
	case path == "/policies/try", path == "/password", method == "GET" && (rest == "" || rest == "{id}" || strings.HasSuffix(rest, "{field}")):
		return "viewer"
	case section == "review" || section == "approvals" || path == "/receipts/{id}/cancel":
		return "approver"
	case slices.Contains([]string{"receipts", "halt", "resume", "actions"}, section):
		return "member"
	default:
		return "admin"
	}
}

func TestEveryPageChecksItsRoleEnvironmentAndOriginAndNoLinkChangesAnything(t *testing.T) {
	w := newWorld(t)
	w.run("environments", "create", "staging").succeeded(t)
	w.run("workspaces", "create", "other").succeeded(t)
	roles, people := []string{"viewer", "approver", "member", "admin"}, map[string]visitor{}
	for _, role := range roles {
		people[role] = w.signedIn(role+"@example.com", role)
	}
	w.provider.sends(outage)
	w.provider.reads(reply(401, `{"name": "restricted_api_key"}`))
	strangers := map[string]visitor{
		"/console/default/staging":  w.signedIn("staging@example.com", "admin", "--env", "staging"),
		"/console/other/production": w.signedIn("other@example.com", "admin", "--workspace", "other"),
	}
	doubted := w.agent.invoke("open", "doubted", attached)
	eventually(t, "the search to end", func() bool { return w.effect(doubted).text("reconciliation.exhausted") == "true" })
	asked, action := w.agent.invoke("gated", "k", nil), w.operator.get("/actions/gated").text("id")
	last := func(path string) string { return path[strings.LastIndex(path, "/")+1:] }
	ids := map[string]string{
		"approvals": asked.text("approvalId"), "receipts": doubted.text("id"), "halt": action, "actions": action, "secrets": "RESEND_KEY",
		"limits": last(w.limit(5, nil)), "policies": last(w.policy(nil)), "webhooks": last(w.subscribe(nil).path),
		"keys": w.agent.get("/auth/identity").text("apiKeyId"), "people": last(w.personPath("viewer@example.com")),
	}
	digest := people["viewer"].get("/receipts/" + doubted.text("id")).find(`digest=(\w+)`)
	before := w.count(`SELECT count(*) FROM journal`)

	for _, route := range console.Routes {
		path := strings.NewReplacer("{id}", ids[strings.Split(route.Path, "/")[1]], "html/{field}", "html/html", "{field}", "attachments").Replace(route.Path) +
			"?id=" + asked.text("approvalId") + "&file=0&digest=" + digest
		for _, method := range route.Methods {
			equal(t, path, strings.HasPrefix(w.visitor().call(method, path).shows(303).header.Get("Location"), "/console/sign-in"), true)
			for i, role := range roles {
				if i < slices.Index(roles, leastRole(method, route.Path)) {
					people[role].call(method, path).shows(403, "Your role")
				} else if method == "GET" {
					policy := people[role].get(path).shows(200).header.Get("Content-Security-Policy")
					equal(t, "policy", strings.Contains(policy, "default-src 'none'") && !strings.Contains(policy, "script-src 'unsafe"), true)
				}
			}
			for home, stranger := range strangers {
				stranger.call(method, path).shows(404)
				if strings.Contains(route.Path, "{id}") {
					stranger.call(method, home+path).shows(404)
				}
			}
			if method == "POST" {
				people["admin"].with("Sec-Fetch-Site", "same-site").post(path).shows(403)
				people["admin"].with("Origin", "https://example.com").post(path).shows(403)
			}
		}
	}
	for home, stranger := range strangers {
		approval := w.approval(asked)
		stranger.post(home+"/review", "vote", "approve", "seen", approval.text("id")+" "+approval.text("requestDigest")).shows(404)
		stranger.get(home+"/receipts?q="+asked.text("id")).shows(200, "Nothing matches")
	}
	equal(t, "changes", w.count(`SELECT count(*) FROM journal`), before)
}

func TestAVoteInTheConsoleIsOnlyForWhatWasShown(t *testing.T) {
	w := newWorld(t)
	ann := w.signedIn("ann@example.com", "approver")
	w.policy(object{"requiredApprovals": 2})
	edited, other := w.agent.invoke("open", "1", nil), w.approval(w.agent.invoke("gated", "2", nil))
	shown := w.approval(edited)
	w.approver.decide("approve", edited, object{"input": email(object{"text": "Changed"})}).is(200)
	ann.vote("approve", shown).shows(409, "Someone edited the request", "Changed")
	ann.post("/review", "vote", "approve", "seen", shown.text("id")).shows(409)
	ann.vote("approve", shown, "seen", other.text("id")+" "+other.text("requestDigest")).shows(409, "counted on 1 of 2 requests")
	ann.vote("maybe", shown).shows(400)
	ann.vote("deny", shown, "note", "\xff").shows(400, "UTF-8")
	ann.vote("approve", w.approval(edited), "input", `{"to": 1, "to": 2}`).shows(400, "twice")
	w.sent(1)
}

func TestReceiptsAreSearchedAStretchAtATime(t *testing.T) {
	w := newWorld(t)
	v := w.signedIn("ann@example.com", "viewer")
	oldest := w.agent.invoke("open", "ticket:1", object{"subject": "100% sure", "bcc": "Zoe@example.com"})
	w.exec(`
		INSERT INTO invocations SELECT copy.* FROM invocations i, generate_series(1, 10010) AS n, json_populate_record(i, json_build_object(
			'id', 'inv_z' || lpad(n::text, 20, '0'), 'operation_key', n, 'provider_reference', n, 'target', '{"title": "Filler"}'::json)) AS copy`)
	for _, exact := range []string{"ticket:1", oldest.text("id"), oldest.text("effectId"), w.effect(oldest).text("providerReference")} {
		v.get("/receipts?q="+exact).shows(200, "100% sure")
	}
	for _, words := range []string{"zoe@", "0%25+SURE"} {
		older := v.get("/receipts?q="+words).shows(200, "None in this stretch").find(`href="([^"]+)">Search older`)
		v.get("/receipts"+older).shows(200, "100% sure")
		v.get("/receipts"+older+"&grade=failed").shows(200, "Nothing matches")
	}
	equal(t, "a page", strings.Count(v.get("/receipts?q=filler").words(), "Filler"), 50)
}

func TestTheOverviewAndTheLimitsFollowTheGrades(t *testing.T) {
	w := newWorld(t)
	v := w.signedIn("ann@example.com", "member")
	w.limit(3, object{"period": "day", "per": "recipient", "name": "each"})
	for i := range 2 {
		w.agent.invoke("open", fmt.Sprint(i), nil)
	}
	waiting := w.agent.invoke("gated", "waiting", object{"cc": "bob@example.com"})
	v.get("/approvals/"+waiting.text("approvalId")).shows(200, "each for ann@example.com 0 of 3")
	w.provider.sends(outage)
	doubted := w.agent.invoke("open", "doubted", nil)
	v.get("/approvals/"+waiting.text("approvalId")).shows(200, "it would be refused", "needs 1, has 0")
	v.get("/overview").shows(200, "confirmed 2", "unknown 1", "failed 0")
	v.post("/receipts/"+doubted.text("id")+"/resolve", "outcome", "failed", "reason", "Not in the log.").shows(303)
	v.get("/overview?last=month").shows(200, "confirmed 2", "unknown 0", "failed 1")
	v.get("/limits").shows(200, "2 of 3 used", "Most used: ann@example.com", ": 2 used")
}

func TestBulkCancelTakesOneKeysOrOneActionsWaitingWork(t *testing.T) {
	w := newWorld(t)
	v, other := w.signedIn("ann@example.com", "member"), w.key()
	w.policy(nil)
	inParallel(8, 300, func(i int) {
		[]client{other, w.agent, w.agent}[i%3].invoke([]string{"open", "gated"}[i%2], fmt.Sprint(i), nil)
	})
	approved := other.invoke("gated", "approved", nil)
	v.post("/halt", "reason", "Looping").shows(303)
	w.approver.decide("approve", approved, nil).is(200)
	v.get("/halt").shows(200, "Looping", "release 1 send.", "1 ready to go, 150 waiting")

	v.post("/halt/cancel/" + w.agent.get("/auth/identity").text("apiKeyId")).shows(303)
	v.get("/halt").shows(200, "Cancelled 200 requests")
	v.post("/halt/cancel/" + w.operator.get("/actions/gated").text("id")).shows(303)
	v.get("/halt").shows(200, "Cancelled 51 requests", "release 0 sends")
	equal(t, "left", w.approver.get("/approvals?status=pending").total(), 50)
}

// kept returns a form's hidden fields and the values of its one-line fields and ticked boxes, as a browser would send them.
func (p page) kept() (pairs []string) {
	for _, input := range regexp.MustCompile(`<input[^>]*>`).FindAllString(p.body, -1) {
		name, value := regexp.MustCompile(`name="([^"]*)"`).FindStringSubmatch(input), regexp.MustCompile(`value="([^"]*)"`).FindStringSubmatch(input)
		if strings.Contains(input, " checked") {
			pairs = append(pairs, name[1], "on")
		} else if value != nil {
			pairs = append(pairs, name[1], html.UnescapeString(value[1]))
		}
	}
	return pairs
}

func TestAFormThatWasOpenUndoesNobodyElsesChange(t *testing.T) {
	w := newWorld(t)
	admin, path := w.signedIn("ann@example.com", "admin"), "/actions/gated/edit"
	opened := append(admin.get(path).kept(), "adapter.credentialSecret", "RESEND_KEY", "description", "Mine")
	w.operator.call("PATCH", "/actions/gated", object{"enabled": false, "holdSeconds": 30}).is(200)
	admin.post(path, opened...).shows(303)
	w.operator.get("/actions/gated").is(200, "enabled", false, "holdSeconds", 30, "description", "Mine", "requiresApproval", true)
	w.operator.call("PATCH", "/actions/gated", object{"description": "Theirs"}).is(200)
	admin.post(path, opened...).shows(409, `changed “Description” to "Theirs"`, "Mine")

	w.policy(object{"requiredApprovals": 2})
	asked := w.agent.invoke("open", "k", object{"bcc": "eve@example.com"})
	path = "/approvals/" + asked.text("approvalId") + "/edit"
	opened = append(admin.get(path).kept(), "input.text", "Mine")
	w.approver.decide("approve", asked, object{"input": email(nil)}).is(200)
	equal(t, "the bcc is back", strings.Contains(admin.post(path, opened...).shows(200, "Mine").body, "eve@"), false)
}

func TestDeadLettersAndWebhooksInTheConsole(t *testing.T) {
	w := newWorld(t)
	admin, listener := w.signedIn("ann@example.com", "admin"), w.subscribe(object{"eventTypes": []string{"action.succeeded"}}).answers(reply(410, ""))
	w.agent.invoke("open", "<b>k</b>", nil)
	letter, path := w.deadLetters(1).text("0.messageId"), strings.Replace(listener.path, "/events/subscriptions", "/webhooks", 1)
	admin.get("/webhooks").shows(200, "disabled", "1 message could not be delivered", "answered 410", "<b>k</b>")
	equal(t, "a viewer sees the path", strings.Contains(w.signedIn("bob@example.com", "viewer").get("/webhooks").shows(200).body, "/hooks"), false)
	admin.post("/dead-letters", "redeliver", letter).shows(409, "disabled")
	listener.answers(nil)
	admin.post(path+"/edit", append(admin.get(path+"/edit").kept(), "enabled", "on")...).shows(303)
	equal(t, "a new secret", admin.post(path+"/rotate").shownOnce() != listener.secret, true)
	admin.post("/dead-letters").shows(303)
	listener.await(2)
	admin.post(path + "/delete").shows(303)
	admin.get("/webhooks?offset=50").shows(303)
	admin.get("/webhooks").shows(200, "Nobody is listening")
}
