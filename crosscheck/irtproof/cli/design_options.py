"""Options that describe a classification test."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import irtproof
from irtproof.cli.options import Numeral, Numerals, pairs
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design


@Parameter(name="*", group="Test design")
@dataclass(frozen=True, kw_only=True)
class DesignOptions:
    cut: Numerals = ()
    """The cut, on θ or on --scale. Repeat it for more than two categories."""
    rule: str | None = None
    """The stopping rule: sprt (the default), glr, ilr, ci or bayes."""
    delta: Numeral | None = None
    """Half the width of the indifference region; 0.2 on θ if left out."""
    alpha: Numeral | None = None
    """The nominal false-pass rate at cut − delta; 0.05 if left out."""
    beta: Numeral | None = None
    """The nominal false-fail rate at cut + delta; 0.05 if left out."""
    confidence: Numeral | None = None
    """The ci rule's two-sided level, in place of --alpha and --beta; 0.9 if left out."""
    min_items: int | None = None
    """The least length; a tenth of the greatest if left out."""
    max_items: int | None = None
    """The greatest length; if left out, 200 or the whole bank."""
    theta_range: Annotated[
        tuple[str, str] | None, Parameter(allow_leading_hyphen=True, metavar="LOW HIGH")
    ] = None
    """Where suprema, integrals and estimates are taken; -6 6 if left out."""
    forced: str | None = None
    """The decision at the greatest length: midpoint (the default), sign or estimate (ci's)."""
    curtailment: Numeral | None = None
    """Also stop when the final decision has this probability; 1 means when it is certain."""
    selection: str | None = None
    """How items are chosen: cut (the default), kl, order, estimate, nearest-cut or random."""
    content: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    """Balance the areas in this column of the bank."""
    content_share: Annotated[tuple[str, ...], Parameter(metavar="AREA=SHARE")] = ()
    """An area's share of the test; its share of the bank if none is given."""
    randomesque: int | None = None
    """Draw each item from this many of the best."""
    max_exposure: Numeral | None = None
    """Sympson-Hetter control: the greatest share of examinees who see any one item."""
    prior_mean: Numeral | None = None
    """The mean of the bayes rule's normal prior; 0 if left out."""
    prior_sd: Numeral | None = None
    """Its standard deviation; 1 if left out."""
    design: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """A design saved by tune, in place of the options above."""

    @property
    def inputs(self) -> list[Path]:
        """The files that these options read."""
        return [self.design] if self.design else []

    def read(self, bank: Bank, scale: str | None) -> Design:
        from irtproof.auditing.designs import as_design

        rule, keywords = self.arguments(bank)
        return as_design(bank, rule, scale, **keywords)

    def arguments(self, bank: Bank) -> tuple[Design | str, dict[str, Any]]:
        """The saved design or the rule's name, and the other options."""
        saved = irtproof.read_design(self.design, bank) if self.design else None
        rule = self.rule and self.rule.lower()
        if saved and rule not in (None, saved.rule.name):
            raise irtproof.InputError(
                f"the design has rule {saved.rule.name}, and an option says {rule};"
                " leave the option out"
            )
        prior = {name: x for name, x in (("mean", self.prior_mean), ("sd", self.prior_sd)) if x}
        return saved or rule or "sprt", dict(  # noqa: C408
            cut=self.cut or None,
            delta=self.delta,
            alpha=self.alpha,
            beta=self.beta,
            confidence=self.confidence,
            theta_range=self.theta_range,
            prior=irtproof.Normal(**prior) if prior else None,  # type: ignore[arg-type]
            min_items=self.min_items,
            max_items=self.max_items,
            forced=self.forced and self.forced.lower(),
            curtailment=self.curtailment,
            selection=self.selection and self.selection.lower(),
            content=self.content,
            content_shares=pairs("--content-share", self.content_share) or None,
            randomesque=self.randomesque,
            max_exposure=self.max_exposure,
        )


USUAL_DESIGN = DesignOptions()
