"""Every quantity to `digits` significant digits, as arrays of mpf.

θ means exactly the number given. A value that cannot be confirmed raises `UnconfirmedError`.
Each item's values are confirmed at two precisions. A test's values are sums and products of those
with one sign throughout, which keep their digits.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate

import gmpy2
import mpmath
import numpy as np
from numpy.typing import NDArray

from irtproof.precise.arithmetic import (
    GUARD_BITS,
    Real,
    Reals,
    bits_for,
    bits_to_write,
    confirmed,
    mp,
    mpf_array,
    mpfr,
    to_mpfr,
)
from irtproof.precise.definitions import Curve, Model, Quantity, models_of, working_bits
from irtproof.precise.estimators import estimate as estimate
from irtproof.precise.estimators import summed_score_eap as summed_score_eap
from irtproof.precise.scores import summed
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number

# A score distribution takes time as the square of this.
HIGHEST_SCORE = 50_000


def information(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> Reals:
    """Fisher's Σ (dP_k/dθ)²/P_k as [theta, item]."""
    return _by_item(Curve.information, bank, digits, theta)


def kl_information(
    bank: Bank, theta: Sequence[Number], other: Sequence[Number], *, digits: int = 30
) -> Reals:
    """Σ P_k(θ) log(P_k(θ)/P_k(other)) as [theta, item]."""
    return _by_item(Curve.kl_information, bank, digits, theta, other)


def total_information(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> Reals:
    """The items' information, summed."""
    return mpf_array(_information_at(bank, point, digits) for point in theta)


@lru_cache(maxsize=1)  # the standard error asks for it again
def _information_at(bank: Bank, point: Number, digits: int) -> Real:
    return _row_sums(information(bank, [point], digits=digits), digits)[0]


def standard_error(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> Reals:
    """1/√I(θ)."""
    totals = total_information(bank, theta, digits=digits)
    with mpfr(bits_for(digits) + GUARD_BITS):
        return mpf_array(gmpy2.rec_sqrt(to_mpfr(total)) for total in totals)


def expected_score(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> Reals:
    """Σ k P_k(θ), summed over the items."""
    return _row_sums(_by_item(Curve.expected_score, bank, digits, theta), digits)


def score_distribution(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> Reals:
    """P(S = s | θ) as [theta, score]."""
    bank.require_test_length()
    if bank.max_score > HIGHEST_SCORE:
        raise InputError(
            f"the precise route takes summed scores up to {HIGHEST_SCORE:,}, and this test's reach"
            f" {bank.max_score:,}; use the fast route, without digits"
        )
    chances = (p for point in theta for p in _distribution_at(bank, point, digits))
    return mpf_array(chances, len(theta), bank.max_score + 1)


@lru_cache(maxsize=1)  # the tails ask for it again
def _distribution_at(bank: Bank, point: Number, digits: int) -> Reals:
    bits = bits_for(digits) + len(bank).bit_length()
    items = [_confirm(Curve.probabilities, model, bits, point) for model in models_of(bank)]
    with mpfr(bits + GUARD_BITS):
        return summed([list(map(to_mpfr, item)) for item in items])


def score_tails(bank: Bank, theta: Sequence[Number], *, digits: int = 30) -> tuple[Reals, Reals]:
    """P(S ≤ s | θ) and P(S ≥ s | θ), each as [theta, score]."""
    distributions = score_distribution(bank, theta, digits=digits)

    def running_sums(rows: Reals) -> Reals:
        with mpfr(bits_for(digits) + GUARD_BITS):
            return mpf_array(
                (x for row in rows for x in accumulate(map(to_mpfr, row))), *rows.shape
            )

    return running_sums(distributions), running_sums(distributions[:, ::-1])[:, ::-1]


def log_likelihood(
    bank: Bank, responses: NDArray[np.integer], theta: Sequence[Number], *, digits: int = 30
) -> Reals:
    """Σ log P_x(θ) over the answered items, as [pattern, theta]."""
    logs = log_probabilities(bank, theta, digits=digits)
    sums = np.empty((len(responses), len(theta)), dtype=object)
    for row, pattern in zip(sums, np.asarray(responses), strict=True):
        (answered,) = np.nonzero(pattern != MISSING)
        row[:] = _row_sums(logs[:, answered, pattern[answered]], digits)
    return sums


def _confirm(quantity: Quantity, model: Model, bits: int, *points: Number) -> list[Real]:
    loss = max(model.loss(float(point)) for point in points)

    def compute(goal: int) -> list[Real]:
        on = mp(working_bits(quantity, goal, loss))
        return quantity(Curve(on, model), *map(on.number, points))

    # Far deeper than these inputs can make a value that is not 0.
    depth = 2 * (bits + loss) + 4 * (model.length + bits_to_write(points))
    return confirmed(compute, bits, depth=depth)


def _by_category(
    quantity: Quantity,
    bank: Bank,
    theta: Sequence[Number],
    *,
    digits: int = 30,
    padding: Real = mpmath.mp.zero,
) -> Reals:
    """As [theta, item, category], with `padding` for the categories that an item lacks."""
    bits = bits_for(digits)
    table = np.full((len(theta), len(bank), max(bank.categories)), padding, dtype=object)
    for t, point in enumerate(theta):
        for j, model in enumerate(models_of(bank)):
            table[t, j, : bank.categories[j]] = _confirm(quantity, model, bits, point)
    return table


probabilities = partial(_by_category, Curve.probabilities)
log_probabilities = partial(_by_category, Curve.log_probabilities, padding=-mpmath.inf)
first_derivative = partial(_by_category, Curve.first_derivative)
second_derivative = partial(_by_category, Curve.second_derivative)
observed_information = partial(_by_category, Curve.observed_information)


def _by_item(quantity: Quantity, bank: Bank, digits: int, *arguments: Sequence[Number]) -> Reals:
    bits = bits_for(digits)
    values = (
        _confirm(quantity, model, bits, *points)[0]
        for points in zip(*arguments, strict=True)
        for model in models_of(bank)
    )
    return mpf_array(values, len(arguments[0]), len(bank))


def _row_sums(rows: Reals, digits: int) -> Reals:
    with mpfr(bits_for(digits) + GUARD_BITS):
        return mpf_array(gmpy2.fsum(map(to_mpfr, row)) for row in rows)
