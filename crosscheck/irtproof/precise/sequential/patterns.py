"""Response patterns replayed item by item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irtproof.precise.arithmetic import Real, bits_for
from irtproof.precise.likelihood import Answers
from irtproof.precise.sequential.judge import Judge
from irtproof.precise.sequential.order import item_order
from irtproof.precise.sequential.rules import given_procedure
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.design import Design


@dataclass(frozen=True)
class Replay:
    """One examinee's test. With no answers the decision is −1."""

    decision: int
    length: int
    forced: bool
    items: tuple[int, ...]
    _judge: Judge
    _answers: Answers

    @property
    def statistics(self) -> list[list[Real]]:
        """As [step][cut]. They cost far more than the decision, so they wait to be asked for."""
        return [self._judge.statistics(self._answers[: n + 1]) for n in range(self.length)]


def replay(
    bank: Bank,
    design: Design,
    responses: NDArray[np.integer],
    *,
    order: Sequence[Sequence[int]] | NDArray[np.integer] | None = None,
    statistics: NDArray[np.float64] | None = None,
    digits: int = 30,
) -> list[Replay]:
    """Run the design on responses [examinee, bank item].

    `order` gives each examinee's bank positions, padded with −1, in place of the design's fixed
    order. An item that was not answered is skipped, and where items run out the decision is forced.
    A user's rule needs the values of its statistic, as `statistics` [examinee, step, cut].
    """
    design.require_fit(bank)
    patterns = np.asarray(responses).tolist()
    orders = [item_order(bank, design)] * len(patterns) if order is None else order
    tests = [
        [int(j) for j in items if j >= 0 and pattern[j] != MISSING][: design.max_items]
        for pattern, items in zip(patterns, orders, strict=True)
    ]
    place = {j: k for k, j in enumerate(sorted(set().union(*tests)))}
    answered = [
        tuple((place[j], pattern[j]) for j in test)
        for pattern, test in zip(patterns, tests, strict=True)
    ]
    procedure = None
    if statistics is not None:
        traces = zip(answered, statistics.tolist(), strict=True)
        procedure = given_procedure(
            {answers[: n + 1]: trace[n] for answers, trace in traces for n in range(len(answers))}
        )
    judge = Judge(bank, list(place), design, bits_for(digits), procedure)
    return [
        _replay_one(judge, test, answers, MISSING in pattern)
        for pattern, test, answers in zip(patterns, tests, answered, strict=True)
    ]


def _replay_one(judge: Judge, items: list[int], answers: Answers, skips: bool) -> Replay:
    places = tuple(j for j, _ in answers)
    guarded = skips or judge.design.guards_extremes
    for n in range(1, len(answers) + 1):
        if stop := judge.stop(answers[:n], places[n:], guarded=guarded):
            return Replay(stop.decision, n, stop.forced, tuple(items[:n]), judge, answers)
    return Replay(-1, 0, False, (), judge, answers)
