"""Scores under a true bank, testlets, a linking error and a leak."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, NominalItem
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.scores import summed_distribution

# γ is followed to this many standard deviations, past which lies 2e-17 of it.
_REACH = 8.5
# The trapezoid rule's error is about squared when its step is halved.
_COARSE_ERROR = 1e-9
_MOST_NODES = 2**14
_CELLS = 2**21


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
        self._groups = [(share, *_independent_parts(items)) for share, items in by_knowledge(truth)]

    def __call__(self, theta: Floats) -> Floats:
        points = linked(self._truth, np.asarray(theta, float))
        if not isinstance(self._truth, TrueModel):
            return route.score_distribution(self._truth, points)
        pmf = np.zeros((len(points), self._truth.max_score + 1))
        for share, testlets, loose in self._groups:
            parts = [route.score_distribution(loose, points)] if loose else []
            if testlets:
                parts.append(testlets.summed(points))
            pmf += share * reduce(convolved, parts)
        return pmf


class _Testlets:
    """Each γ is integrated out by the trapezoid rule, which converges geometrically here.

    The nodes are multiples of the step on the scale of θ + γ, so that nearby θ share them.
    """

    def __init__(self, banks: Sequence[Bank], sd: float) -> None:
        self._banks, self._sd, self._step = banks, sd, min(sd / 3, 0.25)
        self._width = max(bank.max_score for bank in banks) + 1

    def summed(self, theta: Floats) -> Floats:
        size = max(min(256, _CELLS // (len(self._banks) * self._width)), 1)
        blocks = (self._each(theta[k : k + size]) for k in range(0, len(theta), size))
        scores = sum(bank.max_score for bank in self._banks) + 1
        return np.vstack(
            [np.empty((0, scores)), *(summed_distribution(x)[:, :scores] for x in blocks)]
        )

    def _each(self, theta: Floats) -> Floats:
        """[θ, testlet, score]."""
        while (half := math.ceil(_REACH * self._sd / self._step)) < _MOST_NODES:
            fine, coarse = self._by_two_rules(theta, half)
            if np.abs(fine - coarse).max() <= _COARSE_ERROR:
                return np.asarray(fine)
            self._step /= 2
        raise InputError("the items are too steep for the integral over a testlet to converge")

    def _by_two_rules(self, theta: Floats, half: int) -> Floats:
        """By all the nodes, and by every other one."""
        offsets, centres = np.arange(-half, half + 1), np.rint(theta / self._step)
        nodes, columns = np.unique(centres[:, None] + offsets, return_inverse=True)
        gamma = (offsets + (centres - theta / self._step)[:, None]) * self._step
        density = np.exp(-((gamma / self._sd) ** 2) / 2)
        weights = np.zeros((2, len(theta), len(nodes)))
        # At a far θ several offsets round to one node, so their weights are added.
        cells = np.arange(len(theta))[:, None], columns.reshape(density.shape)
        np.add.at(weights[0], cells, density)
        np.add.at(weights[1], cells, density * (offsets % 2))
        weights /= weights.sum(axis=2, keepdims=True)
        mixed = np.zeros((2, len(theta), len(self._banks), self._width))
        for k, bank in enumerate(self._banks):
            pmf = route.score_distribution(bank, nodes * self._step)
            mixed[:, :, k, : pmf.shape[1]] = weights @ pmf
        return mixed


def _independent_parts(truth: Bank) -> tuple[_Testlets | None, Bank | None]:
    """The testlets, and the items outside them."""
    if not isinstance(truth, TrueModel):
        return None, truth
    banks = [truth.alone.take(positions) for positions in truth.members.values()]
    loose = [j for j, id in enumerate(truth.ids) if id not in truth.testlets]
    return (
        _Testlets(banks, float(truth.testlet_sd)) if banks else None,
        truth.alone.take(loose) if loose else None,
    )


class TrueItems:
    """Called with θ, it gives each item's P(response | θ) as [θ, item, category]."""

    def __init__(self, truth: Bank) -> None:
        self._truth = truth
        self._items = [TrueScores(truth.take([j])) for j in range(len(truth))]

    def __call__(self, theta: Floats) -> Floats:
        p = np.zeros((len(theta), len(self._truth), self._truth.max_categories))
        for j, item in enumerate(self._items):
            p[:, j, : self._truth.categories[j]] = item(theta)
        return p
