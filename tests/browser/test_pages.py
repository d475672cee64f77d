"""Setting up, and every page with hostile text on it."""

import contextlib
import socket

from playwright.sync_api import expect
from visitor import EMAIL, ask

HOSTILE = "\"'></textarea><img id=hostile src=x onerror=alert(1)>{{.}}"


def test_one_person_sets_up_an_environment_and_approves(visit, server):
    server.run("environments", "create", "staging")
    ann = visit(server).accept(server.run("users", "create", "you@example.com", "--role", "admin", "--env", "staging"))
    ann.menu().get_by_text("production").first.click()
    ann.menu().get_by_role("link", name="staging").click()
    ann.sees("Nothing is waiting").is_accessible().go("Actions").follow("New email action").sees("store that first")
    secret = {"Name": "RESEND_KEY", "Value": "re_only_a_stand_in ", "Allowed hosts": "https://api.resend.com"}
    ann.fill(secret).press("Store the secret").sees("is not a host name")
    assert "re_only" not in ann.page.content()
    ann.fill(secret | {"Allowed hosts": "api.resend.com"}).press("Store the secret").sees("The secret is stored")
    ann.go("Actions").follow("New email action").fill({"Name": "mail", "Domain": "mail.example.com"})
    ann.press("Create the action").sees("needs approval").follow("Edit").fill({"Description": "Mail."}).press("Save")
    ann.sees("Mail.", "version 1").go("Limits").follow("New limit").fill({"Name": "daily", "Amount": "1,000"})
    ann.press("Create the limit").sees("“Amount” is not").fill({"Amount": "1000"}).press("Create the limit")
    ann.go("Keys").follow("New key").fill({"Name": "bot"}).press("Create the key")
    agent = server.client(ann.main.locator("#once").inner_text())
    ann.page.reload()
    expect(ann.main.get_by_role("listitem")).to_have_count(1)
    agent.actions.invoke("mail", EMAIL)
    ann.go("Inbox").follow("Your refund").sees("bot", "999 of 1,000").press("Approve").sees("confirmed")
    ann.go("Policies").follow("Try a request").fill({"Input": "{}"}).press("Try it").sees("No policy matches")
    ann.go("Keys").follow("Revoke").press("Revoke").sees("The key is revoked", "No keys")
    assert server.emails_sent() == 1


def test_hostile_text_stays_text_and_every_page_is_accessible(admin, server):
    operator, long = server.operator, HOSTILE + "\u202e" + "W" * 100
    operator.actions.update("sample-email", description=long)
    operator.secrets.put("OTHER", value="a value", allowed_hosts=["example.com"], description=long)
    operator.impact_limits.create(name=HOSTILE, dimension="emails", period="hour", amount=9)
    policy = operator.approval_policies.create(
        name=HOSTILE, match_kind="any", condition=f'kind != """{HOSTILE}"""', change_note=long
    ).data
    operator.events.create_subscription("anlyon", url="http://127.0.0.1:9/" + HOSTILE.replace(" ", ""), enabled=False)
    server.agent = server.client(server.run("keys", "create", "--name", HOSTILE))
    email = EMAIL | {"subject": long, "text": long, "html": long, "from": "A&amp;B <support@mail.example.com>"}
    denied, waiting = (server.agent.actions.invoke("sample-email", email, operation_key=HOSTILE + n) for n in "12")
    server.approver.approvals.deny(denied["approvalId"], note=long)
    edited = ask(server, {HOSTILE: [long]})
    server.rest("APPROVER", "POST", f"/approvals/{edited['approvalId']}/approve", {"input": email})
    custom = server.agent.approvals.request(title=long, description=long, payload={long: long}).data
    operator.environment.halt(reason=long)

    for path in (
        *(f"/approvals/{id}" for id in (waiting["approvalId"], edited["approvalId"], custom["id"])),
        *(f"/receipts/{id}" for id in (denied["id"], edited["id"])),
        *("/inbox", "/receipts", "/overview", "/limits", "/actions", "/policies", f"/policies/{policy['id']}"),
        *("/secrets", "/keys", "/halt", "/webhooks", f"/receipts/{denied['id']}/note"),
    ):
        admin.open(path).sees("<img", "onerror=alert(1)>{{.}}").is_accessible()
        expect(admin.page.locator("#hostile")).to_have_count(0)
        assert "\u202e" not in admin.page.locator("body").text_content(), path
    admin.open(f"/approvals/{waiting['approvalId']}").sees("A&amp;B", "U+202E").follow("Edit").is_accessible()
    expect(admin.main.get_by_label("Text", exact=True)).to_have_value(long)
    admin.open("/receipts").fill({"Search": HOSTILE}).press("Search")
    expect(admin.main.get_by_role("listitem")).to_have_count(3)
    admin.open("/people").is_accessible().open("/policies/new").is_accessible().open("/nowhere").is_accessible()


