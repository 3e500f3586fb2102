"""`irtproof study`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import irtproof
from irtproof.cli.options import PLAIN_OUTPUT, Output


def command(
    file: Path,
    /,
    *,
    csv: Path | None = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Run a factorial study of classification tests.

    Args:
        file: The study, in TOML. Run it again to resume.
        csv: Where the cells go; for NAME.toml, NAME-cells.csv if left out.
        scheduler: Run the cells on the Dask cluster at this address.
    """
    from irtproof.studies.study import output_files
    from irtproof.studies.study_file import read_plan

    inputs = [file, *read_plan(file)[1]] if output.html else []
    output.show(
        lambda: irtproof.study(file, csv=csv, scheduler=scheduler),
        inputs=inputs,
        also_writes=output_files(file, csv),
    )
