package tests

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// rpc makes one MCP request. The answer's data is its result, and for a tool that is the structured one.
func (c client) rpc(method string, params any) answer {
	c.t.Helper()
	encoded, written := params.(raw)
	if !written {
		encoded = raw(must(json.Marshal(params)))
	}
	request := must(http.NewRequest(http.MethodPost, c.url+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+string(encoded)+`}`)))
	request.Header = http.Header{"Authorization": {"Bearer " + c.key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	request.Host = "anlyond.example.com" // as behind a proxy
	response, err := httpClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{t: c.t, status: response.StatusCode, body: string(must(io.ReadAll(response.Body)))}
	for _, path := range []string{"result.structuredContent", "result"} {
		if found := gjson.Get(a.body, path); found.Exists() {
			a.body = `{"data":` + found.Raw + `}`
		}
	}
	return a
}

func (c client) tool(name string, arguments any) answer {
	c.t.Helper()
	return c.rpc("tools/call", object{"name": name, "arguments": arguments})
}

func (c client) toolNames() string {
	var names []string
	for _, name := range gjson.Get(c.rpc("tools/list", object{}).body, "data.tools.#.name").Array() {
		names = append(names, name.Str)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestMCPOffersAndAllowsOnlyWhatAKeyMayDo(t *testing.T) {
	w := notesWorld(t)
	w.operator.post("/actions", action("off", object{"enabled": false})).is(201)
	w.declare("clashing", object{"inputSchema": object{"properties": object{"operationKey": object{}, "ticket": object{}}}}).is(201)
	w.declare("composed", object{"inputSchema": object{"allOf": []object{{"required": []string{"operationKey"}}}}}).is(201)
	w.declare(strings.Repeat("n", 58), nil).is(201)
	for _, name := range []string{"action_clashing", "action_composed"} {
		w.agent.tool(name, object{"ticket": "7", "operationKey": "the provider's"}).says("message", "invoke_action")
	}
	equal(t, "an agent's", w.agent.toolNames(),
		"action_gated action_open check_approval invoke_action list_actions list_pending_approvals request_approval wait_for_approval wait_for_invocation")
	equal(t, "an approver's", w.approver.toolNames(), "check_approval decide_approval list_actions list_pending_approvals wait_for_approval wait_for_invocation")
	equal(t, "a narrow key's", w.key("--scopes", "actions:invoke").toolNames(), "invoke_action")
	w.agent.tool("list_actions", nil).is(200, "actions.#.name", []string{strings.Repeat("n", 58), "composed", "clashing", "open", "gated"})

	asked := w.agent.tool("action_gated", email(nil)).is(200, "grade", "pending")
	vote := object{"approvalId": asked.text("approvalId"), "decision": "approve", "requestDigest": w.approval(asked).text("requestDigest")}
	w.agent.tool("decide_approval", vote).is(200, "code", "AUTHORIZATION_ERROR")
	w.approver.tool("action_open", email(nil)).is(200, "code", "AUTHORIZATION_ERROR")
	w.approver.tool("decide_approval", object{"approvalId": asked.text("approvalId"), "decision": "approve"}).is(200, "details.field", "requestDigest")
	w.neighbour().tool("wait_for_invocation", object{"invocationId": asked.text("invocationId")}).is(200, "code", "NOT_FOUND")
	w.client("anlyon_live_wrong").rpc("tools/list", object{}).fails(401, "AUTHENTICATION_FAILED")
	w.sent(0)
}

func TestMCPCatchesAModelThatRepeatsItself(t *testing.T) {
	w := newWorld(t)
	replicas, ids := []client{w.agent, w.agent.at(w.serve())}, make([]string, 24)
	inParallel(len(ids), len(ids), func(i int) { ids[i] = replicas[i%2].tool("action_open", email(nil)).is(200).text("invocationId") })
	equal(t, "invocations", len(tally(ids)), 1)
	w.graded(ids[0], "confirmed")
	for _, same := range []object{{"to": "Ann <ann@example.com>"}, {"operationKey": nil}, {"operationKey": ""}} {
		w.agent.tool("action_open", email(same)).is(200, "repeat", true, "invocationId", ids[0])
	}
	w.sent(1)

	w.key().tool("action_open", email(nil)).is(200, "grade", "confirmed")
	w.agent.tool("action_open", email(object{"text": "Other"})).is(200, "grade", "confirmed")
	onPurpose := w.agent.tool("action_open", email(object{"operationKey": "again"})).is(200, "operationKey", "again")
	w.agent.tool("action_open", email(nil)).is(200, "repeat", true, "invocationId", onPurpose.text("invocationId"))
	w.sent(4)

	w.provider.sends(outage)
	lost := w.agent.tool("action_open", email(object{"text": "Lost"})).is(200, "grade", "unknown")
	w.provider.sends(nil)
	waiting := w.agent.tool("action_gated", email(nil)).is(200, "grade", "pending")
	age := func(by string) {
		w.exec(`UPDATE invocations SET created_at = created_at - $1::interval, completed_at = completed_at - $1::interval`, by)
	}
	age("8 minutes")
	w.agent.tool("action_open", email(nil)).is(200, "repeat", true)
	age("2 minutes")
	w.agent.tool("action_open", email(object{"text": "Lost"})).is(200, "repeat", true, "invocationId", lost.text("invocationId"))
	w.agent.tool("action_gated", email(nil)).is(200, "repeat", true, "invocationId", waiting.text("invocationId"))
	w.sent(4)
	afresh := w.agent.tool("action_open", email(nil)).is(200, "grade", "confirmed")
	w.operator.post("/environment/halt", nil).is(200)
	w.agent.tool("action_open", email(nil)).is(200, "repeat", true, "invocationId", afresh.text("invocationId"))
	w.sent(5)
}

func TestMCPLosesSightOfNoCallThatMayHaveActed(t *testing.T) {
	w := newWorld(t)
	repeats := func(tool string, fields object, id string) {
		t.Helper()
		w.agent.tool(tool, email(fields)).is(200, "repeat", true, "invocationId", id)
	}
	open := w.agent.tool("action_gated", email(nil))
	w.approver.decide("deny", w.agent.tool("action_gated", email(object{"operationKey": "second"})), nil).is(200)
	repeats("action_gated", nil, open.text("invocationId"))
	w.approver.decide("approve", open, nil).is(200)
	w.operator.call("PATCH", "/actions/gated", object{"name": "renamed"}).is(200)
	repeats("action_renamed", nil, open.text("invocationId"))

	byREST := w.agent.invoke("open", "k", nil)
	repeats("action_open", object{"operationKey": "k"}, byREST.text("id"))
	repeats("action_open", nil, byREST.text("id"))

	limit, other := w.limit(0, nil), object{"text": "Other"}
	refused := w.agent.tool("action_open", email(other)).is(200, "grade", "refused")
	w.operator.call("PATCH", limit, object{"amount": 9}).is(200)
	retry := w.agent.post("/actions/open/invoke", object{"retryOf": refused.text("invocationId"), "input": email(other)}).is(200, "grade", "confirmed")
	repeats("action_open", other, retry.text("id"))
	w.sent(3)
}

func TestMCPHandsOutNoKeyThatWouldSendARepeatAgain(t *testing.T) {
	w, cable := cabledWorld(t)
	marked := email(object{"subject": "Marked subject"})
	cable.spoil("Marked subject", cutBefore)
	lost := w.agent.tool("action_open", marked).is(200, "code", "SERVICE_UNAVAILABLE").says("message", "Repeat it unchanged.")
	equal(t, "a key", strings.Contains(lost.body, "operationKey"), false)
	w.agent.tool("action_open", marked).is(200, "grade", "confirmed")
	w.sent(1)
}

func TestMCPKeepsInputExactAndReadsAfresh(t *testing.T) {
	w := notesWorld(t)
	w.declare("note", nil).is(201)
	w.declare("notes", object{"method": "GET"}).is(201)
	note := func(arguments string) answer {
		return w.agent.rpc("tools/call", raw(`{"name":"action_note","arguments":`+arguments+`}`))
	}
	before := w.agent.tool("action_notes", object{"ticket": "7"}).is(200, "body", `{"notes":[]}`)
	first := note(`{"ticket":"7","text":"<é>","count":18446744073709551617}`).is(200, "grade", "acknowledged")
	note(`{"count":18446744073709551617, "text":"\u003cé>", "ticket":"7"}`).is(200, "repeat", true)
	w.operator.get("/actions/effects/"+strings.Replace(first.text("invocationId"), "inv_", "eff_", 1)).says("request", "18446744073709551617")
	after := w.agent.tool("action_notes", object{"ticket": "7"}).says("body", "é")
	equal(t, "one read for both", before.text("invocationId") == after.text("invocationId"), false)

	note(`{"ticket":"7","ticket":"8"}`).fails(400, "VALIDATION_ERROR")
	for arguments, field := range map[string]string{`["7"]`: "input", `{"ticket":"7","operationKey":7}`: "operationKey", `{"operationKey":"a\u0001"}`: "operationKey"} {
		note(arguments).is(200, "details.field", field)
	}
	w.agent.tool("invoke_action", object{"action": "note", "input": object{"ticket": "7"}, "operation_key": "k"}).is(200, "details.field", "operation_key")
	w.agent.tool("action_nothing", nil).is(200, "code", "NOT_FOUND")
	equal(t, "writes", w.notes.posts.Load(), 1)
}

func TestMCPAnswersPendingWhileTheProviderIsSlow(t *testing.T) {
	w := newWorld(t)
	release := w.provider.stall(t)
	defer time.AfterFunc(12*time.Second, release).Stop() // which REST would wait for
	which := object{"invocationId": w.agent.tool("action_open", email(nil)).is(200, "grade", "pending").text("invocationId")}
	release()
	w.agent.tool("wait_for_invocation", which).is(200, "grade", "confirmed")
}

func BenchmarkMCP(b *testing.B) {
	w := newWorld(b)
	defer w.discard()
	w.limit(1<<40, object{"period": "day"})
	for name, send := range map[string]func(int){
		"REST": w.agent.sendOne,
		"MCP": func(int) {
			equal(b, "grade", w.agent.tool("action_open", email(object{"text": kilobyte + rand.Text()})).text("grade"), "confirmed")
		},
	} {
		for _, inFlight := range []int{1, 64} {
			b.Run(fmt.Sprint(name, "/", inFlight), func(b *testing.B) {
				inParallel(inFlight, b.N, send)
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sends/s")
			})
		}
	}
}
