"""Tuning by simulation."""

import csv
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import irtproof
from irtproof import Normal
from irtproof.auditing.designs import as_design
from irtproof_numeric.data.design import SELECTIONS
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.frontier import Frontier, with_bounds
from irtproof_numeric.sequential.exact.outcomes import Tolerance
from irtproof_numeric.sequential.exact.population import average_at
from irtproof_numeric.sequential.exact.solver import required_solver
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.simulation import simulated_responses
from irtproof_numeric.sequential.tuning.search import Search
from irtproof_numeric.sequential.tuning.traces import mean_of
from support import REFERENCE

BROAD = irtproof.read_bank(REFERENCE / "bank_broad.csv")
POOL = replace(BROAD.take(range(60)), columns={"area": ("x", "y", "y") * 20})
SHORT_FILE = REFERENCE / "bank_short.csv"
PEOPLE = Normal("0.3", "0.8")
ADAPTIVE = {"cut": 0, "selection": "estimate", "min_items": 5, "max_items": 20}
FEW = {"examinees": 6_000, "per_point": 1_500}


def search_of(bank, examinees=6_000, hold=True, **options):
    sample = Simulation(
        bank=bank,
        design=as_design(bank, "sprt", **options),
        examinees=examinees,
        per_point=1,
        seed=0,
    )
    return Search(sample, PEOPLE, 1, hold=hold)


@cache
def controlled():
    limits = {"content": "area", "max_exposure": 0.45, "max_items": 12, "selection": "cut"}
    return irtproof.tune(POOL, **ADAPTIVE | limits, max_loss=0.01, population=PEOPLE, **FEW)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_one_pass_tells_what_the_engine_does_with_any_bounds(selection):
    options = ADAPTIVE | {"selection": selection, "content": "area", "randomesque": 2}
    cohort = search_of(POOL, 500, **options).people
    width = np.linspace(1.5, 0, 20)
    design = with_bounds(cohort.sample.design, 0.1 - width, 0.1 + width)
    traced = cohort.traces.endings(design)
    np.testing.assert_array_equal(traced, cohort.endings(design))
    assert len(set(traced.length)) > 10


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "bayes", "estimator": "eap", "prior": Normal(1, 2), "min_items": 2},
        {"rule": "se", "stop_se": 0.6, "estimator": "wle", "selection": "random"},
        {"rule": "fixed", "estimator": "map", "prior": Normal(-1, 2), "selection": "posterior"},
    ],
)
def test_a_tuned_design_chooses_the_items_that_the_given_one_does(options, tmp_path):
    options = {"cut": 0, "selection": "estimate", "max_items": 8} | options
    found = irtproof.tune(POOL, max_loss=0.02, examinees=1_000, per_point=200, **options)
    found.save(tmp_path / "design.json")
    designs = irtproof.read_design(tmp_path / "design.json", POOL), found.given_design
    responses = simulated_responses(POOL, PEOPLE, examinees=50)[1]
    np.testing.assert_array_equal(*(replay(POOL, x, responses, stop=False).items for x in designs))
    assert found.mean_length < found.given.mean_length


def test_sharp_terms_find_the_computed_accuracy_with_a_fraction_of_the_error():
    search = search_of(POOL, 20_000, cut=0, max_items=12, min_items=3)
    traces, design = search.people.traces, search.for_accuracy(0.83).design
    endings, computed = traces.endings(design), irtproof.audit(POOL, design, population=PEOPLE)
    for name in ("accuracy", "wrongly_passed"):
        sharp, plain = mean_of(traces.sharp(endings, name)), endings.terms(traces.above)[name]
        assert sharp.value == pytest.approx(getattr(computed, name), abs=3.5 * sharp.uncertainty)
        assert sharp.uncertainty < mean_of(plain).uncertainty / 2
    assert computed.p_pass_at_cut == pytest.approx(0.5, abs=0.012)


def overall(bank, design):
    return average_at(required_solver(bank, design), PEOPLE, Tolerance.of(1e-3), 0)


def test_the_search_comes_near_the_exact_one_in_a_fixed_order():
    options = {"cut": 0, "max_items": 40, "min_items": 5}
    design = search_of(BROAD, hold=False, **options).for_accuracy(0.9).design
    found = overall(BROAD, design)
    frontier = Frontier(BROAD, as_design(BROAD, "sprt", **options), PEOPLE, 1, hold=False)
    best = overall(BROAD, frontier.shortest(found.accuracy.value))
    assert found.accuracy.value >= 0.9
    assert found.mean_length.value < 1.03 * best.mean_length.value


