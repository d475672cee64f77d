package tests

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"anlyond/internal/standin"
	"anlyond/internal/vault"
)

func (w *world) doctor(env ...string) outcome {
	w.t.Helper()
	return command(w.t, append(w.env, env...), "doctor")
}

func TestTheDoctorTriesEachCredentialAndSendsNothing(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.notesSecret()
	w.declare("note", nil).is(201)
	before := w.journalLength()
	sound := w.doctor().ends(t, 0, "ok       root key", "ok       clock: The database's agrees with api.resend.com's",
		"ok       production: gated, open: Its Resend key has full access", "is a test key of acct_standin", "production: note: Any secrets open")
	equal(t, "reads of Resend for two actions alike", w.provider.gets.Load(), 1)
	equal(t, "entries", w.journalLength(), before)
	equal(t, "findings as JSON", int(gjson.Get(w.run("doctor", "--json").succeeded(t), "#").Int()), strings.Count(sound.stdout, "\n"))

	for name, domain := range map[string]string{"unverified": "new.example.com", "foreign": "example.org"} {
		w.operator.post("/actions", object{"name": name, "adapter": merge(adapter(), object{"config": object{"domain": domain}})}).is(201)
	}
	w.operator.post("/actions", object{"name": "elsewhere", "adapter": refundAdapter(object{"account": "acct_other"})}).is(201)
	w.operator.call("DELETE", "/secrets/NOTES_KEY", nil).is(200)
	w.doctor().ends(t, 1, "fault    production: unverified: new.example.com is not verified", "fault    production: foreign: example.org is not a domain",
		`fault    production: elsewhere: Its Stripe key belongs to the account "acct_standin"`, "fault    production: note: The secret NOTES_KEY does not exist")
	for _, name := range []string{"unverified", "foreign", "elsewhere", "note"} {
		w.operator.call("PATCH", "/actions/"+name, object{"enabled": false}).is(200)
	}

	putSecret(w.operator, standin.SendingOnlyPrefix+"value", "api.resend.com")
	w.operator.post("/environment/halt", nil).is(200)
	w.doctor().ends(t, 0, "warning  production: gated, open: Its Resend key is sending-only", "warning  production: It is halted")

	putSecret(w.operator, resendKey, "api.resend.com")
	w.provider.reads(reply(403, `{"name": "invalid_api_key", "message": "\u001b[2J`+resendKey+` is wrong"}`, "Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)))
	w.stripe.reads(outage)
	refused := w.doctor().ends(t, 1, "Resend refuses its key", "fault    clock: The database's is ", "It could not be checked, as Stripe answered")
	if strings.Contains(refused.stdout, resendKey) || strings.Contains(refused.stdout, "\x1b") {
		t.Errorf("%q", refused.stdout)
	}
	equal(t, "writes", w.provider.posts.Load()+w.stripe.posts.Load()+w.notes.posts.Load()+w.notes.gets.Load(), 0)

	w.doctor("ANLYON_ROOT_KEY="+vault.GenerateRootKey()).ends(t, 1, "fault    root key")
	w.doctor("ANLYON_ROOT_KEY=").ends(t, 1, "fault    root key: ANLYON_ROOT_KEY is not set")
	w.doctor("ANLYON_DATABASE_URL="+databaseURL("absent")).ends(t, 1, "fault    database", "absent")
	w.doctor("ANLYON_DATABASE_DIRECT_URL="+databaseURL("postgres")).ends(t, 1, "fault    database: LISTEN hears nothing")
	w.doctor("PGOPTIONS=-c default_transaction_read_only=on").ends(t, 1, "It is read-only", "ok       root key")
}

func TestTheDoctorMakesAndMigratesNothing(t *testing.T) {
	w := emptyWorld(t, "template0")
	w.doctor().ends(t, 0, "warning  schema: It is at 0")
	equal(t, "tables", w.count(`SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`), 0)

	dir := filepath.Join(t.TempDir(), "data")
	w.doctor("ANLYON_DATABASE_URL=", "ANLYON_DATA_DIR="+dir).ends(t, 1, "holds no database")
	if _, err := os.Stat(dir); err == nil {
		t.Error("it made a data directory")
	}

	w.run("environments", "list").succeeded(t)
	w.doctor().ends(t, 0, "will be the database's once a server starts")
	equal(t, "root keys", w.count(`SELECT count(*) FROM root_key`), 0)
}
