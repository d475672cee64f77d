"""Schemathesis makes requests from the contract, valid and not. None may get a 500 or an answer outside it."""

import os
import socket
import uuid
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

# The stream's answer never ends.
schema = schemathesis.openapi.from_path(Path(__file__).parents[2] / "api" / "openapi.yaml").exclude(path="/stream")
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
EMAIL = {"from": "support@mail.example.com", "to": "lost-send@example.com", "subject": "Hello", "text": "Hello"}
ADAPTER = {"type": "resend.email_send", "config": {"domain": "mail.example.com"}, "credentialSecret": "KEPT"}
SPEC = {"openapi": "3.0.0", "paths": {"/a/{id}": {"get": {}, "post": {}}}}  # its only server is the baseUrl
REAL_FIELDS = {"input": EMAIL, "adapter": ADAPTER, "eventTypes": ["action.*"], "spec": SPEC}


@pytest.fixture(scope="module")
def nowhere():
    """A loopback address that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


@pytest.fixture
def real_ids(shared_server, nowhere):
    """Things that exist, by the path that takes their id, so that a request gets past the 404."""
    server, name = shared_server, uuid.uuid4().hex
    operator = server.operator
    if operator.environment.get().data["haltedAt"]:
        operator.environment.resume()
    operator.secrets.put("KEPT", value="re_only_a_stand_in", allowed_hosts=["api.resend.com"])
    operator.actions.create(name=name, description="", requires_approval=True, adapter=ADAPTER)
    waiting, doubted = (server.agent.actions.invoke(name, EMAIL).data for _ in range(2))
    server.approver.approvals.approve(doubted["approvalId"])
    limit = operator.impact_limits.create(name=name, dimension="emails", period="day", amount=9, action_name=name)
    subscription = operator.events.create_subscription("anlyon", url=nowhere, event_types=["limit.near"]).data
    yield {
        "/actions/invocations/": doubted["id"],
        "/actions/effects/": doubted["effectId"],
        "/actions/previews/": server.agent.actions.preview(name, EMAIL)["id"],
        "/actions/": name,
        "/approvals/": waiting["approvalId"],
        "/impact-limits/": limit.data["id"],
        "/events/topics/": "anlyon",
        "/events/subscriptions/": subscription["id"],
    }
    for limit in operator.impact_limits.list().data:
        operator.impact_limits.archive(limit["id"])
    for subscription in operator.events.list_subscriptions("anlyon").data:
        operator.events.delete_subscription(subscription["id"])


@schema.parametrize()
@settings(max_examples=int(os.environ.get("EXAMPLES", "15")), deadline=None, suppress_health_check=list(HealthCheck))
def test_every_answer_is_in_the_contract(case, shared_server, real_ids, nowhere):
    # A made-up URL would have the server call a stranger, and a wait would only slow the run.
    for field in ("url", "urlTemplate", "baseUrl"):
        if isinstance(case.body, dict) and isinstance(case.body.get(field), str):
            case.body[field] = nowhere
    if case.query and str(case.query.get("waitSeconds")).isdigit():
        case.query["waitSeconds"] = 0

    def ask():
        for role in ("OPERATOR", "APPROVER", "AGENT"):
            key, base = shared_server.settings[f"ANLYON_{role}_KEY"], shared_server.settings["ANLYON_BASE_URL"]
            response = case.call(base_url=base + "/api/v2", headers={"Authorization": f"Bearer {key}"})
            case.validate_response(response, checks=CHECKS)
            if response.status_code != 403:
                return

    ask()
    # Once more, with what it cannot guess.
    if real := real_ids.get(case.path.partition("{")[0]):
        case.path_parameters = dict.fromkeys(case.path_parameters, real)
    case.headers.pop("Idempotency-Key", None)
    if isinstance(case.body, dict):
        case.body |= {field: real for field, real in REAL_FIELDS.items() if field in case.body}
    ask()
