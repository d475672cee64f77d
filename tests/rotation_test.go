package tests

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	byteorder "encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/vault"
)

func rootKeys(keys ...string) string { return "ANLYON_ROOT_KEY=" + strings.Join(keys, ",") }

func (w *world) rootKey() string { return strings.TrimPrefix(w.env[1], rootKeys()) }

// A steadyLoad keeps sending through some replicas, and every send must be confirmed.
type steadyLoad struct {
	w        *world
	replicas []*process
	serving  sync.RWMutex
	asked    atomic.Int64
	stop     func()
}

func (w *world) keepSending(replicas ...*process) *steadyLoad {
	l, agent := &steadyLoad{w: w, replicas: replicas}, w.agent
	ctx, cancel := context.WithCancel(w.t.Context())
	var senders sync.WaitGroup
	for i := range 2 {
		senders.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				l.serving.RLock()
				agent.at(l.replicas[i%len(replicas)]).invoke("open", fmt.Sprint("load ", l.asked.Add(1)), nil).is(200, "grade", "confirmed")
				l.serving.RUnlock()
			}
		})
	}
	l.stop = func() { cancel(); senders.Wait() }
	w.t.Cleanup(l.stop)
	return l.more()
}

// more waits for further sends.
func (l *steadyLoad) more() *steadyLoad {
	enough := l.asked.Load() + 6
	eventually(l.w.t, "more sends", func() bool { return l.asked.Load() >= enough })
	return l
}

// replace is one step of a rolling restart.
func (l *steadyLoad) replace(i int, env ...string) {
	next := l.w.serve(env...)
	l.serving.Lock()
	leaving := l.replicas[i]
	l.replicas[i] = next
	l.serving.Unlock()
	equal(l.w.t, "exit code", leaving.stop(), 0)
	l.more()
}

func (w *world) rotate(setting string, flags ...string) outcome {
	w.t.Helper()
	return command(w.t, append(w.env, setting), append([]string{"root-key", "rotate"}, flags...)...)
}

// opensWith counts the ciphertexts whose data key opens with a root key. It goes by the stored format, and not through the vault.
func (w *world) opensWith(key string) (opened int) {
	wrapper := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(must(base64.StdEncoding.DecodeString(key))))))
	rows := must(w.db.Query(w.t.Context(), `SELECT ciphertext FROM secrets UNION ALL SELECT ciphertext FROM subscriptions`))
	for _, sealed := range must(pgx.CollectRows(rows, pgx.RowTo[[]byte])) {
		if _, err := wrapper.Open(nil, nil, sealed[4:][:byteorder.BigEndian.Uint32(sealed)], nil); err == nil {
			opened++
		}
	}
	return opened
}

func TestTheRootKeyIsRotatedUnderLoadAndNoSendFails(t *testing.T) {
	w := newWorld(t)
	old, fresh := w.rootKey(), vault.GenerateRootKey()
	both, operator := rootKeys(fresh, old), w.operator
	w.run("environments", "create", "staging").succeeded(t)
	putSecret(w.key("--role", "operator", "--env", "staging"), resendKey, "api.resend.com")
	operator.call("DELETE", w.subscribe(nil).path, nil).is(200)
	dropped, droppedToo, changed := w.drop("dropped"), w.drop("dropped too"), w.drop("changed")
	lost := w.lose("lost")
	w.rewrite(`UPDATE invocations SET due_at = now() + interval '1 hour'`)
	w.provider.reads(nil)
	subscriber := w.subscribe(object{"eventTypes": []string{"action.succeeded"}})
	load := w.keepSending(w.server, w.serve())

	load.replace(0, both)
	operator = operator.at(load.replicas[0])
	putSecret(operator, resendKey, "api.resend.com") // under the old key, which is all that the other replica has
	// The released version would leave one in place when it changes the value.
	equal(t, "marks before any rotation", w.count(`SELECT count(mark) FROM secrets`), 0)
	w.rotate(both, "--wait", "0s").failed(t, load.replicas[1].await(`"replica":"([^"]+)"`))
	w.rotate(rootKeys(fresh)).failed(t, "NEW,OLD")
	equal(t, "under the old key", w.opensWith(old), 4)
	load.replace(1, rootKeys(old, fresh)) // to a server, the order is nothing

	// It is killed between two environments.
	held := must(w.db.Begin(t.Context()))
	must(held.Exec(t.Context(), `SELECT FROM environments WHERE slug = 'staging' FOR UPDATE`))
	rotating := launch(t, append(w.env, both), "root-key", "rotate")
	eventually(t, "production to be resealed", func() bool { return w.opensWith(fresh) == 3 })
	rotating.kill()
	must(0, held.Rollback(t.Context()))
	for _, one := range []string{old, fresh} {
		command(t, append(w.env, rootKeys(one)), "serve").failed(t, "a rotation is unfinished")
	}
	putSecret(operator, resendKey, "api.resend.com")
	operator.call("PUT", "/secrets/MEANWHILE", object{"value": "x", "allowedHosts": []string{"example.com"}}).is(200)
	load.replace(1, both)

	equal(t, "the second run", strings.HasPrefix(w.rotate(both).succeeded(t), "Resealed 1."), true)
	equal(t, "the third run", strings.HasPrefix(w.rotate(both).succeeded(t), "Resealed 0."), true)
	equal(t, "under the old key", w.opensWith(old), 0)
	equal(t, "under the new key", w.opensWith(fresh), 5)
	equal(t, "entries, one in each environment", w.count(`SELECT count(*) FROM journal WHERE type = 'root_key.rotated' AND actor_type = 'command_line'`), 2)
	w.run("serve").failed(t, "root key is not the one")
	load.replace(0, rootKeys(fresh))
	load.replace(1, rootKeys(fresh))
	load.stop()

	sent, operator := int(load.asked.Load()), operator.at(load.replicas[0])
	for _, webhook := range subscriber.await(sent) {
		equal(t, "signed", webhook.signedWith(subscriber.secret), true)
	}
	equal(t, "webhooks that failed", w.count(`SELECT count(*) FROM messages WHERE attempts > 1 OR error IS NOT NULL`), 0)

	operator.onEffect("reconcile", lost, nil).is(200, "grade", "confirmed")
	operator.onEffect("replay", dropped, nil).is(200, "grade", "confirmed")
	w.rotate(rootKeys(old, fresh), "--wait", "0s").failed(t, "lack the new root key")
	putSecret(operator, resendKey, "api.resend.com")
	operator.onEffect("replay", droppedToo, nil).is(200, "grade", "confirmed")
	putSecret(operator, "re_another_account", "api.resend.com")
	equal(t, "reason", operator.onEffect("replay", changed, nil).fails(409, "REPLAY_REFUSED").problem("details.reason"), "credential_changed")
	w.sent(sent + 3)
}

