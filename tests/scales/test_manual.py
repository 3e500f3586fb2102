"""The tables of a technical manual, and scoring by pattern."""

import csv
import json
from dataclasses import is_dataclass, replace

import numpy as np
import pytest
from scipy import stats

import irtproof
from irtproof import InputError, Module, Normal, Panel
from irtproof.compare.checks import Check
from irtproof.witnesses import sequential
from irtproof.witnesses.figures import figures_of, witness_of
from support import PUBLIC_BANKS, REFERENCE, reference

MIXED = irtproof.read_bank(REFERENCE / "scale_mixed.csv")
POOL = irtproof.example_bank("certification")
public = pytest.mark.skipif(not PUBLIC_BANKS.exists(), reason="the public banks are not here")


def column(found, name):
    return np.array([getattr(row, name) for row in found.manual.score_table])


def failures(found):
    checks = (x for x in witness_of(found).findings(found) if isinstance(x, Check))
    return {check.figures[0] for check in checks if not check.ok}


def test_the_eap_matches_mirt():
    peer, found = reference("peers/mirt_eapsum.json"), irtproof.accuracy(MIXED, cut=0, manual=True)
    for name, key in (("score", "score"), ("eap", "eap"), ("eap_sd", "sd"), ("share", "share")):
        assert column(found, name) == pytest.approx(peer[key], abs=1e-9)
    unexplained = np.square(peer["sd"]) @ peer["share"]
    assert found.manual.scorings[1].marginal_reliability == pytest.approx(1 - unexplained, abs=1e-9)


@public
def test_a_panel_has_the_bias_and_standard_error_of_irtq():
    peer = reference("peers/irtQ_multistage.json")
    (point,) = (point for point in peer["points"] if point["theta"] == 0)
    found = irtproof.audit(
        irtproof.read_bank(PUBLIC_BANKS / "irtQ_simMST.csv", D=peer["D"]),
        panel=PUBLIC_BANKS / "irtQ_simMST_panel.toml",
        cut=0,
        manual=True,
        score_range=(-7, 7),
    )
    # irtQ finds each inverse to 1e-4.
    (own,) = found.manual.scorings[0].at_cuts
    assert own.bias == pytest.approx(point["mean_estimate"], abs=1e-4)
    assert own.standard_error == pytest.approx(point["sd_estimate"], abs=1e-4)


@public
def test_the_promis_depression_short_form_has_its_published_t_scores():
    bank = irtproof.read_bank(
        PUBLIC_BANKS / "PROsetta_anchor_DeCESD.csv",
        model="grm",
        D=1,
        items="EDDEP04,EDDEP06,EDDEP29,EDDEP41",
    )
    found = irtproof.accuracy(bank, cut=60, scale=(50, 10), lowest_score=1, manual=True)
    published = "41 49 51.8 53.9 55.7 57.3 58.9 60.5 62.2 63.9 65.7 67.5 69.4 71.2 73.3 75.7"
    # The top score, 20, is published as 79.4 and is 79.5 here.
    assert [*column(found, "eap").round(1)[:-1]] == [*map(float, published.split())]
    assert [*column(found, "score")] == [*range(4, 21)]


def test_a_population_without_a_variance_has_no_reliability():
    found = irtproof.accuracy(MIXED, cut=0, population=stats.cauchy(), manual=True)
    assert np.isnan(
        [found.manual.scorings[0].rmse, found.manual.scorings[1].marginal_reliability]
    ).all()
    assert failures(found) == set()


def test_identical_items_have_a_table_in_closed_form():
    twins = irtproof.bank_from_arrays(a=1, b=[0] * 10, c=0.2, D=1)
    found = irtproof.accuracy(twins, cut=300, scale=(300, 50), score_range="200,400", manual=True)
    known = (np.arange(3, 10) / 10 - 0.2) / 0.8
    inverse = (300 + 50 * np.log(known / (1 - known))).clip(200, 400)
    assert column(found, "scaled_score") == pytest.approx([200, 200, 200, *inverse, 400])
    assert [*column(found, "level")] == ["below"] * 6 + ["above"] * 5


def test_a_form_a_panel_and_a_form_that_stops_early_classify_alike():
    panel = Panel(start="all", modules={"all": Module(items=MIXED.ids)})
    asked = {"cut": (-0.5, 0.8), "manual": True, "attempts": 2}
    form, *others = (
        irtproof.accuracy(MIXED, **asked),
        irtproof.audit(MIXED, panel=panel, **asked),
        irtproof.audit(MIXED, "score", **asked),
    )
    for other in others:
        for part in ("levels", "cuts"):
            for own, right in zip(*(getattr(x.manual, part) for x in (other, form)), strict=True):
                for name in right.brackets:
                    assert getattr(own, name) == pytest.approx(getattr(right, name), abs=1e-8)
    for own, right in zip(form.manual.cuts, form.lee.cuts, strict=True):
        assert own.kappa == pytest.approx(right.kappa, abs=1e-10)
    assert column(others[0], "scaled_score") == pytest.approx(column(form, "scaled_score"))


