"""The commands for fixed-length scales: interval, accuracy and plan."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

import irtproof
from irtproof import defaults
from irtproof.cli import groups
from irtproof.cli.app import with_subcommands
from irtproof.cli.calibration_options import AS_KNOWN, CalibratedAnalysis
from irtproof.cli.calibration_plan import plan_calibration
from irtproof.cli.manual_options import BY_SUM, NO_MANUAL, ManualOptions, ScoringOptions
from irtproof.cli.options import (
    ROUTE,
    USUAL_CERTAINTY,
    Attempts,
    BankPath,
    Certainties,
    Certainty,
    Digits,
    Levels,
    LowestScore,
    Numeral,
    Numerals,
    Ties,
)

FastOrPrecise = Annotated[Literal["fast", "precise"] | None, ROUTE]

plan = with_subcommands("plan")


@Parameter(name="*", group=groups.CUT)
@dataclass(frozen=True, kw_only=True)
class CutOptions:
    cut: Annotated[Numerals, Parameter(group=groups.START)] = ()
    """The cut, on θ or on --scale: who is truly above it."""
    cut_score: Annotated[Numerals, Parameter(group=groups.START)] = ()
    """The cut on the summed score, such as 10 for "10 or more". Give this, --cut or both."""
    ties: Ties = "pass"
    lowest_score: int = 0
    """An item's lowest score on the form, such as 1. Scores in and out are then the form's."""


@dataclass(frozen=True, kw_only=True)
class TrueGroups(CutOptions):
    cut_score: Numerals = ()
    """In place of --cut: the whole bank's true score there. Each form's cut score is chosen."""


NO_CUT = CutOptions()
NO_GROUPS = TrueGroups()


def interval(
    bank: BankPath,
    /,
    *,
    cuts: CutOptions = NO_CUT,
    certainty: Certainties = (USUAL_CERTAINTY,),
    levels: Levels = None,
    attempts: Attempts = 1,
    route: FastOrPrecise = None,
    digits: int | None = None,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """
    Args:
        digits: Compute this many digits, on the precise route. They are certified, or converged
            if the bank has a model defined in SymPy, such as ogive.
    """
    analysis.show(
        irtproof.unreliability_interval,
        bank,
        **vars(cuts),
        certainty=certainty,
        levels=levels,
        attempts=attempts,
        route=route,
        digits=digits,
    )


def accuracy(
    bank: BankPath,
    /,
    *,
    cuts: CutOptions = NO_CUT,
    method: Literal["lee", "rudner"] = "lee",
    theta: Numerals = (),
    levels: Levels = None,
    attempts: Attempts = 1,
    manual: ManualOptions = NO_MANUAL,
    scoring: ScoringOptions = BY_SUM,
    route: FastOrPrecise = None,
    digits: Digits = None,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """
    Args:
        method: Whose figures lead: Lee's for the summed score, or Rudner's for an estimate of θ.
        theta: A θ at which to show the conditional figures. Repeat the option for several.
    """
    analysis.show(
        irtproof.accuracy,
        bank,
        **vars(cuts),
        **manual.keywords(analysis.output),
        **scoring.keywords(),
        method=method,
        theta=theta,
        levels=levels,
        attempts=attempts,
        route=route,
        digits=digits,
    )


@plan.command(name="length")
def plan_length(
    bank: BankPath,
    /,
    *,
    consistency: Numeral,
    cuts: TrueGroups = NO_GROUPS,
    certainty: Certainty = USUAL_CERTAINTY,
    max_length: int = defaults.PLAN_MAX_LENGTH,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """Find how many items like these reach a consistency, and with which cut score.

    Args:
        consistency: The share of each true group that must be classified with the certainty.
        max_length: Try every length up to this.
    """
    analysis.show(
        irtproof.plan_length,
        bank,
        consistency=consistency,
        **vars(cuts),
        certainty=certainty,
        max_length=max_length,
    )


@plan.command(name="items")
def plan_items(
    bank: BankPath,
    /,
    *,
    length: int,
    cuts: TrueGroups = NO_GROUPS,
    certainty: Certainty = USUAL_CERTAINTY,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """Choose the items of a short form, and its cut score.

    Args:
        length: How many items to keep.
    """
    analysis.show(irtproof.plan_items, bank, length=length, **vars(cuts), certainty=certainty)


@plan.command(name="cuts")
def cut_score_table(
    bank: BankPath,
    /,
    *,
    cut: Numeral | None = None,
    cut_score: Numeral | None = None,
    certainty: Certainty = USUAL_CERTAINTY,
    lowest_score: LowestScore = 0,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """Compare every raw cut score.

    Args:
        cut: The θ that divides the true groups.
        cut_score: Or the true score that divides them. With neither, each row has its own true
            groups, and the rows are not ranked.
    """
    analysis.show(
        irtproof.cut_score_table,
        bank,
        cut=cut,
        cut_score=cut_score,
        certainty=certainty,
        lowest_score=lowest_score,
    )


plan.command(plan_calibration, name="calibration")
