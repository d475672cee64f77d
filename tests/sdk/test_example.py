"""The example agent, run as its README says, through each way that a request can end."""

import httpx
import pytest

TICKET = ("agent.py", "42", "ann@example.com", "Where is my order?")


@pytest.fixture(autouse=True)
def configured(example):
    example("configure.py")


def newest_approval(server):
    return server.approver.approvals.list()[0]


def grade(server):
    return server.agent.actions.invocations(action="reply-to-ticket")[0]["grade"]


def test_approved(server, example):
    example("configure.py")
    assert example(*TICKET) == "Waiting for an approver.\n"
    assert example(*TICKET) == "Still waiting.\n"
    approval = newest_approval(server)
    assert approval["payload"]["input"]["to"] == ["ann@example.com"]

    server.approver.approvals.approve(approval["id"])
    assert "record confirms it" in example(*TICKET)
    assert grade(server) == "confirmed"

    # The agent starts over, as after a crash, and then with another recipient.
    assert "record confirms it" in example(*TICKET)
    assert "already has a reply" in example("agent.py", "42", "bo@example.com", "Hello?")
    assert "already has a reply" in example("agent.py", "42", "not an address", "Hello?")
    assert server.emails_sent() == 1


def test_denied(server, example):
    example(*TICKET)
    server.approver.approvals.deny(newest_approval(server)["id"], note="Call them instead.")
    assert "Call them instead." in example(*TICKET)
    assert grade(server) == "denied"
    assert server.emails_sent() == 0


def test_expired(server, example):
    # The SDK has no argument for this field.
    httpx.patch(
        server.settings["ANLYON_BASE_URL"] + "/api/v2/actions/reply-to-ticket",
        headers={"Authorization": "Bearer " + server.settings["ANLYON_OPERATOR_KEY"]},
        json={"approvalExpiresInSeconds": 1},
    ).raise_for_status()
    example(*TICKET)
    assert server.agent.approvals.wait_for_decision(newest_approval(server)["id"])["status"] == "expired"
    assert "before it expired" in example(*TICKET)
    assert grade(server) == "refused"
    assert server.emails_sent() == 0


def test_limit_exhausted(server, example):
    example(*TICKET)
    server.operator.impact_limits.update(server.operator.impact_limits.list()[-1]["id"], amount=0)
    server.approver.approvals.approve(newest_approval(server)["id"])
    assert '"ticket replies a day" has 0 left' in example(*TICKET)
    assert grade(server) == "refused"
    assert server.emails_sent() == 0
