"""Every route against the others, on the built-in cases or on a user's bank."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, get_args

from irtproof.auditing.designs import as_design
from irtproof.compare import cases
from irtproof.compare.checks import CONVERGED, Check, worst
from irtproof.compare.curves import QUANTITIES, check_quantity
from irtproof.compare.estimators import check_estimators
from irtproof.compare.scales import check_accuracy, check_closed_forms, check_interval
from irtproof.compare.sequential import check_every_path, check_simulation, check_strings
from irtproof.placement import cuts_on_theta
from irtproof.report.blocks import Block, Heading, Table, Text, Verdict
from irtproof.report.digits import significant
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof.routes import require_bank
from irtproof.scales.fixed_test import Ties, require_rising
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.limits import TEST_ITEMS, require_count
from irtproof_numeric.data.numbers import DefaultInt, NumberLike, as_number
from irtproof_numeric.data.rules import GLR, SPRT, THETA_RANGE
from irtproof_numeric.progress import step

Job: TypeAlias = Callable[[], Iterable[Check]]

MOST_ITEMS = 300
# Integrals and searches on the precise route are slow, so they take fewer of the items.
FEW_ITEMS = 10
STRINGS = 12


@result
class Crosscheck(Result):
    """`checks` has the worst case by quantity and route, and `notes` what was left out."""

    ok: bool
    checks: tuple[Check, ...]
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Cross-check: {self.bank.name if self.bank else 'ordinary and extreme inputs'}"

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        yield from self._details()

    def section(self) -> Iterator[Block]:
        """As a part of another result's page."""
        yield Heading("Cross-check")
        yield Text(self.verdict().text)
        yield from self._details()

    def _details(self) -> Iterator[Block]:
        yield self.main_table()
        yield from map(Text, self.notes)
        yield Text(
            f"Allowed: the tolerance rule for formulas, {CONVERGED:g} for roots and integrals, the"
            " bracket for a lattice, and for a simulation what chance gives but once in a million."
        )

    def verdict(self) -> Verdict:
        values = sum(check.values for check in self.checks)
        if self.ok:
            return Verdict(f"The routes agree on all {values:,} values compared.", ok=True)
        failed = dict.fromkeys(check.quantity for check in self.checks if not check.ok)
        return Verdict(f"The routes DISAGREE on: {', '.join(failed)}.", ok=False)

    def main_table(self, *, failures_only: bool = False) -> Table:
        rows = [
            [
                check.quantity,
                check.route + ("" if check.against == "precise" else f" against {check.against}"),
                significant(check.error, 2),
                significant(check.allowed, 2),
                ("" if check.ok else "FAILS: ") + check.where,
            ]
            for check in self.checks
            if not (failures_only and check.ok)
        ]
        return Table(
            ["quantity", "route", "error", "allowed", "at"],
            rows,
            caption="Each quantity's worst case against the precise route",
            align="llrrl",
        )


def crosscheck(
    bank: Bank | None = None,
    *,
    cut: NumberLike | None = None,
    scale: ScaleLike = None,
    most_items: int = MOST_ITEMS,
) -> Crosscheck:
    """Compare the generated, fast and precise routes.

    With no bank the inputs are built in, ordinary and extreme. Of a bank, at most `most_items`
    evenly spaced items are checked, and classifications are made at `cut`, or else at θ = 0.
    """
    if bank is None:
        return run_checks(built_in_jobs(), [], None, {})
    require_bank(bank)
    require_count("most_items", most_items, most=TEST_ITEMS)
    asked = DefaultInt(0) if cut is None else as_number("the cut", cut)
    (cut,) = cuts_on_theta(bank, reporting := as_scale(scale), [asked])
    reach = max(THETA_RANGE[1], math.ceil(abs(float(cut))) + 1)
    settings: dict[str, Any] = {"cut": cut, "beta": "0.1", "theta_range": (-reach, reach)}
    sprt, glr = (as_design(bank, rule(**settings)) for rule in (SPRT, GLR))
    jobs, notes = formula_jobs(bank, most_items)
    few = cases.sample(bank, FEW_ITEMS)
    jobs += [
        partial(check_estimators, few),
        partial(check_simulation, bank, sprt),
        partial(check_strings, bank, sprt, STRINGS),
        partial(check_strings, bank, replace(glr, min_items=1, max_items=len(few)), STRINGS),
    ]
    if len(few) < len(bank):
        notes.append(f"Estimators, the GLR and accuracy indices were checked on {len(few)} items.")
    try:
        require_rising(bank)
    except InputError as refusal:
        notes.append(f"Intervals and accuracy indices were not checked: {refusal}.")
    else:
        jobs.append(partial(check_interval, cases.sample(bank, most_items), cut=cut))
        jobs.append(partial(check_accuracy, few, cut=cut))
    conventions = {**reporting.conventions, "cut": reporting.exact_score(cut)}
    return run_checks(jobs, notes, bank, conventions | {"most_items": most_items})


def formula_jobs(
    bank: Bank, most_items: int = MOST_ITEMS, quantities: Sequence[str] = QUANTITIES
) -> tuple[list[Job], list[str]]:
    """The checks of a bank's formulas, and a note if they leave items out."""
    some = cases.sample(bank, most_items)
    jobs: list[Job] = [partial(check_quantity, name, some, cases.BANK_THETA) for name in quantities]
    note = (
        f"Formulas and any interval were checked on {len(some):,} of the {len(bank):,} items,"
        " evenly spaced."
    )
    return jobs, [note] if len(some) < len(bank) else []


def built_in_jobs() -> list[Job]:
    (mixed, mixed_sprt), (twins, twins_sprt) = cases.TINY_SPRTS
    return [
        *(partial(check_quantity, name, *at) for name in QUANTITIES for at in cases.FORMULA_INPUTS),
        partial(check_estimators, cases.ORDINARY),
        partial(check_interval, cases.ORDINARY, cut=(-1, 0.6)),
        *(partial(check_interval, twins, cut=0, ties=ties) for ties in get_args(Ties)),
        partial(check_interval, twins, cut=0.3, population=cases.TABLE),
        check_closed_forms,
        partial(check_accuracy, cases.ORDINARY, cut=0.6),
        partial(check_accuracy, twins, cut_score=3),
        partial(check_accuracy, twins, cut=0.3, population=cases.TABLE),
        partial(check_every_path, mixed, mixed_sprt, ["ratio", "lattice", "paths"]),
        partial(check_every_path, twins, twins_sprt, ["score", "paths"]),
        *(partial(check_strings, *test, STRINGS) for test in cases.TINY_SPRTS),
        *(partial(check_strings, cases.ORDINARY, one, STRINGS) for one in cases.RULE_DESIGNS),
    ]


def run_checks(
    jobs: Sequence[Job], notes: Sequence[str], bank: Bank | None, conventions: dict[str, object]
) -> Crosscheck:
    checks: list[Check] = []
    with step("Comparing the routes", len(jobs)) as advance:
        for job in jobs:
            checks += job()
            advance(1)
    if bank is not None:  # the title names it
        checks = [replace(one, where=one.where.removeprefix(f"{bank.name}, ")) for one in checks]
    return Crosscheck(
        ok=all(check.ok for check in checks),
        checks=tuple(worst(checks)),
        notes=tuple(notes),
        conventions=conventions | {"seed": 0},
        bank=bank,
    )
