"""The commands for classification tests: audit, tune and replay."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import irtproof
from irtproof import defaults
from irtproof.cli.calibration_options import AS_KNOWN, CalibratedAnalysis
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.manual_options import NO_MANUAL, ManualOptions
from irtproof.cli.options import (
    PRECISION,
    USUAL_ANALYSIS,
    Analysis,
    Attempts,
    BankPath,
    Levels,
    LowestScore,
    Numeral,
    Numerals,
)
from irtproof.report.result import Result
from irtproof_numeric.data.bank import Bank


def audit(
    bank: BankPath,
    /,
    *,
    method: Annotated[str, PRECISION] = "auto",
    theta: Numerals = (),
    certainty: Numeral = str(defaults.CERTAINTY),
    tolerance: Annotated[Numeral, PRECISION] = str(defaults.AUDIT_TOLERANCE),
    examinees: Annotated[int, PRECISION] = defaults.AUDIT_EXAMINEES,
    per_point: Annotated[int, PRECISION] = defaults.AUDIT_PER_POINT,
    seed: Annotated[int, PRECISION] = 0,
    lowest_score: LowestScore = 0,
    levels: Levels = None,
    attempts: Attempts = 1,
    manual: ManualOptions = NO_MANUAL,
    design: DesignOptions = USUAL_DESIGN,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> None:
    """
    Args:
        method: exact, simulate, or auto, which is exact wherever it can be.
        theta: Give P(pass) and the length at this θ, not around the cut. Repeat it for more.
        certainty: How often a decision must be right, outside the unreliability interval.
        tolerance: The greatest width of a bracket on P(pass) and on accuracy.
        examinees: The size of a simulated population.
        per_point: The number of examinees simulated at each fixed θ.
        seed: The seed of a simulation.
    """

    def compute(items: Bank, **setting: Any) -> Result:
        return irtproof.audit(
            items,
            **design.arguments(items),
            **setting,
            **manual.keywords(analysis.output),
            method=method,
            theta=theta or None,
            certainty=certainty,
            tolerance=tolerance,
            examinees=examinees,
            per_point=per_point,
            seed=seed,
            lowest_score=lowest_score,
            levels=levels,
            attempts=attempts,
        )

    analysis.show(compute, bank, inputs=[design.design, design.panel])


def tune(
    bank: BankPath,
    /,
    *,
    accuracy: Numeral | None = None,
    max_loss: Numeral | None = None,
    false_pass_cost: Numeral = "1",
    free_standard: bool = False,
    save: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    bounds: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    examinees: Annotated[int, PRECISION] = defaults.TUNE_EXAMINEES,
    per_point: Annotated[int, PRECISION] = defaults.TUNE_PER_POINT,
    seed: Annotated[int, PRECISION] = 0,
    levels: Levels = None,
    design: DesignOptions = USUAL_DESIGN,
    analysis: CalibratedAnalysis = AS_KNOWN,
) -> int:
    """
    Args:
        accuracy: Find the shortest test with this accuracy. The word given stands for the given
            design's. If left out, --alpha and --beta are the target, where the design states them.
        max_loss: How far accuracy may fall below the given design's; 0.0005 if left out.
        false_pass_cost: With --accuracy, how many false fails one false pass is as bad as.
        free_standard: Let the effective cut move. Otherwise P(pass) at the cut stays at ½.
        save: Write the design to this JSON file, for audit --design.
        bounds: Write the bounds and the items' steps to this CSV file, for a delivery system.
        examinees: The size of the simulated population that confirms the design.
        per_point: The number of examinees simulated at each of θ₁ and θ₂.
        seed: The seed of that simulation.
    """

    def compute(items: Bank, **setting: Any) -> "irtproof.Tuning":
        tuned = irtproof.tune(
            items,
            **design.arguments(items),
            **setting,
            accuracy=accuracy,
            max_loss=max_loss,
            levels=levels,
            false_pass_cost=false_pass_cost,
            free_standard=free_standard,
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

    tuned = analysis.show(compute, bank, inputs=[design.design], also_writes=[save, bounds])
    if (save or bounds) and not tuned.usable:
        print("irtproof: no design meets the target, so none was written", file=sys.stderr)
    return 1 if tuned.disagreements else 0


def replay(
    bank: BankPath,
    responses: Path,
    /,
    *,
    lowest_score: LowestScore = 0,
    levels: Levels = None,
    csv: Path | None = None,
    traces: Path | None = None,
    seed: Annotated[int, PRECISION] = 0,
    design: DesignOptions = USUAL_DESIGN,
    analysis: Analysis = USUAL_ANALYSIS,
) -> None:
    """
    Args:
        responses: A row per examinee, a column per item id. Unanswered items are skipped.
        csv: Also write each examinee's decision and length to this file.
        traces: Also write each item given, its response and the statistic to this file.
        seed: The seed of random selection and of exposure control, which is set for the population.
    """

    def compute(items: Bank, **keywords: Any) -> Result:
        keywords |= design.arguments(items) | {"lowest_score": lowest_score, "seed": seed}
        replayed = irtproof.replay(items, responses=responses, levels=levels, **keywords)
        if traces:
            replayed.traces_to_csv(traces)
        return replayed

    analysis.show(compute, bank, inputs=[responses, design.design], csv=csv, also_writes=[traces])
