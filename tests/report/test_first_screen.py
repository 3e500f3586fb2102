"""The screen for a board: its counts, its words and its warnings."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import irtproof
from irtproof.board.counts import placed_shares, union, whole_people
from irtproof.board.summary import Outcomes
from irtproof.board.words import words_for
from irtproof.compare import cases
from irtproof.report.html import Page
from irtproof.reporting_scale import THETA
from irtproof.witnesses.figures import witness_of

SCREENER = irtproof.example_bank("screener")
FEW = {"examinees": 1_000, "per_point": 500}


def words(found):
    page = Page(title="", blocks=[], summary=found._first_screen()).whole()
    section = re.search("<section.*</section>", page, re.S)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())


def counts(found):
    return [int(line.people.replace(",", "")) for line in found._first_screen().headlines]


@given(st.integers(2, 7), st.integers(0, 10**6), st.sampled_from([0.02, 0.3, 5]))
def test_counts_add_up_and_are_each_within_one_person(levels, seed, evenness):
    confusion = np.random.default_rng(seed).dirichlet([evenness] * levels**2).reshape(levels, -1)
    shares = placed_shares(confusion.tolist())
    rounded = np.array(whole_people(shares))
    assert rounded.sum() == 1_000
    change = rounded - 1_000 * np.array(shares)
    assert max(abs(x).max() for x in (change, change.sum(axis=0), change.sum(axis=1))) < 1


def test_overlapping_intervals_count_once():
    assert union([(0.5, 0.9), (0.1, 0.6), (0.2, 0.3)]) == pytest.approx(0.8)


def test_one_item_gives_the_counts_of_a_direct_integral():
    bank = irtproof.bank_from_arrays(a=[3], b=[0], D=1)
    theta = np.linspace(-8, 8, 160_000)
    weight, p = norm.pdf(theta, 0.5) * (theta[1] - theta[0]), 1 / (1 + np.exp(-3 * theta))
    shares = p, p * (theta < 0), (1 - p) * (theta > 0), (p > 0.1) & (p < 0.9)
    options = {"cut": 0, "cut_score": 1, "population": irtproof.Normal(0.5, 1)}
    for found in (
        irtproof.unreliability_interval(bank, **options),
        irtproof.accuracy(bank, **options),
        irtproof.audit(bank, "score", **options),
    ):
        assert counts(found) == pytest.approx([1_000 * weight @ x for x in shares], abs=0.99)


def test_with_several_cuts_the_uncertain_are_exact_or_a_lower_bound():
    options = {"cut_score": (8, 11, 20)}
    exact = irtproof.unreliability_interval(SCREENER, **options)
    theta = norm.ppf((np.arange(200_000) + 0.5) / 200_000)[:, None]
    inside = ((exact.theta_lower <= theta) & (theta < exact.theta_upper)).any(axis=1)
    for found in (
        irtproof.accuracy(SCREENER, **options),
        irtproof.audit(SCREENER, "score", **options, theta=[]),
    ):
        assert counts(found)[:3] == counts(exact)[:3]
        assert int(1_000 * inside.mean()) == counts(found)[3] < counts(exact)[3]
        assert "at least" in words(found)
    assert "at least" not in words(exact)


def test_a_screener_is_not_passed_and_an_exam_is():
    for found in (
        irtproof.accuracy(SCREENER, cut_score=10),
        irtproof.audit(SCREENER, cut=1, max_items=3, theta=[]),
    ):
        assert not re.search("pass|fail|θ|α|δ", words(found))
        assert "wrongly placed above the cut" in words(found)
    for found in (
        irtproof.accuracy(cases.POOL, cut=0, levels="Fail,Pass"),
        irtproof.audit(cases.POOL, cut=0, max_items=4, theta=[]),
    ):
        assert "wrongly passed" in words(found)
        assert not re.search("θ|α|δ", words(found))


def test_a_simulated_count_comes_with_two_standard_errors():
    found = irtproof.audit(cases.POOL, cut=0, max_items=4, selection="random", theta=[], **FEW)
    lines = found._first_screen().headlines
    for line, name in zip(lines, ("pass_rate", "wrongly_passed", "wrongly_failed"), strict=False):
        assert line.doubt == f"give or take {np.ceil(2_000 * found.standard_errors[name]):.0f}"
    assert "simulated sample of 1,000" in words(found)


def test_a_broken_promise_and_a_missed_target_are_on_the_first_screen():
    assert "errs more often" in words(irtproof.audit(cases.POOL, cut=0, max_items=4, theta=[]))
    tuned = irtproof.tune(cases.POOL, cut=0, delta=0.8, max_items=4, **FEW)
    assert "No design was found" in words(tuned)


@pytest.mark.parametrize(("cost", "moved"), [(1, None), (5, "higher"), (0.2, "lower")])
def test_a_board_is_told_when_tuning_moves_the_standard(cost, moved):
    bank = irtproof.bank_from_arrays(a=[1 + j / 9 for j in range(9)], b=[0] * 9, D=1)
    tuned = irtproof.tune(bank, cut=0, accuracy=0.8, false_pass_cost=cost, **FEW)
    said = [way for way in ("higher", "lower") if f"applies a {way} standard" in words(tuned)]
    assert said == [moved] * bool(moved)
    assert not moved or (tuned.effective_cut > 0) == (moved == "higher")


def test_what_is_computed_for_the_page_alone_has_a_witness(monkeypatch):
    def failures(found):
        return {x.figures[0] for x in witness_of(found).findings(found) if not getattr(x, "ok", 1)}

    interval = irtproof.unreliability_interval(SCREENER, cut=1)
    accuracy = irtproof.accuracy(SCREENER, cut=(0.5, 1))
    for found, name in ((interval, "confusion"), (accuracy, "share_in_intervals")):
        assert failures(found) == set()
        monkeypatch.setattr(type(found), name, getattr(found, name) + 1e-6)
        assert failures(found) == {name}


def test_a_failed_check_stands_above_the_title_which_stays_text(tmp_path):
    right = irtproof.accuracy(SCREENER, cut=1, levels="<i>,<b>")
    with pytest.raises(irtproof.CheckFailedError):
        replace(right, alpha=0.5).to_html(tmp_path / "page.html", title="<b>A & B")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.index("Do not rely") < page.index("<h1>&lt;b&gt;A &amp; B</h1>")
    assert "<details open>" in page
    assert "<b>" not in page


def test_departures_are_said_to_be_supposed_and_set_beside_the_bank_as_it_is():
    _, high, low, _ = counts(irtproof.accuracy(cases.POOL, cut=0))
    found = irtproof.accuracy(cases.POOL, cut=0, leaked=0.1, linking_shift=0.01)
    assert counts(found)[1] > high
    assert "These counts suppose that" in words(found)
    assert f"Otherwise {high} would be wrongly placed above the cut and {low} " in words(found)
    assert "most errors is the leak" in words(found)
    assert "statistics as exact" not in words(found)


@pytest.mark.parametrize("cut", [0.5, (0, 1)])
def test_with_calibration_error_the_counts_are_the_expected_real_ones(cut):
    found = irtproof.accuracy(SCREENER, cut=cut, calibration=irtproof.Calibration(n=100, count=20))
    ranges, screen = found.with_calibration_error, found._first_screen()
    first = "pass_rate" if cut == 0.5 else "accuracy"
    names = first, "wrongly_passed", "wrongly_failed"
    for line, name in zip(screen.headlines, names, strict=False):
        assert abs(int(line.people) - 1_000 * ranges[name].mean) < 1
        low, high = map(int, re.findall(r"\d+", line.doubt))
        assert 0 <= 1_000 * ranges[name].low - low < 1
        assert 0 <= high - 1_000 * ranges[name].high < 1
    assert ranges["accuracy"].as_calibrated - ranges["accuracy"].mean > 0.002
    assert sum(crowd.size for crowd in screen.crowds) == 1_000


def test_the_counts_as_calibrated_are_those_of_the_table():
    calibration = irtproof.Calibration(n=100, count=20)
    found = irtproof.accuracy(SCREENER, cut=(0, 1), calibration=calibration)
    # Rounded alone, 119.49 would be 119; the table's counts add up.
    confusion = np.array([[400, 119.49, 0], [40.3, 200.21, 0], [0, 0, 240]]) / 1_000
    outcomes = Outcomes(
        test="",
        bank="",
        words=words_for(found.levels),
        levels=found.levels,
        theta_cuts=(0, 1),
        confusion=confusion,
        uncertain=None,
        certainty=0.9,
        population=irtproof.Normal(),
        scale=THETA,
        ranges=found.with_calibration_error,
    ).summary()
    assert outcomes.table.rows[-1][3:] == ["120", "40"]
    assert "exact, 120 would be placed too high and 40 placed too low" in outcomes.supposing


def test_a_likely_count_allows_for_the_error_of_a_simulation():
    calibration = irtproof.Calibration(n=10**7, count=20)
    found = irtproof.audit(SCREENER, cut=1, method="simulate", calibration=calibration, **FEW)
    low, high = map(int, re.findall(r"\d+", found._first_screen().headlines[0].doubt))
    assert high - low == pytest.approx(3_290 * found.standard_errors["pass_rate"], abs=3)
    assert "simulation's own error is larger" in found.with_calibration_error.verdict().text


def test_a_margin_that_is_not_known_is_not_given_as_a_count():
    found = irtproof.audit(SCREENER, cut=1, method="simulate", examinees=1, per_point=1)
    assert "with an unknown margin" in words(found)
    assert "give or take 1,000" not in words(found)
