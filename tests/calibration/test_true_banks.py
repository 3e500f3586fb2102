"""The draws of the true bank: their spread, their shrinkage, and what they refuse."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import Bank, GradedItem, InputError, LogisticItem, NominalItem, PartialCreditItem
from irtproof_numeric.calibration.draws import true_banks
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.standard_errors import ItemErrors, ParameterEstimate

SCREENER = irtproof.example_bank("screener")


def two_pl(count, seed=0):
    random = np.random.default_rng(seed)
    return irtproof.bank_from_arrays(
        a=random.lognormal(0.2, 0.25, count), b=random.normal(size=count), D=1
    )


def drawn(bank, *names, **options):
    """As [draw, item, parameter]."""
    banks = true_banks(bank, Calibration(**options))
    return np.array([[[float(x.columns[n]) for n in names] for x in each] for each in banks])


def with_errors(bank, correlations=None, shared=(), **errors):
    estimates = tuple(
        ParameterEstimate(name=n, standard_error=x, moves=((n, 1.0),), shared=n * (n in shared))
        for n, x in errors.items()
    )
    each = ItemErrors(estimates=estimates, correlations=correlations)
    return replace(bank, standard_errors=dict.fromkeys(bank.ids, each))


def marginal_covariance(bank):
    """The inverse of one person's information about every a and b, from all response patterns."""
    theta = np.linspace(-6, 6, 61)
    a, b = np.array([[float(item.a), float(item.b)] for item in bank]).T[:, :, None]
    p = 1 / (1 + np.exp(-a * (theta - b)))
    x = np.array(list(itertools.product([0, 1], repeat=len(bank))))[:, :, None]
    joint = np.where(x, p, 1 - p).prod(axis=1) * np.exp(-(theta**2) / 2)
    joint /= joint.sum()
    slopes = np.hstack([((x - p) * by * joint[:, None]).sum(axis=2) for by in (theta - b, -a)])
    return np.linalg.inv(slopes.T / joint.sum(axis=1) @ slopes)