def test_an_interval_rule_is_matched_with_fewer_items():
    found = irtproof.tune(POOL, "ci", confidence=0.95, max_loss=0.003, **ADAPTIVE, **FEW)
    change = found.difference
    assert (found.method, found.usable, found.verdict().ok) == ("simulate", True, True)
    assert change.mean_length == pytest.approx(found.mean_length - found.given.mean_length)
    assert found.mean_length < 0.9 * found.given.mean_length
    assert change.standard_errors["accuracy"] < found.standard_errors["accuracy"] / 3
    assert change.accuracy >= -0.003 - 2 * change.standard_errors["accuracy"]
    assert found.plot().get_legend()


@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.1), (0.04, 0.2)])
def test_rates_are_met_with_little_to_spare(alpha, beta):
    rates = {"delta": 0.9, "alpha": alpha, "beta": beta}
    found = irtproof.tune(POOL, **ADAPTIVE, **rates, **FEW)
    assert (found.usable, found.design.rule.promises) == (True, True)
    check = Simulation(bank=POOL, design=found.design, examinees=1, per_point=20_000, seed=1)
    low, cut, high = (tally.above(0).value for tally in check.at([-0.9, 0, 0.9]))
    assert 0.7 < max(low / alpha, (1 - high) / beta) < 1.03
    assert (abs(cut - 0.5) < 0.03) == (alpha == beta)


def test_a_target_out_of_reach_gives_no_design():
    found = irtproof.tune(POOL, accuracy=0.97, **ADAPTIVE, **FEW)
    assert (found.feasible, found.disagreements) == (False, ())
    assert "Allow more than 20 items" in found.verdict().text


def test_a_search_that_flatters_its_design_is_refuted(cli, monkeypatch, tmp_path):
    honest = Search.for_accuracy
    monkeypatch.setattr(Search, "for_accuracy", lambda self, least: honest(self, least - 0.04))
    options = "--cut", 0, "--selection", "estimate", "--examinees", 6_000, "--per-point", 500
    run = cli("tune", SHORT_FILE, *options, "--accuracy", "given", "--save", tmp_path / "d.json")
    assert (run.code, list(tmp_path.iterdir())) == (1, [])
    assert "disagrees on accuracy" in run.out


def test_a_saved_design_keeps_its_content_and_exposure_control(tmp_path):
    found = controlled()
    found.save(tmp_path / "design.json")
    design = irtproof.read_design(tmp_path / "design.json", POOL)
    assert design.rule == found.design.rule
    again = irtproof.simulate(POOL, design, examinees=20_000, seed=5)
    assert again._exposure.max() == pytest.approx(0.45, abs=0.015)
    assert again.content[0].reached == pytest.approx(1 / 3, abs=0.06)
    assert again.mean_length == pytest.approx(found.mean_length, abs=0.15)
    responses = simulated_responses(POOL, PEOPLE, examinees=5)[1]
    assert irtproof.replay(POOL, design, responses).length.max() <= 12


def test_bounds_are_fitted_to_the_exposure_control_that_goes_with_them(monkeypatch):
    admissions, honest = [], Search.__init__

    def recorded(self, sample, *arguments, **options):
        admissions.append(sample.control.admission)
        honest(self, sample, *arguments, **options)

    monkeypatch.setattr(Search, "__init__", recorded)
    irtproof.tune(POOL, cut=0, max_items=12, max_exposure=0.4, accuracy=0.82, **FEW)
    given, *_, searched, final = admissions
    assert abs(searched - final).max() < abs(given - final).max() / 3


def test_the_table_is_enough_to_decide_on_the_items_that_were_chosen(tmp_path):
    found = controlled()
    found.write_bounds(tmp_path / "bounds.csv")
    rows = list(csv.DictReader((tmp_path / "bounds.csv").read_text("utf-8").splitlines()))
    bounds, items = rows[:12], {row["id"]: row for row in rows[12:]}
    control = found._sample.control
    assert [float(items[id]["admission"]) for id in POOL.ids] == list(control.admission)

    def deliver(positions, responses):
        ratio = 0
        for row, position, response in zip(bounds, positions, responses, strict=True):
            ratio += float(items[POOL.ids[position]][f"step_{response}"])
            if ratio >= float(row["pass_at_or_above"] or "inf"):
                return 1, int(row["number"])
            if ratio <= float(row["else_fail_at_or_below"] or "-inf"):
                return 0, int(row["number"])
        return None

    responses = simulated_responses(POOL, PEOPLE, examinees=300)[1]
    paths = replay(POOL, found.design, responses, stop=False, control=control)
    delivered = list(map(deliver, paths.items, paths.responses))
    assert delivered == list(zip(paths.decision, paths.length, strict=True))


def test_a_version_3_file_opens():
    bank = irtproof.read_bank(SHORT_FILE)
    design = irtproof.read_design(Path(__file__).with_name("design_version_3.json"), bank)
    assert (design.selection, design.estimator, design.prior.sd) == ("estimate", "eap", 2)
    assert irtproof.simulate(bank, design).accuracy == pytest.approx(0.84, abs=0.015)
