"""The witness of classification accuracy: plain sums over the population."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Check, Finding
from irtproof.defaults import CERTAINTY
from irtproof.scales.accuracy_result import Accuracy
from irtproof.witnesses.calibration import check_ranges
from irtproof.witnesses.departures import check_form_costs
from irtproof.witnesses.figures import Figures, Truth, witness
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, borrowed_curves, curves, quadrature_error
from irtproof.witnesses.manual import SETTINGS, check_form_manual
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.true_model import TrueModel

SHARES = "shares of the population"
AVERAGED = 1e-9
_MARGINAL = ("accuracy", "consistency", "kappa")
_OF_ONE_CUT = ("sensitivity", "specificity", "pass_rate")
# A ratio with a smaller denominator is beyond sums in doubles.
_FEW = 1e-6


def averaged(
    curve: Callable[[Floats], Floats], population: Population, cuts: Floats
) -> tuple[Floats, Floats, Floats]:
    """Nodes that suit the curve, their weights by a fine and a coarse rule, and its values."""
    theta, weights = plain.quadrature(population, cuts, curve)
    return theta, weights, curve(theta)


def _ratios(true: Any, weights: Floats, p: Floats) -> dict[str, tuple[Any, Any]]:
    """Each figure as a numerator and a denominator by each rule. `p` is [θ, category]."""
    confusion = np.einsum("rn,nt,nd->rtd", weights, np.eye(p.shape[1])[true.astype(int)], p)
    agreeing, everyone = weights @ (p**2).sum(axis=1), np.ones(2)
    by_chance = (confusion.sum(axis=1) ** 2).sum(axis=1)
    return {
        "confusion": (confusion, everyone),
        "accuracy": (np.trace(confusion, axis1=1, axis2=2), everyone),
        "consistency": (agreeing, everyone),
        "kappa": (agreeing - by_chance, 1 - by_chance),
        "sensitivity": (confusion[:, -1, -1], confusion[:, -1].sum(axis=1)),
        "specificity": (confusion[:, 0, 0], confusion[:, 0].sum(axis=1)),
        "pass_rate": (confusion[:, :, -1].sum(axis=1), everyone),
    }


def _check_ratios(
    figures: Figures[Any], quantity: str, names: Sequence[str], ratios: dict[str, Any]
) -> Iterator[Finding]:
    for name in names:
        part, whole = ratios[name]
        if whole.min() < _FEW:
            yield figures.unchecked(name, f"{name}, where next to nobody is on one side")
            continue
        value = (part.T / whole).T
        allowed = AVERAGED / whole[0] + quadrature_error(value)
        yield figures.compare(quantity, name, Truth(value[0], SUMS, allowed))


def check_two_way(
    figures: Figures[Any],
    quantity: str,
    names: Sequence[str],
    true: Any,
    weights: Floats,
    p: Floats,
) -> Iterator[Finding]:
    """`p` is P(classified above), and `true` whether a node is above."""
    return _check_ratios(figures, quantity, names, _ratios(true, weights, np.c_[1 - p, p]))


def check_confusion(
    figures: Figures[Any], curve: Callable[[Floats], Floats], cuts: Floats, population: Population
) -> Iterator[Finding]:
    theta, weights, p_above = averaged(curve, population, cuts)
    ratios = _ratios((theta[:, None] >= cuts).sum(axis=1), weights, _categories(p_above))
    return _check_ratios(figures, SHARES, ["confusion"], ratios)


def _check_share_in_intervals(figures: Figures[Accuracy], population: Population) -> Check:
    lower, upper = (np.atleast_1d(figures[name]) for name in ("theta_lower", "theta_upper"))
    edges = np.unique([lower, upper])
    pieces = np.diff([plain.share_below(population, edge) for edge in edges])
    inside = ((lower <= edges[:-1, None]) & (edges[1:, None] <= upper)).any(axis=1)
    return figures.compare(SHARES, "share_in_intervals", Truth(pieces @ inside, SUMS, AVERAGED))


def _normal_estimate(bank: Bank, cuts: Floats, theta: Floats) -> Floats:
    """P(θ̂ ≥ cut) as [θ, cut], if θ̂ is N(θ, 1/I(θ))."""
    precision = np.sqrt(plain.information(bank, theta, curves=curves).sum(axis=1))
    z = (cuts - theta[:, None]) * precision[:, None]
    return np.asarray(np.vectorize(math.erfc, otypes=[float])(z / math.sqrt(2)) / 2)


def _categories(p_above: Floats) -> Floats:
    return -np.diff(p_above, prepend=1, append=0)


@witness(
    "accuracy",
    f"{SETTINGS} attempts lee.conditional.theta rudner.conditional.theta"
    " first_attempt.conditional.theta",
)
def accuracy(figures: Figures[Accuracy]) -> Iterator[Finding]:
    result = figures.record
    test, cuts = result._test, np.atleast_1d(figures["theta_cut"])
    points = 4 * len(cuts) if result.conventions["route"] == "fast" else math.inf
    form = Form.of_test(test, test.departures.truth, points=points)
    yield from _method(figures.part("lee"), form.p_above, cuts, test.population)
    rudner = partial(_normal_estimate, test.bank, cuts)
    if result.rudner:
        retaken = lambda theta: form.retaken(rudner(theta))  # noqa: E731
        yield from _method(figures.part("rudner"), retaken, cuts, test.population)
    yield from check_form_costs(figures, form, cuts.tolist(), test.population)
    if result.first_attempt:
        first, once = figures.part("first_attempt"), replace(form, attempts=1)
        curve = once.p_above if result.method == "lee" else rudner
        yield from _method(first, curve, cuts, test.population)
        effective = (first["effective_cut"] - float(test.scale.origin)) / float(test.scale.unit)
        for k, theta in enumerate(np.atleast_1d(effective)):
            yield from once.check_crossings(first, k, {"effective_cut": theta}, cuts[k], 0.5)
    top = figures.part(result.method)
    for name in (*_MARGINAL, "confusion"):
        yield figures.follows(name, top[name])
    for name in _OF_ONE_CUT:
        yield figures.follows(name, [cut[name] for cut in top.each("cuts")])
    for k, cut in enumerate(cuts):
        yield form.check_cut(figures, "theta_cut", cut, test.theta_cuts[k:], test.cut_scores[k:])
        yield form.check_rule(figures, "theta_cut", result.rules[k], k, test.scores.start)
        names = "effective_cut", "theta_lower", "theta_upper"
        found = {name: float(np.atleast_1d(figures[name])[k]) for name in names}
        found[names[0]] = (found[names[0]] - float(test.scale.origin)) / float(test.scale.unit)
        yield from form.check_crossings(figures, k, found, cut, float(CERTAINTY))
    yield _check_share_in_intervals(figures, test.population)
    yield from _reliability(figures, form.truth or test.bank, test.population)
    yield from check_form_manual(figures, form, cuts)
    yield from check_ranges(figures)
    yield from borrowed_curves(test.bank)


def _method(
    figures: Figures[Any], curve: Callable[[Floats], Floats], cuts: Floats, population: Population
) -> Iterator[Finding]:
    theta, weights, p_above = averaged(curve, population, cuts)
    ratios = _ratios((theta[:, None] >= cuts).sum(axis=1), weights, _categories(p_above))
    yield from _check_ratios(figures, SHARES, (*_MARGINAL, "confusion"), ratios)
    for k, cut in enumerate(figures.each("cuts")):
        yield cut.follows("theta_cut", cuts[k])
        names = *_MARGINAL, *_OF_ONE_CUT
        yield from check_two_way(cut, SHARES, names, theta >= cuts[k], weights, p_above[:, k])
    points = figures.each("conditional")
    theta = np.array([point["theta"] for point in points])
    for point, at, p in zip(points, theta, _categories(curve(theta)), strict=True):
        yield from _conditional(point, p, int((at >= cuts).sum()))


def _conditional(point: Figures[Any], p: Floats, true: int) -> Iterator[Check]:
    for name, truth in (("probabilities", p), ("accuracy", p[true]), ("consistency", p @ p)):
        yield point.compare("figures at fixed θ", name, Truth(truth, SUMS))


def _reliability(figures: Figures[Any], bank: Bank, population: Population) -> Iterator[Finding]:
    def moments(theta: Floats) -> Floats:
        """Each item's mean, then the summed score's variance and its mean's square, given θ."""
        if isinstance(bank, TrueModel):
            alone = (bank.take([j]) for j in range(len(bank)))
            items = [plain.true_score_distribution(item, theta, curves) for item in alone]
        else:
            items = plain.probabilities(bank, theta, curves=curves)
        means, squares = (np.array([p @ np.arange(p.shape[1]) ** k for p in items]) for k in (1, 2))
        spread, total_square = (squares - means**2).sum(axis=0), means.sum(axis=0) ** 2
        if isinstance(bank, TrueModel):
            pmf = plain.true_score_distribution(bank, theta, curves)
            spread = pmf @ np.arange(pmf.shape[1]) ** 2 - total_square
        totals = squares.sum(axis=0), spread, total_square
        return np.vstack([means / bank.max_score, np.array(totals) / bank.max_score**2]).T

    _, weights, values = averaged(moments, population, np.zeros(0))
    means, (squares, error, total_square) = np.split((weights @ values).T, [len(bank)])
    true_variance = total_square - means.sum(axis=0) ** 2
    variance, count = true_variance + error, len(bank)
    of_items = squares - (means**2).sum(axis=0)
    ratios = {
        "reliability": (true_variance, variance),
        "alpha": (count * (variance - of_items), (count - 1) * variance),
    }
    yield from _check_ratios(figures, "alpha and reliability", tuple(ratios), ratios)