def test_a_large_sample_gives_the_covariance_of_marginal_ml():
    bank, n = two_pl(10), 10**6
    values = drawn(bank, "a", "b", n=n, count=1_200).mT.reshape(1_200, -1)
    found, exact = np.cov(values.T) * n, marginal_covariance(bank)
    assert np.sqrt(found.diagonal() / exact.diagonal()) == pytest.approx(1, abs=0.1)
    for alike in np.eye(2).repeat(10, axis=1):  # the error that the items share
        assert np.sqrt(alike @ found @ alike / (alike @ exact @ alike)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("option", [{"anchored": True}, {"form_length": 10}])
def test_the_scale_is_surer_when_anchored_or_from_more_people(option):
    usual, surer = (
        drawn(two_pl(100), "b", n=2_000, count=50, **x).mean(axis=1).std() for x in ({}, option)
    )
    assert usual == pytest.approx(2_000**-0.5, rel=0.25)
    assert surer < usual / 2


def test_the_steepest_items_are_expected_to_be_flatter_even_when_taken_alone():
    pool = two_pl(100)
    slopes = np.array([float(item.a) for item in pool])
    steepest = [pool.ids[j] for j in np.argsort(slopes)[-10:]]
    table = {"id": pool.ids, "a": slopes, "b": [item.b for item in pool]}
    estimated = np.sort(slopes)[-10:].mean()
    for form in (
        irtproof.read_bank(pool, items=steepest),
        irtproof.read_bank(table, D=1, items=steepest),
    ):
        assert drawn(form, "a", n=250).mean() < 0.9 * estimated
        assert drawn(Bank(form.items), "a", n=250).mean() > 0.94 * estimated
    assert drawn(form, "a", n=250, shrinkage=False).mean() == pytest.approx(estimated, rel=0.04)


def test_draws_have_the_standard_errors_and_correlations_given():
    bank = with_errors(two_pl(8), ((1, -0.7), (-0.7, 1)), a=0.004, b=0.01)
    values = drawn(bank, "a", "b", standard_errors=True, count=500)
    assert values.std(axis=0).mean(axis=0) == pytest.approx([0.004, 0.01], rel=0.08)
    correlations = [np.corrcoef(item.T)[0, 1] for item in values.swapaxes(0, 1)]
    assert np.mean(correlations) == pytest.approx(-0.7, abs=0.07)


def test_a_shared_estimate_moves_every_item_alike():
    bank = irtproof.bank_from_arrays(a=1.2, b=[-1, 0, 0.5, 1], D=1)
    slopes = drawn(with_errors(bank, shared="a", a=0.05, b=0.1), "a", standard_errors=True)[..., 0]
    assert np.ptp(slopes, axis=1).max() < 1e-9
    assert slopes.std() == pytest.approx(0.05, rel=0.25)


def test_what_was_fixed_stays_exactly_so():
    b = [-1, -0.3, 0, 0.4, 1.2]
    rasch = irtproof.bank_from_arrays(b=b, model="rasch")
    guessing = irtproof.bank_from_arrays(a=[1, 1.2, 0.8, 1.5, 0.9], b=b, c="0.2", D=1.7)
    only_b = with_errors(two_pl(5), b=0.1)
    for bank, name, options in [
        (rasch, "a", {"n": 200}),
        (guessing, "c", {"n": 200}),
        (only_b, "a", {"standard_errors": True}),
    ]:
        for each in true_banks(bank, Calibration(count=20, **options)):
            assert [x.parameters[name] for x in each] == [x.parameters[name] for x in bank]
            assert all(x.b != y.b for x, y in zip(each, bank, strict=True))


slopes = st.floats(1e-3, 30) | st.floats(-30, -1e-3)
places = st.floats(-60, 60)


@st.composite
def items(draw, id):
    a, b = draw(slopes), draw(st.lists(places, min_size=1, max_size=4, unique=True))
    match draw(st.sampled_from("LLGP")):
        case "L":
            c, d = draw(st.sampled_from([0, 1e-12, 0.2, 0.69])), draw(st.sampled_from([0.7, 1]))
            return LogisticItem(id=id, D=1.7, a=a, b=b[0], c=c, d=d)
        case "G":
            return GradedItem(id=id, D=1, a=a, b=tuple(sorted(b, reverse=a < 0)))
    return PartialCreditItem(id=id, D=1, a=a, b=tuple(b))


@settings(max_examples=8)
@given(st.tuples(*map(items, "wxyz")), st.sampled_from([50, 1_000, 10**9]), st.booleans())
def test_every_draw_is_a_legal_item_of_the_same_kind(estimates, n, shrinkage):
    estimates = (*estimates, SCREENER.items[0])
    for each in true_banks(Bank(estimates), Calibration(n=n, count=20, shrinkage=shrinkage)):
        for item, estimate in zip(each, estimates, strict=True):
            assert (type(item), item.categories) == (type(estimate), estimate.categories)
            assert (item.a > 0) == (estimate.a > 0)


def test_the_seed_decides_the_draws():
    first, again, other = (
        true_banks(SCREENER, Calibration(n=300, count=20, seed=k)) for k in (1, 1, 2)
    )
    assert first == again != other


def test_posterior_draws_are_thinned_and_left_as_they_are():
    banks = [two_pl(3, seed) for seed in range(40)]
    assert true_banks(banks[0], Calibration(draws=banks, count=20)) == banks[::2]


@pytest.mark.parametrize(
    ("bank", "options", "message"),
    [
        (SCREENER, {}, "one source"),
        (SCREENER, {"n": 300, "standard_errors": True}, "one source"),
        (SCREENER, {"n": 10}, "calibration_n must be from 50"),
        (SCREENER, {"standard_errors": True}, "has no standard errors"),
        (SCREENER, {"draws": [SCREENER] * 5}, "at least 20 draws"),
        (SCREENER, {"draws": [SCREENER] * 20, "shrinkage": False}, "used as they are"),
        (Bank(SCREENER.items[:2]), {"n": 300}, "fewer than three items"),
        (with_errors(SCREENER, a=0.1, b2=0.1), {"standard_errors": True}, "q1 has .* a, b2 alone"),
        (Bank([NominalItem(id="n", a=(0, 1), c=(0, 1))]), {"n": 300}, "item n has the model NRM"),
        (Bank([LogisticItem(id="f", D=1, a=0, b=0)]), {"n": 300}, "item f has a slope of 0"),
    ],
)
def test_refusals_name_the_cause(bank, options, message):
    with pytest.raises(InputError, match=message):
        true_banks(bank, Calibration(**options))


def test_a_prior_on_c_is_taken_out_of_its_estimates():
    """Easy items' c sit at the prior's mode of 0.15, and the hard ones' show that it is too low."""
    b = np.linspace(-2, 1.5, 60)
    estimates = 0.15 + 0.1 / (1 + np.exp(1 - 2 * b))
    bank = irtproof.bank_from_arrays(a=1.3 + np.arange(60) % 3 / 10, b=b, c=estimates, D=1)
    assert estimates.max() < drawn(bank, "c", n=500, count=30).mean() < 0.35
