"""`irtproof crosscheck`."""

import irtproof
from irtproof.cli.bank_options import AS_WRITTEN, BankOptions, BankPath
from irtproof.cli.options import PLAIN_OUTPUT, Numeral, Output


def command(
    bank: BankPath | None = None,
    /,
    *,
    cut: Numeral | None = None,
    most_items: int = 300,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Compare the generated, fast and precise routes, on built-in inputs or on a bank.

    Args:
        cut: Where the bank's classifications are checked; θ = 0 if left out.
        most_items: Of a larger bank, check this many items, evenly spaced.
    """
    outcome = output.show(
        lambda: irtproof.crosscheck(
            reading.read_if_given(bank), cut=cut, scale=reading.scale, most_items=most_items
        ),
        inputs=[bank],
    )
    return 0 if outcome.ok else 1
