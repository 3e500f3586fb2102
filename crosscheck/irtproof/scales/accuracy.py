"""Classification accuracy and consistency in the classical sense."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np

from irtproof.calibration.keywords import ModelKeywords
from irtproof.calibration.ranges import (
    CalibrationRanges,
    calibration_blocks,
    calibration_fields,
    calibration_verdicts,
)
from irtproof.defaults import AUDIT_EXAMINEES, CERTAINTY
from irtproof.departures.costs import DepartureCosts
from irtproof.levels import LevelsLike, are_named, cut_name
from irtproof.manual.records import Classification, Manual
from irtproof.report.blocks import Axes, Block, Facts, Figure, Section, Table, Text, Verdict
from irtproof.report.digits import fixed, percent
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof.report.summary import Summary
from irtproof.reporting_scale import ScaleLike
from irtproof.routes import Route, RouteName
from irtproof.scales.calibration import accuracy_ranges
from irtproof.scales.figures import draw_correct, information_figure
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
from irtproof.scales.retakes import AtCut, Retakes
from irtproof.scales.summary import form_summary, share_within
from irtproof_numeric.arrays import as_floats
from irtproof_numeric.classification.crossings import effective_cuts, unreliability_intervals
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number, as_numbers, show
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal, Population
from irtproof_numeric.fixed_length import reliability
from irtproof_numeric.fixed_length.true_reliability import true_reliability
from irtproof_numeric.progress import step
from irtproof_numeric.uncertainty import Value

Method: TypeAlias = Literal["lee", "rudner"]

_NAMES = {"lee": "Lee (summed score)", "rudner": "Rudner (θ estimate)"}
# The parts' relative times on the precise route, for the progress bar.
_WORK = {"lee": 1, "rudner": 5, "reliability": 1}
_MARGINAL = ("accuracy", "consistency", "kappa")
_OF_ONE_CUT = ("sensitivity", "specificity", "pass_rate")
_AT_A_CUT = (*_MARGINAL, *_OF_ONE_CUT)


@dataclass(frozen=True, kw_only=True)
class CutAccuracy:
    """The two-way decision at one cut. Sensitivity is P(classified above | truly above)."""

    theta_cut: Number
    accuracy: Number
    consistency: Number
    kappa: Number
    sensitivity: Number
    specificity: Number
    pass_rate: Number


@dataclass(frozen=True, kw_only=True)
class Conditional:
    """At one θ: each category's probability p_k, that of the true one, and Σ p_k²."""

    theta: Number
    probabilities: tuple[Number, ...]
    accuracy: Number
    consistency: Number


@dataclass(frozen=True, kw_only=True)
class MethodAccuracy:
    """All cuts together. `confusion` holds shares of the population, as [true, observed]."""

    accuracy: Number
    consistency: Number
    kappa: Number
    confusion: tuple[tuple[Number, ...], ...]
    cuts: tuple[CutAccuracy, ...]
    conditional: tuple[Conditional, ...]


@dataclass(frozen=True, kw_only=True)
class FirstAttempt(MethodAccuracy):
    """The leading method's figures without retakes."""

    effective_cut: OneOrSeveral


