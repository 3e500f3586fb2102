"""The witnesses of a score's bias, standard error and reliability."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import SURELY, Finding, by_chance
from irtproof.witnesses.figures import Figures, Truth, spread
from irtproof.witnesses.items import SUMS, curves, quadrature_error
from irtproof.witnesses.outcomes import FEWEST, MOST, SIMULATION, fixed_order
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.uncertainty import Value

ERRORS = "bias and standard error of scores, on θ"
RELIABILITY = "marginal reliability"
LIMITS = "the share of scores at an end of their range"
_MOMENTS = "marginal_reliability bias rmse"
SAMPLED_POINTS = 3
# How near the plain estimates, which are read from a grid, come.
_FROM_A_GRID = 2e-4


def _is_at(limits: Sequence[float], scores: Floats) -> Floats:
    return np.asarray((abs(scores[:, None] - np.array(limits)) < 1e-9).sum(axis=1), float)


def _limits(sample: Simulation) -> Sequence[float]:
    return [*map(float, sample.design.rule.theta_range)] * (sample.design.estimator != "eap")


def _has_no_moments(scoring: Figures[Any], population: Population) -> bool:
    """The result may say so only of a population that reaches very far."""
    ends = (plain.quantile(population, share) for share in (1e-12, 1 - 1e-12))
    return math.isnan(scoring["rmse"]) and max(map(abs, ends)) > 400


def check_listed(
    scoring: Figures[Any],
    chances: Callable[[Floats], Floats],
    scores: Floats,
    population: Population,
    unit: float,
    limits: Sequence[float] = (),
    allowed: float = 1e-8,
) -> Iterator[Finding]:
    """`chances` is P(outcome | θ) as [θ, outcome], and `scores` has each one's θ̂."""
    for point in (*scoring.each("at_cuts"), *scoring.each("along_scale")):
        (p,) = chances(np.array([point.record.theta]))
        bias, square = (p @ (scores - point.record.theta) ** power for power in (1, 2))
        # Squares are compared, since a root near 0 magnifies rounding.
        room = allowed * max(1, square)
        for name, power, truth in (
            ("bias", 1, bias),
            ("standard_error", 2, square - bias**2),
            ("rmse", 2, square),
        ):
            own = (point[name] / unit) ** power
            yield point.compare(ERRORS, f"{name} brackets", Truth(truth, SUMS, room), own)

    def moments(theta: Floats) -> Floats:
        return np.asarray(chances(theta) @ np.c_[scores, scores**2])

    theta, weights = plain.quadrature(population, np.zeros(0), moments)
    share = weights @ chances(theta) @ _is_at(limits, scores)
    truth = Truth(share[0], SUMS, 1e-8 + quadrature_error(share))
    yield scoring.compare(LIMITS, "at_limits brackets", truth)
    if _has_no_moments(scoring, population):
        yield scoring.holds(_MOMENTS, np.isnan([scoring[name] for name in _MOMENTS.split()]))
        return
    mean, square = moments(theta).T
    x, y, xx, xy, yy = np.array([theta, mean, theta**2, theta * mean, square]) @ weights.T
    room = allowed * max(1, xx[0], yy[0])
    for name, power, truth in (("bias", 1, y - x), ("rmse", 2, xx - 2 * xy + yy)):
        found = Truth(truth[0], SUMS, room + quadrature_error(truth))
        yield scoring.compare(ERRORS, f"{name} brackets", found, (scoring[name] / unit) ** power)
    if (least := min((xx - x * x).min(), (yy - y * y).min())) < 1e-6:
        yield scoring.unchecked(
            "marginal_reliability", "the reliability where next to nothing varies"
        )
        return
    truth = (xy - x * y) ** 2 / (xx - x * x) / (yy - y * y)
    found = Truth(truth[0], SUMS, room / least + quadrature_error(truth))
    yield scoring.compare(RELIABILITY, "marginal_reliability", found)


def check_estimates(
    scoring: Figures[Any], sample: Simulation, population: Population, unit: float, work: float
) -> Iterator[Finding]:
    """Of the estimate that the sample's design ends with."""
    if scoring.record.standard_errors:
        yield from _check_sampled(scoring, sample, population, unit, work)
        return
    bank, order = sample.bank, fixed_order(sample.bank, sample.design) or []
    shape = [bank.categories[j] for j in order]
    every, items = np.indices(shape).reshape(len(shape), -1).T, bank.take(order)
    in_order = replace(sample.design, selection="order", content=None, content_shares={})
    taken = plain.PlainTest(items, in_order, curves=curves, estimates=True).replay(every)
    truth = (sample.true_bank or bank).take(order)

    def chances(theta: Floats) -> Floats:
        kinds = plain.kinds_of_people(truth, curves)
        logs = [(share, plain.log_likelihood(truth, every, theta, own)) for share, own in kinds]
        return np.asarray(sum(share * np.exp(each.T) for share, each in logs))

    yield from check_listed(
        scoring, chances, taken.estimate, population, unit, _limits(sample), _FROM_A_GRID
    )