func TestAReplicaThatSleptThroughARotationRefusesNothingAndStops(t *testing.T) {
	w := newWorld(t)
	old, fresh, file := w.rootKey(), vault.GenerateRootKey(), filepath.Join(t.TempDir(), "root-key")
	must(0, os.WriteFile(file, []byte(old), 0o600))
	sleeper, awake := w.server, w.serve(rootKeys(), "ANLYON_ROOT_KEY_FILE="+file)
	asked := w.agent.invoke("gated", "k", nil).is(202)
	sleeper.signal(syscall.SIGSTOP)
	eventually(t, "its silence", func() bool { // which would take ten seconds
		w.exec(`DELETE FROM replicas`)
		time.Sleep(100 * time.Millisecond)
		return w.count(`SELECT count(*) FROM replicas`) == 1
	})
	must(0, os.WriteFile(file, []byte(fresh+"\r\n"+old+"\r\n"), 0o600))
	w.rotate(rootKeys(fresh, old)).succeeded(t)

	// Its own check is held up, so that a vote gets there first.
	held := must(w.db.Begin(t.Context()))
	must(held.Exec(t.Context(), `SELECT FROM root_key FOR UPDATE`))
	sleeper.signal(syscall.SIGCONT)
	w.approver.decide("approve", asked, nil).fails(503, "SERVICE_UNAVAILABLE")
	must(0, held.Rollback(t.Context()))
	sleeper.await("anlyond: the root key is not the one")
	eventually(t, "it to stop", sleeper.hasExited)
	equal(t, "exit code", sleeper.stop(), 1)
	w.approver.at(awake).decide("approve", asked, nil).is(200, "invocation.grade", "confirmed")
}

// embeddedWorld has no database URL and no root key in its settings.
func embeddedWorld(t *testing.T) (w *world, dir string) {
	w = emptyWorld(t, "template0")
	// Not t.TempDir: as root, the account that runs Postgres could not enter its parent.
	parent := must(os.MkdirTemp("", "anlyond-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(parent) })
	must(0, os.Chmod(parent, 0o755))
	dir = filepath.Join(parent, "data")
	w.env = append(w.env[2:], "ANLYON_DATA_DIR="+dir)
	return w, dir
}

func TestTheEmbeddedRootKeyIsRotatedByOneCommand(t *testing.T) {
	w, dir := embeddedWorld(t)
	read := func(name string) []string { return strings.Fields(string(must(os.ReadFile(filepath.Join(dir, name))))) }
	w.run("root-key", "rotate").failed(t, "holds no database")
	w.populate()
	load := w.keepSending(w.server)
	first := read("root-key")[0]
	w.db = must(pgxpool.New(t.Context(), read("database-url")[0]))
	// A server of the released version announces no key, and could not start on a file with two.
	w.exec(`INSERT INTO replicas VALUES (gen_random_uuid(), now() + interval '1 hour')`)
	w.run("root-key", "rotate", "--wait", "0s").failed(t, "nothing was changed")
	equal(t, "the key after a refusal", strings.Join(read("root-key"), " "), first)
	w.exec(`DELETE FROM replicas WHERE root_keys IS NULL`)
	w.run("root-key", "rotate").succeeded(t)
	load.more().stop()
	second := read("root-key")[0]
	equal(t, "a new key, alone", second != first && len(read("root-key")) == 1, true)

	// Both it and the server are killed once the database needs the new key.
	held := must(w.db.Begin(t.Context()))
	must(held.Exec(t.Context(), `SELECT FROM environments FOR UPDATE`))
	rotating := launch(t, w.env, "root-key", "rotate")
	eventually(t, "it to begin", func() bool { return w.count(`SELECT cardinality(retiring) FROM root_key`) == 1 })
	rotating.kill()
	w.server.kill()
	_ = held.Rollback(t.Context()) // its server may have gone
	w.db.Close()
	third := read("root-key")[0]
	w.restart()
	w.agent.invoke("open", "half-way", nil).is(200, "grade", "confirmed")
	w.server.stop()

	w.run("root-key", "rotate").succeeded(t)
	equal(t, "the key", strings.Join(read("root-key"), " "), third)
	equal(t, "the retired keys", strings.Join(read("root-key.retired"), " "), second+" "+first)
	w.restart()
	w.agent.invoke("open", "after", nil).is(200, "grade", "confirmed")
}
