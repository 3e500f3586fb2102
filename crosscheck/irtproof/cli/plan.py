"""`irtproof plan`."""

from dataclasses import dataclass

from cyclopts import App

import irtproof
from irtproof.cli.bank_options import (
    AS_WRITTEN,
    STANDARD_POPULATION,
    BankOptions,
    BankPath,
    PopulationOptions,
)
from irtproof.cli.options import PLAIN_OUTPUT, Numeral, Numerals, Output
from irtproof.cli.scale_options import CutOptions

command = App(name="plan", help="Find the length, the items or the cut score that a scale needs.")


@dataclass(frozen=True, kw_only=True)
class TrueGroups(CutOptions):
    cut_score: Numerals = ()
    """In place of --cut: the whole bank's true score there. Each form's cut score is chosen."""


NO_GROUPS = TrueGroups()


@command.command(name="length")
def plan_length(
    bank: BankPath,
    /,
    *,
    consistency: Numeral,
    cuts: TrueGroups = NO_GROUPS,
    certainty: Numeral = "0.9",
    max_length: int = 1_000,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Find how many items like these reach a consistency, and with which cut score.

    Args:
        consistency: The share of each true group that must be classified with the certainty.
        certainty: How often a person's classification must be right, as a proportion.
        max_length: Try every length up to this.
    """
    output.show(
        lambda: irtproof.plan_length(
            reading.read(bank),
            consistency=consistency,
            **cuts.keywords(),
            certainty=certainty,
            population=population.read(reading.scale),
            scale=reading.scale,
            max_length=max_length,
        ),
        inputs=[bank, population.nodes],
    )


@command.command(name="items")
def plan_items(
    bank: BankPath,
    /,
    *,
    length: int,
    cuts: TrueGroups = NO_GROUPS,
    certainty: Numeral = "0.9",
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Choose the items of a short form, and its cut score.

    Args:
        length: How many items to keep.
        certainty: How often a person's classification must be right, as a proportion.
    """
    output.show(
        lambda: irtproof.plan_items(
            reading.read(bank),
            length=length,
            **cuts.keywords(),
            certainty=certainty,
            population=population.read(reading.scale),
            scale=reading.scale,
        ),
        inputs=[bank, population.nodes],
    )


@command.command(name="cuts")
def cut_score_table(
    bank: BankPath,
    /,
    *,
    cut: Numeral | None = None,
    cut_score: Numeral | None = None,
    certainty: Numeral = "0.9",
    lowest_score: int = 0,
    population: PopulationOptions = STANDARD_POPULATION,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Compare every raw cut score.

    Args:
        cut: The θ that divides the true groups.
        cut_score: Or the true score that divides them. With neither, each row has its own true
            groups, and the rows are not ranked.
        certainty: How often a person's classification must be right, as a proportion.
        lowest_score: An item's lowest score on the form, such as 1.
    """
    output.show(
        lambda: irtproof.cut_score_table(
            reading.read(bank),
            cut=cut,
            cut_score=cut_score,
            certainty=certainty,
            lowest_score=lowest_score,
            population=population.read(reading.scale),
            scale=reading.scale,
        ),
        inputs=[bank, population.nodes],
    )
