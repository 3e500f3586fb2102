"""The main job: prove, cross-check, find the unreliability interval, and audit."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Unpack

from irtproof.auditing.audit import audit
from irtproof.auditing.audit_result import Audit
from irtproof.auditing.designs import as_design, rule_type
from irtproof.compare.crosscheck import FOUNDATIONS, Crosscheck, formula_jobs, run_checks
from irtproof.compare.custom import by_model
from irtproof.defaults import CERTAINTY
from irtproof.files.generated import example_bank
from irtproof.placement import is_default, on_scale
from irtproof.report.blocks import Block, Heading, Text, Verdict
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof.routes import require_bank
from irtproof.scales.fixed_test import Several, Ties, require_rising
from irtproof.scales.interval import unreliability_interval
from irtproof.scales.interval_result import UnreliabilityInterval
from irtproof.symbolic.topics import Proofs, prove
from irtproof.witnesses import intervals, sequential
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design, DesignKeywords
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import DefaultInt, as_numbers
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.data.score_rules import Multistage, SummedScore

_EXAMPLE_SCORE = 10
_EXAMPLE_CUT = -0.5
_CUT_PLACES = 4


@result
class Verification(Result):
    """`ok` says that the proofs and the cross-check held, whatever the audit found.

    The proofs do not cover `unproved_models`, the bank's models that are defined in SymPy.
    """

    ok: bool
    proofs: Proofs
    unproved_models: tuple[str, ...]
    crosscheck: Crosscheck
    interval: UnreliabilityInterval | None
    why_no_interval: str | None
    audit: Audit

    _about = (
        "Whether the formulas behind these figures are proved, and whether independent code"
        " computes the same values."
    )

    @property
    def title(self) -> str:
        return f"Verification of {self.bank.name if self.bank else 'the generated example banks'}"

    def blocks(self) -> Iterator[Block]:
        yield self._verdict()
        if not self.crosscheck.ok:
            yield self.crosscheck.main_table(failures_only=True)
        yield from self._findings()
        yield Heading("Cross-check")
        yield from self.crosscheck.summary()

    def page_blocks(self) -> Iterator[Block]:
        yield self._verdict()
        yield from self._findings(with_figures=True)

    def _held_checks(self) -> Iterator[Block]:
        return self.crosscheck.section()

    def _verdict(self) -> Verdict:
        parts = [self.proofs.verdict().text]
        if self.unproved_models:
            parts.append(
                "Those proofs cover the built-in families only. The formulas of"
                f" {', '.join(self.unproved_models)} were cross-checked here, not proved;"
                " `irtproof derive MODEL` checks a model's own derivation."
            )
        parts.append(self.crosscheck.verdict().text)
        return Verdict(" ".join(["Verified." if self.ok else "NOT VERIFIED.", *parts]), self.ok)

    def _parts(self) -> list[UnreliabilityInterval | Audit]:
        return [self.interval, self.audit] if self.interval else [self.audit]

    def _example(self, part: Result) -> str:
        """The bank that a part is about, if the title does not name it."""
        return part.bank.name if part.bank and not self.bank else ""

    def _findings(self, *, with_figures: bool = False) -> Iterator[Block]:
        if not self.interval:
            yield Text(f"There is no unreliability interval: {self.why_no_interval}.")
        for part in self._parts():
            yield Heading(", on ".join(filter(None, [part.title, self._example(part)])))
            yield part.verdict()
            yield part.main_table()
            if with_figures:
                yield from part.figures()


def verify(
    bank: Bank | None = None,
    rule: Rule | type[Rule] | Design | str = "sprt",
    *,
    certainty: Several = CERTAINTY,
    ties: Ties = "pass",
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    seed: int = 0,
    **options: Unpack[DesignKeywords],
) -> Verification:
    """Check the mathematics on a bank, then show what it can decide as a scale and adaptively.

    `rule`, `scale` and `options` are as for `audit`. With only `cut_score`,
    the audit's cut is the θ with that true score, to four places; with no cut at all it is θ = 0.
    With no bank, the interval is that of the example screener, and the audit that of the example
    certification bank.
    """
    if bank is not None:
        require_bank(bank)
    form, pool = bank or example_bank("screener"), bank or example_bank("certification")
    settled = rule.rule if isinstance(rule, Design) else rule
    reporting = as_scale(scale)
    cut: Any = options.get("cut")
    is_summed = rule_type(rule) is SummedScore
    cut_score: Any = options.get("cut_score") if is_summed else options.pop("cut_score", None)
    if isinstance(settled, SummedScore):
        cut_score, lowest_score = settled.cut_score, settled.lowest_score
    if is_summed and (ties != "pass" or bank is None):
        raise InputError(
            "the rule score needs a bank, and passes a score that equals the cut score"
        )
    if isinstance(settled, Rule):
        cut = list(map(reporting.exact_score, settled.cuts))
    elif cut is None and cut_score is None and bank:
        cut = DefaultInt(0)
    elif cut is None and cut_score is None:
        cut_score = form.scores(lowest_score)[_EXAMPLE_SCORE]
    if isinstance(settled, Rule) and settled.tuned_for and is_default(population):
        population = on_scale(reporting, settled.tuned_for)
    interval, why_not = None, None if cut is None else _why_no_interval(form)
    if options.get("panel") or isinstance(settled, Multistage):
        if cut is None:
            raise InputError("give a panel's cut on the θ scale, as in --cut -0.5")
        why_not = "nobody takes all of a panel's items as one form; audit gives the panel's own"
    if why_not is None:
        interval = unreliability_interval(
            form,
            cut=cut,
            cut_score=cut_score,
            certainty=certainty,
            ties=ties,
            lowest_score=lowest_score,
            population=population,
            scale=reporting,
        )
        if cut is None and not is_summed:
            cuts = sorted({round(float(row.theta_cut), _CUT_PLACES) for row in interval.intervals})
            options["cut"] = list(map(reporting.exact_score, cuts if bank else [_EXAMPLE_CUT]))
    if options.get("cut") is None:
        options["cut"] = cut
    design = as_design(pool, rule, reporting, lowest_score, **options)
    levels = as_numbers("the certainty", certainty)
    audited = audit(
        pool, design, population=population, scale=reporting, certainty=levels[0], seed=seed
    )

    jobs, notes = formula_jobs(pool, quantities=FOUNDATIONS)
    if form is not pool:
        jobs += formula_jobs(form, quantities=FOUNDATIONS)[0]
    if interval:
        jobs.append(partial(intervals.interval.findings, interval))
    jobs.append(partial(sequential.audit.findings, audited))
    proofs, checked = prove(core=True), run_checks(jobs, notes, bank, {})
    return Verification(
        ok=proofs.ok and checked.ok,
        proofs=proofs,
        unproved_models=tuple(dict.fromkeys(model.name for model in by_model(pool) if model)),
        crosscheck=checked,
        interval=interval,
        why_no_interval=why_not,
        audit=audited,
        conventions={**audited.conventions, "seed": seed}
        | {"score_ties": ties, "certainty": certainty, "lowest_score": lowest_score},
        bank=bank,
    )


def _why_no_interval(bank: Bank) -> str | None:
    try:
        bank.require_test_length()
        require_rising(bank)
    except InputError as refusal:
        return str(refusal)
    return None
