"""How one action is put to the model, and how the model's arguments become its input."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar

from pydantic_ai import ModelRetry, ToolDefinition, UserError

from ._keys import name_of
from ._server import Json

DepsT = TypeVar("DepsT")

_OCCASION = "occasion"
_LONGEST_TOOL_NAME = 64
# Models' APIs refuse these at the top of a tool's schema, and they might forbid the occasion.
_NOT_AT_THE_TOP = {"$ref", "allOf", "anyOf", "oneOf", "if", "not", "enum", "const"}


@dataclass(frozen=True)
class Action(Generic[DepsT]):
    """One of the server's actions, with what your own data decides about it. Each function is given the run's deps."""

    name: str
    _: KW_ONLY
    fixed: Callable[[DepsT], Mapping[str, Any]] | None = None
    """Members of the input that you give, and the model cannot."""
    fields: Sequence[str] | None = None
    """The only members that the model may give."""
    each: Callable[[DepsT], Mapping[Any, Mapping[str, Any]] | Iterable[str | int]] | None = None
    """The occasions on each of which a job may do this once: their names, or a map from each to its fixed members."""
    repeatable: bool = False
    """Every call acts, with no operation key. It is for a POST that only reads, such as a search."""

    def __post_init__(self) -> None:
        if isinstance(self.fields, str):
            raise UserError(f"The fields of {self.name!r} are one string. Give a list.")


class Offer:
    """An action as a tool of one run."""

    def __init__(self, choice: Action[DepsT], action: Json, deps: DepsT) -> None:
        self.action: str = action["name"]
        self.once = not (choice.repeatable or action["readOnly"])
        self._fields = choice.fields
        self._fixed = dict(choice.fixed(deps)) if choice.fixed else {}
        self._occasions = _occasions(choice.name, choice.each(deps)) if choice.each else None
        self.fixed_names = set(self._fixed).union(*(self._occasions or {}).values())
        self.available = action["enabled"] and self._occasions != {}

        schema = action["inputSchema"] if isinstance(action.get("inputSchema"), dict) else {}
        clashes = self._occasions is not None and _OCCASION in schema.get("properties", {})
        self._wrapped = clashes or not _NOT_AT_THE_TOP.isdisjoint(schema)
        self.tool = ToolDefinition(
            name=_tool_name(self.action),
            description=self._describe(action),
            parameters_json_schema=self._parameters(schema),
            strict=False,  # a strict schema has the model give every member, with nulls that the server refuses
        )

    def read(self, arguments: Json) -> tuple[Json, str | None]:
        """Returns the input and the occasion."""
        given, fixed, occasion = dict(arguments), self._fixed, None
        if self._occasions is not None:
            if (occasion := str(given.pop(_OCCASION, ""))) not in self._occasions:
                raise ModelRetry(f"{_OCCASION} must be one of {json.dumps(list(self._occasions), ensure_ascii=False)}.")
            fixed = fixed | self._occasions[occasion]
        if self._wrapped:
            if set(given) != {"input"} or not isinstance(given["input"], dict):
                raise ModelRetry("Give the whole input as an object, in the argument named input.")
            given = given["input"]
        if barred := [name for name in given if not self._allows(name)]:
            raise ModelRetry(f"You cannot set {', '.join(barred)}. Call again without.")
        return given | fixed, occasion

    def _allows(self, member: str) -> bool:
        return member not in self.fixed_names and (self._fields is None or member in self._fields)

    def _describe(self, action: Json) -> str:
        lines = [action.get("description") or f"{action['method']} {action['urlTemplate']}"]
        if action["requiresApproval"]:
            lines.append("A person may have to approve it.")
        if self.once:
            lines.append(f"It acts only once {'for each occasion' if self._occasions else 'in this job'}.")
        if self._wrapped and self.fixed_names:
            lines.append(f"Leave out {', '.join(sorted(self.fixed_names))}, which are filled in for you.")
        return "\n".join(lines)

    def _parameters(self, schema: Json) -> Json:
        shown = {keyword: value for keyword, value in schema.items() if keyword not in ("$schema", "$id")}
        shown["type"] = "object"
        members = schema.get("properties", {})
        shown["properties"] = {name: member for name, member in members.items() if self._allows(name)}
        if "required" in schema:
            shown["required"] = [name for name in schema["required"] if self._allows(name)]
        needed = {*schema.get("required", [])} - self.fixed_names - {*shown.get("required", [])}
        if needed:
            raise UserError(f"The action {self.action!r} needs {sorted(needed)}. Add that to its fields, or fix it.")
        if self._wrapped:
            shown = _repointed(shown)
            outer = {"$defs": shown.pop("$defs")} if "$defs" in shown else {}
            shown = outer | {"type": "object", "properties": {"input": shown}, "required": ["input"]}
        if self._occasions:
            choice = {"type": "string", "enum": list(self._occasions), "description": "Which one this call is for."}
            shown["properties"][_OCCASION] = choice
            shown["required"] = [*shown.get("required", []), _OCCASION]
        return shown


def _occasions(action: str, each: Mapping[Any, Mapping[str, Any]] | Iterable[str | int]) -> dict[str, Json]:
    if isinstance(each, str):
        raise UserError(f"The occasions of {action!r} are one string. Give a list or a dict.")
    members = each if isinstance(each, Mapping) else {name: {} for name in each}
    return {name_of(name, "occasion"): dict(fixed) for name, fixed in members.items()}


def _tool_name(action: str) -> str:
    """Some models' APIs refuse every tool if one has a long name, or one that starts with a digit or a hyphen."""
    if len(action) <= _LONGEST_TOOL_NAME and re.match("[A-Za-z_]", action):
        return action
    digest = "_" + hashlib.sha256(action.encode()).hexdigest()[:8]
    return f"action_{action}"[: _LONGEST_TOOL_NAME - len(digest)] + digest


def _repointed(node: Any) -> Any:
    """A schema that is to stand under the argument named input, with its $defs left at the top."""
    if isinstance(node, list):
        return [_repointed(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {keyword: _repointed(value) for keyword, value in node.items()}
    if isinstance(pointer := node.get("$ref"), str):
        moved["$ref"] = re.sub(r"^#(?=$|/(?!\$defs/))", "#/properties/input", pointer)
    return moved
