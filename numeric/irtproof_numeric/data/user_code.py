"""A user's function, called so that whatever goes wrong names it, its file and its line."""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any

from irtproof_numeric.data.errors import InputError


@dataclass(frozen=True)
class UserFunction:
    """`role` and `name` say what it is in a message, as in "the selector merit"."""

    role: str
    name: str
    _function: Callable[..., Any] = field(hash=False)

    def __str__(self) -> str:
        return self.name

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._function(*arguments)
        except (Exception, SystemExit) as error:
            raise self.blamed(error) from error

    def blamed(self, error: BaseException) -> InputError:
        line = failing_line(error, self._place()[0])
        return self.refusal(f"raised {type(error).__name__}: {error}", line)

    def refusal(self, fault: str, line: int | None = None) -> InputError:
        file, first = self._place()
        return InputError(f"the {self.role} {self.name} ({file}, line {line or first}) {fault}")

    def _place(self) -> tuple[str, int]:
        function: Any = inspect.unwrap(_inner(self._function))
        if not inspect.isroutine(function):
            function = type(function).__call__
        code = getattr(function, "__code__", None)
        if code is None:
            return "compiled code", 0
        return _file(code, function.__globals__), code.co_firstlineno


def name_of(function: Callable[..., Any]) -> str:
    inner = _inner(function)
    return str(getattr(inner, "__name__", type(inner).__name__))


def failing_line(error: BaseException, file: str) -> int | None:
    """The last line of this file that ran before the error."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if _file(frame.f_code, frame.f_globals) == file]
    return lines[-1] if lines else None


def _file(code: CodeType, namespace: dict[str, Any]) -> str:
    """Code that was sent to a worker has lost its file's name, which its module still has."""
    return str(namespace.get("__file__", code.co_filename))


def _inner(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.func if isinstance(function, partial) else function
