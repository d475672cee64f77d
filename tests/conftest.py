import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from anlyon import Client

ROOT = Path(__file__).parents[1]


class Server:
    """A fresh `anlyond dev`, with the settings that it prints."""

    def __init__(self, process):
        self.process = process
        self.settings = {}
        for line in process.stdout:
            if setting := re.fullmatch(r"\s*export (\w+)=(\S+)\s*", line):
                self.settings[setting[1]] = setting[2]
            if link := re.search(r"http\S+/invitations/\S+", line):
                self.invitation = link[0]
            if directory := re.search(r"--data-dir (\S+)", line):
                self.data_dir = directory[1]
            if line.startswith("Ctrl-C"):
                break
        self.agent, self.approver, self.operator = (
            self.client(self.settings[f"ANLYON_{role}_KEY"]) for role in ("AGENT", "APPROVER", "OPERATOR")
        )

    def client(self, key, **options):
        return Client(api_key=key, base_url=self.settings["ANLYON_BASE_URL"], **options)

    def run(self, *args):
        """Runs another command on its database, and returns what that printed."""
        settings = {"ANLYON_DATA_DIR": self.data_dir, "ANLYON_PUBLIC_URL": self.settings["ANLYON_BASE_URL"]}
        return subprocess.check_output([ROOT / "bin" / "anlyond", *args], env=os.environ | settings, text=True).strip()

    def rest(self, role, method, path, body=None):
        """For what the SDK has no argument for."""
        key, base = self.settings[f"ANLYON_{role}_KEY"], self.settings["ANLYON_BASE_URL"]
        answer = httpx.request(method, f"{base}/api/v2{path}", json=body, headers={"Authorization": f"Bearer {key}"})
        assert answer.is_success, answer.text
        return answer.json()["data"]

    def sql(self, statement):
        """For what would otherwise take a long wait."""
        subprocess.run(["psql", "--no-psqlrc", "--quiet", "--command", statement, self.database_url()], check=True)

    def database_url(self):
        [published] = Path(self.data_dir).rglob("database-url")
        return published.read_text()

    @contextmanager
    def erasing(self):
        """A second replica, which erases what ended a week ago."""
        settings = {
            "ANLYON_DATABASE_URL": self.database_url(),
            "ANLYON_ROOT_KEY_FILE": f"{self.data_dir}/root-key",
            "ANLYON_LISTEN": "127.0.0.1:0",
            "ANLYON_ERASE_AFTER": "7d",
        }
        with subprocess.Popen([ROOT / "bin" / "anlyond", "serve"], env=os.environ | settings) as replica:
            try:
                yield
            finally:
                replica.terminate()

    def stop(self):
        """Returns what its stand-ins said."""
        self.process.terminate()
        return self.process.stdout.read()

    def emails_sent(self):
        return self.stop().count("The stand-in for Resend took")

    def refunds_made(self):
        return re.findall(r"The stand-in for Stripe refunded (.+) of ", self.stop())


@contextmanager
def serving():
    command = [ROOT / "bin" / "anlyond", "dev", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def shared_server():
    with serving() as server:
        yield server


@pytest.fixture
def example(server, tmp_path):
    """Runs one of the example's scripts, and returns what it printed."""

    def run(script, *args):
        return subprocess.run(
            [sys.executable, ROOT / "examples" / "support-agent" / script, *args],
            env=os.environ | server.settings,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    return run


class RefundAgent:
    """The example, for one order."""

    def __init__(self, server):
        self.server, self.folder, self.process = server, ROOT / "examples" / "refund-agent", None
        self.env = os.environ | server.settings | {"STRIPE_API_KEY": "sk_test_x", "STRIPE_ACCOUNT": "acct_standin"}
        subprocess.run([sys.executable, self.folder / "configure_refunds.py"], env=self.env, check=True)

    def ask(self, euros):
        command = [sys.executable, self.folder / "refund.py", "A-1002", "pi_1002", str(euros)]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        return self

    def approval(self):
        while not (
            asked := self.server.agent.actions.invocations(action="refund-order", status="pending_approval").data
        ):
            assert self.process.poll() is None, "the agent did not wait"
            time.sleep(0.1)
        return asked[0]["approvalId"]

    def told(self):
        return self.process.communicate()[0]


@pytest.fixture
def refunds(server):
    agent = RefundAgent(server)
    yield agent
    if agent.process:
        agent.process.kill()
