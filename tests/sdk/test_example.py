"""The example agent, run as its README says, through each way that a request can end."""

import os
import queue
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

TICKET = ("agent.py", "42", "ann@example.com", "Where is my order?")


@pytest.fixture(autouse=True)
def configured(server):
    root = Path(__file__).parents[2]
    subprocess.run(
        [root / "bin" / "anlyond", "apply"],
        cwd=root / "examples" / "support-agent",
        env=os.environ | server.settings | {"RESEND_API_KEY": "re_only_a_stand_in"},
        check=True,
    )


def newest_approval(server):
    return server.approver.approvals.list()[0]


def grade(server):
    return server.agent.actions.invocations(action="reply-to-ticket")[0]["grade"]


def test_approved(server, example):
    assert example(*TICKET) == "Waiting for an approver.\n"
    assert example(*TICKET) == "Still waiting.\n"
    approval = newest_approval(server)
    assert approval["payload"]["input"]["to"] == ["ann@example.com"]

    server.approver.approvals.approve(approval["id"])
    assert "record confirms it" in example(*TICKET)
    assert grade(server) == "confirmed"

    # The agent starts over, as after a crash, and then with another recipient.
    assert "record confirms it" in example(*TICKET)
    assert "already exists" in example("agent.py", "42", "bo@example.com", "Hello?")
    assert "already exists" in example("agent.py", "42", "not an address", "Hello?")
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


def test_resumed_once_by_webhooks_that_repeat_and_race(server, example, tmp_path):
    deliveries = queue.Queue()

    class Catcher(BaseHTTPRequestHandler):
        def do_POST(self):
            deliveries.put((self.headers["Anlyon-Signature"], self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    def deliver(url, signature, body):
        return httpx.post(url, content=body, headers={"Anlyon-Signature": signature}, timeout=60).status_code

    with ExitStack() as stack:
        catcher = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Catcher))
        threading.Thread(target=catcher.serve_forever).start()
        stack.callback(catcher.shutdown)
        secret = example("subscribe.py", f"http://127.0.0.1:{catcher.server_port}/").strip()
        script = Path(__file__).parents[2] / "examples" / "support-agent" / "webhook.py"
        options = {"env": os.environ | server.settings | {"WEBHOOK_SECRET": secret}, "cwd": tmp_path, "text": True}
        services = []
        for _ in range(2):
            command = [sys.executable, script, "serve", "--port", "0"]
            services.append(stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, **options)))
            stack.callback(services[-1].terminate)
        urls = [service.stdout.readline().split()[-1] for service in services]

        assert example("webhook.py", "ask", *TICKET[1:]) == "Ticket 42: waiting\n"
        server.approver.approvals.approve(newest_approval(server)["id"])
        events = [deliveries.get(timeout=60) for _ in ("approval.approved", "action.succeeded")]
        signature, body = events[0]
        assert deliver(urls[0], signature, body + b" ") == deliver(urls[0], "", body) == 401
        with closing(sqlite3.connect(tmp_path / "tickets.db")) as db:
            assert db.execute("SELECT number FROM paused").fetchall() == [(42,)]
        with ThreadPoolExecutor(8) as pool:
            sent = [pool.submit(deliver, url, *event) for event in events[::-1] + events for url in urls]
        assert {one.result() for one in sent} == {204}
        for service in services:
            service.terminate()
        [told] = [line for service in services for line in service.stdout]
    assert told.startswith("Ticket 42: This was sent")
    assert server.emails_sent() == 1
