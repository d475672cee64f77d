"""A conversation that waits, and the answers that it waits for."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Self

from anlyon import AnlyonError
from pydantic import TypeAdapter
from pydantic_ai import (
    Conversation,
    DeferredToolRequests,
    DeferredToolResults,
    ToolApproved,
    ToolCallPart,
    ToolDenied,
    UserError,
)

from ._edits import Edits
from ._invoke import METADATA, account
from ._server import Json, Server

NOT_AFTER_RUN_STREAM = "run_stream does not validate a call that waits. Use run_stream_events, and resume its result."


@dataclass(kw_only=True)
class Paused:
    """A conversation that waits for a person or a provider. Users store it as JSON, so its fields must stay."""

    job: str
    conversation: Conversation
    approvals: dict[str, str] = field(default_factory=dict)
    """The approval of each call of a local tool, by the call's id."""

    @property
    def output(self) -> DeferredToolRequests:
        """The deferred calls, as the run that paused gave them."""
        if self.conversation.deferred_tool_requests is None:
            raise UserError("This conversation is not paused.")
        return self.conversation.deferred_tool_requests

    @property
    def ids(self) -> set[str]:
        """Its invocations and free-standing approvals, as events name them."""
        return {call["invocationId"] for call in _invocations(self).values()} | set(self.approvals.values())

    def dumps(self) -> str:
        """JSON text, which `resume` and `loads` take in any process."""
        return _STORED.dump_json(self).decode()

    @classmethod
    def loads(cls, stored: str | bytes) -> Self:
        paused = _STORED.validate_json(stored)
        return cls(job=paused.job, conversation=paused.conversation, approvals=paused.approvals)


_STORED = TypeAdapter(Paused)


def _invocations(paused: Paused) -> dict[str, Json]:
    ours = {call.tool_call_id: paused.output.metadata.get(call.tool_call_id, {}) for call in paused.output.calls}
    return {call: metadata[METADATA] for call, metadata in ours.items() if METADATA in metadata}


class Answers:
    """Gathers the answers to one pause, and asks for the approvals that it lacks."""

    def __init__(self, server: Server, paused: Paused, others: DeferredToolResults | None) -> None:
        self._server = server
        self.paused = replace(paused, approvals=dict(paused.approvals))
        self.results, self.edits = DeferredToolResults(), Edits()
        if others:
            if others.approvals or not _invocations(paused).keys().isdisjoint(others.calls):
                raise UserError("anlyond answers approvals and actions. Give results only for your own deferred calls.")
            self.results.update(others)

    @property
    def complete(self) -> bool:
        return self.paused.output.remaining(self.results) is None

    async def gather(self, expires_in: int | None) -> bool:
        """Reads what has been decided since the last time, and reports whether anlyond has more to decide."""
        server, results, waiting = self._server, self.results, False
        for call in self.paused.output.approvals:
            if call.tool_call_id not in results.approvals:
                if answer := await self._decision(call, expires_in):
                    results.approvals[call.tool_call_id] = answer
                waiting |= answer is None
        for call_id, asked in _invocations(self.paused).items():
            if call_id not in results.calls:
                receipt = await server.call(server.client.actions.invocation, asked["invocationId"])
                if receipt["grade"] != "pending":
                    results.calls[call_id] = account(receipt, differs=asked["differs"])
                waiting |= receipt["grade"] == "pending"
        return waiting

    async def _decision(self, call: ToolCallPart, expires_in: int | None) -> ToolApproved | ToolDenied | None:
        if known := self.paused.approvals.get(call.tool_call_id):
            approval = await self._server.call(self._server.client.approvals.get, known)
        else:
            try:
                approval = await self._ask(call, expires_in)
            except AnlyonError as error:
                about_the_input = str((error.details or {}).get("field")).startswith("payload.input")
                if error.status in (413, 429) or about_the_input:
                    return ToolDenied(f"This was not done, because nobody could be asked. {error.args[0]}")
                raise
            except ValueError as error:  # JSON has no infinity, for one
                return ToolDenied(f"This was not done, because nobody could be shown it: {str(error)!a}")
            self.paused.approvals[call.tool_call_id] = approval["id"]
        if approval["status"] == "pending":
            return None
        if approval["status"] != "approved":
            return ToolDenied(f"This was not done, because {_why_not(approval)}; tell the user.")
        if approval["payload"].get("erased"):  # what was approved can no longer be told
            return ToolDenied("This was not done, because its approval is so old that it was erased; tell the user.")
        self.results.metadata[call.tool_call_id] = {"approvalId": approval["id"]}
        return self.edits.approve(call, approval["edit"]) if approval["edit"] else ToolApproved()

    async def _ask(self, call: ToolCallPart, expires_in: int | None) -> Json:
        conversation = self.paused.conversation
        # People and policies see what the tool will get: its defaults, and true where the model wrote "yes".
        if (arguments := self.paused.output.validated_args.get(call.tool_call_id)) is None:
            raise UserError(NOT_AFTER_RUN_STREAM)
        # Pydantic AI takes no edit of a call that is made through one of its gate tools.
        editable = "pydantic_ai.gate_tool" not in self.paused.output.metadata.get(call.tool_call_id, {})
        # The key names this one call. Nothing records that a local tool has run, so
        # with a key that a later call could share, one approval would run it twice.
        moments = [str(message.timestamp and message.timestamp.timestamp()) for message in conversation.messages]
        identity = json.dumps([self.paused.job, conversation.conversation_id, moments, call.tool_call_id])
        approval: Json = await self._server.call(
            self._server.client.approvals.request,
            title=f'Run tool "{call.tool_name}"',
            payload={"tool": call.tool_name, "job": self.paused.job, "editable": editable, "input": arguments},
            expires_in_seconds=expires_in,
            idempotency_key="tool-" + hashlib.sha256(identity.encode()).hexdigest(),
        )
        return approval


def _why_not(approval: Json) -> str:
    if approval["status"] == "expired":
        return "nobody approved it before it expired"
    if approval["decisionOrigin"] == "policy":
        return f"a policy denied it ({approval['policyExplanation']})"
    note = approval["decisionNote"]
    return f'an approver denied it with the note "{note}"' if note else "an approver denied it"
