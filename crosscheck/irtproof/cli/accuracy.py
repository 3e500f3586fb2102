"""`irtproof accuracy`."""

from typing import Literal

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.options import PLAIN_OUTPUT, Numerals, Output
from irtproof.cli.scale_options import NO_CUT, CutOptions, TwoRoutes


def command(
    bank: BankPath,
    /,
    *,
    cuts: CutOptions = NO_CUT,
    method: Literal["lee", "rudner"] = "lee",
    theta: Numerals = (),
    route: TwoRoutes | None = None,
    digits: int | None = None,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Compute Lee's and Rudner's classification accuracy and consistency.

    Repeat --cut or --cut-score for several categories.

    Args:
        method: Whose figures lead: Lee's for the summed score, or Rudner's for an estimate of θ.
        theta: A θ at which to show the conditional figures. Repeat the option for several.
        route: The route that computes; fast if left out.
        digits: Compute this many digits, on the precise route.
    """
    output.show(
        lambda: irtproof.accuracy(
            reading.read(bank),
            **cuts.keywords(),
            population=population.read(reading.scale),
            scale=reading.scale,
            method=method,
            theta=theta,
            route=route,
            digits=digits,
        ),
        inputs=[bank, population.nodes],
    )
