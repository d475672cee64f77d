"""Takes the README's picture, with `make screenshot`."""

from pathlib import Path

from visitor import ask

FROM = "Support <support@mail.example.com>"
TEXT = """Hello Ann,

I am sorry that the lamp arrived broken. I have refunded €120.00 to your card, and you should see it within five days.

There is no need to send it back.

Support"""


def test_take_the_picture(visit, server):
    server.operator.approval_policies.create(
        name="Mail about refunds",
        match_kind="action",
        match_action_name="sample-email",
        condition='input.subject.contains("refund")',
    )
    server.operator.impact_limits.create(name="a week", dimension="emails", period="week", amount=10)
    for _ in range(6):
        server.approver.approvals.approve(ask(server)["approvalId"])
    context = {"reason": "The lamp arrived broken.", "ticket": "4711"}
    subject = "Your refund for order A-1002"
    asked = ask(server, context, subject=subject, text=TEXT, bcc="archive@example.net", **{"from": FROM})
    admin = visit(server, viewport={"width": 1280, "height": 720}, device_scale_factor=1.5).accept(server.invitation)
    admin.open(f"/approvals/{asked['approvalId']}").sees(subject)
    admin.page.screenshot(path=Path(__file__).parents[2] / "docs" / "console.png")
