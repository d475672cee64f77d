package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
)

const (
	signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	deployedKey   = "re_TheDeployedValue"
)

// run runs a command with the client's key, and with no way to the database.
func (c client) run(args ...string) outcome {
	c.t.Helper()
	return command(c.t, []string{"ANLYON_BASE_URL=" + c.url, "ANLYON_API_KEY=" + c.key, "RESEND_API_KEY=" + deployedKey, "OTHER=re_AnotherValue", "SIGNING=" + signingSecret}, args...)
}

func (c client) withFile(verb, content string, flags ...string) outcome {
	c.t.Helper()
	return c.run(append([]string{verb, "-f", written(c.t, "anlyon.yaml", content)}, flags...)...)
}

func written(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// ends checks the exit code, and that each fragment is printed.
func (o outcome) ends(t testing.TB, code int, fragments ...string) outcome {
	t.Helper()
	for _, fragment := range append(fragments, "") {
		if o.code != code || !strings.Contains(o.stdout+o.stderr, fragment) {
			t.Errorf("want exit code %d and %q, got %d:\n%s%s", code, fragment, o.code, o.stdout, o.stderr)
			break
		}
	}
	return o
}

func exampleFile() string { return string(must(os.ReadFile("testdata/anlyon.yaml"))) }

func bareWorld(t *testing.T) *world {
	w := emptyWorld(t, "migrated")
	w.server = w.serve()
	w.agent, w.approver, w.operator = w.key("--role", "agent"), w.key("--role", "approver"), w.key("--role", "operator")
	return w
}

func (w *world) journalLength() int { return w.count(`SELECT count(*) FROM journal`) }

func TestApplySetsUpAnEnvironmentAndCanBeRunTwice(t *testing.T) {
	w := bareWorld(t)
	hooks := w.subscribe(nil)
	url := w.operator.get("/events/topics/anlyon/subscriptions").text("0.url")
	file := exampleFile() + "subscriptions:\n  - url: " + url + "\n    eventTypes: [action.succeeded]\n    secret: {env: SIGNING}\n"

	before := w.journalLength()
	planned := w.operator.withFile("plan", file, "--check").ends(t, 3, "create action \"send-email\"\n", "  + amount: 200\n", "~ secret: changes", "4 to create, 1 to change, 0 to delete")
	equal(t, "entries after a plan", w.journalLength(), before)
	applied := w.operator.withFile("apply", file).ends(t, 0, "Applied to production: 4 created, 1 changed, 0 deleted")
	equal(t, "the diff", strings.Split(applied.stdout, "Applied")[0], strings.Split(planned.stdout, "Plan for")[0])

	before = w.journalLength()
	equal(t, "again", w.operator.withFile("apply", file, "--prune").succeeded(t), "Nothing to change in production.")
	w.operator.withFile("plan", file, "--check").ends(t, 0)
	equal(t, "entries after a second apply", w.journalLength(), before)

	w.agent.invoke("send-email", "outside", nil).is(202)
	w.agent.invoke("send-email", "inside", object{"to": "bo@staff.example.com"}).is(200, "grade", "confirmed")
	equal(t, "the key that was sent", w.provider.Emails()[0].APIKey, deployedKey)
	heard := hooks.await(1)[0]
	if err := must(standardwebhooks.NewWebhook(signingSecret)).Verify([]byte(heard.body), heard.header); err != nil {
		t.Error(err)
	}

	changed := strings.NewReplacer("amount: 200", "amount: 300", "env: RESEND_API_KEY", "env: OTHER", "    requiresApproval: true\n", "").Replace(file)
	shown := w.operator.withFile("apply", changed).ends(t, 0, "  - amount: 200\n  + amount: 300\n", "  - requiresApproval: true\n  + requiresApproval: false\n", "~ value: changes")
	w.operator.get("/impact-limits").is(200, "0.limit", 300, "0.consumed", 1, "#", 1)
	w.operator.get("/actions/send-email/versions").is(200, "#.version", []int{1, 2})
	everything := planned.stdout + applied.stdout + shown.stdout + w.operator.run("export").succeeded(t) + w.operator.withFile("plan", file, "--json").succeeded(t) + w.server.log()
	if leak := regexp.MustCompile(deployedKey + "|re_AnotherValue|whsec_").FindString(everything); leak != "" {
		t.Errorf("%s was shown", leak)
	}
}

func TestAMistakeInAFileNamesItsLineAndChangesNothing(t *testing.T) {
	w := bareWorld(t)
	before := w.journalLength()
	for _, c := range []struct{ from, to, want string }{
		{"    value: {env: RESEND_API_KEY}\n", "", ":3: value is missing"},
		{"[api.resend.com]", "[api.example.com]", ":13: The secret RESEND_KEY may not go to api.resend.com"},
		{"requiresApproval: true", "requireApproval: true", ":10: requireApproval is not a field"},
		{"requiresApproval: true", "requiresApproval:", ":10: A field or an item here has no value"},
		{`recipients.all(r, r.endsWith("@staff.example.com"))`, "null", ":29: condition is null"},
		{"requiresApproval: true", "requiresApproval: yes", ":10: requiresApproval has the wrong type. Give true or false"},
		{"[support@mail.example.com]", "\n          - a@mail.example.com\n          - b@example.org", ":18: adapter.config.fromAddresses[1] is not on"},
		{"limits:", "limit:", ":18: limit is not a field"},
		{"limits:\n", "limits:\n  - just words\n", ":19: This entry is not an object"},
		{"    actionName: send-email", "    actionName: send-mail", `:20: actionName "send-mail" is not the name of an action`},
		{"dimension: emails", "dimension: mails", ":21: dimension is not counted by the action. Use one of: emails"},
		{"    period: day\n", "    period: day\n  - {name: emails a day, dimension: emails, amount: 1, period: hour}\n", ":24: This limit is listed twice"},
		{"r.endsWith", "r.endswith", ":29: condition"},
		{"auto_approve\n", "auto_approve\nsubscriptions:\n  - url: https://example.com/hook\n", ":32: secret is missing"},
		{"# anlyond plan, and then anlyond apply.", "environment: staging", `:1: This is for the environment "staging", and the key is for "production"`},
	} {
		w.operator.withFile("apply", strings.Replace(exampleFile(), c.from, c.to, 1)).ends(t, 2, "anlyon.yaml"+c.want)
	}
	equal(t, "entries", w.journalLength(), before)

	w.agent.withFile("plan", exampleFile()).ends(t, 6, "secrets:write")
	w.agent.run("export").ends(t, 6)
	ungoverning := w.key("--scopes", "actions:write,actions:read,secrets:read")
	ungoverning.withFile("apply", "actions: []", "--prune").ends(t, 6, "actions:govern")
	w.key("--scopes", "impact-limits:read,impact-limits:write").withFile("apply", "limits: [{name: cap, dimension: emails, amount: 1, period: day}]").ends(t, 0, "1 created")
}

func TestApplyDeletesOnlyWhenAskedAndNothingThatIsNeeded(t *testing.T) {
	w := newWorld(t)
	w.limit(5, object{"actionName": "open"})
	w.policy(object{"name": "ask", "matchActionName": "gated"})
	w.subscribe(nil)

	w.operator.withFile("apply", "actions: []\nlimits: []\n").ends(t, 0, `These actions are not listed, and stay unless you prune: "gated", "open".`, "Nothing to change")
	w.operator.withFile("apply", "secrets: []", "--prune").ends(t, 2, `delete the secret "RESEND_KEY", which the action "gated" names`)
	w.operator.withFile("apply", "actions: []\npolicies: []", "--prune").ends(t, 2, `delete the action "open", which the limit "cap" names`)
	w.operator.withFile("apply", "actions: []\nlimits: []", "--prune").ends(t, 2, `delete the action "gated", which the policy "ask" names`)
	w.operator.withFile("apply", "secrets: [{name: RESEND_KEY, value: {env: OTHER}, allowedHosts: [example.com]}]").ends(t, 2, `This would stop the action "gated"`)
	// A new limit would forget what is spent.
	w.operator.withFile("apply", "limits: [{name: cap, actionName: open, dimension: emails, amount: 5, period: day}]", "--prune").ends(t, 2, "only its amount can change")

	w.operator.withFile("apply", "actions: []\nlimits: []\npolicies: []\nsubscriptions:\n", "--prune").ends(t, 0, "0 created, 0 changed, 5 deleted")
	w.operator.get("/configuration").is(200, "secrets.#", 1, "actions.#", 0, "limits.#", 0, "policies.#", 0, "subscriptions.#", 0)
}

func TestApplyLoosensNothingInPassing(t *testing.T) {
	w := bareWorld(t)
	w.operator.withFile("apply", exampleFile()).succeeded(t)

	w.operator.withFile("apply", "secrets: [{name: RESEND_KEY, allowedHosts: [api.resend.com, example.com]}]").ends(t, 2, "value is needed to change where a secret may go")
	w.operator.withFile("apply", "secrets: [{name: RESEND_KEY, allowedHosts: [api.resend.com], allowedPlacements: [header, url]}]").ends(t, 2, "value is needed")
	w.operator.post("/configuration/apply", object{"secrets": []object{{"name": "RESEND_KEY", "value": "", "allowedHosts": []string{"api.resend.com"}}}}).fails(400, "VALIDATION_ERROR")

	// Listed first, and tried second.
	denial := strings.Replace(exampleFile(), "policies:\n", "policies:\n  - {name: never, matchKind: action, matchActionName: send-email, effect: auto_deny}\n", 1)
	w.operator.withFile("apply", denial).ends(t, 2, `priority is the same as that of "never"`)

	w.operator.call("PATCH", "/actions/send-email", object{"enabled": false}).is(200)
	w.operator.call("PATCH", "/approval-policies/"+w.operator.get("/approval-policies").text("0.id"), object{"enabled": false}).is(200)
	w.operator.withFile("apply", exampleFile()).ends(t, 0, `The action "send-email" is disabled`, `The policy "Our own people" is disabled`, "Nothing to change")
	w.operator.withFile("apply", strings.Replace(exampleFile(), "    requiresApproval", "    enabled: true\n    requiresApproval", 1)).ends(t, 0, "- enabled: false")
	w.agent.invoke("send-email", "k", object{"to": "bo@staff.example.com"}).is(202)
}

func TestApplyLetsNoActionSlipPastALimitOrAPolicy(t *testing.T) {
	w := bareWorld(t)
	pay := func(fields string) string {
		return "actions: [{name: pay, urlTemplate: 'https://example.com/'" + fields + "}]\n"
	}
	costing := func(unit string) string {
		return ", impact: {dimension: money, unit: " + unit + ", amount: '1', bound: exact}"
	}
	const taking, slips = ", inputSchema: {type: object, additionalProperties: false, properties: {kind: {type: string}}}", `The limit "cap" would not cap this action`

	early := w.limit(1, object{"actionName": "pay"})
	w.operator.withFile("apply", pay("")).ends(t, 2, slips)
	w.operator.call("DELETE", early, nil).is(200)
	w.operator.withFile("apply", pay(costing("eur"))+"limits: [{name: cap, actionName: pay, dimension: money, currency: jpy, amount: 1, period: day}]").ends(t, 2, "currency is not the action's")
	w.operator.withFile("plan", "limits: [{name: cap, dimension: emials, amount: 1, period: day}]").ends(t, 0, "caps nothing yet")

	w.operator.withFile("apply", pay(costing("eur")+taking)+"limits: [{name: cap, dimension: money, currency: eur, amount: 1, period: day}]\n"+
		"policies: [{name: no wires, matchKind: action, matchActionName: pay, conditions: {kind: wire}, effect: auto_deny}]").succeeded(t)
	w.operator.withFile("apply", pay(taking)).ends(t, 2, slips)
	w.operator.withFile("apply", pay(costing("usd")+taking)).ends(t, 2, slips)
	w.operator.withFile("apply", pay(costing("eur")+strings.Replace(taking, "kind", "type", 1))).ends(t, 2, `The policy "no wires" would not fit`)
}

func TestApplyDoesNotGuessAmongThingsOfOneName(t *testing.T) {
	w := bareWorld(t)
	w.limit(1, nil)
	w.limit(2, nil)
	limit := func(amount string) string {
		return "  - {name: cap, dimension: emails, period: total, amount: " + amount + "}\n"
	}
	w.operator.withFile("apply", "limits:\n"+limit("2"), "--prune").ends(t, 2, "cannot tell them apart")
	w.operator.withFile("apply", "limits:\n"+limit("2")+limit("1")).ends(t, 2, "cannot tell them apart")
	w.operator.withFile("apply", "limits:\n"+strings.Repeat(limit("1"), 1001)).ends(t, 2, "at most 1000")
}

func TestAnExportChangesNothingAndCopiesAnEnvironment(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.notesSecret()
	w.declare("note", object{"description": "No: \"really\"\n\u202e#1", "holdSeconds": 5, "approvalExpiresInSeconds": 60, "enabled": false,
		"bodyTemplate": object{"text": "{{input.text}}", "id": 1<<62 + 1, "zip": "01234", "yes": "no", "none": nil, "empty": object{}}}).is(201)
	w.limit(5, object{"name": "weekly", "period": "week", "timezone": "Europe/Berlin", "per": "recipient", "resourcePrefix": "resend:"})
	w.limit(7, nil) // of the same name as the refunds'
	w.person("ann@example.com")
	w.policy(object{"name": "b", "approvers": []string{"ann@example.com"}, "condition": "!has(input.cc)"})
	w.policy(object{"name": "a", "matchActionName": nil, "effect": "auto_deny", "acknowledgeBroadScope": true, "enabled": false, "priority": 0})
	w.operator.post("/approval-policies", raw(`{"name": "c", "matchKind": "custom", "minAmount": 0.5, "matchTags": ["x"], "conditions": {"z": 1, "a": "2"}}`)).is(201)
	w.subscribe(object{"headers": object{"X-Team": "private"}, "eventTypes": []string{"action.*"}})

	exported := w.operator.run("export").succeeded(t) + "\n"
	equal(t, "plan", w.operator.withFile("plan", exported, "--prune").succeeded(t), "Nothing to change in production.")
	if strings.Contains(exported, "private") || strings.Contains(exported, "\u202e") {
		t.Errorf("the export shows too much:\n%s", exported)
	}

	w.run("environments", "create", "staging").succeeded(t)
	w.run("users", "create", "ann@example.com", "--role", "approver", "--env", "staging").succeeded(t)
	staging := w.key("--role", "operator", "--env", "staging")
	wanted := gjson.Parse(w.operator.run("export", "--json").succeeded(t)).Get("@ugly").Raw
	wanted = strings.NewReplacer(`"production"`, `"staging"`, `"[redacted]"`, `"private"`, `"name":"cap","dimension":"money"`, `"name":"cap 2","dimension":"money"`,
		`{"url":"http://127`, `{"secret":"`+signingSecret+`","url":"http://127`, `{"name":"RESEND_KEY"`, `{"value":"`+resendKey+`","name":"RESEND_KEY"`,
		`{"name":"STRIPE_KEY"`, `{"value":"sk_test_x","name":"STRIPE_KEY"`, `{"name":"NOTES_KEY"`, `{"value":"x","name":"NOTES_KEY"`).Replace(wanted)
	staging.post("/configuration/apply", raw(wanted)).is(200)
	equal(t, "the copy", strings.NewReplacer("staging", "production", "cap 2", "cap").Replace(staging.run("export").stdout), exported)
}

func TestTheFileInTheDocsApplies(t *testing.T) {
	w := bareWorld(t)
	file := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/configuration.md")))[1]
	w.operator.withFile("apply", string(file)).ends(t, 0, "5 created")
}
