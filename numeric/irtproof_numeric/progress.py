"""Where long work says how far it is. Nothing is shown unless a display listens."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Step: TypeAlias = AbstractContextManager[Callable[[int], None]]

listener: ContextVar[Callable[[str, int | None], Step] | None] = ContextVar(
    "listener", default=None
)


def step(description: str, total: int | None = None) -> Step:
    """A piece of work. Call what this yields with the number of units just finished."""
    listen = listener.get()
    return listen(description, total) if listen else nullcontext(lambda done: None)
