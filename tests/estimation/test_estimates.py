"""The estimators against dense grids, closed forms and one another's definitions."""

import math
from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtproof import Bank, Discrete, GradedItem, InputError, LogisticItem, Normal, PartialCreditItem
from irtproof_derivations import route as generated
from irtproof_numeric import route
from irtproof_numeric.estimation.likelihood import PIECE
from irtproof_numeric.estimation.patterns import gather, greatest_curvature
from irtproof_numeric.models.dispatch import pack
from support import banks

METHODS = ["ml", "wle", "map", "eap"]
GRID = np.linspace(-6, 6, 2401)
PRIOR = Normal(0.3, 1.2)


def estimate(bank, responses, method, *, theta_range=(-6, 6), prior=PRIOR):
    return route.estimate(bank, responses, method=method, theta_range=theta_range, prior=prior)


def logistic(*rows):
    items = [dict(zip("abcd", row, strict=False)) for row in rows]
    return Bank([LogisticItem(id=f"i{j}", D=1, **item) for j, item in enumerate(items)])


def random_patterns(bank, count, seed=0):
    """With responses missing, though never the first."""
    patterns = np.random.default_rng(seed).integers(-1, bank.categories, size=(count, len(bank)))
    patterns[:, 0] = abs(patterns[:, 0])
    return patterns


def rugged_bank(seed):
    """Steep items with both asymptotes, whose likelihoods have many modes."""
    rng = np.random.default_rng(seed)
    rows = [
        (rng.choice([-1, 1]) * rng.uniform(1, 25), rng.uniform(-5, 5), 0.2, 0.9) for _ in range(9)
    ]
    return Bank([*logistic(*rows), PartialCreditItem(id="p", D=1, a=0.3, b=[1, -1])])


def log_prior(theta):
    return -(((theta - PRIOR.mean) / PRIOR.sd) ** 2) / 2


def weighted_slope(bank, pattern, theta):
    """ℓ' + J/(2I) from the generated route."""
    p, first, second = (
        f(bank, theta)
        for f in (generated.probabilities, generated.first_derivative, generated.second_derivative)
    )
    (answered,) = np.nonzero(pattern >= 0)
    score = (first / np.where(p > 0, p, 1))[:, answered]
    information, skew = ((score * x[:, answered]).sum(axis=(1, 2)) for x in (first, second))
    return score[:, range(len(answered)), pattern[answered]].sum(axis=1) + skew / (2 * information)


def assert_global_maxima(bank, patterns):
    on_grid = generated.log_likelihood(bank, patterns, GRID)
    for method, weight in (("ml", 0), ("map", 1)):
        theta = estimate(bank, patterns, method)[0]
        found = generated.log_likelihood(bank, patterns, theta).diagonal()
        highest = (on_grid + weight * log_prior(GRID)).max(axis=1)
        assert (found + weight * log_prior(theta) >= highest - 1e-12).all()


def assert_highest_roots(bank, patterns):
    for pattern, theta, _, at_end in zip(patterns, *estimate(bank, patterns, "wle"), strict=True):
        slope = weighted_slope(bank, pattern, GRID)
        heights = np.cumsum([0, *(slope[1:] + slope[:-1])]) * (GRID[1] - GRID[0]) / 2
        assert np.interp(theta, GRID, heights) > heights.max() - 2e-3
        assert at_end or abs(weighted_slope(bank, pattern, np.array([theta]))[0]) < 1e-11


@settings(max_examples=15)
@given(banks())
def test_maxima_in_mixed_banks(bank):
    assert_global_maxima(bank, random_patterns(bank, 8))
    assert_highest_roots(bank, random_patterns(bank, 2))


@pytest.mark.parametrize("seed", range(3))
def test_maxima_among_many_modes(seed):
    bank = rugged_bank(seed)
    assert_global_maxima(bank, random_patterns(bank, 200, seed))
    assert_highest_roots(bank, random_patterns(bank, 10, seed))


