import math

import gmpy2
import mpmath
import pytest

from irtproof import Normal
from irtproof.precise.arithmetic import mpfr, to_mpf
from irtproof.precise.integrals import degree, integrate, plain_panel
from irtproof.precise.populations import distribution_of


@pytest.mark.parametrize("goal", [16, 100, 400])
def test_a_panel_is_exact_below_twice_its_degree_and_knows_the_terms_that_it_sees(goal):
    n = degree(goal)
    powers = [0, n - 2, n - 1, n, 2 * n - 1]
    with mpfr(goal + 24):
        panel = plain_panel(lambda x: [x**k for k in powers], goal, *map(gmpy2.mpfr, (-1, 3)))
        for k, value in zip(powers, panel.value, strict=True):
            assert abs(value * (k + 1) / (3 ** (k + 1) + (-1) ** k) - 1) < 2.0**-goal
        unit = plain_panel(lambda x: [x**k for k in powers], goal, *map(gmpy2.mpfr, (-1, 1)))
    assert [error > 2.0**-goal for error in unit.error[:4]] == [False, False, True, True]


@pytest.mark.parametrize("place", ["1e-9", "0.37", "0.999999999"])
def test_a_step_is_seen_even_just_inside_an_end(place):
    with mpfr(124):
        b, a = gmpy2.mpfr(place), 10**12
        (area,) = integrate(lambda x: [1 + gmpy2.tanh(a * (x - b))], map(gmpy2.mpfr, (0, 1)), 100)
        assert abs(area - 2 * (1 - b)) < 2.0**-100 * area + 2.0**-120


@pytest.mark.parametrize("far", [6, 13, -27, 50])
def test_a_second_peak_in_a_wide_panel_is_found(far, assert_digits):
    """exp(−(θ − m)²/2s²) has the mean exp(−m²/2(1 + s²)) s/√(1 + s²), and here s = 1/4."""
    with mpfr(124):
        (found,) = distribution_of(Normal(0, 1)).expectation(
            lambda x: [gmpy2.exp(-8 * (x - far) ** 2) + gmpy2.exp(-(8 * far**2 + 17 * x * x) / 17)],
            100,
            -math.inf,
            math.inf,
        )
    with mpmath.workdps(40):
        peak = mpmath.exp(mpmath.mpf(-8 * far**2) / 17)
        assert_digits([to_mpf(found)], [peak * (1 / mpmath.sqrt(17) + 1 / mpmath.sqrt(3))], 28)
