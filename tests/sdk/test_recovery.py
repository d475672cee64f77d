import pytest
from anlyon import AnlyonError

EMAIL = {"from": "support@mail.example.com", "to": "ann@example.com", "subject": "Hello", "text": "Hello"}


def unknown(server, key, to):
    asked = server.agent.actions.invoke("sample-email", EMAIL | {"to": to}, operation_key=key).data
    sent = server.approver.approvals.approve(asked["approvalId"]).data["invocation"]
    assert sent["grade"] == "unknown"
    return sent


def test_a_lost_answer_is_found(server):
    sent = unknown(server, "k", "lost-answer@example.com")
    assert server.agent.actions.reconcile_effect(sent["effectId"]).data["grade"] == "confirmed"
    assert server.emails_sent() == 1


def test_a_lost_send_is_replayed_or_resolved(server):
    actions, replayed = server.operator.actions, unknown(server, "replayed", "lost-send@example.com")
    noted = actions.add_effect_note(replayed["effectId"], "Not in the dashboard.").data
    assert "operator_note" in [evidence["source"] for evidence in noted["evidence"]]
    assert actions.replay_effect(replayed["effectId"]).data["grade"] == "confirmed"
    with pytest.raises(AnlyonError) as refusal:
        actions.replay_effect(replayed["effectId"])
    assert refusal.value.code == "REPLAY_REFUSED"

    first, second = (unknown(server, key, "lost-send@example.com") for key in ("first", "second"))
    effect = actions.resolve_effect(first["effectId"], outcome="failed", reason="Not in the dashboard.").data
    assert (effect["grade"], effect["verification"]) == ("failed", "manual")
    invocation = actions.resolve_invocation(second["id"], outcome="succeeded", evidence="The customer replied.").data
    assert invocation["resolution"]["outcome"] == "succeeded"
    assert server.emails_sent() == 1


def test_a_refusal_is_retried_under_its_key(server):
    [limit] = server.operator.impact_limits.list().data
    server.operator.impact_limits.update(limit["id"], amount=0)
    asked = server.agent.actions.invoke("sample-email", EMAIL, operation_key="k").data
    assert server.approver.approvals.approve(asked["approvalId"]).data["invocation"]["grade"] == "refused"

    server.operator.impact_limits.update(limit["id"], amount=1)
    again = server.agent.actions.invoke("sample-email", EMAIL, operation_key="k", retry_of=asked["id"]).data
    assert server.approver.approvals.approve(again["approvalId"]).data["invocation"]["grade"] == "confirmed"
    assert server.emails_sent() == 1
