import asyncio
import copy
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

import anyio
from anlyon import AnlyonError, AsyncClient, Client, NotFoundError
from pydantic_ai import (
    AbstractToolset,
    AgentRunResult,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolsetTool,
    UserError,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.result import StreamedRunResult, StreamedRunResultSync
from pydantic_core import SchemaValidator, core_schema

from ._action import Action, DepsT, Offer
from ._invoke import for_the_model, invoke
from ._keys import name_of, operation_key
from ._paused import NOT_AFTER_RUN_STREAM, Answers, Paused
from ._server import Json, Server, Unanswered

OutputT = TypeVar("OutputT")

# The server checks the rest.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema(core_schema.str_schema()))
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class ActionToolset(AbstractToolset[DepsT]):
    """The server's enabled actions as tools, each of which acts at most once in a job."""

    def __init__(
        self,
        *,
        job: str | int | Callable[[DepsT], str | int],
        actions: Iterable[str | Action[DepsT]] | None = None,
        client: Client | AsyncClient | None = None,
        approval_expires_in_seconds: int | None = None,
        max_retries: int = 3,
        id: str | None = None,
    ) -> None:
        """
        Args:
            job: Names the piece of work, such as "ticket 42", or is a function of the run's deps that does.
                Operation keys are made of it, so it must be the same when the work is done again.
            actions: The only ones to offer. By default, all are.
            client: By default, one is made from ANLYON_BASE_URL and ANLYON_AGENT_KEY.
            approval_expires_in_seconds: For the approvals of local tools.
            max_retries: How many times in a row the model may correct a tool's input.
            id: Pydantic AI's id of the toolset.
        """
        if isinstance(actions, str):
            raise UserError("actions is one string. Give a list.")
        self._choices = None if actions is None else [Action(one) if isinstance(one, str) else one for one in actions]
        names = [choice.name for choice in self._choices or ()]
        if len(set(names)) < len(names):
            raise UserError(f"An action appears twice in {names}. To do one several times, give it `each`.")
        self._job, self._server, self._id = job, Server(client), id
        self._expires_in, self._max_retries = approval_expires_in_seconds, max_retries
        self._offers_of_run: dict[str, Offer] | None = None

    @property
    def id(self) -> str | None:
        return self._id

    async def for_run(self, ctx: RunContext[DepsT]) -> Self:
        of_run = copy.copy(self)
        of_run._offers_of_run = await self._list(ctx.deps)
        return of_run

    async def get_tools(self, ctx: RunContext[DepsT]) -> dict[str, ToolsetTool[DepsT]]:
        return {
            name: ToolsetTool(
                toolset=self, tool_def=offer.tool, max_retries=self._max_retries, args_validator=_ANY_OBJECT
            )
            for name, offer in (await self._offers(ctx.deps)).items()
        }

    async def call_tool(self, name: str, tool_args: Json, ctx: RunContext[DepsT], tool: ToolsetTool[DepsT]) -> Json:
        offer = (await self._offers(ctx.deps))[name]
        given, occasion = offer.read(tool_args)
        key = operation_key(offer.action, self._job_of(ctx.deps), occasion) if offer.once else None
        return await self._invoke(offer.action, given, key, offer.fixed_names)

    async def invoke(
        self, deps: DepsT, action: str, input: Mapping[str, Any], *, occasion: str | int | None = None
    ) -> Json:
        """Calls an action from a tool of your own, just as the action's tool would. Return its result."""
        key = None
        if not (await self._get(action))["readOnly"]:
            key = operation_key(action, self._job_of(deps), None if occasion is None else name_of(occasion, "occasion"))
        return await self._invoke(action, dict(input), key, set())

    async def resume(
        self,
        agent: AbstractAgent[DepsT, OutputT],
        run: AgentRunResult[OutputT] | Paused | str | bytes,
        *,
        deps: DepsT | None = None,
        wait: float = 0,
        deferred_tool_results: DeferredToolResults | None = None,
        **run_options: Any,
    ) -> AgentRunResult[OutputT] | Paused:
        """Takes a conversation as far as it can go, and returns its end or the pause to store in place of the last.

        Args:
            agent: The agent that paused.
            run: What a run or a resume returned, or the text of `Paused.dumps`.
            deps: Those of the same job.
            wait: For how many seconds in all to wait for decisions.
            deferred_tool_results: The results of calls that tools of your own deferred.
            run_options: Further arguments of `agent.run`, such as `model`.
        """
        if isinstance(run, StreamedRunResult | StreamedRunResultSync):
            raise UserError(NOT_AFTER_RUN_STREAM)
        job, deadline = self._job_of(deps), time.monotonic() + wait
        state = Paused.loads(run) if isinstance(run, str | bytes) else run
        while isinstance(state.output, DeferredToolRequests):
            paused = state if isinstance(state, Paused) else Paused(job=job, conversation=state.conversation)
            if paused.job != job:
                raise UserError(f"This conversation is of the job {paused.job!r}, and these deps are of {job!r}.")
            answers, deferred_tool_results = Answers(self._server, paused, deferred_tool_results), None
            requests = paused.conversation.usage.requests
            try:
                await self._await(answers, deadline)
                if not answers.complete:
                    return answers.paused
                options: Json = {"deps": deps, "deferred_tool_results": answers.results, **run_options}
                if answers.edits.approved:
                    options["capabilities"] = [answers.edits, *(options.get("capabilities") or ())]
                state = await agent.run(conversation=paused.conversation, **options)
            except Unanswered as error:
                error.paused = answers.paused
                raise
            no_news = state.usage.requests == requests
            if no_news and isinstance(state.output, DeferredToolRequests) and state.output.approvals:
                raise UserError("An approved tool raised ApprovalRequired again. Have it check tool_call_approved.")
        return state

    def resume_sync(
        self,
        agent: AbstractAgent[DepsT, OutputT],
        run: AgentRunResult[OutputT] | Paused | str | bytes,
        *,
        deps: DepsT | None = None,
        wait: float = 0,
        **options: Any,
    ) -> AgentRunResult[OutputT] | Paused:
        """`resume`, for where you would use `run_sync`."""
        return _loop_of_run_sync().run_until_complete(self.resume(agent, run, deps=deps, wait=wait, **options))

    async def _await(self, answers: Answers, deadline: float) -> None:
        pause = _FIRST_PAUSE
        while await answers.gather(self._expires_in) and (left := deadline - time.monotonic()) > 0:
            await anyio.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    def _job_of(self, deps: Any) -> str:
        return name_of(self._job(deps) if callable(self._job) else self._job, "job")

    async def _offers(self, deps: DepsT) -> dict[str, Offer]:
        return await self._list(deps) if self._offers_of_run is None else self._offers_of_run

    async def _list(self, deps: DepsT) -> dict[str, Offer]:
        self._job_of(deps)  # a bad one should fail before the model is paid for
        if self._choices is None:
            listed = await self._server.call(self._server.client.actions.list)
            offers = [Offer(Action(action["name"]), action, deps) for action in listed]
        else:
            offers = [Offer(choice, await self._get(choice.name), deps) for choice in self._choices]
        return {offer.tool.name: offer for offer in offers if offer.available}

    async def _get(self, name: str) -> Json:
        try:
            action: Json = await self._server.call(self._server.client.actions.get, name)
        except NotFoundError as error:
            raise UserError(f"The server has no action named {name!r}.") from error
        if not isinstance(action, dict) or action.get("name") != name:
            raise UserError(f"{name!r} is not the name of an action.")
        return action

    async def _invoke(self, action: str, given: Json, key: str | None, fixed: set[str]) -> Json:
        try:
            return await invoke(self._server, action, given, key)
        except AnlyonError as error:
            if told := for_the_model(error, fixed):
                raise told from error
            raise


def _loop_of_run_sync() -> asyncio.AbstractEventLoop:
    """The thread's own loop, to which `run_sync` has tied the model's connections."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            loop = asyncio.get_event_loop()
    except RuntimeError:
        loop = None
    if loop is None or loop.is_closed():
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop
