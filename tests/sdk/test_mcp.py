"""The MCP endpoint, through the official client, in the present protocol and in the one with a handshake."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import jsonschema
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

EMAIL = {"from": "support@mail.example.com", "to": ["ann@example.com"], "subject": "Grüße <b>", "text": "🎉"}


@pytest.fixture(params=["auto", "legacy"])
def connect(server, request):
    @asynccontextmanager
    async def as_role(role):
        headers = {"Authorization": "Bearer " + server.settings[f"ANLYON_{role}_KEY"]}
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            transport = streamable_http_client(server.settings["ANLYON_BASE_URL"] + "/mcp", http_client=http)
            async with Client(transport, mode=request.param) as client:
                yield client

    return as_role


async def call(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def test_an_email_is_asked_for_twice_approved_and_sent_once(server, connect):
    async def story():
        async with connect("AGENT") as agent, connect("APPROVER") as approver:
            tools = {tool.name: tool.input_schema for tool in (await agent.list_tools()).tools}
            jsonschema.validate(EMAIL | {"operationKey": "k"}, tools["action_sample-email"])
            for schema in tools.values():
                jsonschema.Draft202012Validator.check_schema(schema)

            mistake = await agent.call_tool("action_sample-email", EMAIL | {"to": "nobody"})
            assert mistake.is_error
            assert "input.to" in mistake.content[0].text

            asked = await call(agent, "action_sample-email", EMAIL)
            assert asked["grade"] == "pending"
            waiting = asyncio.create_task(call(agent, "wait_for_invocation", {"invocationId": asked["invocationId"]}))

            newest = (await call(approver, "list_pending_approvals", {}))["approvals"][0]
            which = {"approvalId": newest["approvalId"]}
            shown = (await call(approver, "check_approval", which))["approval"]
            assert shown["payload"]["input"] == EMAIL
            vote = which | {"decision": "approve", "requestDigest": shown["requestDigest"]}
            assert (await call(approver, "decide_approval", vote))["invocation"]["grade"] == "confirmed"
            assert (await waiting)["grade"] == "confirmed"

            again = await call(agent, "invoke_action", {"action": "sample-email", "input": EMAIL})
            assert (again["repeat"], again["invocationId"]) == (True, asked["invocationId"])
            assert "a new operationKey would act again" in again["guidance"]

    asyncio.run(story())
    assert server.emails_sent() == 1


def test_a_free_standing_approval_brings_back_its_note(server, connect):
    async def story():
        async with connect("AGENT") as agent:
            asked = await call(agent, "request_approval", {"title": "Drop the table", "payload": {"rows": 2**64}})
            server.approver.approvals.deny(asked["approval"]["id"], note="Back it up first")
            return (await call(agent, "wait_for_approval", {"approvalId": asked["approval"]["id"]}))["approval"]

    decided = asyncio.run(story())
    assert (decided["status"], decided["decisionNote"]) == ("denied", "Back it up first")
    assert decided["payload"] == {"rows": 2**64}
