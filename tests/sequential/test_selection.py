from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import irtproof
from irtproof import SPRT, Bank, Design, InputError, LogisticItem, Normal
from irtproof_numeric.sequential.exposure import exposure_control
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.selection import item_order
from irtproof_numeric.sequential.simulation import simulate
from sequential.cases import mixed_bank, patterns

BANK = mixed_bank(60)
FIXED_LENGTH = Design(rule=SPRT(cut=(-1, 0.5)), min_items=10, max_items=10)


def test_equal_information_keeps_bank_order_whatever_the_rounding():
    places = [f"{0.3 + sign * k / 10:.1f}" for k in range(1, 20) for sign in (1, -1)]
    bank = Bank([LogisticItem(id=b, D="1.702", a="1.3", b=b) for b in places])
    design = Design(rule=SPRT(cut="0.3"), min_items=1, max_items=38)
    assert item_order(bank, design).tolist() == list(range(38))


@pytest.mark.parametrize("selection", ["estimate", "nearest-cut"])
def test_adaptive_selection_takes_the_best_item_at_the_posterior_mode(selection):
    responses, grid = patterns(BANK, 20), np.linspace(-6, 6, 241)
    paths = replay(BANK, replace(FIXED_LENGTH, selection=selection), responses)
    logs = irtproof.log_probabilities(BANK, grid, route="generated")
    for items, row in zip(paths.items, responses, strict=True):
        for n, item in enumerate(items):
            theta = grid[(logs[:, items[:n], row[items[:n]]].sum(axis=1) - grid**2 / 2).argmax()]
            if selection == "nearest-cut":
                theta = -1 if theta < -0.26 else 0.5
            information = irtproof.information(BANK, [theta], route="generated")[0]
            information[items[:n]] = 0
            assert item == information.argmax()


@pytest.mark.parametrize("selection", ["cut", "estimate", "random"])
def test_content_follows_the_shares(selection):
    shares = {"A": "20", "B": "50", "C": "30"}
    design = replace(FIXED_LENGTH, selection=selection, content="area", content_shares=shares)
    for items in replay(BANK, design, patterns(BANK, 5)).items:
        assert "".join(BANK.columns["area"][j] for j in items) == "BCABCBABCB"


def test_an_exhausted_area_gives_way_and_one_without_a_share_is_never_used():
    shares = {"A": 0, "B": 1, "C": 9}
    design = replace(FIXED_LENGTH, max_items=30, content="area", content_shares=shares)
    areas = [BANK.columns["area"][j] for j in item_order(BANK, design)]
    assert sorted(areas) == ["B"] * 20 + ["C"] * 10


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"A": 1, "B": 1}, "for each area"),
        ({"A": 1, "B": 1, "C": 1, "D": 1}, "for each area"),
        ({"A": 1, "B": -1, "C": 1}, "negative"),
        ({"A": 0, "B": 0, "C": 0}, "have 0 items"),
        ({"A": 1, "B": "half", "C": 1}, "share of B"),
    ],
)
def test_bad_shares_are_refused(shares, message):
    with pytest.raises(InputError, match=message):
        item_order(BANK, replace(FIXED_LENGTH, content="area", content_shares=shares))


def test_randomesque_draws_evenly_from_the_best_that_are_left():
    best = item_order(BANK, replace(FIXED_LENGTH, max_items=60)).tolist()
    places = []
    for items in replay(BANK, replace(FIXED_LENGTH, randomesque=4), patterns(BANK, 300)).items:
        left = best.copy()
        for item in items:
            places.append(left.index(item))
            left.remove(item)
    assert max(places) == 3
    assert stats.chisquare(np.bincount(places)).pvalue > 0.001


def test_random_selection_is_even_and_repeats_no_item():
    design = replace(FIXED_LENGTH, selection="random")
    assert stats.chisquare(simulate(BANK, design, 0, examinees=5_000).exposure).pvalue > 0.001
    items = replay(BANK, replace(design, min_items=60, max_items=60), patterns(BANK, 20)).items
    assert (np.sort(items) == np.arange(60)).all()


@pytest.mark.parametrize("options", [{}, {"selection": "estimate", "content": "area"}])
def test_sympson_hetter_holds_exposure_to_the_target(options):
    design = replace(FIXED_LENGTH, max_exposure=0.3, **options)
    control = exposure_control(BANK, design, Normal())
    rates = simulate(
        BANK, design, Normal(), examinees=40_000, admission=control.admission
    ).exposure_rates
    assert control.met
    assert rates.max() == pytest.approx(0.3, abs=0.013)
    assert rates.sum() == pytest.approx(10)


def test_a_target_that_content_balancing_defeats_is_not_met():
    shares = {"A": 1, "B": 1, "C": 8}
    design = replace(FIXED_LENGTH, max_exposure=0.3, content="area", content_shares=shares)
    control = exposure_control(BANK, design, Normal())
    assert not control.met
    assert control.highest_rate >= 0.8


@pytest.mark.parametrize(("shortest", "message"), [(10, "at least 10"), (1, "average")])
def test_an_impossible_target_is_refused(shortest, message):
    design = replace(FIXED_LENGTH, min_items=shortest, max_exposure=0.1)
    with pytest.raises(InputError, match=f"impossible.*{message}"):
        exposure_control(BANK, design, Normal())
