"""`irtproof tune`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from irtproof.cli.options import PLAIN_OUTPUT, Numeral, Output

if TYPE_CHECKING:
    from irtproof.auditing.tuning_result import Tuning


def command(
    bank: BankPath,
    /,
    *,
    accuracy: Numeral | None = None,
    false_pass_cost: Numeral = "1",
    free_standard: bool = False,
    save: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    bounds: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    examinees: int = 100_000,
    per_point: int = 20_000,
    seed: int = 0,
    design: DesignOptions = USUAL_DESIGN,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Find a classification test that meets a target.

    Args:
        accuracy: Find the shortest test with this accuracy. If left out, --alpha and --beta are the
            target.
        false_pass_cost: With --accuracy, how many false fails one false pass is as bad as.
        free_standard: Let the effective cut move. Otherwise P(pass) at the cut stays at ½.
        save: Write the design to this JSON file, for audit --design.
        bounds: Write the items, their steps and the bounds to this CSV file, for a delivery system.
        examinees: The size of the simulated population that confirms the design.
        per_point: The number of examinees simulated at each of θ₁ and θ₂.
        seed: The seed of that simulation.
    """

    def compute() -> "Tuning":
        items = reading.read(bank)
        tuned = irtproof.tune(
            items,
            design.read(items, reading.scale),
            accuracy=accuracy,
            false_pass_cost=false_pass_cost,
            free_standard=free_standard,
            population=population.read(reading.scale),
            scale=reading.scale,
            examinees=examinees,
            per_point=per_point,
            seed=seed,
        )
        # Before printing, which a closed pipe can cut short.
        if save and tuned.usable:
            tuned.save(save)
        if bounds and tuned.usable:
            tuned.write_bounds(bounds)
        return tuned

    inputs = [bank, population.nodes, *design.inputs]
    tuned = output.show(compute, inputs=inputs, also_writes=[save, bounds])
    if (save or bounds) and not tuned.usable:
        print("irtproof: no design meets the target, so none was written", file=sys.stderr)
    return 1 if tuned.disagreements else 0
