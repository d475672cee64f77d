"""How a local tool comes to run with just what an approver edited its arguments to."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ModelRetry, RunContext, ToolApproved, ToolCallPart, ToolDenied, ToolFailed
from pydantic_ai.capabilities import AbstractCapability
from pydantic_core import to_jsonable_python

from ._server import Json

_HIDDEN_SECRET = '"**********"'
_UNFIT = "This was not done, because a person edited its arguments to ones that it cannot take; tell the user."


@dataclass
class Edits(AbstractCapability[Any]):
    """Stops a tool whose types would turn an edit into something else, such as "yes" into true, past every policy."""

    approved: dict[str, Json] = field(default_factory=dict)

    def approve(self, call: ToolCallPart, edit: Json) -> ToolApproved | ToolDenied:
        given = call.args_as_dict()
        if given and len(edit["from"]) == 1 and given.keys().isdisjoint(edit["from"]):
            given = dict.fromkeys(edit["from"], given)  # the model gives a lone object's members directly
        arguments = _respelt(given, edit["from"], edit["to"])
        if json.dumps(arguments).count(_HIDDEN_SECRET) > json.dumps(given).count(_HIDDEN_SECRET):
            return ToolDenied(_UNFIT)
        self.approved[call.tool_call_id] = edit["to"]
        return ToolApproved(override_args=arguments)

    async def wrap_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        if not ctx.tool_call_approved or (approved := self.approved.get(call.tool_call_id)) is None:
            return await handler(args)
        try:
            validated = await handler(args)
        except (ValidationError, ModelRetry) as error:  # the model would take the fault for its own
            raise ToolFailed(_UNFIT) from error
        if not _holds(to_jsonable_python(validated, serialize_unknown=True, bytes_mode="base64"), approved):
            raise ToolFailed(_UNFIT)
        return validated


def _respelt(given: Any, shown: Any, edited: Any) -> Any:
    """What was left alone stays as the model gave it, or left it out, since bytes and secrets are shown otherwise."""
    if _same(shown, edited):
        return given
    if not all(isinstance(side, dict) for side in (given, shown, edited)):
        return edited
    return {
        name: _respelt(given.get(name), shown[name], value) if name in shown else value
        for name, value in edited.items()
        if name in given or name not in shown or not _same(shown[name], value)
    }


def _same(one: Any, other: Any) -> bool:
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)  # as JSON, because True == 1


def _holds(actual: Any, approved: Any) -> bool:
    """A member that an approver removed may have its default, and a set may be in any order."""
    if isinstance(actual, dict) and isinstance(approved, dict):
        return all(name in actual and _holds(actual[name], value) for name, value in approved.items())
    if isinstance(actual, list) and isinstance(approved, list) and len(actual) == len(approved):
        return all(map(_holds, actual, approved)) or sorted(map(repr, actual)) == sorted(map(repr, approved))
    return bool(actual == approved) and isinstance(actual, bool) == isinstance(approved, bool)
