"""A plan of a length or of a short form, in words, tables and figures."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from irtproof.calibration.ranges import (
    CalibrationRanges,
    calibration_blocks,
    calibration_verdicts,
)
from irtproof.departures.costs import DepartureCosts
from irtproof.report.blocks import Axes, Block, Figure, Table, Text, Verdict
from irtproof.report.digits import certainty_words, counted, fixed, percent
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof.scales.figures import interval_figure
from irtproof.scales.fixed_test import FixedTest
from irtproof_numeric.data.numbers import Number, show
from irtproof_numeric.fixed_length.planning import Planner

_DRAWN_LENGTHS = 80
_NEXT_TO_NOBODY = 0.0005  # a share that prints as 0.0%


@dataclass(frozen=True, kw_only=True)
class PlannedForm:
    """A form with the cut score that gives its worse group the highest consistency.

    `cut_score` is on the form's own scoring, and `rule` is what it means under the tie rule.
    `items` names an item once for each time that the form uses it.
    """

    length: int
    items: tuple[str, ...]
    cut_score: int
    rule: str
    theta_lower: float
    theta_upper: float
    consistency_below: float
    consistency_above: float

    def meets(self, consistency: Number) -> bool:
        return min(self.consistency_below, self.consistency_above) >= float(consistency)


@result
class LengthPlan(Result):
    """`length` is the least that reaches the target in both groups, with `cut_score`, or None.

    Scores are whole numbers, so a longer form can do worse. Every length from `steady_length` to
    `max_length` reaches the target, and those in `shortfalls`, past `length`, do not.
    All that is as calibrated. `real` is the chosen form under the `departures`. If that misses
    the target, `sufficient` is a longer one that meets it under them, if a search finds one.
    """

    feasible: bool
    length: int | None
    cut_score: int | None
    steady_length: int | None
    shortfalls: tuple[int, ...]
    max_length: int
    consistency: Number
    theta_cut: float
    forms: tuple[PlannedForm, ...]
    real: PlannedForm | None
    sufficient: PlannedForm | None
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    _test: FixedTest
    _planner: Planner
    _sufficient: FixedTest | None

    _witness = "planning:length"
    _about = (
        "How many items a form needs to classify enough people dependably, on both sides of the"
        " cut."
    )

    @property
    def title(self) -> str:
        return f"Length for a consistency of {certainty_words(self.consistency)}"

    def blocks(self) -> Iterator[Block]:
        chosen = next((form for form in self.forms if form.length == self.length), None)
        yield _as_calibrated(self._verdict(chosen), self._test)
        if self.real and self.departures:
            yield self._real_verdict(self.real, self.departures)
        yield from calibration_verdicts(self)
        yield Figure(
            "Consistency in each true group, by the length of the scale, each length with its best"
            " cut score.",
            self._draw,
            name="consistency-by-length",
        )
        yield _form_table(
            {counted(form.length, "item"): form for form in self.forms}
            | _real_rows(self.real, self.sufficient),
            self._test.scale,
        )
        yield Text(
            "One form of each length was tried, with every cut score. A longer form repeats the"
            " bank's items, and a part of the bank is drawn evenly from its most to its least"
            " informative. Other items need their own cut score, and the best items (plan items)"
            " may reach the target with fewer."
        )
        yield _criterion(self.theta_cut, self._test.scale)
        if chosen:
            yield _confirmation(chosen, self._planner, self._test.scale)
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()

    def _verdict(self, chosen: PlannedForm | None) -> Verdict:
        goal = (
            f"{certainty_words(self.consistency)} of each true group correctly at least"
            f" {certainty_words(self._planner.certainty)} of the time"
        )
        if chosen is None:
            return Verdict(
                f"No form of up to {counted(self.max_length, 'item')} drawn evenly from the bank"
                f" classifies {goal}, with any cut score.",
                ok=False,
            )
        size = len(self._planner.bank)
        form = f"A form of {counted(chosen.length, 'item')} like these"
        if chosen.length == size:
            form = f"The whole bank of {counted(size, 'item')}"
        elif chosen.length < size:
            form = f"A form of {chosen.length:,} of these {size:,} items, named below"
        text = f'{form}, with the rule "{chosen.rule}", classifies {goal}.'
        if self.shortfalls:
            listed = ", ".join(map(str, self.shortfalls[:5])) + ", ..." * (len(self.shortfalls) > 5)
            text += f" Some longer forms do not, with any cut score ({listed} items)."
        if self.steady_length and self.steady_length < self.max_length:
            text += (
                f" Every length from {self.steady_length:,} to {self.max_length:,} does, each with"
                " its own cut score."
            )
        return Verdict(text)

    def _real_verdict(self, real: PlannedForm, costs: DepartureCosts) -> Verdict:
        text = _real_words(real, costs, self._planner.certainty)
        if real.meets(self.consistency):
            return Verdict(f"{text} It still meets the target.", ok=True)
        remedy = f"No longer form that was tried, up to {self.max_length:,} items, meets it."
        if longer := self.sufficient:
            remedy = (
                f"A form of {longer.length:,} items meets it, with the rule that the bank gives it:"
                f' "{longer.rule}".'
            )
        return Verdict(f"{text} It misses the target. {remedy}", ok=False)

    def _draw(self, ax: Axes) -> None:
        longest = min(self.max_length, 5 * (self.steady_length or self.max_length) // 4 + 5)
        lengths = np.unique(np.linspace(1, longest, _DRAWN_LENGTHS).astype(int))
        order = self._planner.typical_order(longest)
        intervals = [self._planner.form(order[:length]).interval for length in lengths]
        ax.plot(
            lengths, [each.consistency_below for each in intervals], label="truly below the cut"
        )
        ax.plot(
            lengths, [each.consistency_above for each in intervals], label="truly above the cut"
        )
        ax.axhline(float(self.consistency), color="black", linestyle=":", label="target")
        ax.set(xlabel="items", ylabel="consistency", ylim=(0, 1))
        legend_above(ax)


@result
class ItemPlan(Result):
    """The form and cut score whose worse group has the highest consistency that was found.

    With `exhaustive`, no form of this length, with any cut score, does better by more than 1e-9.
    All that is as calibrated. `real` is the best form under the `departures`.
    """

    items: tuple[str, ...]
    cut_score: int
    exhaustive: bool
    theta_cut: float
    best: PlannedForm
    most_informative: PlannedForm
    real: PlannedForm | None
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    _test: FixedTest
    _kept: FixedTest
    _planner: Planner

    _witness = "planning:items"
    _about = (
        "Which items to keep in a short form, to classify people dependably on both sides of the"
        " cut."
    )

    @property
    def title(self) -> str:
        return f"A form of {counted(len(self.items), 'item')}"

    def blocks(self) -> Iterator[Block]:
        best, certainty = self.best, self._planner.certainty
        sides = best.consistency_below, best.consistency_above
        verdict = hopeless("Every form that was tried", sides, certainty) or Verdict(
            f'Keep {", ".join(self.items)}, with the rule "{best.rule}". It classifies'
            f" {share_words(sides, certainty)}."
        )
        yield _as_calibrated(verdict, self._test)
        if self.real and self.departures:
            yield Verdict(_real_words(self.real, self.departures, certainty))
        yield from calibration_verdicts(self)
        shown = self.real or best
        yield interval_figure(self._kept, [(shown.theta_lower, shown.theta_upper)], certainty)
        scale = self._kept.scale
        yield _form_table(
            {"best found": best, "most informative": self.most_informative} | _real_rows(self.real),
            scale,
        )
        yield Text(
            "Every form of this length was tried, with every cut score."
            if self.exhaustive
            else "The search is a heuristic, and a better form may exist: from several sets of"
            " items that are informative at the cut, it swaps one at a time while that helps."
            " Each form was tried with every cut score."
        )
        yield _criterion(self.theta_cut, scale)
        yield _confirmation(best, self._planner, scale)
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()


def _as_calibrated(verdict: Verdict, test: FixedTest) -> Verdict:
    if test.departures.truth is None and test.calibration is None:
        return verdict
    return Verdict(f"As calibrated: {verdict.text[0].lower()}{verdict.text[1:]}", verdict.ok)


def _real_words(real: PlannedForm, costs: DepartureCosts, certainty: Number) -> str:
    shares = share_words((real.consistency_below, real.consistency_above), certainty)
    return f"Under {costs._departures}, that form classifies {shares}; {costs.errors}."


def _real_rows(*forms: PlannedForm | None) -> dict[str, PlannedForm]:
    return {f"{counted(form.length, 'item')}, under departures": form for form in forms if form}


def share_words(sides: tuple[float, float], certainty: Number) -> str:
    return (
        f"{percent(sides[0])} of those truly below the cut and {percent(sides[1])} of those truly"
        f" above correctly at least {certainty_words(certainty)} of the time"
    )


def hopeless(subject: str, sides: tuple[float, float], certainty: Number) -> Verdict | None:
    """The verdict where even the best rule, with these consistencies, is none to recommend."""
    if min(sides) >= _NEXT_TO_NOBODY:
        return None
    return Verdict(
        f"{subject}, with any cut score, leaves one true group with next to nobody who is"
        f" classified correctly at least {certainty_words(certainty)} of the time.",
        ok=False,
    )


def _criterion(theta: float, scale: ReportingScale) -> Text:
    return Text(
        f"The true groups divide at {scale.name} = {scale.text(theta, 4)} for every form. A form's"
        " cut score is the one with the highest consistency in the group that fares worse. Another"
        " may be right more often overall; plan cuts compares them."
    )


def _confirmation(form: PlannedForm, planner: Planner, scale: ReportingScale) -> Text:
    copies = form.length // len(planner.bank)
    # With spaces, a long list wraps between its names.
    rest = ", ".join(name for name, uses in Counter(form.items).items() if uses > copies)
    cut = show(scale.exact_score(planner.theta))
    options = ["--cut", cut, "--cut-score", str(form.cut_score)]
    bank = "the same bank"
    if form.length < len(planner.bank):
        options = ["--items", rest, *options]
    elif form.length > len(planner.bank):
        more = f" and one more of {rest}" if rest else ""
        bank = f"a bank with {copies:,} of each item{more}, each under a name of its own"
    return Text(
        f"To confirm the form of {counted(form.length, 'item')}, run interval on {bank}, with the"
        f" conventions below and {shlex.join(options)}"
    )


def _form_table(forms: Mapping[str, PlannedForm], scale: ReportingScale) -> Table:
    rows = [
        [
            name,
            form.rule,
            scale.span(form.theta_lower, form.theta_upper, 3),
            fixed(form.consistency_below),
            fixed(form.consistency_above),
        ]
        for name, form in forms.items()
    ]
    header = ["form", "rule", f"interval on {scale.name}", "consistency below", "consistency above"]
    return Table(header, rows, align="ll", name="forms")
