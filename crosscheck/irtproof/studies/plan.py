"""What a study crosses, and the cells that follow from it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from irtproof.auditing.design_file import read_design
from irtproof.auditing.designs import as_design, rule_fields, rule_type
from irtproof.calibration.asked import split_calibration
from irtproof.calibration.keywords import KEYWORDS as CALIBRATION
from irtproof.departures.asked import Departures
from irtproof.departures.keywords import KEYWORDS
from irtproof.placement import place_population
from irtproof.plugins import BUILT_IN, LOADED_RULES
from irtproof.report.result import plain
from irtproof.reporting_scale import as_scale
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.design import OPTIONS, UNUSED_PRIOR, Design, needs_prior, require_owner
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import as_probability, show
from irtproof_numeric.data.options import MOMENTS
from irtproof_numeric.data.population import Normal, Population, as_population
from irtproof_numeric.data.rules import SPRT, Rule, TunedSPRT
from irtproof_numeric.data.user_code import UserFunction, name_of

BATCHES = 20
MOST_CELLS = 20_000
# A study's name for each design option, and the option that it sets.
SETTINGS = {
    name + suffix: name
    for name, option in OPTIONS.items()
    for suffix in (("_mean", "_sd") if option.metadata["kind"] == "prior" else ("",))
}
GENERAL_SETTINGS = (
    "rule",
    *SETTINGS,
    *KEYWORDS,
    *CALIBRATION,
    "attempts",
    "nominal",
    "mean",
    "sd",
    "scale",
)


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Every cell tests the same simulated people. `per_point` of 0 leaves out θ₁ and θ₂."""

    examinees: int = 10_000
    per_point: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        limits.require_count("examinees", self.examinees, least=BATCHES, most=limits.EXAMINEES)
        if self.per_point != 0:
            limits.require_count("per_point", self.per_point, least=BATCHES, most=limits.EXAMINEES)
        limits.require_seed(self.seed)


@dataclass(frozen=True)
class Cell:
    levels: Mapping[str, Any]
    bank: Bank
    design: Design
    population: Population
    departures: Departures
    calibration: Calibration | None
    attempts: int


