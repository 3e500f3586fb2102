"""A sequential test's figures, gathered into the records that results hold."""

from collections.abc import Sequence

import numpy as np

from irtproof.auditing.content import area_shares
from irtproof.auditing.rates import CutRates, Performance, Point, Rates, Standard
from irtproof.measured import joined, stated
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric import route
from irtproof_numeric.classification.crossings import effective_cuts, unreliability_intervals
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.true_model import items_alone
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import SequentialTest
from irtproof_numeric.sequential.exact.population import Averages
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.outcome_distribution import OutcomeDistribution

_AT_A_CUT = ("sensitivity", "specificity", "pass_rate")


def curve(test: SequentialTest, theta: Sequence[float]) -> tuple[Point, ...]:
    information = route.information(
        items_alone(test.true_bank or test.bank), np.array(theta, float)
    )
    return tuple(
        Point(
            theta=point,
            information=float(of_items @ test.exposure(outcomes)),
            p_category=tuple(outcomes.as_shares(outcomes.confusion.sum(axis=0)).tolist()),
            p_length=tuple(outcomes.as_shares(outcomes.lengths[1:]).tolist()),
            **stated(
                p_pass=outcomes.above(0),
                mean_length=outcomes.mean_length,
                forced_share=outcomes.forced_share,
            ),
        )
        for point, of_items, outcomes in zip(theta, information, test.at(theta), strict=True)
    )


def measure_performance(
    test: SequentialTest,
    population: Population,
    scale: ReportingScale,
    certainty: Number,
    overall: OutcomeDistribution | None = None,
) -> Performance:
    """`overall` is the test over the population with its retests, if that is at hand."""
    overall = overall or test.over(population, retest=True)
    rates, figures = measure_rates(test, overall, scale), population_figures(overall.category_means)
    at_cuts = test.at(test.theta_cuts)
    with step("Finding the effective cut and the interval"):
        effective = effective_cuts(test)
        intervals = unreliability_intervals(test, [certainty] * len(effective), population)
    standards = tuple(
        Standard(
            **stated(
                p_pass_at_cut=at_cuts[k].above(k),
                effective_cut=effective[k].through(scale.score),
                **interval._asdict(),
            )
        )
        for k, interval in enumerate(intervals)
    )
    agreement = stated(consistency=figures.consistency, kappa=figures.kappa)
    return Performance(**joined(vars(rates), vars(standards[0]), agreement), standards=standards)


def measure_rates(
    test: SequentialTest, overall: OutcomeDistribution, scale: ReportingScale
) -> Rates:
    figures, rule = population_figures(overall.category_means), test.design.rule
    points = indifference_points(rule)
    at_points = test.at(points.ravel().tolist())
    cuts = []
    for k, (low, high) in enumerate(zip(at_points[::2], at_points[1::2], strict=True)):
        passes, fails = low.counts[:, k + 1 :], high.counts[:, : k + 1]
        at_cut = stated(
            false_pass=low.share(passes),
            false_pass_by_bound=low.share(passes[..., 0], tells_forced=True),
            false_pass_forced=low.share(passes[..., 1], tells_forced=True),
            false_fail=high.share(fails),
            false_fail_by_bound=high.share(fails[..., 0], tells_forced=True),
            false_fail_forced=high.share(fails[..., 1], tells_forced=True),
            length_at_theta_1=low.mean_length,
            length_at_theta_2=high.mean_length,
            **{name: getattr(figures.cuts[k], name) for name in _AT_A_CUT},
        )
        theta_1, theta_2 = points[k].tolist()
        cut = float(scale.exact_score(rule.cuts[k]))
        cuts.append(CutRates(cut=cut, theta_1=theta_1, theta_2=theta_2, **at_cut))
    errors, exposure = overall.counts[~np.eye(len(cuts) + 1, dtype=bool)], test.exposure(overall)
    p_length = overall.as_shares(overall.lengths[1:])
    by_item = dict(zip(test.bank.ids, exposure.tolist(), strict=True))
    return Rates(
        cuts=tuple(cuts),
        quadrature_errors=overall.quadrature_errors if isinstance(overall, Averages) else {},
        confusion=tuple(map(tuple, overall.as_shares(overall.confusion).tolist())),
        p_length=tuple(p_length.tolist()),
        exposure=by_item if test.design.why_order_varies else None,
        content=area_shares(test.bank, test.design, exposure, p_length, overall.examinees),
        **stated(
            accuracy=overall.accuracy,
            wrongly_passed=figures.wrongly_passed,
            wrongly_failed=figures.wrongly_failed,
            **{name: cuts[0].value(name) for name in _AT_A_CUT},
            false_pass=max(cut.value("false_pass") for cut in cuts),
            false_fail=max(cut.value("false_fail") for cut in cuts),
            mean_length=overall.mean_length,
            forced_share=overall.forced_share,
            errors_inside_by_bound=overall.share(errors[:, 1, 0], tells_forced=True),
            errors_inside_forced=overall.share(errors[:, 1, 1], tells_forced=True),
            errors_outside_by_bound=overall.share(errors[:, 0, 0], tells_forced=True),
            errors_outside_forced=overall.share(errors[:, 0, 1], tells_forced=True),
        ),
    )
