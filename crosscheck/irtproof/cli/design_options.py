"""Options that describe a classification test."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, make_dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import irtproof
from irtproof.cli import groups
from irtproof.cli.options import Numeral, Numerals, pairs
from irtproof.plugins import rule_named
from irtproof_numeric.data import design, rules, score_rules
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import OPTIONS
from irtproof_numeric.data.options import MOMENTS

_TYPES: dict[str, Any] = {
    "number": Numeral,
    "width": Numeral,
    "cuts": Numerals,
    "scores": Numerals,
    "panel": Annotated[Path, Parameter(metavar="FILE")],
    "range": Annotated[tuple[str, str], Parameter(allow_leading_hyphen=True, metavar="LOW HIGH")],
    "count": int,
    "choice": str,
    "column": Annotated[str, Parameter(metavar="COLUMN")],
    "shares": Annotated[tuple[str, ...], Parameter(name="--content-share", metavar="AREA=SHARE")],
}
_SECTIONS = {
    **dict.fromkeys(("cut", "max_items"), groups.START),
    **dict.fromkeys(
        ("selection", "content", "content_shares", "randomesque", "max_exposure"), groups.SELECTION
    ),
    **dict.fromkeys(("estimator", "prior_mean", "prior_sd", "theta_range"), groups.SCORING),
}
# Python keeps no docstrings of fields, so they are read from the source, as Cyclopts does.
_HELP = {
    ast.unparse(field.target): " ".join(ast.literal_eval(after.value).split())
    for module in (rules, score_rules, design)
    for owner in ast.parse(inspect.getsource(module)).body
    if isinstance(owner, ast.ClassDef)
    for field, after in pairwise(owner.body)
    if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
}


def _flags() -> Iterator[tuple[str, Any, str]]:
    """The name, type and help text of each."""
    default, *others = score_rules.NAMED_RULES
    names = f"{default} (the default), {', '.join(others)}"
    yield "rule", str, f"The stopping rule: {names}, or one from --plugin."
    for name, option in OPTIONS.items():
        kind, text = option.metadata["kind"], _HELP[name]
        if kind == "prior":
            subject = text[0].lower() + text[1:].removesuffix(".")
            yield f"{name}_mean", Numeral, f"The mean of {subject}; 0 if left out."
            yield f"{name}_sd", Numeral, "Its standard deviation; 1 if left out."
        else:
            yield name, _TYPES[kind], text


def _field(name: str, kind: Any, text: str) -> tuple[str, Any, None]:
    shown = Parameter(help=text, group=_SECTIONS.get(name, groups.STOPPING))
    return name, Annotated[kind | None, shown], None


_Flags: Any = make_dataclass(
    "_Flags", [_field(*flag) for flag in _flags()], frozen=True, kw_only=True
)


@Parameter(name="*", group=groups.STOPPING)
@dataclass(frozen=True, kw_only=True)
class DesignOptions(_Flags):  # type: ignore[misc]
    rule_option: Annotated[
        tuple[str, ...], Parameter(metavar="NAME=VALUE", group=groups.PLUGINS)
    ] = ()
    """Set a parameter of a rule from --plugin. Repeat it for several."""
    design: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """A design saved by tune, in place of the options that describe the test."""

    def arguments(self, bank: Bank) -> dict[str, Any]:
        """The API's keywords. `rule` is the saved design, or else the rule's name."""
        saved = irtproof.read_design(self.design, bank) if self.design else None
        rule = self.rule and self.rule.lower()
        if saved and rule not in (None, saved.rule.name):
            raise irtproof.InputError(
                f"the design has rule {saved.rule.name}, and an option says {rule};"
                " leave the option out"
            )
        if self.panel and rule not in (None, "panel"):
            raise irtproof.InputError("a panel is scored by its summed score; leave --rule out")
        keywords = {name: self._keyword(name) for name in OPTIONS}
        for name, value in pairs("--rule-option", self.rule_option).items():
            own = [] if saved else rule_named(rule or "sprt").own_options()
            if name not in own or keywords.get(name) is not None:
                raise irtproof.InputError(
                    f"--rule-option cannot set {name}; it sets the rule's own parameters, each"
                    f" once, and this rule has {', '.join(own) or 'none'}"
                )
            keywords[name] = value
        return {"rule": saved or rule or "sprt"} | keywords

    def _keyword(self, name: str) -> Any:
        kind = OPTIONS[name].metadata["kind"]
        if kind == "prior":
            moments = {moment: x for moment in MOMENTS if (x := getattr(self, f"{name}_{moment}"))}
            return irtproof.Normal(**moments) if moments else None
        value = getattr(self, name)
        if value and kind == "shares":
            return pairs("--content-share", value)
        return value.lower() if value and kind == "choice" else value


USUAL_DESIGN = DesignOptions()
