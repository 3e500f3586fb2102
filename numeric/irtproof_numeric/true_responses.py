"""Scores under a true bank, testlets, a linking error and a leak."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import TypeAlias

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, NominalItem
from irtproof_numeric.data.true_model import TrueModel, items_alone
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.scores import summed_distribution

# γ is followed to this many standard deviations, past which lies 2e-17 of it.
_REACH = 8.5
# The trapezoid rule's error is about squared when its step is halved.
_COARSE_ERROR = 1e-9
_MOST_NODES = 2**14
_AT_ONCE = 256

Curve: TypeAlias = Callable[[Floats], Floats]


def linked(truth: Bank, theta: Floats) -> Floats:
    """Where on the items' own scale people at θ answer."""
    if not isinstance(truth, TrueModel):
        return theta
    return float(truth.shift) + float(truth.stretch) * theta


def by_knowledge(truth: Bank) -> list[tuple[float, Bank]]:
    """Those who know the leaked items and those who do not: each share, and its true items."""
    if not (isinstance(truth, TrueModel) and truth.leaked):
        return [(1.0, truth)]
    honest, share = replace(truth, leaked=frozenset()), float(truth.informed)
    items = tuple(_known(item) if item.id in truth.leaked else item for item in truth)
    groups = (share, replace(honest, items=items)), (1 - share, honest)
    return [group for group in groups if group[0]]


def _known(item: Item) -> Item:
    """The highest score has probability 1 in float64, at every θ."""
    lower = item.categories - 1
    return NominalItem(id=item.id, a=(0,) * item.categories, c=(*[-1_000] * lower, 0))


def convolved(first: Floats, second: Floats) -> Floats:
    """The distribution of the sum of two independent scores. Each is [θ, score]."""
    long, short = sorted((first, second), key=lambda pmf: -pmf.shape[1])
    pmf = np.zeros((len(long), long.shape[1] + short.shape[1] - 1))
    for score, chance in enumerate(short.T):
        pmf[:, score : score + long.shape[1]] += chance[:, None] * long
    return pmf


class TrueScores:
    """Called with θ, it gives P(summed score | θ) as [θ, score]."""

    def __init__(self, truth: Bank) -> None:
        self._truth = truth
        self._groups = [(share, _independent_parts(items)) for share, items in by_knowledge(truth)]

    def __call__(self, theta: Floats) -> Floats:
        if not isinstance(self._truth, TrueModel):
            return route.score_distribution(self._truth, theta)
        points = linked(self._truth, np.asarray(theta, float))
        pmf = np.zeros((len(points), self._truth.max_score + 1))
        for share, parts in self._groups:
            pmf += share * reduce(convolved, (part(points) for part in parts))
        return pmf


class TrueItems:
    """Called with θ, it gives each item's P(response | θ) as [θ, item, category]."""

    def __init__(self, truth: Bank) -> None:
        self._truth = truth
        self._parts: list[tuple[float, list[int], Curve]] = []
        for share, items in by_knowledge(truth):
            for positions, sd in zip(_inside_and_outside(items), (_sd(items), 0), strict=True):
                if positions:
                    curve = partial(route.probabilities, items_alone(items).take(positions))
                    self._parts.append((share, positions, _OverGamma(curve, sd) if sd else curve))

    def __call__(self, theta: Floats) -> Floats:
        p = np.zeros((len(theta), len(self._truth), self._truth.max_categories))
        for share, positions, curve in self._parts:
            own = curve(linked(self._truth, theta))
            p[:, positions, : own.shape[2]] += share * own
        return p


def _sd(truth: Bank) -> float:
    return float(truth.testlet_sd) if isinstance(truth, TrueModel) else 0


def _inside_and_outside(truth: Bank) -> tuple[list[int], list[int]]:
    """The positions of the items that are in a testlet, and of the others."""
    testlets = truth.testlets if isinstance(truth, TrueModel) else {}
    inside = [j for j, id in enumerate(truth.ids) if id in testlets]
    return inside, [j for j, id in enumerate(truth.ids) if id not in testlets]


def _independent_parts(truth: Bank) -> list[Curve]:
    """The score distributions of the items outside testlets, and of those inside."""
    if not (isinstance(truth, TrueModel) and truth.members):
        return [partial(route.score_distribution, items_alone(truth))]
    banks = [truth.alone.take(positions) for positions in truth.members.values()]
    each = _OverGamma(partial(_side_by_side, banks), _sd(truth))
    scores = sum(bank.max_score for bank in banks) + 1
    parts: list[Curve] = [lambda theta: summed_distribution(each(theta))[:, :scores]]
    if outside := _inside_and_outside(truth)[1]:
        parts.append(partial(route.score_distribution, truth.alone.take(outside)))
    return parts


def _side_by_side(banks: Sequence[Bank], theta: Floats) -> Floats:
    """Their score distributions, as [θ, bank, score]."""
    table = np.zeros((len(theta), len(banks), max(bank.max_score for bank in banks) + 1))
    for k, bank in enumerate(banks):
        table[:, k, : bank.max_score + 1] = route.score_distribution(bank, theta)
    return table


class _OverGamma:
    """The mean of a curve at θ + γ, by the trapezoid rule, which converges geometrically here.

    The nodes are multiples of the step on the scale of θ + γ, so that nearby θ share them.
    """

    def __init__(self, curve: Curve, sd: float) -> None:
        self._curve, self._sd, self._step = curve, sd, min(sd / 3, 0.25)

    def __call__(self, theta: Floats) -> Floats:
        if not len(theta):
            return self._curve(theta)
        blocks = np.array_split(theta, math.ceil(len(theta) / _AT_ONCE))
        return np.concatenate([self._converged(block) for block in blocks])

    def _converged(self, theta: Floats) -> Floats:
        while (half := math.ceil(_REACH * self._sd / self._step)) < _MOST_NODES:
            fine, coarse = self._by_two_rules(theta, half)
            if np.abs(fine - coarse).max() <= _COARSE_ERROR:
                return np.asarray(fine)
            self._step /= 2
        raise InputError("the items are too steep for the integral over a testlet to converge")

    def _by_two_rules(self, theta: Floats, half: int) -> Floats:
        """By all the nodes, and by every other one."""
        offsets, centres = np.arange(-half, half + 1), np.rint(theta / self._step)
        nodes, rows = np.unique(centres[:, None] + offsets, return_inverse=True)
        gamma = (offsets + (centres - theta / self._step)[:, None]) * self._step
        density = np.exp(-((gamma / self._sd) ** 2) / 2)
        table = as_floats(self._curve(as_floats(nodes * self._step)))
        means = np.zeros((2, len(theta), table[0].size))
        _weigh(table.reshape(len(nodes), -1), rows.reshape(density.shape), density, means)
        return means.reshape(2, len(theta), *table.shape[1:])


@kernel
def _weigh(table: Floats, rows: Integers, weights: Floats, means: Floats) -> None:
    """means[0, t] is the weighted mean of table[rows[t]], and means[1, t] that of its odd rows."""
    for t in range(len(rows)):
        for k in range(rows.shape[1]):
            total, row, weight = means[k % 2, t], table[rows[t, k]], weights[t, k]
            for column in range(len(row)):
                total[column] += weight * row[column]
        every, odd = weights[t].sum(), weights[t, 1::2].sum()
        for column in range(table.shape[1]):
            means[0, t, column] = (means[0, t, column] + means[1, t, column]) / every
            means[1, t, column] /= odd
