"""Options that say how a bank is read, and who takes the test."""

from dataclasses import dataclass, replace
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
    reverse: Annotated[tuple[str, ...], Parameter(metavar="ID,ID")] = ()
    """Score these items the other way round."""
    scale: Annotated[str | None, Parameter(metavar="A,B", allow_leading_hyphen=True)] = None
    """Give and read cuts, delta, --theta, --mean and --sd as A + B θ: 50,10 for T-scores."""

    def read(self, path: str) -> "irtproof.Bank":
        return irtproof.read_bank(
            path,
            D=self.D,
            model=self.model,
            items=self.items,
            reverse=",".join(self.reverse) or None,
            where=pairs("--where", self.where),
            columns=pairs("--columns", [pair for text in self.columns for pair in text.split(",")]),
        )

    def read_if_given(self, path: str | None) -> "irtproof.Bank | None":
        if path is None and replace(self, scale=None) != AS_WRITTEN:
            raise irtproof.InputError("options that say how to read a bank need a bank")
        return None if path is None else self.read(path)


@Parameter(name="*", group="Population")
@dataclass(frozen=True, kw_only=True)
class PopulationOptions:
    mean: Numeral | None = None
    """The mean of a normal population; θ = 0 if left out."""
    sd: Numeral | None = None
    """Its standard deviation; 1 on θ if left out."""
    nodes: Path | None = None
    """A table with the columns theta and weight, in place of a normal population."""
    point_masses: bool = False
    """Put each weight of --nodes on its θ alone, as cacIRT and irtQ do, and not in a density."""

    def read(self, scale: str | None) -> Population:
        given = {name: text for name, text in (("mean", self.mean), ("sd", self.sd)) if text}
        if self.nodes is None:
            if self.point_masses:
                raise irtproof.InputError("--point-masses needs --nodes")
            return irtproof.Normal(**given)  # type: ignore[arg-type]
        if given:
            raise irtproof.InputError("give --nodes, or --mean and --sd, but not both")
        return irtproof.read_population(self.nodes, point_masses=self.point_masses, scale=scale)


AS_WRITTEN = BankOptions()
STANDARD_POPULATION = PopulationOptions()