@dataclass(frozen=True)
class Impossible:
    """A combination of levels that describes no test, such as the SPRT with δ = 0."""

    levels: Mapping[str, Any]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`fixed` and `factors` are keyed by `GENERAL_SETTINGS`, `population` and rules' own fields.

    A factor's levels are a list, or a mapping from their names. Saved designs are in `folder`.
    """

    banks: Mapping[str, Bank]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    factors: Mapping[str, Sequence[Any] | Mapping[str, Any]] = field(default_factory=dict)
    sampling: Sampling = field(default_factory=Sampling)
    folder: Path = Path()

    def __post_init__(self) -> None:
        named = {*self.fixed, *self.factors}
        rules = self._rule_types()
        own = [name for rule in rules if rule not in BUILT_IN for name in rule.own_options()]
        if len(rules) == len(self._given("rule")):  # an unknown rule is the fault to name
            for name in sorted(named):
                require_choice("a setting", name, [*GENERAL_SETTINGS, "prior", "population", *own])
                require_owner(SETTINGS.get(name, name), rules or [SPRT])
                if SETTINGS.get(name, name) == "prior" and not self._uses_prior():
                    raise InputError(UNUSED_PRIOR)
        for name, levels in self.levels.items():
            if name in self.fixed:
                raise InputError(f"{name} is both fixed and a factor; keep one")
            if not levels or any(level in levels[:k] for k, level in enumerate(levels)):
                raise InputError(
                    f"the factor {name} needs levels, each of them once; objects of one name need"
                    " names of their own, as the keys of a dict"
                )
        if "population" in named and named & {*MOMENTS}:
            raise InputError("give the population, or its mean and sd, but not both")
        if "nominal" in named and named & {"alpha", "beta"}:
            raise InputError("nominal sets alpha and beta; give it or them, not both")
        if "scale" in self.factors:
            raise InputError("the scale changes no test; give it under [design]")
        count = math.prod(map(len, self.levels.values()))
        limits.require_count("the number of cells", count, most=MOST_CELLS)

    @cached_property
    def levels(self) -> dict[str, Sequence[Any]]:
        """As results hold them: an object is there by its name."""
        named = {
            name: list(x) if isinstance(x, Mapping) else [as_level(y) for y in self._given(name)]
            for name, x in self.factors.items()
        }
        return {"bank": tuple(self.banks), **named}

    @property
    def design_files(self) -> list[Path]:
        return [self.folder / rule for rule in self._given("rule") if is_design_file(rule)]

    @property
    def conventions(self) -> dict[str, object]:
        """The fixed settings, and what the levels that are objects stand for."""
        varied = [*self.factors, *["alpha", "beta"] * ("nominal" in self.factors)]

        def in_full(name: str, value: Any) -> str:
            if name == "rule" and isinstance(value, str):
                value = LOADED_RULES.get(value.lower(), value)
            if isinstance(value, type):
                return _in_full(value, [*self.fixed, *varied])
            is_level = name in self.factors and isinstance(value, Rule)
            return _in_full(value, {*varied} - {*_chosen(value)} if is_level else varied)

        stated: dict[str, object] = {name: in_full(name, x) for name, x in self.fixed.items()}
        for name in self.factors:
            for level, value in zip(self.levels[name], self._given(name), strict=True):
                if (words := in_full(name, value)) != label(level):
                    stated[f"{name} {label(level)}"] = words
        return stated

    def _given(self, name: str) -> list[Any]:
        """A setting's values: its levels, the fixed one, or none."""
        if name not in self.factors:
            return [self.fixed[name]] if name in self.fixed else []
        levels = self.factors[name]
        if isinstance(levels, str) or not isinstance(levels, Iterable):
            raise InputError(f"the factor {name} needs a list of levels; one value goes in design")
        return list(levels.values() if isinstance(levels, Mapping) else levels)

    def _rule_types(self) -> list[type[Rule]]:
        types = []
        for rule in self._given("rule"):
            with suppress(InputError):  # its cells will say that it is unknown
                types.append(TunedSPRT if is_design_file(rule) else rule_type(rule))
        return types

    def _uses_prior(self) -> bool:
        """If some cell does, the others go without it."""
        return any(
            _has_prior(kind, {name: value})
            for kind in self._rule_types() or [SPRT]
            for name in ("estimator", "selection")
            for value in self._given(name) or [None]
        )

    def cells(self) -> tuple[list[Cell], list[Impossible]]:
        """The cells, and the combinations left out. A level that is in no cell is refused."""
        cells, impossible = [], []
        for combination in product(*self.levels.values()):
            levels = dict(zip(self.levels, combination, strict=True))
            try:
                cells.append(self._cell(levels))
            except InputError as error:
                impossible.append(Impossible(levels, str(error)))
        if not cells:
            raise InputError(impossible[0].reason)
        for name, options in self.levels.items():
            for level in options:
                if not any(cell.levels[name] == level for cell in cells):
                    reason = next(out.reason for out in impossible if out.levels[name] == level)
                    raise InputError(f"no cell can have {name} = {label(level)}: {reason}")
        return cells, impossible

    def _cell(self, levels: Mapping[str, Any]) -> Cell:
        bank = self.banks[levels["bank"]]
        varied = {
            name: self._given(name)[self.levels[name].index(levels[name])] for name in self.factors
        }
        options = {**self.fixed, **varied}
        scale = as_scale(options.pop("scale", None))
        normal = Normal(**{name: options.pop(name) for name in MOMENTS if name in options})
        population = as_population(options.pop("population", normal))
        if "nominal" in options:
            nominal = as_probability("nominal", options.pop("nominal"))
            options["alpha"] = options["beta"] = (1 - Fraction(nominal)) / 2
        attempts = options.pop("attempts", 1)
        limits.require_count("attempts", attempts, most=limits.ATTEMPTS)
        calibration, options = split_calibration(bank, options)
        departures, options = Departures.split(bank, scale, options)
        if calibration and departures.each_alone():
            raise InputError("a cell has calibration error or departures from the model, not both")
        rule = options.pop("rule", "sprt")
        if is_design_file(rule):
            rule = read_design(self.folder / rule, bank)
        kind = rule_type(rule)
        if moments := {m: options.pop(key) for m in MOMENTS if (key := f"prior_{m}") in options}:
            options["prior"] = Normal(**moments)
        if not _has_prior(kind, options):
            options.pop("prior", None)
        known = kind.__dataclass_fields__ | Design.__dataclass_fields__
        options = {name: value for name, value in options.items() if name in known}
        if isinstance(rule, Rule) and kind is not TunedSPRT:
            # A factor varies the one rule of a study. Among several, it fills in their defaults.
            changed = {
                name: options.pop(name)
                for name in [*varied, *["alpha", "beta"] * ("nominal" in varied)]
                if name in options
                and name in kind.__dataclass_fields__
                and ("rule" in self.fixed or name not in _chosen(rule))
            }
            rule = replace(rule, **rule_fields(bank, kind, scale, changed))
        if options.get("content") is None and "content" in levels:
            options.pop("content_shares", None)
        design = as_design(bank, rule, scale, **options)
        population = place_population(bank, scale, population)
        return Cell(levels, bank, design, population, departures, calibration, attempts)


