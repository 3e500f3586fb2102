"""Phrases that several results share."""

from decimal import Decimal

from irtproof_numeric.data.numbers import Number, show


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def these_items(count: int, which: str = "these") -> str:
    return f"{which} {count:,} items" if count > 1 else "this one item"


def certainty_words(certainty: Number) -> str:
    """A level as a percentage, unrounded: 0.99999 must not read as 100%."""
    return f"{Decimal(show(certainty)).scaleb(2):f}%"
