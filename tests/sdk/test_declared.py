"""Declared actions, previews and imports, through the SDK."""

import pytest
from anlyon import AnlyonError

NOTES = "https://notes.example.com/tickets/{{input.ticket}}/notes"
NOTE = {"ticket": 2**64, "text": "Grüße 🎉"}


@pytest.fixture
def actions(server):
    server.operator.secrets.put("NOTES_KEY", value="a token", allowed_hosts=["notes.example.com"])
    return server.operator.actions


def test_declare_preview_and_depend(server, actions):
    headers = {"Authorization": "Bearer {{secret:NOTES_KEY}}", "Idempotency-Key": "{{idempotencyKey:24h}}"}
    schema = {"type": "object", "required": ["text"]}
    actions.create(name="note", url_template=NOTES, headers=headers, input_schema=schema, governed=True)
    agent = server.agent.actions
    first = agent.invoke("note", NOTE)
    assert first["grade"] == "acknowledged"

    verify = {"url": NOTES, "status": 200, "match": [{"path": "notes.*.id", "equals": "{{response.id}}"}]}
    actions.declare("note", impact={"dimension": "notes", "amount": "1", "bound": "exact"}, verify=verify)
    preview = agent.refresh_preview(agent.preview("note", NOTE, ttl_seconds=60, run_id="run_1")["id"])
    assert agent.get_preview(preview["id"])["request"] == NOTE
    after = [{"effect": first["effectId"], "outcome": "succeeded"}]
    second = agent.invoke("note", NOTE, preview_id=preview["id"], depends_on=after, compensates=first["effectId"])
    assert agent.effect(second["effectId"])["preview"]["id"] == preview["id"]
    assert second["grade"] == "confirmed"
    with pytest.raises(AnlyonError, match="served an invocation already"):
        agent.invoke("note", NOTE, preview_id=preview["id"])
    assert actions.declare("note", verify=None)["verify"] is None


def test_import(server, actions):
    spec = {"openapi": "3.1.0", "paths": {"/tickets/{ticket}/notes": {"get": {"operationId": "notes"}}}}
    auth = {"headerName": "Authorization", "secretName": "NOTES_KEY", "valueTemplate": "Bearer {{secret}}"}
    options = {"base_url": "https://notes.example.com", "auth": auth}
    assert "action" not in actions.import_openapi(spec, dry_run=True, **options)["created"][0]
    assert actions.import_openapi(spec, only=["notes"], **options)["skipped"] == []
    assert server.agent.actions.invoke("notes", {"ticket": 7})["body"] == '{"notes":[]}'
