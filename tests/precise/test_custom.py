"""Users' models on the precise route, against built-in families and closed forms."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from sympy import Piecewise, erf, exp, sqrt

import irtproof
from irtproof import SPRT, Bank, InputError, LogisticItem
from irtproof.compare.curves import QUANTITIES, patterns
from irtproof.precise import route, sequential
from irtproof.precise.accuracy import accuracy
from irtproof.precise.arithmetic import UnconfirmedError
from irtproof.precise.enclosures import Enclosures
from irtproof.precise.interval import unreliability_intervals
from irtproof.precise.sensitivity import tolerance_scale
from irtproof_derivations.definition import as_data
from irtproof_numeric.data.custom import CustomItem, Definition
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import STANDARD_NORMAL
from irtproof_numeric.data.rules import RULES
from support import REFERENCE, decimals, reference

theta, a, b, c, xi = sympy.symbols("theta a b c xi", real=True)
z = a * (theta - b)
LOGISTIC, OGIVE, CLOGLOG = 1 / (1 + exp(-z)), (1 + erf(z / sqrt(2))) / 2, 1 - exp(-exp(z))
THREE_PL = c + (1 - c) * LOGISTIC


def item(P, id="q", **values):
    """Without `custom_model`, so that none of its refusals comes first."""
    variables = [theta, *(sympy.Symbol(name, real=True) for name in values)]
    trees = tuple(as_data(P_k, variables) for P_k in (P if isinstance(P, list) else [1 - P, P]))
    definition = Definition("mine", tuple(values), trees, "")
    return CustomItem(id=id, definition=definition, values=tuple(values.values()), direction=1)


def assert_close(values, truths, digits):
    with mpmath.workdps(digits + 10):
        for value, truth in zip(np.ravel(values), np.ravel(truths), strict=True):
            assert value == truth or abs(value - truth) <= abs(truth) * mpmath.mpf(10) ** -digits


ROWS = [("1.2", "-0.5", "0.2"), ("0.7", "0.25", "0"), ("2.1", "1", "0.1"), ("1.5", "0", "0")]
BUILT_IN = Bank([LogisticItem(id=x, D=1, a=x, b=y, c=g) for x, y, g in ROWS])
MIXED = Bank([*(item(THREE_PL, x, a=x, b=y, c=g) for x, y, g in ROWS[:3]), BUILT_IN.items[3]])


@pytest.mark.parametrize("name", QUANTITIES)
def test_the_users_3pl_has_the_built_in_quantities_to_40_digits(name):
    points = [-300, -20, Decimal("0.25"), 1, 45, 300]
    extra = {
        "kl_information": {"other": [-299, -20, 2, Fraction(10**30 + 1, 10**30), 46, 301]},
        "log_likelihood": {"responses": patterns(MIXED)},
    }.get(name, {})
    mine, theirs = (
        getattr(route, name)(bank, theta=points, digits=40, **extra) for bank in (MIXED, BUILT_IN)
    )
    assert_close(mine, theirs, 40)


@pytest.mark.parametrize(
    "name", ["probabilities", "first_derivative", "information", "score_tails"]
)
def test_the_tolerance_scale_is_the_built_in_one(name):
    mine, theirs = (tolerance_scale(name, bank, [-20, 0.3, 20]) for bank in (MIXED, BUILT_IN))
    # The item with b = 1 has no term for it.
    assert np.all(np.array(mine) <= np.array(theirs) * 1.001)
    assert np.all(np.array(mine) >= np.array(theirs) / 2)


@pytest.mark.parametrize("method", ["ml", "wle", "map", "eap"])
def test_the_users_3pl_has_the_built_in_estimates(method):
    mine, theirs = (
        route.estimate(bank, patterns(bank)[1:3], method=method, digits=20)
        for bank in (MIXED, BUILT_IN)
    )
    assert_close(mine[:2], theirs[:2], 20)
    assert list(mine[2]) == list(theirs[2])


@pytest.mark.parametrize(
    "cuts",
    [{"cuts": [0.5]}, {"cut_scores": [2]}, {"cuts": [-1], "cut_scores": [1]}, {"cuts": [-1, 2]}],
)
def test_the_interval_is_the_built_in_one_but_not_certified(cuts):
    mine, theirs = (
        unreliability_intervals(bank, certainty=Decimal("0.55"), digits=25, **cuts)
        for bank in (MIXED, BUILT_IN)
    )
    for one, other in zip(mine.intervals, theirs.intervals, strict=True):
        assert_close(list(vars(one).values()), list(vars(other).values()), 25)
    assert_close(mine.category_consistency, theirs.category_consistency, 25)
    assert "theta_lower" in mine.uncertified
    assert ("cut" in mine.uncertified) == ("cuts" not in cuts)
    assert not theirs.uncertified


def test_a_curve_that_falls_again_has_no_interval_whatever_its_item_says():
    wavy = item(LOGISTIC.subs(theta, theta + 3 * sympy.sin(2 * theta)), a=2, b=0)
    with pytest.raises(UnconfirmedError, match="does not rise"):
        unreliability_intervals(Bank([wavy]), cuts=[0.2], certainty=0.9, digits=10)


@pytest.mark.parametrize("rule", RULES.values())
def test_every_rule_replays_as_with_the_built_in_items(rule):
    design = Design(rule=rule(cut=0.2, delta=0.5, alpha=0.3, beta=0.2), min_items=1, max_items=4)
    mine, theirs = (
        sequential.replay(bank, design, patterns(bank)[1:3], digits=10)
        for bank in (MIXED, BUILT_IN)
    )
    for one, other in zip(mine, theirs, strict=True):
        assert (one.decision, one.items, one.forced) == (other.decision, other.items, other.forced)


def test_every_path_gives_the_built_in_figures():
    design = Design(rule=SPRT(cut=0.2, delta=0.5, alpha=0.3, beta=0.2), min_items=1, max_items=4)
    mine, theirs = (
        sequential.classification(bank, design, STANDARD_NORMAL, 0.8, digits=10)
        for bank in (MIXED, BUILT_IN)
    )
    for name in ("accuracy", "mean_length", "effective_cut", "theta_lower", "theta_upper"):
        assert_close(getattr(mine, name), getattr(theirs, name), 10)


def test_the_positive_exponent_design_has_its_reference_figures():
    expected = reference("designs.json")["exponent"]
    rows = [line.split(",") for line in (REFERENCE / "exponent.csv").read_text().split()[1:]]
    bank = Bank([item(LOGISTIC**xi, row[0], a=row[3], b=row[4], xi=row[5]) for row in rows])
    cuts = {"cuts": [-0.5], "cut_scores": [5], "digits": 10}
    (interval,) = unreliability_intervals(bank, certainty=0.9, **cuts).intervals
    found = vars(accuracy(bank, **cuts)) | vars(interval)
    for name in found.keys() & expected.keys():
        assert float(np.ravel(found[name])[0]) == pytest.approx(expected[name], abs=1e-8), name
    assert len(found.keys() & expected.keys()) == 9


@pytest.mark.parametrize("x", [-60, -9, 0, 3, 15])
def test_the_tails_of_the_ogive_and_the_log_log_keep_their_digits(x):
    bank = Bank([item(OGIVE, "ogive", a=1, b=0), item(CLOGLOG, "log-log", a=1, b=0)])
    with mpmath.workdps(60):
        u, tails = mpmath.exp(x), [mpmath.ncdf(-x), mpmath.ncdf(x)]
        P = [tails, [mpmath.exp(-u), -mpmath.expm1(-u)]]
        information = [mpmath.npdf(x) ** 2 / tails[0] / tails[1], u * u / mpmath.expm1(u)]
    assert_close(route.probabilities(bank, [x], digits=40), P, 40)
    assert_close(route.information(bank, [x], digits=40), information, 40)


def test_the_ogives_far_tail_needs_no_more_bits_than_can_be_had():
    guessing, half = c + (1 - c) * OGIVE, OGIVE.subs(b, b + 1)
    bank = Bank(
        [item(guessing, a=1, b=0, c="0.2"), item([1 - OGIVE, OGIVE - half, half], "r", a=1, b=0)]
    )
    with mpmath.workdps(50):
        truths = [mpmath.ncdf(-900) * 4 / 5, mpmath.ncdf(-899) - mpmath.ncdf(-900)]
    assert_close(route.probabilities(bank, [900])[0].diagonal(), truths, 30)


def test_a_log_log_item_is_integrated_and_estimated_where_its_tail_underflows():
    bank = Bank([item(CLOGLOG, a=4, b=-1)])
    with mpmath.workdps(25):
        fails = mpmath.quad(
            lambda x: mpmath.npdf(x) * mpmath.exp(-mpmath.exp(4 * (x + 1))), np.linspace(-12, 2, 29)
        )
        assert_close(accuracy(bank, cuts=[-1], digits=15).pass_rate, 1 - fails, 15)
    assert list(route.estimate(bank, np.array([[0], [1]]), digits=15)[0]) == [-6, 6]
    with pytest.raises(UnconfirmedError, match=r"item q \(mine\) at θ = 20.*too small"):
        route.probabilities(bank, [20])


TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc")
SHAPES = [
    *(getattr(sympy, name)(z) for name in TRIGONOMETRIC),
    *(getattr(sympy, f"{name}h")(z) for name in TRIGONOMETRIC),
    *(getattr(sympy, f"a{name}")(z) for name in ("sin", "cos", "tan", "cot", "sinh", "tanh")),
    *(sympy.acosh(1 + z), sympy.erfc(z), sympy.log(z), z**z, sympy.pi**z, sympy.E * z**3),
    *(abs(z - 1) ** 3, sympy.Max(z**2, z**3), sympy.Min(z**2, z**3, 1), (z - 1) ** (a + 1)),
    Piecewise((z**2, z < 0), (z**3, z >= 1), (z**4, z <= 0.5), (z, True)),
]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_each_function_and_its_derivatives_are_sympys(shape):
    P, point = (5 + shape) / 10, {a: 2, b: sympy.Rational(1, 10), theta: sympy.Rational(3, 10)}
    bank = Bank([item(P, a=2, b="0.1")])
    for order, name in enumerate(["probabilities", "first_derivative", "second_derivative"]):
        truth = P.subs(a, 2).diff(theta, order).subs(point).evalf(40)._to_mpmath(140)
        assert_close(getattr(route, name)(bank, [Decimal("0.3")])[0, 0, 1], truth, 30)


def test_limits_are_found_for_heavy_tails_and_for_ratios_that_overflow():
    cauchy = item(c + (1 - c) * (sympy.atan(z) / sympy.pi + sympy.S.Half), a=1, b=0, c="0.25")
    shares = item([x / (1 + exp(z) + exp(2 * z)) for x in (1, exp(z), exp(2 * z))], "r", a=1, b=0)
    with pytest.raises(InputError, match=r"between 0\.25 and 3;"):
        unreliability_intervals(Bank([cauchy, shares]), cut_scores=[0.2], certainty=0.9)


@pytest.mark.parametrize(
    ("P", "logit"),
    [
        (1 - (1 - LOGISTIC) ** xi, lambda p: mpmath.log((1 - p) ** -0.4 - 1)),
        (CLOGLOG**xi, lambda p: mpmath.log(-mpmath.log(1 - p**0.4))),
        (exp(-exp(-z)) ** xi, lambda p: -mpmath.log(-0.4 * mpmath.log(p))),
        (1 / (1 + exp(-sympy.sinh(z))), lambda p: mpmath.asinh(mpmath.log(p / (1 - p)))),
    ],
)
def test_limits_are_found_where_an_enclosure_ends_at_zero_or_infinity(P, logit):
    bank = Bank([item(P, a=1, b=0, xi="2.5")])
    (found,) = unreliability_intervals(bank, cut_scores=[0.5], certainty="0.9", digits=15).intervals
    assert_close([found.theta_lower, found.theta_upper], [logit(0.1), logit(0.9)], 13)


def test_what_cannot_be_evaluated_is_refused_by_name():
    with pytest.raises(InputError, match="mine uses besselj"):
        route.probabilities(Bank([item(sympy.besselj(0, z) ** 2, a=1, b=0)]), [1])
    with pytest.raises(UnconfirmedError, match=r"θ = -1, where the definition is undefined"):
        route.probabilities(Bank([item(sqrt(z) / 9, a=1, b=0)]), [-1])
    with pytest.raises(UnconfirmedError, match="outside 0 to 1"):
        route.probabilities(Bank([item(z, a=1, b=0)]), [2])


def test_a_constant_is_not_taken_for_the_variable_at_that_position():
    first = item(LOGISTIC, a=3, b=5)
    trees = (("Add", Fraction(1), ("Mul", Fraction(-1), k)) for k in (Fraction(1), 1))
    halves = [
        replace(
            first,
            id=str(n),
            definition=replace(first.definition, probabilities=(P, P)),
            values=(0.5, 1),
        )
        for n, P in enumerate(("Mul", Fraction(1, 2), ("exp", tree)) for tree in trees)
    ]
    P = irtproof.probabilities(Bank(halves), 0, digits=10)[0, :, 0].astype(float)
    assert pytest.approx([0.5, np.exp(0.5) / 2]) == P


@settings(max_examples=200)
@given(*[decimals(-3, 3)] * 4)
def test_products_and_powers_enclose_the_exact_values(p, q, r, s):
    on = Enclosures(10)
    x, y = sorted(map(Fraction, (p, q))), sorted(map(Fraction, (r, s)))
    X, Y = ((on.number(low)[0], on.number(high)[1]) for low, high in (x, y))
    for u in (*x, sum(x) / 2):
        for name, other, exact in [
            *(("Mul", Y, u * v) for v in y),
            *(("Pow", on.number(Fraction(n)), u**n) for n in (2, 3)),
        ]:
            low, high = (
                Fraction(*map(int, e.as_integer_ratio())) for e in on.operations[name](X, other)
            )
            assert low <= exact <= high


@pytest.mark.parametrize("gamma", [1, 0.9])
@pytest.mark.parametrize("location", [-3.2, -3.9, -6])
def test_curtailment_looks_ahead_to_an_item_whose_tail_counts_as_0(gamma, location):
    """A wrong answer to the last item outweighs the rest, so no pass is certain before it."""
    bank = Bank([item(LOGISTIC, "q1", a=1, b=0), item(CLOGLOG, "q2", a=4, b=location)])
    rule = SPRT(cut=0, delta=0.4, alpha=0.01, beta=0.01)
    design = Design(rule=rule, min_items=1, max_items=2, selection="order", curtailment=gamma)
    (found,) = sequential.replay(bank, design, np.array([[1, 0]]), digits=10)
    assert (found.decision, len(found.items)) == ((0, 2) if gamma == 1 else (1, 1))
