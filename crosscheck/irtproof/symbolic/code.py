"""Verified code for other projects."""

from irtproof_derivations import emit
from irtproof_derivations.printing.languages import LANGUAGES
from irtproof_numeric.data.errors import require_choice

_OTHER_NAMES = {"py": "python", "js": "javascript"}


def language_named(name: str) -> str:
    folded = str(name).lower()
    language = _OTHER_NAMES.get(folded, folded)
    require_choice("the language", language, LANGUAGES)
    return language


def codegen(language: str = "python") -> str:
    """Self-contained source text in python, c, r or javascript.

    It has probabilities, log-probabilities and Fisher information for the logistic, graded,
    partial credit and nominal families, and the score recursion of Lord and Wingersky (1984).
    """
    return emit.program(language_named(language))
