"""The cross-check of one result, for its report page."""

from dataclasses import replace
from functools import partial

from irtproof.auditing.audit_result import Audit
from irtproof.auditing.tuning_result import Tuning
from irtproof.compare import cases
from irtproof.compare.crosscheck import (
    MOST_ITEMS,
    STRINGS,
    Crosscheck,
    Job,
    formula_jobs,
    run_checks,
)
from irtproof.compare.scales import check_interval
from irtproof.compare.sequential import check_simulation, check_strings
from irtproof.report.result import Result
from irtproof.scales.interval import UnreliabilityInterval
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import SPRT, TunedSPRT

# What intervals and audits rest on. `crosscheck` compares every quantity.
FOUNDATIONS = ("probabilities", "log_probabilities", "information", "score_tails")
# The precise route takes long over a supremum or an integral at every step.
_STEPS_OF_OTHER_RULES = 30


def evidence(found: Result) -> Crosscheck | None:
    """None for a result that is its own evidence."""
    if found.bank is None or not isinstance(found, UnreliabilityInterval | Audit | Tuning):
        return None
    jobs, notes = formula_jobs(found.bank, quantities=FOUNDATIONS)
    if isinstance(found, UnreliabilityInterval):
        jobs += interval_jobs(found)
    else:
        jobs += design_jobs(found.bank, found.design)
    return run_checks(jobs, notes, found.bank, {})


def interval_jobs(found: UnreliabilityInterval) -> list[Job]:
    """The same interval on the precise route; for a long test, at the same θ on fewer items."""
    test = found._test
    cuts = {"cut": test.theta_cuts or None, "cut_score": test.cut_scores or None}
    if len(test.bank) > MOST_ITEMS:
        cuts = {"cut": tuple(cut.theta for cut in test.cuts)}
    check = partial(
        check_interval,
        cases.sample(test.bank, MOST_ITEMS),
        certainty=list(dict.fromkeys(one.certainty for one in found.intervals)),
        ties=test.ties,
        population=test.population,
        **cuts,
    )
    return [check]


def design_jobs(bank: Bank, design: Design) -> list[Job]:
    replayed = design
    if not isinstance(design.rule, SPRT | TunedSPRT) and design.max_items > _STEPS_OF_OTHER_RULES:
        replayed = replace(design, min_items=1, max_items=_STEPS_OF_OTHER_RULES)
    return [
        partial(check_simulation, bank, design),
        partial(check_strings, bank, replayed, STRINGS),
    ]
