"""What is known of the error in a bank's estimated parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal

DRAWS = 100
LEAST_DRAWS, MOST_DRAWS = 20, 10_000  # with fewer, no draw lies outside a 90% range
LEAST_SAMPLE, MOST_SAMPLE = 50, 10**9


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Calibration error, from one of `n`, `standard_errors` and `draws`.

    n: how many people answered each item.
    standard_errors: take the bank's own.
    draws: banks from the posterior of a Bayesian calibration, which are used as they are.
    count: how many draws of the true bank to make, or the most to use of `draws`.
    shrinkage: whether the items are taken to resemble one another (empirical Bayes). Estimates that
        are already posterior means under such a prior need no shrinking.
    population: of the calibration sample, on θ.
    form_length: how many items each person answered; by default, all.
    anchored: the scale was fixed by the items, not by the sample's mean and SD, so that no error of
        the scale is common to all items.
    """

    n: int | None = None
    standard_errors: bool = False
    draws: Sequence[Bank] | None = field(default=None, repr=False)
    count: int = DRAWS
    shrinkage: bool = True
    population: Normal = STANDARD_NORMAL
    form_length: int | None = None
    anchored: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.n is not None) + bool(self.standard_errors) + (self.draws is not None) != 1:
            raise InputError(
                "calibration error needs one source: give one of --calibration-n, --standard-errors"
                " and --draws"
            )
        if self.n is not None:
            limits.require_count("calibration_n", self.n, least=LEAST_SAMPLE, most=MOST_SAMPLE)
        if self.draws is not None and len(self.draws) < LEAST_DRAWS:
            raise InputError(
                f"a 90% range needs at least {LEAST_DRAWS} draws; got {len(self.draws)}"
            )
        limits.require_count("the number of draws", self.count, least=LEAST_DRAWS, most=MOST_DRAWS)
        limits.require_seed(self.seed)
        if self.form_length is not None:
            name = "the calibration's form length"
            limits.require_count(name, self.form_length, least=3, most=limits.TEST_ITEMS)
        if type(self.population) is not Normal:
            raise InputError(
                f"the calibration sample's population must be a Normal; got {self.population!r:.60}"
            )
        described = self.form_length or self.anchored or self.population != STANDARD_NORMAL
        if self.draws is not None and (described or not self.shrinkage):
            raise InputError(
                "posterior draws are used as they are; the calibration's population, form length,"
                " anchoring and shrinkage are for --calibration-n and --standard-errors"
            )

    def used_draws(self) -> list[Bank]:
        """At most `count` of `draws`, evenly spaced."""
        draws = self.draws or ()
        used = min(self.count, len(draws))
        return [draws[k * len(draws) // used] for k in range(used)]
