"""A rule is judged on what it claims, and nothing that a test misses goes unsaid."""

from pathlib import Path

import numpy as np
import pytest

import irtproof
from irtproof import Bank, ConfidenceInterval, InputError
from irtproof.compare import cases
from support import PUBLIC_BANKS, REFERENCE

HERE = Path(__file__).parent
SHORT_FILE = REFERENCE / "bank_short.csv"
SHORT = irtproof.read_bank(SHORT_FILE)
FEW = {"examinees": 4_000, "per_point": 1_000}


def words(shown):
    return " ".join(str(shown).split())


def test_the_interval_rule_fails_the_lowest_scores(cli):
    responses = HERE / "extreme_responses.csv"
    options = "--cut", 1, "--rule", "ci", "--alpha", 0.1, "--json"
    assert cli("replay", "example:screener", responses, *options).json["decision"] == [0, 0, 1]


def test_the_interval_rule_on_steep_items_with_guessing(cli):
    bank, options = HERE / "steep_3pl.csv", ("--cut", 1.5, "--rule", "ci", "--json")
    assert cli("audit", bank, *options).json["accuracy"] == pytest.approx(0.966, abs=5e-4)
    assert cli("replay", bank, HERE / "all_wrong.csv", *options).json["decision"] == [0]


@pytest.mark.parametrize(
    ("options", "level"),
    [("", "90%"), ("--confidence 0.95", "95%"), ("--alpha 0.01 --beta 0.04", "95%")],
)
def test_the_interval_rule_states_its_level(cli, options, level):
    run = cli("audit", SHORT_FILE, "--cut", 0, "--rule", "ci", "--max-items", 6, *options.split())
    assert f"the {level} confidence interval" in words(run.out)


def test_the_confidence_sets_both_tails():
    by_level, by_tails = (
        irtproof.audit(SHORT, ConfidenceInterval(cut=0, **options), max_items=8)
        for options in ({"confidence": 0.6}, {"alpha": 0.2, "beta": 0.2})
    )
    assert by_level.p_length == by_tails.p_length
    with pytest.raises(InputError, match="not both"):
        ConfidenceInterval(cut=0, confidence=0.9, alpha=0.05)
    with pytest.raises(InputError, match="belongs to the rule ci"):
        irtproof.audit(SHORT, "glr", cut=0, confidence=0.9)


@pytest.mark.parametrize(
    ("options", "promises"),
    [
        ("--rule sprt", True),
        ("--rule glr", True),
        ("--rule ilr", True),
        ("--rule glr --delta 0", False),
        ("--rule ci", False),
        ("--rule ci --alpha 0.1", False),
        ("--rule ci --confidence 0.9 --delta 0.3", False),
        ("--rule ci --delta 0.2", True),
        ("--rule bayes", False),
        ("--rule bayes --delta 0.5 --alpha 0.1", True),
    ],
)
def test_the_promise_is_the_verdict_only_where_one_was_made(cli, options, promises):
    arguments = "audit", SHORT_FILE, "--cut", 0, "--max-items", 6, *options.split()
    found, verdict = cli(*arguments, "--json").json, words(cli(*arguments).out.split("\n\n")[1])
    assert (found["promises"], found["promise_kept"] is not None) == (promises, promises)
    assert verdict.startswith("The promise" if promises else "The test classifies")
    assert promises or f"wrongly passes {found['confusion'][0][1]:.1%}" in verdict


def test_the_populations_errors_against_a_sum_over_nodes():
    nodes, weights = np.array([-1.2, -0.1, 0.4, 1]), np.array([0.1, 0.2, 0.3, 0.4])
    found = irtproof.audit(SHORT, cut=0, population=irtproof.Discrete(nodes, weights), theta=nodes)
    passed = weights * [point.p_pass for point in found.curve]
    truths = {
        "wrongly_passed": passed[:2].sum(),
        "wrongly_failed": 0.7 - passed[2:].sum(),
        "sensitivity": passed[2:].sum() / 0.7,
        "specificity": 1 - passed[:2].sum() / 0.3,
        "pass_rate": passed.sum(),
    }
    assert {name: getattr(found, name) for name in truths} == pytest.approx(truths)


def test_the_information_shown_is_that_of_the_tests_given():
    """A Rasch item has at most ¼, so 20 of them have at most 5, whatever the pool has."""
    pool = irtproof.bank_from_arrays(a=[1] * 300, b=np.linspace(-2, 2, 300), D=1)
    found = irtproof.audit(pool, cut=0, selection="estimate", min_items=20, max_items=20, **FEW)
    assert 4 < found.plot(figure=3).lines[0].get_ydata().max() <= 5
    alike = irtproof.audit(irtproof.bank_from_arrays(a=[2] * 30, b=[0] * 30, D=1), cut=0, theta=0)
    assert alike.curve[0].information == pytest.approx(alike.curve[0].mean_length)


