"""Figures of a scale against θ. They are drawn from the fast route."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from irtproof.levels import name_levels
from irtproof.report.blocks import Axes, Figure
from irtproof.report.digits import certainty_words
from irtproof.report.figures import legend_above, mark_cuts
from irtproof.reporting_scale import ReportingScale
from irtproof.scales.fixed_test import FixedTest
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.cuts import true_categories
from irtproof_numeric.populations import distribution_of

_POINTS = 241
_POPULATION_HEIGHT = 0.3


def information_figure(test: FixedTest) -> Figure:
    """Test information, with each cut marked."""
    scale, cuts = test.scale, [cut.theta for cut in test.cuts]

    def draw(ax: Axes) -> None:
        theta = theta_grid(test.population, cuts)
        scores = scale.score(theta)
        ax.plot(scores, route.total_information(test.bank, theta), label="test information")
        mark_cuts(ax, list(map(scale.score, cuts)))
        ax.set(xlabel=scale.name, ylabel=information_label(scale), ylim=(0, None))
        ax.set_xlim(*scores[[0, -1]])
        name_levels(ax, list(map(scale.score, cuts)), test.levels)
        legend_above(ax)

    return Figure(
        "Test information, which is highest where the items measure best.", draw, name="information"
    )


def information_label(scale: ReportingScale) -> str:
    return "information" if scale.is_theta else "information about θ"


def interval_figure(
    test: FixedTest, bounds: Sequence[tuple[float, float]], certainty: Number
) -> Figure:
    """P(correct classification | θ), with each (θ_l, θ_u) shaded over the population."""

    def draw(ax: Axes) -> None:
        theta = draw_correct(ax, test, {"lee": "P(correct)"}, np.ravel(bounds))
        for k, ends in enumerate(test.scale.score(np.clip(bounds, theta[0], theta[-1]))):
            label = None if k else "unreliability interval"
            ax.axvspan(*ends, facecolor="none", edgecolor="#d08c62", hatch="///", label=label)
        level = f"{certainty_words(certainty)} certainty"
        ax.axhline(float(certainty), color="#444444", linestyle=":", linewidth=1, label=level)
        legend_above(ax)

    return Figure(
        f"The chance of a correct classification at each {test.scale.name}. In the hatched interval"
        f" it is below {certainty_words(certainty)}; the grey shape is the population.",
        draw,
        name="interval",
    )


def draw_correct(
    ax: Axes, test: FixedTest, labels: dict[str, str], marks: Iterable[float] = ()
) -> Floats:
    """Draw P(correct | θ) by each method in `labels`, over the population. Returns the θ used."""
    cuts = [cut.theta for cut in test.cuts]
    theta = theta_grid(test.population, [*cuts, *marks])
    scores = test.scale.score(theta)
    for method, label in labels.items():
        p = test.form(method).conditional(theta)[0]
        # The curve jumps at a cut, so each category is a piece of its own, with both ends.
        pieces = [
            np.vstack(
                [np.column_stack([scores, p[:, k]])[(low <= theta) & (theta <= high)], [np.nan] * 2]
            )
            for k, (low, high) in enumerate(true_categories(test.cuts))
        ]
        ax.plot(*np.vstack(pieces).T, label=label)
    corners, heights = distribution_of(test.population).outline(theta)
    ax.fill_between(
        test.scale.score(corners), _POPULATION_HEIGHT * heights, color="#c8c8c8", label="population"
    )
    mark_cuts(ax, list(map(test.scale.score, cuts)))
    ax.set(xlabel=test.scale.name, ylabel="P(correct classification)", ylim=(0, 1.02))
    ax.set_xlim(*scores[[0, -1]])
    name_levels(ax, list(map(test.scale.score, cuts)), test.levels)
    return theta


def theta_grid(population: Population, marks: Iterable[float]) -> Floats:
    """Values of θ that cover the population and pass through each finite mark."""
    finite = [mark for mark in marks if math.isfinite(mark)]
    ends = [*distribution_of(population).bulk, *np.subtract(finite, 0.5), *np.add(finite, 0.5)]
    return np.union1d(np.linspace(min(ends), max(ends), _POINTS), finite)
