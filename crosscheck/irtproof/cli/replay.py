"""`irtproof replay`."""

from pathlib import Path

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import PLAIN_OUTPUT, Output
from irtproof.report.result import Result


def command(
    bank: BankPath,
    responses: Path,
    /,
    *,
    lowest_score: int = 0,
    csv: Path | None = None,
    traces: Path | None = None,
    seed: int = 0,
    design: DesignOptions = USUAL_DESIGN,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Run a classification test on real responses.

    Args:
        responses: A row per examinee, a column per item id. Unanswered items are skipped.
        lowest_score: An item's lowest score on the form, such as 1.
        csv: Also write each examinee's decision and length to this file.
        traces: Also write each item given, its response and the statistic to this file.
        seed: The seed of random selection and of exposure control, which is set for the population.
    """

    def compute() -> Result:
        items = reading.read(bank)
        replay = irtproof.replay(
            items,
            design.read(items, reading.scale),
            responses,
            lowest_score=lowest_score,
            seed=seed,
            population=population.read(reading.scale),
            scale=reading.scale,
        )
        if traces:
            replay.traces_to_csv(traces)
        return replay

    inputs = [bank, responses, population.nodes, *design.inputs]
    output.show(compute, inputs=inputs, csv=csv, also_writes=[traces])
