package tests

import (
	"strings"
	"testing"
)

func TestBadInputNamesItsFieldAndLeavesNoTrace(t *testing.T) {
	w := newWorld(t)
	entries := w.count(`SELECT count(*) FROM journal`)
	invoke := func(fields object) object { return object{"operationKey": "k", "input": email(fields)} }
	const good = `"from":"support@mail.example.com","to":"a@example.com","subject":"s"`

	for name, c := range map[string]struct {
		body  any
		field string
	}{
		"no body":              {nil, "input.from"},
		"not an object":        {raw(`[]`), "body"},
		"cut short":            {raw(`{"input":{"to":["a@example.com",`), "input.to"},
		"two objects":          {raw(`{} {}`), "body"},
		"UTF-16":               {raw("\xff\xfe{\x00}\x00"), "body"},
		"Latin-1":              {raw(`{"input":{` + good + `,"text":"caf` + "\xe9" + `"}}`), "input.text"},
		"half a surrogate":     {raw(`{"input":{` + good + `,"text":"\ud83d"}}`), "input.text"},
		"repeated key":         {raw(`{"input":{` + good + `,"text":"t","to":"eve@example.com"}}`), "input.to"},
		"repeated in context":  {raw(`{"context":{"a":1,"\u0061":2}}`), "context.a"},
		"deep":                 {raw(`{"context":{"a":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}}`), "context.a" + strings.Repeat("[0]", 30)},
		"NUL":                  {invoke(object{"text": "a\x00b"}), "input.text"},
		"misspelt field":       {object{"operation_key": "k", "input": email(nil)}, "operation_key"},
		"other case":           {object{"OperationKey": "k", "input": email(nil)}, "OperationKey"},
		"end user":             {object{"endUserId": "u", "input": email(nil)}, "endUserId"},
		"input as a string":    {object{"input": "{}"}, "input"},
		"context as a string":  {object{"input": email(nil), "context": "why"}, "context"},
		"huge context":         {object{"input": email(nil), "context": object{"a": strings.Repeat("x", 20_000)}}, "context"},
		"null key":             {object{"input": email(nil), "operationKey": nil}, "operationKey"},
		"empty key":            {object{"input": email(nil), "operationKey": ""}, "operationKey"},
		"long key":             {object{"input": email(nil), "operationKey": strings.Repeat("k", 201)}, "operationKey"},
		"invisible in key":     {object{"input": email(nil), "operationKey": "k\u200b"}, "operationKey"},
		"number as key":        {object{"input": email(nil), "operationKey": 42}, "operationKey"},
		"other sender":         {invoke(object{"from": "ceo@mail.example.com"}), "input.from"},
		"no recipient":         {invoke(object{"to": []string{}}), "input.to"},
		"recipient as object":  {invoke(object{"to": object{"email": "a@example.com"}}), "input.to"},
		"number in recipients": {invoke(object{"cc": []any{"a@example.com", 1}}), "input.cc[1]"},
		"invisible in address": {invoke(object{"bcc": []string{"a@example.com", "b\u200b@example.com"}}), "input.bcc[1]"},
		"51 recipients":        {invoke(object{"to": addresses(0, 30), "bcc": addresses(30, 21)}), "input.bcc"},
		"header injection":     {invoke(object{"subject": "Hi\r\nBcc: eve@example.com"}), "input.subject"},
		"no body text":         {invoke(object{"text": nil}), "input.text"},
		"long text":            {invoke(object{"text": strings.Repeat("x", 256<<10+1)}), "input.text"},
		"attachments":          {invoke(object{"attachments": []object{{"filename": "a.pdf", "path": "https://example.com/a.pdf"}}}), "input.attachments[0].path"},
	} {
		t.Run(name, func(t *testing.T) {
			w.agent.in(t).post("/actions/gated/invoke", c.body).blames(c.field)
		})
	}
	w.agent.post("/actions/open/invoke", invoke(object{"text": strings.Repeat("x", 1<<20)})).fails(413, "PAYLOAD_TOO_LARGE")
	w.agent.with("Idempotency-Key", strings.Repeat("k", 256)).invoke("open", "k", nil).blames("Idempotency-Key")
	w.agent.with("Idempotency-Key", "\xff").invoke("open", "k", nil).blames("Idempotency-Key")
	w.agent.with("Anlyon-End-User", "u").invoke("open", "k", nil).fails(400, "VALIDATION_ERROR")
	w.agent.invoke("absent", "k", nil).fails(404, "NOT_FOUND")

	equal(t, "journal entries", w.count(`SELECT count(*) FROM journal`), entries)
	equal(t, "rows", w.count(`SELECT (SELECT count(*) FROM invocations) + (SELECT count(*) FROM approvals) + (SELECT count(*) FROM idempotency_keys)`), 0)
	// As a Windows editor would save it.
	w.agent.post("/actions/open/invoke", raw("\uFEFF{\r\n\"operationKey\":\"k\",\r\n\"input\":{"+good+`,"text":"t"}}`+"\r\n")).is(200, "grade", "confirmed")
}

func TestBadQueriesAndPaths(t *testing.T) {
	w := newWorld(t)
	for path, field := range map[string]string{
		"/approvals?limit=0": "limit", "/approvals?limit=101": "limit", "/approvals?limit=ten": "limit", "/approvals?limit=1&limit=2": "limit",
		"/approvals?offset=-1": "offset", "/approvals?offset=9223372036854775807": "offset", "/approvals?status=open": "status",
		"/approvals/x?waitSeconds=soon": "waitSeconds", "/actions/effects?grade=good": "grade", "/actions/invocations?status=x": "status",
		"/actions/invocations?action=%00": "query", "/actions/invocations?action=%zz": "query", "/actions/%ff": "path", "/approvals/a%00": "path",
		"/secrets/lower": "name",
	} {
		w.operator.get(path).blames(field)
	}
	for _, path := range []string{"/budgets", "/runs", "/actions/previews/prv_1", "/actions/effects/eff_1", "/actions/invocations/%25", "/impact-limits/x"} {
		w.operator.get(path).fails(404, "NOT_FOUND")
	}
	w.operator.call("PUT", "/actions", nil).fails(404, "NOT_FOUND")
}

