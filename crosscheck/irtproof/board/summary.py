"""The first screen of a test's report, written once for every kind of test."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from irtproof.board.counts import PEOPLE, Placed, placed_shares, totals, whole_people
from irtproof.board.departing import costliest, supposition
from irtproof.board.words import Words
from irtproof.calibration.ranges import CalibrationRanges
from irtproof.departures.costs import ERRORS, DepartureCosts
from irtproof.levels import error_words
from irtproof.placement import is_default, on_scale
from irtproof.report.blocks import Table
from irtproof.report.digits import NumberText, certainty_words, listing, significant
from irtproof.report.summary import Crowd, Headline, Summary
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.numbers import Number, show
from irtproof_numeric.data.population import Normal, Population
from irtproof_numeric.uncertainty import Value, proportion

_FIGURES = {"too_high": "wrongly_passed", "too_low": "wrongly_failed"}
IF_EXACT = "if the items’ statistics were exact"


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """What a result has found, and its witness has read.

    test, bank: the test in one sentence, and the name of its item bank.
    confusion: shares of the population, as [true level, decision].
    examinees, margin: the size of the sample that they come from, or else their bracket.
    uncertain: the share whose own chance of a right result is below `certainty`; the intervals
        that it comes from may miss some of them, or take in others.
    ranges: with calibration error the counts are the expected real ones, unless there are
        `departures`, which the ranges leave out.
    """

    test: str
    bank: str
    words: Words
    levels: Sequence[str]
    theta_cuts: Sequence[Number]
    confusion: Sequence[Sequence[float]]
    uncertain: Value | None
    certainty: Number
    population: Population
    scale: ReportingScale
    may_miss_some: bool = False
    may_take_others: bool = False
    examinees: int = 0
    margin: float = 0
    attempts: int = 1
    departures: DepartureCosts | None = None
    ranges: CalibrationRanges | None = None
    alerts: Sequence[str] = ()
    remark: str = ""

    def summary(self) -> Summary:
        retakes = f" Each person has up to {self.attempts} attempts, and the best one counts."
        return Summary(
            test=self.test + retakes * (self.attempts > 1),
            alerts=self.alerts,
            supposing=" ".join(filter(None, [self._supposing(), self._allowing()])),
            heading=f"Of every {PEOPLE:,} people tested",
            headlines=[*self._decisions(), *self._confidence()],
            crowds=list(self._crowds()),
            table=self._table(),
            shows_table=self._several,
            remark=self.remark,
            notes={
                "Which people": self._people(),
                "“Truly”": self._truth(),
                "How sure": self._precision(),
                "Item bank": PurePath(self.bank).name,
            },
        )

    def errors(self) -> str:
        """As a clause, to set another design beside this one."""
        _, *wrong = self._decisions()
        pairs = zip(wrong, self._wrong, strict=True)
        return listing([f"{_stated(line.people, line.doubt)} {words}" for line, words in pairs])

    @property
    def _several(self) -> bool:
        return len(self.levels) > 2

    @property
    def _wrong(self) -> list[str]:
        if self._several:
            return [*error_words(len(self.theta_cuts)).values()]
        return [f"wrongly {placed}" for placed in reversed(self.words.placed)]

    @property
    def _expected(self) -> CalibrationRanges | None:
        return None if self.departures else self.ranges

    def _allowing(self) -> str:
        if not (ranges := self.ranges):
            return ""
        opening = "The items’ statistics are themselves estimates."
        if self.departures:
            high, low = (_stated(_near(ranges[x].mean), _likely(ranges, x)) for x in ERRORS)
            return (
                f"{opening} The counts leave that out; with it alone, expect {high}"
                f" {self._wrong[0]} and {low} {self._wrong[1]}."
            )
        high, low = (_near(ranges[name].as_calibrated) for name in ERRORS)
        if self._several:  # the table has them too
            high, _, low = map(_people, totals(self.counts), totals(self._shares))
        return (
            f"{opening} The counts below allow for that. If the statistics were exact,"
            f" {high} would be {self._wrong[0]} and {low} {self._wrong[1]}."
        )

    def _supposing(self) -> str:
        if not (costs := self.departures):
            return ""
        high, low = (
            _stated(_near(share.value), _doubt(share))
            for share in map(costs.as_calibrated.value, ERRORS)
        )
        without = f"Otherwise {high} would be {self._wrong[0]} and {low} {self._wrong[1]}."
        return " ".join(filter(None, [supposition(costs), without, costliest(costs)]))

    @cached_property
    def _shares(self) -> list[Placed]:
        """By level. With several cuts, the expected errors are known only in all."""
        confusion = [list(map(float, row)) for row in self.confusion]
        if self._expected and not self._several:
            below, above = map(sum, confusion)
            high, low = (self._expected[name].mean for name in ERRORS)
            high, low = min(high, below), min(low, above)
            confusion = [[below - high, high], [low, above - low]]
        return placed_shares(confusion)

    @cached_property
    def _overall(self) -> tuple[Placed, Placed]:
        """The counts and the shares of all levels together."""
        if not (self._expected and self._several):
            return totals(self.counts), totals(self._shares)
        high, low = (self._expected[name].mean for name in ERRORS)
        shares = Placed(high, 1 - high - low, low)
        return whole_people([shares])[0], shares

    @cached_property
    def counts(self) -> list[Placed]:
        return whole_people(self._shares)

    def _value(self, share: float) -> Value:
        return proportion(share, self.examinees, self.margin)

    def _headline(self, count: float, share: float, label: str, detail: str, kind: str) -> Headline:
        if count <= 1 and share:
            label = re.sub("^are ", "is ", label)
        name = _FIGURES.get(kind) or ("accuracy" if self._several else "pass_rate")
        doubt = _likely(self._expected, name) if self._expected else _doubt(self._value(share))
        return Headline(_people(count, share), label, doubt, detail, kind)

    def _decisions(self) -> Iterator[Headline]:
        words, (counts, shares) = self.words, self._overall
        if self._several:
            right = "are placed at their true level"
            yield self._headline(counts.rightly, shares.rightly, right, "", "right")
            truly = ["at a lower level", "at a higher level"]
        else:
            below, above = map(sum, self.counts)
            rest = f"The other {below:,} {words.outcomes[0]}." * (below > 1)
            yield self._headline(above, sum(self._shares[1]), words.outcomes[1], rest, "right")
            truly = list(words.truly)
        for k, kind in enumerate(("too_high", "too_low")):
            count, share = getattr(counts, kind), getattr(shares, kind)
            detail = f"They are truly {truly[k]}."
            yield self._headline(count, share, f"are {self._wrong[k]}", detail, kind)

    def _confidence(self) -> Iterator[Headline]:
        if self.uncertain is None:
            return
        share = self.uncertain.value
        bound, count = "about" * self.may_miss_some, _near(share)
        if self.may_miss_some and not self.may_take_others:
            bound, count = "at least", f"{math.floor(PEOPLE * share):,}"
        elif self.may_take_others and not self.may_miss_some:
            bound, count = "at most", f"{min(math.ceil(PEOPLE * share), PEOPLE):,}"
        yield Headline(
            count,
            "cannot be classified with confidence",
            ", ".join(filter(None, [_doubt(self.uncertain), IF_EXACT * bool(self._expected)])),
            f"Each one’s chance of the right result is less than {certainty_words(self.certainty)}."
            " They still get one, and are in the other counts too.",
            "uncertain",
            bound,
        )

    def _crowds(self) -> Iterator[Crowd]:
        """From the lowest level up, so that those who are misplaced stand beside their cut."""
        if self._expected and self._several:
            for kind, count in zip(("too_high", "right", "too_low"), self._overall[0], strict=True):
                yield Crowd(int(count), "placed at their true level" * (kind == "right"), kind)
            return
        for k, (counts, placed) in enumerate(zip(self.counts, self.words.placed, strict=True)):
            wrong = [f"wrongly {placed}"] * 2 if not self._several else ["", ""]
            shade = k / (len(self.levels) - 1)
            if k:
                yield Crowd(int(counts.too_high), wrong[0], "too_high")
            yield Crowd(int(counts.rightly), f"rightly {placed}", "right", shade)
            if k + 1 < len(self.levels):
                yield Crowd(int(counts.too_low), wrong[1], "too_low")

    def _table(self) -> Table:
        def cell(count: float, share: float) -> str:
            error = self._value(share).standard_error
            return NumberText(f"{count:,}", PEOPLE * share, standard_error=error and PEOPLE * error)

        def cells(counts: Placed, shares: Placed) -> list[str]:
            lower, rightly, higher = map(cell, counts, shares)
            return [cell(sum(counts), sum(shares)), rightly, lower, higher]

        names = [*self.levels, "All"]
        counts, shares = ([*each, totals(each)] for each in (self.counts, self._shares))
        rows = [[x, *cells(*row)] for x, *row in zip(names, counts, shares, strict=True)]
        rows[0][3] = rows[-2][4] = ""  # there is no level beyond the ends
        caption = f"Of every {PEOPLE:,} people, from the lowest level up"
        caption += f", {IF_EXACT}" * bool(self._expected and self._several)
        header = ["Level given", "People", "Truly at it", "Truly lower", "Truly higher"]
        return Table(header, rows, caption=caption, name="per-thousand")

    def _people(self) -> str:
        line = self.words.line
        cuts = listing([significant(self.scale.score(float(cut)), 3) for cut in self.theta_cuts])
        where = f"the {line}s are {cuts}" if self._several else f"the {line} is {cuts}"
        stated = on_scale(self.scale, self.population)
        measure = "the model’s own scale" if self.scale.is_theta else "the reporting scale"
        shape = "the distribution that was supplied"
        if isinstance(stated, Normal):
            shape = (
                f"a bell curve with mean {show(stated.mean)} and standard deviation"
                f" {show(stated.sd)} on {measure}, where {where}"
            )
        default = " (the default, as none was given)" * (
            isinstance(stated, Normal) and is_default(self.population)
        )
        text = (
            f"Not a count of real people, but an assumed population{default}. It follows {shape}."
        )
        if not self._several:
            (_, _, missed), (_, found, _) = self.counts
            opening = "In the simulation," if self.examinees else "About"
            truly = f"{opening} {missed + found:,}" if missed + found else "Fewer than 1"
            text += f" {truly} in {PEOPLE:,} are truly {self.words.truly[1]}."
        return f"{text} Another population would give other counts."

    def _truth(self) -> str:
        lines = f"{self.words.line}s are" if self._several else f"{self.words.line} is"
        return (
            "Where a person would stand if this test measured without any error. That is not an"
            " outside fact, such as a diagnosis or later success: this report does not ask whether"
            f" the test measures the right thing, or whether the {lines} well set."
        )

    def _precision(self) -> str:
        shares = [x for row in self._shares for x in (*row, sum(row))]
        widest = max(_reach(self._value(share)) for share in shares)
        how = f"come from a simulated sample of {self.examinees:,}" if self.examinees else ""
        text = f"The counts {how or 'are calculated, and rounded to whole people'}."
        if widest and self.examinees:
            text += " “Give or take” is its margin of error, which holds 19 times in 20."
        if widest and self._several:
            text += f" In the table it is up to {widest:,}."
        if ranges := self._expected:
            error = max(ranges[name].mean_error for name in ("accuracy", *ERRORS))
            if not self._several:
                error = max(error, self._value(sum(self._shares[1])).standard_error or 0)
            doubt = _doubt(Value(0, error))
            text += f" They are averages over {len(ranges.basis.truths):,} plausible sets of item"
            text += f" statistics{f', {doubt}' * bool(doubt)}."
        if self.ranges:
            text += " A “likely” range holds the real count 9 times in 10, if the model fits."
        elif not self.departures:
            text += (
                " They take the items’ statistics as exact. If those are estimates, the real counts"
                " will differ."
            )
        return text


def _stated(count: str, doubt: str) -> str:
    return f"{count} ({doubt})" if doubt else count


def _people(count: float, share: float) -> str:
    """A rare outcome is not an impossible one."""
    return "<1" if count == 0 and share > 0 else f"{count:,}"


def _near(share: float) -> str:
    return _people(round(PEOPLE * share), share)


def _likely(ranges: CalibrationRanges, name: str) -> str:
    """With any simulation's error, and rounded outwards."""
    if name not in ranges:
        return "as a best estimate"
    low, high = (PEOPLE * min(max(end, 0), 1) for end in ranges.with_noise(name))
    return f"likely {math.floor(low):,} to {math.ceil(high):,}"


def _reach(share: Value) -> int:
    """In whole people, or 0 if rounding hides it."""
    people = PEOPLE * (2 * share.standard_error if share.standard_error else share.uncertainty)
    return math.ceil(min(people, PEOPLE)) if people >= 0.5 else 0


def _doubt(share: Value) -> str:
    if (reach := _reach(share)) == PEOPLE:
        return "with an unknown margin"
    return f"give or take {reach:,}" if reach else ""
