"""Item and test curves against the precise route, under the tolerance rule."""

import math

import mpmath
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtproof import Bank, GradedItem, LogisticItem, NominalItem, PartialCreditItem
from irtproof.compare.tolerance import UNITS, error_in_units
from irtproof.precise import route as precise
from irtproof.precise.sensitivity import tolerance_scale
from irtproof_numeric import route
from irtproof_numeric.jit.simd_math import exp, log
from irtproof_numeric.models.dispatch import category_terms, log_probability, log_ratio, pack
from irtproof_numeric.scores import summed_distribution
from support import banks

QUANTITIES = [
    "probabilities",
    "log_probabilities",
    "first_derivative",
    "second_derivative",
    "observed_information",
    "information",
    "total_information",
    "standard_error",
    "expected_score",
    "score_distribution",
]
AWKWARD = [
    LogisticItem(id="2pl", D=1, a=1, b=0),
    LogisticItem(id="falling", D=1.702, a=-0.6, b=0.5, c=0.2, d=0.9),
    LogisticItem(id="faint", D=1, a=1, b=0, c=1e-200, d=1 - 2**-40),
    GradedItem(id="close", D=1, a=1, b=[-1, 0.3, 0.3 + 1e-12]),
    GradedItem(id="reversed", D=1, a=-1, b=[40, -40]),
    PartialCreditItem(id="far-step", D=1, a=0.5, b=[-900.1, 0.1, -0.2]),
    NominalItem(id="near-tie", a=[0, 1, 1 + 1e-9], c=[0, 2, -1]),
]


def assert_agree(quantity, bank, theta, other=None):
    arguments = (bank, theta) if other is None else (bank, theta, other)
    found = getattr(route, quantity)(*arguments)
    truth = getattr(precise, quantity)(*arguments, digits=20)
    scale = tolerance_scale(quantity, bank, theta, other=other)
    assert found.shape == truth.shape
    for value, true, size in zip(found.ravel(), truth.ravel(), scale.ravel(), strict=True):
        assert value == float(true) or error_in_units(value, true, size) <= UNITS, quantity


def long_bank(family, size):
    rng = np.random.default_rng(size)
    items = []
    for j in range(size):
        a, b = rng.uniform(0.5, 2), np.sort(rng.normal(size=3))
        shape = {"b": b[1], "c": 0.2, "d": 0.95} if family is LogisticItem else {"b": b}
        items.append(family(id=f"i{j}", D=1.702, a=a, **shape))
    return Bank(items)


@pytest.mark.parametrize("item", AWKWARD, ids=lambda item: item.id)
def test_far_into_the_tails(item):
    for quantity in QUANTITIES:
        assert_agree(quantity, Bank([item]), [0.0, 0.3, -37.0, 690.0, -730.0, 1300.0])


@pytest.mark.parametrize("item", AWKWARD, ids=lambda item: item.id)
def test_kl_information_from_near_to_far(item):
    theta, other = [0.0, 0.0, -50.0, 1.0, -700.0], [1e-9, 0.4, -45.0, -800.0, 700.0]
    assert_agree("kl_information", Bank([item]), theta, other)


@settings(max_examples=15)
@given(banks(), st.floats(-8, 8).map(lambda x: round(x, 3)))
def test_mixed_banks(bank, theta):
    for quantity in QUANTITIES:
        assert_agree(quantity, bank, [theta])
    assert_agree("kl_information", bank, [theta], [0.25])


def test_close_ratios_keep_their_relative_precision():
    bank, ends = Bank(AWKWARD), [0.0, 1e-12]
    logs = precise.log_probabilities(bank, ends, digits=50)
    for j, count in enumerate(bank.categories):
        truth = [float(logs[1, j, k] - logs[0, j, k]) for k in range(count)]
        found = [log_ratio(pack(bank), j, k, *ends) for k in range(count)]
        assert found == pytest.approx(truth, rel=0, abs=1e-14 * max(map(abs, truth)))


def test_elementary_functions_to_the_last_place():
    both = numba.njit(lambda x: (exp(x), log(abs(x))))
    rng = np.random.default_rng(0)
    points = [
        *rng.uniform(-750, 1, 500),
        *rng.uniform(-2, 0, 500),
        *-(10 ** rng.uniform(-320, 9, 500)),
    ]
    with mpmath.workprec(100):
        for x in points:
            for found, truth in zip(both(x), [mpmath.exp(x), mpmath.log(abs(x))], strict=True):
                assert abs(found - truth) <= 1.1 * math.ulp(float(truth))
    assert both(-math.inf)[0] == 0


@pytest.mark.parametrize("family", [LogisticItem, GradedItem, PartialCreditItem])
@pytest.mark.parametrize("size", [3, 9, 37])
def test_every_loop_order_gives_the_same_numbers(family, size):
    bank, theta = long_bank(family, size), np.linspace(-9, 9, 131)
    p, information = route.probabilities(bank, theta), route.information(bank, theta)
    logs = route.log_probabilities(bank, theta)
    for t, j in np.ndindex(information.shape):
        one = [category_terms(pack(bank), j, k, theta[t])[0] for k in range(p.shape[2])]
        assert one == pytest.approx(p[t, j], rel=5e-16, abs=0)
        assert route.information(bank, theta[t : t + 1])[0, j] == information[t, j]
        assert log_probability(pack(bank), j, 1, theta[t]) == logs[t, j, 1]


@pytest.mark.parametrize("quantity", ["probabilities", "information", "score_distribution"])
def test_threads_and_batches_change_nothing(quantity, monkeypatch):
    bank, theta = long_bank(LogisticItem, 203), np.random.default_rng(0).normal(size=3001)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    together = getattr(route, quantity)(bank, theta)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    assert np.array_equal(together, getattr(route, quantity)(bank, theta))
    assert np.allclose(
        together[-1], getattr(route, quantity)(bank, theta[-1:]), rtol=0, atol=1e-307
    )


@pytest.mark.parametrize(("items", "categories"), [(1, 2), (17, 2), (30, 5), (3, 101)])
def test_recursion_is_the_product_of_polynomials(items, categories):
    p = np.random.default_rng(0).dirichlet(np.ones(categories), size=(11, items))
    for found, row in zip(summed_distribution(p), p, strict=True):
        product = np.ones(1)
        for item in row:
            product = np.convolve(product, item)
        assert found == pytest.approx(product, rel=1e-14, abs=0)


def test_limits_of_the_score_distribution():
    bank = Bank(AWKWARD[:2] + AWKWARD[3:])
    low, high = route.score_distribution(bank, [-1e100, 1e100])
    assert low == pytest.approx(np.eye(13)[2] * 0.1 + np.eye(13)[3] * 0.9)
    assert high == pytest.approx(np.eye(13)[9] * 0.8 + np.eye(13)[10] * 0.2)


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_no_theta(quantity):
    assert len(getattr(route, quantity)(Bank(AWKWARD), [])) == 0