def scarce_bank():
    pool = irtproof.example_bank("certification")
    return Bank(pool.items, columns={"area": ("rare",) * 5 + ("common",) * 295})


@pytest.mark.parametrize("selection", ["cut", "estimate"])
def test_a_content_target_that_is_missed_is_in_the_verdict(selection):
    options = {"cut": 0, "content": "area", "min_items": 100, "max_items": 100}
    options |= {"selection": selection, **FEW}
    found = irtproof.audit(scarce_bank(), content_shares={"rare": 16, "common": 84}, **options)
    assert [share.reached for share in found.content] == pytest.approx([0.05, 0.95])
    assert "missed: rare makes up 5.0% of the items given, against 16.0%" in found.verdict().text
    assert found.verdict().ok is False
    met = irtproof.audit(scarce_bank(), content_shares={"rare": 4, "common": 96}, **options)
    assert "missed" not in str(met)


def test_every_analysis_reports_missed_content():
    bank = scarce_bank()
    options = {"cut": 0, "content": "area", "content_shares": {"rare": 1, "common": 1}}
    options |= {"min_items": 20, "max_items": 20}
    for found in (
        irtproof.replay(bank, "sprt", np.ones((2, 300), int), **options),
        irtproof.simulate(bank, examinees=100, **options),
        irtproof.tune(bank, accuracy=0.7, **options, **FEW),
    ):
        assert "rare makes up 25.0% of the items given, against 50.0%" in words(found)


def test_a_delta_that_rounding_would_swamp_is_refused(cli):
    arguments = "audit", "example:certification", "--cut", 1, "--max-items", 20, "--delta"
    run = cli(*arguments, 1e-12)
    assert (run.code, "delta is too small" in run.err) == (2, True)
    assert cli(*arguments, 1e-4, "--json").json["false_pass"] == pytest.approx(0.5, abs=0.05)
    assert cli(*arguments, 1e-12, "--rule", "glr", "--examinees", 100, "--per-point", 100).code == 0


def test_a_design_that_passes_everyone_says_so():
    found = irtproof.replay(SHORT, "sprt", np.zeros((1, 14)), cut=0, beta=1e-6, max_items=2)
    assert "passes everyone who answers every item" in words(found)
    assert "everyone" not in words(irtproof.replay(SHORT, "sprt", np.zeros((1, 14)), cut=0))


@pytest.mark.skipif(not PUBLIC_BANKS.is_dir(), reason="the public banks are not here")
def test_tuning_a_public_bank_for_an_able_population(cli, tmp_path):
    bank, saved = PUBLIC_BANKS / "TestDesign_itempool_bayes_320.csv", tmp_path / "design.json"
    target = "--cut", 0, "--mean", 0.5, "--accuracy", 0.93
    tuned = cli("tune", bank, *target, "--save", saved, "--json").json
    assert tuned["p_pass_at_cut"] == pytest.approx(0.5, abs=0.001)
    assert tuned["given"]["false_pass"] == pytest.approx(0.101, abs=5e-4)
    audited = cli("audit", bank, "--design", saved, "--json").json
    assert (audited["accuracy"], audited["promise_kept"]) == (tuned["accuracy"], None)


def test_a_content_share_varies_between_samples_by_its_standard_error():
    options = {"cut": 0, "delta": 1, "content": "area", "max_items": 8, "selection": "random"}
    shares = [
        irtproof.simulate(cases.POOL, **options, examinees=200, seed=seed).content[0]
        for seed in range(100)
    ]
    spread = np.std([share.reached for share in shares], ddof=1)
    assert np.mean([share.standard_error for share in shares]) == pytest.approx(spread, rel=0.2)


def test_a_rate_within_simulation_error_of_the_nominal_one_is_not_said_to_exceed_it():
    calibration = irtproof.Calibration(n=200, count=20)
    pool, options = irtproof.example_bank("certification"), {"examinees": 7, "per_point": 3}
    found = irtproof.audit(
        pool, cut=0, max_items=20, method="simulate", calibration=calibration, **options
    ).with_calibration_error
    found.promised = {
        "false_pass": (found["false_pass"].as_calibrated + found["false_pass"].mean) / 2
    }
    assert found["false_pass"].mean > found["false_pass"].as_calibrated
    assert found.verdict().text.endswith("a real rate may be above the nominal one.")
