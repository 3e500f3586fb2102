"""Limits that no test on a set of items can pass, whatever its rule, order or length.

Whatever a test decides is a function of the responses to all its items. Between two values of θ
the best such function is a threshold on their log ratio (Neyman & Pearson, 1933). The ratio is
taken on a lattice here. Its thresholds are real tests with exactly the rates found, so they fall a
little short of the best, and every limit allows for that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Density, Discrete, Normal, Population
from irtproof_numeric.quadrature import (
    REACH,
    gauss_legendre,
    gauss_rules,
    is_summed,
    nodes_and_weights,
    table_edges,
)
from irtproof_numeric.sequential.exact.recursion import FAR, carry, rounded
from irtproof_numeric.sequential.exact.walk import ratio_steps

# A pair of θ that can add no more than this to the least error is left out.
NEGLIGIBLE_ERROR = 1e-9
# Where the lattice's best test has the error e, none has less than e^ALLOWANCE. Rounding to a
# twelfth of a step's SD adds at most 1/1728 to the ratio's variance, and so takes about that share
# off log e. This is an estimate with room to spare, and not a proof.
ALLOWANCE = 1.001
# The recursion drops negligible mass, so it cannot tell a rate below this from 0.
SMALLEST_RATE = 1e-12
# The widest panel of a table, in standard errors of the whole test, and the most halvings to it.
PANEL_ERRORS = 1.5
MOST_HALVINGS = 30


@dataclass(frozen=True)
class BestTests:
    """The false-pass and false-fail rates of every threshold, from the lowest up."""

    false_pass: Floats
    false_fail: Floats

    def least_error(self, low_weight: float = 1, high_weight: float = 1) -> float:
        """A weighted sum of the two rates that no test goes below."""
        blind = min(low_weight, high_weight)
        found = (low_weight * self.false_pass + high_weight * self.false_fail).min()
        return float(blind * (found / blind) ** ALLOWANCE)

    def can_keep(self, alpha: float, beta: float) -> bool | None:
        """Whether some test has rates within α and β; None if that hangs on a coin or a hair."""
        is_resolved = min(alpha, beta) >= SMALLEST_RATE
        if is_resolved and np.any((self.false_pass <= alpha) & (self.false_fail <= beta)):
            return True
        alpha, beta = np.maximum([alpha, beta], SMALLEST_RATE) ** (1 / ALLOWANCE)
        # Tossing a coin between two thresholds gives the rates in between.
        least_beta = np.interp(alpha, self.false_pass[::-1], self.false_fail[::-1])
        return None if least_beta <= beta else False


@dataclass(frozen=True)
class Pair:
    """Items that are to tell a lower θ from a higher one. `chances` is [θ, item, category]."""

    steps: Floats
    chances: Floats

    @classmethod
    def of(cls, test: Bank, low: float, high: float) -> "Pair":
        return cls(ratio_steps(test, low, high), route.probabilities(test, np.array([low, high])))

    def take(self, positions: Integers) -> "Pair":
        return Pair(self.steps[positions], np.ascontiguousarray(self.chances[:, positions]))

    @property
    def overlap(self) -> float:
        """Bhattacharyya's coefficient, which the least sum of the two rates cannot exceed."""
        return float(np.einsum("jk->j", np.sqrt(self.chances[0] * self.chances[1])).prod())

    def best_tests(self) -> BestTests:
        spacing = self._spacing()
        (low_cells, at_low), (high_cells, at_high) = (self._sum(p, spacing) for p in self.chances)
        thresholds = np.union1d(low_cells, high_cells)
        from_here = np.r_[np.cumsum(at_low[::-1])[::-1], 0]
        before = np.r_[0, np.cumsum(at_high)]
        return BestTests(
            np.r_[from_here[np.searchsorted(low_cells, thresholds)], 0],
            np.r_[before[np.searchsorted(high_cells, thresholds)], 1],
        )

    def _spacing(self) -> float:
        window = 8 * np.linalg.norm(np.ptp(self.steps, axis=1))
        spread = np.sqrt(step_variances(self.steps, self.chances.mean(axis=0)).mean())
        return float(max(min(spread / 12, window / 2**11), window / 2**16, 1e-300))

    def _sum(self, chances: Floats, spacing: float) -> tuple[Integers, Floats]:
        """The cells that the sum of all the steps can reach, and their probabilities."""
        never = np.full(len(self.steps), FAR)
        moves, _, _ = rounded(self.steps, chances, spacing)
        first, mass, _, _ = carry(moves, chances, -never, never, np.zeros((len(never), 2)))
        return first + np.arange(len(mass)), mass


