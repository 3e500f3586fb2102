"""`irtproof interval`."""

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
    certainty: Numerals = ("0.9",),
    route: TwoRoutes | None = None,
    digits: int | None = None,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Find whom a fixed-length scale classifies with a given certainty.

    Repeat --cut, --cut-score or --certainty for several.

    Args:
        certainty: How often a person's classification must be right, as a proportion.
        route: The route that computes; fast if left out.
        digits: Compute this many certified digits, on the precise route.
    """
    output.show(
        lambda: irtproof.unreliability_interval(
            reading.read(bank),
            **cuts.keywords(),
            certainty=certainty,
            population=population.read(reading.scale),
            scale=reading.scale,
            route=route,
            digits=digits,
        ),
        inputs=[bank, population.nodes],
    )
