"""The loop that gives a test, in simulation and in replay alike.

A group of examinees takes the test side by side, a span of items at a time: a selector chooses,
the examinees answer, the statistic takes the answers in, and each design's bounds judge it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.sequential.bounds import TIE, curtailment_bounds
from irtproof_numeric.sequential.engine import LONGEST_SPAN, Engine
from irtproof_numeric.sequential.examinees import Examinees
from irtproof_numeric.sequential.procedure import Update
from irtproof_numeric.sequential.response_tables import Answers, Patterns, aligned
from irtproof_numeric.sequential.rules.estimated import OfEstimate
from irtproof_numeric.sequential.users_rule import UsersStatistic
from irtproof_numeric.sequential.verdicts import (
    DOUBT,
    GO_ON,
    UNSETTLED,
    Outcomes,
    Verdicts,
    extend_runs,
    follow_outcomes,
    judge,
)
from irtproof_numeric.sequential.walks import ByEstimator, Walk

_CLEAR = 0.05


class _Span(NamedTuple):
    """The steps after the first `taken`, for the examinees in `rows`, as [step, cut, row]."""

    taken: int
    rows: Integers
    low: Floats
    high: Floats
    curtailing_ratio: Floats | None

    def from_step(self, step: int) -> "_Span":
        skip, ratio = max(0, step - self.taken), self.curtailing_ratio
        ratio = None if ratio is None else ratio[skip:]
        return _Span(self.taken + skip, self.rows, self.low[skip:], self.high[skip:], ratio)


class Administration:
    """One group takes the test. `outcomes` is by design. Without `stop`, all take every item.

    `longest` is the number of items that each examinee could take. To keep the verdicts of a single
    design, pass `record`, [examinee, step].
    """

    def __init__(
        self,
        engine: Engine,
        examinees: Examinees,
        *,
        stop: bool = True,
        record: Verdicts | None = None,
    ) -> None:
        self._engine, self._examinees, self._stop = engine, examinees, stop
        count = len(examinees.keys)
        self._answered = engine.record(count)
        self.selector = engine.selector(examinees, self._answered)
        self.longest = self.selector.longest(count)
        self._soonest_forced = int(
            self.longest.min(where=self.longest > 0, initial=engine.max_items)
        )
        self._is_guarded = np.full(count, engine.designs[0].guards_extremes)
        if (unanswered := examinees.unanswered) is not None:
            self._is_guarded |= unanswered.any(axis=1)
        self._extreme_runs = np.zeros((2, count), np.int64)
        self._decisions = np.full((len(engine.designs), count), GO_ON, np.int8)
        self.outcomes = [
            Outcomes(decision, np.zeros(count, np.int64), np.zeros(count, bool))
            for decision in self._decisions
        ]
        if engine.curtailing_ratio:
            ahead = engine.selector(examinees).choose(np.arange(count), 0, engine.max_items)
            bank = engine.tables.bank
            self._curtailment = [curtailment_bounds(bank, each, ahead) for each in engine.designs]
        for span in self._spans():
            for index, design in enumerate(engine.designs):
                if stop and span.taken + 1 >= engine.like_first_from[index]:
                    follow_outcomes(span.rows, self.outcomes[0], self.outcomes[index])
                    continue
                own = span.from_step(min(design.min_items, self._soonest_forced) - 1)
                if len(own.low):
                    verdicts = self._judge(index, own)
                    if record is not None:
                        record[own.rows, own.taken : own.taken + len(verdicts)] = verdicts.T

    def final_estimates(self, index: int = 0) -> Floats:
        """As [θ or standard error, examinee], by the design's estimator, where each test ended."""
        length = self.outcomes[index].length
        if isinstance(self.selector, ByEstimator):
            return self.selector.estimates[:, length - 1, np.arange(len(length))]
        return self._engine.estimator.final(self.patterns(np.arange(len(length)), length))

    def _spans(self) -> Iterator[_Span]:
        engine, count, cuts = self._engine, len(self.longest), len(self._engine.rule.cuts)
        # A selector that follows the design's estimate has all that a statistic of it needs.
        is_known = isinstance(self.selector, ByEstimator) and isinstance(
            engine.statistic, OfEstimate
        )
        states = aligned(engine.statistic.initial, 0 if is_known else count)
        ratios, is_guarding = np.zeros((count, 1)), bool(self._is_guarded.any())
        # One allocation serves every span: fresh pages cost more than the arithmetic on them.
        memory = np.empty(2 * LONGEST_SPAN * cuts * count)
        soonest_end = min(self._soonest_forced, *(each.min_items for each in engine.designs))
        # An examinee goes on until the last of the designs has stopped.
        all_may_end = min(self._soonest_forced, max(each.min_items for each in engine.designs))
        rows, start = np.flatnonzero(self.longest), 0
        while len(rows) and start < engine.max_items:
            end = engine.span_end(start, all_may_end)
            answers = self._give(rows, start, end)
            if is_guarding:
                is_extreme, runs = engine.tables.is_extreme, self._extreme_runs
                is_guarding = extend_runs(is_extreme, self._is_guarded, rows, answers, start, runs)
            shape = (2, end - start, cuts, len(rows))
            room = memory[: math.prod(shape)].reshape(shape)
            early, ratio = max(0, soonest_end - 1 - start), None
            if self._answered:
                self._answered.answers[start:end, rows] = answers
            if isinstance(engine.statistic, UsersStatistic):
                assert self._answered
                low = high = room[0]
                engine.statistic.fill(self._answered, rows, start + early, low[early:])
            elif isinstance(self.selector, ByEstimator) and isinstance(
                engine.statistic, OfEstimate
            ):
                low, high = room
                estimates = self.selector.estimates[:, start + early : end].take(rows, axis=2)
                engine.statistic.bracket(estimates, low[early:], high[early:])
            else:
                low, high = engine.statistic.extend(
                    Update(states, rows, answers, room[0], room[1], min(early, end - start))
                )
            if curtailing := engine.curtailing_ratio:
                update = Update(ratios, rows, answers, *np.empty(shape))
                ratio = curtailing.extend(update)[0][early:]
            if end >= soonest_end:
                yield _Span(start + early, rows, low[early:], high[early:], ratio)
            if self._stop:
                rows = rows.compress(self._decisions.take(rows, axis=1).min(axis=0) == GO_ON)
            elif self._answered:
                rows = rows.compress(self.longest[rows] > end)
            start = end

    def _give(self, rows: Integers, start: int, end: int) -> Answers:
        if isinstance(self.selector, Walk):
            self.selector.walk(rows, start, end)
            return self.selector.answers[start:end].take(rows, axis=1)
        items = self.selector.choose(rows, start, end)
        return self._examinees.answer(self._engine.tables, rows, items)

    def _judge(self, index: int, span: _Span) -> Verdicts:
        lower, upper, _ = self._engine.bounds[index]
        taken, rows, low, high, _ = span
        outcomes, curtailed = self.outcomes[index], self._curtailed(index, span)
        verdicts = curtailed.copy()
        examinees = rows, self.longest, self._extreme_runs
        while judge(low, high, lower, upper, taken, *examinees, self._stop, verdicts, outcomes):
            step, at = _cells(verdicts, DOUBT)
            self._narrow(span, step, at)
            verdicts[step, at] = curtailed[step, at]
        if taken + len(verdicts) >= self._soonest_forced and UNSETTLED in verdicts:
            step, at = _cells(verdicts, UNSETTLED)
            verdicts[step, at] = categories = self._forced_categories(index, span, step, at)
            undecided = outcomes.decision[rows[at]] == UNSETTLED
            ended = rows[at[undecided]]
            outcomes.decision[ended], outcomes.forced[ended] = categories[undecided], True
        return verdicts

    def _curtailed(self, index: int, span: _Span) -> Verdicts:
        verdicts = np.full((len(span.low), len(span.rows)), GO_ON, np.int8)
        if span.curtailing_ratio is not None:
            ratio = span.curtailing_ratio[:, 0]
            steps = slice(span.taken, span.taken + len(verdicts))
            fail_below, pass_from = (
                bound[steps] if bound.shape[1] == 1 else bound[steps, span.rows]
                for bound in self._curtailment[index]
            )
            verdicts[ratio < fail_below - TIE] = 0
            verdicts[ratio >= pass_from - TIE] = 1
        return verdicts

    def _narrow(self, span: _Span, step: Integers, at: Integers) -> None:
        """Replace the brackets at these steps by the statistic itself."""
        exact = self._engine.statistic.exact(self._patterns(span, step, at))
        if np.isnan(exact).any():  # it would stay in doubt for ever
            raise FloatingPointError("a test statistic is not a number")
        span.low[step, :, at] = span.high[step, :, at] = exact

    def _forced_categories(self, index: int, span: _Span, step: Integers, at: Integers) -> Integers:
        engine = self._engine
        lower, upper, threshold = engine.bounds[index]
        by_estimate = engine.designs[index].forced == "estimate"
        if not by_estimate:
            surely, maybe = (side[step, :, at] >= threshold - TIE for side in (span.low, span.high))
            if (unclear := (surely != maybe).any(axis=1)).any():
                self._narrow(span, step[unclear], at[unclear])
        low, high = span.low[step, :, at], span.high[step, :, at]
        leans_above, asked = low >= threshold - TIE, np.full(len(at), by_estimate)
        if overrules := engine.forced_by_estimate:
            # Such a statistic has the sign of θ̂ − cut, so well past 0 the two lean the same way.
            agree = (low > max(threshold, 0) + _CLEAR) | (high < min(threshold, 0) - _CLEAR)
            asked[:] = ~agree.all(axis=1)
        if len(which := np.flatnonzero(asked)):
            estimate = engine.estimate(self._patterns(span, step[which], at[which]))
            is_above = estimate[:, None] >= np.array(engine.rule.cuts, float) - TIE
            if overrules and not by_estimate:
                overruled = overrules(engine.rule, estimate, threshold)
                which, is_above = which[overruled], is_above[overruled]
            leans_above[which] = is_above
        above = low >= upper[span.taken + step, None] - TIE
        below = high <= lower[span.taken + step, None] + TIE
        categories = (above | (leans_above & ~below)).sum(axis=1)
        all_lowest, all_highest = span.taken + step < self._extreme_runs.take(span.rows[at], axis=1)
        return np.where(all_lowest, 0, np.where(all_highest, len(engine.rule.cuts), categories))

    def _patterns(self, span: _Span, step: Integers, at: Integers) -> Patterns:
        return self.patterns(span.rows[at], span.taken + step + 1)

    def patterns(self, examinees: Integers, lengths: Integers) -> Patterns:
        """Their first answers. Unless kept, they are asked for again, as they never change."""
        rows, index = np.unique(examinees, return_inverse=True)
        if isinstance(self.selector, Walk):
            answers = self.selector.answers[: lengths.max()].take(rows, axis=1)
        else:
            items = self.selector.given(rows, lengths.max())
            answers = self._examinees.answer(self._engine.tables, rows, items)
        return Patterns(np.ascontiguousarray(answers.T), index, lengths)


def _cells(verdicts: Verdicts, verdict: int) -> tuple[Integers, Integers]:
    return np.divmod(np.flatnonzero(verdicts == verdict), verdicts.shape[1])
