"""The forms that bank tables come in, and what each of them fixes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from irtproof.files.tables import fold
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import FAMILIES

VERSION = 1
VERSION_COLUMN = "irtproof_format"
EXACT_COLUMN = "irtproof_exact"

FAMILY_OF = {model: family for family in FAMILIES for model in family.models}
LOGISTIC_MODELS = {"Rasch": "b", "1PL": "b", "2PL": "ab", "3PL": "abc", "4PL": "abcd"}
"""Each with the parameters that it needs."""
SHIPPED = ("ogive", "CLL", "LPE", "5PL", "sequential")
"""The models that `irtproof_derivations.library` defines."""
BINARY_MODELS = {model for model, family in FAMILY_OF.items() if not family.series}
BINARY_MODELS |= set(SHIPPED) - {"sequential"}
UNSCALED = ("ogive", "CLL")
"""These are usually written with D = 1, whatever the logistic items beside them have."""
PLUGIN = "For a model of your own, give --plugin FILE.py with its definition"

_OTHER_SPELLINGS = {
    "1PL": "1plm 1p",
    "2PL": "2plm 2p",
    "3PL": "3plm 3p",
    "4PL": "4plm 4p",
    "GRM": "gr graded gradedresponse samejima",
    "GPCM": "gpc generalizedpartialcredit generalisedpartialcredit",
    "PCM": "pc partialcredit",
    "RSM": "ratingscale",
    "NRM": "nominal nominalresponse",
    "ogive": "normalogive probit",
    "CLL": "cloglog complementaryloglog",
    "LPE": "logisticpositiveexponent positiveexponent",
    "5PL": "5plm 5p",
    "sequential": "tutz",
    "": "drm dichotomous binary logistic",  # a binary item, of the model that its cells imply
}
_MODELS = {word: model for model, words in _OTHER_SPELLINGS.items() for word in words.split()}
_MODELS |= {fold(model): model for model in (*FAMILY_OF, *SHIPPED)}


def is_model(text: str) -> bool:
    return model_key(text) in _MODELS


def model_named(text: str) -> str:
    if not is_model(text):
        raise InputError(unknown_model(text))
    return _MODELS[model_key(text)]


def unknown_model(text: str) -> str:
    known = ", ".join([*FAMILY_OF, *SHIPPED])
    return f"{text!r} is not a known model; use one of {known}. {PLUGIN}, or in Python `models=`"


def shipped_named(text: str) -> str | None:
    name = _MODELS.get(model_key(text))
    return name if name in SHIPPED else None


def model_key(text: str) -> str:
    """The same for every way of writing one name."""
    word = fold(text)
    return word.removesuffix("model") or word or text.strip()


@dataclass(frozen=True)
class Format:
    """`D` and `model` (of polytomous items) are set only if the format itself fixes them.

    A table has this format if it has the columns `marks`, and one of `any_of`. `renames` gives
    the role of columns, numbered or not, that mean something else here.
    """

    name: str
    marks: str = ""
    any_of: str = ""
    D: int | None = None
    model: str = ""
    usual_model: str = ""  # taken unless --model names another
    renames: Mapping[str, str] = field(default_factory=dict)
    without_slope: tuple[str, ...] = ()  # models whose numbered `par` columns start at b

    def fits(self, names: set[str]) -> bool:
        choices = set(self.any_of.split())
        return names >= set(self.marks.split()) and (not choices or bool(choices & names))


IRTQ = Format("irtQ", "par1")
TEST_DESIGN = Format("TestDesign", D=1, without_slope=("1PL", "PCM"))
_TEST_DESIGN_MODELS = {"1pl", "2pl", "3pl", "pc", "gpc", "gr"}
_MIRT = Format("R mirt, slope-intercept", "a1", "d d1", D=1, renames={"d": "intercept"})
_FORMATS = (
    Format("irtproof table", fold(VERSION_COLUMN)),
    IRTQ,
    Format("NAEP", "naepid", usual_model="GPCM"),
    Format("PROMIS", "cb1", usual_model="GRM"),
    Format("catR, rating scale", "lambdaj delta1", model="RSM", renames={"delta": "tau"}),
    Format("catR, modified graded", "alphaj bj c1", model="GRM", renames={"c": "d"}),
    Format("catR, nominal", "alpha1 c1", model="NRM"),
    Format("catR", any_of="alphaj betaj1 deltaj1"),
    Format("R mirt, IRT parameters", "a b g u", D=1),
    Format("table"),
)


def recognise(header: Sequence[str], *, has_difficulty: bool, models: set[str]) -> Format:
    """The format of a table with these column names and these cells in its model column."""
    names = set(map(fold, header))
    if _MIRT.fits(names) and not has_difficulty:
        return _MIRT
    fitting = next(form for form in _FORMATS if form.fits(names))
    spelled_so = "par1" in map(str.lower, header) and set(map(fold, models)) <= _TEST_DESIGN_MODELS
    return TEST_DESIGN if fitting is IRTQ and spelled_so and "cats" not in names else fitting
