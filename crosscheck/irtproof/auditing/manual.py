"""The technical manual of a sequential test or a panel."""

from dataclasses import replace
from typing import Any

from irtproof.manual.estimates import estimate_scoring
from irtproof.manual.measuring import Scores, Setting
from irtproof.manual.records import Manual, Overlap
from irtproof.manual.summed_scores import Sum, summed_score_fields
from irtproof.measured import stated
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.estimate_errors import SampledScores, limits_of, listed_scores
from irtproof_numeric.sequential.exact.multistage import Routes
from irtproof_numeric.sequential.final_estimates import FinalEstimates
from irtproof_numeric.sequential.outcome_distribution import OutcomeDistribution
from irtproof_numeric.uncertainty import Value


def require_use(score_range: object, design: Design, manual: bool) -> None:
    if score_range is not None and not isinstance(design.rule, Multistage):
        raise InputError("the score range is a panel's; an estimate is kept within --theta-range")
    if score_range is not None and not manual:
        raise InputError("the score range is that of --manual")


def with_manual(
    test: SequentialTest, sample: Simulation, setting: Setting
) -> tuple[OutcomeDistribution, Manual]:
    """The test over the population, with retests, and its manual.

    `sample` gives the scores' errors of a computed test that has too many patterns to list.
    """
    design, population = test.design, setting.population
    varies = bool(design.why_order_varies)
    scores: Scores
    if isinstance(test, Simulation):
        centre = distribution_of(population).centre
        watch = FinalEstimates(centre, limits_of(design), len(test.bank) * varies)
        overall: OutcomeDistribution = replace(test, watch=watch).over(population, retest=True)
        scores, overlap = SampledScores(test, watch), watch.overlap if varies else None
    else:
        overall, scores = test.over(population), listed_scores(test) or SampledScores(sample)
        exposure = test.exposure(overall)
        overlap = Value(float(exposure @ exposure / exposure.sum()), margin=0) if varies else None
    with step("Making the manual's tables"):
        if isinstance(design.rule, Multistage):
            fields = _of_panel(test, design.rule, setting)
        else:
            fields = {"scorings": (estimate_scoring(setting, design, scores),)}
    return overall, Manual(
        **vars(setting.classification(overall.category_means)),
        **fields,
        overlap=overlap and Overlap(**stated(rate=overlap)),
    )


def _of_panel(test: SequentialTest, rule: Multistage, setting: Setting) -> dict[str, Any]:
    assert isinstance(test, Computation)
    routes = test.solver.model
    assert isinstance(routes, Routes)
    sums = [
        Sum(routes.items_on(path), routes.bands(path), rule.lowest_score, path)
        for path in rule.panel.paths
    ]
    return summed_score_fields(setting, sums, routes.by_score)
