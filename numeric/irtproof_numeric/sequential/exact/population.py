"""A test's outcomes averaged over a population."""

from dataclasses import dataclass, replace

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.populations import is_summed, nodes_and_weights, standard_deviation
from irtproof_numeric.sequential.exact.outcomes import Tolerance
from irtproof_numeric.sequential.exact.solver import TOLERANCE, Solver
from irtproof_numeric.sequential.indifference import indifference_points

LAST_LEVEL = 4
# The quadrature is refined until its error is below this share of the tolerance,
QUADRATURE_SHARE = 0.025
# or below this, where nothing else is rounded.
QUADRATURE_ERROR = 1e-9
# The middle of a bracket is right to the second order where the log ratio's distribution is smooth,
# so a point estimate needs no narrow one.
ROUGH = Tolerance(probability=1e-3, length=np.inf)
# Up to this many items the distribution can be lumpy, and the truth anywhere in the bracket.
SHORT_TEST = 32
SHORT_TEST_SHARE = 0.1


@dataclass(frozen=True)
class Averages:
    """`shares` is [true category, decision, inside an indifference region 0/1, forced 0/1].

    The margins bound what the lattice can have changed; `margin_by_category` is the part of
    `margin` in each true category. The quadrature errors are estimates: the change on halving
    every panel.
    """

    shares: Floats
    p_length: Floats
    margin: float
    length_margin: float
    forced_margin: float
    margin_by_category: Floats
    accuracy_quadrature_error: float = 0
    length_quadrature_error: float = 0

    @property
    def accuracy(self) -> float:
        return min(float(np.trace(self.shares).sum()), 1)

    @property
    def mean_length(self) -> float:
        return float(self.p_length @ np.arange(1, len(self.p_length) + 1))


def population_nodes(
    test: Bank, rule: Rule, population: Population, level: int = 0
) -> tuple[Floats, Floats]:
    """Panels end at each cut, θ₁ and θ₂, and are narrow where P(pass) climbs."""
    cuts = as_floats(rule.cuts)
    errors = route.standard_error(test, cuts)
    breaks = [*cuts, *indifference_points(rule).ravel()]
    for cut, error in zip(cuts, errors, strict=True):
        reaches = error * 5.0 ** np.arange(1, 20)
        reaches = reaches[reaches < standard_deviation(population)]
        breaks += [*(cut - reaches), *(cut + reaches)]
    return nodes_and_weights(population, breaks=breaks, level=level)


def average(solver: Solver, population: Population, tolerance: float) -> Averages:
    """The bracket on accuracy narrows to `tolerance` where it can."""
    widths = Tolerance.of(tolerance)
    if _is_short(solver):
        widths = widths._replace(probability=SHORT_TEST_SHARE * tolerance)
    found = average_at(solver, population, widths, 0)
    if is_summed(population):
        return found
    goal = QUADRATURE_SHARE * tolerance if solver.algorithm == "lattice" else QUADRATURE_ERROR
    for level in range(1, LAST_LEVEL + 1):
        coarser, found = found, average_at(solver, population, widths, level)
        accuracy_error = abs(found.accuracy - coarser.accuracy)
        length_error = abs(found.mean_length - coarser.mean_length)
        if max(accuracy_error, length_error / found.mean_length / 10) <= goal:
            break
    return replace(
        found, accuracy_quadrature_error=accuracy_error, length_quadrature_error=length_error
    )


def accuracy_alone(solver: Solver, population: Population) -> float:
    """The point estimate, with no check of the quadrature."""
    narrow = ROUGH._replace(probability=SHORT_TEST_SHARE * TOLERANCE)
    return average_at(solver, population, narrow if _is_short(solver) else ROUGH, 0).accuracy


def _is_short(solver: Solver) -> bool:
    return solver.design.max_items <= SHORT_TEST


def average_at(
    solver: Solver, population: Population, tolerance: Tolerance, level: int
) -> Averages:
    """The averages by one level of the quadrature."""
    rule = solver.design.rule
    theta, weights = population_nodes(solver.model.truth, rule, population, level)
    found = solver.model.outcomes(theta, tolerance, weights)
    true = np.searchsorted(as_floats(rule.cuts), theta, side="right")
    low, high = indifference_points(rule).T
    inside = ((low < theta[:, None]) & (theta[:, None] < high)).any(axis=1)
    weighted = weights[:, None, None] * found.shares
    categories = len(rule.cuts) + 1
    shares = np.zeros((categories, categories, 2, 2))
    np.add.at(shares.swapaxes(1, 2), (true, inside.astype(int)), weighted)
    return Averages(
        shares,
        weights @ found.p_length,
        margin=float(weights @ found.margin),
        length_margin=float(weights @ found.length_margin),
        forced_margin=float(weights @ found.forced_margin),
        margin_by_category=weights * found.margin @ np.eye(categories)[true],
    )
