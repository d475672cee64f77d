package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestEveryRouteChecksItsScopeAndEnvironment takes the routes and their scopes
// from the contract, so a new route is covered as soon as it is written there.
func TestEveryRouteChecksItsScopeAndEnvironment(t *testing.T) {
	w := newWorld(t)
	w.subscribe(nil).answers(reply(410, ""))
	limit, asked := w.limit(5, nil), w.agent.invoke("gated", "k", nil)
	letter, policy := w.deadLetters(1), w.policy(nil)
	ours := strings.NewReplacer("/impact-limits/{id}", limit, "{name}", "RESEND_KEY", "{ref}", w.operator.get("/actions/gated").text("id"),
		"/approvals/{id}", "/approvals/"+asked.text("approvalId"), "/invocations/{id}", "/invocations/"+asked.text("id"), "/effects/{id}", "/effects/"+asked.text("effectId"),
		"/events/{id}", "/events/"+w.operator.get("/events").text("0.id"), "{topic}", w.operator.get("/events/topics/anlyon").text("id"),
		"/approval-policies/{id}", policy, "{version}", "1", "/subscriptions/{id}", "/subscriptions/"+letter.text("0.subscriptionId"), "/dlq/{id}", "/dlq/"+letter.text("0.messageId"))
	bodies := map[string]object{
		"createLimit": {"name": "n", "dimension": "emails", "period": "day", "amount": 1},
		"updateLimit": {"amount": 0}, "updateAction": {"enabled": false}, "updatePolicy": {"enabled": false}, "invoke": {"input": email(nil)},
		"resolveEffect": {"outcome": "failed", "reason": "Not in the log."}, "resolveInvocation": {"outcome": "failed", "evidence": "Not in the log."},
		"addEffectNote": {"note": "Looking."}, "requestApproval": {"title": "t"}, "applyConfiguration": {"secrets": []any{}},
	}
	scopes := append(strings.Fields(strings.NewReplacer(`"`, "", ",", " ", "[", "", "]", "").Replace(w.operator.get("/auth/identity").text("scopes"))),
		"actions:invoke", "approvals:decide")
	w.run("environments", "create", "staging").succeeded(t)
	w.run("workspaces", "create", "other").succeeded(t)
	strangers := []client{w.key("--scopes", strings.Join(scopes, ","), "--env", "staging"), w.key("--scopes", strings.Join(scopes, ","), "--workspace", "other")}
	lacking := map[string]client{}
	revision := func() int { return w.count(`SELECT count(*) FROM journal WHERE type NOT LIKE 'key.%'`) }
	before := revision()

	for template, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			path, body := ours.Replace(template), any(nil)
			if given, ok := bodies[operation.OperationID]; ok {
				body = given
			}
			t.Log(method, path)
			w.client("anlyon_live_unknown").call(method, path, body).fails(401, "AUTHENTICATION_FAILED")
			if needs := regexp.MustCompile("Needs `([^`]+)`.*").FindStringSubmatch(operation.Description); needs != nil {
				if _, ok := lacking[needs[0]]; !ok {
					lacking[needs[0]] = w.key("--scopes", strings.Join(slices.DeleteFunc(slices.Clone(scopes), func(s string) bool { return strings.Contains(needs[0], s) }), ","))
				}
				equal(t, "scope", lacking[needs[0]].call(method, path, body).fails(403, "AUTHORIZATION_ERROR").problem("details.requiredScope"), needs[1])
			} else {
				equal(t, "description", operation.Description, "Any key may call this.")
			}
			for _, stranger := range strangers {
				if path != template && method != "PUT" {
					stranger.call(method, path, body).fails(404, "NOT_FOUND")
				} else if strings.HasPrefix(operation.OperationID, "list") && path != "/events/topics" {
					stranger.get(path).is(200, "#", 0)
				}
			}
		}
	}
	equal(t, "changes", revision(), before)
}

