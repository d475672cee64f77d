"""Prints the median milliseconds of some SDK calls, made one at a time."""

import json
import os
import secrets
import statistics
import time

from anlyon import Client

agent, approver = (Client(api_key=os.environ[role], base_url=os.environ["URL"]) for role in ("AGENT", "APPROVER"))


def email(size):
    return {
        "from": "support@mail.example.com",
        "to": "ann@example.com",
        "subject": "S",
        "text": secrets.token_hex(size // 2),
    }


def milliseconds(call):
    began = time.perf_counter()
    call()
    return (time.perf_counter() - began) * 1000


small, large = email(1000), email(250_000)
sent = agent.actions.invoke("open", small, operation_key="first")
calls = {
    "send": lambda: agent.actions.invoke("open", small),
    "send-250KB": lambda: agent.actions.invoke("open", large),
    "repeat": lambda: agent.actions.invoke("open", small, operation_key="first"),
    "ask-and-approve": lambda: approver.approvals.approve(agent.actions.invoke("gated", small)["approvalId"]),
    "preview": lambda: agent.actions.preview("open", small),
    "receipt": lambda: agent.actions.effect(sent["effectId"]),
    "list-100": lambda: agent.actions.invocations(limit=100),
}
print(json.dumps({name: statistics.median(milliseconds(call) for _ in range(200)) for name, call in calls.items()}))
