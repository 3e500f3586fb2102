"""A design's estimator: in the rules that use it, in selection, and in the final estimates."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import Design, FixedLength, InputError, Normal, StandardError, plain
from irtproof.compare import cases
from irtproof.precise import sequential as precise
from irtproof.studies.plan import Plan
from irtproof.witnesses import sequential as sequential_witness
from irtproof_numeric import route
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.engine import Engine
from irtproof_numeric.sequential.examinees import Recorded
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.response_tables import Patterns
from sequential.cases import mixed_bank, patterns
from support import banks

ESTIMATORS = ("ml", "wle", "map", "eap")
PRIOR = Normal(0.3, 1.2)
RULES = {
    "ci": irtproof.ConfidenceInterval(cut=(-0.5, 0.8), confidence=0.7),
    "se": StandardError(cut=0.2, stop_se=0.6),
    "fixed": FixedLength(cut=(-0.5, 0.8)),
    "sprt": irtproof.SPRT(cut=0.2),
}


def design_of(rule, estimator, items, **options):
    uses_prior = estimator in ("map", "eap") or options.get("selection") == "posterior"
    return Design(
        rule=RULES[rule],
        min_items=items if rule == "fixed" else 2,
        max_items=items,
        forced="estimate",
        estimator=estimator,
        prior=PRIOR if uses_prior else None,
        **options,
    )


@settings(max_examples=15)
@given(banks(8), st.sampled_from(ESTIMATORS), st.integers(0, 99))
def test_the_grid_gives_the_estimate_or_says_that_it_cannot(bank, estimator, seed):
    engine = Engine(
        bank, [design_of("fixed", estimator, len(bank), selection="order")], admission=None
    )
    answers = (engine.tables.first + patterns(bank, 20, seed)).astype(np.uint32)
    rows, steps = np.divmod(np.arange(answers.size), len(bank))
    every = Patterns(answers, rows, steps + 1)
    found, exact = engine.estimator.final(every), engine.estimator.exact(every)
    np.testing.assert_allclose(found[0], exact[0], atol=1e-7, rtol=0)
    np.testing.assert_allclose(found[1], exact[1], rtol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("rule", RULES)
def test_each_step_agrees_with_the_precise_route(rule, estimator):
    bank, design = cases.VARIED.take(range(5)), design_of(rule, estimator, 4)
    responses = patterns(bank, 2, seed=len(rule))
    paths = replay(bank, design, responses)
    for k, truth in enumerate(precise.replay(bank, design, responses, digits=10)):
        assert (paths.decision[k], paths.length[k]) == (truth.decision, truth.length)
        assert paths.forced[k] == truth.forced
    traces = paths.traces()[k, : truth.length]
    np.testing.assert_allclose(traces, np.array(truth.statistics, float), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("selection", ["estimate", "nearest-cut", "posterior"])
@pytest.mark.parametrize(("rule", "estimator"), list(itertools.product(RULES, ESTIMATORS)))
def test_adaptive_tests_agree_with_the_plain_simulator(rule, estimator, selection):
    design = design_of(rule, estimator, 12, selection=selection, randomesque=1 + (rule == "se"))
    responses = patterns(cases.VARIED, 60)
    paths = replay(cases.VARIED, design, responses)
    taken = plain.PlainTest(cases.VARIED, design).replay(responses, paths.items)
    is_clear = taken.closest > plain.TOO_NEAR
    assert is_clear.mean() > 0.7
    assert taken.shortfall.max() <= 1e-9
    for name in ("decision", "length", "forced"):
        assert (getattr(taken, name) == getattr(paths, name))[is_clear].all()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_final_estimates_are_those_of_the_same_responses(estimator):
    bank = mixed_bank(12)
    design = design_of("fixed", estimator, len(bank), selection="order")
    responses, engine = patterns(bank, 200), Engine(bank, [design], admission=None)
    found = Administration(engine, Recorded(np.zeros(200, np.uint64), responses)).final_estimates()
    taken = plain.PlainTest(bank, design, estimates=True).replay(responses)
    np.testing.assert_allclose(found, [taken.estimate, taken.se], atol=1e-4, rtol=1e-3)


def test_the_engine_gives_the_tests_that_mirtcat_gave():
    folder = Path(__file__).parents[1] / "oracle" / "mirtcat"
    bank, tests = irtproof.read_bank(folder / "bank.csv"), {}
    for row in csv.DictReader((folder / "eap.csv").read_text("utf-8").splitlines()):
        tests.setdefault(row["examinee"], []).append(row)
    options = {"cut": 0, "confidence": 0.95, "min_items": 4, "max_items": 12}
    for rows in tests.values():
        responses = np.zeros((1, len(bank)))
        responses[0, [bank.ids.index(x["item"]) for x in rows]] = [x["response"] for x in rows]
        result = irtproof.replay(
            bank, "ci", responses, selection="estimate", estimator="eap", **options
        )
        trace = result.trace(result.examinee[0])
        assert trace.items == [x["item"] for x in rows]
        theirs = [[float(x["theta"]) / float(x["se"])] for x in rows]
        np.testing.assert_allclose(trace.statistic, theirs, atol=1e-3)


@pytest.mark.parametrize("selection", ["estimate", "posterior"])
@pytest.mark.parametrize(("rule", "estimator"), list(itertools.product(RULES, (*ESTIMATORS, None))))
def test_a_log_of_the_engine_passes_the_oracle(rule, estimator, selection):
    bank, responses = cases.VARIED, patterns(cases.VARIED, 12)
    design = design_of(rule, estimator, 10, selection=selection)
    paths = replay(bank, design, responses)
    who, step = np.nonzero(paths.items >= 0)
    log = {
        "examinee": who.tolist(),
        "item": [bank.ids[j] for j in paths.items[who, step]],
        "response": paths.responses[who, step].tolist(),
        "decision": paths.decision[who].tolist(),
    }
    start = PRIOR.mean if estimator in ("map", "eap") else 0
    judgement = irtproof.oracle.log(bank, log, design, start_theta=start)
    assert judgement.ok
    assert judgement.aspects["item"].judged > len(who) / 2
    assert judgement.decisions_known == 12


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_replay_sets_a_fixed_test_beside_a_full_test_by_the_same_estimator(estimator):
    bank = mixed_bank(6)
    result = irtproof.replay(bank, "fixed", patterns(bank, 30), cut=0.4, estimator=estimator)
    assert result.agreement == 1
    assert f"by the {estimator.upper()} estimate" in str(result)
    assert result.check().ok


@pytest.mark.parametrize(
    "options",
    [{"rule": "fixed", "max_items": 9}, {"max_items": 5, "selection": "posterior", "prior": PRIOR}],
    ids=["fixed", "posterior"],
)
def test_no_witness_gives_up_on_such_a_design(options, monkeypatch):
    monkeypatch.setattr(sequential_witness, "WORK", 0.02)
    checks = irtproof.audit(cases.VARIED, cut=0, examinees=400, per_point=200, **options).check()
    assert checks.ok
    assert "beyond their witness" not in " ".join(str(checks).split())


@pytest.mark.parametrize("cut", [None, 0])
def test_a_log_that_ends_early_departs_from_a_fixed_length(cut):
    log = {"examinee": [1, 1, 2], "item": ["v0", "v1", "v0"], "response": [1, 0, 0]}
    found = irtproof.oracle.log(cases.VARIED, log, "fixed", cut=cut, max_items=2, selection="order")
    assert (found.departing, found.aspects["stop"].departures) == (1, 1)


def test_a_study_crosses_estimators_and_gives_the_prior_to_those_that_use_it():
    fixed = {"rule": "se", "cut": 0, "stop_se": 0.5, "prior_sd": 2}
    plan = Plan(banks={"b": cases.VARIED}, fixed=fixed, factors={"estimator": ["ml", "eap"]})
    assert [cell.design.prior for cell in plan.cells()[0]] == [None, Normal(0, 2)]
    with pytest.raises(InputError, match="the prior belongs to"):
        Plan(banks={"b": cases.VARIED}, fixed=fixed).cells()


def test_the_prior_and_the_limit_are_stated_on_the_reporting_scale():
    options = {"cut": 55, "stop_se": 4, "scale": (50, 10), "examinees": 50}
    result = irtproof.simulate(cases.VARIED, "se", estimator="eap", **options)
    assert result.conventions["prior"] == "normal, mean 50, SD 10"
    assert result.conventions["stop_se"] == 4
    assert float(result._sample.design.rule.stop_se) == 0.4
    assert "prior" not in irtproof.simulate(cases.VARIED, "se", **options).conventions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "se"}, "needs its limit"),
        ({"rule": "se", "stop_se": 0}, "must be above 0"),
        ({"rule": "ci", "stop_se": 0.3}, "belongs to the rule se"),
        ({"rule": "ci", "estimator": "mle"}, "estimator"),
        ({"rule": "ci", "prior": PRIOR}, "the prior belongs to"),
        ({"rule": "fixed", "min_items": 3}, "leave min_items out"),
    ],
)
def test_what_describes_no_test_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        irtproof.simulate(cases.VARIED, cut=0, **options)


@settings(max_examples=20)
@given(banks(8), st.sampled_from(ESTIMATORS), st.integers(0, 99))
def test_each_item_is_the_most_informative_of_those_left_and_answered(bank, estimator, seed):
    responses = patterns(bank, 6, seed)
    responses[::2, 0] = -1
    design = design_of("fixed", estimator, len(bank), selection="estimate")
    paths, so_far = replay(bank, design, responses), np.full_like(responses, -1)
    theta = np.full(6, float(PRIOR.mean) * (estimator in ("map", "eap")))
    options = {"method": estimator, "theta_range": (-6, 6), "prior": PRIOR}
    for items in paths.items.T:
        (rows,) = np.nonzero(items >= 0)
        merit = np.where((so_far < 0) & (responses >= 0), route.information(bank, theta), 0)
        assert (merit[rows, items[rows]] >= merit[rows].max(axis=1) * (1 - 1e-6)).all()
        so_far[rows, items[rows]] = responses[rows, items[rows]]
        theta = np.nan_to_num(route.estimate(bank, so_far, **options)[0])
    assert (so_far == responses).all()