@given(banks(), st.integers(0, 2000), st.integers(1, 400))
def test_curvature_bound_holds(bank, start, length):
    pattern, theta = random_patterns(bank, 1)[0], GRID[start : start + length + 1]
    (answered,) = np.nonzero(pattern >= 0)
    observed = generated.observed_information(bank, theta)[:, answered, pattern[answered]]
    gathered = gather(pack(bank), np.arange(len(bank)), pattern, 0.0, 0.0)
    bound = greatest_curvature(pack(bank), gathered, theta[0], theta[-1])
    assert bound >= -observed.sum(axis=1).min() - 1e-13


def test_a_mode_narrower_than_any_grid():
    bank = logistic((1e6, 1.2345, 0.2), (1e6, 1.23452, 0, 0.8), (1, -1, 0.2, 0.9), (1, 2, 0.2, 0.9))
    theta = estimate(bank, [[1, 0, 1, 1]], "ml")[0]
    assert 1.2345 < theta[0] < 1.23452


def test_the_highest_of_equal_modes():
    bank = logistic((3, 2, 0.2, 0.8), (3, -2, 0.2, 0.8), (1, 0), (1, 0))
    mirrored = logistic((8, 1, 0.1, 0.9), (8, -1, 0.1, 0.9), (1, 0), (1, 0))
    for method in ("ml", "wle"):
        assert estimate(mirrored, [[1, 0, 1, 0]], method)[0] > 1
        assert estimate(logistic((0, 0)), [[1]], method)[0] == 6
    assert estimate(bank, [[1, 0, -1, -1]], "ml")[0] == 6


def test_extreme_patterns_end_the_range_even_where_the_likelihood_is_level():
    bank = logistic((300, 0, 0.2), (200, 1, 0.2))
    theta, _, at_end = estimate(bank, [[0, 0], [1, 1]], "ml", theta_range=(-1000, 1000))
    assert list(theta) == [-1000, 1000]
    assert at_end.all()


def test_closed_forms_for_identical_rasch_items():
    bank, scores = logistic(*[(1, 0)] * 10), np.arange(1, 10)
    patterns = np.arange(10) < scores[:, None]
    theta, error, _ = estimate(bank, patterns, "ml")
    assert theta == pytest.approx(np.log(scores / (10 - scores)), abs=1e-15)
    assert error == pytest.approx(np.sqrt(10 / (scores * (10 - scores))), rel=1e-15)
    warm = np.log((scores + 0.5) / (10.5 - scores))
    assert estimate(bank, patterns, "wle")[0] == pytest.approx(warm, abs=1e-14)


@pytest.mark.parametrize(
    "bank",
    [rugged_bank(0), logistic(*[(3, 30)] * 12), logistic(*[(2, 0.1, 0.2)] * 80)],
    ids=["rugged", "far from the prior", "long"],
)
def test_eap_against_a_dense_rule(bank):
    patterns = np.vstack([random_patterns(bank, 4), np.ones(len(bank), int)])
    theta = np.linspace(-15, 45, 4001)
    log_weights = generated.log_likelihood(bank, patterns, theta) + log_prior(theta)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    mean = weights @ theta / weights.sum(axis=1)
    variance = (weights * (theta - mean[:, None]) ** 2).sum(axis=1) / weights.sum(axis=1)
    found = estimate(bank, patterns, "eap")
    assert found[0] == pytest.approx(mean, abs=1e-12)
    assert found[1] == pytest.approx(np.sqrt(variance), rel=1e-12)


@pytest.mark.parametrize("prior", [PRIOR, Discrete((-1, 0.5, 2, 3), (1, 2, 1, 0))], ids=str)
def test_summed_scores_are_sufficient_with_equal_slopes(prior):
    bank = Bank([*logistic((2, -1), (2, 0.5)), PartialCreditItem(id="p", D=1, a=2, b=[1, 0])])
    patterns = np.array(list(product(*map(range, bank.categories))))
    mean, sd, probability = route.summed_score_eap(bank, prior=prior)
    by_pattern = estimate(bank, patterns, "eap", prior=prior)
    assert mean[patterns.sum(axis=1)] == pytest.approx(by_pattern[0], abs=1e-14)
    assert sd[patterns.sum(axis=1)] == pytest.approx(by_pattern[1], abs=1e-14)
    assert probability.sum() == pytest.approx(1, abs=1e-14)
    assert probability @ mean == pytest.approx(0.3 if prior is PRIOR else 0.5, abs=1e-14)


