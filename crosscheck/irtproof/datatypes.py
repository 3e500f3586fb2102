"""The data types that users build, re-exported from where the routes share them."""

from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import CheckFailedError, InputError
from irtproof_numeric.data.items import GradedItem, LogisticItem, NominalItem, PartialCreditItem
from irtproof_numeric.data.population import Density, Discrete, Normal
from irtproof_numeric.data.rules import GLR, ILR, SPRT, Bayes, ConfidenceInterval, TunedSPRT

__all__ = [
    "GLR",
    "ILR",
    "MISSING",
    "SPRT",
    "Bank",
    "Bayes",
    "CheckFailedError",
    "ConfidenceInterval",
    "Density",
    "Design",
    "Discrete",
    "GradedItem",
    "InputError",
    "LogisticItem",
    "NominalItem",
    "Normal",
    "PartialCreditItem",
    "TunedSPRT",
]