func TestEnvironmentsShareNoKeysLimitsHaltsOrSecrets(t *testing.T) {
	w := newWorld(t)
	w.run("environments", "create", "staging").succeeded(t)
	operator, agent := w.key("--role", "operator", "--env", "staging"), w.key("--env", "staging")
	setUp(operator)
	agent.get("/environment").is(200, "slug", "staging", "kind", "staging", "isDefault", false)

	w.limit(1, nil)
	ours := w.agent.with("Idempotency-Key", "i").invoke("open", "k", nil).is(200, "grade", "confirmed")
	w.operator.post("/environment/halt", nil).is(200)
	theirs := agent.with("Idempotency-Key", "i").invoke("open", "k", nil).is(200, "grade", "confirmed")
	sent := w.provider.Emails()
	equal(t, "separate", ours.text("id") != theirs.text("id") && sent[0].IdempotencyKey != sent[1].IdempotencyKey, true)

	w.exec(`UPDATE secrets SET ciphertext = (SELECT ciphertext FROM secrets ORDER BY created_at LIMIT 1)`)
	w.exec(`UPDATE environments SET revision = gen_random_uuid()`)
	if got := agent.invoke("open", "k2", nil); !strings.Contains(got.problem("message"), "cannot be decrypted") {
		t.Errorf("a secret copied from another environment was opened: %s", got.body)
	}
}

func TestRoles(t *testing.T) {
	w := newWorld(t)
	agent := []string{"actions:invoke", "actions:read", "approvals:read", "approvals:write"}
	w.agent.get("/auth/identity").is(200, "credentialType", "api_key", "scopes", agent, "expiresAt", nil)
	w.key().get("/auth/identity").is(200, "scopes", agent)
	w.approver.get("/auth/identity").is(200, "scopes", []string{"actions:read", "approvals:decide", "approvals:read", "events:read", "impact-limits:read", "policies:read"})
	w.key("--role", "operator", "--scopes", "actions:read").get("/auth/identity").is(200, "scopes", []string{"actions:read"})
	w.operator.invoke("open", "k", nil).fails(403, "AUTHORIZATION_ERROR")
	w.operator.decide("approve", w.agent.invoke("gated", "k", nil), nil).fails(403, "AUTHORIZATION_ERROR")
}

func TestKeysRotateExpireAndAreRevoked(t *testing.T) {
	w := newWorld(t)
	identify := func(c client) answer { return c.get("/auth/identity") }
	first := w.client(w.run("keys", "create", "--name", "bot", "--expires-in", "90d").succeeded(t))
	equal(t, "a key alone on standard output", regexp.MustCompile(`^anlyon_live_[A-Za-z0-9_-]{32}$`).MatchString(first.key), true)
	id := identify(first).is(200).says("expiresAt", "Z").text("apiKeyId")

	second := w.client(w.run("keys", "rotate", "bot").succeeded(t))
	identify(first).is(200, "apiKeyId", id)
	third := w.client(w.run("keys", "rotate", id, "--overlap", "0").succeeded(t))
	identify(first).fails(401, "AUTHENTICATION_FAILED")
	identify(second).fails(401, "AUTHENTICATION_FAILED")
	third.invoke("open", "1", nil).is(200, "grade", "confirmed")
	w.run("keys", "revoke", "bot").succeeded(t)
	third.invoke("open", "2", nil).fails(401, "AUTHENTICATION_FAILED")
	equal(t, "journal", w.story(id), "key.created key.rotated key.rotated key.revoked")

	brief := w.client(w.run("keys", "create", "--name", "brief", "--expires-in", "1ms").succeeded(t))
	eventually(t, "the key to expire", func() bool { return identify(brief).status == 401 })
	list := w.run("keys", "list").succeeded(t)
	equal(t, "list", regexp.MustCompile(`(?s)bot +revoked.*brief +expired`).MatchString(list), true)

	w.run("keys", "rotate", "brief").failed(t, "expired")
	w.run("keys", "revoke", "bot").failed(t, "no such key")
	w.run("keys", "create", "--name", "twin").succeeded(t)
	w.run("keys", "create", "--name", "twin").succeeded(t)
	w.run("keys", "revoke", "twin").failed(t, "2 keys are named")
	for naming, flags := range map[string][]string{
		"unknown scope": {"--scopes", "actions:read,actions:fly"}, "scopes is empty": {"--scopes", ""},
		"agent, approver, operator": {"--role", "admin"}, "Use one of: production": {"--env", "prod"}, "has no role": {"--user", "x@example.com"},
		"span of time": {"--expires-in", "soon"}, "is zero": {"--expires-in", "0"},
	} {
		w.run(append([]string{"keys", "create", "--name", "n"}, flags...)...).failed(t, naming)
	}
}
