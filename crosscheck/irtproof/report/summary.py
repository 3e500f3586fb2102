"""The first screen of a test's page, as its template draws it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irtproof.report.blocks import Table

DOT_ROWS = 10


class Headline(NamedTuple):
    """`kind` is right, too_high, too_low or uncertain. `bound` stands before the number."""

    people: str
    label: str
    doubt: str
    detail: str
    kind: str
    bound: str = ""


class Crowd(NamedTuple):
    """People who are drawn alike, and named in the key if there is a label. 1 is the darkest."""

    size: int
    label: str
    kind: str
    shade: float = 1


@dataclass(frozen=True, kw_only=True)
class Summary:
    test: str
    alerts: Sequence[str]
    supposing: str
    heading: str
    headlines: Sequence[Headline]
    crowds: Sequence[Crowd]
    table: Table
    shows_table: bool
    remark: str
    notes: Mapping[str, str]

    def dots(self) -> Iterator[tuple[Crowd, str]]:
        """An SVG path for each crowd, with a dot for each person, column by column."""
        start = 0
        for crowd in self.crowds:
            places = (divmod(n, DOT_ROWS) for n in range(start, start + crowd.size))
            yield crowd, "".join(f"M{x} {y}h.01" for x, y in places)
            start += crowd.size
