"""Simulated examinees one by one, with the log ratio after every item.

Items are chosen without regard to the bounds. So one pass to the greatest length tells what any
bounds would have done, to the same people giving the same responses.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.bounds import TIE, stopping_bounds
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.examinees import Simulated
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.response_tables import Answers, ResponseTables
from irtproof_numeric.sequential.tuning.evidence import Evidence
from irtproof_numeric.uncertainty import Value, sample_mean

# The most log ratios that are kept of one sample: 160 MB.
_CELLS = 40_000_000

Terms: TypeAlias = dict[str, Floats]
"""By a figure's name, a value for each examinee. The figure is their mean."""


def mean_of(values: Floats) -> Value:
    return sample_mean(float(values.mean()), float(values.var()), len(values))


class Endings(NamedTuple):
    passes: NDArray[np.bool_]
    length: Integers

    def terms(self, above: Floats) -> Terms:
        """`above` is 1 or 0 by each examinee's side of the cut, or else the chance of 1."""
        passed, failed = self.passes * (1 - above), ~self.passes * above
        return {
            "accuracy": 1 - passed - failed,
            "wrongly_passed": passed,
            "wrongly_failed": failed,
            "mean_length": self.length.astype(float),
            "pass_rate": self.passes.astype(float),
        }


@dataclass(frozen=True, eq=False)
class Traces:
    """`ratios` is [examinee, step], from the least length on. `chance` is that of being `above`.

    `information` is that of the item at each place in the test, at the cut and on average.
    """

    ratios: NDArray[np.float32]
    above: Floats
    chance: Floats
    controls: Floats
    information: Floats

    def endings(self, design: Design) -> Endings:
        lower, upper = (side[design.min_items - 1 :] for side in stopping_bounds(design)[:2])
        passes, steps = np.empty(len(self.above), bool), np.empty(len(self.above), np.int64)
        _first_crossings(self.ratios, lower + TIE, upper - TIE, passes, steps)
        return Endings(passes, design.min_items + steps)

    def sharp(self, endings: Endings, name: str) -> Floats:
        """A figure's terms by the posterior chance, less what the control variates explain.

        They have the expectation of the plain count, and much less variance.
        """
        terms = endings.terms(self.chance)[name]
        return np.asarray(terms - self.controls @ (self._regression @ terms))

    @cached_property
    def _regression(self) -> Floats:
        return np.linalg.pinv(self.controls - self.controls.mean(axis=0), 1e-4)


@dataclass(frozen=True, eq=False)
class Cohort:
    """The examinees of `sample`, as many as can be kept, taking the items that its design chooses.

    If there are `truths`, an equal share of the examinees answers by each.
    """

    sample: Simulation
    population: Population
    truths: Sequence[Bank]
    evidence: Evidence

    def endings(self, design: Design) -> Endings:
        """By the engine, so for any rule."""

        def read(group: Simulated, administration: Administration) -> Endings:
            outcomes = administration.outcomes[0]
            return Endings(outcomes.decision > 0, outcomes.length)

        return Endings(*self._columns(design, read))

    @cached_property
    def traces(self) -> Traces:
        bank, design = self.sample.bank, self.sample.design
        cut, longest = self.sample.theta_cuts[0], design.max_items
        tables = ResponseTables(bank, np.arange(len(bank)), longest)
        steps = tables.log_ratios(*indifference_points(design.rule)[0])
        at_cut = route.information(bank, [cut])[0]
        information: list[Floats] = []

        def read(group: Simulated, administration: Administration) -> tuple[Any, ...]:
            rows = np.arange(len(group.keys))
            items = administration.selector.given(rows, longest)
            answers = group.answer(tables, rows, items)
            information.append(at_cut[items].mean(axis=1) * len(rows))
            ratios = steps[answers].cumsum(axis=0)[design.min_items - 1 :]
            above = (group.theta >= cut).astype(float)
            known = self._known(group, items, answers - tables.first[items], above)
            return np.ascontiguousarray(ratios.T, np.float32), above, *known

        ratios, above, chance, controls = self._columns(replace(design, min_items=longest), read)
        # Summed exactly, so that the order in which threads finish changes nothing.
        totals = np.array([*map(math.fsum, np.transpose(information))])
        return Traces(ratios, above, chance, controls, totals / len(above))

    def _known(
        self, group: Simulated, items: Integers, responses: Answers, above: Floats
    ) -> tuple[Floats, Floats]:
        if isinstance(group.bank, TrueModel):  # its likelihood is no sum over the items' curves
            return above, np.empty((len(above), 0))
        tables = ResponseTables(group.bank, np.flatnonzero(np.bincount(items.ravel())), len(items))
        answers = np.ascontiguousarray((tables.first[items] + responses).T)
        sums = np.zeros((len(answers), len(self.evidence.theta)))
        _add_rows(tables.log_probabilities(self.evidence.theta), answers, sums)
        return self.evidence.read(sums)

    def _columns(
        self, design: Design, read: Callable[[Simulated, Administration], tuple[Any, ...]]
    ) -> list[Any]:
        """What `read` finds, by examinee in an order that no design, group or thread changes."""
        groups: list[tuple[Any, ...]] = []

        def watch(group: Simulated, administration: Administration) -> None:
            groups.append((group.keys, *read(group, administration)))

        sample = self.sample
        truths: Sequence[Bank | None] = self.truths if self.truths else [sample.true_bank]
        steps = sample.design.max_items - sample.design.min_items + 1
        size = math.ceil(min(sample.examinees, _CELLS // steps) / len(truths))
        sample = replace(sample, design=design, examinees=size, watch=watch)
        with step("Following each examinee", len(truths)) as advance:
            for k, truth in enumerate(truths):
                seed = (sample.seed + k * 2**40) % 2**63
                replace(sample, true_bank=truth, seed=seed).over(self.population)
                advance(1)
        keys, *columns = zip(*groups, strict=True)
        order = np.argsort(np.concatenate(keys))
        return [np.concatenate(column)[order] for column in columns]


@kernel
def _add_rows(table: Floats, answers: Answers, sums: Floats) -> None:
    for row in range(len(sums)):
        for answer in answers[row]:
            for node in range(sums.shape[1]):
                sums[row, node] += table[answer, node]


@kernel
def _first_crossings(
    ratios: NDArray[np.float32],
    lower: Floats,
    upper: Floats,
    passes: NDArray[np.bool_],
    steps: Integers,
) -> None:
    """The last bounds are equal, so every test ends."""
    for row in range(len(ratios)):
        n = 0
        while n < len(upper) - 1 and lower[n] < ratios[row, n] < upper[n]:
            n += 1
        passes[row], steps[row] = ratios[row, n] >= upper[n], n
