"""An accuracy that no decision from a set of items can exceed. docs/audit.md has the proof.

Split the population into pairs of panels, one on each side of a cut, and tell the decision each
examinee's pair (after Ziv & Zakai, 1969). That can only help it. Putting a panel's people at their
mean θ then leaves a choice between two points, and changes any test's error by a bounded amount.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import bounds_are_proved
from irtproof_numeric.data.population import Population
from irtproof_numeric.models.dispatch import pack
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.populations.distribution import Distribution
from irtproof_numeric.sequential.exact.neyman_pearson import Pair

# A panel is halved while putting its people at their mean could change their error rate by more,
PANEL_ERROR = 2e-4
# unless they, or their errors, are fewer than this share of the population.
NEGLIGIBLE = 1e-6
MOST_PANELS = 1_000


class Points(NamedTuple):
    """Parts of the population, each put at one θ, which moves an error rate by at most `slack`."""

    theta: Floats
    mass: Floats
    slack: Floats


def accuracy_ceiling(test: Bank, cuts: Sequence[float], population: Population) -> float:
    people = distribution_of(population)
    ends = [-np.inf, *((np.array(cuts[1:]) + cuts[:-1]) / 2), np.inf]
    shared_out = sum(
        _error_at_cut(test, people, cut, low, high)
        for cut, low, high in zip(cuts, ends[:-1], ends[1:], strict=True)
    )
    # Cuts that are close leave each other few pairs. Then one cut's errors alone say more.
    alone = [_error_at_cut(test, people, cut, -np.inf, np.inf) for cut in cuts if len(cuts) > 1]
    return 1 - float(max([shared_out, *alone]))


def _error_at_cut(test: Bank, people: Distribution, cut: float, low: float, high: float) -> float:
    """The least share of the population that lies from `low` to `high` and is put across `cut`."""
    if people.is_summed:
        theta, mass = people.rule((), 0)
        outwards = np.argsort(np.abs(theta - cut))
        points = Points(theta[outwards], mass[outwards], np.zeros(len(theta)))
        sides = (
            (low <= points.theta) & (points.theta < cut),
            (cut <= points.theta) & (points.theta < high),
        )
        below, above = (Points(*np.array(points)[:, side]) for side in sides)
        return max((_error_floor(test, *pairs) for pairs in _matched(below, above)), default=0)
    reach = min(cut - low, high - cut, max(cut - people.span[0], people.span[1] - cut))
    below, above = _panels(test, people, cut, _distances(test, people, cut, reach))
    pairings = [(below, above)]
    if np.any((below.mass == 0) != (above.mass == 0)):  # a panel's mirror image is empty
        pairings += _matched(below, above)
    return max(_error_floor(test, *pairs) for pairs in pairings)


def _error_floor(test: Bank, below: Points, above: Points) -> float:
    error, slack = 0.0, below.mass * below.slack + above.mass * above.slack
    most = _overlaps(test, below.theta, above.theta) * np.sqrt(below.mass * above.mass)
    for k in np.flatnonzero(most > np.maximum(slack, 1e-12)):
        pair = Pair.of(test, below.theta[k], above.theta[k])
        error += max(pair.error_floor(below.mass[k], above.mass[k]) - slack[k], 0)
    return error


def _distances(test: Bank, people: Distribution, cut: float, reach: float) -> Floats:
    """From the cut to the edges of the panels, which are the same on both sides."""
    edges = np.r_[0, reach * 2.0 ** np.arange(-6, 1)]
    while len(edges) < MOST_PANELS:
        below, above = _panels(test, people, cut, edges)
        mass = below.mass + above.mass
        slack = below.mass * below.slack + above.mass * above.slack
        errors = _overlaps(test, cut - edges[:-1], cut + edges[:-1]) * mass / 2
        wide = (slack > PANEL_ERROR * mass) & (np.minimum(slack, errors) > NEGLIGIBLE)
        if not wide.any():
            break
        edges = np.union1d(edges, (edges[:-1] + edges[1:])[wide] / 2)
    return np.asarray(edges)


def _panels(test: Bank, people: Distribution, cut: float, distances: Floats) -> list[Points]:
    """Those below the cut and those above it, each from the cut outwards."""
    edges, count = cut + np.r_[-distances[:0:-1], distances], len(distances) - 1
    theta, weights = people.fine_rule(edges)
    panel = np.searchsorted(edges[1:-1], theta, side="right")
    middle = (edges[:-1] + edges[1:]) / 2
    mass = np.bincount(panel, weights, 2 * count)
    shares = np.divide(weights, mass[panel], out=np.zeros(len(theta)), where=weights > 0)
    mean = np.where(mass > 0, np.bincount(panel, shares * theta, 2 * count), middle)
    # About the mean, since under heavy tails a panel can be 1e13 times as wide as its people.
    variance = np.bincount(panel, shares * (theta - mean[panel]) ** 2, 2 * count)
    slack = np.minimum(_bend(test, middle, np.diff(edges)) * variance / 2, 1)
    table = np.array([mean, mass, slack])
    return [Points(*table[:, count - 1 :: -1]), Points(*table[:, count:])]


def _bend(test: Bank, middle: Floats, width: Floats) -> Floats:
    """The most that any test's |d²P(pass)/dθ²| can be on each panel: Σ E max(−ℓ″, 0)."""
    items = pack(test).items
    growth = np.exp(np.minimum(np.outer(width, items["steepness"]), 690))
    information = np.maximum(route.information(test, middle), 1e-300) * growth
    # Where a log probability can be convex, the information falls short of that mean.
    convexity = np.where(
        items["categories"] == 2, 0.75 * items["steepness"] * np.sqrt(information), np.inf
    )
    most = information + np.where(items["concave"], 0, convexity)
    # Those two inequalities are shown for the built-in families alone.
    most[:, [not bounds_are_proved([item]) for item in test]] = np.inf
    return np.asarray(np.minimum(most, items["curvature"]).sum(axis=1))


def _overlaps(test: Bank, low: Floats, high: Floats) -> Floats:
    """Bhattacharyya's coefficients, which the least sum of the two rates cannot exceed."""
    both = route.probabilities(test, low) * route.probabilities(test, high)
    return np.asarray(np.sqrt(both).sum(axis=2).prod(axis=1))


def _matched(below: Points, above: Points) -> Iterator[tuple[Points, Points]]:
    """Pair the points outwards from the cut: weight for weight, and then share for share."""
    if not (below.mass.any() and above.mass.any()):
        return
    for ratio in (1, above.mass.sum() / below.mass.sum()):
        used_below, used_above = np.cumsum(below.mass), np.cumsum(above.mass) / ratio
        used = np.union1d(used_below, used_above)
        used = used[used <= min(used_below[-1], used_above[-1])]
        share = np.diff(used, prepend=0)
        lows, highs = np.searchsorted(used_below, used), np.searchsorted(used_above, used)
        yield (
            Points(below.theta[lows], share, below.slack[lows]),
            Points(above.theta[highs], ratio * share, above.slack[highs]),
        )
