"""Distributions of θ."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn, TypeAlias

from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import DefaultInt, Number, as_number, as_numbers, show

# The least distance between two nodes of a density.
LEAST_GAP = 1e-9


@dataclass(frozen=True)
class Normal:
    mean: Number = DefaultInt(0)
    sd: Number = DefaultInt(1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", as_number("the mean", self.mean))
        object.__setattr__(self, "sd", as_number("the standard deviation", self.sd))
        if float(self.sd) <= 0:
            raise InputError(f"the standard deviation must be positive; got {show(self.sd)}")

    def __str__(self) -> str:
        return f"normal, mean {show(self.mean)}, SD {show(self.sd)}"


@dataclass(frozen=True)
class Discrete:
    """θ takes the values `nodes`, in proportion to `weights`, which need not sum to 1."""

    nodes: tuple[Number, ...]
    weights: tuple[Number, ...]

    def __post_init__(self) -> None:
        _set_table(self)

    def __str__(self) -> str:
        return f"{len(self.nodes)} weighted nodes, as point masses"


@dataclass(frozen=True)
class Density:
    """A continuous θ, given as a quadrature table or a frequency table. The nodes are sorted.

    Each node's weight is spread over a triangle that peaks at the node and ends at its neighbours.
    The first and last triangles are symmetric. Spreading alone would add to the variance. So first,
    of each two neighbours, the one with the lower peak hands the other a weight of their distance
    times the difference of their peaks, over 12, but at most a third of its own weight.
    """

    nodes: tuple[Number, ...]
    weights: tuple[Number, ...]

    def __post_init__(self) -> None:
        _set_table(self)
        nodes, weights = zip(*sorted(zip(self.nodes, self.weights, strict=True)), strict=True)
        if min((float(b) - float(a) for a, b in pairwise(nodes)), default=0) < LEAST_GAP:
            raise InputError(f"a density needs two nodes or more, at least {LEAST_GAP:g} apart")
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "weights", weights)

    def __str__(self) -> str:
        return f"{sum(map(bool, self.weights))} weighted nodes, as a density"


def _set_table(table: Discrete | Density) -> None:
    object.__setattr__(table, "nodes", as_numbers("a node", table.nodes))
    object.__setattr__(table, "weights", as_numbers("a weight", table.weights))
    if len(table.nodes) != len(table.weights):
        raise InputError(f"{len(table.nodes)} nodes need as many weights: {len(table.weights)}")
    if not any(map(float, table.weights)) or min(table.weights) < 0:
        raise InputError("weights must not be negative, and one at least must be positive")


Population: TypeAlias = Normal | Discrete | Density
STANDARD_NORMAL = Normal()


def refuse_population(unknown: object) -> NoReturn:
    raise InputError(f"the population must be a Normal, a Density or a Discrete; got {unknown!r}")
