"""The figures of an audit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from irtproof.auditing.findings import AuditFindings
from irtproof.auditing.measuring import curve as measure_curve
from irtproof.auditing.rates import Point
from irtproof.levels import cut_name, name_levels
from irtproof.report.blocks import Axes, Figure
from irtproof.report.digits import percent
from irtproof.report.figures import legend_above, mark_cuts
from irtproof.scales.figures import information_label
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.engine_reuse import reusing_engines
from irtproof_numeric.sequential.indifference import indifference_points

# A plotted curve needs less precision than a table.
DRAWN_TOLERANCE = 2e-3
DRAWN_EXAMINEES = 5_000


def audit_figures(audit: AuditFindings, curve: Callable[[], list[Point]]) -> list[Figure]:
    low, high = audit._scale.point_names
    promise = (
        f" The promise is kept if the curve runs below the nominal point at {low} and above the"
        f" one at {high}."
    )
    errors = Figure(
        "Where the population's errors come from.", lambda ax: _errors(ax, audit), name="errors"
    )
    return [
        Figure(
            f"The probability of passing.{promise * audit.promises}",
            lambda ax: _characteristic(ax, audit, curve()),
            name="pass-probability",
        ),
        Figure(
            "The mean number of items given.",
            lambda ax: _length(ax, audit, curve()),
            name="mean-length",
        ),
        *[errors] * audit.has_indifference_region,
        Figure(
            "The information of the tests given: at each point, the mean over examinees there.",
            lambda ax: _information(ax, audit, curve()),
            name="information",
        ),
    ]


@reusing_engines()
def dense_curve(test: SequentialTest) -> list[Point]:
    """Points that crowd around each cut, where the curves bend.

    A simulation has half as many, and one that it has run already stands for any near it.
    """
    rule, count = test.design.rule, 21 if isinstance(test, Simulation) else 41
    offsets = max(2, 2 * float(rule.delta)) * np.sinh(np.linspace(-3, 3, count)) / np.sinh(3)
    cuts = np.array(rule.cuts, dtype=float)
    near = cuts[:, None] + offsets
    is_own = np.abs(near[..., None] - cuts).argmin(axis=2) == np.arange(len(cuts))[:, None]
    theta = np.union1d(near[is_own], indifference_points(rule))
    if not isinstance(test, Simulation):
        assert isinstance(test, Computation)
        return list(measure_curve(replace(test, tolerance=DRAWN_TOLERANCE), theta.tolist()))
    known = np.array(test.simulated_points)
    nearest = known[np.abs(theta[:, None] - known).argmin(axis=1)]
    is_known = np.abs(nearest - theta) <= np.gradient(theta) / 2
    fewer = test.changed(per_point=min(test.per_point, DRAWN_EXAMINEES))
    points = measure_curve(test, np.unique(nearest[is_known]).tolist())
    points += measure_curve(fewer, theta[~is_known].tolist())
    return sorted(points, key=lambda point: point.theta)


def _characteristic(ax: Axes, audit: AuditFindings, curve: list[Point]) -> None:
    scores, rule = _scores(audit, curve), audit.design.rule
    for k in range(len(audit.cuts)):
        label = "Real" if len(audit.cuts) == 1 else cut_name(audit.levels, k)
        ax.plot(scores, [sum(point.p_category[k + 1 :]) for point in curve], label=label)
    points = _regions(ax, audit)
    if audit.promises:
        nominal = [float(rule.alpha), 1 - float(rule.beta)] * len(audit.cuts)
        ax.scatter(points, nominal, color="black", marker="D", zorder=3, label="Nominal")
    ax.set(xlabel=audit._scale.name, ylabel="P(pass)", ylim=(-0.03, 1.03))
    _name_levels(ax, audit)
    ax.legend()


def _information(ax: Axes, audit: AuditFindings, curve: list[Point]) -> None:
    ax.plot(_scores(audit, curve), [point.information for point in curve], label="tests given")
    mark_cuts(ax, [cut.cut for cut in audit.cuts])
    ax.set(xlabel=audit._scale.name, ylabel=information_label(audit._scale), ylim=(0, None))
    _name_levels(ax, audit)
    legend_above(ax)


def _name_levels(ax: Axes, audit: AuditFindings) -> None:
    name_levels(ax, [cut.cut for cut in audit.cuts], audit.levels)


def _scores(audit: AuditFindings, curve: list[Point]) -> list[float]:
    return [audit._scale.score(point.theta) for point in curve]


def _length(ax: Axes, audit: AuditFindings, curve: list[Point]) -> None:
    ax.plot(_scores(audit, curve), [point.mean_length for point in curve], label="Real")
    points = _regions(ax, audit)
    limit = audit.design.max_items
    ax.axhline(limit, color="0.3", linestyle=":", label="Maximum length")
    if audit.wald:
        lengths = [audit.wald.length_at_theta_1, audit.wald.length_at_theta_2]
        if max(lengths) < 3 * limit:
            ax.scatter(points, lengths, color="black", marker="D", zorder=3, label="Wald")
    ax.set(xlabel=audit._scale.name, ylabel="Mean length, items", ylim=(0, None))
    _name_levels(ax, audit)
    ax.legend()


def _regions(ax: Axes, audit: AuditFindings) -> list[float]:
    """Shade each indifference region, and give their ends. With none, mark the cuts."""
    if not audit.has_indifference_region:
        mark_cuts(ax, [cut.cut for cut in audit.cuts])
        return []
    scale = audit._scale
    ends = [(scale.score(cut.theta_1), scale.score(cut.theta_2)) for cut in audit.cuts]
    for k, (low, high) in enumerate(ends):
        label = None if k else " to ".join(scale.point_names)
        ax.axvspan(low, high, color="0.88", zorder=0, label=label)
    return [end for pair in ends for end in pair]


def _errors(ax: Axes, audit: AuditFindings) -> None:
    places = [f"Between {' and '.join(audit._scale.point_names)}", "Elsewhere"]
    by_bound = np.array([audit.errors_inside_by_bound, audit.errors_outside_by_bound])
    forced = np.array([audit.errors_inside_forced, audit.errors_outside_forced])
    ax.bar(places, 100 * by_bound, 0.55, edgecolor="black", label="By a bound")
    top = ax.bar(
        places,
        100 * forced,
        0.55,
        bottom=100 * by_bound,
        facecolor="white",
        edgecolor="black",
        hatch="//",
        label="Forced",
    )
    ax.bar_label(top, [percent(total, 2) for total in by_bound + forced], padding=2)
    ax.set(
        xlabel=f"The examinee's true {audit._scale.name}",
        ylabel="Misclassified, % of the population",
    )
    ax.set_ylim(0, 115 * max((by_bound + forced).max(), 1e-6))
    ax.legend()