def _check_sampled(
    scoring: Figures[Any], sample: Simulation, population: Population, unit: float, work: float
) -> Iterator[Finding]:
    random = np.random.default_rng(0)
    estimate, cost = _estimating(sample, random)

    def compare(
        owner: Figures[Any],
        name: str,
        own: Value,
        size: int,
        value: float,
        influence: Floats,
    ) -> Finding:
        """`influence` is what each examinee adds. A rare estimate shows in one sample's spread."""
        sampled = 1 / size + 1 / len(influence)
        error = math.sqrt(max(influence.var(), own.uncertainty**2 * size) * sampled)
        allowed = by_chance(error, 1 / (sampled * max(np.ptp(influence), _FROM_A_GRID)))
        allowed += _FROM_A_GRID * max(abs(value), 1)
        truth = Truth(value, SIMULATION, allowed, allowed + SURELY * error)
        return owner.compare(
            {"marginal_reliability": RELIABILITY, "at_limits": LIMITS}.get(name, ERRORS),
            name,
            truth,
            own.value,
        )

    def errors(owner: Figures[Any], error: Floats, size: int) -> Iterator[Finding]:
        for name, power in (("bias", 1), ("rmse", 2)):
            own = owner.record.value(name).through(lambda x, k=power: (x / unit) ** k)
            yield compare(owner, name, own, size, float(np.mean(error**power)), error**power)
        # The standard error of the bias is that of a mean.
        variance = owner["rmse"] ** 2 - owner["bias"] ** 2
        own = owner.record.standard_errors["bias"] ** 2 * size
        yield owner.follows("standard_errors", variance / unit**2, own / unit**2, allowed=1e-6)

    points = [*scoring.each("at_cuts"), *scoring.each("along_scale")]
    for point in points:
        variance = (point["rmse"] ** 2 - point["bias"] ** 2) / unit**2
        yield point.follows("standard_error", variance, (point["standard_error"] / unit) ** 2, 1e-6)
    count = int(np.clip(work / cost / SAMPLED_POINTS, FEWEST, MOST))
    for point in (points[k] for k in spread(len(points), SAMPLED_POINTS)):
        theta = np.full(count, point.record.theta)
        yield from errors(point, estimate(theta) - theta, sample.per_point)
    if len(points) > SAMPLED_POINTS:
        yield f"The scores' errors were checked at {SAMPLED_POINTS} of {len(points):,} points."
    theta = plain.draw(population, int(np.clip(work / cost, FEWEST, MOST)), random)
    scores = estimate(theta)
    at_limits, own = _is_at(_limits(sample), scores), scoring.record.value("at_limits")
    yield compare(scoring, "at_limits", own, sample.examinees, at_limits.mean(), at_limits)
    if _has_no_moments(scoring, population):
        yield scoring.holds(_MOMENTS, np.isnan([scoring[name] for name in _MOMENTS.split()]))
        yield scoring.unchecked("standard_errors", "the standard errors of what has no value")
        return
    yield from errors(scoring, scores - theta, sample.examinees)
    words = "the standard errors of the scores' SD, RMSE and reliability, which are first-order"
    yield scoring.unchecked("", f"{words} approximations")
    if min(theta.std(), scores.std()) < 1e-3 or (
        math.isnan(scoring["marginal_reliability"])
        and _may_be_alike(sample.examinees, theta, scores)
    ):
        yield scoring.unchecked(
            "marginal_reliability", "the reliability where next to nothing varies"
        )
        return
    x, y = ((v - v.mean()) / v.std() for v in (theta, scores))
    r, own = np.mean(x * y), scoring.record.value("marginal_reliability")
    influence = 2 * r * x * y - r * r * (x * x + y * y)
    yield compare(scoring, "marginal_reliability", own, sample.examinees, r * r, influence)


def _may_be_alike(size: int, *samples: Floats) -> bool:
    """Whether so few people could by chance all have one θ, or one score."""
    counts = (np.unique(values.round(2), return_counts=True)[1] for values in samples)
    return any((each.max() / each.sum()) ** (size - 1) > 1e-6 for each in counts)


def _estimating(
    sample: Simulation, random: np.random.Generator
) -> tuple[Callable[[Floats], Floats], float]:
    """From each θ to a final estimate, and roughly the seconds that one takes."""
    bank, design = sample.bank, sample.design

    def replayed(theta: Floats) -> Floats:
        """Only the engine can run a user's rule or selector."""
        responses = plain.draw_true_responses(
            sample.true_bank or bank, theta, random, curves=curves
        )
        seed = int(random.integers(2**31))
        paths = replay(bank, design, responses, seed=seed, control=sample.control)
        who, step = np.nonzero(paths.items >= 0)
        given = np.full(responses.shape, MISSING)
        given[who, paths.items[who, step]] = paths.responses[who, step]
        options: dict[str, Any] = {
            "theta_range": design.rule.theta_range,
            "prior": design.estimator_prior,
        }
        return route.estimate(bank, given, method=design.estimator or "ml", **options)[0]

    if design.has_user_code:
        return replayed, 2e-6 * len(bank) + 2e-5
    admission = sample.control.admission if sample.control else None
    test = plain.PlainTest(
        bank, design, true_bank=sample.true_bank, admission=admission, curves=curves, estimates=True
    )
    return (
        lambda theta: test.simulate(theta, random).estimate
    ), test.cost * design.max_items + 2e-6
