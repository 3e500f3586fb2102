import mpmath
import numpy as np
import pytest

from irtproof import Bank, Discrete, GradedItem, InputError, LogisticItem, Normal
from irtproof.precise import route
from irtproof.precise.arithmetic import UnconfirmedError, mpfr
from irtproof.precise.roots import bisect
from support import hard_case_bank, reference

HARD = reference("hard_cases.json")


def rasch(*b, a=1):
    return Bank([LogisticItem(id=f"i{j}", D=1, a=a, b=x) for j, x in enumerate(b)])


def test_bisection_goes_on_past_100_steps_and_checks_its_bracket():
    with mpfr(400) as on:
        zero, one = on.number(0), on.number(1)
        low, high = bisect(lambda x: 1 if 3 * x > 1 else -1, zero, one, 300)
        assert 3 * low <= 1 < 3 * high
        assert high - low <= 2.0**-300
        with pytest.raises(UnconfirmedError, match="no change of sign"):
            bisect(lambda x: x + 1, zero, one, 50)


def test_hard_ml_cases_give_the_global_maximum(assert_digits):
    for case in HARD["ml"]:
        bank, best = hard_case_bank(case["items"]), case["modes"][0]["theta"]
        theta, _, at_end = route.estimate(bank, [case["x"]], theta_range=case["range"])
        assert_digits(theta, [best])
        assert at_end[0] == (float(best) in case["range"])


def test_identical_rasch_items_have_closed_forms(assert_digits):
    bank, responses = rasch(0, 0, 0, 0), [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, -1, 1]]
    with mpmath.workdps(50):
        theta, error, at_end = route.estimate(bank, responses)
        assert_digits(theta, [-mpmath.log(3), 0, 6])
        assert_digits(error[:2], [2 / mpmath.sqrt(3), 1])
        assert at_end.tolist() == [False, False, True]
        # Warm's estimate adds half an answer to each side.
        theta, _, at_end = route.estimate(bank, responses, method="wle")
        assert_digits(theta, [mpmath.log(3) - mpmath.log(7), 0, mpmath.log(7)])
        assert not at_end.any()


def test_of_equal_maxima_the_highest_is_taken():
    items = [LogisticItem(id=str(b), D=1, a=3, b=b, c="0.2", d="0.8") for b in (-1, 1)]
    for method in ("ml", "wle"):
        assert route.estimate(Bank(items), [[0, 1]], method=method, digits=15)[0][0] > 1


def test_maxima_that_differ_only_far_down_are_told_apart():
    items = [LogisticItem(id=str(b), D=1, a=20, b=b, c="0.2", d="0.8") for b in ("-0.9", "1")]
    assert route.estimate(Bank(items), [[0, 1]], digits=10)[0][0] == -6


def test_no_answers():
    nothing, prior = [[-1]], Normal(1, 2)
    assert [x[0] for x in route.estimate(rasch(0), nothing)] == [6, mpmath.inf, True]
    for method in ("map", "eap"):
        theta, error, _ = route.estimate(rasch(0), nothing, method=method, prior=prior, digits=17)
        assert (float(theta[0]), float(error[0])) == (1, 2)


def test_map_and_eap_against_mpmath(assert_digits):
    bank, prior = Bank([GradedItem(id="g", D=1, a=2, b=[-1, 1])]), Normal("0.5", 2)

    def posterior(x):
        middle = 1 / (1 + mpmath.exp(-2 * (x + 1))) - 1 / (1 + mpmath.exp(-2 * (x - 1)))
        return middle * mpmath.npdf(x, 0.5, 2)

    with mpmath.workdps(30):
        mode = mpmath.findroot(lambda x: mpmath.diff(posterior, x), 0.1)
        pieces = [-30, -8, -3, 0, 3, 8, 30]
        m = [mpmath.quad(lambda x, k=k: x**k * posterior(x), pieces) for k in range(3)]
        mean, sd = m[1] / m[0], mpmath.sqrt(m[2] / m[0] - (m[1] / m[0]) ** 2)
    assert_digits(route.estimate(bank, [[1]], method="map", prior=prior)[0], [mode], 25)
    assert_digits(route.estimate(bank, [[1]], method="eap", prior=prior)[:2], [mean, sd], 25)
    table = route.summed_score_eap(bank, prior=prior)
    assert_digits([column[1] for column in table], [mean, sd, m[0]], 25)


def test_eap_far_out_in_the_prior(assert_digits):
    # So far below b the likelihood is exp(aθ), which shifts a standard normal by a.
    estimate = route.estimate(rasch(60, a=25), [[1]], method="eap", digits=15)
    assert_digits(estimate[:2], [25, 1], 15)


def test_eap_is_zero_by_symmetry_and_takes_nodes():
    assert route.summed_score_eap(rasch(-1, 1), digits=12)[0][1] == 0
    theta, sd, _ = route.estimate(rasch(0), [[1]], method="eap", prior=Discrete([-1, 1], [3, 3]))
    assert np.array([theta[0], sd[0]], float) == pytest.approx([np.tanh(0.5), 1 / np.cosh(0.5)])
    assert route.estimate(rasch(0), [[1]], method="eap", prior=Discrete(["0.3"], [1]))[1][0] == 0
    with pytest.raises(InputError, match="normal prior"):
        route.estimate(rasch(0), [[1]], method="map", prior=Discrete([0], [1]))


def test_a_tiny_posterior_sd_is_not_taken_for_zero(assert_digits):
    bank, prior = rasch(*[0] * 20, a=10), Discrete([-1, 1], [1, 1])
    _, sd, _ = route.estimate(bank, [[1] * 20], method="eap", prior=prior, digits=10)
    assert_digits(sd, [mpmath.sech(100)], 10)
