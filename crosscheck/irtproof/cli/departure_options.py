"""The options that say how people really answer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from irtproof.cli import groups
from irtproof.cli.options import Analysis, BankOptions, Numeral


@Parameter(name="*", group=groups.DEPARTURES)
@dataclass(frozen=True, kw_only=True)
class DepartureOptions:
    true_bank: Annotated[str | None, Parameter(metavar="BANK")] = None
    """The same items with the parameters that really give the responses."""
    testlet: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    """Items with one value in this column, such as a passage, share a normal shift of θ."""
    testlet_sd: Numeral | None = None
    """The standard deviation of that shift."""
    linking_shift: Numeral | None = None
    """People answer as if they were this much higher, or lower if it is negative."""
    linking_stretch: Numeral | None = None
    """People answer as if their θ were multiplied by this, before the shift."""
    leaked: Numeral | None = None
    """The share of the items that have leaked. The most exposed ones do."""
    leak_reach: Numeral | None = None
    """The share of people who know the leaked items; everyone if left out."""

    @property
    def files(self) -> list[str | Path | None]:
        return [self.true_bank]

    def keywords(self, reading: BankOptions) -> dict[str, Any]:
        return vars(self) | {
            "true_bank": reading.read_other(self.true_bank) if self.true_bank else None
        }


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DepartingAnalysis(Analysis):
    """The options of an analysis that allows for a wrong model."""

    departures: DepartureOptions = DepartureOptions()

    @property
    def files(self) -> list[str | Path | None]:
        return [*super().files, *self.departures.files]

    def setting(self) -> dict[str, Any]:
        return super().setting() | self.departures.keywords(self.reading)
