"""A test's outcomes averaged over a population."""

from dataclasses import dataclass, replace

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.classification.attempts import best_of
from irtproof_numeric.classification.characteristic import CategoryMeans, moments
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.populations import distribution_of, nodes_and_weights
from irtproof_numeric.sequential.exact.outcomes import AdaptiveOutcomes, Outcomes, Tolerance
from irtproof_numeric.sequential.exact.solver import TOLERANCE, Solver
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.outcome_distribution import OutcomeDistribution

LAST_LEVEL = 4
# The quadrature is refined until its error is below this share of the tolerance,
QUADRATURE_SHARE = 0.025
# or below this, where nothing else is rounded.
QUADRATURE_ERROR = 1e-9
# Where the log ratio has a smooth distribution, the errors of a bracket's two ends nearly cancel.
# So the middle of a wide bracket is already a good point estimate.
ROUGH = Tolerance(probability=1e-3, length=np.inf)
# Up to this many items the distribution can be lumpy, and the truth anywhere in the bracket.
SHORT_TEST = 32
SHORT_TEST_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Averages(OutcomeDistribution):
    """`sums` has the `moments` and then the margin of a decision, summed by true category.

    Margins bound what the lattice can have changed. The quadrature errors are estimates: the
    change on halving every panel.
    """

    is_sample = False
    sums: Floats
    forced_margin: float
    length_margin: float
    quadrature_errors: dict[str, float]
    exposure: Floats | None = None

    @property
    def margins(self) -> tuple[float, float, float]:
        return float(self.sums[:, -1].sum()), self.forced_margin, self.length_margin

    @property
    def category_means(self) -> CategoryMeans:
        log_sizes, means = self._per_category(self.sums)
        return CategoryMeans(log_sizes, means[:, :-1], margins=means[:, -1])


def population_nodes(
    test: Bank, rule: Rule, population: Population, level: int = 0
) -> tuple[Floats, Floats]:
    """Panels end at each cut, θ₁ and θ₂, and are narrow where P(pass) climbs."""
    cuts = as_floats(rule.cuts)
    errors = route.standard_error(test, cuts)
    breaks = [*cuts, *indifference_points(rule).ravel()]
    for cut, error in zip(cuts, errors, strict=True):
        reaches = error * 5.0 ** np.arange(1, 20)
        reaches = reaches[reaches < distribution_of(population).sd]
        breaks += [*(cut - reaches), *(cut + reaches)]
    return nodes_and_weights(population, breaks=breaks, level=level)


def average(solver: Solver, population: Population, tolerance: float) -> Averages:
    """The bracket on accuracy narrows to `tolerance` where it can."""
    widths = Tolerance.of(tolerance)
    if _is_short(solver):
        widths = widths._replace(probability=SHORT_TEST_SHARE * tolerance)
    finer = average_at(solver, population, widths, 0)
    goal = QUADRATURE_SHARE * tolerance if solver.algorithm == "lattice" else QUADRATURE_ERROR
    errors = {"accuracy": 0.0, "mean_length": 0.0}
    for level in range(1, 0 if distribution_of(population).is_summed else LAST_LEVEL + 1):
        coarser, finer = finer, average_at(solver, population, widths, level)
        errors = {n: abs(getattr(finer, n).value - getattr(coarser, n).value) for n in errors}
        if max(errors["accuracy"], errors["mean_length"] / finer.mean_length.value / 10) <= goal:
            break
    return replace(finer, quadrature_errors=errors)


def accuracy_alone(solver: Solver, population: Population) -> float:
    """The point estimate, with no check of the quadrature."""
    narrow = ROUGH._replace(probability=SHORT_TEST_SHARE * TOLERANCE)
    return average_at(solver, population, narrow if _is_short(solver) else ROUGH, 0).accuracy.value


def _is_short(solver: Solver) -> bool:
    return solver.design.max_items <= SHORT_TEST


def average_at(
    solver: Solver, population: Population, tolerance: Tolerance, level: int
) -> Averages:
    """The averages by one level of the quadrature."""
    theta, weights = population_nodes(solver.model.truth, solver.design.rule, population, level)
    tolerance = tolerance._replace(probability=tolerance.probability / solver.attempts)
    return _weighted(solver, theta, solver.model.outcomes(theta, tolerance, weights), weights)


def each_theta(solver: Solver, theta: Floats, tolerance: float) -> list[Averages]:
    """For examinees who all have one θ."""
    outcomes, one = solver.outcomes(theta, tolerance / solver.attempts), np.ones(1)
    return [_weighted(solver, theta[[t]], outcomes.take([t]), one) for t in range(len(theta))]


def _best_attempt(outcomes: Outcomes, attempts: int) -> Outcomes:
    """The decisions of the attempt that counts, which is the first with the highest category."""
    if attempts == 1:
        return outcomes
    p, margin = outcomes.p_category, outcomes.margin
    gain = best_of(attempts, p) / np.where(p > 0, p, 1)
    return replace(
        outcomes,
        ends=outcomes.ends * gain[:, None],
        forced=outcomes.forced * gain,
        # Only a lattice has margins, and it has one cut: P(fail) is raised to the power N.
        margin=attempts * np.minimum(p[:, 0] + margin, 1) ** (attempts - 1) * margin,
        forced_margin=2 * attempts * (3 * margin + outcomes.forced_margin),
    )


def _weighted(solver: Solver, theta: Floats, outcomes: Outcomes, weights: Floats) -> Averages:
    """Lengths and exposure are those of one attempt."""
    rule, p_length = solver.design.rule, outcomes.p_length
    outcomes = _best_attempt(outcomes, solver.attempts)
    true, categories = np.searchsorted(as_floats(rule.cuts), theta, "right"), len(rule.cuts) + 1
    low, high = indifference_points(rule).T
    inside = ((low < theta[:, None]) & (theta[:, None] < high)).any(axis=1).astype(int)
    counts = np.zeros((categories, categories, 2, 2))
    np.add.at(counts.swapaxes(1, 2), (true, inside), weights[:, None, None] * outcomes.shares)
    columns = np.column_stack([moments(outcomes.p_category), outcomes.margin])
    return Averages(
        counts,
        np.r_[0, weights @ p_length],
        sums=(weights * np.eye(categories)[:, true]) @ columns,
        forced_margin=float(weights @ outcomes.forced_margin),
        length_margin=float(weights @ outcomes.length_margin),
        quadrature_errors={},
        exposure=weights @ outcomes.exposure if isinstance(outcomes, AdaptiveOutcomes) else None,
    )
