"""Every method of the official SDK that anlyond serves."""

import asyncio

import anlyon
import pytest

EMAIL = {"from": "a@mail.example.com", "to": ["ann@example.com"], "subject": "Grüße", "text": "🎉"}
ADAPTER = {"type": "resend.email_send", "config": {"domain": "mail.example.com"}, "credentialSecret": "KEY"}


@pytest.fixture(autouse=True)
def action(server):
    server.operator.secrets.put("KEY", value="re_12345678", allowed_hosts=["api.resend.com"], allowed_placements=None)
    return server.operator.actions.create(name="mail", adapter=ADAPTER)


def test_configuration(server, action):
    secrets, actions, limits = server.operator.secrets, server.operator.actions, server.operator.impact_limits
    assert secrets.get("KEY")["allowedHosts"] == ["api.resend.com"]
    assert actions.get(action["id"])["adapter"] == ADAPTER
    assert actions.update("mail", requires_approval=True)["requiresApproval"] is True
    assert [version["version"] for version in actions.versions("mail")] == [1, 2]
    assert actions.delete("mail")["deleted"]
    assert secrets.delete("KEY")["deleted"]
    assert [found["name"] for found in [*actions.list(), *secrets.list()]] == ["sample-email", "SAMPLE_RESEND_KEY"]

    limit = limits.create(name="cap", dimension="emails", unit="emails", period="month", amount=5)
    assert limits.update(limit["id"], amount=6)["limit"] == limits.get(limit["id"])["available"] == 6
    assert limits.archive(limit["id"])["archived"]
    assert len(limits.list(include_archived=True)) == len(limits.list()) + 1


def test_receipts(server):
    async def invoke():
        settings = server.settings
        async with anlyon.AsyncClient(
            api_key=settings["ANLYON_AGENT_KEY"], base_url=settings["ANLYON_BASE_URL"]
        ) as client:
            calls = (client.actions.invoke("mail", EMAIL, operation_key="k", run_id="run_1") for _ in range(5))
            return await asyncio.gather(*calls)

    (invocation,) = {receipt["id"] for receipt in asyncio.run(invoke())}
    actions = server.agent.actions
    receipt = actions.invocation(invocation)
    assert receipt["grade"] == "confirmed"
    assert actions.effect(receipt["effectId"])["request"] == EMAIL
    assert actions.invocations(status="succeeded").data == actions.invocations_for("mail", limit=1).data
    assert actions.effects(grade="confirmed", unresolved=False).pagination["total"] == 1
    assert server.emails_sent() == 1


def test_identity_and_halt(server):
    server.agent.auth.require_scopes(["actions:invoke"], forbidden=["approvals:decide", "actions:write"])
    assert server.operator.environment.halt(reason="A loop")["halted"]
    with pytest.raises(anlyon.AnlyonError, match="ENVIRONMENT_HALTED"):
        server.agent.actions.invoke("mail", EMAIL)
    server.operator.environment.resume()
    assert server.agent.environment.get()["halted"] is False


def test_typed_exceptions(server):
    with pytest.raises(anlyon.AuthenticationError):
        server.client("anlyon_live_wrong").actions.list()
    with pytest.raises(anlyon.NotFoundError, match='no action "absent"'):
        server.agent.actions.invoke("absent", EMAIL)
    with pytest.raises(anlyon.NotFoundError, match="does not serve"):
        server.operator.budgets.list()
    with pytest.raises(anlyon.ValidationError, match="Give at least one address") as refusal:
        server.agent.actions.invoke("mail", EMAIL | {"to": []})
    assert refusal.value.details == {"field": "input.to"}
    assert refusal.value.request_id.startswith("req_")