func TestBadConfiguration(t *testing.T) {
	w := newWorld(t)
	entries := w.count(`SELECT count(*) FROM journal`)
	withConfig := func(config object) object {
		return action("a", object{"adapter": merge(adapter(), object{"config": config})})
	}
	limit := func(fields object) object {
		return merge(object{"name": "n", "dimension": "emails", "period": "day", "amount": 1}, fields)
	}
	for _, c := range []struct {
		method, path string
		body         any
		field        string
	}{
		{"POST", "/actions", object{"name": "a"}, "adapter"},
		{"POST", "/actions", action("has space", nil), "name"},
		{"POST", "/actions", action("invocations", nil), "name"},
		{"POST", "/actions", action("a", object{"requires_approval": true}), "requires_approval"},
		{"POST", "/actions", action("a", object{"requiresApproval": "true"}), "requiresApproval"},
		{"POST", "/actions", action("a", object{"approvalExpiresInSeconds": 2592001}), "approvalExpiresInSeconds"},
		{"POST", "/actions", action("a", object{"adapter": merge(adapter(), object{"type": "smtp"})}), "adapter.type"},
		{"POST", "/actions", action("a", object{"adapter": merge(adapter(), object{"credentialSecret": resendKey})}), "adapter.credentialSecret"},
		{"POST", "/actions", withConfig(nil), "adapter.config"},
		{"POST", "/actions", withConfig(object{"domain": "https://example.com"}), "adapter.config.domain"},
		{"POST", "/actions", withConfig(object{"domain": "example.com", "from_addresses": []string{"a@example.com"}}), "adapter.config.from_addresses"},
		{"POST", "/actions", withConfig(object{"domain": "example.com", "fromAddresses": []string{}}), "adapter.config.fromAddresses"},
		{"POST", "/actions", withConfig(object{"domain": "example.com", "fromAddresses": []string{"a@sub.example.com"}}), "adapter.config.fromAddresses[0]"},
		{"POST", "/actions", action("a", object{"requiresApproval": nil}), "requiresApproval"},
		{"POST", "/actions", withConfig(object{"domain": "example.com", "fromAddresses": nil}), "adapter.config.fromAddresses"},
		{"PATCH", "/actions/open", nil, "body"},
		{"PUT", "/secrets/RESEND_KEY", object{"value": resendKey + "\n"}, "value"},
		{"PUT", "/secrets/RESEND_KEY", object{"value": "\uFEFF" + resendKey}, "value"},
		{"POST", "/impact-limits", limit(object{"timezone": "right/UTC"}), "timezone"},
		{"PUT", "/secrets/NEW", object{"value": resendKey}, "allowedHosts"},
		{"PUT", "/secrets/RESEND_KEY", object{"value": resendKey, "allowedHosts": nil}, "allowedHosts"},
		{"PUT", "/secrets/NEW", object{"value": resendKey, "allowedHosts": "api.resend.com"}, "allowedHosts"},
		{"PUT", "/secrets/NEW", object{"value": resendKey, "allowedHosts": []string{"https://api.resend.com"}}, "allowedHosts[0]"},
		{"PUT", "/secrets/NEW", object{"value": resendKey, "allowedHosts": []string{".com"}}, "allowedHosts[0]"},
		{"PUT", "/secrets/NEW", object{"value": []string{resendKey}}, "value"},
		{"PUT", "/secrets/NEW", object{"value": strings.Repeat(resendKey, 400)}, "value"},
		{"PUT", "/secrets/RESEND_KEY", object{"value": resendKey, "allowedPlacements": []string{"cookie"}}, "allowedPlacements[0]"},
		{"POST", "/impact-limits", limit(object{"amount": nil}), "amount"},
		{"POST", "/impact-limits", limit(object{"amount": -1}), "amount"},
		{"POST", "/impact-limits", limit(object{"amount": 1.5}), "amount"},
		{"POST", "/impact-limits", limit(object{"amount": 1 << 53}), "amount"},
		{"POST", "/impact-limits", limit(object{"period": "daily"}), "period"},
		{"POST", "/impact-limits", limit(object{"timezone": "Local"}), "timezone"},
		{"POST", "/impact-limits", limit(object{"timezone": "../../etc/passwd"}), "timezone"},
		{"POST", "/impact-limits", limit(object{"dimension": "email"}), "dimension"},
		{"POST", "/impact-limits", limit(object{"resourcePrefix": "support@mail.example.com"}), "resourcePrefix"},
		{"POST", "/impact-limits", limit(object{"per": "user"}), "per"},
		{"POST", "/impact-limits", limit(object{"scope": "end_user"}), "scope"},
		{"POST", "/impact-limits", limit(object{"dimension": "money"}), "currency"},
		{"POST", "/impact-limits", limit(object{"actionName": w.operator.get("/actions/open").text("id")}), "actionName"},
		{"POST", "/environment/halt", object{"reason": strings.Repeat("x", 501)}, "reason"},
	} {
		if got := w.operator.call(c.method, c.path, c.body).blames(c.field); strings.Contains(got.body, resendKey) {
			t.Errorf("the error repeats the secret: %s", got.body)
		}
	}
	equal(t, "journal entries", w.count(`SELECT count(*) FROM journal`), entries)
}
