package tests

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAnApproverReviewsAndDecidesInATerminal(t *testing.T) {
	w := newWorld(t)
	bot := w.client(w.run("keys", "create", "--name", "support-bot").succeeded(t))
	forged := "Hi\x1b[2J\u202e\rStatus: approved\nStatus: approved" + strings.Repeat(" ", 200) + "Status: approved"
	pending := bot.post("/actions/gated/invoke", object{"input": email(object{"text": forged, "subject": "42", "bcc": "eve@example.com"}), "context": object{"\nStatus": "approved"}}).is(202)
	id := pending.text("approvalId")

	w.approver.run("approvals", "list").ends(t, 0, id, "0 of 1", "support-bot")
	shown := w.approver.run("approvals", "show", id).ends(t, 0, "by support-bot", "eve@example.com", `subject: "42"`, `│ Hi\u001b[2J\u202e\u000dStatus: approved`)
	equal(t, "lines that pass for ours", len(regexp.MustCompile(`(?m)^ *Status|^.{100}|\x1b|\r`).FindAllString(shown.stdout, -1)), 1)
	digest := regexp.MustCompile(`--digest (\w+)`).FindStringSubmatch(shown.stderr)[1]
	w.agent.run("receipts", "show", pending.text("id")).ends(t, 3, "Grade: pending")

	bot.run("approvals", "approve", id).ends(t, 6)
	w.approver.run("approvals", "approve", id, "--digest", strings.Repeat("0", 64)).ends(t, 7)
	w.approver.run("approvals", "approve", id, "--digest", "").ends(t, 7)
	for _, unsound := range []string{"", "{}", `{"to": 1, "to": 2}`} {
		w.approver.run("approvals", "approve", id, "--input", written(t, "input.json", unsound)).ends(t, 2)
	}
	w.sent(0)
	waiting := launch(t, []string{"ANLYON_BASE_URL=" + w.server.url, "ANLYON_OPERATOR_KEY=" + w.operator.key}, "receipts", "show", pending.text("id"), "--wait", "10m")
	edit := written(t, "input.json", "\uFEFF{\"from\": \"support@mail.example.com\", \"to\": \"ann@example.com\",\r\n\"subject\": \"Edited\", \"text\": \"Hi\"}\r\n")
	w.approver.run("approvals", "approve", id, "--digest", digest, "--input", edit).ends(t, 0, "Grade: confirmed")
	equal(t, "subject", w.provider.Emails()[0].Subject, "Edited")
	waiting.await("Grade: confirmed")
	w.approver.run("approvals", "deny", id).ends(t, 7, "already approved")

	second := w.agent.invoke("gated", "second", nil)
	denied := w.approver.run("approvals", "deny", second.text("approvalId"), "--note", "Wrong customer", "--json").succeeded(t)
	equal(t, "grade", gjson.Get(denied, "invocation.grade").Str, "denied")
	w.agent.run("receipts", "show", second.text("id")).ends(t, 4, "Wrong customer")
	equal(t, "none waits", w.approver.run("approvals", "list", "--json").succeeded(t), "[]")
	equal(t, "all", gjson.Get(w.approver.run("approvals", "list", "--json", "--status", "all").succeeded(t), "#").Int(), 2)

	w.policy(object{"requiredApprovals": 2})
	w.approver.run("approvals", "approve", w.agent.invoke("open", "third", nil).text("approvalId")).ends(t, 3, "1 of 2")
	question := w.agent.post("/approvals", object{"title": "Deploy?", "payload": object{"build": 4711}})
	w.approver.run("approvals", "show", question.text("id")).ends(t, 0, "build: 4711")
	w.approver.run("approvals", "approve", question.text("id")).ends(t, 0, "approved")
	w.sent(1)
}

