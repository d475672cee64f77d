"""The README's snippets, run as they stand."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def snippet(language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    [found] = [block for block in blocks if containing in block]
    return found


def test_a_governed_agent(server, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "bin").symlink_to(ROOT / "bin")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = re.sub(r"^.*pip install.*$", "", snippet("sh", "agent.py"), flags=re.MULTILINE)
    script = script.replace("apr_…", "$(anlyond approvals list | awk 'NR == 2 {print $1}')")
    printed = subprocess.check_output(
        ["bash", "-ec", script], env=os.environ | server.settings | {"PATH": path}, cwd=tmp_path, text=True
    )
    assert "Waiting for an approver." in printed
    assert printed.splitlines()[-1].startswith("This was sent")
    assert server.emails_sent() == 1


def test_the_sdk(server):
    code = snippet("python", "from anlyon import Client")
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | server.settings) == b"confirmed\n"
    assert server.emails_sent() == 1
