"""The commands items, scores and estimate."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import irtproof
from irtproof.cli.options import (
    AS_WRITTEN,
    PLAIN_OUTPUT,
    ROUTE,
    USUAL_ANALYSIS,
    Analysis,
    BankOptions,
    BankPath,
    Digits,
    LowestScore,
    Numeral,
    Numerals,
    Output,
)
from irtproof.report.result import Result
from irtproof.routes import RouteName
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import THETA_RANGE

AnyRoute = Annotated[RouteName | None, ROUTE]


def items(
    bank: BankPath,
    /,
    *,
    write: Annotated[
        Path | None, Parameter(help="Also write the bank to this CSV file, in irtproof's own form.")
    ] = None,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    def describe() -> Result:
        understood = reading.read(bank)
        if write:
            irtproof.write_bank(understood, write)
        return irtproof.describe_bank(understood, scale=reading.scale)

    output.show(describe, inputs=[bank], also_writes=[write])


def scores(
    bank: BankPath,
    /,
    *,
    theta: Numerals,
    lowest_score: LowestScore = 0,
    route: AnyRoute = None,
    digits: Digits = None,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """
    Args:
        theta: A value of θ. Repeat the option for several.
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


def estimate(
    bank: BankPath,
    responses: Path | None = None,
    /,
    *,
    method: Literal["ml", "wle", "map", "eap"] | None = None,
    theta_range: tuple[Numeral, Numeral] | None = None,
    lowest_score: LowestScore = 0,
    route: AnyRoute = None,
    digits: Digits = None,
    csv: Path | None = None,
    analysis: Analysis = USUAL_ANALYSIS,
) -> None:
    """
    Args:
        responses: A row per examinee, a column per item id. Without it, the summed-score EAP table.
        method: The estimator; ml if left out. The population is the prior of map and eap.
        theta_range: The range in which a maximum is sought; θ = -6 to 6 if left out.
        csv: Also write the estimates to this file.
    """
    if responses is None and method not in (None, "eap"):
        raise InputError(f"--method {method} needs a file of responses")

    def compute(items: Bank, *, population: Population, **shared: Any) -> Result:
        shared |= {"prior": population, "lowest_score": lowest_score}
        if responses is None:
            return irtproof.summed_score_eap(items, **shared)
        ends = theta_range or THETA_RANGE
        return irtproof.estimate(
            items, responses, method=method or "ml", theta_range=ends, **shared
        )

    analysis.show(compute, bank, inputs=[responses], csv=csv, route=route, digits=digits)
