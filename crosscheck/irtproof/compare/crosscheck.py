"""Running comparisons of the routes, and their result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from irtproof.compare import cases
from irtproof.compare.checks import CONVERGED, Cause, Check, Finding, Unchecked, worst
from irtproof.compare.curves import QUANTITIES, check_quantity
from irtproof.compare.custom import by_model, check_formulas
from irtproof.defaults import CROSSCHECK_MOST_ITEMS
from irtproof.report.blocks import Block, Heading, Table, Text, Verdict
from irtproof.report.digits import rounded_up, significant
from irtproof.report.result import Result, result
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.progress import step

Job: TypeAlias = Callable[[], Iterable[Finding]]

# What intervals and audits rest on. `crosscheck` compares every quantity.
FOUNDATIONS = ("probabilities", "log_probabilities", "information", "score_tails")


# The route of a check that reads a result's own fields.
RESULT = "result"
EACH_OTHER = "each other"
_WITNESSES = {"precise": "precise route", "fast": "fast route"}


@result
class Crosscheck(Result):
    """`checks` has the worst case by quantity and route, and `notes` what was left out.

    `unchecked` has the figures of a result that nothing was compared with.
    `causes` explains the failures of code that was generated for a model defined in SymPy.
    """

    ok: bool
    checks: tuple[Check, ...]
    unchecked: tuple[Unchecked, ...]
    notes: tuple[str, ...]
    causes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Cross-check: {self.bank.name if self.bank else 'ordinary and extreme inputs'}"

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        yield self.main_table()
        yield from self._left_out()
        yield _ALLOWED

    def section(self) -> Iterator[Block]:
        """As a part of another result's page."""
        yield Heading("Cross-check")
        yield Text(f"{_AGAIN} {self.verdict().text}")
        yield from self._left_out()
        yield self._coverage()
        yield self.main_table()
        yield _ALLOWED

    def summary(self) -> Iterator[Block]:
        """Which figures were compared, with what and how closely, and which were not."""
        yield self._coverage()
        yield from self._left_out()

    def _coverage(self) -> Table:
        rows: dict[tuple[str, str, str], list[str]] = {}
        for check in sorted(self.checks, key=lambda check: check.against == EACH_OTHER):
            subject, _, name = check.quantity.rpartition(": ")
            row = subject, _WITNESSES.get(check.against, check.against), _power(check)
            rows.setdefault(row, []).append(name)
        return Table(
            ["figures", "against", "catches an error of"],
            [
                [f"{subject}: " * bool(subject) + "; ".join(dict.fromkeys(names)), *rest]
                for (subject, *rest), names in rows.items()
            ],
            caption="What was checked",
            align="lll",
            name="checked",
        )

    def _left_out(self) -> Iterator[Block]:
        if self.unchecked:
            reasons = dict.fromkeys(each.words for each in self.unchecked)
            yield Text(f"Not checked: {'; '.join(reasons)}.")
        yield from map(Text, self.notes)

    def verdict(self) -> Verdict:
        if self.ok:
            return Verdict("The routes agree on all that was compared, as listed below.", ok=True)
        failed = dict.fromkeys(check.quantity for check in self.checks if not check.ok)
        text = " ".join([f"The routes DISAGREE on: {'; '.join(failed)}.", *self.causes])
        return Verdict(text, ok=False)

    def main_table(self, *, failures_only: bool = False) -> Table:
        rows = [
            [
                check.quantity,
                check.route,
                check.against,
                significant(check.error, 2),
                significant(check.allowed, 2),
                ("" if check.ok else "FAILS: ") + check.where,
            ]
            for check in self.checks
            if not (failures_only and check.ok)
        ]
        return Table(
            ["quantity", "route", "against", "error", "allowed", "at"],
            rows,
            caption="Each quantity's worst case",
            align="lllrrl",
            name="checks",
        )


_AGAIN = "Figures were computed again by independent code, or “routes”."
_ALLOWED = Text(
    f"Allowed: the tolerance rule for formulas, {CONVERGED:g} for roots, its own bracket or"
    " quadrature error for an average, and for a simulation what chance exceeds once in a million."
)


def _power(check: Check) -> str:
    if not check.ok:
        return "FAILS"
    if check.catches is None:
        return "" if check.against == EACH_OTHER else "a few roundings"
    return rounded_up(check.catches) if check.catches else "one case"


def formula_jobs(
    bank: Bank, most_items: int = CROSSCHECK_MOST_ITEMS, quantities: Sequence[str] = QUANTITIES
) -> tuple[list[Job], list[str]]:
    """The checks of a bank's formulas, and a note if they leave items out."""
    some = cases.sample(bank, most_items)
    jobs: list[Job] = [partial(check_quantity, name, some, cases.BANK_THETA) for name in quantities]
    if models := [places for model, places in by_model(bank).items() if model]:
        ids = set(some.ids)
        missed = [places[0] for places in models if ids.isdisjoint(bank.ids[j] for j in places)]
        some = Bank((*some, *(bank.items[j] for j in missed)), name=bank.name)
        jobs = [partial(check_formulas, some, cases.BANK_THETA, quantities)]
    note = f"Formulas were checked on {len(some):,} of the {len(bank):,} items, evenly spaced."
    return jobs, [note] if len(some) < len(bank) else []


def run_checks(
    jobs: Sequence[Job], notes: Sequence[str], bank: Bank | None, conventions: dict[str, object]
) -> Crosscheck:
    findings: list[Finding] = []
    with step("Comparing the routes", len(jobs)) as advance:
        for job in jobs:
            findings += job()
            advance(1)
    checks = [finding for finding in findings if isinstance(finding, Check)]
    sentences = dict.fromkeys([*notes, *(x for x in findings if isinstance(x, str))])
    if bank is not None:  # the title names it
        prefix = f"{bank.name}, "
        checks = [replace(check, where=check.where.removeprefix(prefix)) for check in checks]
    return Crosscheck(
        ok=all(check.ok for check in checks),
        checks=tuple(worst(checks)),
        unchecked=tuple(dict.fromkeys(x for x in findings if isinstance(x, Unchecked))),
        notes=tuple(x for x in sentences if not isinstance(x, Cause)),
        causes=tuple(str(x) for x in sentences if isinstance(x, Cause)),
        conventions=conventions | {"seed": 0},
        bank=bank,
    )