def test_an_emails_html_runs_and_fetches_nothing(visit, server):
    with socket.create_server(("127.0.0.1", 0)) as spy:
        url = f"http://127.0.0.1:{spy.getsockname()[1]}/"
        html = f"""<link rel=preconnect href={url}><link rel=stylesheet href={url}>
            <meta http-equiv=refresh content="0;{url}"><base href={url}>
            <style>@import "{url}"; body {{ background: url({url}) }}</style>
            <script>document.write("It ran"); fetch("{url}")</script><img src={url} onerror=alert(1)>
            <iframe srcdoc="<link rel=preconnect href={url}>"></iframe><video poster={url}></video>
            <h1 style="color: rgb(1, 2, 3)">Pay\u200b now</h1><a href={url}pay target=_top>Your bank</a>
            <form action={url}><button>Send</button></form><p style="display: none">Hidden words</p>"""
        ann = visit(server).accept(server.invitation).open(f"/approvals/{ask(server, html=html)['approvalId']}")
        frame = ann.main.frame_locator("iframe")
        expect(frame.get_by_role("heading", name="Pay[U+200B] now")).to_have_css("color", "rgb(1, 2, 3)")
        expect(frame.locator("body")).not_to_contain_text("It ran")
        frame.get_by_role("button").click()
        frame.get_by_role("link").click()
        ann.sees(f"Your bank\n{url}pay", "Hidden words", "Some of this is not drawn", "<link rel=preconnect")
        ann.page.goto(ann.origin + ann.main.locator("iframe").get_attribute("src"))
        assert ann.page.evaluate("origin") == "null"
        spy.settimeout(0.5)
        connections = []
        with contextlib.suppress(TimeoutError):
            connections.append(spy.accept())
    assert connections == []


def test_open_pages_keep_telling_the_truth(visit, server):
    server.operator.approval_policies.create(name="Two", match_kind="action", required_approvals=2)
    ann, reviewed, edited = visit(server).accept(server.invitation), ask(server), ask(server)
    ann.open(f"/approvals/{reviewed['approvalId']}").sees("It then waits for more approvals")
    server.approver.approvals.approve(reviewed["approvalId"])
    ann.sees("It is sent at once").open(f"/receipts/{edited['id']}").sees("It is €120.")
    server.rest("APPROVER", "POST", f"/approvals/{edited['approvalId']}/approve", {"input": EMAIL | {"text": "€50"}})
    expect(ann.main.locator("#letter")).to_contain_text("€50")
    ann.open("/halt").sees("running")
    server.operator.environment.halt()
    ann.sees("Resuming would release")


def test_the_most_invisible_characters_can_still_be_denied(visit, server):
    flood = "a\u200b" * 65_000
    ann = visit(server).accept(server.invitation)
    ann.open(f"/approvals/{ask(server, text=flood, html=flood)['approvalId']}").press("Deny").sees("denied")
