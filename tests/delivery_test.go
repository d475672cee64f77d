package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"anlyond/internal/standin"
)

const resendSigningSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

// A notifier sends Resend's webhooks.
type notifier struct {
	t           testing.TB
	url, secret string
	age         time.Duration
}

func (w *world) connectResendWebhooks() notifier {
	w.operator.call("PUT", "/secrets/RESEND_WEBHOOK_SECRET", object{"value": resendSigningSecret, "allowedHosts": []string{"api.resend.com"}}).is(200)
	return notifier{t: w.t, url: w.server.url + "/hooks/resend/" + w.operator.get("/environment").text("id"), secret: resendSigningSecret}
}

func (n notifier) tell(event string, email standin.Email, wantStatus int) {
	n.t.Helper()
	tags := object{}
	for _, tag := range email.Tags {
		tags[tag.Name] = tag.Value
	}
	body, _ := json.Marshal(object{"type": event, "created_at": time.Now(), "data": object{"email_id": email.ID, "to": email.To, "tags": tags}})
	signer, _ := standardwebhooks.NewWebhook(n.secret)
	at := time.Now().Add(-n.age)
	signature, _ := signer.Sign("msg_1", at, body)
	request, _ := http.NewRequest(http.MethodPost, n.url, strings.NewReader(string(body)))
	request.Header = http.Header{"Svix-Id": {"msg_1"}, "Svix-Timestamp": {fmt.Sprint(at.Unix())}, "Svix-Signature": {"v1,b2xk " + signature}}
	response, err := httpClient.Do(request)
	if err != nil {
		n.t.Error(err)
		return
	}
	response.Body.Close()
	equal(n.t, event, response.StatusCode, wantStatus)
}

func TestDeliveryOnlyMovesOnWhateverTheOrderOfTheNews(t *testing.T) {
	w := newWorld(t)
	resend, sent := w.connectResendWebhooks(), w.agent.invoke("open", "k", nil).is(200, "delivery", "delivered")
	for _, event := range []string{"email.sent", "email.opened", "email.bounced", "email.bounced", "email.delivered", "contact.created", "email.novel"} {
		resend.tell(event, w.provider.Emails()[0], 200)
	}
	resend.tell("email.complained", standin.Email{ID: "another-programs"}, 200)
	w.effect(sent).is(200, "grade", "confirmed", "delivery", "bounced", "evidence.@reverse.0.source", "provider_webhook").says("guidance", "bounce")
	equal(t, "events", w.events(sent.text("id")), "succeeded delivery_changed")
	w.operator.get("/events").is(200, "0.data.delivery", "bounced", "0.data.previousDelivery", "delivered", "1.data.delivery", "delivered")
}

func TestAFailureAfterConfirmationChangesTheGuidance(t *testing.T) {
	w := newWorld(t)
	resend, sent := w.connectResendWebhooks(), w.agent.invoke("open", "k", nil)
	resend.tell("email.failed", w.provider.Emails()[0], 200)
	w.effect(sent).is(200, "delivery", "failed").says("guidance", "may not have gone out")
}

func TestOnlyASignedWebhookForThisEnvironmentCounts(t *testing.T) {
	w := newWorld(t)
	resend, sent := w.connectResendWebhooks(), w.agent.invoke("open", "k", nil)
	staging := w.run("environments", "create", "staging").succeeded(t)
	forged, stale, elsewhere := resend, resend, resend
	forged.secret, stale.age, elsewhere.url = "whsec_b3RoZXI=", 6*time.Minute, w.server.url+"/hooks/resend/"+staging
	for _, n := range []notifier{forged, stale, elsewhere} {
		n.tell("email.bounced", w.provider.Emails()[0], 401)
	}
	w.key("--role", "operator", "--env", "staging").call("PUT", "/secrets/RESEND_WEBHOOK_SECRET_2", object{"value": resendSigningSecret, "allowedHosts": []string{"api.resend.com"}}).is(200)
	elsewhere.tell("email.bounced", w.provider.Emails()[0], 200)
	w.effect(sent).is(200, "delivery", "delivered")
}

func TestAWebhookSettlesAnUnknownByItsTag(t *testing.T) {
	w := newWorld(t)
	resend, limit := w.connectResendWebhooks(), w.limit(2, nil)
	lost, twin := w.lose("k"), w.drop("the same words")
	resend.tell("email.sent", w.provider.Emails()[0], 200)
	w.effect(lost).is(200, "grade", "acknowledged", "delivery", "sent", "providerReference", w.provider.Emails()[0].ID)
	w.effect(twin).is(200, "grade", "unknown")
	w.operator.get(limit).is(200, "consumed", 1, "unknownExposure", 1)
	w.provider.reads(nil)
	w.graded(lost.text("id"), "confirmed").is(200, "delivery", "delivered")
}

func TestAWebhookThatOvertakesTheAnswerIsKept(t *testing.T) {
	w := newWorld(t)
	resend := w.connectResendWebhooks()
	id, release := w.startStalledSend(w.server)
	time.AfterFunc(200*time.Millisecond, release)
	resend.tell("email.suppressed", w.provider.Emails()[0], 200)
	w.provider.reads(nil)
	// The record that is read back is older news.
	w.operator.onEffect("reconcile", w.graded(id, "acknowledged"), nil).is(200, "grade", "acknowledged", "delivery", "suppressed").says("guidance", "may not have gone out")
}
