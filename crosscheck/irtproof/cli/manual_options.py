"""The options for a technical manual's tables, and for scoring a form by pattern."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import irtproof
from irtproof import defaults
from irtproof.cli import groups
from irtproof.cli.options import Numeral, Output


@Parameter(name="*", group=groups.MANUAL)
@dataclass(frozen=True, kw_only=True)
class ManualOptions:
    manual: Annotated[bool | None, Parameter(negative="--no-manual")] = None
    """Add a technical manual's tables. --html, --tables and --figures do so too."""
    score_range: Annotated[str | None, Parameter(metavar="LOW,HIGH", allow_leading_hyphen=True)] = (
        None
    )
    """The lowest and highest scores that a sum can be given, on θ or on --scale."""

    def keywords(self, output: Output) -> dict[str, Any]:
        manual = output.writes_report if self.manual is None else self.manual
        return {"manual": manual, "score_range": self.score_range}


@Parameter(name="*", group=groups.SCORING)
@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    estimator: Literal["ml", "wle", "map", "eap"] | None = None
    """Also classify by this estimate from the whole response pattern."""
    prior_mean: Numeral | None = None
    """The mean of the normal prior of map, eap and the summed-score EAP; θ = 0 if left out."""
    prior_sd: Numeral | None = None
    """Its standard deviation; 1 on θ if left out."""
    examinees: int = defaults.AUDIT_EXAMINEES
    """How many are simulated, if the form has too many patterns to list."""
    seed: int = 0
    """The seed of that simulation."""

    def keywords(self) -> dict[str, Any]:
        moments = {"mean": self.prior_mean, "sd": self.prior_sd}
        given: dict[str, Any] = {name: text for name, text in moments.items() if text}
        prior = irtproof.Normal(**given) if given else None
        return {
            "estimator": self.estimator,
            "prior": prior,
            "examinees": self.examinees,
            "seed": self.seed,
        }


NO_MANUAL = ManualOptions()
BY_SUM = ScoringOptions()
