"""Simulating a classification test. Examinees are tested in groups and only counts are kept."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.jit.kernels import in_groups
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.draws import Abilities, examinee_keys
from irtproof_numeric.sequential.engine_reuse import engine_for
from irtproof_numeric.sequential.engine_reuse import paths_key as paths_key
from irtproof_numeric.sequential.examinees import Simulated
from irtproof_numeric.sequential.response_tables import ResponseTables
from irtproof_numeric.sequential.retakes import best_attempt
from irtproof_numeric.sequential.tally import Tally

Watch: TypeAlias = Callable[[Simulated, Administration], None]


def simulate(bank: Bank, design: Design, population: Population | Number, **options: Any) -> Tally:
    return simulate_together(bank, [design], population, **options)[0]


def simulate_together(
    bank: Bank,
    designs: Sequence[Design],
    population: Population | Number,
    *,
    examinees: int,
    seed: int = 0,
    stream: int = 0,
    first: int = 0,
    true_bank: Bank | None = None,
    admission: Floats | None = None,
    retest: bool = False,
    attempts: int = 1,
    advance: Callable[[int], None] | None = None,
    watch: Watch | None = None,
) -> list[Tally]:
    """Test examinees from a population, or all at one θ, and count what happens.

    Examinees are numbered from `first`, and each one's θ and responses depend only on that number,
    `seed` and `stream`. They respond by `true_bank`, if given, while the test goes by `bank`.
    `admission` holds Sympson-Hetter parameters. With `retest`, the first `limits.retested` take
    the first design's test twice. Each time, the best of `attempts` counts.
    `advance` is told of each batch, and `watch` sees each group's test, in any order and thread.
    The designs share one pass, so they need one `paths_key`.
    """
    limits.require_count("the number of examinees", examinees, most=limits.EXAMINEES)
    if true_bank is not None and true_bank.categories != bank.categories:
        raise InputError("the true bank needs the bank's items, with the same categories")
    if len(set(map(paths_key, designs))) != 1:
        raise InputError("designs that are simulated together may differ only in when they stop")
    engine = engine_for(bank, designs, admission)
    alone = engine.with_stops(designs[:1], admission) if retest else engine
    abilities, retested = Abilities(population), limits.retested(examinees) * retest
    totals = [Tally.empty(bank, design) for design in designs]
    counting = Lock()

    def test(part: slice) -> None:
        start, stop = first + part.start, first + part.stop
        group, order = _draw(true_bank or bank, abilities, seed, stream, start, stop)
        administration, keys = best_attempt(engine, group, attempts)
        (twice,) = np.nonzero(order < retested - part.start)
        if len(twice):
            again = best_attempt(
                alone, group._replace(keys=keys[twice], theta=group.theta[twice]), attempts
            )[0]
        if watch:
            watch(group, administration)
        with counting:
            for k, outcomes in enumerate(administration.outcomes):
                totals[k].count(engine.rule, group.theta, outcomes)
                administration.selector.count_exposure(outcomes.length, totals[k].exposure)
            if len(twice):
                totals[0].count_retests(
                    administration.outcomes[0].decision[twice], again.outcomes[0].decision
                )

    in_groups(test, examinees, engine.group_size, advance)
    return totals


def simulated_responses(
    bank: Bank, population: Population | Number, *, examinees: int, seed: int = 0, first: int = 0
) -> tuple[Floats, NDArray[np.int8]]:
    """θ and the responses [examinee, item] that `simulate` draws, to every item of the bank."""
    limits.require_count("the number of examinees", examinees, most=limits.EXAMINEES)
    group, order = _draw(bank, Abilities(population), seed, 0, first, first + examinees)
    items = np.arange(len(bank))
    tables = ResponseTables(bank, items, len(bank))
    answers = group.answer(tables, np.arange(examinees), items[:, None])
    by_number = np.argsort(order)
    return group.theta[by_number], (answers.T - tables.first).astype(np.int8)[by_number]


def _draw(
    bank: Bank, abilities: Abilities, seed: int, stream: int, start: int, stop: int
) -> tuple[Simulated, Integers]:
    """These examinees in order of θ, and each one's place by number."""
    keys = examinee_keys(seed, stream, start, stop)
    theta = abilities.draw(keys)
    order = np.argsort(theta)
    return Simulated(keys[order], theta[order], bank), order
