"""From statistics to decisions: who stops, after which item, and in which category.

A statistic comes as a bracket from `low` to `high`, each [step, cut, row] over a span of steps for
the examinees still testing. Where a bracket holds a bound, the verdict is DOUBT until it is
narrowed.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.sequential.bounds import TIE

Verdicts: TypeAlias = NDArray[np.int8]

GO_ON = -1
DOUBT = -2
UNSETTLED = -3
"""No item is left and no category is settled, so the decision must be forced."""


class Outcomes(NamedTuple):
    """By examinee. A decision is GO_ON until it is made."""

    decision: Verdicts
    length: Integers
    forced: NDArray[np.bool_]


@kernel
def judge(
    low: Floats,
    high: Floats,
    lower: Floats,
    upper: Floats,
    taken: int,
    rows: Integers,
    longest: Integers,
    extreme_runs: Integers,
    stop: bool,
    verdicts: Verdicts,
    outcomes: Outcomes,
) -> int:
    """Judge the steps after the first `taken`, record the tests that end, and count the doubts.

    `verdicts`, [step, row], comes in with what curtailment says. `longest` is by examinee. With
    `stop`, no step after a test's end is judged. `extreme_runs`, [2, examinee], counts the lowest
    and the highest responses that a test began with. While all are the lowest, it can end only in
    the lowest category, and while all are the highest, only in the highest.
    """
    calm = np.empty(len(rows), np.int64)
    _count_calm_steps(low, high, lower[taken:], upper[taken:], verdicts, calm)
    doubts = 0
    for at in range(len(rows)):
        row, doubts_before = np.uint64(rows[at]), doubts
        last = longest[row] - taken - 1
        if min(calm[at], last) >= len(verdicts):
            continue
        for step in range(max(0, min(calm[at], last)), min(len(verdicts), last + 1)):
            ended = outcomes.decision[row] != GO_ON
            if ended and stop:
                break
            n = taken + step
            verdict = _verdict(low, high, step, at, lower[n] + TIE, upper[n] - TIE)
            all_lowest, all_highest = n < extreme_runs[0, row], n < extreme_runs[1, row]
            if verdict == GO_ON:
                verdict = verdicts[step, at]
            if (all_lowest and verdict > 0) or (all_highest and 0 <= verdict < low.shape[1]):
                verdict = GO_ON
            if verdict == GO_ON and step == last:
                verdict = UNSETTLED
            verdicts[step, at] = verdict
            doubts += verdict == DOUBT
            if verdict != GO_ON:
                if doubts == doubts_before and not ended:
                    outcomes.decision[row], outcomes.length[row] = verdict, n + 1
                if stop:
                    break
    return doubts


@kernel
def follow_outcomes(rows: Integers, leading: Outcomes, outcomes: Outcomes) -> None:
    """End the tests that are still going as the leading design's have ended."""
    for row in rows:
        if outcomes.decision[row] == GO_ON:
            outcomes.decision[row], outcomes.length[row] = (
                leading.decision[row],
                leading.length[row],
            )
            outcomes.forced[row] = leading.forced[row]


@kernel
def extend_runs(
    is_extreme: NDArray[np.bool_],
    is_guarded: NDArray[np.bool_],
    rows: Integers,
    answers: NDArray[np.uint32],
    taken: int,
    extreme_runs: Integers,
) -> bool:
    """Take in the answers[step, row] after the first `taken`, and say whether any run goes on."""
    goes_on = False
    for side in range(2):
        for at in range(len(rows)):
            row, step = rows[at], 0
            if is_guarded[row] and extreme_runs[side, row] == taken:
                while step < len(answers) and is_extreme[side, answers[step, at]]:
                    step += 1
                extreme_runs[side, row] += step
                goes_on |= step == len(answers)
    return goes_on


@formula
def _count_calm_steps(
    low: Floats, high: Floats, lower: Floats, upper: Floats, verdicts: Verdicts, calm: Integers
) -> None:
    """How many steps pass before any bound may be crossed. This is the loop that vectorises."""
    steps = len(verdicts)
    for at in range(len(calm)):
        calm[at] = steps
    for step in range(steps - 1, -1, -1):
        least, most = lower[step] + TIE, upper[step] - TIE
        for cut in range(low.shape[1]):
            for at in range(len(calm)):
                crosses = (low[step, cut, at] <= least) | (high[step, cut, at] >= most)
                calm[at] = min(calm[at], step if crosses | (verdicts[step, at] != GO_ON) else steps)


@formula
def _verdict(low: Floats, high: Floats, step: int, at: int, lower: float, upper: float) -> int:
    """The one settled category: the cut below it says "above", and the cut above it "below"."""
    cuts = low.shape[1]
    settled, category, last_above = 0, 0, True
    for cut in range(cuts):
        least, most = low[step, cut, at], high[step, cut, at]
        above, below = least >= upper, (most <= lower) & (most < upper)
        if not (above | below | ((least > lower) & (most < upper))):
            return DOUBT
        settled += last_above & below
        category += cut * (last_above & below)
        last_above = above
    return category + cuts * last_above if settled + last_above == 1 else GO_ON
