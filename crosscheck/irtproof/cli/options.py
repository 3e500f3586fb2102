"""Options that several commands share."""

import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from cyclopts import Parameter
from rich.console import Console

from irtproof.report import terminal
from irtproof.report.files import require_all_writable
from irtproof.report.progress import show_progress
from irtproof.report.result import Result
from irtproof_numeric.data.errors import InputError

# Numbers stay text until the API reads them, so that 0.1 means one tenth on the precise route.
Numeral = Annotated[str, Parameter(allow_leading_hyphen=True, metavar="NUMBER")]
Numerals = Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True, metavar="NUMBER")]

command_line: ContextVar[Sequence[str]] = ContextVar("command_line", default=())

Shown = TypeVar("Shown", bound=Result)


def pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """Read NAME=VALUE options."""
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE; got {text!r}")
        if found.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two values: {found[name]} and {value}")
    return found


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    json: bool = False
    """Print JSON."""
    html: Path | None = None
    """Also write an offline report page to this file."""

    def show(
        self,
        compute: Callable[[], Shown],
        *,
        inputs: Sequence[str | Path | None] = (),
        csv: Path | None = None,
        also_writes: Sequence[Path | None] = (),
    ) -> Shown:
        """Compute a result with progress on stderr, and print it.

        The files to be written are checked first, so that none replaces an input or another.
        """
        require_all_writable([self.html, csv, *also_writes], inputs=inputs)
        with show_progress():
            outcome = compute()
            if csv:
                outcome.to_csv(csv)
            if self.html:
                outcome.to_html(self.html, command=shlex.join(["irtproof", *command_line.get()]))
        if self.json:
            print(outcome.to_json())
        elif sys.stdout.isatty():
            console = Console()
            console.width = min(console.width, terminal.WIDTH)
            terminal.show(console, outcome.title, outcome.blocks(), outcome.stated_conventions())
        else:
            print(outcome)
        return outcome


PLAIN_OUTPUT = Output()
