"""A test's exact outcomes under a linking error and a leak, from those without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.sequential.exact.outcomes import Outcomes, Tolerance
from irtproof_numeric.true_responses import linked


class Part(Protocol):
    def outcomes(
        self, theta: Floats, tolerance: Tolerance, weights: Floats | None = None
    ) -> Outcomes: ...


@dataclass(frozen=True)
class Mixture:
    """`parts` are the test as each share of people takes it. `truth` only places nodes."""

    parts: Sequence[tuple[float, Part]]
    model: TrueModel
    truth: Bank

    def outcomes(
        self, theta: Floats, tolerance: Tolerance, weights: Floats | None = None
    ) -> Outcomes:
        """Every probability, and so every margin, is the mean of the parts'."""
        points = linked(self.model, theta)
        each = [(share, part.outcomes(points, tolerance, weights)) for share, part in self.parts]
        first = each[0][1]
        return type(first)(
            **{name: sum(share * vars(x)[name] for share, x in each) for name in vars(first)}  # type: ignore[arg-type]
        )
