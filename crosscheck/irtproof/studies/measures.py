"""Simulating cells that share their response paths."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from operator import add, attrgetter
from typing import NamedTuple, TypeAlias

from irtproof.auditing.departing import with_its_leak
from irtproof.studies.calibration import range_measures
from irtproof.studies.plan import BATCHES, Cell, Sampling
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.engine_reuse import reusing_engines
from irtproof_numeric.sequential.exposure import exposure_control
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.simulation import simulate_together
from irtproof_numeric.sequential.tally import Tally
from irtproof_numeric.uncertainty import Value


class Measure(NamedTuple):
    """`batches` holds the value in each batch of examinees, which shows how cells covary."""

    value: float
    standard_error: float
    batches: Sequence[float]


Measures: TypeAlias = dict[str, Measure]

_OVER_POPULATION = ("accuracy", "mean_length", "forced_share")


@reusing_engines()
def measure_together(cells: Sequence[Cell], sampling: Sampling) -> list[Measures]:
    """The cells differ only in when they stop, so one pass over the examinees serves them all."""
    bank, design, population = cells[0].bank, cells[0].design, cells[0].population
    sample = Simulation(bank, design, examinees=sampling.examinees, per_point=1, seed=sampling.seed)
    truth = with_its_leak(cells[0].departures, sample, population).truth
    control = exposure_control(bank, design, population, seed=sampling.seed)

    def in_batches(who: Population | Number, examinees: int, stream: int) -> list[Sequence[Tally]]:
        edges = [examinees * k // BATCHES for k in range(BATCHES + 1)]
        batches = [
            simulate_together(
                bank,
                [cell.design for cell in cells],
                who,
                examinees=stop - start,
                first=start,
                seed=sampling.seed,
                stream=stream,
                true_bank=truth,
                attempts=cells[0].attempts,
                admission=control.admission if control else None,
            )
            for start, stop in pairwise(edges)
        ]
        return list(zip(*batches, strict=True))

    by_cell = [
        {name: _measure(tallies, attrgetter(name)) for name in _OVER_POPULATION}
        for tallies in in_batches(population, sampling.examinees, 0)
    ]
    if sampling.per_point and len(design.rule.cuts) == 1:
        below, above = indifference_points(design.rule).tolist()[0]
        for name, theta, wrong in (("false_pass", below, 1), ("false_fail", above, 0)):
            at_point = in_batches(theta, sampling.per_point, 1)
            for measures, tallies in zip(by_cell, at_point, strict=True):
                measures[name] = _measure(tallies, _share_decided(wrong))
    for cell, measures in zip(cells, by_cell, strict=True):
        measures |= {x: Measure(*y) for x, y in range_measures(cell, sampling, measures).items()}
    return by_cell


def _share_decided(category: int) -> Callable[[Tally], Value]:
    return lambda tally: tally.share(tally.confusion[:, category].sum())


def _measure(tallies: Sequence[Tally], estimate: Callable[[Tally], Value]) -> Measure:
    whole = estimate(reduce(add, tallies))
    return Measure(whole.value, whole.uncertainty, [estimate(tally).value for tally in tallies])
