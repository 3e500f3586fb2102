"""Rules and selections are found in tables, and what is said of them follows from their fields."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import irtproof
from irtproof import SPRT, Bank, Bayes, ConfidenceInterval, Design, InputError, LogisticItem, Normal
from irtproof.precise.sequential import order as precise_order
from irtproof.precise.sequential import rules as precise_rules
from irtproof_numeric.data.design import OPTIONS, SELECTIONS, DesignKeywords
from irtproof_numeric.data.rules import RULES, Rule, TunedSPRT
from irtproof_numeric.data.score_rules import NAMED_RULES
from irtproof_numeric.sequential.exact.walk import ratio_steps
from irtproof_numeric.sequential.ranking import MERITS
from irtproof_numeric.sequential.rules import PROCEDURES
from irtproof_numeric.sequential.simulation import paths_key
from sequential.cases import SHORT, patterns


@dataclass(frozen=True, kw_only=True)
class Mine(SPRT):
    weight: float = 1


def test_both_routes_have_every_rule_and_selection():
    assert {*precise_rules.PROCEDURES, *precise_rules.OF_ESTIMATE} == {
        *RULES.values(),
        TunedSPRT,
        irtproof.StandardError,
        irtproof.FixedLength,
    }
    assert PROCEDURES.keys() == {*NAMED_RULES.values(), TunedSPRT}
    assert MERITS.keys() == SELECTIONS.keys()
    fixed = {name for name, selection in SELECTIONS.items() if not any(selection)}
    assert precise_order.MERITS.keys() == fixed


def test_editors_see_every_option_and_no_other():
    assert list(DesignKeywords.__annotations__) == list(OPTIONS)


@pytest.mark.parametrize("unknown", [Rule, Mine])
@pytest.mark.parametrize("job", ["audit", "tune", "simulate", "replay", "verify"])
def test_an_unknown_rule_is_refused(job, unknown):
    responses = {"responses": patterns(SHORT, 2)} if job == "replay" else {}
    with pytest.raises(InputError, match=f"{unknown.__name__} is not a known rule"):
        getattr(irtproof, job)(SHORT, unknown(cut=0), **responses)


def test_designs_share_a_pass_only_if_they_differ_in_when_they_stop():
    design = Design(rule=Mine(cut=0), min_items=1, max_items=9)
    stops = replace(design, rule=Mine(cut=0, alpha=0.1), min_items=3, forced="sign", curtailment=1)
    assert paths_key(stops) == paths_key(design)
    rules = Mine(cut=0), Mine(cut=0, weight=2), SPRT(cut=0), Bayes(cut=0)
    rules += (Bayes(cut=0, prior=Normal(1, 1)),)
    assert len({paths_key(replace(design, rule=rule)) for rule in rules}) == len(rules)


def test_a_rule_says_what_its_level_means():
    interval = ConfidenceInterval(cut=0, alpha="0.01", beta="0.04").stopping_level
    assert "95% confidence interval (one-sided, 99% to pass and 96% to fail)" in interval
    assert Bayes(cut=0).stopping_level.endswith("posterior probability of 95%.")
    assert "if the prior is right" in Bayes(cut=0).why_no_promise


def test_the_exact_step_keeps_its_digits_between_close_points():
    # log σ(x) − log σ(−x) is x exactly.
    steps = ratio_steps(Bank([LogisticItem(id="i", D=1, a=1, b=0)]), -1e-9, 1e-9)
    np.testing.assert_allclose(steps, [[-1e-9, 1e-9]], rtol=1e-14)
