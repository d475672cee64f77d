"""An approver's day, at both widths."""

from playwright.sync_api import expect
from visitor import EMAIL, PASSWORD, ask


def receipt(server, asked):
    return server.agent.actions.invocation(asked["id"]).data


def test_sign_in_and_approve(visit, server, screen):
    visit(server, screen).accept(server.invitation).menu().get_by_role("button", name="Sign out").click()
    asked = ask(server, {"reason": "A broken lamp"}, bcc="boss@example.com")
    ann = visit(server, screen).open(f"/approvals/{asked['approvalId']}").sees_heading("Sign in").is_accessible()
    ann.fill({"Email": "you@example.com", "Password": "not the password"}).press("Sign in").sees("is wrong")
    ann.fill({"Password": PASSWORD}).press("Sign in")
    ann.sees("boss@example.com hidden from the other recipients", "It is €120.", "A broken lamp", "98 of 100")
    assert receipt(server, asked)["grade"] == "pending"
    ann.press("Approve").sees("confirmed").follow("Receipt").sees("Approved by you@example.com")
    assert server.emails_sent() == 1


def test_the_inbox_is_live_and_a_denial_is_remembered(admin, server):
    admin.main.get_by_role("checkbox", name="Your order has shipped").check()
    asked = ask(server)
    admin.sees("Your refund")
    expect(admin.main.get_by_role("checkbox", name="Your order has shipped")).to_be_checked()
    admin.follow("Your refund").fill({"Reason for denying": "Over 100 needs a manager."}).press("Deny").sees("denied")
    assert "Over 100 needs a manager." in receipt(server, asked)["guidance"]
    ask(server)
    admin.sees("denied before").follow("Your refund").sees("This very request was denied", "needs a manager")
    assert server.emails_sent() == 0


def test_edit_then_approve(admin, server):
    html = "\n<p>It is €120.</p>\r\n<p>Bye</p>\n"
    asked = ask(server, html=html, cc="bob@example.com")
    admin.follow("Your refund").follow("Edit")
    admin.fill({"Text": "It is €50.\nSorry.", "To": "ann@"}).press("Review the changes").sees("“To”").is_accessible()
    admin.fill({"To": "ann@example.com", "Cc": ""}).press("Review the changes").sees("The HTML body is unchanged")
    expect(admin.main.locator("del").first).to_have_text("bob@example.com")
    admin.is_accessible().press("Keep editing").fill({"Subject": "Your part refund"}).press("Review the changes")
    assert receipt(server, asked)["edit"] is None
    admin.press("Approve the edit").sees("confirmed")
    changed = {"to": ["ann@example.com"], "subject": "Your part refund", "text": "It is €50.\nSorry.", "html": html}
    assert receipt(server, asked)["edit"]["to"] == EMAIL | changed
    assert server.emails_sent() == 1


def test_a_free_standing_request_is_edited_only_if_its_asker_allows(admin, server):
    arguments = {"zone": "eu", "hosts": 50, "notice": "Back soon.\r\nSorry."}
    approvals = server.agent.approvals
    fixed = approvals.request(title="Deploy?", payload={"input": arguments})
    asked = approvals.request(title="Restart?", payload={"tool": "restart", "editable": True, "input": arguments})
    admin.open(f"/approvals/{fixed['id']}/edit").sees_heading("Review").sees("Deploy?")
    expect(admin.main.get_by_role("link", name="Edit")).to_have_count(0)

    admin.go("Inbox").follow("Restart?").sees("restart").is_accessible()
    expect(admin.main.get_by_role("heading", name="not editable")).to_be_visible()
    admin.follow("Edit")
    admin.fill({"zone": "us", "hosts": "five"}).press("Review the changes").sees("is not JSON")
    admin.fill({"hosts": "5"}).press("Review the changes").sees("your version").is_accessible()
    assert approvals.get(asked["id"])["edit"] is None
    admin.press("Approve the edit").sees_heading("Inbox")
    decided = approvals.get(asked["id"])
    assert (decided["status"], decided["payload"]["input"]) == ("approved", arguments | {"zone": "us", "hosts": 5})
    admin.open(f"/approvals/{asked['id']}").sees("Edited by you@example.com")


