"""The command plan calibration."""

from typing import Any, Literal

import irtproof
from irtproof import defaults
from irtproof.cli.calibration_options import USUAL_CALIBRATION, CalibrationDesign
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import USUAL_ANALYSIS, Analysis, Attempts, BankPath, LowestScore, Numeral
from irtproof.report.result import Result
from irtproof_numeric.data.bank import Bank


def plan_calibration(
    bank: BankPath,
    /,
    *,
    margin: Numeral = str(defaults.CALIBRATION_MARGIN),
    rates: Literal["nominal", "population"] | None = None,
    lowest_score: LowestScore = 0,
    attempts: Attempts = 1,
    seed: int = 0,
    design: DesignOptions = USUAL_DESIGN,
    calibration: CalibrationDesign = USUAL_CALIBRATION,
    analysis: Analysis = USUAL_ANALYSIS,
) -> None:
    """Find how many people must answer each item, for the real error rates to be near their own.

    The test is as for audit; with --cut-score it is the fixed form, by its summed score.

    Args:
        margin: How far from its value as calibrated each error rate's 90% range may reach.
        rates: nominal, the false-pass and false-fail rates; or population, the shares who are
            wrongly passed and failed. If left out, nominal where the rule promises them.
        seed: The seed of a simulation.
    """

    def compute(items: Bank, **setting: Any) -> Result:
        test = design.arguments(items)
        if not (design.rule or design.design):
            del test["rule"]
        return irtproof.plan_calibration(
            items,
            **test,
            **setting,
            margin=margin,
            rates=rates,
            lowest_score=lowest_score,
            attempts=attempts,
            seed=seed,
            calibration=calibration.fields(),
        )

    analysis.show(compute, bank, inputs=[design.design, design.panel])
