package tests

import (
	"encoding/base64"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"anlyond/internal/vault"
)

func TestNoSecretOrKeyIsInADumpALogAMetricOrAnAnswer(t *testing.T) {
	w := emptyWorld(t, "migrated")
	metrics := freeAddress(t)
	w.populate("ANLYON_METRICS_LISTEN=" + metrics)
	link := w.run("users", "create", "ann@example.com", "--role", "admin").succeeded(t)
	token := link[strings.LastIndex(link, "/")+1:]
	fetch(t, w.server.url+"/invitations/"+token)

	seen := map[string]string{}
	w.approver.decide("approve", w.agent.invoke("gated", "private-key", object{"text": "Private words"}), nil).is(200)
	for name, echo := range map[string]http.HandlerFunc{
		"in an error":     reply(401, `{"name":"x","message":"Bad key `+resendKey+` `+base64.StdEncoding.EncodeToString([]byte(resendKey))+`"}`),
		"in JSON escapes": reply(401, `{"message":"\u0072`+resendKey[1:]+`"}`),
		"as the id":       reply(200, `{"id":"`+resendKey+`"}`),
		"across the cut":  reply(500, strings.Repeat(" ", 64<<10-len(resendKey)+2)+resendKey),
		"in broken HTTP": func(rw http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(rw).Hijack()
			_, _ = io.WriteString(conn, resendKey+"\r\n\r\n")
			conn.Close()
		},
	} {
		w.provider.sends(echo)
		got := w.agent.invoke("open", name, nil).is(200)
		seen["the receipt of an echo "+name] = got.body + w.effect(got).body
	}
	w.operator.get("/secrets/" + resendKey)
	w.operator.get("/actions?key=" + w.agent.key)
	seen["secrets"] = w.operator.get("/secrets").is(200, "#.name", []string{"RESEND_KEY"}).body + w.operator.get("/secrets/RESEND_KEY").body
	seen["keys list"] = w.run("keys", "list").succeeded(t)
	seen["metrics"] = fetch(t, "http://"+metrics+"/metrics")
	w.server.stop()
	seen["the log"] = w.server.log()
	seen["the dump"] = w.dump()
	equal(t, "the dump is whole", strings.Contains(seen["the dump"], "Private words"), true)

	rootKey := strings.TrimPrefix(w.env[1], "ANLYON_ROOT_KEY=")
	for place, text := range seen {
		for _, secret := range []string{resendKey, w.agent.key, w.approver.key, w.operator.key, rootKey, token} {
			inner := secret[3 : len(secret)-3] // so that part of one is found too
			for _, spelling := range []string{inner, hex.EncodeToString([]byte(inner)), base64.RawStdEncoding.EncodeToString([]byte(secret))} {
				if strings.Contains(text, spelling) {
					t.Errorf("%s holds %s", place, secret)
				}
			}
		}
	}
	for _, private := range []string{"Private words", "private-key", "Your ticket", "@example.com", "@mail.example.com"} {
		if strings.Contains(w.run("journal").succeeded(t)+seen["the log"], private) {
			t.Errorf("the journal or the log holds %q", private)
		}
	}
	if want := `anlyond_invocation_transitions_total{state="confirmed"} 1`; !strings.Contains(seen["metrics"], want) {
		t.Errorf("the metrics lack %s", want)
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func TestASecretGoesOnlyWhereItIsAllowed(t *testing.T) {
	w := newWorld(t)
	for says, put := range map[string]object{
		"may not go to api.resend.com":      {"value": resendKey, "allowedHosts": []string{"resend.com", "api.resend.com.evil.example"}},
		"may not go in a header":            {"value": resendKey, "allowedHosts": []string{"api.resend.com"}, "allowedPlacements": []string{"body"}},
		"does not look like the provider's": {"value": "Bearer " + resendKey, "allowedHosts": []string{"api.resend.com"}},
	} {
		w.operator.call("PUT", "/secrets/RESEND_KEY", merge(object{"allowedPlacements": nil}, put)).is(200)
		for _, refused := range []answer{w.operator.post("/actions", action("new", nil)), w.agent.invoke("open", "k", nil)} {
			if !strings.Contains(refused.fails(400, "VALIDATION_ERROR").problem("message"), says) {
				t.Errorf("want %q in %s", says, refused.body)
			}
		}
	}
	equal(t, "calls to the provider", w.provider.posts.Load(), 0)

	w.operator.call("PUT", "/secrets/RESEND_KEY", object{"value": "x", "allowedHosts": []string{".Resend.com"}, "allowedPlacements": nil, "description": "Mail"}).is(200)
	w.operator.call("PUT", "/secrets/RESEND_KEY", object{"value": "re_rotated_value"}).
		is(200, "allowedHosts", []string{".resend.com"}, "allowedPlacements", []string{"header"}, "description", "Mail", "lastUsedAt", nil)
	w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
	equal(t, "credential", w.provider.Emails()[0].APIKey, "re_rotated_value")
	w.operator.get("/secrets/RESEND_KEY").says("lastUsedAt", "Z")

	w.operator.call("DELETE", "/secrets/RESEND_KEY", nil).is(200)
	w.operator.call("DELETE", "/secrets/RESEND_KEY", nil).fails(404, "NOT_FOUND")
	w.agent.invoke("gated", "k2", nil).fails(404, "NOT_FOUND")
}

func TestAWrongRootKeyStopsTheServerAtStart(t *testing.T) {
	w := newWorld(t)
	command(t, append(w.env, "ANLYON_ROOT_KEY="+vault.GenerateRootKey()), "serve").failed(t, "root key is not the one")
	command(t, append(w.env, "ANLYON_ROOT_KEY=c2hvcnQ="), "serve").failed(t, "base64 of 32 bytes")
	command(t, append(w.env, "ANLYON_ROOT_KEY="), "serve").failed(t, "ANLYON_ROOT_KEY is not set")
}