@pytest.mark.parametrize("estimator", ["ml", "eap"])
def test_scoring_by_pattern_against_every_pattern(estimator):
    people = irtproof.Discrete((-1, 0.2, 1.5), (0.3, 0.5, 0.2))
    found = irtproof.accuracy(
        MIXED, cut=0.1, population=people, estimator=estimator, manual=True, score_range=(-3, 3)
    )
    every, theta = np.indices(MIXED.categories).reshape(5, -1).T, np.array([-1, 0.2, 1.5])
    scores = irtproof.estimate(MIXED, every, method=estimator, theta_range=(-3, 3)).theta
    p = irtproof.probabilities(MIXED, theta)[:, range(5), every].prod(axis=2)
    weights = np.array([0.3, 0.5, 0.2])
    right = weights @ (p * ((scores >= 0.1) == (theta[:, None] >= 0.1))).sum(axis=1)
    assert found.by_pattern.accuracy == pytest.approx(right, abs=1e-12)
    assert found.manual.scorings[2].bias == pytest.approx(weights @ (p @ scores - theta))


def test_the_witness_catches_a_small_error_in_each_computed_figure():
    right = irtproof.accuracy(MIXED, cut=(-0.5, 0.8), scale=(0, 2), manual=True)

    def moved(record):
        if isinstance(record, tuple):
            return tuple(map(moved, record))
        if not is_dataclass(record):
            return record + 1e-5 if isinstance(record, float) else record
        own = vars(record).keys() - {"theta", "score_range"}
        return replace(record, **{name: moved(getattr(record, name)) for name in own})

    doubles = {path for path, x in figures_of(right.manual, "manual") if isinstance(x, float)}
    # A bias follows the scores, so those are also left where they are.
    biased = replace(right.manual, scorings=moved(right.manual.scorings))
    caught = (failures(replace(right, manual=wrong)) for wrong in (moved(right.manual), biased))
    missed = doubles.difference(*caught)
    assert {x for x in missed if not x.endswith(("brackets", "theta", "score_range"))} == set()


def test_the_witness_catches_a_wrong_simulated_figure(monkeypatch):
    monkeypatch.setattr(sequential, "WORK", 0.1)
    right = irtproof.audit(
        POOL, "ci", cut=0, max_items=6, selection="estimate", estimator="map", manual=True,
        theta=[], examinees=5_000, per_point=1_000,
    )  # fmt: skip
    manual, (scoring,) = right.manual, right.manual.scorings
    wrong = replace(
        manual,
        levels=(replace(manual.levels[0], consistency=0.5), manual.levels[1]),
        scorings=(replace(scoring, marginal_reliability=scoring.marginal_reliability - 0.2),),
        overlap=replace(manual.overlap, rate=manual.overlap.rate + 1e-4),
    )
    assert failures(replace(right, manual=wrong)) == {
        "manual.levels.consistency",
        "manual.levels.standard_errors",
        "manual.scorings.marginal_reliability",
        "manual.overlap.rate",
    }


def test_random_items_overlap_by_their_share_of_the_pool(cli, tmp_path):
    run = cli(
        *("audit", "example:certification", "--cut", 0, "--selection", "random", "--json"),
        *("--min-items", 6, "--max-items", 6, "--examinees", 4000, "--per-point", 100),
        *("--tables", tmp_path),
    )
    overlap = json.loads(run.out)["manual"]["overlap"]
    assert abs(overlap["rate"] - 6 / len(POOL)) < 4 * overlap["standard_errors"]["rate"] < 1e-3
    with (tmp_path / "audit-exposure.csv").open(encoding="utf-8-sig") as file:
        assert len([*csv.DictReader(file)]) == len(POOL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"manual": True, "score_range": (1, 4)}, "every cut between them"),
        ({"manual": True, "score_range": "4"}, "lowest and the highest score"),
        ({"score_range": (-3, 3)}, "the score range is that of --manual"),
        ({"prior": Normal(1, 1), "estimator": "ml"}, "the prior is that of"),
        ({"estimator": "mle"}, "estimator"),
        ({"seed": 3}, "those of --estimator"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        irtproof.accuracy(MIXED, cut=0, **options)


def test_a_sequential_test_has_no_score_range():
    with pytest.raises(InputError, match="--theta-range"):
        irtproof.audit(MIXED, cut=0, manual=True, score_range=(-3, 3))


def test_the_tables_say_which_score_and_which_attempt_they_are_for():
    text = " ".join(str(irtproof.accuracy(MIXED, cut=0, attempts=2, manual=True)).split())
    assert "By level, for the summed score" in text
    assert "for one attempt, not the best of 2" in text


def test_estimates_are_exact_under_a_linking_error_and_a_leak():
    bank = irtproof.bank_from_arrays(a=[2, 1], b=[0, 0.5], D=1)
    departures = {"linking_shift": 0.3, "leaked": 0.5, "leak_reach": 0.25}
    found = irtproof.accuracy(bank, cut=0, estimator="eap", manual=True, **departures)
    scores = irtproof.estimate(bank, [[0, 0], [0, 1], [1, 0], [1, 1]], method="eap").theta
    first, second = 1 / (1 + np.exp(-0.6)), 0.25 + 0.75 / (1 + np.exp(0.2))
    mean = np.outer([1 - first, first], [1 - second, second]).ravel() @ scores
    assert found.manual.scorings[-1].at_cuts[0].bias == pytest.approx(mean, abs=1e-9)
    assert failures(found) == set()
