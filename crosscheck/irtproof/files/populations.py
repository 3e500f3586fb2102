"""A population given as weighted nodes."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, median_low
from typing import Any

from irtproof.files.tables import Table, fold, read_table
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, as_number, show
from irtproof_numeric.data.population import LEAST_GAP, Density, Discrete

_SCALED = tuple(map(fold, ("scaled_score", "scale_score")))
_NAMES = {
    "theta": ("theta", "θ", "node", "nodes", "point", "points", "ability", *_SCALED),
    "weight": ("weight", "weights", "w", "probability", "proportion", "frequency", "count"),
}
_EXPECTED = "the columns theta and weight"
# With fewer rows, gaps that change smoothly may be chance.
_LEAST_UNEVEN_ROWS = 5


def read_population(
    source: Any, *, point_masses: bool = False, scale: ScaleLike = None
) -> Density | Discrete:
    """Read a file or data frame with the columns theta (or node) and weight.

    Weights are relative: they may be counts or proportions. An evenly spaced table, or a
    quadrature rule such as Gauss-Hermite's, is a `Density`. Any other table is `Discrete`, and
    with `point_masses` every table is. A column scaled_score, in place of theta, is on `scale`.
    """
    known = {name for names in _NAMES.values() for name in names}
    table = read_table(source, knows=lambda name: fold(name) in known, expected=_EXPECTED)
    columns = [_column(table, role) for role in _NAMES]
    nodes, weights = (
        tuple(
            as_number(f"{table.place(row)}, column {table.header[k]}", "" if x is None else x)
            for row, x in enumerate(cells)
        )
        for k, cells in zip(columns, table.numerals(columns), strict=True)
    )
    if not nodes:
        raise InputError(f"{table.name} has no rows below its header")
    try:
        points = Discrete(nodes, weights)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    meant = points if point_masses else _as_meant(points)
    if fold(table.header[columns[0]]) not in _SCALED:
        return meant
    if scale is None:
        raise InputError(f"{table.name} has scaled scores; give their scale, as in --scale 50,10")
    return replace(meant, nodes=tuple(map(as_scale(scale).to_theta, meant.nodes)))


def _as_meant(points: Discrete) -> Density | Discrete:
    nodes, weights = zip(*sorted(zip(points.nodes, points.weights, strict=True)), strict=True)
    gaps = [float(b) - float(a) for a, b in pairwise(nodes)]
    if min(gaps, default=0) < LEAST_GAP:
        return points
    if steps := _whole_steps(nodes, gaps):
        # A row of weight 0 at each side of a hole keeps the density out of it.
        empty = [
            Fraction(a) + (Fraction(b) - Fraction(a)) * k / count
            for (a, b), count in zip(pairwise(nodes), steps, strict=True)
            if count > 1
            for k in {1, count - 1}
        ]
        return Density((*nodes, *empty), (*weights, *[0] * len(empty)))
    lists_people = len(set(weights)) == 1 or all(weight == int(weight) for weight in weights)
    is_smooth = all(max(pair) <= 2 * min(pair) for pair in pairwise(gaps))
    is_quadrature = len(nodes) >= _LEAST_UNEVEN_ROWS and is_smooth and not lists_people
    return Density(nodes, weights) if is_quadrature else points


def _whole_steps(nodes: Sequence[Number], gaps: Sequence[float]) -> list[int] | None:
    """Each gap in steps, if most are one step and all are whole but for rounding in print."""
    usual = median_low(gaps)
    single = [gap for gap in gaps if abs(gap / usual - 1) < 0.5]
    if 2 * len(single) <= len(gaps):
        return None
    step = fmean(single)
    counts = [max(round(gap / step), 1) for gap in gaps]
    last_places = [10.0 ** min(int(Decimal(show(x)).as_tuple().exponent), 0) for x in nodes]
    for gap, count, places in zip(gaps, counts, pairwise(last_places), strict=True):
        rounding = count * max(*places, step / 100)
        if abs(gap - count * step) > min(rounding, step / 4):
            return None
    return counts


def _column(table: Table, role: str) -> int:
    """The column with the role's most usual name: theta is taken before node, a row's number."""
    header = list(map(fold, table.header))
    name = next((name for name in _NAMES[role] if name in header), None)
    if name is None or header.count(name) > 1:
        raise InputError(
            f"{table.name} must have one column {role}; it has {', '.join(table.header)}"
        )
    return header.index(name)
