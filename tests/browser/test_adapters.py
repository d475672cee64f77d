"""What a reviewer and an admin see of each adapter."""

import base64

from visitor import ask


def test_a_refund_of_120_euros_is_edited_to_50(admin, server, refunds):
    refunds.ask(120).approval()
    admin.follow("Refund €120.00 EUR").sees("acct_standin, in test mode", "€380.00 EUR of €500.00 EUR left")
    admin.is_accessible().follow("Edit").fill({"Amount": "50,00"}).press("Review the changes").sees("is not an amount")
    admin.fill({"Amount": "50"}).press("Review the changes").sees("€450.00 EUR of").press("Approve the edit")
    assert "(€50.00 EUR)" in refunds.told()
    admin.go("Limits").sees("€50.00 EUR of €500.00 EUR used")
    assert server.refunds_made() == ["€50.00 EUR"]


def test_an_http_action_is_declared_reviewed_and_edited(visit, server):
    server.operator.secrets.put("NOTES_KEY", value="a token", allowed_hosts=["notes.example.com"])
    ann = visit(server).accept(server.invitation).go("Actions").follow("New HTTP action")
    ann.fill({"Name": "note", "URL": "https://notes.example.com/tickets/{{input.ticket}}/notes", "Headers": "{'a': 1}"})
    ann.press("Create the action").sees("“Headers” is not JSON").is_accessible()
    impact = '{"dimension": "money", "unit": "jpy", "amount": "input.yen", "bound": "exact"}'
    ann.fill({"Headers": '{"Authorization": "Bearer {{secret:NOTES_KEY}}"}', "Impact": impact})
    ann.press("Create the action").sees("POST https://notes.example.com/").go("Limits").follow("New limit")
    ann.fill({"Name": "credit", "Amount": "20000", "Of": "money", "Currency": "JPY"}).press("Create the limit")

    asked = server.agent.actions.invoke("note", {"ticket": 7, "text": "<b>Hi", "yen": 12000, "<i>\u202e": 2**64})
    ann.go("Inbox").follow("POST /tickets/7/notes").sees("Bearer [secret NOTES_KEY]", "<b>Hi", "U+202E", "¥12,000 JPY")
    ann.is_accessible().follow("Edit").fill({"ticket": "8", "yen": "500"}).press("Review the changes")
    ann.sees("POST https://notes.example.com/tickets/8/notes", "¥19,500 JPY of", str(2**64)).press("Approve the edit")
    ann.sees("acknowledged")
    assert '"ticket":"8"' in server.agent.actions.invocation(asked["id"])["body"]


def test_an_attachment_is_downloaded_and_not_opened(visit, server):
    page = b"<script>alert(1)</script>"
    ask(server, attachments=[{"filename": "März.html", "content": base64.b64encode(page).decode()}])
    ann = visit(server).accept(server.invitation).follow("Your refund")
    with ann.page.expect_download() as download:
        ann.follow("März.html")
    assert download.value.path().read_bytes() == page
    assert download.value.suggested_filename == "März.html"
