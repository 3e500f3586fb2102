"""Verified code for other projects."""

from irtproof.files.custom_models import UsersModel
from irtproof.symbolic.topics import sized_model
from irtproof_derivations import custom, emit
from irtproof_derivations.printing.languages import LANGUAGES
from irtproof_numeric.data.errors import InputError, require_choice

_OTHER_NAMES = {"py": "python", "js": "javascript"}


def language_named(name: str) -> str:
    folded = str(name).lower()
    language = _OTHER_NAMES.get(folded, folded)
    require_choice("the language", language, LANGUAGES)
    return language


def codegen(
    language: str = "python",
    *,
    model: str | UsersModel | None = None,
    categories: int | None = None,
) -> str:
    """Self-contained source text in python, c, r or javascript.

    It has probabilities, log-probabilities and Fisher information for the logistic, graded,
    partial credit and nominal families, and the score recursion of Lord and Wingersky (1984).
    With `model`, one from `custom_model` or a name such as "ogive", it has that model's
    probabilities and information alone. `categories` is for the sequential model.
    """
    if model is not None:
        chosen = sized_model(model, categories)
        name = custom.identifier(chosen.name)
        return custom.program(
            name, chosen.P, chosen.theta, chosen.symbols, language_named(language)
        )
    if categories is not None:
        raise InputError("a number of categories needs a model")
    return emit.program(language_named(language))
