"""A comparison of two routes, reduced to its worst case."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from irtproof.compare.tolerance import absolute_error
from irtproof_numeric.uncertainty import Value

STANDARD_ERRORS = 4.9
SURELY = 2.33
"""An error this many standard errors past what is allowed is caught 99 times in 100."""
CONVERGED = 1e-10
"""What is allowed of a float64 root or integral, which the tolerance rule does not cover."""


@dataclass(frozen=True)
class Check:
    """Of `values` comparisons, the one whose error is the largest share of what it is allowed.

    figures: the fields of a result that were read, named as in its JSON.
    catches: an error of this size in any of the values would have been caught; by a simulation,
        99 times in 100. None where that differs from value to value, as by the tolerance rule.
    """

    quantity: str
    route: str
    against: str
    error: float
    allowed: float
    where: str
    values: int = 1
    figures: tuple[str, ...] = ()
    catches: float | None = None

    @property
    def ok(self) -> bool:
        return self.error <= self.allowed

    @property
    def share(self) -> float:
        if self.allowed == 0:
            return float("inf") if self.error else 0.0
        return self.error / self.allowed


class Cause(str):
    """A sentence that explains failed checks."""


@dataclass(frozen=True)
class Unchecked:
    """Fields of a result that nothing was compared with. `words` says what they are, and why."""

    figures: tuple[str, ...]
    words: str


class Refused(Unchecked):
    """What was left when a witness refused its input. Of a built-in case, that is a fault."""


Finding: TypeAlias = Check | Unchecked | str
"""A string is a `Cause`, or a note on what was left out."""


def compared(
    quantity: str,
    route: str,
    value: Any,
    truth: Any,
    where: str,
    *,
    allowed: Any = CONVERGED,
    against: str = "precise",
) -> Check:
    # The precise route says NaN only of what is undefined, such as the alpha of one item.
    both_undefined = value != value and truth != truth
    error = 0.0 if both_undefined else float(absolute_error(value, truth))
    return Check(quantity, route, against, error, float(allowed), where, catches=float(allowed))


def by_chance(standard_error: Any, size: Any, comparisons: int = 1) -> Any:
    """What chance exceeds about once in a million, in any of several comparisons.

    `size` is the sample's, over the most that one examinee adds to the figure. It gives
    Bernstein's term, for events too rare for the sample's spread to show.
    """
    squared = STANDARD_ERRORS**2 + 2 * math.log(comparisons)
    return math.sqrt(squared) * standard_error + 2 / 3 * squared / size


def against_simulation(quantity: str, simulated: Value, truth: Value, size: float | None) -> Check:
    """With no `size`, the standard error is itself an estimate, and gets twice the room."""
    error = simulated.uncertainty
    allowed = by_chance(error if size else 2 * error, size or math.inf) + truth.uncertainty
    check = compared(quantity, "simulated", simulated.value, truth.value, "", allowed=allowed)
    return replace(check, catches=allowed + SURELY * error)


def worst(checks: Iterable[Check]) -> list[Check]:
    """One check for each quantity and pair of routes."""
    alike: dict[tuple[str, str, str], list[Check]] = {}
    for check in checks:
        alike.setdefault((check.quantity, check.route, check.against), []).append(check)
    return [
        replace(
            max(group, key=lambda check: (not check.ok, check.share)),
            values=sum(check.values for check in group),
            figures=tuple(dict.fromkeys(name for check in group for name in check.figures)),
            catches=max((x.catches for x in group if x.catches is not None), default=None),
        )
        for group in alike.values()
    ]
