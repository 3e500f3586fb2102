"""Retakes, and the names of levels."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof
from irtproof import InputError
from irtproof_numeric.classification.attempts import best_of
from irtproof_numeric.sequential.characteristic import Computation
from irtproof_numeric.sequential.exact.solver import required_solver
from support import REFERENCE, reference

DESIGNS = reference("designs.json")
SCREENER = irtproof.example_bank("screener")
LEVELS = "Minimal,Mild,<b>Severe"


@pytest.mark.parametrize("name", ["sprt", "curtailed", "multistage"])
def test_three_attempts_match_the_reference(name):
    right = DESIGNS[name]
    options = {k: REFERENCE / v if k == "panel" else v for k, v in right["options"].items()}
    bank = irtproof.read_bank(REFERENCE / right["bank"])
    found = irtproof.audit(bank, **options, attempts=3, theta=right["theta"])
    assert found.pass_rate == pytest.approx(right["pass_rate_in_3_attempts"], abs=1e-8)
    assert [point.p_pass for point in found.curve] == pytest.approx(
        1 - (1 - np.array(right["p_pass"])) ** 3, abs=1e-8
    )
    for figure in ("accuracy", "consistency", "kappa", "pass_rate", "effective_cut", "theta_lower"):
        assert getattr(found.first_attempt, figure) == pytest.approx(right[figure], abs=1e-7)
    assert found.mean_length == pytest.approx(right["mean_length"], abs=1e-8)


def test_a_fixed_form_matches_the_reference():
    right = DESIGNS["curtailed"]
    bank = irtproof.read_bank(REFERENCE / right["bank"])
    found = irtproof.accuracy(bank, cut_score=6, attempts=3)
    assert found.pass_rate == pytest.approx(right["pass_rate_in_3_attempts"], abs=1e-9)
    assert found.first_attempt.accuracy == pytest.approx(right["accuracy"], abs=1e-9)
    assert "19.0% pass at the first" in " ".join(str(found).split())
    interval = irtproof.unreliability_interval(bank, cut_score=6, attempts=3)
    assert interval.theta_lower == found.theta_lower < right["theta_lower"]


@given(st.lists(st.floats(0, 1), min_size=2, max_size=4).filter(any), st.integers(2, 4))
def test_the_best_attempt_is_the_highest_of_every_sequence(weights, attempts):
    p = np.array(weights) / sum(weights)
    sequences = np.indices([len(p)] * attempts).reshape(attempts, -1)
    right = np.bincount(sequences.max(axis=0), p[sequences].prod(axis=0))
    assert best_of(attempts, p) == pytest.approx(right, rel=1e-12, abs=1e-290)


def test_simulated_retakes_at_several_cuts_agree_with_computed_ones():
    options = {"cut": (0, 1), "delta": 0.6, "max_items": 4, "attempts": 3, "theta": []}
    exact = irtproof.audit(SCREENER, "sprt", **options)
    sample = irtproof.audit(
        SCREENER, "sprt", **options, method="simulate", examinees=20_000, per_point=200
    )
    for name in ("pass_rate", "wrongly_passed", "consistency", "forced_share", "mean_length"):
        assert abs(getattr(sample, name) - getattr(exact, name)) < 4 * sample.standard_errors[name]


def test_a_study_takes_attempts_as_a_factor():
    design = {"cut": 1, "delta": 0.6, "max_items": 4}
    found = irtproof.study(
        banks=SCREENER, design=design, factors={"attempts": [1, 3]}, examinees=500, per_point=4_000
    )
    exact = [irtproof.audit(SCREENER, **design, attempts=n).false_pass for n in (1, 3)]
    assert [cell["false_pass"] for cell in found.to_dict()["cells"]] == pytest.approx(
        exact, abs=0.025
    )


def test_a_bracket_holds_with_retakes():
    bank = irtproof.example_bank("certification").take(range(0, 180, 10))
    design = irtproof.Design(rule=irtproof.SPRT(cut=-0.5, delta=0.5), min_items=1, max_items=14)
    lattice, paths = (
        Computation(
            bank,
            design,
            solver=required_solver(bank, design, algorithm=name),
            tolerance=0.02,
            attempts=4,
        ).at([-1.5, -0.7, 0.0])
        for name in ("lattice", "paths")
    )
    for rough, exact in zip(lattice, paths, strict=True):
        assert abs(rough.above(0).value - exact.above(0).value) <= rough.above(0).margin <= 0.01
        assert abs(rough.forced_share.value - exact.forced_share.value) <= rough.forced_share.margin


@pytest.mark.parametrize("command", [["interval"], ["accuracy"], ["audit", "--rule", "score"]])
def test_levels_are_named_in_text_and_json(cli, command):
    words = *command, "example:screener", "--cut-score", 5, "--cut-score", 10, "--levels", LEVELS
    assert "<b>Severe" in cli(*words).out
    assert json.loads(cli(*words, "--json").out)["levels"] == LEVELS.split(",")


def test_a_replay_writes_the_names(tmp_path):
    found = irtproof.replay(SCREENER, "score", [[0] * 9, [3] * 9], cut_score=[5, 10], levels=LEVELS)
    found.to_csv(tmp_path / "decisions.csv")
    rows = (tmp_path / "decisions.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [row.split(",")[1] for row in rows] == ["Minimal", "<b>Severe"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": "a,b,c"}, "with 1 cut there are 2 levels; got 3 names"),
        ({"levels": "Pass, pass"}, "a name of its own"),
        ({"levels": [0, 1]}, "the levels are names"),
        ({"attempts": 0}, "attempts must be from 1 to 100"),
        ({"attempts": 2.5}, "attempts must be a whole number"),
    ],
)
@pytest.mark.parametrize("analysis", [irtproof.accuracy, irtproof.audit])
def test_refusals(analysis, options, message):
    with pytest.raises(InputError, match=message):
        analysis(SCREENER, cut=1, **options)


def test_the_precise_route_takes_one_attempt():
    with pytest.raises(InputError, match="one attempt"):
        irtproof.accuracy(SCREENER, cut=1, attempts=2, digits=20)
