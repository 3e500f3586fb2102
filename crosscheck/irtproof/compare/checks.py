"""A comparison of two routes, reduced to its worst case."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from irtproof.compare.tolerance import absolute_error
from irtproof_numeric.uncertainty import Value

STANDARD_ERRORS = 4.9
CONVERGED = 1e-10
"""What is allowed of a float64 root or integral, which the tolerance rule does not cover."""


@dataclass(frozen=True)
class Check:
    """Of `values` comparisons, the one whose error is the largest share of what it is allowed."""

    quantity: str
    route: str
    against: str
    error: float
    allowed: float
    where: str
    values: int = 1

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


Finding: TypeAlias = Check | str
"""A check, a `Cause`, or a note on what was left out."""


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
    return Check(quantity, route, against, error, float(allowed), where)


def against_simulation(quantity: str, simulated: Value, truth: Value, size: float | None) -> Check:
    """Allow what chance exceeds about once in a million, and the truth's own margin.

    `size` is the sample's, over the most that one examinee adds to the figure. It gives
    Bernstein's term, for events too rare for the sample's spread to show. With none, the standard
    error is itself an estimate, from a slope, and gets twice the room.
    """
    reach = STANDARD_ERRORS * simulated.uncertainty
    reach += 2 / 3 * STANDARD_ERRORS**2 / size if size else reach
    allowed = reach + truth.uncertainty
    return compared(quantity, "simulated", simulated.value, truth.value, "", allowed=allowed)


def worst(checks: Iterable[Check]) -> list[Check]:
    """One check for each quantity and pair of routes."""
    alike: dict[tuple[str, str, str], list[Check]] = {}
    for check in checks:
        alike.setdefault((check.quantity, check.route, check.against), []).append(check)
    return [
        replace(
            max(group, key=lambda check: (not check.ok, check.share)),
            values=sum(check.values for check in group),
        )
        for group in alike.values()
    ]
