"""The fixed order in which a design gives its items."""

import mpmath

from irtproof.precise import route
from irtproof.precise.sequential.statistics import points
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError

DIGITS = 60
# Fewer than were computed, so that equal values are equal here too.
COMPARED_BITS = 160


def item_order(bank: Bank, design: Design) -> list[int]:
    """Every position in the bank, the best item first and equal items in bank order."""
    if reason := design.why_order_varies or (design.content and "content is balanced"):
        raise InputError(f"{reason}, so the precise route needs the order of the items as given")
    if design.selection == "order":
        return list(range(len(bank)))
    if design.selection == "kl":
        below, above = zip(*points(design.rule), strict=True)
        values = route.kl_information(bank, above, below, digits=DIGITS)
    else:
        values = route.information(bank, design.rule.cuts, digits=DIGITS)
    with mpmath.workprec(COMPARED_BITS):
        merit = [mpmath.fsum(item) for item in values.T]
    return sorted(range(len(bank)), key=merit.__getitem__, reverse=True)
