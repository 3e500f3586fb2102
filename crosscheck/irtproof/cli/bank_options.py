"""Options that say how a bank is read, and who takes the test."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import irtproof
from irtproof.cli.options import Numeral, pairs
from irtproof_numeric.data.population import Population

BankPath = Annotated[
    str, Parameter(help="A bank file, or example:screener or example:certification.")
]


@Parameter(name="*", group="Bank")
@dataclass(frozen=True, kw_only=True)
class BankOptions:
    D: Annotated[Numeral | None, Parameter(name="--D")] = None
    """The constant that multiplies slopes (1, 1.7 or 1.702), if the file does not fix it."""
    model: str | None = None
    """The model of polytomous items, grm or gpcm, if the file does not name it."""
    items: Annotated[str | None, Parameter(metavar="ID,ID")] = None
    """Use these items only."""
    where: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=VALUE")] = ()
    """Use the rows that have this value, such as one form or subscale."""
    columns: Annotated[tuple[str, ...], Parameter(metavar="a=NAME,b=NAME")] = ()
    """The file's own names for the parameters."""

    def read(self, path: str) -> "irtproof.Bank":
        return irtproof.read_bank(
            path,
            D=self.D,
            model=self.model,
            items=self.items,
            where=pairs("--where", self.where),
            columns=pairs("--columns", [pair for text in self.columns for pair in text.split(",")]),
        )

    def read_if_given(self, path: str | None) -> "irtproof.Bank | None":
        if path is None and self != AS_WRITTEN:
            raise irtproof.InputError("options that say how to read a bank need a bank")
        return None if path is None else self.read(path)


@Parameter(name="*", group="Population")
@dataclass(frozen=True, kw_only=True)
class PopulationOptions:
    mean: Numeral | None = None
    """The mean of a normal population; 0 if left out."""
    sd: Numeral | None = None
    """Its standard deviation; 1 if left out."""
    nodes: Path | None = None
    """A table with the columns theta and weight, in place of a normal population."""
    point_masses: bool = False
    """Put each weight of --nodes on its θ alone, as cacIRT and irtQ do, and not in a density."""

    def read(self) -> Population:
        given = {name: text for name, text in (("mean", self.mean), ("sd", self.sd)) if text}
        if self.nodes is None:
            if self.point_masses:
                raise irtproof.InputError("--point-masses needs --nodes")
            return irtproof.Normal(**given)  # type: ignore[arg-type]
        if given:
            raise irtproof.InputError("give --nodes, or --mean and --sd, but not both")
        return irtproof.read_population(self.nodes, point_masses=self.point_masses)


AS_WRITTEN = BankOptions()
STANDARD_POPULATION = PopulationOptions()
