"""Figures of a scale against θ. They are drawn from the fast route."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from irtproof.report.blocks import Figure
from irtproof.scales.scale import Scale, certainty_words
from irtproof_numeric import route
from irtproof_numeric.classification.accuracy import conditional_accuracy
from irtproof_numeric.classification.cuts import true_categories
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import (
    STANDARD_NORMAL,
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)
from irtproof_numeric.packed import Floats, as_floats
from irtproof_numeric.polygon import polygon_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 241
_POPULATION_HEIGHT = 0.3
_UNSEEN = 2e-4  # the share of a normal that lies 3.5 SDs or more above its mean


def information_figure(
    bank: Bank, cuts: Iterable[Number], population: Population = STANDARD_NORMAL
) -> Figure:
    """Test information, with each cut (a value of θ) marked."""
    marks = [float(cut) for cut in cuts]

    def draw(ax: "Axes") -> None:
        theta = theta_grid(population, marks)
        ax.plot(theta, route.total_information(bank, theta), label="test information")
        mark_cuts(ax, marks)
        ax.set(xlabel="θ", ylabel="information", ylim=(0, None), xlim=theta[[0, -1]])
        legend_above(ax)

    return Figure("Test information, which is highest where the items measure best.", draw)


def interval_figure(
    scale: Scale, bounds: Sequence[tuple[float, float]], certainty: Number
) -> Figure:
    """P(correct classification | θ), with each (θ_l, θ_u) shaded over the population."""

    def draw(ax: "Axes") -> None:
        theta = draw_correct(ax, scale, {"lee": "P(correct)"}, np.ravel(bounds))
        for k, ends in enumerate(np.clip(bounds, theta[0], theta[-1])):
            label = None if k else "unreliability interval"
            ax.axvspan(*ends, facecolor="none", edgecolor="#d08c62", hatch="///", label=label)
        level = f"{certainty_words(certainty)} certainty"
        ax.axhline(float(certainty), color="#444444", linestyle=":", linewidth=1, label=level)
        legend_above(ax)

    return Figure(
        "The chance of a correct classification at each θ. In the hatched interval it is below"
        f" {certainty_words(certainty)}; the grey shape shows where the population lies.",
        draw,
    )


def draw_correct(
    ax: "Axes", scale: Scale, labels: dict[str, str], marks: Iterable[float] = ()
) -> Floats:
    """Draw P(correct | θ) by each method in `labels`, over the population. Returns the θ used."""
    cuts = [cut.theta for cut in scale.cuts]
    theta = theta_grid(scale.population, [*cuts, *marks])
    for method, label in labels.items():
        p = conditional_accuracy(scale.bank, scale.cuts, theta, method)[0]
        # The curve jumps at a cut, so each category is a piece of its own, with both ends.
        pieces = [
            np.vstack(
                [np.column_stack([theta, p[:, k]])[(low <= theta) & (theta <= high)], [np.nan] * 2]
            )
            for k, (low, high) in enumerate(true_categories(scale.cuts))
        ]
        ax.plot(*np.vstack(pieces).T, label=label)
    _draw_population(ax, scale.population, theta)
    mark_cuts(ax, cuts)
    ax.set(xlabel="θ", ylabel="P(correct classification)", ylim=(0, 1.02), xlim=theta[[0, -1]])
    return theta


def theta_grid(population: Population, marks: Iterable[float]) -> Floats:
    """Values of θ that cover the population and pass through each finite mark."""
    if isinstance(population, Normal):
        bulk = float(population.mean) + float(population.sd) * np.array([-3.5, 3.5])
    elif isinstance(population, Density):
        bulk = polygon_of(population).quantile(np.array([_UNSEEN, 1 - _UNSEEN]))
    elif isinstance(population, Discrete):
        bulk = as_floats(population.nodes)
    else:
        refuse_population(population)
    finite = [mark for mark in marks if math.isfinite(mark)]
    ends = np.concatenate([bulk, np.subtract(finite, 0.5), np.add(finite, 0.5)])
    return np.union1d(np.linspace(ends.min(), ends.max(), _POINTS), finite)


def mark_cuts(ax: "Axes", cuts: Sequence[float]) -> None:
    for k, cut in enumerate(cuts):
        ax.axvline(cut, color="black", linestyle="--", linewidth=1, label=None if k else "cut")


def legend_above(ax: "Axes") -> None:
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def _draw_population(ax: "Axes", population: Population, theta: Floats) -> None:
    if isinstance(population, Normal):
        shape = np.exp(-(((theta - float(population.mean)) / float(population.sd)) ** 2) / 2)
        ax.fill_between(theta, _POPULATION_HEIGHT * shape, color="#c8c8c8", label="population")
    elif isinstance(population, Density):
        knots, shape = polygon_of(population).between(theta[0], theta[-1])
        heights = _POPULATION_HEIGHT * shape / shape.max()
        ax.fill_between(knots, heights, color="#c8c8c8", label="population")
    elif isinstance(population, Discrete):
        nodes, weights = as_floats(population.nodes), as_floats(population.weights)
        shape, edges = np.histogram(
            nodes, theta[[0, *range(3, len(theta) - 1, 4), -1]], weights=weights
        )
        heights = _POPULATION_HEIGHT * shape / shape.max()
        ax.stairs(heights, edges, fill=True, color="#c8c8c8", label="population")
    else:
        refuse_population(population)
