"""anlyond's actions as Pydantic AI tools."""

from ._action import Action
from ._paused import Paused
from ._server import Unanswered
from ._toolset import ActionToolset

__all__ = ["Action", "ActionToolset", "Paused", "Unanswered"]
