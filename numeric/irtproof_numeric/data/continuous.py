"""A user's SciPy distribution as a population. SciPy is not imported: the object brings it."""

import hashlib
import math
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Self

from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, show

# The shares of a normal below −2, −1, 0, 1 and 2 SDs.
_TYPICAL = [(1 + math.erf(z / math.sqrt(2))) / 2 for z in range(-2, 3)]
_PROBES = 4096


@dataclass(frozen=True)
class Continuous:
    """θ = shift + stretch × X, where X follows a SciPy distribution. `as_population` makes one.

    `key` identifies X: by its name and parameters if `scipy.stats` has it under that name, and
    otherwise by a hash that covers its parameters and its density at 4,096 points.
    """

    name = "scipy"
    follows_scale = True
    _distribution: Any = field(compare=False, repr=False)
    description: str
    key: str = ""
    shift: Number = 0
    stretch: Number = 1

    def __str__(self) -> str:
        if (self.shift, self.stretch) == (0, 1):
            return self.description
        return f"{show(self.shift)} + {show(self.stretch)} × ({self.description})"

    def rescaled(
        self, location: Callable[[Number], Number], width: Callable[[Number], Number]
    ) -> Self:
        return replace(self, shift=location(self.shift), stretch=width(self.stretch))

    def typical_theta(self) -> list[Number]:
        theta = self.to_theta(self.quantiles(_TYPICAL))
        return list(dict.fromkeys(Decimal(f"{x:z.2f}") for x in theta))

    def to_theta(self, x: Any) -> Any:
        return float(self.shift) + float(self.stretch) * x

    def from_theta(self, theta: Any) -> Any:
        return (theta - float(self.shift)) / float(self.stretch)

    def call(self, method: str, *x: Any) -> Any:
        """A method of X. Its warnings are dropped, as we probe far tails and check what we get."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return getattr(self._distribution, method)(*x)
        except Exception as error:
            raise self.refusal(f"raised {type(error).__name__} in its {method}: {error}") from error

    def refusal(self, fault: str) -> InputError:
        return InputError(f"the distribution {self.description} {fault}")

    def quantiles(self, shares: list[float]) -> Any:
        x = self.call("ppf" if _is_frozen(self._distribution) else "icdf", shares)
        if not all(map(math.isfinite, x)):
            raise self.refusal("gives NaN or infinity for a quantile")
        return x

    def jumps(self) -> list[float]:
        """The X at which the density is known to jump: the edges of a histogram's bins."""
        if not _is_histogram(self._distribution):
            return []
        given = _parameters(self._distribution)
        edges = given.get("loc", 0) + given.get("scale", 1) * self._distribution.dist._hbins
        return list(edges.tolist())

    def recipe(self) -> tuple[str, Mapping[str, float]] | None:
        """The name in `scipy.stats` and the parameters that make X again, if there are any."""
        if not _is_frozen(self._distribution):
            return None
        name = self._distribution.dist.name
        namesake = getattr(sys.modules["scipy.stats"], name, None)
        if type(namesake) is not type(self._distribution.dist):
            return None
        return name, _parameters(self._distribution)


def is_scipy(value: object, *classes: str) -> bool:
    """Whether it is an instance of one of these classes of `scipy.stats`."""
    return any(
        base.__module__.startswith("scipy.stats") and base.__name__ in classes
        for base in type(value).__mro__
    )


def from_scipy(value: Any) -> Continuous | None:
    """None for what is no distribution of SciPy's."""
    if is_scipy(value, "rv_histogram"):  # it is complete without parameters
        value = value()
    if is_scipy(value, "rv_discrete", "rv_discrete_frozen", "DiscreteDistribution"):
        raise InputError(
            f"the distribution {_name(value)} is discrete; give its values and their probabilities"
            " as Discrete(nodes, weights)"
        )
    is_class = isinstance(value, type) and hasattr(value, "iccdf")
    if is_class or is_scipy(value, "rv_continuous"):
        name = value.__name__ if is_class else _name(value)
        raise InputError(
            f"the distribution {name} is not frozen; call it with its parameters, as {name}(...)"
        )
    if not is_scipy(value, "rv_continuous_frozen", "ContinuousDistribution", "Mixture"):
        return None
    named = Continuous(value, _name(value))
    low, _ = named.call("support")
    if getattr(low, "shape", ()):
        raise named.refusal("has arrays for parameters; give one number for each")
    described = Continuous(value, _description(value))
    low, high = described.call("support")
    if not low < high:
        raise described.refusal("has invalid parameters")
    return replace(described, key=described.description if described.recipe() else _hash(described))


def _is_frozen(distribution: Any) -> bool:
    """Whether it has SciPy's older interface."""
    return is_scipy(distribution, "rv_frozen")


def _is_histogram(distribution: Any) -> bool:
    return _is_frozen(distribution) and is_scipy(distribution.dist, "rv_histogram")


def _name(distribution: Any) -> str:
    family = distribution.dist if _is_frozen(distribution) else distribution
    name = getattr(family, "name", "Distribution")  # SciPy's own word for one without a name
    return type(family).__name__ if name == "Distribution" else str(name)


def _parameters(frozen: Any) -> dict[str, float]:
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return {name: float(given[name]) for name in names if name in given}


def _description(distribution: Any) -> str:
    if is_scipy(distribution, "Mixture"):
        parts = zip(distribution.weights, distribution.components, strict=True)
        return "mixture of " + " and ".join(f"{share:.6g} {part!s}" for share, part in parts)
    if not _is_frozen(distribution):
        return str(distribution)
    given = [f"{name}={x!r}".removesuffix(".0") for name, x in _parameters(distribution).items()]
    if _is_histogram(distribution):
        edges = distribution.dist._hbins
        given.insert(0, f"{len(edges) - 1} bins from {edges[0]:g} to {edges[-1]:g}")
    return f"{_name(distribution)}({', '.join(given)})"


def _hash(wrapped: Continuous) -> str:
    """A pickle would not do: it holds caches and a random state, and only names a user's class."""
    low, middle, high = wrapped.quantiles([0.1, 0.5, 0.9])
    angles = (math.pi * ((k + 0.5) / _PROBES - 0.5) for k in range(_PROBES))
    probes = [middle + (high - low) * math.tan(angle) for angle in angles]
    digest = hashlib.sha256(wrapped.description.encode())
    digest.update(repr([float(x) for x in (low, middle, high, *wrapped.jumps())]).encode())
    digest.update(wrapped.call("pdf", probes).tobytes())
    digest.update(wrapped.call("cdf", [middle, *wrapped.jumps()]).tobytes())
    return digest.hexdigest()
