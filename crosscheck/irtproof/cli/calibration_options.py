"""The options that say how well the item parameters are known."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import irtproof
from irtproof.cli import groups
from irtproof.cli.departure_options import DepartingAnalysis
from irtproof.cli.options import Shown, column_names
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import Normal


@Parameter(name="*", group=groups.CALIBRATION)
@dataclass(frozen=True, kw_only=True)
class CalibrationDesign:
    calibration_form_length: int | None = None
    """How many items each person answered in the calibration; every item if left out."""
    calibration_population: Annotated[
        str | None, Parameter(metavar="MEAN,SD", allow_leading_hyphen=True)
    ] = None
    """Of the calibration sample, on θ; 0,1 if left out."""
    anchored: bool = False
    """The items fixed the scale, so the sample's mean and SD put no error into it."""
    no_shrinkage: bool = False
    """For estimates that are posterior means under a prior fitted to the bank."""
    calibration_draws: int | None = None
    """How many draws of the true bank to use; 100 if left out."""
    calibration_seed: int | None = None
    """The seed of those draws; 0 if left out."""

    def fields(self) -> dict[str, Any]:
        """Those of a `Calibration` that were given."""
        given = {
            "form_length": self.calibration_form_length,
            "population": _normal(self.calibration_population),
            "anchored": self.anchored or None,
            "shrinkage": False if self.no_shrinkage else None,
            "count": self.calibration_draws,
            "seed": self.calibration_seed,
        }
        return {name: value for name, value in given.items() if value is not None}


USUAL_CALIBRATION = CalibrationDesign()


@Parameter(name="*", group=groups.CALIBRATION)
@dataclass(frozen=True, kw_only=True)
class CalibrationOptions:
    calibration_n: int | None = None
    """Allow for the error of item parameters that were estimated from this many people each."""
    standard_errors: bool = False
    """Allow for it by the bank's standard errors."""
    draws: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Allow for it by draws from the posterior of a Bayesian calibration."""
    draw_columns: Annotated[tuple[str, ...], Parameter(metavar="a=NAME,b=NAME")] = ()
    """That file's names for the parameters."""
    design: CalibrationDesign = USUAL_CALIBRATION

    @property
    def files(self) -> list[str | Path | None]:
        return [self.draws]

    def keywords(self, bank: Bank) -> dict[str, Any]:
        if self == CalibrationOptions():
            return {}
        if self.draw_columns and not self.draws:
            raise InputError("--draw-columns needs --draws")
        columns = column_names(self.draw_columns) or None
        calibration = irtproof.Calibration(
            n=self.calibration_n,
            standard_errors=self.standard_errors,
            draws=irtproof.read_draws(self.draws, bank, columns=columns) if self.draws else None,
            **self.design.fields(),
        )
        return {"calibration": calibration}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CalibratedAnalysis(DepartingAnalysis):
    """The options of an analysis that allows for calibration error too."""

    calibration: CalibrationOptions = CalibrationOptions()

    @property
    def files(self) -> list[str | Path | None]:
        return [*super().files, *self.calibration.files]

    def show(self, analyse: Callable[..., Shown], bank: str, **keywords: Any) -> Shown:
        def with_error(items: Bank, **setting: Any) -> Shown:
            return analyse(items, **setting, **self.calibration.keywords(items))

        return super().show(with_error, bank, **keywords)


AS_KNOWN = CalibratedAnalysis()


def _normal(text: str | None) -> Normal | None:
    if text is None:
        return None
    if len(moments := text.split(",")) != 2:
        raise InputError(f"--calibration-population takes MEAN,SD; got {text!r}")
    return Normal(*moments)  # type: ignore[arg-type]
