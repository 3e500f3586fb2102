"""The course's still figures, computed on the generated route."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from irtproof.report.blocks import Figure
from irtproof.report.figures import legend_above
from irtproof_derivations import route
from irtproof_derivations.generated.helpers import sigma
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import (
    GradedItem,
    Item,
    LogisticItem,
    NominalItem,
    PartialCreditItem,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THETA = np.linspace(-4, 4, 161)


def _logistic(*parameters: Mapping[str, Any], a: float = 1.5) -> Bank:
    """Items named after what sets them apart from that slope and b = 0."""
    names = [", ".join(f"{name} = {value}" for name, value in own.items()) for own in parameters]
    usual: dict[str, Any] = {"D": 1, "a": a, "b": 0}
    return Bank(
        tuple(
            LogisticItem(id=i, **{**usual, **own}) for i, own in zip(names, parameters, strict=True)
        )
    )


def _identical(count: int) -> Bank:
    return Bank(tuple(LogisticItem(id=str(j), D=1, a=1.5, b=0) for j in range(count)))


def _curves(ax: "Axes", curves: Mapping[str, Any], quantity: str) -> None:
    for label, values in curves.items():
        ax.plot(THETA, values, label=label)
    ax.set(xlabel="ability θ", ylabel=quantity)
    legend_above(ax, 4)


def _response_curves(bank: Bank, ax: "Axes") -> None:
    P = route.probabilities(bank, THETA)[:, :, 1]
    _curves(ax, dict(zip(bank.ids, P.T, strict=True)), "P(right answer)")


def _information(bank: Bank, ax: "Axes") -> None:
    _curves(ax, dict(zip(bank.ids, route.information(bank, THETA).T, strict=True)), "information")


def _categories(item: Item, ax: "Axes") -> None:
    P = route.probabilities(Bank((item,)), THETA)[:, 0]
    _curves(ax, {f"category {k}": P_k for k, P_k in enumerate(P.T)}, "probability")


def _scaling_gap(ax: "Axes") -> None:
    gaps = {
        f"D = {D}": [NormalDist().cdf(x) - sigma(D * x) for x in THETA] for D in (1.702, 1.596, 1.8)
    }
    _curves(ax, gaps, "Φ(t) − σ(D t)")
    ax.set_xlabel("t")


def _characteristic_curve(ax: "Axes") -> None:
    def test(a: float) -> Bank:
        return Bank(tuple(GradedItem(id=str(j), D=1, a=a, b=(j - 2, j)) for j in range(3)))

    _curves(ax, {f"a = {a}": route.expected_score(test(a), THETA) for a in (1, 3)}, "true score T")


def _score_distributions(ax: "Axes") -> None:
    abilities = (-1, 0, 1)
    bank = _logistic(*({"b": b} for b in np.linspace(-2, 2, 12)))
    for theta, pmf in zip(abilities, route.score_distribution(bank, abilities), strict=True):
        ax.plot(pmf, marker="o", markersize=4, label=f"θ = {theta}")
    ax.set(xlabel="summed score", ylabel="probability")
    legend_above(ax)


def _likelihoods(ax: "Axes") -> None:
    def likelihood(c: float) -> Any:
        bank = _logistic({"a": 3, "b": -2}, {"a": 1}, {"a": 4, "b": 1, "c": c})
        return np.exp(route.log_likelihood(bank, np.array([[1, 0, 1]]), THETA)[0])

    _curves(ax, {f"c = {c}": likelihood(c) for c in (0.2, 0)}, "likelihood")


def _pass_rates(ax: "Axes") -> None:
    rates = {
        f"{J} items": route.score_tails(_identical(J), THETA)[1][:, J // 2] for J in (6, 20, 40)
    }
    _curves(ax, rates, "P(score ≥ J/2)")
    for level in (0.1, 0.9):
        ax.plot([-2, 2], [level, level], color="grey", linestyle="-", linewidth=0.6)
    ax.set_xlim(-2, 2)


def _truncated_tests(ax: "Axes") -> None:
    from sympy import lambdify

    from irtproof_derivations.models import theta
    from irtproof_derivations.topics.length import truncated_sprt

    rates = {J: lambdify(theta, truncated_sprt.build(items=J).facts["S"]) for J in (2, 4, 8)}
    _curves(ax, {f"at most {J} items": rate(THETA) for J, rate in rates.items()}, "P(pass)")


_THRESHOLDS = (-1.5, 0, 1.2)
_GRADED = GradedItem(id="graded", D=1, a=2, b=_THRESHOLDS)
_STEPS = PartialCreditItem(id="partial credit", D=1, a=2, b=_THRESHOLDS)

_DRAWINGS: "dict[str, tuple[str, Callable[[Axes], object]]]" = {
    "rasch": (
        "Rasch items differ only in where they stand.",
        partial(_response_curves, _logistic({"b": -1}, {"b": 0}, {"b": 2}, a=1)),
    ),
    "2pl": (
        "Curves with different slopes cross (D = 1, b = 0).",
        partial(_response_curves, _logistic({"a": 0.5}, {"a": 1}, {"a": 2.5})),
    ),
    "logistic": (
        "The 2PL, 3PL and 4PL with D = 1, a = 1.5 and b = 0.",
        partial(_response_curves, _logistic({"c": 0}, {"c": 0.2}, {"c": 0.2, "d": 0.9})),
    ),
    "2pl-information": (
        "Information at three slopes, with D = 1 and b = 0.",
        partial(_information, _logistic({"a": 1}, {"a": 1.5}, {"a": 2})),
    ),
    "3pl-peak": (
        "Guessing lowers the peak and moves it up the scale (D = 1, a = 1.5, b = 0).",
        partial(_information, _logistic({"c": 0}, {"c": 0.15}, {"c": 0.35})),
    ),
    "scaling-constant": ("The gap between the normal ogive and the logistic.", _scaling_gap),
    "graded": (
        "A graded item with slope 2 and thresholds −1.5, 0 and 1.2.",
        partial(_categories, _GRADED),
    ),
    "partial-credit": (
        "A partial credit item with slope 2. Neighbours cross at the steps −1.5, 0 and 1.2.",
        partial(_categories, _STEPS),
    ),
    "partial-credit-information": (
        "The same parameters give different information in the two models.",
        partial(_information, Bank((_STEPS, _GRADED))),
    ),
    "nominal": (
        "A nominal item with slopes 0, −1, 0.6 and 2, and intercepts 0, −0.5, 0.8 and −0.5.",
        partial(_categories, NominalItem(id="n", a=(0, -1, 0.6, 2), c=(0, -0.5, 0.8, -0.5))),
    ),
    "characteristic-curve": ("Three graded items, each scored 0 to 2.", _characteristic_curve),
    "score-recursion": (
        "Twelve 2PL items with slope 1.5 and difficulties from −2 to 2.",
        _score_distributions,
    ),
    "likelihood-equation": (
        "The three answers of the example, with and without guessing on the hard item.",
        _likelihoods,
    ),
    "beta-bounds": (
        "Identical items with slope 1.5. The interval is where a curve is between the two lines.",
        _pass_rates,
    ),
    "truncated-sprt": (
        "Ties pass, so the shortest test passes most people at the cut.",
        _truncated_tests,
    ),
}
FIGURES = {name: Figure(*drawing, name=name) for name, drawing in _DRAWINGS.items()}
