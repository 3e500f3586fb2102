"""`irtproof verify`."""

from typing import TYPE_CHECKING, Literal

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import PLAIN_OUTPUT, Numerals, Output

if TYPE_CHECKING:
    from irtproof.verification import Verification


def command(
    bank: BankPath | None = None,
    /,
    *,
    cut_score: Numerals = (),
    certainty: Numerals = ("0.9",),
    ties: Literal["pass", "fail", "split"] = "pass",
    lowest_score: int = 0,
    seed: int = 0,
    design: DesignOptions = USUAL_DESIGN,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Prove, cross-check, find the unreliability interval and audit: a bank, or the examples.

    Args:
        cut_score: The cut on the summed score. With neither this nor --cut, the cut is θ = 0.
        certainty: How often a person must be classified correctly.
        ties: Whether a score equal to the cut score is above the cut, below it, or half each way.
        lowest_score: An item's lowest score on the form, such as 1.
        seed: The seed of the audit, if it has to simulate.
    """

    def compute() -> "Verification":
        items = reading.read_if_given(bank)
        rule, options = design.arguments(items or irtproof.example_bank("certification"))
        return irtproof.verify(
            items,
            rule,
            cut_score=cut_score or None,
            certainty=certainty,
            ties=ties,
            lowest_score=lowest_score,
            population=population.read(reading.scale),
            scale=reading.scale,
            seed=seed,
            **options,
        )

    return 0 if output.show(compute, inputs=[bank, population.nodes, *design.inputs]).ok else 1
