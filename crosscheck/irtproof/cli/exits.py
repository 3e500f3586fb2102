"""How a command ends: its exit code, and a plain message in place of a traceback."""

import _thread
import errno
import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from enum import IntEnum
from pathlib import Path
from threading import Timer
from typing import Any, TextIO

from cyclopts import CycloptsError

from irtproof.report.terminal import printable
from irtproof_numeric.data.errors import CheckFailedError, InputError


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    SYSTEM_FAILED = 3
    UNEXPECTED_ERROR = 4
    INTERRUPTED = 130


def run(command: Callable[[], int | None]) -> int:
    """Run a command, which returns 1 if a check failed, and give its exit code."""
    with redirect_stdout(_Stream(sys.stdout)) as stdout, redirect_stderr(_Stream(sys.stderr)):
        try:
            with _interruptible():
                code = command() or Exit.DONE
        except KeyboardInterrupt:
            return int(Exit.INTERRUPTED)
        except Exception as error:
            code, message = _explained(error)
            _say(message)
        # A broken pipe is a reader, such as `head`, that has seen enough.
        if stdout.error and not isinstance(stdout.error, BrokenPipeError):
            _say(f"cannot write to stdout: {stdout.error.strerror}")
            code = code or Exit.SYSTEM_FAILED
    return int(code)


def _explained(error: Exception) -> tuple[Exit, str]:
    match error:
        case CheckFailedError():
            return Exit.CHECK_FAILED, str(error)
        case InputError() | CycloptsError():
            return Exit.BAD_INPUT, str(error)
        case MemoryError():
            return Exit.SYSTEM_FAILED, "out of memory"
        case OSError():
            return Exit.SYSTEM_FAILED, f"the operating system stopped the work: {error}"
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Exit.UNEXPECTED_ERROR, (
        f"stopped by an unexpected {type(error).__name__} at {Path(place.filename).name}:"
        f"{place.lineno}: {error}. To report it, run again with PYTHONDEVMODE=1"
    )


def _say(message: str) -> None:
    print(f"irtproof: {printable(message)}", file=sys.stderr)


class _Stream:
    """Keeps a failure to write for later, so that the command still reaches its own verdict."""

    def __init__(self, stream: TextIO | None) -> None:
        self.error: OSError | None = None
        self._is_closed = stream is None
        self._stream = stream or io.StringIO()
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe is cp1252, which has no θ
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def write(self, text: str) -> int:
        if self._is_closed and text:
            self.error = OSError(errno.EBADF, "it is closed")
        try:
            # Under PYTHONUNBUFFERED a write can fall short in silence, and only the next one fails.
            self._stream.writelines([text[:-1], text[-1:]])
            self._stream.flush()
        except OSError as error:
            self.error = error
            # Or Python would try again as it ends, and fail with an exit code of its own.
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Let Ctrl-C through compiled code, which drops it in callbacks or wraps it in other errors."""
    repeats: list[Timer] = []
    usual_hook = sys.unraisablehook

    def repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            repeats.append(Timer(0.05, _thread.interrupt_main))
            repeats[-1].start()
        elif not repeats:
            usual_hook(dropped)

    sys.unraisablehook = repeat_if_dropped
    try:
        yield
    except Exception as error:
        if not (repeats or _follows_interrupt(error)):
            raise
        raise KeyboardInterrupt from None
    finally:
        for repeat in repeats:
            repeat.cancel()
        sys.unraisablehook = usual_hook


def _follows_interrupt(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
