package tests

import "testing"

func TestActionsKeepTheirVersions(t *testing.T) {
	w := newWorld(t)
	first := w.operator.get("/actions/open").is(200, "governed", true, "method", "POST", "urlTemplate", "https://api.resend.com/",
		"adapter", adapter("support@mail.example.com"), "inputSchema.required", []string{"from", "to", "subject"}, "approvalExpiresInSeconds", 86400)
	w.operator.post("/actions", action("open", nil)).fails(409, "CONFLICT")
	w.operator.call("PATCH", "/actions/open", object{"name": "gated"}).fails(409, "CONFLICT")

	w.operator.call("PATCH", "/actions/open", action("open", object{"description": "Same config"})).is(200, "currentVersionId", first.text("currentVersionId"))
	second := w.operator.call("PATCH", "/actions/"+first.text("id"), object{"requiresApproval": true}).is(200, "description", "Same config")
	w.agent.get("/actions/open/versions").is(200,
		"#.id", []string{first.text("currentVersionId"), second.text("currentVersionId")},
		"#.version", []int{1, 2}, "#.current", []bool{false, true}, "#.requiresApproval", []bool{false, true})
	asked := w.agent.invoke("open", "k", nil).is(202, "actionVersionId", second.text("currentVersionId"))

	w.operator.call("PATCH", "/actions/open", object{"enabled": false}).is(200)
	w.agent.invoke("open", "k2", nil).fails(409, "ACTION_DISABLED")
	w.agent.get("/actions").is(200, "#.name", []string{"open", "gated"})
	w.operator.call("DELETE", "/actions/open", nil).is(200, "deleted", true)
	w.agent.get("/actions/open").fails(404, "NOT_FOUND")
	w.effect(asked).is(200, "action.name", "open")
	w.agent.get("/actions/effects?action=open").is(200, "#.operationKey", []string{"k"})
	equal(t, "journal", w.story(first.text("id")), "action.created action.updated action.updated action.updated action.deleted")
}

func TestSafeguardsNeedMoreThanTheWriteScope(t *testing.T) {
	w := newWorld(t)
	writer := w.key("--scopes", "actions:write,secrets:read")
	writer.call("PATCH", "/actions/gated", object{"description": "Fine"}).is(200)
	for _, edit := range []object{{"requiresApproval": false}, {"name": "other"}, {"adapter": adapter("x@mail.example.com")}, {"approvalExpiresInSeconds": 5}} {
		equal(t, "scope", writer.call("PATCH", "/actions/gated", edit).fails(403, "AUTHORIZATION_ERROR").problem("details.requiredScope"), "actions:govern")
	}
	writer.call("DELETE", "/actions/gated", nil).fails(403, "AUTHORIZATION_ERROR")
	w.key("--scopes", "actions:write").post("/actions", action("new", nil)).fails(403, "AUTHORIZATION_ERROR")
	w.operator.get("/actions/gated/versions").is(200, "#", 1)
}

func TestAnActionFromANewerVersionFailsAlone(t *testing.T) {
	w := newWorld(t)
	waiting := w.agent.invoke("gated", "waiting", nil)
	use := func(adapter string) {
		w.exec(`UPDATE action_versions SET adapter = $1 WHERE requires_approval`, adapter)
		w.server.stop() // which keeps each version that it has read
		w.restart()
	}
	use("not.yet_invented")
	w.agent.invoke("open", "1", nil).is(200, "grade", "confirmed")
	w.agent.invoke("gated", "2", nil).fails(409, "CONFLICT")
	w.operator.get("/actions").is(200, "#", 2)

	// What is approved meanwhile waits for a replica that can send it.
	w.signedIn("ann@example.com", "approver").vote("approve", w.approval(waiting)).shows(303)
	w.graded(waiting.text("id"), "pending").says("guidance", "newer version")
	use("resend.email_send")
	w.graded(waiting.text("id"), "confirmed")
	use("not.yet_invented")
	w.operator.call("DELETE", "/actions/gated", nil).is(200)
}
