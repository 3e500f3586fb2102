"""The built-in banks."""

from dataclasses import replace

from irtproof.files.generated import screener_bank, thompson_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice

_EXAMPLES = {"screener": screener_bank, "certification": thompson_bank}


def example_bank(name: str) -> Bank:
    """A generated bank, the same on every platform. Neither is a real instrument.

    "screener": nine graded items scored 0-3, like a depression screener in a general population.
    "certification": 300 3PL items with the moments of Thompson's (2010) broad bank.
    """
    require_choice("the example", name, _EXAMPLES)
    return replace(_EXAMPLES[name](), name=f"{name} (generated example)")
