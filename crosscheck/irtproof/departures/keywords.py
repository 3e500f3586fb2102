"""The keywords that every analysis takes. Commands import them, so nothing heavy is imported."""

from typing import TypedDict

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import NumberLike


class DepartureKeywords(TypedDict, total=False):
    """The test is built, cut and scored from the bank, and people answer as these say.

    true_bank: the same items, matched by id, with the parameters that really give the responses.
    testlet, testlet_sd: items with one value in that column share a normal shift of θ.
    linking_shift, linking_stretch: a person at θ answers as if at shift + stretch × θ.
    leaked, leak_reach: this share of the items, the most exposed, is known to that of people.
    """

    true_bank: Bank | None
    testlet: str | None
    testlet_sd: NumberLike | None
    linking_shift: NumberLike | None
    linking_stretch: NumberLike | None
    leaked: NumberLike | None
    leak_reach: NumberLike | None


KEYWORDS = tuple(DepartureKeywords.__annotations__)
