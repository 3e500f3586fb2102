"""`irtproof scores`."""

import irtproof
from irtproof.cli.bank_options import AS_WRITTEN, BankOptions, BankPath
from irtproof.cli.options import PLAIN_OUTPUT, Numerals, Output
from irtproof.routes import RouteName


def command(
    bank: BankPath,
    /,
    *,
    theta: Numerals,
    lowest_score: int = 0,
    route: RouteName | None = None,
    digits: int | None = None,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Show the distribution of the summed score at θ.

    Args:
        theta: A value of θ. Repeat the option for several.
        lowest_score: An item's lowest score on the form, such as 1.
        route: The route that computes; fast if left out.
        digits: Compute this many digits, on the precise route.
    """
    output.show(
        lambda: irtproof.scores(
            reading.read(bank),
            theta,
            lowest_score=lowest_score,
            scale=reading.scale,
            route=route,
            digits=digits,
        ),
        inputs=[bank],
    )
