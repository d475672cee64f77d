package tests

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
)

func (v visitor) signIn(email, password string) page {
	v.t.Helper()
	return v.post("/console/sign-in", "email", email, "password", password)
}

func (w *world) personPath(email string) string {
	var id string
	if err := w.db.QueryRow(context.Background(), `SELECT id::text FROM users WHERE email = $1`, email).Scan(&id); err != nil {
		w.t.Fatal(err)
	}
	return "/people/" + id
}

func TestAnInvitationSetsAPasswordOnce(t *testing.T) {
	w := newWorld(t)
	replaced, link, v := w.invite("ann@example.com", "admin"), w.invite("ann@example.com", "admin"), w.visitor()
	v.get(replaced).shows(404, "unknown, used or expired")
	v.get(link).shows(200, "Set your password")
	v.post(link, "password", "short").shows(400, "12 to 256", "Set your password")
	v.get("/inbox").shows(303)
	v.post(link, "password", "caf\u00e9 au lait, please").shows(303)
	v.get("/inbox").shows(200)
	v.post(link, "password", password).shows(404)
	w.visitor().signIn(" Ann@Example.com ", "cafe\u0301 au lait, please").shows(303)
	equal(t, "hashes", w.count(`SELECT count(*) FROM users WHERE password_hash LIKE '$argon2id$%'`), 1)

	w.signedIn("ann@example.com", "admin")
	v.get("/inbox").shows(303)
	stale := w.invite("ann@example.com", "admin")
	w.exec(`UPDATE invitations SET expires_at = now()`)
	v.post(stale, "password", password).shows(404)
	w.run("users", "create", "Ann <ann@example.com>", "--role", "admin").failed(t, "not an address")
}

func TestALoginBeginsAndEnds(t *testing.T) {
	w := newWorld(t)
	w.signedIn("ann@example.com", "viewer")
	v := w.visitor()
	form := v.get("/receipts?grade=failed").shows(303).header.Get("Location")
	entered := v.post(form, "email", "ann@example.com", "password", password).shows(303)
	equal(t, "next", entered.header.Get("Location"), production+"/receipts?grade=failed")
	equal(t, "cookie", strings.HasSuffix(entered.header.Get("Set-Cookie"), "; HttpOnly; SameSite=Lax"), true)
	for _, elsewhere := range []string{"//example.com", "https://example.com", `/console/../\example.com`} {
		equal(t, elsewhere, w.visitor().post("/console/sign-in", "email", "ann@example.com", "password", password, "next", elsewhere).header.Get("Location"), "/console")
	}
	behindTLS := w.visitor().with("Origin", strings.Replace(v.url, "http:", "https:", 1)).signIn("ann@example.com", password)
	equal(t, "secure", strings.Contains(behindTLS.header.Get("Set-Cookie"), "Secure"), true)

	token, _, _ := strings.Cut(entered.header.Get("Set-Cookie"), ";")
	thief := w.visitor().with("Cookie", token)
	thief.get("/inbox").shows(200)
	w.client(strings.TrimPrefix(token, "anlyond_login=")).with("Cookie", token).get("/approvals").fails(401, "AUTHENTICATION_FAILED")
	w.visitor().with("Authorization", "Bearer "+w.approver.key).get("/inbox").shows(303)
	v.post("/console/sign-out").shows(303)
	thief.get("/inbox").shows(303)

	v.signIn("ann@example.com", password).shows(303)
	w.exec(`UPDATE logins SET expires_at = now()`)
	v.get("/inbox").shows(303)
}

func TestGuessesAreThrottledOverReplicasAndTellNothing(t *testing.T) {
	w := newWorld(t)
	w.signedIn("ann@example.com", "admin")
	here, there := w.visitor(), w.visitor()
	there.url = w.serve().url
	equal(t, "the same words", here.signIn("nobody@example.com", password).shows(401).words(), here.signIn("ann@example.com", "wrong").words())
	var tried atomic.Int64
	inParallel(4, 30, func(i int) {
		if []visitor{here, there}[i%2].signIn("ann@example.com", "wrong").status == 401 {
			tried.Add(1)
		}
	})
	equal(t, "guesses", tried.Load(), 9)
	here.signIn("ann@example.com", password).shows(429, "Wait 15 minutes")
	w.exec(`UPDATE sign_in_attempts SET expires_at = now()`)
	here.signIn("ann@example.com", password).shows(303)
}

