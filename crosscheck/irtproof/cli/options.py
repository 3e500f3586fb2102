"""Options that several commands share."""

import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Parameter
from rich.console import Console

import irtproof
from irtproof import defaults
from irtproof.cli import groups
from irtproof.cli.app import command_line, plugin_files
from irtproof.plugins import population_named
from irtproof.report import terminal
from irtproof.report.export import FigureFormat
from irtproof.report.files import make_folder, require_all_writable
from irtproof.report.progress import show_progress
from irtproof.report.result import Result
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import Population

# Numbers stay text until the API reads them, so that 0.1 means one tenth on the precise route.
Numeral = Annotated[str, Parameter(allow_leading_hyphen=True, metavar="NUMBER")]
Numerals = Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True, metavar="NUMBER")]

BankPath = Annotated[
    str, Parameter(help="A bank file, or example:screener or example:certification.")
]
LowestScore = Annotated[int, Parameter(help="An item's lowest score on the form, such as 1.")]
Levels = Annotated[
    str | None, Parameter(metavar="NAME,NAME", help="The names of the levels, lowest first.")
]
Attempts = Annotated[
    int, Parameter(help="A person has this many independent attempts, and the best one counts.")
]
Ties = Annotated[
    Literal["pass", "fail", "split"],
    Parameter(
        help="Whether a score equal to the cut score is above the cut, below it, or half each way."
    ),
]
Offsets = Annotated[
    Literal["added", "subtracted"] | None,
    Parameter(help="How offsets from a location give the steps, if the file does not fix it."),
]
ZeroOffsets = Annotated[
    Literal["padding", "steps"] | None,
    Parameter(help="What zeros at the end of an item's offsets are, if the file does not fix it."),
]
Digits = Annotated[int | None, Parameter(help="Compute this many digits, on the precise route.")]
ROUTE = Parameter(help="The route that computes; fast if left out.")
PRECISION = Parameter(group=groups.PRECISION)
_CERTAINTY = Parameter(help="How often a person's classification must be right, as a proportion.")
Certainty = Annotated[Numeral, _CERTAINTY]
Certainties = Annotated[Numerals, _CERTAINTY]
USUAL_CERTAINTY = str(defaults.CERTAINTY)


Shown = TypeVar("Shown", bound=Result)


def pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """Read NAME=VALUE options."""
    values: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE; got {text!r}")
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two values: {values[name]} and {value}")
    return values


def column_names(texts: Iterable[str]) -> dict[str, str]:
    return pairs("--columns", [pair for text in texts for pair in text.split(",")])


