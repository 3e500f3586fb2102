"""Responses under testlets, a linking error and a leak, from their definitions."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from irtproof.plain.items import Curves, Floats, Ints, floats, survey, textbook_curves
from irtproof.plain.patterns import draw_responses, padded, score_distribution, summed
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import Item
from irtproof_numeric.data.true_model import TrueModel, items_alone

_REACH, _AT_ONCE = 8, 200


def kinds_of_people(truth: Bank, curves: Curves = textbook_curves) -> list[tuple[float, Curves]]:
    """The informed and the rest: each share, and the curves that it answers by, but for γ."""
    if not isinstance(truth, TrueModel):
        return [(1, curves)]

    def answering(known: frozenset[str], item: Item, theta: Floats) -> tuple[Floats, Floats]:
        p, information = curves(item, float(truth.shift) + float(truth.stretch) * theta)
        if item.id in known:
            p = np.broadcast_to(np.eye(item.categories)[-1], p.shape)
        return p, information

    share = float(truth.informed) if truth.leaked else 0
    kinds = (share, truth.leaked), (1 - share, frozenset[str]())
    return [(size, partial(answering, known)) for size, known in kinds if size]


def scores_of_one_kind(truth: Bank, theta: ArrayLike, curves: Curves) -> Floats:
    """[θ, summed score], for people who answer by `curves`."""
    points, items = floats(theta), items_alone(truth)
    if not isinstance(truth, TrueModel) or not truth.testlets.keys() & truth.ids:
        return score_distribution(items, points, curves)
    labels = [truth.testlets.get(id) for id in truth.ids]
    # The curves stretch θ, and γ is added after that.
    sd, parts = float(truth.testlet_sd) / float(truth.stretch), []
    for label in dict.fromkeys(labels):
        own = items.take(j for j, each in enumerate(labels) if each == label)
        pmf = score_distribution if label is None else partial(_with_a_shared_shift, sd=sd)
        parts.append(pmf(own, points, curves))
    return summed(padded(parts))[:, : truth.max_score + 1]


def _with_a_shared_shift(testlet: Bank, theta: Floats, curves: Curves, sd: float) -> Floats:
    """Gauss-Legendre panels on θ + γ, each narrower than the normal curve and the items' steps."""
    information, steepest = survey(testlet, np.linspace(-8, 8, 641), curves)
    width = min(1.5 * sd, 2 / max(steepest, math.sqrt(information.sum(axis=1).max())))
    x, w = np.polynomial.legendre.leggauss(10)
    near = np.arange(-math.ceil(_REACH * sd / width), math.ceil(_REACH * sd / width) + 1)
    rows = []
    for part in np.array_split(theta, len(theta) // _AT_ONCE + 1):
        panels = np.unique(np.floor(part / width)[:, None] + near)
        nodes = (width * (panels[:, None] + (x + 1) / 2)).ravel()
        normal = np.exp(-(((nodes - part[:, None]) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))
        weights = normal * np.tile(w * width / 2, len(panels))
        rows.append(weights @ score_distribution(testlet, nodes, curves))
    return np.vstack(rows)


def true_score_distribution(
    truth: Bank, theta: ArrayLike, curves: Curves = textbook_curves
) -> Floats:
    """[θ, summed score]."""
    kinds = kinds_of_people(truth, curves)
    return np.asarray(sum(share * scores_of_one_kind(truth, theta, own) for share, own in kinds))


class DepartingPeople:
    """One administration to each θ. A testlet's γ is drawn when it is first needed."""

    def __init__(
        self, truth: TrueModel, theta: Floats, rng: np.random.Generator, curves: Curves
    ) -> None:
        self.truth, self.rng, self.curves = truth, rng, curves
        self.theta = float(truth.shift) + float(truth.stretch) * theta
        self.is_informed = rng.random(len(theta)) < float(truth.informed)
        self.gamma: dict[str, Floats] = {}

    def answers(self, who: Ints) -> Callable[[Ints], Ints]:
        """It takes one item for each of these people, or one for all."""

        def respond(items: Ints) -> Ints:
            responses = np.zeros(len(who), dtype=np.intp)
            order = np.argsort(np.broadcast_to(items, len(who)), kind="stable")
            given, starts = np.unique(np.sort(items), return_index=True)
            for j, rows in zip(given, np.split(order, starts[1:]), strict=True):
                responses[rows] = self.respond(j, who[rows])
            return responses

        return respond

    def respond(self, position: int, who: Ints) -> Ints:
        item, theta = self.truth.items[position], self.theta[who]
        if (label := self.truth.testlets.get(item.id)) is not None:
            if label not in self.gamma:
                self.gamma[label] = self.rng.normal(
                    0, float(self.truth.testlet_sd), len(self.theta)
                )
            theta = theta + self.gamma[label][who]
        below = self.curves(item, theta)[0][:, :-1].cumsum(axis=1)
        responses = (self.rng.random(len(who))[:, None] > below).sum(axis=1)
        is_known = self.is_informed[who] & (item.id in self.truth.leaked)
        return np.where(is_known, item.categories - 1, responses)


def draw_true_responses(
    truth: Bank, theta: Floats, rng: np.random.Generator, curves: Curves = textbook_curves
) -> Ints:
    """[examinee, item]."""
    if not isinstance(truth, TrueModel):
        return draw_responses(truth, theta, rng, curves)
    people, everyone = DepartingPeople(truth, theta, rng, curves), np.arange(len(theta))
    return np.array([people.respond(j, everyone) for j in range(len(truth))]).T
