package tests

import (
	"context"
	"crypto/rand"
	"maps"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"anlyond/internal/vault"
)

const resendKey = "re_S3cr3tValueOfTheTests"

// A world is one test's database, provider and server, with a key for each
// role, a secret, and two actions: "gated" needs approval and "open" does not.
type world struct {
	t        testing.TB
	dbURL    string
	db       *pgxpool.Pool
	env      []string
	server   *process
	provider *provider
	stripe   *stripeProvider
	notes    *notesProvider

	agent, approver, operator client
}

// emptyWorld has a database made from a template, and nothing running.
func emptyWorld(t testing.TB, template string) *world {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := cluster.Exec(t.Context(), "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, dbURL: databaseURL(name)}
	var err error
	if w.db, err = pgxpool.New(context.Background(), w.dbURL); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.db.Close)
	w.env = []string{
		"ANLYON_DATABASE_URL=" + w.dbURL,
		"ANLYON_ROOT_KEY=" + vault.GenerateRootKey(),
		w.standIns(),
		"ANLYON_EGRESS_ALLOW=127.0.0.1/32", // for subscribers
	}
	return w
}

func newWorld(t testing.TB) *world {
	t.Helper()
	return emptyWorld(t, "migrated").populate()
}

// populate starts the server, with any further settings, and sets it up.
func (w *world) populate(env ...string) *world {
	w.t.Helper()
	w.server = w.serve(env...)
	w.agent, w.approver, w.operator = w.key("--role", "agent"), w.key("--role", "approver"), w.key("--role", "operator")
	setUp(w.operator)
	return w
}

func setUp(operator client) {
	operator.t.Helper()
	putSecret(operator, resendKey, "api.resend.com")
	operator.post("/actions", action("gated", object{"requiresApproval": true})).is(201)
	operator.post("/actions", action("open", nil)).is(201)
}

func putSecret(operator client, value, host string) {
	operator.t.Helper()
	operator.call("PUT", "/secrets/RESEND_KEY", object{"value": value, "allowedHosts": []string{host}}).is(200)
}

func (w *world) serve(env ...string) *process {
	w.t.Helper()
	return launch(w.t, append(w.env, env...), "serve").ready()
}

func (w *world) run(args ...string) outcome {
	w.t.Helper()
	return command(w.t, w.env, args...)
}

func (w *world) key(flags ...string) client {
	w.t.Helper()
	return w.client(w.run(append([]string{"keys", "create", "--name", "key-" + rand.Text()}, flags...)...).succeeded(w.t))
}

func (w *world) client(key string) client { return client{t: w.t, url: w.server.url, key: key} }

func (w *world) exec(sql string, args ...any) {
	w.t.Helper()
	if _, err := w.db.Exec(w.t.Context(), sql, args...); err != nil {
		w.t.Fatal(err)
	}
}

// rewrite is exec for rows that a replica may remember.
func (w *world) rewrite(sql string) {
	w.t.Helper()
	w.exec(sql + `; UPDATE environments SET revision = gen_random_uuid()`)
}

func (w *world) count(sql string, args ...any) (n int) {
	w.t.Helper()
	if err := w.db.QueryRow(w.t.Context(), sql, args...).Scan(&n); err != nil {
		w.t.Fatal(err)
	}
	return n
}

// limit creates a limit on emails, over all time unless fields say otherwise, and returns its path.
func (w *world) limit(amount int, fields object) string {
	w.t.Helper()
	body := merge(object{"name": "cap", "dimension": "emails", "period": "total", "amount": amount}, fields)
	return "/impact-limits/" + w.operator.post("/impact-limits", body).is(201).text("id")
}

// policy creates one that asks for an approval of the action "open" unless fields say otherwise, and returns its path.
func (w *world) policy(fields object) string {
	w.t.Helper()
	body := merge(object{"name": rand.Text(), "matchKind": "action", "matchActionName": "open"}, fields)
	return "/approval-policies/" + w.operator.post("/approval-policies", body).is(201).text("id")
}

// person adds an approver, and returns a key of theirs.
func (w *world) person(email string) client {
	w.t.Helper()
	w.run("users", "create", email, "--role", "approver").succeeded(w.t)
	return w.key("--role", "approver", "--user", email)
}

// graded waits for an invocation to have a grade, and returns it.
func (w *world) graded(id, grade string) (latest answer) {
	w.t.Helper()
	eventually(w.t, id+" to be "+grade, func() bool {
		latest = w.operator.get("/actions/invocations/" + id)
		return latest.text("grade") == grade
	})
	return latest
}

func (w *world) effect(invocation answer) answer {
	w.t.Helper()
	return w.operator.get("/actions/effects/" + invocation.text("effectId"))
}

// story returns the types of the journal's entries about one subject.
func (w *world) story(subject string) string {
	w.t.Helper()
	var types []string
	gjson.ForEachLine(w.run("journal").succeeded(w.t), func(entry gjson.Result) bool {
		if entry.Get("subject").String() == subject {
			types = append(types, entry.Get("type").String())
		}
		return true
	})
	return strings.Join(types, " ")
}

func (w *world) sent(want int) {
	w.t.Helper()
	equal(w.t, "emails at the provider", len(w.provider.Emails()), want)
}

func action(name string, fields object) object {
	return merge(object{"name": name, "adapter": adapter("support@mail.example.com")}, fields)
}

func adapter(senders ...string) object {
	return object{
		"type": "resend.email_send", "credentialSecret": "RESEND_KEY",
		"config": object{"domain": "mail.example.com", "fromAddresses": senders},
	}
}

func email(fields object) object {
	return merge(object{"from": "Support <support@mail.example.com>", "to": []string{"ann@example.com"}, "subject": "Your ticket", "text": "Hello"}, fields)
}

func merge(base, fields object) object {
	maps.Copy(base, fields)
	return base
}

func (c client) invoke(action, operationKey string, fields object) answer {
	c.t.Helper()
	return c.post("/actions/"+action+"/invoke", object{"operationKey": operationKey, "input": email(fields)})
}

func (c client) decide(verb string, pending answer, body any) answer {
	c.t.Helper()
	return c.post("/approvals/"+pending.text("approvalId")+"/"+verb, body)
}