def test_a_score_too_rare_for_float64_has_no_estimate():
    mean, sd, probability = route.summed_score_eap(logistic((10, 200)), prior=Normal())
    assert [mean[0], sd[0], probability[0]] == pytest.approx([0, 1, 1], abs=1e-14)
    assert np.isnan([mean[1], sd[1]]).all()
    assert probability[1] < 2.3e-308


@pytest.mark.parametrize("method", METHODS)
def test_no_responses(method):
    bank = Bank([*logistic((1, 0)), GradedItem(id="g", D=1, a=1, b=[0, 1])])
    theta, error, at_end = estimate(bank, [[-1, -1]], method)
    expected = [0.3, 1.2] if method in ("map", "eap") else [math.nan] * 2
    assert [*theta, *error] == pytest.approx(expected, abs=1e-14, nan_ok=True)
    assert not at_end[0]
    assert [len(x) for x in estimate(bank, np.empty((0, 2), int), method)] == [0, 0, 0]


@pytest.mark.parametrize("method", METHODS)
def test_many_patterns_give_what_few_do(method, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    bank = rugged_bank(1)
    patterns = random_patterns(bank, 4000)
    many, few = estimate(bank, patterns, method), estimate(bank, patterns[::-399], method)
    assert np.array(many)[:, ::-399] == pytest.approx(np.array(few), rel=1e-12)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("mle", {}, "one of ml, wle"),
        ("map", {"prior": Discrete((0,), (1,))}, "normal prior"),
        ("wle", {"theta_range": (-1e6, 1e6)}, "narrow it"),
        ("eap", {"prior": Normal(0, 1e6)}, "narrower prior"),
    ],
)
def test_refusals(method, options, message):
    with pytest.raises(InputError, match=message):
        estimate(logistic((1, 0)), [[1]], method, **options)


def test_wle_where_the_information_underflows():
    assert list(estimate(logistic((200, -10)), [[0], [1]], "wle")[0]) == [-6, -6]
    # A mode at each item, with a valley between them; the steeper item's is the higher.
    for slopes, mode in (((300, 200), -5 + math.log(3) / 300), ((200, 300), 5 - math.log(3) / 300)):
        bank = logistic(*zip(slopes, (-5, 5), strict=True))
        assert estimate(bank, [[1, 0]], "wle")[0] == pytest.approx(mode, abs=1e-14)


def test_a_prior_narrower_than_the_spacing_of_floats():
    theta, error, _ = estimate(logistic((1, 0)), [[1]], "eap", prior=Normal(1, 1e-20))
    assert [*theta, *error] == pytest.approx([1, 1e-20], rel=1e-14, abs=0)


@pytest.mark.parametrize("piece", [PIECE, 2**11], ids=["one table", "in pieces"])
@pytest.mark.parametrize("seed", range(3))
def test_eap_leaves_out_no_mode(seed, piece, monkeypatch):
    monkeypatch.setattr("irtproof_numeric.estimation.eap.PIECE", piece)
    rng = np.random.default_rng(seed)
    rows = [
        (rng.choice([-1, 1]) * rng.uniform(1, 6), rng.uniform(-7, 7), 1e-4, 1) for _ in range(60)
    ]
    bank, theta = logistic(*rows), np.linspace(-25, 25, 5001)
    patterns = random_patterns(bank, 40, seed)
    logs = generated.log_likelihood(bank, patterns, theta) + log_prior(theta)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights @ theta
    sd = np.sqrt((weights * (theta - mean[:, None]) ** 2).sum(axis=1))
    np.testing.assert_allclose(estimate(bank, patterns, "eap")[:2], [mean, sd], rtol=0, atol=1e-12)


def test_a_far_point_mass_of_no_weight_still_sets_the_posterior_sd():
    """With one point all but certain, the SD is the other's distance times the root of its odds."""
    nodes, weights = np.linspace(0, 5, 41), [1, *[1e-200] * 39, 1e-60]
    _, sd, _ = estimate(logistic((1, 0)), [[1]], "eap", prior=Discrete(nodes, weights))
    odds = 1e-60 * 2 / (1 + math.exp(-5))
    assert sd[0] == pytest.approx(5 * math.sqrt(odds), rel=1e-12, abs=0)
