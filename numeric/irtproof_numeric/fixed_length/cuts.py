"""A cut on the θ scale, the true-score scale and the observed scores."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.roots import FAR
from irtproof_numeric.true_score import ROUNDINGS, TIE_SHIFTS, terms, theta_at


class Cut(NamedTuple):
    """Scores over `boundary` are classified above, and one equal to it goes half each way."""

    theta: float
    true_score: float
    cut_score: float
    boundary: float


def place_cuts(
    bank: Bank, cuts: Sequence[Number], cut_scores: Sequence[Number], ties: str
) -> list[Cut]:
    """Complete cuts given by θ, by cut score, or by both. No item's score may fall with θ."""
    scores = as_floats(cut_scores)
    theta = as_floats(cuts) if cuts else theta_at(bank, scores)
    true_scores = route.expected_score(bank, theta) if cuts else scores
    if cut_scores:
        boundaries = as_floats([score_boundary(score, ties) for score in cut_scores])
    else:
        parts, whole = terms(bank, theta), true_scores.round()
        boundaries = parts.boundary(ties)
        true_scores = scores = np.where(parts.excess(whole) == 0, whole, true_scores)
    return [Cut(*row) for row in np.array([theta, true_scores, scores, boundaries]).T.tolist()]


def score_boundary(cut_score: Number, ties: str) -> float:
    whole = math.floor(cut_score)
    return whole + (TIE_SHIFTS[ties] if whole == Fraction(cut_score) else 0.5)


def true_score_range(bank: Bank) -> tuple[float, float]:
    """The limits of the true score, which guessing and upper asymptotes draw inward."""
    low, high = route.expected_score(bank, np.array([-FAR, FAR])).tolist()
    return low, high


def is_true_score(bank: Bank, score: Number) -> bool:
    """Whether some θ has this true score."""
    low, high = bank.derived(true_score_range)
    return low * (1 + ROUNDINGS) < float(score) < high * (1 - ROUNDINGS)


def share_above(scores: int, boundaries: Floats) -> Floats:
    """The part of each score that is classified above each boundary, as [boundary, score]."""
    return np.clip(np.arange(scores) - boundaries[:, None] + 0.5, 0, 1)


def sides(pmf: Floats, boundaries: Floats) -> tuple[Floats, Floats]:
    """P(classified below) and P(classified above), for one boundary a row. Neither is 1 − other."""
    above = share_above(pmf.shape[1], boundaries)
    return (pmf * (1 - above)).sum(axis=1), (pmf * above).sum(axis=1)


def category_probabilities(pmf: Floats, cuts: Sequence[Cut]) -> Floats:
    """From P(summed score) to P(it is classified in each category), row by row."""
    boundaries = as_floats([-math.inf, *(cut.boundary for cut in cuts), math.inf])
    membership = -np.diff(share_above(pmf.shape[1], boundaries), axis=0)
    return np.minimum(pmf @ membership.T, 1)


def true_categories(cuts: Sequence[Cut]) -> list[tuple[float, float]]:
    """Each category's stretch of θ, with its lower end and without its upper."""
    return list(pairwise([-math.inf, *(cut.theta for cut in cuts), math.inf]))
