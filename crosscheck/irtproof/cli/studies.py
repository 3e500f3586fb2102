"""The commands study and reproduce."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import irtproof
from irtproof.cli.app import with_subcommands
from irtproof.cli.options import NO_PLUGINS, PLAIN_OUTPUT, Output, Plugins
from irtproof.papers.thompson2010 import paper
from irtproof.report.result import Result

reproduce = with_subcommands("reproduce")


def study(
    file: Path,
    /,
    *,
    csv: Path | None = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    plugins: Plugins = NO_PLUGINS,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """
    Args:
        file: The study, in TOML. Run it again to resume.
        csv: Where the cells go; for NAME.toml, NAME-cells.csv if left out.
        scheduler: Run the cells on the Dask cluster at this address.
    """
    from irtproof.studies.study import output_files
    from irtproof.studies.study_file import read_plan

    inputs = [file, *read_plan(file)[1]] if output.writes_report else []
    output.show(
        lambda: irtproof.study(file, csv=csv, scheduler=scheduler),
        inputs=inputs,
        also_writes=output_files(file, csv),
    )


@reproduce.command
def emons2007(
    *, csv: Path | None = None, design_csv: Path | None = None, output: Output = PLAIN_OUTPUT
) -> None:
    """Recompute Emons, Sijtsma & Meijer (2007), on classification by short scales.

    Args:
        csv: Also write each printed cell, beside its recomputed values, to this file.
        design_csv: Also write the whole design, of which the paper prints a part, to this file.
    """

    def compute() -> Result:
        reproduction = irtproof.reproduce_emons2007()
        if design_csv:
            reproduction.design_to_csv(design_csv)
        return reproduction

    output.show(compute, csv=csv, also_writes=[design_csv])


@reproduce.command
def thompson2010(
    *,
    banks: int = 1,
    examinees: int = paper.EXAMINEES,
    seed: int = 0,
    question: tuple[Literal["cut", "ilr", "bounds", "selection", "control"], ...] = (),
    csv: Path | None = None,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Recompute Thompson (2010), on nominal error rates in classification testing.

    Args:
        banks: Pairs of generated banks. Several also show the spread between them.
        examinees: Examinees in each cell.
        seed: The first pair's seed.
        question: Add an open question (the cut's location, the integrated ratio, adjusted bounds)
            or designs like Table 1 (selection) or Table 2 (control). Repeat it for several.
        csv: Also write every cell to this file.
    """
    output.show(
        lambda: irtproof.reproduce_thompson2010(
            banks=banks, examinees=examinees, seed=seed, questions=question
        ),
        csv=csv,
    )
