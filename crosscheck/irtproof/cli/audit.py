"""`irtproof audit`."""

from typing import Annotated

from cyclopts import Parameter

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import PLAIN_OUTPUT, Numeral, Numerals, Output
from irtproof.report.result import Result


def command(
    bank: BankPath,
    /,
    *,
    method: str = "auto",
    theta: Numerals = (),
    tolerance: Numeral = "0.0002",
    examinees: int = 50_000,
    per_point: int = 5_000,
    seed: int = 0,
    true_bank: Annotated[str | None, Parameter(metavar="BANK")] = None,
    design: DesignOptions = USUAL_DESIGN,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Set a classification test's nominal error rates against its real ones.

    Args:
        method: exact, simulate, or auto, which is exact wherever it can be.
        theta: Give P(pass) and the length at this θ; repeat it for more. Around the cut if left
            out.
        tolerance: The greatest width of a bracket on P(pass) and on accuracy.
        examinees: The size of a simulated population.
        per_point: The number of examinees simulated at each fixed θ.
        seed: The seed of a simulation.
        true_bank: The same items with the parameters that really give the responses.
    """

    def compute() -> Result:
        items = reading.read(bank)
        return irtproof.audit(
            items,
            design.read(items, reading.scale),
            method=method,
            population=population.read(reading.scale),
            scale=reading.scale,
            theta=theta or None,
            tolerance=tolerance,
            examinees=examinees,
            per_point=per_point,
            seed=seed,
            true_bank=reading.read(true_bank) if true_bank else None,
        )

    output.show(compute, inputs=[bank, true_bank, population.nodes, *design.inputs])
