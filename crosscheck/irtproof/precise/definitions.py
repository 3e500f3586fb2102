"""What follows from a family's definition by numerical differentiation.

Nothing here avoids cancellation. `Model.loss` says how many extra bits pay for it.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, wraps
from typing import TypeAlias

from irtproof.precise.arithmetic import (
    GUARD_BITS,
    Arithmetic,
    Real,
    UnconfirmedError,
    bits_to_write,
    curvatures,
    slopes,
)
from irtproof.precise.families import family_of
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import Item

LARGEST_LOGIT = 200_000
MOST_GUESSED_LOGIT = 5_000


Quantity: TypeAlias = Callable[..., list[Real]]
"""A method of `Curve`, or a function like one."""


def _unless_defined(method: Quantity) -> Quantity:
    """A user's model has no known `loss`, so it evaluates the quantity of this name itself."""

    @wraps(method)
    def quantity(curve: "Curve", *points: Real) -> list[Real]:
        if curve.defined:
            return curve.defined.values(method.__name__, curve.on, points, curve.parameters)
        return method(curve, *points)

    return quantity


class Curve:
    """One item's quantities as functions of θ, each a list, in one arithmetic."""

    def __init__(self, on: Arithmetic, model: "Model", parameters: Sequence[Real] = ()) -> None:
        self.on = on
        self.definition, self.defined = model.definition, model.family.defined
        self.parameters = parameters or [on.number(x) for x in model.parameters]

    def probabilities(self, theta: Real) -> list[Real]:
        return self.definition(self.on, theta, *self.parameters)

    @_unless_defined
    def log_probabilities(self, theta: Real) -> list[Real]:
        return [self.on.log(p) for p in self.probabilities(theta)]

    def expected_score(self, theta: Real) -> list[Real]:
        return [sum(k * p for k, p in enumerate(self.probabilities(theta)) if k)]

    @_unless_defined
    def kl_information(self, theta: Real, other: Real) -> list[Real]:
        return [sum(self.kl_terms(theta, other))]

    @_unless_defined
    def kl_terms(self, theta: Real, other: Real) -> list[Real]:
        pairs = zip(self.probabilities(theta), self.probabilities(other), strict=True)
        return [p * self.on.log(p / q) for p, q in pairs]

    @_unless_defined
    def first_derivative(self, theta: Real) -> list[Real]:
        return slopes(self.probabilities, theta, self._step(theta))

    @_unless_defined
    def second_derivative(self, theta: Real) -> list[Real]:
        return curvatures(self.probabilities, theta, self._step(theta))

    @_unless_defined
    def log_derivative(self, theta: Real) -> list[Real]:
        return slopes(self.log_probabilities, theta, self._step(theta))

    @_unless_defined
    def observed_information(self, theta: Real) -> list[Real]:
        return [-x for x in curvatures(self.log_probabilities, theta, self._step(theta))]

    @_unless_defined
    def information(self, theta: Real) -> list[Real]:
        pairs = zip(self.first_derivative(theta), self.probabilities(theta), strict=True)
        return [sum(slope * slope / p for slope, p in pairs)]

    @_unless_defined
    def warm_terms(self, theta: Real) -> list[Real]:
        """The item's parts of Warm's J = Σ P′P″/P and of I."""
        orders = self.probabilities, self.first_derivative, self.second_derivative
        terms = list(zip(*(order(theta) for order in orders), strict=True))
        return [sum(d1 * d2 / p for p, d1, d2 in terms), sum(d1 * d1 / p for p, d1, _ in terms)]

    def _step(self, theta: Real) -> Real:
        """With this step, central differences keep half of the working bits."""
        return type(theta)(2) ** -(self.on.bits // 4)


_UNDIFFERENTIATED = (
    Curve.probabilities,
    Curve.log_probabilities,
    Curve.expected_score,
    Curve.kl_information,
)


def working_bits(quantity: Quantity, goal: int, loss: int) -> int:
    """Enough bits for an error of 2^−goal, in steps of 8 so that nearby needs share a context."""
    bits = (goal + loss) * (1 if quantity in _UNDIFFERENTIATED else 2)
    return bits + -bits % 8


class Model:
    """An item's definition and exact parameters, with what is needed to choose a precision."""

    def __init__(self, item: Item) -> None:
        self.item, self.family = item, family_of(item)
        self.definition, self.parameters = self.family.definition, self.family.parameters
        self.length = bits_to_write(self.parameters)
        self._least_loss = GUARD_BITS + 2 * _size(self.family.slope) + _size(self.family.narrowest)

    @cached_property
    def steepness(self) -> float:
        return max(self.family.logits)[0] - min(self.family.logits)[0]

    def loss(self, theta: float, largest_logit: int = LARGEST_LOGIT) -> int:
        """The bits that cancel when a probability as small as e^−|z| is taken from one near 1."""
        logits = [slope * theta + intercept for slope, intercept in self.family.logits]
        spread = max(logits) - min(logits)
        if self.family.defined:  # only a guess, for sums over items: its own values need none
            spread = min(spread, MOST_GUESSED_LOGIT)
        if spread > largest_logit:
            raise UnconfirmedError(
                f"item {self.item.id} has a logit of {spread:,.0f} at θ = {theta:g}; the precise"
                f" route confirms this quantity for logits up to {largest_logit:,}"
            )
        return self._least_loss + math.ceil(spread / math.log(2))


def models_of(bank: Bank) -> list[Model]:
    return bank.derived(_models)


def _models(bank: Bank) -> list[Model]:
    return [Model(item) for item in bank]


def _size(x: Fraction) -> int:
    """About |log₂ x|."""
    return abs(x.numerator.bit_length() - x.denominator.bit_length())