@Parameter(name="*", group=groups.OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output:
    json: bool = False
    """Print JSON."""
    html: Path | None = None
    """Also write an offline report page to this file."""
    title: str | None = None
    """The title of that page."""
    tables: Annotated[Path | None, Parameter(metavar="FOLDER")] = None
    """Also write each table of the report into this folder, as CSV."""
    figures: Annotated[Path | None, Parameter(metavar="FOLDER")] = None
    """Also write each figure of the report into this folder."""
    figure_format: FigureFormat | None = None
    """The format of those figures; pdf if left out."""

    @property
    def writes_report(self) -> bool:
        return bool(self.html or self.tables or self.figures)

    def show(
        self,
        compute: Callable[[], Shown],
        *,
        inputs: Sequence[str | Path | None] = (),
        csv: Path | None = None,
        also_writes: Sequence[Path | None] = (),
    ) -> Shown:
        """Compute a result with progress on stderr, and print it.

        The files to be written are checked first, so that none replaces an input or another.
        """
        if self.title is not None and not self.html:
            raise InputError("--title is that of the report page; give --html FILE too")
        if self.figure_format and not self.figures:
            raise InputError("--figure-format needs --figures FOLDER")
        read, written = [*inputs, *plugin_files.get()], [self.html, csv, *also_writes]
        for folder in filter(None, [self.tables, self.figures]):
            make_folder(folder)
        require_all_writable(written, inputs=read)
        with show_progress():
            outcome = compute()
            if csv:
                outcome.to_csv(csv)
            if self.html:
                command = shlex.join(["irtproof", *command_line.get()])
                outcome.to_html(self.html, title=self.title or "", command=command)
            if self.tables:
                outcome.write_tables(self.tables, keep=[*read, *written])
            if self.figures:
                format = self.figure_format or "pdf"
                outcome.write_figures(self.figures, format=format, keep=[*read, *written])
        if self.json:
            print(outcome.to_json())
        elif sys.stdout.isatty():
            console = Console()
            console.width = min(console.width, terminal.WIDTH)
            terminal.show(console, outcome.title, outcome.blocks(), outcome.stated_conventions())
        else:
            print(outcome)
        return outcome


@Parameter(name="*", group=groups.PLUGINS)
@dataclass(frozen=True, kw_only=True)
class Plugins:
    """The files are loaded as the command line is read, so a command need only accept this."""

    plugin: Annotated[tuple[Path, ...], Parameter(metavar="FILE.py")] = ()
    """Run this file, so that its models, rules, selectors and populations can be named."""

    def __post_init__(self) -> None:
        if self.plugin:
            plugin_files.set(self.plugin)
            with redirect_stdout(sys.stderr):  # what it prints is no part of the result
                irtproof.load_plugin(*self.plugin)


NO_PLUGINS = Plugins()


@Parameter(name="*", group=groups.BANK)
@dataclass(frozen=True, kw_only=True)
class BankOptions:
    D: Annotated[Numeral | None, Parameter(name="--D", group=groups.START)] = None
    """The constant that multiplies slopes (1, 1.7 or 1.702), if the file does not fix it."""
    model: str | None = None
    """The items' model, such as grm or gpcm, if the file does not name it."""
    offsets: Offsets = None
    zero_offsets: ZeroOffsets = None
    items: Annotated[str | None, Parameter(metavar="ID,ID")] = None
    """Use these items only."""
    where: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=VALUE")] = ()
    """Use the rows that have this value, such as one form or subscale."""
    columns: Annotated[tuple[str, ...], Parameter(metavar="a=NAME,b=NAME")] = ()
    """The file's names for the parameters. NAME= leaves a column out, and NAME=text keeps it."""
    se_file: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """The bank's standard errors, in its own layout (TestDesign) or as R mirt's vcov."""
    reverse: Annotated[tuple[str, ...], Parameter(metavar="ID,ID")] = ()
    """Score these items the other way round."""
    scale: Annotated[str | None, Parameter(metavar="A,B", allow_leading_hyphen=True)] = None
    """Give and read cuts, delta, --theta, --mean and --sd as A + B θ: 50,10 for T-scores."""
    plugins: Plugins = NO_PLUGINS

    def __post_init__(self) -> None:
        if self.se_file:  # like a plugin, it is an input that no output may replace
            plugin_files.set((*plugin_files.get(), self.se_file))

    def read(self, path: str) -> Bank:
        return irtproof.read_bank(
            path,
            D=self.D,
            model=self.model,
            offsets=self.offsets,
            zero_offsets=self.zero_offsets,
            items=self.items,
            reverse=",".join(self.reverse) or None,
            where=pairs("--where", self.where),
            columns=column_names(self.columns),
            se_file=self.se_file,
        )

    def read_other(self, path: str) -> Bank:
        """A second bank, such as the true one, which the file of standard errors is not about."""
        return replace(self, se_file=None).read(path)

    def read_if_given(self, path: str | None) -> Bank | None:
        if path is None and replace(self, scale=None, plugins=NO_PLUGINS) != AS_WRITTEN:
            raise InputError("options that say how to read a bank need a bank")
        return None if path is None else self.read(path)


@Parameter(name="*", group=groups.POPULATION)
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
    population: Annotated[str | None, Parameter(metavar="NAME")] = None
    """A frozen SciPy distribution or other population from --plugin, in place of these options."""

    def read(self, scale: str | None) -> Population:
        given = {name: text for name, text in (("mean", self.mean), ("sd", self.sd)) if text}
        if self.population is not None:
            if given or self.nodes or self.point_masses:
                raise InputError("--population takes no --mean, --sd, --nodes or --point-masses")
            return population_named(self.population)
        if self.nodes is None:
            if self.point_masses:
                raise InputError("--point-masses needs --nodes")
            return irtproof.Normal(**given)  # type: ignore[arg-type]
        if given:
            raise InputError("give --nodes, or --mean and --sd, but not both")
        return irtproof.read_population(self.nodes, point_masses=self.point_masses, scale=scale)


PLAIN_OUTPUT = Output()
AS_WRITTEN = BankOptions()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The options of a command that analyses a bank for a population."""

    population: PopulationOptions = PopulationOptions()
    reading: BankOptions = AS_WRITTEN
    output: Output = PLAIN_OUTPUT

    @property
    def files(self) -> list[str | Path | None]:
        """Those that the options name as input."""
        return [self.population.nodes]

    def setting(self) -> dict[str, Any]:
        """The keywords that every analysis of a population takes."""
        return {"population": self.population.read(self.reading.scale), "scale": self.reading.scale}

    def show(
        self,
        analyse: Callable[..., Shown],
        bank: str,
        *,
        inputs: Sequence[str | Path | None] = (),
        csv: Path | None = None,
        also_writes: Sequence[Path | None] = (),
        **keywords: Any,
    ) -> Shown:
        """As `Output.show`, of `analyse` called with the bank, the setting and `keywords`."""
        return self.output.show(
            lambda: analyse(self.reading.read(bank), **self.setting(), **keywords),
            inputs=[bank, *self.files, *inputs],
            csv=csv,
            also_writes=also_writes,
        )


USUAL_ANALYSIS = Analysis()