def _has_prior(kind: type[Rule], options: Mapping[str, Any]) -> bool:
    is_needed = needs_prior(options.get("estimator"), options.get("selection"))
    return is_needed or "prior" in kind.__dataclass_fields__


def is_design_file(rule: object) -> bool:
    return isinstance(rule, Path) or (isinstance(rule, str) and rule.lower().endswith(".json"))


def as_level(value: Any) -> Any:
    """Text, numbers and lists of them as they are, and an object by its name."""
    if value is None or isinstance(value, str | int | float | Decimal | Fraction | Mapping):
        return value
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Design):
        return value.rule.name
    if isinstance(value, Bank):
        return value.name
    if isinstance(value, Rule | UserFunction) or (
        isinstance(value, type) and issubclass(value, Rule)
    ):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    with suppress(InputError):
        return str(as_population(value))
    return name_of(value) if callable(value) else str(value)


def _chosen(owner: Rule | Design) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    values = {each: getattr(owner, each.name) for each in fields(owner)}
    return {
        each.name: value
        for each, value in values.items()
        if each.name != "rule"
        and plain(value) not in ({}, None if each.default is MISSING else plain(each.default))
    }


def _in_full(value: Any, left_out: Collection[str]) -> str:
    """With the fields of a rule or design, but for those that the study sets."""
    if isinstance(value, Design):
        return f"{_in_full(value.rule, ())} {label(_chosen(value))}"
    if isinstance(value, TunedSPRT):
        stated = {"cut": value.cut, "delta": value.delta}
    elif isinstance(value, Rule):
        own = value.own_options() if value.is_users else []
        stated = _chosen(value) | {name: getattr(value, name) for name in own}
    elif isinstance(value, type) and issubclass(value, Rule) and value not in BUILT_IN:
        stated = {
            name: getattr(value, name) for name in value.own_options() if hasattr(value, name)
        }
    else:
        return label(value)
    kept = {name: x for name, x in stated.items() if name not in left_out}
    return f"{value.name} {label(kept)}".strip()


def label(level: Any) -> str:
    """A level in a word or a few."""
    level = as_level(level)
    if isinstance(level, Mapping):
        return " ".join(f"{name}={label(value)}" for name, value in level.items())
    if isinstance(level, list | tuple):
        return f"[{' '.join(map(label, level))}]"
    if isinstance(level, int | float | Decimal | Fraction):
        return show(level)
    return "none" if level is None else str(level)
