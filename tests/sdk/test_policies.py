import threading

import pytest
from anlyon import ApprovalDeniedError, ValidationError

EMAIL = {"from": "support@mail.example.com", "to": "ann@example.com", "subject": "Hello", "text": "Hello"}


def test_a_policy_from_creation_to_deletion(server):
    policies, condition = server.operator.approval_policies, 'recipients.all(r, r.endsWith("@example.com"))'
    target = {"name": "Our own people", "match_kind": "action", "match_action_name": "sample-email"}
    with pytest.raises(ValidationError, match="subjct"):
        policies.create(**target, condition="input.subjct == 'x'")
    policy = policies.create(**target, condition=condition, effect="auto_approve").data
    assert policies.evaluate(kind="action", action_name="sample-email", payload=EMAIL)["decision"]["matched"]
    assert server.agent.actions.invoke("sample-email", EMAIL)["grade"] == "confirmed"
    assert server.agent.actions.invoke("sample-email", EMAIL | {"cc": "eve@example.net"})["pendingApproval"]

    assert policies.update(policy["id"], condition=None, change_note="All of them.")["match"]["condition"] is None
    policies.disable(policy["id"])
    assert server.agent.actions.invoke("sample-email", EMAIL)["pendingApproval"]
    policies.delete(policy["id"])
    assert [version["version"] for version in policies.versions(policy["id"], limit=3).data] == [4, 3, 2]
    assert policies.version(policy["id"], 1)["snapshot"]["match"]["condition"] == condition
    assert policies.list(action_name="sample-email").data == []
    assert server.emails_sent() == 1


def test_a_gate_asks_only_above_a_threshold(server):
    server.operator.approval_policies.create(
        name="Small refunds", match_kind="custom", condition="input.kwargs.amount <= 50", effect="auto_approve"
    )
    refunded = []

    @server.agent.approvals.gate(title="Refund?", timeout_seconds=60)
    def refund(amount):
        refunded.append(amount)

    def answer(decide):
        while not (waiting := [a for a in server.approver.approvals.list(status="pending") if a["kind"] == "custom"]):
            pass
        decide(waiting[0]["id"], note="A manager decided.")

    refund(amount=40)
    threading.Thread(target=answer, args=[server.approver.approvals.approve], daemon=True).start()
    refund(amount=120)
    threading.Thread(target=answer, args=[server.approver.approvals.deny], daemon=True).start()
    with pytest.raises(ApprovalDeniedError):
        refund(amount=500)
    assert refunded == [40, 120]
