"""`irtproof items`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import irtproof
from irtproof.cli.bank_options import AS_WRITTEN, BankOptions, BankPath
from irtproof.cli.options import PLAIN_OUTPUT, Output
from irtproof.report.result import Result


def command(
    bank: BankPath,
    /,
    *,
    write: Annotated[
        Path | None, Parameter(help="Also write the bank to this CSV file, in irtproof's own form.")
    ] = None,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Show a bank as it was understood: its format, models, metric and parameters."""

    def describe() -> Result:
        understood = reading.read(bank)
        if write:
            irtproof.write_bank(understood, write)
        return irtproof.describe_bank(understood, scale=reading.scale)

    output.show(describe, inputs=[bank], also_writes=[write])
