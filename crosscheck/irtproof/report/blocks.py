"""The parts that a result is shown in. All their text is plain text, never markup."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # Matplotlib is slow to import, so it waits until a figure is drawn

TABLE_ROWS = 1_000


@dataclass(frozen=True)
class Verdict:
    """The answer in plain words. `ok` is None when it is neither good nor bad news."""

    text: str
    ok: bool | None = None


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Section:
    """A heading that a page needs and a terminal does not."""

    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Facts:
    """Labelled values, one a line."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """`align` has an l (text) or an r (number) per column: by default l, then r for the rest.

    `name` is that of its CSV file, where each `NumberText` is written as its numbers. A table that
    shows only some of its rows, or merges them, gives that file the table from `whole`.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    align: str = ""
    _: KW_ONLY
    name: str
    whole: "Callable[[], Table] | None" = None

    @property
    def is_text(self) -> list[bool]:
        return [side == "l" for side in (self.align or "l").ljust(len(self.header), "r")]

    @property
    def shown_rows(self) -> Sequence[Sequence[str]]:
        return self.rows[:TABLE_ROWS]

    @property
    def omission(self) -> str:
        left_out = len(self.rows) - TABLE_ROWS
        return (
            f"{left_out:,} more rows are in the output of --tables and --json."
            if left_out > 0
            else ""
        )


@dataclass(frozen=True)
class Figure:
    """`draw` runs only when the figure is wanted, so it may compute what it needs."""

    caption: str
    draw: Callable[[Axes], object]
    _: KW_ONLY
    name: str


def slug(*words: str) -> str:
    """As the name of a table or figure, which any file system takes."""
    return "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))


Block: TypeAlias = Verdict | Heading | Section | Text | Facts | Table | Figure
