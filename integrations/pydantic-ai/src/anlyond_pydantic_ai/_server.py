"""Calls to anlyond, through either of the SDK's clients."""

import inspect
import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import anyio
import httpx
from anlyon import AnlyonError, AsyncClient, Client
from pydantic_ai import UserError

if TYPE_CHECKING:
    from ._paused import Paused

Json = dict[str, Any]

# The SDK repeats a request after most faults, but not after the server hangs up.
_TRIES_AFTER_A_HANG_UP = 3
_CODES_OF_A_FOREIGN_ANSWER = ("PARSE_ERROR", "UNKNOWN_ERROR")


class Unanswered(Exception):
    """anlyond gave no usable answer, so a request may or may not have been recorded. Run or resume the job again."""

    paused: "Paused | None" = None
    """Set by `resume`: as far as the conversation had come, which is where to resume it from."""


class Server:
    def __init__(self, client: Client | AsyncClient | None) -> None:
        self._given = client

    @cached_property
    def client(self) -> Client | AsyncClient:
        if self._given:
            return self._given
        # With no address, the SDK would send the key and the input to Anlyon's hosted service.
        if not (address := os.environ.get("ANLYON_BASE_URL")):
            raise UserError("Set ANLYON_BASE_URL to your anlyond's address, or give ActionToolset a client.")
        if not (key := os.environ.get("ANLYON_AGENT_KEY") or os.environ.get("ANLYON_API_KEY")):
            raise UserError("Set ANLYON_AGENT_KEY to an agent's key, or give ActionToolset a client.")
        # Unlike an AsyncClient, this one outlives an event loop.
        return Client(api_key=key, base_url=address)

    async def call(self, method: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Returns the data of one of the client's methods. A write must have an idempotency key, as it may repeat."""
        request = partial(method, *args, **options)
        fault: Exception
        for _ in range(_TRIES_AFTER_A_HANG_UP):
            try:
                answer = request() if inspect.iscoroutinefunction(method) else anyio.to_thread.run_sync(request)
                return (await answer).data
            except httpx.TransportError as error:
                fault = error
            except AnlyonError as error:
                # A proxy's 404 or 429 may answer the repeat of a request that anlyond has recorded.
                telling = error.code not in _CODES_OF_A_FOREIGN_ANSWER or error.status == 413
                if telling and error.status is not None and 400 <= error.status < 500:
                    raise
                fault = error
                break
        raise Unanswered(
            f"anlyond gave no usable answer ({fault}), and may have recorded the request. Run or resume the job again."
        ) from fault