def step_variances(steps: Floats, chances: Floats) -> Floats:
    deviations = steps - np.einsum("jk,jk->j", steps, chances)[:, None]
    return np.asarray(np.einsum("jk,jk->j", deviations**2, chances))


def accuracy_ceiling(test: Bank, cuts: Sequence[float], population: Population) -> float:
    """An accuracy that no decision from these items can exceed.

    Split the population into pairs of θ, one on each side of a cut, and tell the decision each
    examinee's pair (after Ziv & Zakai, 1969). That can only help it, and leaves a choice between
    two points. Where the likelihood is near normal one threshold is best for every pair, the hint
    is worth nothing, and the bound is close to what can be reached.
    """
    ends = [-np.inf, *((np.array(cuts[1:]) + cuts[:-1]) / 2), np.inf]
    shared_out = sum(
        _error_at_cut(test, population, cut, low, high)
        for cut, low, high in zip(cuts, ends[:-1], ends[1:], strict=True)
    )
    # Cuts that are close leave each other few pairs. Then one cut's errors alone say more.
    alone = [_error_at_cut(test, population, cut, -np.inf, np.inf) for cut in cuts if len(cuts) > 1]
    return 1 - max([shared_out, *alone])


def _error_at_cut(test: Bank, population: Population, cut: float, low: float, high: float) -> float:
    """The least share of the population that lies from `low` to `high` and is put across `cut`."""
    if isinstance(population, Normal):
        return _least_error(test, _mirrored(test, population, cut, min(cut - low, high - cut)))
    if is_summed(population):
        nodes, weights = nodes_and_weights(population)
    else:
        nodes, weights = gauss_rules(population, _fine_edges(test, population, [low, cut, high]))
    pairings = _matched(nodes, weights, cut, low, high)
    return max((_least_error(test, pairing) for pairing in pairings), default=0)


def _fine_edges(test: Bank, table: Discrete | Density, breaks: list[float]) -> Floats:
    """Panels so narrow that all the items together can hardly tell their two ends apart.

    Every test's P(pass | θ) is then smooth on each, so every test is as accurate on the panels'
    Gauss nodes as on the table, and a ceiling for the nodes is one for the table.
    """
    edges = table_edges(table, breaks, level=2)
    for _ in range(MOST_HALVINGS):
        roots = np.sqrt(route.probabilities(test, edges))
        overlaps = np.einsum("tjk,tjk->tj", roots[:-1], roots[1:]).prod(axis=1)
        wide = overlaps < np.exp(-(PANEL_ERRORS**2) / 8)
        if not wide.any():
            break
        edges = np.union1d(edges, (edges[:-1] + edges[1:])[wide] / 2)
    return edges


def _least_error(test: Bank, pairing: Floats) -> float:
    """Each row is a lower θ, a higher θ, and their weights."""
    error = 0.0
    for low, high, low_weight, high_weight in pairing:
        pair = Pair.of(test, low, high)
        if pair.overlap * np.sqrt(low_weight * high_weight) > NEGLIGIBLE_ERROR:
            error += pair.best_tests().least_error(low_weight, high_weight)
    return error


def _mirrored(test: Bank, population: Normal, cut: float, reach: float) -> Floats:
    """Pair cut − u with cut + u, on panels of u that widen from the scale of the test's error."""
    mean, sd = float(population.mean), float(population.sd)
    reach = min(reach, REACH * sd)
    scale = min(route.standard_error(test, np.array([cut]))[0], sd)
    inner = 1.5 * scale * 3.0 ** np.arange(20)
    u, weights = gauss_legendre(np.r_[0, inner[inner < reach], reach])
    theta = np.stack([cut - u, cut + u])
    density = np.exp(-(((theta - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
    return np.concatenate([theta, weights * density]).T


def _matched(
    nodes: Floats, weights: Floats, cut: float, low: float, high: float
) -> Iterator[Floats]:
    """Pair the nodes outwards from the cut: weight for weight, and then share for share."""
    outwards = np.argsort(np.abs(nodes - cut))
    nodes, weights = nodes[outwards], weights[outwards]
    below = (low <= nodes) & (nodes < cut) & (weights > 0)
    above = (cut <= nodes) & (nodes < high) & (weights > 0)
    if not (below.any() and above.any()):
        return
    for ratio in (1, weights[above].sum() / weights[below].sum()):
        used_below, used_above = np.cumsum(weights[below]), np.cumsum(weights[above]) / ratio
        used = np.union1d(used_below, used_above)
        used = used[used <= min(used_below[-1], used_above[-1])]
        share = np.diff(used, prepend=0)
        lows = nodes[below][np.searchsorted(used_below, used)]
        highs = nodes[above][np.searchsorted(used_above, used)]
        yield np.stack([lows, highs, share, ratio * share], axis=1)
