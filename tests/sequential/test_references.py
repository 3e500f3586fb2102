"""The engine against values computed without it."""

import pytest

import irtproof
from irtproof_numeric.data.rules import RULES
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.selection import item_order
from irtproof_numeric.sequential.simulation import simulate
from sequential.cases import assert_near, thompson_design
from support import REFERENCE, reference

PEER = reference("peers/catIrt_cct.json")
PEER_BANK = irtproof.bank_from_arrays(**PEER["bank"], D=PEER["D"])


@pytest.mark.parametrize("case", reference("exact_values.json")["cct"])
def test_operating_characteristics(case):
    bank, given = irtproof.read_bank(REFERENCE / case["bank"]), case["design"]
    rule = RULES[given["rule"]](**{name: given[name] for name in ("cut", "delta", "alpha", "beta")})
    design = irtproof.Design(rule=rule, min_items=given["min_items"], max_items=given["max_items"])
    tally = simulate(bank, design, irtproof.Normal(), examinees=200_000)
    assert_near(tally.accuracy, case["accuracy"])
    assert_near(tally.mean_length, case["mean_length"])
    thetas = [*indifference_points(rule).tolist()[0], *given["theta"]]
    passing = [case["false_pass"], 1 - case["false_fail"], *case["p_pass"]]
    for theta, p_pass, length in zip(thetas, passing, [None, None, *case["length"]], strict=True):
        tally = simulate(bank, design, theta, examinees=50_000, seed=1)
        assert_near(tally.share(tally.confusion[:, 1].sum()), p_pass)
        if length:
            assert_near(tally.mean_length, length)


def test_item_order_matches_catirt():
    assert item_order(PEER_BANK, thompson_design()).tolist() == PEER["item_order_0based"][:200]


@pytest.mark.parametrize("rule", [irtproof.SPRT, irtproof.GLR])
def test_every_length_and_decision_matches_catirt(rule):
    paths = replay(PEER_BANK, thompson_design(rule, forced="estimate"), PEER["responses"])
    run = PEER["runs"][rule.__name__]
    assert paths.length.tolist() == run["length"]
    assert paths.decision.tolist() == run["decision"]
    assert paths.forced.tolist() == [ending == "fixed" for ending in run["termination"]]
