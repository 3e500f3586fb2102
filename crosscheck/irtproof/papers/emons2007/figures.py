"""The paper's Figures 1 to 3, redrawn from the models."""

from functools import partial

import numpy as np

from irtproof.papers.emons2007.design import CERTAINTIES, SLOPES, Condition, Results, item
from irtproof.report.blocks import Axes, Figure, slug
from irtproof.report.figures import legend_above, mark_cuts
from irtproof_numeric import route
from irtproof_numeric.data.bank import Bank

_THETA = np.linspace(-3, 3, 241)
_TEN_ITEMS = Condition("1PL", 50, 10, 1.5)


def figures(results: Results) -> list[Figure]:
    six = partial(Condition, "1PL", 25, 6, 2.5)
    interval = results[_TEN_ITEMS, CERTAINTIES[0], "split"]
    drawings = {
        "Figure 1A. Information of a binary item located at the cut.": partial(_information, "1PL"),
        "Figure 1B. Information of a graded item with thresholds ±0.5 and ±1.5.": partial(
            _information, "GRM"
        ),
        "Figure 2. The score distributions at the two bounds, and the true score. The paper gives"
        " no parameters for its ten binary items; these have a = 1.5 and b = 0.": partial(
            _distributions, interval.theta_lower, interval.theta_upper, interval.cut_score
        ),
        "Figure 3A. Six items, a = 2.5, at the cut 0.675.": partial(_curves, six()),
        "Figure 3B. The same items, offset by δ = 0.3.": partial(_curves, six(offset=0.3)),
        "Figure 3C. The same items, spread over Δ = 0.5.": partial(_curves, six(spread=0.5)),
    }
    return [
        Figure(caption, draw, name=slug(caption.partition(".")[0]))
        for caption, draw in drawings.items()
    ]


def _information(model: str, ax: Axes) -> None:
    for a in SLOPES:
        bank = Bank((item(model, a, 0),))
        ax.plot(_THETA, route.total_information(bank, _THETA), label=f"a = {a}")
    ax.set(xlabel="θ", ylabel="item information", ylim=(0, 1.8))
    legend_above(ax)


def _distributions(lower: float, upper: float, cut_score: float, ax: Axes) -> None:
    bank = _TEN_ITEMS.bank()
    ax.plot(_THETA, route.expected_score(bank, _THETA), label="true score")
    for theta, side, hatch in ((lower, -1, ""), (upper, 1, "////")):
        pmf = route.score_distribution(bank, [theta])[0]
        label = f"scores at θ = {theta:.2f}"
        ax.barh(
            range(len(pmf)),
            4 * side * pmf,
            0.6,
            theta,
            fc="0.8",
            ec="0.3",
            hatch=hatch,
            label=label,
        )
    ax.axhline(cut_score, color="#444444", linestyle=":", linewidth=1, label="cut score")
    mark_cuts(ax, [_TEN_ITEMS.cut])
    ax.set(xlabel="θ (a bar's length is 4 × its probability)", ylabel="summed score")
    legend_above(ax)


def _curves(condition: Condition, ax: Axes) -> None:
    curves = route.probabilities(condition.bank(), _THETA)[:, :, 1]
    ax.plot(_THETA, curves, color="#0b4f8a", linestyle="-", linewidth=1)
    mark_cuts(ax, [condition.cut])
    ax.set(xlabel="θ", ylabel="P(X = 1)")
    legend_above(ax)
