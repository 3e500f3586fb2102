"""Classification accuracy and consistency in the classical sense."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np

from irtproof.calibration.keywords import ModelKeywords
from irtproof.calibration.ranges import (
    calibration_fields,
)
from irtproof.defaults import AUDIT_EXAMINEES, CERTAINTY
from irtproof.levels import LevelsLike
from irtproof.reporting_scale import ScaleLike
from irtproof.routes import Route, RouteName
from irtproof.scales.accuracy_result import (
    AT_A_CUT,
    MARGINAL,
    METHODS,
    OF_ONE_CUT,
    Accuracy,
    Conditional,
    CutAccuracy,
    FirstAttempt,
    MethodAccuracy,
)
from irtproof.scales.calibration import accuracy_ranges
from irtproof.scales.fixed_test import (
    FixedTest,
    Several,
    Ties,
    checked_test,
    rule_words,
    two_routes,
)
from irtproof.scales.form_manual import Scorings
from irtproof.scales.interval_result import OneOrSeveral, one_or_several
from irtproof_numeric.arrays import as_floats
from irtproof_numeric.classification.crossings import effective_cuts, unreliability_intervals
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number, as_numbers
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal, Population
from irtproof_numeric.fixed_length import reliability
from irtproof_numeric.fixed_length.true_reliability import true_reliability
from irtproof_numeric.progress import step

Method: TypeAlias = Literal["lee", "rudner"]

# The parts' relative times on the precise route, for the progress bar.
_WORK = {"lee": 1, "rudner": 5, "reliability": 1}


def _marginal(test: FixedTest, method: str, route: Route) -> tuple[Any, dict[str, Number]]:
    """The confusion table, and the fields of a `CutAccuracy`, which are meant for one cut."""
    if route.digits:
        from irtproof.precise import accuracy as precise

        options = test.precise_options(route)
        exact = precise.accuracy(test.bank, method=method, population=test.population, **options)
        named = {name: np.ravel(getattr(exact, name))[0] for name in AT_A_CUT}
        named["theta_cut"] = exact.cuts[0]
        return route.shown(exact.confusion), {name: route.shown(named[name]) for name in named}
    figures = population_figures(test.form(method).over(test.population))
    values = figures._asdict() | figures.cuts[0]._asdict()
    named = {name: values[name].value for name in AT_A_CUT}
    return figures.confusion, named | {"theta_cut": test.cuts[0].theta}


def _standards(test: FixedTest, route: Route) -> dict[str, OneOrSeveral]:
    columns: Any
    if route.digits:
        from irtproof.precise import characteristic, interval

        form = characteristic.SummedScore(test.bank, test.theta_cuts, test.cut_scores, test.ties)
        exact = interval.standards(form, CERTAINTY, route.digits)
        columns = route.shown(np.array([exact.effective_cut, exact.theta_lower, exact.theta_upper]))
    else:
        fast = test.summed
        bounds = unreliability_intervals(fast, [CERTAINTY] * len(test.cuts), test.population)
        by_cut = zip(effective_cuts(fast), bounds, strict=True)
        columns = np.array([[x.value for x in (cut, *ends[:2])] for cut, ends in by_cut]).T
    if not test.scale.is_theta:
        columns[0] = test.scale.score(columns[0].astype(float))
    named = zip(("effective_cut", "theta_lower", "theta_upper"), columns.tolist(), strict=True)
    return {name: tuple(values) if len(values) > 1 else values[0] for name, values in named}


def _conditional(
    test: FixedTest, method: str, route: Route, theta: Sequence[Number]
) -> tuple[Conditional, ...]:
    by_route: Sequence[Any]
    if route.digits:
        from irtproof.precise.accuracy import conditional_accuracy

        options = test.precise_options(route)
        by_route = conditional_accuracy(test.bank, theta, method=method, **options)
    else:
        by_route = test.form(method).conditional(as_floats(theta))
    columns = (route.shown(column).tolist() for column in by_route)
    return tuple(
        Conditional(theta=point, probabilities=tuple(p), accuracy=right, consistency=same)
        for point, p, right, same in zip(theta, *columns, strict=True)
    )


def _by_method(
    test: FixedTest, method: str, route: Route, theta: Sequence[Number]
) -> MethodAccuracy:
    confusion, together = _marginal(test, method, route)
    each = [together]
    if len(test.cuts) > 1:
        singles = (
            replace(test, theta_cuts=test.theta_cuts[k:][:1], cut_scores=test.cut_scores[k:][:1])
            for k in range(len(test.cuts))
        )
        each = [_marginal(single, method, route)[1] for single in singles]
    return MethodAccuracy(
        **{name: together[name] for name in MARGINAL},
        confusion=tuple(map(tuple, confusion.tolist())),
        cuts=tuple(CutAccuracy(**figures) for figures in each),
        conditional=_conditional(test, method, route, theta),
    )


def _reliability(test: FixedTest, route: Route) -> Sequence[Any]:
    if route.digits:
        from irtproof.precise import accuracy as precise

        return precise.reliability(test.bank, population=test.population, digits=route.digits)
    if truth := test.departures.truth:
        return true_reliability(truth, test.population)
    return reliability.reliability(test.bank, test.population)


def accuracy(
    bank: Bank,
    *,
    cut: Several | None = None,
    cut_score: Several | None = None,
    ties: Ties = "pass",
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    method: Method = "lee",
    theta: Several | None = None,
    levels: LevelsLike = None,
    attempts: int = 1,
    manual: bool = False,
    score_range: Several | None = None,
    estimator: str | None = None,
    prior: Normal | None = None,
    examinees: int = AUDIT_EXAMINEES,
    seed: int = 0,
    route: RouteName | None = None,
    digits: int | None = None,
    **departures: Unpack[ModelKeywords],
) -> Accuracy:
    """How often one administration finds the true category, and how often two agree.

    With p_k(θ) the probability of being classified in category k, accuracy is the population's
    mean of p_k for the true k, and consistency that of Σ p_k². Lee (2010) takes p_k from the
    summed score's distribution, and Rudner (2001) from N(θ, 1/I(θ)). A θ on a cut is above it.
    Kappa is (consistency − Σ m_k²)/(1 − Σ m_k²), where m_k is the mean of p_k. Alpha and the
    reliability Var T / Var X are those that the model implies for the summed score.

    Cuts and `scale` are as for `unreliability_interval`. Conditional figures are at `theta`.
    `levels` names the categories, lowest first. Of several independent `attempts`, the best counts.

    `manual` adds a technical manual's tables, with scores kept within `score_range`. With an
    `estimator`, the form is also scored by pattern, from `examinees` if that must be simulated.
    `prior` is that of MAP and EAP scores.
    """
    chosen = two_routes(route, digits)
    require_choice("method", method, METHODS)
    test = checked_test(
        bank,
        cut,
        cut_score,
        ties,
        lowest_score,
        population,
        scale,
        levels=levels,
        attempts=attempts,
        departures=departures,
    )
    rules = tuple(rule_words(test.scores.start + each.boundary) for each in test.cuts)
    asked = () if theta is None else as_numbers("θ", theta)
    points = list(map(test.scale.to_theta, asked)) or test.population.typical_theta()
    scorings = Scorings(
        test, points if asked else (), manual, score_range, estimator, prior, examinees, seed
    )
    methods = {}
    with step("Averaging over the population", sum(_WORK.values())) as advance:
        for name in dict.fromkeys([method, "lee"]) if test.departures.truth else METHODS:
            methods[name] = _by_method(test, name, chosen, points)
            advance(_WORK[name])
        alpha, reliability = map(chosen.shown, _reliability(test, chosen))
    top, first = methods[method], None
    if attempts > 1:
        once = replace(test, attempts=1)
        effective = _standards(once, chosen)["effective_cut"]
        first = FirstAttempt(
            **vars(_by_method(once, method, chosen, points)), effective_cut=effective
        )
    return Accuracy(
        method=method,
        **{name: getattr(top, name) for name in (*MARGINAL, "confusion")},
        **{name: one_or_several(top.cuts, name) for name in ("theta_cut", *OF_ONE_CUT)},
        **_standards(test, chosen),
        alpha=alpha,
        reliability=reliability,
        rules=rules,
        levels=test.levels,
        attempts=attempts,
        first_attempt=first,
        lee=methods["lee"],
        rudner=methods.get("rudner"),
        **calibration_fields(accuracy_ranges(test, method), test.costs()),
        by_pattern=scorings.by_pattern(),
        manual=scorings.tabulated(),
        _scorings=scorings,
        _test=test,
        conventions=test.conventions | scorings.conventions | chosen.conventions,
        bank=bank,
    )
