"""Shares of a population as whole people who add up."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

PEOPLE = 1_000


class Placed(NamedTuple):
    """Those who are placed at one level, by how their true level compares."""

    too_high: float
    rightly: float
    too_low: float


def placed_shares(confusion: Sequence[Sequence[float]]) -> list[Placed]:
    """By level. `confusion` is [true level, decision]."""
    return [
        Placed(sum(column[:k]), column[k], sum(column[k + 1 :]))
        for k, column in enumerate(zip(*confusion, strict=True))
    ]


def totals(rows: Iterable[Placed]) -> Placed:
    return Placed(*map(sum, zip(*rows, strict=True)))


def whole_people(shares: Sequence[Placed]) -> list[Placed]:
    """Controlled rounding (Cox & Ernst 1982), with the least sum of squared changes.

    Each count and each total, by level or by kind, is rounded up or down, and all make `PEOPLE`.
    """
    per_share = PEOPLE / sum(totals(shares))
    exact = [Placed(*(max(share, 0) * per_share for share in row)) for row in shares]
    # The best way to reach each running total, with its cost.
    best: dict[Placed, tuple[float, list[Placed]]] = {Placed(0, 0, 0): (0, [])}
    for row in exact:
        reached: dict[Placed, tuple[float, list[Placed]]] = {}
        for counts in product(*({math.floor(x), math.ceil(x)} for x in row)):
            change = _cost([*counts, sum(counts)], [*row, sum(row)])
            for total, (cost, rows) in best.items():
                option = cost + change, [*rows, Placed(*counts)]
                key = totals([total, Placed(*counts)])
                reached[key] = min(reached.get(key, option), option)
        best = {total: option for total, option in reached.items() if option[0] < math.inf}
    wanted = totals(exact)
    return min(
        (cost + _cost(total, wanted), rows)
        for total, (cost, rows) in best.items()
        if sum(total) == PEOPLE
    )[1]


def _cost(counts: Sequence[float], exact: Sequence[float]) -> float:
    changes = [abs(count - value) for count, value in zip(counts, exact, strict=True)]
    return sum(change**2 for change in changes) if max(changes) < 1 else math.inf


def union(spans: Iterable[Sequence[float]]) -> float:
    """The length that (start, stop) pairs within 0 to 1 cover."""
    length = reached = 0.0
    for start, stop in sorted(map(tuple, spans)):
        length += max(stop - max(start, reached), 0)
        reached = max(reached, stop)
    return length
