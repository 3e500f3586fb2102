"""The forms that bank tables come in, and what each of them fixes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from irtproof.files.tables import fold
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import FAMILIES

VERSION = 1
VERSION_COLUMN = "irtproof_format"
EXACT_COLUMN = "irtproof_exact"
ERRORS_COLUMN = "irtproof_errors"
# Readers put these before a parameter's name, for its standard error and mirt's number for it.
ERROR_PREFIX, NUMBER_PREFIX = "irtproof_se_", "irtproof_number_"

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
    "GRM": "gr graded gradedresponse samejima grsm grsmirt gradedratingscale",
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


@dataclass(frozen=True)
class Unread:
    """A model that is refused by name. Each of `marks` is a set of R mirt's columns for it."""

    name: str
    spellings: str
    marks: tuple[str, ...] = ()


NESTED_LOGIT = Unread("a nested logit model", "nestlogit 2plnrm 3plnrm 3plunrm 4plnrm")
UNREAD = (
    Unread("an unfolding model (ideal point)", "ideal idealpoint"),
    Unread("an unfolding model (GGUM)", "ggum", ("t1 a1 b1",)),
    Unread(
        "an unfolding model (hyperbolic cosine and its kin)",
        "hcm ghcm alm galm sslm gsslm paralla gparalla luo2001",
        ("logrho1", "rho1 a b"),
    ),
    Unread("a spline model", "spline monospline", ("s1 s2",)),
    Unread("a monotonic polynomial model", "monopoly", ("omega xi1",)),
    Unread("the unipolar log-logistic model", "ull", ("loglambda1 eta1",)),
    NESTED_LOGIT,
)


def is_model(text: str) -> bool:
    return model_key(text) in _MODELS


def model_named(text: str) -> str:
    if not is_model(text):
        raise InputError(unknown_model(text))
    return _MODELS[model_key(text)]


def unknown_model(text: str) -> str:
    for model in UNREAD:
        if model_key(text) in model.spellings.split():
            return f"{text!r} is {model.name}, which is not built in. {PLUGIN}"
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
    """`D`, `offsets` and `model` (of polytomous items) are set only if the format fixes them.

    A table has this format if it has the columns `marks`, and one of `any_of`. `renames` gives
    the role of columns that mean something else here; "d#" stands for d0, d1... `caveat` is what
    results say of polytomous items whose model neither their row nor --model names, and
    `binary_caveat` of such binary items in a table without guessing. Where a program
    saves other models' numbers under the same names, `doubt` says so, and the table is read only
    once the model is named.
    """

    name: str
    marks: str = ""
    any_of: str = ""
    D: int | None = None
    offsets: str = ""
    model: str = ""
    usual_model: str = ""  # taken unless --model names another
    caveat: str = ""
    binary_caveat: str = ""
    doubt: str = ""
    renames: Mapping[str, str] = field(default_factory=dict)
    without_slope: tuple[str, ...] = ()  # models whose numbered `par` columns start at b
    is_mirt: bool = False  # the cells that a row fills then tell its item's type

    def fits(self, names: set[str]) -> bool:
        choices = set(self.any_of.split())
        return names >= set(self.marks.split()) and (not choices or bool(choices & names))

    def role(self, stem: str, number: str) -> str | None:
        role = self.renames.get(stem + "#" * bool(number))
        return role and role + number


def _usual(name: str, marks: str, model: str, offsets: str = "") -> Format:
    caveat = f"{model}, as is usual for {name} (--model names another)"
    return Format(name, marks, offsets=offsets, usual_model=model, caveat=caveat)


