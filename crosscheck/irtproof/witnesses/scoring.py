"""The witnesses of summed scores and of estimates of θ."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import CONVERGED, Check, Finding
from irtproof.routes import Route
from irtproof.scoring.estimates import Estimates, ScoreEstimates
from irtproof.scoring.scores import Scores
from irtproof.witnesses.figures import Figures, Truth, spread, witness
from irtproof.witnesses.forms import DIGITS, REACH
from irtproof.witnesses.items import SUMS, borrowed_curves, curves, quadrature_error
from irtproof.witnesses.modes import ESTIMATES, FLAT, Modes
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.population import STANDARD_NORMAL, Population

MOST_EXAMINEES, MOST_RESPONSES = 200, 100_000
# The most responses that the precise route estimates from.
PRECISE_RESPONSES = 100


def _other_route(result: Any) -> Route:
    return Route(None, None if result.conventions["route"] == "precise" else DIGITS)


@witness("scores", "theta")
def scores(figures: Figures[Scores]) -> Iterator[Finding]:
    result = figures.record
    assert result.bank is not None
    bank, route = result.bank, _other_route(result)
    least = len(bank) * int(result.conventions["lowest_score"])  # type: ignore[call-overload]
    yield figures.follows("score", least + np.arange(bank.max_score + 1))
    rows = spread(len(result.theta), REACH // len(bank) + 1)
    theta = route.theta([result.theta[t] for t in rows])
    pmf = route.call("score_distribution", bank, theta).astype(float)
    information = route.call("information", bank, theta).astype(float).sum(axis=1)
    with np.errstate(divide="ignore"):
        errors = np.where(information > 1e-290, information**-0.5, figures["standard_error"][rows])
    for name, truth in {
        "pmf": pmf,
        "at_most": pmf.cumsum(axis=1),
        "at_least": pmf[:, ::-1].cumsum(axis=1)[:, ::-1],
        "expected_score": least + pmf @ np.arange(pmf.shape[1]),
        "information": information,
        "standard_error": errors,
    }.items():
        size = np.where(np.isfinite(truth), np.abs(truth) + 1e-290, 1)
        relative = Truth(truth / size, route.name, CONVERGED)
        yield figures.compare("each value (relative)", name, relative, figures[name][rows] / size)
    if len(rows) < len(result.theta):
        yield f"{len(rows):,} of the {len(result.theta):,} values of θ were checked, evenly spaced."


def posterior(
    likelihoods: Callable[[Floats], Floats], prior: Population, near: Floats
) -> list[Truth]:
    """The mean, SD and marginal probability under each likelihood, which is at most about 1."""
    theta, weights = plain.quadrature(prior, near, likelihoods)
    joint = weights[:, :, None] * likelihoods(theta)
    marginal = np.maximum(joint.sum(axis=1), 1e-300)
    mean = theta @ joint / marginal
    sd = np.sqrt(np.abs(((theta[:, None] - mean[:, None]) ** 2 * joint).sum(axis=1) / marginal))
    # Rounding, and the prior's far tails that the nodes leave out, tell in a rare pattern.
    lost = max(30 * abs(1 - weights[0].sum()), 1e-14) * (1 + np.abs(theta).max()) ** 2 / marginal[0]
    return [
        Truth(x[0], SUMS, 10 * CONVERGED + quadrature_error(x) + blur)
        for x, blur in ((mean, lost), (sd, lost / np.maximum(sd[0], 1e-3)), (marginal, 0 * lost))
    ]


def _where_known(
    figures: Figures[Any], quantity: str, name: str, truth: Truth, rows: Any
) -> Iterator[Finding]:
    known = truth.allowed < 1e-5
    some = Truth(truth.value[known], truth.against, truth.allowed[known])
    yield figures.compare(quantity, name, some, figures[name][rows][known])
    if not known.all():
        yield "Estimates from responses that are too rare for sums in doubles were left out."


@witness("estimates")
def summed_score_eap(figures: Figures[ScoreEstimates]) -> Iterator[Finding]:
    result = figures.record
    bank = result.bank
    assert bank is not None
    least = len(bank) * int(result.conventions["lowest_score"])  # type: ignore[call-overload]
    yield figures.follows("score", least + np.arange(bank.max_score + 1))
    rows = spread(bank.max_score + 1, MOST_EXAMINEES if len(bank) <= 500 else 8)
    if len(rows) <= bank.max_score:
        yield f"{len(rows)} of the {bank.max_score + 1:,} scores were checked, evenly spaced."
    truths = posterior(
        lambda theta: plain.score_distribution(bank, theta, curves=curves)[:, rows],
        result._prior,
        np.zeros(0),
    )
    for name, truth in zip(("theta", "standard_error", "probability"), truths, strict=True):
        yield from _where_known(figures, "θ, its SD and each score's share", name, truth, rows)
    yield from _scaled(figures)
    yield from borrowed_curves(bank)


@witness("estimates")
def estimates(figures: Figures[Estimates]) -> Iterator[Finding]:
    result = figures.record
    assert result.bank is not None
    answered = (result._responses != MISSING).sum(axis=1)
    yield figures.follows("answered", answered)
    yield figures.follows("theta standard_error", answered == 0, np.isnan(figures["theta"]))
    rows = some_examinees(answered, len(result.bank))
    if result.method == "eap":
        yield figures.holds("at_end", ~result.at_end)
        yield from check_eap(figures, ("theta", "standard_error"), result._prior, rows)
    else:
        ends = np.array(result.conventions["theta_range"], float)
        prior = result._prior if result.method == "map" else None
        found = Modes(result.bank, result._responses[rows], figures["theta"][rows], ends)
        yield from found.check(figures, "theta", result.method, prior)
        yield from found.check_errors(figures, rows, prior)
        some = rows[spread(len(rows), PRECISE_RESPONSES // max(answered.max(initial=0), 1))]
        yield from _on_another_route(figures, result.bank, some)
    yield from borrowed_curves(result.bank)
    if len(rows) < np.count_nonzero(answered):
        yield f"The estimates of {len(rows):,} of the {len(answered):,} examinees were checked."
    yield from _scaled(figures)


def some_examinees(answered: Any, items: int) -> Any:
    (rows,) = np.nonzero(answered)
    return rows[spread(len(rows), min(MOST_EXAMINEES, MOST_RESPONSES // items + 1))]


def check_eap(
    figures: Figures[Any], names: tuple[str, ...], prior: Population, rows: Any
) -> Iterator[Finding]:
    """`names` are the fields with the posterior mean, and with its SD if there is one."""
    bank, near = figures.record.bank, np.nan_to_num(figures[names[0]][rows])
    patterns = figures.record._responses[rows]
    grid = np.r_[near, np.linspace(-8, 8, 65)]
    peaks = plain.log_likelihood(bank, patterns, grid, curves=curves).max(axis=1)

    def likelihoods(theta: Floats) -> Floats:
        logs = plain.log_likelihood(bank, patterns, theta, curves=curves)
        return np.asarray(np.exp(logs.T - peaks))

    truths = posterior(likelihoods, prior, np.unique(near.round(1)))
    for name, truth in zip(names, truths, strict=False):
        yield from _where_known(figures, ESTIMATES, name, truth, rows)


def _on_another_route(figures: Figures[Estimates], bank: Bank, rows: Any) -> Iterator[Check]:
    if not len(rows):
        return
    result, route = figures.record, _other_route(figures.record)
    prior = result._prior if result.method == "map" else STANDARD_NORMAL
    options = {"theta_range": result.conventions["theta_range"], "prior": prior}
    found = route.call("estimate", bank, result._responses[rows], method=result.method, **options)
    theta, error, at_end = (np.array(values, float) for values in found)
    sharp, room = error < FLAT, 100 * CONVERGED
    size = np.maximum(error[sharp], 1)
    for name, truth in (("theta", theta), ("standard_error", error)):
        scaled = Truth(truth[sharp] / size, route.name, room)
        yield figures.compare(ESTIMATES, name, scaled, figures[name][rows][sharp] / size)
    yield figures.follows("at_end", at_end[sharp], result.at_end[rows][sharp])
    yield figures.holds("standard_error", figures["standard_error"][rows][~sharp] > FLAT / 2)


def _scaled(figures: Figures[Any]) -> Iterator[Check]:
    origin, unit = float(figures.record._scale.origin), float(figures.record._scale.unit)
    yield figures.follows(
        "scaled_score", figures["theta"], (figures["scaled_score"] - origin) / unit
    )
    errors = figures["scaled_standard_error"]
    yield figures.holds(
        "scaled_standard_error",
        np.isclose(errors, unit * figures["standard_error"], equal_nan=True),
    )
