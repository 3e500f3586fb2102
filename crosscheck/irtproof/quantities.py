"""The quantities of a bank at θ, as arrays whose first axis is θ.

θ is one number or several. Results are float64, or mpmath numbers on the precise route, which
`digits=` selects. An item with fewer categories than the bank's widest is padded with 0.
"""

from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from irtproof.files.patterns import scored_sheet
from irtproof.routes import Route, RouteName
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError

Values: TypeAlias = NDArray[Any]


def probabilities(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """P(X = k | θ), as [theta, item, category]."""
    return _at_theta("probabilities", bank, theta, route, digits)


def log_probabilities(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """log P(X = k | θ), as [theta, item, category], padded with −∞. It never underflows."""
    return _at_theta("log_probabilities", bank, theta, route, digits)


def first_derivative(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """dP_k/dθ, as [theta, item, category]."""
    return _at_theta("first_derivative", bank, theta, route, digits)


def second_derivative(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """d²P_k/dθ², as [theta, item, category]."""
    return _at_theta("second_derivative", bank, theta, route, digits)


def information(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """Fisher information Σ_k (dP_k/dθ)² / P_k, as [theta, item]."""
    return _at_theta("information", bank, theta, route, digits)


def observed_information(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """−d² log P_k/dθ², as [theta, item, category]. With guessing it can be negative."""
    return _at_theta("observed_information", bank, theta, route, digits)


def total_information(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """Test information, the sum of the items' (Emons et al. 2007, Equation 4), as [theta]."""
    return _at_theta("total_information", bank, theta, route, digits)


def standard_error(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """1/√(test information) (Emons et al. 2007, Equation 5), as [theta]."""
    return _at_theta("standard_error", bank, theta, route, digits)


def expected_score(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """The true score Σ_j Σ_k k P_jk (Emons et al. 2007, Equation 8), as [theta]."""
    return _at_theta("expected_score", bank, theta, route, digits)


def score_distribution(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> Values:
    """P(summed score = s | θ) (Lord & Wingersky 1984), as [theta, score]."""
    return _at_theta("score_distribution", bank, theta, route, digits)


def score_tails(
    bank: Bank, theta: ArrayLike, *, route: RouteName | None = None, digits: int | None = None
) -> tuple[Values, Values]:
    """P(summed score ≤ s | θ) and P(summed score ≥ s | θ), each as [theta, score]."""
    lower, upper = _at_theta("score_tails", bank, theta, route, digits)
    return lower, upper


def kl_information(
    bank: Bank,
    theta: ArrayLike,
    other: ArrayLike,
    *,
    route: RouteName | None = None,
    digits: int | None = None,
) -> Values:
    """Σ_k P_k(θ) log(P_k(θ)/P_k(other)), as [theta, item]. `other` is one θ, or one for each θ."""
    chosen = Route(route, digits)
    points, others = chosen.theta(theta), chosen.theta(other)
    if len(others) == 1:
        others = chosen.theta([others[0]] * len(points))
    if len(others) != len(points):
        raise InputError(f"give one other θ, or {len(points)}; got {len(others)}")
    return chosen.call("kl_information", bank, points, others)


def log_likelihood(
    bank: Bank,
    responses: ArrayLike,
    theta: ArrayLike,
    *,
    route: RouteName | None = None,
    digits: int | None = None,
) -> Values:
    """Σ_j log P_j(x_j | θ) over the answered items, as [pattern, theta].

    An array's columns are in the bank's order. A data frame's are matched to the items by id.
    """
    chosen = Route(route, digits)
    patterns = scored_sheet(bank, responses).responses
    return chosen.call("log_likelihood", bank, patterns, chosen.theta(theta))


def _at_theta(
    quantity: str, bank: Bank, theta: ArrayLike, route: str | None, digits: int | None
) -> Values:
    chosen = Route(route, digits)
    return chosen.call(quantity, bank, chosen.theta(theta))
