"""A design's operating characteristic, by following every response path."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import gmpy2
import numpy as np

from irtproof.precise import route
from irtproof.precise.arithmetic import GUARD_BITS, Real, Reals, bits_for, mpf_array, mpfr, to_mpfr
from irtproof.precise.definitions import models_of
from irtproof.precise.likelihood import Answers
from irtproof.precise.sequential.judge import Judge
from irtproof.precise.sequential.order import item_order
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number

MOST_STATES = 2**18


@dataclass(frozen=True)
class OperatingCharacteristic:
    """P(category | θ) as [theta, category], P(length = n | θ) as [theta, n], and two by θ alone."""

    decisions: Reals
    lengths: Reals
    mean_length: Reals
    forced: Reals


def operating_characteristic(
    bank: Bank,
    design: Design,
    theta: Sequence[Number],
    *,
    order: Sequence[int] | None = None,
    digits: int = 30,
) -> OperatingCharacteristic:
    """Sum the probability of every path to the point where it stops.

    Paths that differ only in which of several identical items got which response have the same
    likelihood, and are followed as one state. `MOST_STATES` allows 17 distinct binary items.
    """
    design.require_fit(bank)
    test = bank.take((item_order(bank, design) if order is None else order)[: design.max_items])
    first_like_it: dict[object, int] = {}
    kinds = tuple(
        first_like_it.setdefault((model.definition, model.parameters), j)
        for j, model in enumerate(models_of(test))
    )
    _require_few_states(kinds, test.categories)
    bits = bits_for(digits)
    judge = Judge(test, range(len(test)), design, bits)
    table = route.probabilities(test, theta, digits=digits)
    with mpfr(bits + GUARD_BITS):
        probabilities = np.frompyfunc(to_mpfr, 1, 1)(table)
        shape = len(theta), len(design.rule.cuts) + 1, design.max_items + 1, 2
        stopped = np.full(shape, gmpy2.mpfr(0))
        running: dict[Answers, Real] = {(): 1}
        for n, j in enumerate(kinds, 1):
            reached: dict[Answers, Real] = defaultdict(int)
            for answers, weight in running.items():
                for x in range(test.categories[j]):
                    reached[tuple(sorted((*answers, (j, x))))] += weight * probabilities[:, j, x]
            running = {}
            for answers, weight in reached.items():
                if stop := judge.stop(answers, kinds[n:], guarded=design.guards_extremes):
                    stopped[:, stop.decision, n, int(stop.forced)] += weight
                else:
                    running[answers] = weight
        lengths = stopped.sum(axis=(1, 3))
        mean_length = lengths @ np.array(range(design.max_items + 1), dtype=object)
        figures = stopped.sum(axis=(2, 3)), lengths, mean_length, stopped[..., 1].sum(axis=(1, 2))
    return OperatingCharacteristic(*(mpf_array(x.flat, *x.shape) for x in figures))


def _require_few_states(kinds: Sequence[int], categories: Sequence[int]) -> None:
    given: Counter[int] = Counter()
    states = 0
    for j in kinds:
        given[j] += 1
        states += math.prod(math.comb(n + categories[k] - 1, n) for k, n in given.items())
        if states > MOST_STATES:
            raise InputError(
                f"following every path of {len(kinds)} items takes more than {MOST_STATES:,}"
                f" states; the precise route can follow {given.total() - 1} of these items"
            )
