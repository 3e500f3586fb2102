"""Distributions of θ."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NoReturn, Self, TypeAlias, cast, get_args

from irtproof_numeric.data.continuous import Continuous, from_scipy
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import DefaultInt, Number, as_number, as_numbers, show

# The least distance between two nodes of a density.
LEAST_GAP = 1e-9

_Conversion: TypeAlias = Callable[[Number], Number]


@dataclass(frozen=True)
class Normal:
    name = "normal"
    follows_scale = True
    mean: Number = DefaultInt(0)
    sd: Number = DefaultInt(1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", as_number("the mean", self.mean))
        object.__setattr__(self, "sd", as_number("the standard deviation", self.sd))
        if float(self.sd) <= 0:
            raise InputError(f"the standard deviation must be positive; got {show(self.sd)}")

    def __str__(self) -> str:
        return f"normal, mean {show(self.mean)}, SD {show(self.sd)}"

    def rescaled(self, location: _Conversion, width: _Conversion) -> "Normal":
        return Normal(location(self.mean), width(self.sd))

    def typical_theta(self) -> list[Number]:
        return [Fraction(self.mean) + k * Fraction(self.sd) for k in range(-2, 3)]


@dataclass(frozen=True)
class _Table:
    follows_scale = False  # the nodes are θ, whatever the reporting scale
    nodes: tuple[Number, ...]
    weights: tuple[Number, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", as_numbers("a node", self.nodes))
        object.__setattr__(self, "weights", as_numbers("a weight", self.weights))
        if len(self.nodes) != len(self.weights):
            raise InputError(f"{len(self.nodes)} nodes need as many weights: {len(self.weights)}")
        if not any(map(float, self.weights)) or min(self.weights) < 0:
            raise InputError("weights must not be negative, and one at least must be positive")

    def rescaled(self, location: _Conversion, width: _Conversion) -> Self:
        return self

    def typical_theta(self) -> list[Number]:
        nodes = sorted(self.nodes)
        return list(dict.fromkeys(nodes[k * (len(nodes) - 1) // 4] for k in range(5)))


@dataclass(frozen=True)
class Discrete(_Table):
    """θ takes the values `nodes`, in proportion to `weights`, which need not sum to 1."""

    name = "discrete"

    def __str__(self) -> str:
        return f"{len(self.nodes)} weighted nodes, as point masses"


@dataclass(frozen=True)
class Density(_Table):
    """A continuous θ, given as a quadrature table or a frequency table. The nodes are sorted.

    Each node's weight is spread over a triangle that peaks at the node and ends at its neighbours.
    The first and last triangles are symmetric. Spreading alone would add to the variance. So first,
    of each two neighbours, the one with the lower peak hands the other a weight of their distance
    times the difference of their peaks, over 12, but at most a third of its own weight.
    """

    name = "density"

    def __post_init__(self) -> None:
        super().__post_init__()
        nodes, weights = zip(*sorted(zip(self.nodes, self.weights, strict=True)), strict=True)
        if min((float(b) - float(a) for a, b in pairwise(nodes)), default=0) < LEAST_GAP:
            raise InputError(f"a density needs two nodes or more, at least {LEAST_GAP:g} apart")
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "weights", weights)

    def __str__(self) -> str:
        return f"{sum(map(bool, self.weights))} weighted nodes, as a density"


Population: TypeAlias = Normal | Discrete | Density | Continuous
POPULATIONS = {kind.name: kind for kind in get_args(Population)}
STANDARD_NORMAL = Normal()


def as_population(value: object) -> Population:
    """One of our own kinds as it is, or a frozen continuous SciPy distribution as `Continuous`."""
    if type(value) in POPULATIONS.values():
        return cast(Population, value)
    return from_scipy(value) or refuse_population(value)


def require_population(population: object) -> None:
    if type(population) not in POPULATIONS.values():
        refuse_population(population)


def refuse_population(unknown: object) -> NoReturn:
    raise InputError(
        "the population must be a Normal, a Density or a Discrete, or a frozen continuous SciPy"
        f" distribution; got {unknown!r}"
    )
