"""The first screen of a test's report, written once for every kind of test."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from irtproof.board.counts import PEOPLE, Placed, placed_shares, totals, whole_people
from irtproof.board.departing import costliest, supposition
from irtproof.board.words import Words, listing
from irtproof.departures.costs import ERRORS, DepartureCosts
from irtproof.placement import is_default, on_scale
from irtproof.report.blocks import Table
from irtproof.report.digits import NumberText, certainty_words, significant
from irtproof.report.summary import Crowd, Headline, Summary
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.numbers import Number, show
from irtproof_numeric.data.population import Normal, Population
from irtproof_numeric.uncertainty import Value, proportion


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """What a result has found, and its witness has read.

    test, bank: the test in one sentence, and the name of its item bank.
    confusion: shares of the population, as [true level, decision].
    examinees, margin: the size of the sample that they come from, or else their bracket.
    uncertain: the share whose own chance of a right result is below `certainty`; the intervals
        that it comes from may miss some of them, or take in others.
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
    alerts: Sequence[str] = ()
    remark: str = ""

    def summary(self) -> Summary:
        retakes = f" Each person has up to {self.attempts} attempts, and the best one counts."
        return Summary(
            test=self.test + retakes * (self.attempts > 1),
            alerts=self.alerts,
            supposing=self._supposing(self.departures) if self.departures else "",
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
            return ["placed too high", "placed too low"]
        return [f"wrongly {placed}" for placed in reversed(self.words.placed)]

    def _supposing(self, costs: DepartureCosts) -> str:
        high, low = (
            _stated(_people(round(PEOPLE * share.value), share.value), _doubt(share))
            for share in map(costs.as_calibrated.value, ERRORS)
        )
        without = f"Otherwise {high} would be {self._wrong[0]} and {low} {self._wrong[1]}."
        return " ".join(filter(None, [supposition(costs), without, costliest(costs)]))

    @cached_property
    def _shares(self) -> list[Placed]:
        return placed_shares([list(map(float, row)) for row in self.confusion])

    @cached_property
    def counts(self) -> list[Placed]:
        return whole_people(self._shares)

    def _value(self, share: float) -> Value:
        return proportion(share, self.examinees, self.margin)

    def _headline(self, count: float, share: float, label: str, detail: str, kind: str) -> Headline:
        if count <= 1:
            label = re.sub("^are ", "is ", label)
        return Headline(_people(count, share), label, _doubt(self._value(share)), detail, kind)

    def _decisions(self) -> Iterator[Headline]:
        words, counts, shares = self.words, totals(self.counts), totals(self._shares)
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
        bound, count = "about" * self.may_miss_some, _people(round(PEOPLE * share), share)
        if self.may_miss_some and not self.may_take_others:
            bound, count = "at least", f"{math.floor(PEOPLE * share):,}"
        elif self.may_take_others and not self.may_miss_some:
            bound, count = "at most", f"{min(math.ceil(PEOPLE * share), PEOPLE):,}"
        yield Headline(
            count,
            "cannot be classified with confidence",
            _doubt(self.uncertain),
            f"Each has less than a {certainty_words(self.certainty)} chance of the right result."
            " They still get one, and are in the other counts too.",
            "uncertain",
            bound,
        )

    def _crowds(self) -> Iterator[Crowd]:
        """From the lowest level up, so that those who are misplaced stand beside their cut."""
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
            text += f" {opening} {missed + found:,} in {PEOPLE:,} are truly {self.words.truly[1]}."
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
        if self.examinees:
            text = f"The counts come from a simulation of {self.examinees:,} people."
            if widest:
                text += " “Give or take” is its margin of error, which holds 19 times in 20."
        else:
            text = "The counts are calculated, and rounded to whole people."
        if widest and self._several:
            text += f" In the table it is up to {widest:,}."
        if self.departures:
            return text
        return f"{text} They assume that each item behaves exactly as the item bank says."


def _stated(count: str, doubt: str) -> str:
    return f"{count} ({doubt})" if doubt else count


def _people(count: float, share: float) -> str:
    """A rare outcome is not an impossible one."""
    return "<1" if count == 0 and share > 0 else f"{count:,}"


def _reach(share: Value) -> int:
    """In whole people, or 0 if rounding hides it."""
    people = PEOPLE * (2 * share.standard_error if share.standard_error else share.uncertainty)
    return math.ceil(min(people, PEOPLE)) if people >= 0.5 else 0


def _doubt(share: Value) -> str:
    return f"give or take {reach:,}" if (reach := _reach(share)) else ""
