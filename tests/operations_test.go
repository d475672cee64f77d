package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	contract "anlyond/api"
)

func TestDevEndsInAConfirmedEmailByFollowingWhatItPrints(t *testing.T) {
	t.Parallel()
	dev := launch(t, []string{"ANLYON_DATABASE_URL=postgres://must-not-be-used.invalid"}, "dev")
	dataDir := dev.await(`--data-dir (\S+)\nCtrl-C`)
	steps := strings.Join(regexp.MustCompile(`(?m)^  \S.*$`).FindAllString(dev.log(), -1), "\n")
	output, err := exec.Command("sh", "-ec", steps).CombinedOutput()
	if !regexp.MustCompile(`(?s)"subject": "Your order has shipped".*"status": "approved".*"grade": "confirmed"`).Match(output) {
		t.Errorf("%v: %s", err, output)
	}
	dev.await("No real email was sent")
	command(t, nil, "keys", "list", "--data-dir", dataDir).succeeded(t)

	equal(t, "exit code", dev.stop(), 0)
	_, err = os.Stat(dataDir)
	equal(t, "the database is deleted", os.IsNotExist(err), true)
	command(t, nil, "dev", "--listen", ":0").failed(t, "loopback only")
}

func TestServeKeepsAnEmbeddedDatabaseAndItsRootKey(t *testing.T) {
	w := emptyWorld(t, "migrated")
	// Not t.TempDir: as root, the account that runs Postgres could not enter its parent.
	dir, err := os.MkdirTemp("", "anlyond-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w.env = []string{"ANLYON_DATA_DIR=" + dir, "ANLYON_CONNECT_TO=api.resend.com=" + w.provider.URL}
	// As a script might, with commands before the server and beside it as it starts.
	early := w.run("keys", "create", "--name", "early").succeeded(t)
	beside := []*process{launch(t, w.env, "keys", "list"), launch(t, w.env, "keys", "list")}
	w.populate()
	for _, listing := range beside {
		listing.await("early")
	}
	w.run("serve").failed(t, "another anlyond is using the data directory")
	asked := w.client(early).invoke("gated", "k", nil).is(202)

	w.server.kill()
	w.server = w.serve()
	w.approver.at(w.server).decide("approve", asked, nil).is(200, "invocation.grade", "confirmed")
	equal(t, "exit code", w.server.stop(), 0)

	rootKey := filepath.Join(dir, "root-key")
	if info, err := os.Stat(rootKey); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the root key must be private: %v, %v", info, err)
	}
	_ = os.Remove(rootKey)
	w.run("serve").failed(t, "root-key is missing")
}

func TestReplicasMigrateAnEmptyDatabaseTogether(t *testing.T) {
	w := emptyWorld(t, "template0")
	for _, starting := range []*process{launch(t, w.env, "serve"), launch(t, w.env, "serve"), launch(t, w.env, "serve")} {
		equal(t, "readyz", fetch(t, starting.ready().url+"/readyz"), "200 OK\nready\n")
	}
	equal(t, "environments", regexp.MustCompile(`^ID.*\n\S+ +production +production +running$`).MatchString(w.run("environments", "list").succeeded(t)), true)
}

func TestSettings(t *testing.T) {
	w := emptyWorld(t, "migrated")
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "setting")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	rootKey := strings.TrimPrefix(w.env[1], "ANLYON_ROOT_KEY=")
	utf16 := "\xff\xfe" + strings.Join(strings.Split(rootKey+"\r\n", ""), "\x00") + "\x00"
	w.serve().stop()
	w.serve("ANLYON_ROOT_KEY=", "ANLYON_ROOT_KEY_FILE="+file(utf16), "ANLYON_DATABASE_DIRECT_URL="+w.dbURL,
		"ANLYON_DATABASE_URL=", "ANLYON_DATABASE_URL_FILE="+file("\uFEFF"+w.dbURL+"\r\n"), "ANLYON_EGRESS_ALLOW=10.0.0.0/8, fd00::/8,")

	for setting, naming := range map[string]string{
		"ANLYON_ROOT_KEY_FILE=" + file(rootKey):         "both set",
		"ANLYON_DATABASE_DIRECT_URL_FILE=" + file("\n"): "is empty",
		"ANLYON_CONNECT_TO=api.resend.com":              "ANLYON_CONNECT_TO",
		"ANLYON_EGRESS_ALLOW=10.0.0.1":                  "ANLYON_EGRESS_ALLOW",
		"ANLYON_LISTEN=4000":                            "ANLYON_LISTEN",
		"ANLYON_LISTEN=":                                "ANLYON_LISTEN",
		"ANLYON_DATABASE_URL=postgres://u:hunter2/x@h":  "database URL is not valid",
	} {
		got := command(t, append(w.env, setting), "serve")
		got.failed(t, naming)
		equal(t, "a password in the message", strings.Contains(got.stderr, "hunter2"), false)
	}
}

func TestTheContractAndRequestIDs(t *testing.T) {
	w := newWorld(t)
	equal(t, "the contract is served", fetch(t, w.server.url+"/openapi.yaml") == "200 OK\n"+string(contract.OpenAPI), true)
	got := w.agent.with("X-Request-Id", "trace-1").invoke("open", "k", nil)
	equal(t, "request id", got.header.Get("X-Request-Id"), "trace-1")
	w.server.await(`"request_id":"trace-1".*"invocation":"` + got.text("id") + `","route":"POST /api/v2/actions/{ref}/invoke","status":200`)

	failed := w.agent.with("X-Request-Id", "not valid").get("/secrets")
	id := failed.header.Get("X-Request-Id")
	equal(t, "a fresh request id", regexp.MustCompile(`^req_[0-9a-f]{32}$`).MatchString(id) && strings.Contains(failed.body, id), true)
	equal(t, "times", regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(got.text("createdAt")), true)
}

func TestTheJournalCannotBeRewritten(t *testing.T) {
	w := newWorld(t)
	for _, sql := range []string{`UPDATE journal SET type = 'x'`, `DELETE FROM journal`, `TRUNCATE journal`, `DELETE FROM evidence`} {
		if _, err := w.db.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	equal(t, "entries after the sixth", strings.Count(w.run("journal", "--after", "6").stdout, "\n"), 1)
}

// The plans of a send are made while the tables are empty, and must stay good as they fill.
func TestASendReadsAFixedNumberOfRows(t *testing.T) {
	w := newWorld(t)
	w.limit(5, object{"per": "recipient"})
	const sends = 400
	w.exec(`ALTER TABLE approvals SET (autovacuum_enabled = off)`) // fresh statistics on a tiny table rightly favour a scan
	inParallel(8, sends, func(i int) {
		agent := w.agent.with("Idempotency-Key", fmt.Sprint(i))
		w.approver.decide("approve", agent.invoke("gated", fmt.Sprint(i), object{"to": addresses(i, 1)}), nil).is(200)
	})
	w.server.stop() // its connections report their statistics as they close
	eventually(t, "the statistics", func() bool {
		return w.count(`SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'approvals'`) == sends
	})
	for _, table := range []string{"invocations", "approvals", "idempotency_keys", "limit_counters", "journal"} {
		if read := w.count(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = $1`, table); read > 40*sends {
			t.Errorf("%d sends read %d rows of %s", sends, read, table)
		}
	}
}
