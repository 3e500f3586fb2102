"""How many people a calibration needs."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

from irtproof import defaults
from irtproof.auditing.calibration import sequential_ranges
from irtproof.auditing.designs import as_design, design_conventions, examinee_population
from irtproof.auditing.measuring import measure_performance
from irtproof.auditing.rates import has_indifference_region
from irtproof.calibration.asked import calibration_conventions, split_calibration
from irtproof.calibration.ranges import CalibrationRanges
from irtproof.departures.costs import ERRORS
from irtproof.placement import population_words
from irtproof.report.blocks import Axes, Block, Figure, Table, Text, Verdict
from irtproof.report.digits import counted, fixed, span
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import LEAST_SAMPLE, Calibration
from irtproof_numeric.data.design import Design, DesignKeywords
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Number, NumberLike, as_probability, show
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.characteristic import Computation, Simulation

_STEPS = (100, 125, 150, 200, 250, 300, 400, 500, 600, 800)
SIZES = (LEAST_SAMPLE, 60, 80, *(x * 10**k for k in range(4) for x in _STEPS), 10**6)
RATES = {"nominal": ("false_pass", "false_fail"), "population": ERRORS}
_WORDS: dict[tuple[str, ...], str] = {
    RATES["nominal"]: "the false-pass and false-fail rates",
    RATES["population"]: "the shares of the population who are wrongly passed and wrongly failed",
}
_FIRST_TRIED = 1_000
_DESCRIBING = ("population", "form_length", "anchored", "shrinkage", "count", "seed")


@dataclass(frozen=True, kw_only=True)
class TriedSample:
    """`distance` is the furthest that an error rate's 90% range lies from its calibrated value."""

    calibration_n: int
    distance: float
    _ranges: CalibrationRanges


@result
class CalibrationPlan(Result):
    """`calibration_n` is the least of some round sizes that keeps the `rates` within the margin.

    It is None if a million people for each item would not. `with_calibration_error` is for that
    size, or else for a million.
    """

    feasible: bool
    calibration_n: int | None
    margin: Number
    rates: tuple[str, ...]
    tried: tuple[TriedSample, ...]
    with_calibration_error: CalibrationRanges
    _design: Design

    _witness = "calibration:plan"

    @property
    def title(self) -> str:
        return f"Calibration sample for a margin of {show(self.margin)}"

    def blocks(self) -> Iterator[Block]:
        yield self._verdict()
        caption = "How far the real error rates may lie from the calibrated ones, by sample size."
        yield Figure(caption, self._draw, name="distance-by-sample")
        yield self._table()
        yield Text(
            "The bank stands for the estimates that each calibration would give. The sizes"
            " tried are about a quarter apart, and the draws' Monte Carlo error can move the answer"
            " by one or two of them; --calibration-draws narrows that."
        )
        yield from self.with_calibration_error.blocks()

    def _verdict(self) -> Verdict:
        goal = (
            f"the 90% ranges of {_WORDS[self.rates]} within {show(self.margin)} of their values as"
            " calibrated"
        )
        test = self._test_words()
        if self.calibration_n is None:
            most = f"{SIZES[-1]:,}"
            return Verdict(f"Not even {most} people for each item keep {goal}. {test}", ok=False)
        fewer = [each.calibration_n for each in self.tried if each.distance > self.margin]
        rest = f"; {max(fewer):,} do not." if fewer else ". No smaller sample was tried."
        return Verdict(f"{self.calibration_n:,} people for each item keep {goal}{rest} {test}")

    def _test_words(self) -> str:
        rule, least, most = self._design.rule, self._design.min_items, self._design.max_items
        if least == most:
            return f"This is for the {rule.name} rule on {counted(most, 'item')}."
        return (
            f"This is for the {rule.name} rule, which stops after {least:,} to {most:,} items;"
            " for a fixed form, give --cut-score and no --rule."
        )

    def _table(self) -> Table:
        rows, ranges = [], self.with_calibration_error
        for tried in self.tried:
            figures = (tried._ranges[name] for name in self.rates)
            spans = (span(x.low, x.high) for x in figures)
            rows.append([f"{tried.calibration_n:,}", *spans, fixed(tried.distance)])
        given = " and ".join(fixed(ranges[name].as_calibrated) for name in self.rates)
        return Table(
            ["People for each item", *map(ranges.label, self.rates), "Greatest distance"],
            rows,
            caption=f"90% ranges, against {given} as calibrated",
            align="r",
            name="sample-sizes",
        )

    def _draw(self, ax: Axes) -> None:
        sizes, distances = zip(*((x.calibration_n, x.distance) for x in self.tried), strict=True)
        ax.plot(sizes, distances, marker="o", label="furthest end of a 90% range")
        ax.axhline(float(self.margin), color="black", linestyle=":", label="margin")
        ax.set(xlabel="people for each item", ylabel="distance", ylim=(0, None))
        legend_above(ax)


