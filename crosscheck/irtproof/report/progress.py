"""Progress on stderr. The API is silent unless it is called inside `show_progress()`."""

import logging
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain, repeat
from threading import Event, Thread
from typing import TYPE_CHECKING

from rich.console import Console

import irtproof_numeric
from irtproof_numeric.progress import listener

if TYPE_CHECKING:
    from rich.progress import Progress, Task

LOG_WAITS = (1.0, 9.0, 20.0, 30.0)
"""Seconds before each line that a step writes to a log. The last wait repeats."""


class _Notices(logging.Handler):
    """Says why a run is slow, giving each reason once."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console, self._said = console, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if record.msg not in self._said:
            self._said.add(record.msg)
            with suppress(OSError):
                self._console.out(record.getMessage(), highlight=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show long work and its time left on stderr: bars on a terminal, else a line now and then."""
    from rich import progress, table

    class Times(progress.ProgressColumn):
        def render(self, task: "Task") -> str:
            return _times(task)

    # Notebooks and CI servers ask for colour, but cannot redraw a bar.
    redraws = None if sys.stderr.isatty() else False
    console = Console(file=sys.stderr, force_jupyter=False, force_interactive=redraws)
    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        Times(table.Column(no_wrap=True)),
        console=console,
        speed_estimate_period=math.inf,  # one unit of work may take minutes
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )
    compiler = logging.getLogger(irtproof_numeric.__name__)
    notice, level = _Notices(console), compiler.level
    compiler.setLevel(logging.INFO)
    compiler.addHandler(notice)
    token = listener.set(partial(_shown_step, display))
    try:
        with display if console.is_interactive else nullcontext():
            yield
    finally:
        listener.reset(token)
        compiler.removeHandler(notice)
        compiler.setLevel(level)


@contextmanager
def _shown_step(
    display: "Progress", description: str, total: int | None
) -> Iterator[Callable[[int], None]]:
    task_id, ended = display.add_task(description, total=total), Event()
    if display.disable:
        task = next(task for task in display.tasks if task.id == task_id)
        Thread(target=_log, args=(display, task, ended), daemon=True).start()
    try:
        yield lambda done: display.advance(task_id, done)
    finally:
        ended.set()
        display.remove_task(task_id)


def _log(display: "Progress", task: "Task", ended: Event) -> None:
    """A log gets lines only for a step that keeps the user waiting."""
    for wait in chain(LOG_WAITS, repeat(LOG_WAITS[-1])):
        if ended.wait(wait):
            return
        with display._lock:  # the speed is read from samples that `advance` changes
            share = f" {math.floor(task.percentage)}%," if task.total else ""
            line = f"{task.description} ...{share} {_times(task)}"
        with suppress(OSError):  # a full log must not end the work
            print(line, file=display.console.file, flush=True)


def _times(task: "Task") -> str:
    """The time left is extrapolated from the units after the first, which may include compiling."""
    spent, left = f"{_duration(task.elapsed or 0)} so far", task.time_remaining
    return f"{spent}, about {_duration(left)} left" if left and left > 0 else spent


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
