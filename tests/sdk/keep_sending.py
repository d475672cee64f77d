"""Sends through the SDK, with its default retries, until standard input closes. Prints how the calls ended."""

import collections
import json
import os
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from anlyon import Client

EMAIL = {"from": "support@mail.example.com", "to": ["ann@example.com"], "text": "Hello"}
enough = threading.Event()


def keep_sending(action):
    url, ends = os.environ["URL"], []
    agent, approver = (Client(api_key=os.environ[role], base_url=url) for role in ("AGENT", "APPROVER"))
    while not enough.is_set():
        key = str(uuid.uuid4())
        try:
            receipt = agent.actions.invoke(action, EMAIL | {"subject": key}, operation_key=key)
            if receipt["pendingApproval"]:
                approver.approvals.approve(receipt["approvalId"])
            ends.append("answered")
        except Exception as error:
            ends.append(repr(error))
    return ends


with ThreadPoolExecutor(16) as pool:
    runs = pool.map(keep_sending, ["open", "open", "open", "gated"] * 4)
    sys.stdin.read()
    enough.set()
    print(json.dumps(collections.Counter(end for ends in runs for end in ends)))