IRTQ = Format("irtQ", "par1")
TEST_DESIGN = Format("TestDesign", D=1, without_slope=("1PL", "PCM"))
_TEST_DESIGN_MODELS = {"1pl", "2pl", "3pl", "pc", "gpc", "gr"}
_INTERCEPTS = {"d": "intercept", "d#": "intercept", "logs": "logxi"}
_OTHER_TYPES = {"c": "shift", "s": "xi"}
_TAM_DOUBT = (
    "these are the columns of R TAM's $item_irt, which leaves out {}; save $item, which has them."
    " If the model has none"
)
_SLOPE_INTERCEPT = Format(
    "R mirt, slope-intercept",
    "a1",
    "d d1",
    D=1,
    renames=_INTERCEPTS,
    is_mirt=True,
    binary_caveat="2PL, though R mirt's ideal-point items have the same columns (--model 2pl"
    " rules them out)",
)
MIRT = replace(_SLOPE_INTERCEPT, name="R mirt", any_of="", renames=_INTERCEPTS | _OTHER_TYPES)
RATING_SCALE = replace(MIRT, name="R mirt, rating scale", marks="a1 b1 c")
_RATING_SCALE_MODELS = {"rsm", "ratingscale", "grsm", "grsmirt", "gradedratingscale"}
_SUBSCRIPTED = {
    f"{x}{i}{series}": x for x in "abcd" for i in "ij" for series in ("", "#") if x + series != "a#"
}
_FORMATS = (
    Format("irtproof table", fold(VERSION_COLUMN)),
    IRTQ,
    _usual("NAEP", "naepid", "GPCM", offsets="subtracted"),
    _usual("PROMIS", "cb1", "GRM"),
    Format(
        "catR, rating scale",
        "lambdaj delta1",
        offsets="added",
        model="RSM",
        renames={"delta#": "tau"},
    ),
    Format(
        "catR, modified graded",
        "alphaj bj c1",
        offsets="subtracted",
        model="GRM",
        renames={"c#": "d"},
    ),
    Format("catR, nominal", "alpha1 c1", model="NRM"),
    Format("catR", any_of="alphaj betaj1 deltaj1"),
    # Items of mirt's other types, which have a b, beside those with intercepts.
    *(replace(MIRT, marks=marks) for marks in ("a1 d g u", "a1 d1 ak0", "a1 d1 b1 c")),
    Format("R mirt, IRT parameters", "a b g u", D=1, renames=_OTHER_TYPES, is_mirt=True),
    Format(
        "R TAM, IRT parameters",
        "alpha beta taucat1",
        D=1,
        offsets="added",
        model="GPCM",
        doubt=_TAM_DOUBT.format("guessing parameters and slopes per category"),
        renames={"taucat#": "tau"},
    ),
    Format("R ltm, graded", "dscrmn extrmt1", D=1, model="GRM", renames={"extrmt#": "b"}),
    Format(
        "R ltm, partial credit",
        "dscrmn catgr1",
        D=1,
        model="GPCM",
        doubt="R ltm gives these names to steps, and under IRT.param = FALSE to intercepts, which"
        " cannot be read. If they are steps, as by default",
        renames={"catgr#": "b"},
    ),
    Format("R ltm", "dscrmn dffclt", D=1),
    Format("R ltm, slope-intercept", "intercept z1", D=1, renames={"z#": "a"}),
    Format("table", "item alpha beta", doubt=_TAM_DOUBT.format("guessing parameters")),
    Format("table", any_of="bi bj bi1 bj1 di1 dj1", renames=_SUBSCRIPTED),
    Format("table"),
)
_MARKS = {mark for form in _FORMATS for mark in f"{form.marks} {form.any_of}".split()}
_MARKS |= {mark for model in UNREAD for marks in model.marks for mark in marks.split()}


def is_mark(name: str) -> bool:
    """Whether a column of this name helps to tell a format."""
    return fold(name) in _MARKS


def recognise(
    header: Sequence[str], *, has_difficulty: bool, cells: set[str], model: str
) -> Format:
    """The format of a table with these column names, these `cells` of models, and this --model."""
    names = set(map(fold, header))
    if _SLOPE_INTERCEPT.fits(names) and not has_difficulty:
        return _SLOPE_INTERCEPT
    fitting = next(form for form in _FORMATS if form.fits(names))
    is_rating_scale = _RATING_SCALE_MODELS & set(map(model_key, (*cells, model)))
    if fitting.name == "table" and is_rating_scale and RATING_SCALE.fits(names):
        return RATING_SCALE
    spelled_so = "par1" in map(str.lower, header) and set(map(fold, cells)) <= _TEST_DESIGN_MODELS
    return TEST_DESIGN if fitting is IRTQ and spelled_so and "cats" not in names else fitting
