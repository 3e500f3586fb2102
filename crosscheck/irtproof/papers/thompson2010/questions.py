"""What the paper leaves open, and designs like those of the studies that it quotes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from irtproof.papers.thompson2010 import paper
from irtproof.report.blocks import Block, Heading, Table, Text, slug
from irtproof.report.digits import fixed, with_error
from irtproof.studies.plan import Plan, Sampling, label
from irtproof.studies.study import run_plan
from irtproof_numeric.data.bank import Bank

Question: TypeAlias = Literal["cut", "ilr", "bounds", "selection", "control"]
Row: TypeAlias = Mapping[str, Any]

_FIXED = {"cut": paper.CUT, "delta": Decimal("0.2"), **paper.LENGTHS}
_NOMINAL = paper.NOMINAL[0], paper.NOMINAL[5], paper.NOMINAL[9]
# The quoted studies' tests average 13 to 19 items.
_SHORT = {"delta": Decimal("0.3"), "min_items": 1, "max_items": 25}


@dataclass(frozen=True)
class FollowUp:
    """Each row has its settings, then `accuracy` and `mean_length`."""

    title: str
    finding: str
    settings: tuple[str, ...]
    rows: tuple[Row, ...]

    def blocks(self) -> Iterator[Block]:
        yield Heading(self.title)
        yield Text(self.finding)
        yield Table(
            [*(name.replace("_", " ") for name in self.settings), "% correct", "mean length"],
            [
                [
                    *(label(row[name]) for name in self.settings),
                    _stated(row, "accuracy", 100),
                    _stated(row, "mean_length", 1),
                ]
                for row in self.rows
            ],
            align="l" * len(self.settings),
            name=slug("by", *self.settings),
        )


def _stated(row: Row, name: str, scale: int) -> str:
    error = row.get(f"{name}_standard_error")
    value = scale * row[name]
    return fixed(value, 2) if error is None else with_error(value, scale * error, 2)


def _span(rows: tuple[Row, ...], **where: object) -> str:
    chosen = [row["accuracy"] for row in rows if all(row[k] == v for k, v in where.items())]
    return f"{min(chosen):.2%} to {max(chosen):.2%}"


def _simulate(bank: Bank, sampling: Sampling, fixed: Row, **factors: Any) -> tuple[Row, ...]:
    others = {name: value for name, value in fixed.items() if name not in factors}
    plan = Plan(banks={bank.name: bank}, fixed=others, factors=factors, sampling=sampling)
    return run_plan(plan).cells


def _cut(bank: Bank, sampling: Sampling) -> FollowUp:
    cuts = [Decimal(half) / 2 for half in range(-4, 5)]
    rows = _simulate(bank, sampling, _FIXED, cut=cuts, nominal=_NOMINAL)
    finding = (
        f"Over the cuts, accuracy at nominal 95% runs from {_span(rows, nominal=_NOMINAL[1])}."
        f" Over the nominal rates, at cut −0.5, it runs from {_span(rows, cut=paper.CUT)}."
        " The fewer people there are near the cut, the fewer can be misclassified."
    )
    return FollowUp("The location of the cut (SPRT, δ = 0.2)", finding, ("cut", "nominal"), rows)


def _ilr(bank: Bank, sampling: Sampling) -> FollowUp:
    rows = _simulate(bank, sampling, _FIXED, rule=["sprt", "glr", "ilr"], nominal=_NOMINAL)
    finding = (
        f"From nominal 90% to 99% the integrated ratio's accuracy runs from"
        f" {_span(rows, rule='ilr')}, and the GLR's from {_span(rows, rule='glr')}."
    )
    return FollowUp("The integrated likelihood ratio (δ = 0.2)", finding, ("rule", "nominal"), rows)


def _bounds(bank: Bank, sampling: Sampling) -> FollowUp:
    from irtproof.auditing.explanation import ceiling
    from irtproof.auditing.tuning import tune  # here, as it loads SciPy for this question alone

    options: dict[str, Any] = {**_FIXED, "min_items": 1, "seed": sampling.seed}
    targets = [Decimal(text) for text in ("0.90", "0.93", "0.95", "0.96")]
    tunings = [tune(bank, accuracy=target, **options) for target in targets]
    rows = tuple(
        {
            "nominal": target,
            "reached": "yes" if tuning.feasible else "no",
            "accuracy": tuning.accuracy,
            "mean_length": tuning.mean_length,
        }
        for target, tuning in zip(targets, tunings, strict=True)
    )
    assert tunings[0].ceiling is not None
    finding = (
        "Bounds tuned to the nominal accuracy, with no minimum length, make observed equal nominal"
        f" up to the ceiling of these 200 items, {ceiling(tunings[0].ceiling)}. No bounds pass it."
        " These figures are computed, not simulated."
    )
    return FollowUp("Adjusted bounds (SPRT, δ = 0.2)", finding, ("nominal", "reached"), rows)


def _pattern(table: int, rows: tuple[Row, ...]) -> str:
    low, high = paper.EARLIER_RANGE[table]
    return (
        f"With nominal accuracy from 80% to 90%, ours runs from {_span(rows)}, and the paper's"
        f" Table {table} from {low}% to {high}%. The banks and settings differ (here δ = 0.3 and"
        " at most 25 items), so this checks only whether accuracy follows the nominal rate."
    )


def _selection(bank: Bank, sampling: Sampling) -> FollowUp:
    factors = {"selection": ["cut", "estimate", "kl"], "nominal": paper.EARLIER_NOMINAL}
    rows = _simulate(bank, sampling, _FIXED | _SHORT, **factors)
    return FollowUp("Like Table 1: selection rules", _pattern(1, rows), tuple(factors), rows)


def _control(bank: Bank, sampling: Sampling) -> FollowUp:
    fixed = {**_SHORT, "cut": (Decimal(-1), Decimal("0.5")), "selection": "nearest-cut"}
    factors: dict[str, Any] = {
        "content": [None, "content"],
        "max_exposure": [None, Decimal("0.25")],
        "nominal": paper.EARLIER_NOMINAL,
    }
    rows = _simulate(bank, sampling, fixed, **factors)
    title = "Like Table 2: content and exposure control, cuts −1 and 0.5"
    return FollowUp(title, _pattern(2, rows), tuple(factors), rows)


FOLLOW_UPS: dict[str, Callable[[Bank, Sampling], FollowUp]] = {
    "cut": _cut,
    "ilr": _ilr,
    "bounds": _bounds,
    "selection": _selection,
    "control": _control,
}
