"""`irtproof estimate`."""

from pathlib import Path
from typing import Literal

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.options import PLAIN_OUTPUT, Numeral, Output
from irtproof.report.result import Result
from irtproof.routes import RouteName
from irtproof_numeric.data.rules import THETA_RANGE


def command(
    bank: BankPath,
    responses: Path | None = None,
    /,
    *,
    method: Literal["ml", "wle", "map", "eap"] | None = None,
    theta_range: tuple[Numeral, Numeral] | None = None,
    lowest_score: int = 0,
    route: RouteName | None = None,
    digits: int | None = None,
    csv: Path | None = None,
    reading: BankOptions = AS_WRITTEN,
    population: PopulationOptions = STANDARD_POPULATION,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Estimate θ from responses, or from each summed score.

    Args:
        responses: A row per examinee, a column per item id. Without it, the summed-score EAP table.
        method: The estimator; ml if left out. The population is the prior of map and eap.
        theta_range: The range in which a maximum is sought; θ = -6 to 6 if left out.
        lowest_score: An item's lowest score on the form, such as 1.
        route: The route that computes; fast if left out.
        digits: Compute this many digits, on the precise route.
        csv: Also write the estimates to this file.
    """
    if responses is None and method not in (None, "eap"):
        raise irtproof.InputError(f"--method {method} needs a file of responses")

    def compute() -> Result:
        items, prior = reading.read(bank), population.read(reading.scale)
        if responses is None:
            return irtproof.summed_score_eap(
                items,
                prior=prior,
                lowest_score=lowest_score,
                scale=reading.scale,
                route=route,
                digits=digits,
            )
        return irtproof.estimate(
            items,
            responses,
            method=method or "ml",
            theta_range=theta_range or THETA_RANGE,
            scale=reading.scale,
            prior=prior,
            lowest_score=lowest_score,
            route=route,
            digits=digits,
        )

    output.show(compute, inputs=[bank, responses, population.nodes], csv=csv)