@result
class Accuracy(Result):
    """The figures at the top are those of `method`; `lee` and `rudner` hold both in full.

    `effective_cut` (on the reporting scale) and the interval at 90% are the summed score's.
    Decisions are those of the best of `attempts`. Under `departures`, `rudner` is None.
    """

    method: str
    accuracy: Number
    consistency: Number
    kappa: Number
    sensitivity: OneOrSeveral
    specificity: OneOrSeveral
    pass_rate: OneOrSeveral
    effective_cut: OneOrSeveral
    theta_lower: OneOrSeveral
    theta_upper: OneOrSeveral
    confusion: tuple[tuple[Number, ...], ...]
    alpha: Number
    reliability: Number
    theta_cut: OneOrSeveral
    rules: tuple[str, ...]
    levels: tuple[str, ...]
    attempts: int
    lee: MethodAccuracy
    rudner: MethodAccuracy | None
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    first_attempt: FirstAttempt | None
    by_pattern: Classification | None
    manual: Manual | None
    _test: FixedTest
    _scorings: Scorings

    _witness = "accuracy:accuracy"

    @property
    def title(self) -> str:
        return f"Classification accuracy: {self._test}"

    def blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield from self._scorings.summary(self.by_pattern, self.manual)

    def page_blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield from self._scorings.sections(self.by_pattern, self.manual)

    def _findings(self) -> Iterator[Block]:
        yield self._verdict()
        if self.departures:
            yield self.departures.verdict()
        yield from calibration_verdicts(self)
        yield Section("Accuracy and consistency")
        yield from self._marginal_tables()
        yield self._standard_table()
        if retakes := self._retakes:
            yield retakes.table(self._test.scale)
        yield self._confusion_table()
        yield Section("Along the scale")
        caption = f"The chance of a correct classification at each {self._test.scale.name}."
        yield Figure(caption, self._draw, name="correct-classification")
        yield information_figure(self._test)
        yield self._conditional_table()
        yield Section("Reliability of the summed score")
        yield Facts({"Cronbach's alpha": fixed(self.alpha), "reliability": fixed(self.reliability)})
        yield Text(
            "Consistency here is the classical one: the chance that two administrations agree."
            " That of Emons, Sijtsma & Meijer (2007), the share of people who are each classified"
            " with a given certainty, is another quantity, which the interval command gives."
        )
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()

    @property
    def _methods(self) -> dict[str, MethodAccuracy]:
        return {name: figures for name in _NAMES if (figures := getattr(self, name))}

    @property
    def share_in_intervals(self) -> float:
        """The share of the population that lies in the unreliability interval of any cut."""
        return share_within(self._test.population, self.theta_lower, self.theta_upper)

    def _first_screen(self) -> Summary:
        by_sum = self.method == "lee"  # the intervals are the summed score's
        return form_summary(
            self._test,
            self.rules,
            by_estimate=not by_sum,
            confusion=self.confusion,
            departures=self.departures,
            ranges=self.with_calibration_error,
            certainty=CERTAINTY,
            uncertain=Value(self.share_in_intervals) if by_sum else None,
            may_miss_some=len(self.rules) > 1,
        )

    def _verdict(self) -> Verdict:
        one_cut = len(self.rules) == 1
        subject = f'The rule "{self.rules[0]}"' if one_cut else "The summed score"
        subject = subject if self.method == "lee" else "The estimate of θ"
        text = f"{subject} puts {percent(self.accuracy)} of people in their true category."
        if one_cut and not math.isnan(float(self.sensitivity) + float(self.specificity)):
            text += (
                f" It finds {percent(self.sensitivity)} of those truly above the cut and"
                f" {percent(self.specificity)} of those truly below."
            )
        text += f" Two administrations agree for {percent(self.consistency)}."
        if self.by_pattern:
            text += f" {self._scorings.sentence(self.by_pattern)}"
        return Verdict(f"{text} {self._retakes.sentence}" if self._retakes else text)

    @property
    def _cut_names(self) -> list[str]:
        if not are_named(self.levels):
            return list(self.rules)
        return [f"{cut_name(self.levels, k)}: {rule}" for k, rule in enumerate(self.rules)]

    @property
    def _retakes(self) -> Retakes | None:
        def at_cuts(cuts: Sequence[CutAccuracy], effective: OneOrSeveral) -> list[AtCut]:
            return [
                AtCut(
                    *(
                        Value(float(x))
                        for x in (cut.pass_rate, cut.specificity, cut.sensitivity, at)
                    )
                )
                for cut, at in zip(cuts, np.atleast_1d(effective), strict=True)
            ]

        if not (first := self.first_attempt):
            return None
        best = at_cuts(getattr(self, self.method).cuts, self.effective_cut)
        return Retakes(
            self.attempts, self._cut_names, at_cuts(first.cuts, first.effective_cut), best
        )

    def _marginal_tables(self) -> Iterator[Table]:
        def table(name: str, caption: str, names: Sequence[str], *sources: object) -> Table:
            rows = [
                [field.replace("_", " "), *(fixed(getattr(s, field)) for s in sources)]
                for field in names
            ]
            return Table(
                ["", *map(_NAMES.__getitem__, self._methods)], rows, caption=caption, name=name
            )

        scale = self._test.scale
        if len(self.rules) > 1:
            yield table("all-cuts", "All cuts together", _MARGINAL, *self._methods.values())
        for k, (rule, lee) in enumerate(zip(self._cut_names, self.lee.cuts, strict=True)):
            at_cut = (method.cuts[k] for method in self._methods.values())
            cut = fixed(lee.theta_cut) if scale.is_theta else scale.text(lee.theta_cut, 4)
            yield table("cut", f"{rule}; cut {scale.name} = {cut}", _AT_A_CUT, *at_cut)

    def _standard_table(self) -> Table:
        scale = self._test.scale
        columns = map(np.atleast_1d, (self.effective_cut, self.theta_lower, self.theta_upper))
        rows = [
            [rule, fixed(float(effective), scale.places(3)), scale.span(lower, upper, 3)]
            for rule, effective, lower, upper in zip(self._cut_names, *columns, strict=True)
        ]
        header = ["rule", "effective cut, where P(above) is ½", "unreliability interval at 90%"]
        return Table(header, rows, caption=f"As {scale.name}", name="standard")

    def _confusion_table(self) -> Table:
        names = self.levels
        return Table(
            ["", *(f"classified {name}" for name in names)],
            [
                [f"truly {n}", *map(fixed, row)]
                for n, row in zip(names, self.confusion, strict=True)
            ],
            caption=f"Shares of the population, by {_NAMES[self.method]}",
            name="confusion",
        )

    def _conditional_table(self) -> Table:
        scale = self._test.scale
        rows = [
            [
                show(scale.exact_score(points[0].theta)),
                *(fixed(x) for point in points for x in (point.accuracy, point.consistency)),
            ]
            for points in zip(*(x.conditional for x in self._methods.values()), strict=True)
        ]
        header = [f"{name.title()} {x}" for name in self._methods for x in _MARGINAL[:2]]
        return Table(
            [scale.name, *header],
            rows,
            caption=f"At fixed {scale.name}",
            align="r",
            name="conditional-accuracy",
        )

    def _draw(self, ax: Axes) -> None:
        draw_correct(ax, self._test, {name: _NAMES[name] for name in self._methods})
        legend_above(ax)


def _marginal(test: FixedTest, method: str, route: Route) -> tuple[Any, dict[str, Number]]:
    """The confusion table, and the fields of a `CutAccuracy`, which are meant for one cut."""
    if route.digits:
        from irtproof.precise import accuracy as precise

        options = test.precise_options(route)
        exact = precise.accuracy(test.bank, method=method, population=test.population, **options)
        named = {name: np.ravel(getattr(exact, name))[0] for name in _AT_A_CUT}
        named["theta_cut"] = exact.cuts[0]
        return route.shown(exact.confusion), {name: route.shown(named[name]) for name in named}
    figures = population_figures(test.form(method).over(test.population))
    values = figures._asdict() | figures.cuts[0]._asdict()
    named = {name: values[name].value for name in _AT_A_CUT}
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
        **{name: together[name] for name in _MARGINAL},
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
    require_choice("method", method, _NAMES)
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
        for name in dict.fromkeys([method, "lee"]) if test.departures.truth else _NAMES:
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
        **{name: getattr(top, name) for name in (*_MARGINAL, "confusion")},
        **{name: one_or_several(top.cuts, name) for name in ("theta_cut", *_OF_ONE_CUT)},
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
