"""What a study crosses, and the cells that follow from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any

from irtproof.auditing.designs import as_design
from irtproof.placement import place_population
from irtproof.reporting_scale import as_scale
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import OPTIONS, OWNERS, Design, require_owner
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import as_probability, show
from irtproof_numeric.data.options import MOMENTS
from irtproof_numeric.data.population import Normal, Population

BATCHES = 20
MOST_CELLS = 20_000
# A study's name for each design option, and the option that it sets.
SETTINGS = {
    name + suffix: name
    for name, option in OPTIONS.items()
    for suffix in (("_mean", "_sd") if option.metadata["kind"] == "prior" else ("",))
}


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


@dataclass(frozen=True)
class Impossible:
    """A combination of levels that describes no test, such as the SPRT with δ = 0."""

    levels: Mapping[str, Any]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`fixed` and `factors` are keyed by design options, `nominal`, `mean`, `sd` and `scale`."""

    banks: Mapping[str, Bank]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    factors: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    sampling: Sampling = field(default_factory=Sampling)

    def __post_init__(self) -> None:
        for name, levels in self.factors.items():
            if name in self.fixed:
                raise InputError(f"{name} is both fixed and a factor; keep one")
            if not levels or any(level in levels[:k] for k, level in enumerate(levels)):
                raise InputError(f"the factor {name} needs levels, each of them once")
        named = {*self.fixed, *self.factors}
        rules = self.factors.get("rule", [self.fixed.get("rule")])
        for name in sorted(named & SETTINGS.keys()):
            require_owner(SETTINGS[name], rules)
        if "nominal" in named and named & {"alpha", "beta"}:
            raise InputError("nominal sets alpha and beta; give it or them, not both")
        if "scale" in self.factors:
            raise InputError("the scale changes no test; give it under [design]")
        count = math.prod(map(len, self.levels.values()))
        limits.require_count("the number of cells", count, most=MOST_CELLS)

    @property
    def levels(self) -> dict[str, Sequence[Any]]:
        return {"bank": tuple(self.banks), **self.factors}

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
        options = {**self.fixed, **levels}
        bank = self.banks[options.pop("bank")]
        scale = as_scale(options.pop("scale", None))
        population = Normal(**{name: options.pop(name) for name in MOMENTS if name in options})
        if "nominal" in options:
            nominal = as_probability("nominal", options.pop("nominal"))
            options["alpha"] = options["beta"] = (1 - Fraction(nominal)) / 2
        rule = options.pop("rule", "sprt")
        for name, owners in OWNERS.items():
            moments = {m: options.pop(key) for m in MOMENTS if (key := f"{name}_{m}") in options}
            if rule not in owners:
                options.pop(name, None)
            elif OPTIONS[name].metadata["kind"] == "prior":
                options[name] = Normal(**moments)
        if options.get("content") is None and "content" in levels:
            options.pop("content_shares", None)
        design = as_design(bank, rule, scale, **options)
        return Cell(levels, bank, design, place_population(bank, scale, population))


def label(level: Any) -> str:
    """A level in a word or a few."""
    if isinstance(level, Mapping):
        return " ".join(f"{name}={label(value)}" for name, value in level.items())
    if isinstance(level, list | tuple):
        return f"[{' '.join(map(label, level))}]"
    if isinstance(level, int | float | Decimal | Fraction):
        return show(level)
    return "none" if level is None else str(level)