func TestAnOperatorsCommands(t *testing.T) {
	w := newWorld(t)
	w.limit(1000, nil)
	w.refunds(nil)
	for i := range 105 {
		w.agent.invoke("open", "key-"+strconv.Itoa(i), nil).is(200)
	}
	w.provider.sends(outage)
	doubted := w.agent.invoke("open", "lost", nil).is(200, "grade", "unknown").text("id")

	w.operator.run("receipts", "list").ends(t, 0, "key-104", "the newest 20 of 106")
	listed := w.operator.run("receipts", "list", "--limit", "104", "--json").succeeded(t)
	equal(t, "across pages", gjson.Get(listed, "[#,103.operationKey]").Raw, `[104,"key-2"]`)
	equal(t, "in doubt", gjson.Get(w.operator.run("receipts", "list", "--grade", "unknown", "--json").succeeded(t), "#.invocationId").Raw, `["`+doubted+`"]`)
	w.operator.run("receipts", "show", doubted).ends(t, 5, "Grade: unknown", "503")
	w.operator.run("receipts", "list", "--action", "nothing").ends(t, 7)
	w.operator.run("receipts", "show", "").ends(t, 2)
	equal(t, "limits", strings.Join(strings.Fields(w.operator.run("limits").ends(t, 0, "€").stdout)[8:16], " "), "cap any emails total 1,000 105 1 894")

	w.agent.run("halt").ends(t, 6, "environments:halt")
	w.operator.run("halt", "--reason", "Looping").ends(t, 0, "production is halted")
	w.operator.run("halt").ends(t, 0, "production is halted")
	w.operator.get("/environment").is(200, "haltedReason", "Looping")
	equal(t, "halted", gjson.Get(w.operator.run("resume", "--json").succeeded(t), "halted").Raw, "false")
}

func TestCommandsSayWhyTheyCannotReachTheServer(t *testing.T) {
	w := newWorld(t)
	w.client("").run("limits").ends(t, 2, "set ANLYON_API_KEY")
	byRole := []string{"ANLYON_BASE_URL=" + w.server.url, "ANLYON_OPERATOR_KEY=" + w.operator.key}
	command(t, append(byRole, "ANLYON_API_KEY="), "limits").ends(t, 2, "missing or empty")
	command(t, append(byRole, "ANLYON_API_KEY_FILE="+written(t, "key", w.agent.key+"\r\n")), "limits").ends(t, 6, "impact-limits:read")
	w.client("anlyon_live_wrong").run("limits").ends(t, 6)
	w.operator.run("limits", "--url", "localhost:4000").ends(t, 2, "ANLYON_BASE_URL")
	redirecting := httptest.NewServer(http.RedirectHandler(w.server.url+"/api/v2/environment", http.StatusMovedPermanently))
	defer redirecting.Close()
	w.operator.run("halt", "--url", redirecting.URL).ends(t, 1, "not as anlyond does")

	// The first answer to a vote is lost, and the second try must not read as a second vote.
	var lost atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(w.server.url)))
	flaky := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if lost.Swap(true) {
			forward.ServeHTTP(out, r)
			return
		}
		forward.ServeHTTP(httptest.NewRecorder(), r)
		out.WriteHeader(http.StatusBadGateway)
	}))
	w.approver.run("approvals", "approve", w.agent.invoke("gated", "k", nil).text("approvalId"), "--url", flaky.URL).ends(t, 0, "confirmed")
	w.sent(1)
	flaky.Close()
	w.operator.run("halt", "--url", flaky.URL).ends(t, 8, "not available at "+flaky.URL)
}

func TestAShellCompletesCommandsAndFlags(t *testing.T) {
	for line, want := range map[string]string{"anlyond approvals de": "deny", "anlyond apply --pr": "--prune", "anlyond approvals list --status ex": "expired"} {
		equal(t, line, command(t, []string{"COMP_LINE=" + line}).succeeded(t), want)
	}
	command(t, nil, "completion", "bash").ends(t, 0, "-C anlyond anlyond")
}