def plan_calibration(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str | None = None,
    *,
    margin: NumberLike = defaults.CALIBRATION_MARGIN,
    rates: str | None = None,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    lowest_score: int = 0,
    attempts: int = 1,
    seed: int = 0,
    calibration: dict[str, Any] | None = None,
    **options: Unpack[DesignKeywords],
) -> CalibrationPlan:
    """How many people must answer each item, for a test's real error rates to be near its own.

    rule, options: as for `audit`. With a `cut_score` the default is the fixed form's summed score.
    margin: how far from its value as calibrated each rate's 90% range may reach.
    rates: "nominal", the rates at θ₁ and θ₂; or "population", the shares wrongly passed and
        failed. By default the first, if the rule promises them.
    calibration: fields of a `Calibration` other than its source, such as `form_length`.
    """
    reporting, reach = as_scale(scale), as_probability("the margin", margin)
    if rule is None:
        rule = "score" if options.get("cut_score") not in (None, ()) else "sprt"
        if rule == "score" and options.get("min_items") is None:
            options["min_items"] = len(bank)  # a fixed form does not stop early
    design = as_design(bank, rule, reporting, lowest_score, **options)
    population = examinee_population(bank, design, reporting, population)
    rates = rates or ("nominal" if design.rule.promises else "population")
    require_choice("rates", rates, RATES)
    if rates == "nominal" and not has_indifference_region(design.rule):
        raise InputError("this test has no θ₁ and θ₂; give --delta, or --rates population")
    for name in calibration or ():
        require_choice("a field of the calibration", name, _DESCRIBING)
    asked = Calibration(n=_FIRST_TRIED, **calibration or {})
    described, _ = split_calibration(bank, {"calibration": asked})
    assert described
    sizes = {"examinees": defaults.AUDIT_EXAMINEES, "per_point": defaults.AUDIT_PER_POINT}
    sample = Simulation(bank, design, attempts=attempts, seed=seed, **sizes)  # type: ignore[arg-type]
    test = sample.by_method("auto", population, defaults.AUDIT_TOLERANCE)
    setting = test, population, reporting, defaults.CERTAINTY
    performance = measure_performance(*setting)

    def trial(n: int) -> TriedSample:
        ranges = sequential_ranges(*setting, performance, replace(described, n=n))
        assert ranges
        figures = (ranges[name] for name in RATES[rates])
        distance = max(max(x.high - x.as_calibrated, x.as_calibrated - x.low) for x in figures)
        return TriedSample(calibration_n=n, distance=distance, _ranges=ranges)

    # SIZES[short] is too few and SIZES[enough] will do. A distance falls about as 1/√n.
    tried, short, enough, k = {}, -1, len(SIZES), SIZES.index(_FIRST_TRIED)
    while enough - short > 1:
        tried[k] = last = trial(SIZES[k])
        short, enough = (short, k) if last.distance <= reach else (k, enough)
        guess = bisect_left(SIZES, SIZES[k] * (last.distance / float(reach)) ** 2)
        k = min(max(guess, short + 1), enough - 1)
    stated = calibration_conventions(bank, described)
    return CalibrationPlan(
        feasible=enough in tried,
        calibration_n=SIZES[enough] if enough in tried else None,
        margin=reach,
        rates=RATES[rates],
        tried=tuple(tried[k] for k in sorted(tried)),
        with_calibration_error=tried[min(enough, len(SIZES) - 1)]._ranges,
        _design=design,
        bank=bank,
        conventions=design_conventions(bank, design, reporting)
        | {"population": population_words(reporting, population)}
        | ({"attempts": attempts} if attempts > 1 else {})
        | ({} if isinstance(test, Computation) else sizes | {"seed": seed})
        | {name: value for name, value in stated.items() if name != "calibration"},
    )
