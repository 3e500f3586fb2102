"""Tests and their averages in plain NumPy, from the definitions alone, as a witness of results."""

from irtproof.plain.averages import quadrature, quantile
from irtproof.plain.departures import (
    draw_true_responses,
    kinds_of_people,
    scores_of_one_kind,
    true_score_distribution,
)
from irtproof.plain.items import Curves, Floats, information, probabilities, textbook_curves
from irtproof.plain.likelihood import indifference_edges
from irtproof.plain.patterns import (
    draw_responses,
    log_likelihood,
    padded,
    score_distribution,
    summed,
)
from irtproof.plain.populations import draw, share_below
from irtproof.plain.selection import areas_due
from irtproof.plain.simulation import PlainTest, Taken
from irtproof.plain.stopping import TOO_NEAR

__all__ = [
    "TOO_NEAR",
    "Curves",
    "Floats",
    "PlainTest",
    "Taken",
    "areas_due",
    "draw",
    "draw_responses",
    "draw_true_responses",
    "indifference_edges",
    "information",
    "kinds_of_people",
    "log_likelihood",
    "padded",
    "probabilities",
    "quadrature",
    "quantile",
    "score_distribution",
    "scores_of_one_kind",
    "share_below",
    "summed",
    "textbook_curves",
    "true_score_distribution",
]
