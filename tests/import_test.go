package tests

import (
	"strings"
	"testing"

	"anlyond/internal/standin"
)

const notesSpec = `
openapi: 3.0.3
servers: [{url: 'https://notes.example.com'}]
paths:
  /tickets/{ticket}/notes:
    parameters: [{name: ticket, in: path, required: true, schema: {type: string}}]
    get: {operationId: notes/list}
    post:
      operationId: notes/add
      requestBody:
        content:
          application/json:
            schema: {required: [text], properties: {text: {type: string, maxLength: 9}}}
  /files:
    post:
      requestBody: {content: {multipart/form-data: {}}}
`

func importOf(fields object) object {
	return merge(object{"spec": notesSpec, "auth": object{"headerName": "Authorization", "secretName": "NOTES_KEY", "valueTemplate": "Bearer {{secret}}"}}, fields)
}

func TestAnImportedWriteNeedsApprovalAndCountsAndWorks(t *testing.T) {
	w := newWorld(t)
	entries := w.count(`SELECT count(*) FROM journal`)
	w.operator.post("/actions/import", importOf(object{"dryRun": true})).is(200, "created.#.name", []string{"notes-list", "notes-add"},
		"created.#.requiresApproval", []bool{false, true}, "skipped.#.path", []string{"/files"}, "suggestedAllowedHosts", []string{standin.NotesHost}).
		says("skipped.0.reason", "multipart/form-data").says("created.0.warnings.0", "NOTES_KEY does not exist")
	equal(t, "changes", w.count(`SELECT count(*) FROM journal`), entries)
	w.operator.post("/actions/import", importOf(nil)).is(201, "created.#", 0).says("skipped.1.reason", "NOTES_KEY does not exist")

	w.notesSecret()
	keyed := w.operator.with("Idempotency-Key", "i")
	first := keyed.post("/actions/import", importOf(nil)).is(201, "created.1.action.impact.dimension", "resource_mutations", "created.0.impact", nil)
	equal(t, "a repeat", keyed.post("/actions/import", importOf(nil)).body, first.body)
	w.operator.post("/actions/import", importOf(nil)).is(201, "created.#", 0).says("skipped.2.reason", "exists already")

	w.agent.ask("notes-add", "k", object{"text": "Far too long"}).blames("input.text")
	w.approver.decide("approve", w.agent.ask("notes-add", "k", nil).is(202), nil).is(200, "invocation.grade", "acknowledged")
	w.agent.post("/actions/notes-list/invoke", object{"input": object{"ticket": "7"}}).is(200).says("body", "Hello")
}

func TestAnImportTakesTheOperatorsChoicesOrNamesWhatIsWrong(t *testing.T) {
	w := notesWorld(t)
	dry := func(fields object) answer {
		return w.operator.post("/actions/import", importOf(merge(fields, object{"dryRun": true})))
	}
	dry(object{"requiresApproval": false, "governed": false, "only": []string{"post /tickets/{ticket}/notes"}}).
		is(200, "created.#.requiresApproval", []bool{false}, "created.0.impact", nil, "skipped.#", 0)
	dry(object{"requiresApproval": true, "operations": object{"notes/add": object{"requiresApproval": false, "impact": oneNote}}}).
		is(200, "created.#.requiresApproval", []bool{true, false}, "created.#.customized", []bool{false, true}, "created.1.impact.dimension", "notes")
	dry(object{"only": []string{"notes/ad"}}).blames("only")
	dry(object{"operations": object{"notes/ad": object{}}}).blames("operations")
	dry(object{"spec": strings.Replace(notesSpec, "https://notes.example.com", "/v1", 1)}).blames("baseUrl")
	dry(object{"spec": object{"swagger": "2.0"}}).blames("spec")
	dry(object{"spec": "https://example.com/openapi.yaml"}).blames("spec")
	dry(object{"spec": notesSpec + "#" + strings.Repeat(" ", 2<<20)}).is(200, "created.#", 2)
	w.agent.post("/actions/import", importOf(nil)).fails(403, "AUTHORIZATION_ERROR")
}
