"""The scale in the tolerance rule: |f| + Σ|x ∂f/∂x| over the inputs x, to three digits or so.

The inputs are θ and every item parameter but two. D would repeat the term of a. The upper
asymptote d counts only when a double cannot hold it: at d = 1 its term would excuse 1 − P for Q.

A quantity that crosses zero has the sum of its absolute terms in place of |f|. A sum of J terms
gets J|f|/16 on top, which is one rounding a term. A summed-score probability gets J|f|, since it
is a sum of products of J probabilities, each of which may use its own |P|.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof.precise.arithmetic import Real, Reals, mpfr
from irtproof.precise.definitions import Curve, Model, Quantity, models_of, working_bits
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number

Floats: TypeAlias = NDArray[np.float64]

# Each input is nudged by 2^−80 of itself: far less than the gap between two doubles.
NUDGE = 2.0**-80
GOAL = 150

BY_CATEGORY = (
    "probabilities",
    "log_probabilities",
    "first_derivative",
    "second_derivative",
    "observed_information",
)
BY_ITEM = ("information", "kl_information")
SUMS = ("total_information", "standard_error", "expected_score")
OF_SCORES = ("score_distribution", "score_tails")


def tolerance_scale(
    quantity: str,
    bank: Bank,
    theta: Sequence[Number],
    *,
    other: Sequence[Number] | None = None,
    responses: NDArray[np.integer] | None = None,
) -> Any:
    """The scale of the route's function of this name: float64, in the shape of its result."""
    require_choice(
        "quantity", quantity, (*BY_CATEGORY, *BY_ITEM, *SUMS, *OF_SCORES, "log_likelihood")
    )
    models = models_of(bank)
    if quantity == "log_likelihood":
        scales = [_log_likelihood(models, np.asarray(responses), point) for point in theta]
        return np.reshape(scales, (len(theta), len(np.asarray(responses)))).T
    if quantity in SUMS:
        return np.array([_sum(quantity, models, point) for point in theta])
    if quantity in OF_SCORES:
        bank.require_test_length()
        table = np.array([_scores(models, x) for x in theta]).reshape(-1, 3, bank.max_score + 1)
        return table[:, 0] if quantity == "score_distribution" else (table[:, 1], table[:, 2])
    table = np.zeros((len(theta), len(bank), max(bank.categories)))
    for t, point in enumerate(theta):
        points = (point,) if other is None else (point, other[t])
        for j, model in enumerate(models):
            scale = abs(_effects(getattr(Curve, quantity), model, points).astype(float)).sum(axis=0)
            table[t, j, : len(scale)] = scale
    return table if quantity in BY_CATEGORY else table[:, :, 0]


def input_effects(
    f: Callable[[Sequence[Real]], list[Real]],
    inputs: Sequence[Real],
    value: Sequence[Real],
    varied: Iterable[int],
) -> list[list[Real]]:
    """x ∂f/∂x for each of f's values, a row for each varied input. `value` is f(inputs)."""
    moved = (f([*inputs[:i], inputs[i] + inputs[i] * NUDGE, *inputs[i + 1 :]]) for i in varied)
    return [[(y - x) / NUDGE for x, y in zip(value, row, strict=True)] for row in moved]


def _effects(quantity: Quantity, model: Model, points: Sequence[Number]) -> Reals:
    """Rows: f, or its absolute terms; then x ∂f/∂x for θ and for each other input."""
    family, loss = model.family, max(model.loss(float(point)) for point in points)
    varied = [
        i for i, x in enumerate(family.parameters) if x and family.names[i] not in family.unvaried
    ]
    absolute_terms: dict[Quantity, Quantity] = {
        Curve.first_derivative: family.first_derivative_terms,
        Curve.second_derivative: family.second_derivative_terms,
        Curve.observed_information: family.observed_information_terms,
        Curve.kl_information: _kl_information_terms,
    }
    with mpfr(working_bits(quantity, GOAL, loss)) as on:
        curve, at = Curve(on, model), [on.number(point) for point in points]
        value = quantity(curve, *at)
        of_theta = input_effects(lambda x: quantity(curve, *x), at, value, range(len(at)))
        of_parameters = input_effects(
            lambda x: quantity(Curve(on, model, x), *at), curve.parameters, value, varied
        )
        size = absolute_terms[quantity](curve, *at) if quantity in absolute_terms else value
        return np.array([size, *of_theta, *of_parameters], dtype=object)


def _total(effects: Sequence[Reals]) -> tuple[Real, Real]:
    """A sum over items and its scale. They share θ, so its effects may offset one another."""
    value = sum(item[0] for item in effects)
    of_theta = abs(sum(item[1] for item in effects))
    of_parameters = sum(abs(x) for item in effects for x in item[2:])
    return value, abs(value) * (1 + len(effects) / 16) + of_theta + of_parameters


def _sum(name: str, models: Sequence[Model], theta: Number) -> float:
    quantity = Curve.expected_score if name == "expected_score" else Curve.information
    with mpfr(GOAL):
        value, scale = _total([_effects(quantity, model, [theta])[:, 0] for model in models])
        if name != "standard_error":
            return float(scale)
        return float((scale + value) / 2 * value**-1.5) if value else np.inf


def _log_likelihood(models: Sequence[Model], responses: NDArray[Any], theta: Number) -> list[Real]:
    logs = [_effects(Curve.log_probabilities, model, [theta]).astype(float) for model in models]
    return [
        _total([item[:, x] for item, x in zip(logs, pattern, strict=True) if x != MISSING])[1]
        for pattern in responses
    ]


def _scores(models: Sequence[Model], theta: Number) -> Floats:
    """Scales of P(S = s), P(S ≤ s) and P(S ≥ s).

    P(S = s) = Σ_k P_jk R_j(s − k), with R_j the distribution without item j, so an input of item j
    has the effect Σ_k (x ∂P_jk/∂x) R_j(s − k). What float64 loses here is below the rule's floor.
    """
    items = [_effects(Curve.probabilities, model, [theta]).astype(float) for model in models]
    of_theta = of_parameters = np.zeros((3, 1))
    for item, rest in zip(
        items, _without_each([item[0] for item in items], np.ones(1)), strict=True
    ):
        changes = np.array([np.convolve(row, rest) for row in item])
        effects = np.array([changes, changes.cumsum(1), changes[:, ::-1].cumsum(1)[:, ::-1]])
        of_theta = of_theta + effects[:, 1]
        of_parameters = of_parameters + abs(effects[:, 2:]).sum(axis=1)
    scale: Floats = (1 + len(items)) * effects[:, 0] + abs(of_theta) + of_parameters
    return scale


def _without_each(items: Sequence[Floats], outside: Floats) -> Iterator[Floats]:
    """For each item, the distribution of the score on all the others and on `outside`."""
    if len(items) == 1:
        yield outside
        return
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    for kept, added in ((first, second), (second, first)):
        yield from _without_each(kept, np.convolve(outside, reduce(np.convolve, added)))


def _kl_information_terms(curve: Curve, theta: Real, other: Real) -> list[Real]:
    return [sum(map(abs, curve.kl_terms(theta, other)))]
