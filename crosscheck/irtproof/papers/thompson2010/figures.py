"""The paper's two figures, drawn from our own numbers."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from irtproof.papers.thompson2010 import paper
from irtproof.quantities import log_likelihood
from irtproof.report.blocks import Axes, Figure
from irtproof.report.figures import legend_above
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import LogisticItem


def likelihood_figure() -> Figure:
    def draw(ax: Axes) -> None:
        items = [LogisticItem(id=str(b), D=1.702, a=1.2, b=b, c=0.25) for b in (-0.5, 0.9)]
        theta, ends = np.linspace(-3, 3, 601), np.array([-0.5, -0.3])
        curve, (low, high) = (
            np.exp(log_likelihood(Bank(tuple(items)), [1, 0], points)[0])
            for points in (theta, ends)
        )
        ax.plot(theta, curve, label="likelihood")
        ax.axvspan(*ends, color="0.85", label="indifference region")
        ax.plot(ends, [low, high], "ko", label=f"SPRT: ratio {high / low:.2f}")
        ax.plot(
            theta[curve.argmax()], curve.max(), "k^", label=f"GLR: ratio {curve.max() / low:.2f}"
        )
        ax.set(xlabel="θ", ylabel="likelihood", ylim=(0, None))
        ax.legend()

    return Figure(
        "The likelihood of one right and one wrong answer (our own two items; cut −0.4, δ = 0.1)."
        " The SPRT compares the region's two ends. The GLR takes the highest point on each side.",
        draw,
        name="likelihood",
    )


def accuracy_figure(cells: Sequence[Mapping[str, Any]]) -> Figure:
    def draw(ax: Axes) -> None:
        nominal = [float(100 * level) for level in paper.NOMINAL]
        for delta, marker in zip(paper.DELTAS, "os^vD", strict=True):
            at_delta = [cell for cell in cells if cell["delta"] == delta]
            observed = [
                100 * fmean(cell["accuracy"] for cell in at_delta if cell["nominal"] == level)
                for level in paper.NOMINAL
            ]
            ax.plot(nominal, observed, marker=marker, markersize=4, label=f"δ = {delta}")
        ax.axline((95, 95), slope=1, color="0.6", linewidth=1, label="observed = nominal")
        ax.set(xlabel="nominal percent correct", ylabel="observed percent correct")
        legend_above(ax)

    return Figure(
        "Observed against nominal percent correct, over both rules and banks.",
        draw,
        name="observed-against-nominal",
    )