func TestAnAdminOfOneEnvironmentCannotGetIntoAnother(t *testing.T) {
	w := newWorld(t)
	w.run("environments", "create", "staging").succeeded(t)
	const staging = "/console/default/staging"
	boss, eve := w.signedIn("boss@example.com", "admin"), w.signedIn("eve@example.com", "admin", "--env", "staging")
	invited := w.invite("new@example.com", "admin")

	// She can give them a role, and never gets a link for them.
	for _, email := range []string{"boss@example.com", "new@example.com"} {
		eve.post(staging+"/people/new", "email", email, "role", "viewer").shows(303)
		eve.post(staging+w.personPath(email)+"/link").shows(403, "not an admin")
	}
	boss.get(staging + "/inbox").shows(200)
	w.accept(invited)

	// An account that she has made herself is of no use once its name is given a role elsewhere.
	squatter := w.accept(eve.post(staging+"/people/new", "email", "cfo@example.com", "role", "viewer").shownOnce())
	boss.post("/people/new", "email", "cfo@example.com", "role", "admin").shows(403, "anlyond users create")
	squatter.get("/inbox").shows(404)
	link := w.invite("cfo@example.com", "admin")
	squatter.get("/inbox").shows(303)
	squatter.signIn("cfo@example.com", password).shows(401)
	w.accept(link).get("/people").shows(200)
}

func TestRemovingAPersonEndsTheirPagesKeysAndVotes(t *testing.T) {
	w := newWorld(t)
	admin, bob := w.signedIn("ann@example.com", "admin"), w.signedIn("bob@example.com", "approver")
	bobs := w.key("--role", "approver", "--user", "bob@example.com")
	w.policy(object{"requiredApprovals": 2})
	asked := w.agent.invoke("open", "k", nil)
	bob.vote("approve", w.approval(asked)).shows(303)
	bobs.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")

	admin.post(w.personPath("ann@example.com")+"/remove").shows(403, "own role")
	admin.post(w.personPath("ann@example.com")+"/edit", "role", "viewer").shows(403, "own role")
	admin.post(w.personPath("bob@example.com") + "/remove").shows(303)
	bob.get("/inbox").shows(303)
	bob.signIn("bob@example.com", password).shows(403, "no role")
	bobs.get("/approvals").fails(401, "AUTHENTICATION_FAILED")
	w.approver.decide("approve", asked, nil).is(200, "approval.status", "pending", "approval.approvedCount", 1)

	own := w.key("--user", "ann@example.com").invoke("gated", "own", nil)
	admin.vote("approve", w.approval(own)).shows(403, "belongs to the person who is deciding")
	w.sent(0)
}

func TestADemotionTakesAwayDecidingKeysAndOpenLinks(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.signedIn("ann@example.com", "admin"), w.signedIn("bob@example.com", "admin")
	decides, asks := w.key("--role", "approver", "--user", "bob@example.com"), w.key("--user", "bob@example.com")
	kept := bob.post("/people/new", "email", "carol@example.com", "role", "admin").shownOnce()
	ann.post(w.personPath("bob@example.com")+"/edit", "role", "viewer").shows(303)
	bob.get("/people").shows(403)
	bob.get(kept).shows(404)
	decides.get("/approvals").fails(401, "AUTHENTICATION_FAILED")
	asks.get("/approvals").is(200)
}

func TestChangingAPasswordNeedsThePresentOne(t *testing.T) {
	w := newWorld(t)
	here, there := w.signedIn("ann@example.com", "viewer"), w.visitor()
	there.signIn("ann@example.com", password).shows(303)
	here.post("/password", "present", "a guess", "password", "a different password").shows(401)
	here.post("/password", "present", password, "password", "a different password").shows(303)
	here.get("/inbox").shows(200, "Your password is changed")
	there.get("/inbox").shows(303)
	there.signIn("ann@example.com", password).shows(401)
	there.signIn("ann@example.com", "a different password").shows(303)
}