def test_a_quorum_of_two(admin, visit, server, screen):
    admin.go("People").follow("Invite someone").fill({"Email": "bob@example.com"}).press("Make the link")
    bob = visit(server, screen).accept(admin.main.locator("#once").inner_text())
    admin.go("Policies").follow("New policy")
    policy = {"Name": "Refunds", "Condition": 'input.subjct.contains("refund")', "People who must approve": "2"}
    admin.fill(policy).press("Create the policy").sees("undefined field 'subjct'")
    admin.fill({"Condition": 'input.subject.contains("refund")'}).press("Create the policy").sees("Asks 2 approvers")
    asked = ask(server)

    bob.follow("Your refund").sees('The policy "Refunds" asks for 2 approvers')
    admin.go("Inbox").follow("Your refund").follow("Edit").fill({"Text": "It is €50."}).press("Review the changes")
    admin.press("Approve the edit").sees("needs another")
    bob.sees("This has changed since you opened it", "It is €120.").press("Approve").sees("your vote was not cast")
    assert receipt(server, asked)["grade"] == "pending"
    bob.sees("Edited by you@example.com", "It is €50.").press("Approve").sees("confirmed")
    assert server.emails_sent() == 1


def test_recover_an_unknown(admin, server):
    replayed, resolved = (ask(server, to="lost-send@example.com", subject=name) for name in ("First", "Second"))
    for asked in (replayed, resolved):
        server.approver.approvals.approve(asked["approvalId"])
    admin.go("Unknown").follow("First").press("Look again").sees("did not find it").is_accessible()
    admin.follow("Replay").press("Replay").sees("confirmed", "Replayed")
    admin.go("Unknown").follow("Second").follow("Resolve by hand")
    admin.fill({"What happened": "It did not go out", "How you know": "Not in the dashboard."}).press("Resolve")
    admin.sees("failed", "Resolved by hand by you@example.com").go("Unknown").sees("Nothing is in doubt")
    assert server.emails_sent() == 1


def test_halt_and_resume(admin, server):
    kept = ask(server)
    looping = server.client(server.run("keys", "create", "--name", "looping"))
    dropped = [looping.actions.invoke("sample-email", EMAIL).data for _ in range(2)]
    admin.go("Halt switch").fill({"Reason": "It loops"}).press("Halt production").sees("release 0 sends")
    for asked in (kept, *dropped):
        server.approver.approvals.approve(asked["approvalId"])
    admin.sees("release 3 sends").is_accessible()
    admin.main.get_by_role("listitem").filter(has_text="looping").get_by_role("link").click()
    admin.press("Cancel them").sees("Cancelled 2 requests", "release 1 send").go("Inbox").sees("is halted")
    admin.follow("See what is waiting").press("Resume").sees("running")
    assert server.rest("AGENT", "GET", f"/actions/invocations/{kept['id']}?waitSeconds=30")["grade"] == "confirmed"
    assert server.emails_sent() == 1


def test_by_keyboard_alone(visit, server):
    server.rest("OPERATOR", "PATCH", "/actions/sample-email", {"holdSeconds": 3600})
    asked = [ask(server, subject=f"Number {n}") for n in range(4)]
    ann = visit(server).accept(server.invitation)
    ann.keys("j", "x", "j", "x", "v").sees_heading("Review 2 requests").is_accessible()
    ann.keys("a", "Enter").sees("You approved 2 requests")
    ann.keys("j", "Enter").sees_heading("Review").keys("d", *"Nay", "Enter").sees("denied")
    ann.keys("j", "Enter").sees_heading("Review").keys("a", "a", "Enter").sees("can be cancelled")
    ann.press("Cancel the send").sees("refused")
    assert [receipt(server, one)["status"] for one in asked] == ["failed", "denied", "running", "running"]
    assert '"Nay"' in receipt(server, asked[1])["guidance"]
