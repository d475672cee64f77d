"""The Go and curl examples."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EMAIL = {"from": "support@mail.example.com", "to": "ann@example.com", "subject": "Grüße", "text": '"$HOME" `id` \\\n%s'}


@pytest.fixture(params=["go", "curl"])
def program(request, tmp_path):
    if request.param == "curl":
        return ROOT / "examples" / "curl" / "invoke.sh"
    build = ["go", "build", "-trimpath", "-o", tmp_path / "client", "./examples/go-client"]
    subprocess.run(build, cwd=ROOT, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return tmp_path / "client"


def test_a_client_waits_repeats_and_explains(server, program):
    def run(key, email, decide=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [program, "sample-email", key], env=os.environ | server.settings, text=True, **pipes
        ) as p:
            p.stdin.write(json.dumps(email))
            p.stdin.close()
            if decide:
                assert "waiting for a person" in p.stderr.readline()
                approval = server.approver.approvals.list(status="pending")[0]
                assert approval["payload"]["input"]["text"] == email["text"]
                decide(approval["id"], note="Noted.")
            told = p.stdout.read() + p.stderr.read()
            return p.wait(), told

    key, confirmed = 'say "hi" \\ 1', "confirmed: This was sent, and the provider's own record confirms it"
    for decide in (server.approver.approvals.approve, None):
        code, told = run(key, EMAIL, decide)
        assert (code, told[: len(confirmed)]) == (0, confirmed)
    assert server.agent.actions.invocations()[0]["operationKey"] == key
    for code, word, outcome in [
        (1, "OPERATION_KEY_REUSE", run(key, EMAIL | {"subject": "Other"})),
        (1, "input.to", run("2", EMAIL | {"to": "ann@"})),
        (2, "denied: This was not sent", run("3", EMAIL, server.approver.approvals.deny)),
    ]:
        assert outcome[0] == code
        assert word in outcome[1]
    assert server.emails_sent() == 1
