"""Exposure control after Sympson & Hetter (1985), with its parameters found by simulation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import show
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.engine_reuse import reusing_engines
from irtproof_numeric.sequential.ranking import content_areas
from irtproof_numeric.sequential.simulation import simulate
from irtproof_numeric.sequential.tally import Tally

# (examinees, most rounds, standard errors by which a last round's highest rate may be over).
# A small sample comes close, and a large one finishes. The last round's excess is corrected too.
_STAGES = ((4_000, 30, 1), (40_000, 6, 3))
# Streams of their own keep these examinees apart from those whom the parameters are then used on.
_FITTING, _CHECKING = -1, -2


@dataclass(frozen=True, eq=False)
class ExposureControl:
    """An item that is selected is given with probability admission[item], or else set aside.

    `highest_rate` is the largest exposure rate among `examinees` new simulated examinees, who are
    tested when it is first asked for.
    """

    admission: Floats
    target: float
    examinees: int
    _check: Callable[[], Tally]

    @cached_property
    def highest_rate(self) -> float:
        return float(self._check().exposure_rates.max())

    @property
    def met(self) -> bool:
        return self.allows(self.highest_rate)

    def allows(self, highest_rate: float) -> bool:
        """Whether the sampling error of fitting and checking explains any excess over the target.

        That is 4 √2 standard errors, as it is the highest of many rates.
        """
        error = math.sqrt(self.target * (1 - self.target) / self.examinees)
        return highest_rate <= self.target + 4 * math.sqrt(2) * error


@reusing_engines()
def exposure_control(
    bank: Bank,
    design: Design,
    population: Population,
    *,
    seed: int = 0,
) -> ExposureControl | None:
    """Simulate, scale each item's admission by target ÷ exposure (up to 1), and repeat.

    None for a design without `max_exposure`.
    """
    if design.max_exposure is None:
        return None
    target = float(design.max_exposure)
    design.require_fit(bank)
    usable = sum(map(len, content_areas(bank, design)[0]))

    def require_possible(length: float, which: str) -> None:
        if length > target * usable * (1 + 1e-12):
            raise InputError(
                f"max_exposure {show(design.max_exposure or 0)} is impossible: with {which} of"
                f" {usable} items, some item is seen by {length / usable:.3g} or more of examinees"
            )

    run = partial(simulate, bank, design, population, seed=seed)
    require_possible(design.min_items, f"tests of at least {design.min_items}")
    admission = np.ones(len(bank))
    for examinees, most_rounds, excess in _STAGES:
        error = math.sqrt(target * (1 - target) / examinees)
        for _ in range(most_rounds):
            tally = run(examinees=examinees, stream=_FITTING, admission=admission)
            rates = np.maximum(tally.exposure_rates, 1 / examinees)
            admission = np.minimum(admission * target / rates, 1)
            if rates.max() <= target + excess * error:
                break
        length = tally.mean_length
        require_possible(
            length.value - 4 * length.uncertainty, f"tests that average {length.value:.1f}"
        )
    check = partial(run, examinees=examinees, stream=_CHECKING, admission=admission)
    return ExposureControl(admission, target, examinees, check)
