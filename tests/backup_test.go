package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"anlyond/internal/localpg"
	"anlyond/internal/vault"
)

// documented returns the commands under a heading of docs/backup.md: those that back up, and those that restore.
func documented(t *testing.T, heading string) (backUp, restore string) {
	_, section, _ := strings.Cut(string(must(os.ReadFile("../docs/backup.md"))), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	if len(blocks) != 2 {
		t.Fatalf("%s has %d blocks of commands", heading, len(blocks))
	}
	return blocks[0][1], blocks[1][1]
}

// shell runs commands in dir, and takes up the settings that they leave.
func (w *world) shell(dir, commands string) {
	w.t.Helper()
	sh := exec.Command("sh", "-ec", commands+"env")
	sh.Dir, sh.Env = dir, cleanEnv(append(w.env, "PATH="+filepath.Dir(binary)+":"+pgBinaries+":"+os.Getenv("PATH"))...)
	output, err := sh.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
	w.env = append(w.env, regexp.MustCompile(`(?m)^ANLYON_.*$`).FindAllString(string(output), -1)...)
}

// survivesRestore backs up under load, goes on, and then goes back. The provider does not deduplicate, so a second send shows.
func (w *world) survivesRestore(backUp, restore func()) {
	t := w.t
	subscriber := w.subscribe(object{"eventTypes": []string{"environment.restored"}})
	done, approvedLater := w.agent.invoke("open", "done", nil).is(200, "grade", "confirmed"), w.agent.invoke("gated", "approved later", nil).is(202)
	receipt := gjson.Get(w.effect(done).body, "data").Value()
	load := w.keepSending(w.server)
	before := int(load.asked.Load()) - 2 // which may be in flight
	backUp()
	load.more().stop()
	w.approver.decide("approve", approvedLater, nil).is(200, "invocation.grade", "confirmed")
	w.server.stop()
	sent := len(w.provider.Emails())

	restore()
	w.restart()
	equal(t, "signed with the same secret", subscriber.await(1)[0].signedWith(subscriber.secret), true)
	eventually(t, "all that was open to be found", func() bool { return w.agent.get("/actions/effects?unresolved=true").total() == 0 })
	w.operator.post("/environment/resume", nil).is(200)
	w.effect(done).is(200, "@this", receipt)
	w.agent.invoke("gated", "approved later", nil).is(200, "id", approvedLater.text("id"), "grade", "confirmed")
	w.agent.invoke("open", "done", object{"text": "Other words"}).fails(409, "OPERATION_KEY_REUSE")
	kept := w.agent.get("/actions/open/invocations?limit=100")
	if kept.total() <= before || kept.total() >= sent-1 {
		t.Errorf("the backup has %d sends, of %d before it and %d in all", kept.total(), before, sent)
	}
	for _, one := range gjson.Get(kept.body, "data").Array() {
		w.agent.invoke("open", one.Get("operationKey").String(), nil).is(200, "id", one.Get("id").String(), "status", "succeeded")
	}
	w.sent(sent)
	w.agent.invoke("open", "new", nil).is(200, "grade", "confirmed")
	equal(t, "the secret", w.provider.Emails()[sent].APIKey, resendKey)
}

func TestTheDocumentedBackupOfYourOwnPostgres(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	backUp, restore := documented(t, "Your own Postgres")
	w.run("backup", dir).failed(t, "pg_dump")
	w.env = append(w.env, "RESTORED_URL="+databaseURL("anlyond_restored"))
	must(cluster.Exec(t.Context(), `DROP DATABASE IF EXISTS anlyond_restored`))
	w.survivesRestore(func() { w.shell(dir, "umask 022\n"+backUp) }, func() { w.shell(dir, restore) })
	equal(t, "the dump's mode", must(os.Stat(filepath.Join(dir, "anlyond.dump"))).Mode(), 0o600)
}

func TestTheDocumentedBackupOfTheEmbeddedDatabase(t *testing.T) {
	w, dataDir := embeddedWorld(t)
	dir := filepath.Dir(dataDir)
	backUp, restore := documented(t, "The embedded database")
	w.run("restored").failed(t, "holds no database")
	w.populate().survivesRestore(func() { w.shell(dir, backUp) }, func() {
		w.run("backup", filepath.Join(dir, "anlyond-backup")).failed(t, "exists already")
		w.run("serve", "--data-dir", filepath.Join(dir, "anlyond-backup")).failed(t, "run `anlyond restored`")
		must(os.Stat(filepath.Join(dir, "anlyond-backup/postgres/backup_label"))) // which Postgres takes away as it starts
		must(0, os.RemoveAll(dataDir))
		w.shell(dir, restore)
	})
}

func TestABackupLeavesItsSourceAsItWasAndSaysWhatItLacks(t *testing.T) {
	w, dataDir := embeddedWorld(t)
	to, keyFile := filepath.Join(filepath.Dir(dataDir), "backup"), filepath.Join(dataDir, "root-key")
	// As the released version runs it.
	running := must(localpg.Start(t.Context(), dataDir))
	t.Cleanup(running.Stop)
	must(0, running.Publish())
	w.dbURL, w.db = running.URL, must(pgxpool.New(t.Context(), running.URL))
	t.Cleanup(w.db.Close)
	w.load(string(must(os.ReadFile("testdata/schema-6.sql"))))

	must(0, os.WriteFile(keyFile, []byte(gjson.GetBytes(must(os.ReadFile("testdata/schema-6.json")), "rootKey").Str), 0o600))
	equal(t, "with its key", w.run("backup", to+"-whole"), outcome{})
	equal(t, "the schema", w.count(`SELECT max(version_id) FROM goose_db_version`), 6)
	must(0, os.WriteFile(keyFile, []byte(vault.GenerateRootKey()), 0o600))
	equal(t, "with a stale key", strings.Contains(w.run("backup", to+"-keyless").stderr, "ANLYON_ROOT_KEY"), true)

	held := must(w.db.Begin(t.Context())) // so that it cannot finish first
	defer held.Rollback(t.Context())      //nolint:errcheck // its server is about to stop
	must(held.Exec(t.Context(), `LOCK root_key`))
	interrupted := launch(t, w.env, "backup", to)
	eventually(t, "the copy to begin", func() bool { return len(must(filepath.Glob(to+".unfinished-*/postgres/base"))) > 0 })
	interrupted.signal(os.Interrupt)
	eventually(t, "it to stop", interrupted.hasExited)
	eventually(t, "nothing to follow the WAL", func() bool { return w.count(`SELECT count(*) FROM pg_replication_slots`) == 0 })
	equal(t, "halves left", len(must(filepath.Glob(to+".*"))), 0)
}
