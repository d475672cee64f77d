import os
import re
import subprocess
import sys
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

    def emails_sent(self):
        """Stops the server, and counts what its stand-in for Resend received."""
        self.process.terminate()
        return self.process.stdout.read().count("The stand-in for Resend took")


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
            env=os.environ | server.settings | {"RESEND_API_KEY": "re_only_a_stand_in"},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    return run
