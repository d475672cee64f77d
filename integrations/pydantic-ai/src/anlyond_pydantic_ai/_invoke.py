"""One call of an action, and what the model is told of it."""

import json
import time
import uuid
from datetime import datetime

import anyio
from anlyon import AnlyonError
from pydantic_ai import CallDeferred, ModelRetry, ToolFailed
from pydantic_core import to_jsonable_python

from ._server import Json, Server

# Where a deferred call's metadata has what `resume` needs.
METADATA = "anlyond"

_NO_EFFECT = ("refused", "failed")
# The SDK does not say that an answer is a repeat, so its age must, by two clocks that may be this many seconds apart.
_CLOCK_SKEW = 2
# About as long in all as the server lets an invoke wait.
_PAUSES_FOR_A_SEND = (0.02, 0.05, 0.1, 0.2, 0.5, *[1] * 19)


async def invoke(server: Server, action: str, given: Json, key: str | None) -> Json:
    try:
        given = to_jsonable_python(given)
        json.dumps(given, allow_nan=False, ensure_ascii=False).encode()
    except ValueError as error:
        raise ModelRetry(f"The input cannot be written as JSON: {str(error)!a}") from error
    began = time.time()
    receipt, fault = await _ask(server, action, given, key)
    # A refusal or a failure of this very call is its answer. An older one gives up the key. If the clocks
    # are further apart, the worst is one needless try, or one old answer, about something with no effect.
    older = fault is not None or datetime.fromisoformat(receipt["createdAt"]).timestamp() < began - _CLOCK_SKEW
    if key and older and receipt["grade"] in _NO_EFFECT and not await _cancelled(server, receipt):
        earlier = receipt
        receipt, fault = await _ask(server, action, given, key, retry_of=earlier["id"])
        if fault and receipt["id"] == earlier["id"]:
            raise fault
    receipt = await _once_sent(server, receipt)
    if receipt["grade"] == "pending":
        raise CallDeferred(metadata={METADATA: {"invocationId": receipt["id"], "differs": fault is not None}})
    return account(receipt, differs=fault is not None)


async def _ask(
    server: Server, action: str, given: Json, key: str | None, retry_of: str | None = None
) -> tuple[Json, AnlyonError | None]:
    """Returns this request's receipt, or that of another which has its key, with the error that said so."""
    actions = server.client.actions
    try:
        options = {"operation_key": key, "retry_of": retry_of, "idempotency_key": str(uuid.uuid4())}
        return await server.call(actions.invoke, action, given, **options), None
    except AnlyonError as error:
        if holder := (error.details or {}).get("invocationId"):
            return await server.call(actions.invocation, holder), error
        raise


async def _once_sent(server: Server, receipt: Json) -> Json:
    """A repeat is answered at once, also while its twin is being sent. That is no reason to pause the run."""
    actions = server.client.actions
    if receipt["status"] != "running":
        return receipt
    for pause in _PAUSES_FOR_A_SEND:
        if (await server.call(actions.effect, receipt["effectId"]))["stage"] != "dispatching":
            break
        await anyio.sleep(pause)
    latest: Json = await server.call(actions.invocation, receipt["id"])
    return latest


async def _cancelled(server: Server, receipt: Json) -> bool:
    """The server lets a cancelled send be retried, but a model must not undo what a person stopped."""
    effect = await server.call(server.client.actions.effect, receipt["effectId"])
    return bool(effect["rejectionReason"] == "cancelled")


def account(receipt: Json, *, differs: bool) -> Json:
    told = {"grade": receipt["grade"], "guidance": receipt["guidance"], "invocationId": receipt["id"]}
    if differs:
        told["guidance"] = (
            f"A request for {receipt['actionName']} already exists for this, so your call, which differs from it, "
            f"was not carried out. Of the earlier request: {receipt['guidance']}"
        )
    if receipt["body"] is not None:
        told["body"] = receipt["body"]
    # Only what was changed: the rest has the fixed members. An erased edit has nothing.
    edit = receipt["edit"] or {"from": {}, "to": {}}
    if changed := {name: value for name, value in edit["to"].items() if edit["from"].get(name) != value}:
        told["edit"] = {"to": changed}
    return told


def for_the_model(error: AnlyonError, fixed: set[str]) -> Exception | None:
    """What an error in the 400s means to the model, or None if it is for the program's author."""
    message, field = str(error.args[0]), str((error.details or {}).get("field"))
    if error.status == 413:
        return ModelRetry(message)
    if error.status == 400:
        ours = any(f"{field}.".replace("[", ".").startswith(f"input.{name}.") for name in fixed)
        return ModelRetry(message) if field.startswith("input") and not ours else None
    if error.status in (404, 409, 429):
        return ToolFailed(f"This call was not carried out; tell the user, and do not look for another way. {message}")
    return None
