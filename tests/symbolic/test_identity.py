"""`check_identity` never calls a false identity proved, nor a true one different."""

import mpmath
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st
from sympy import Abs, Float, I, Piecewise, Rational, cos, cosh, exp, log, sin, sinh, sqrt

from irtproof import InputError, check_identity
from irtproof_derivations.proof.enclosure import enclose

x, y, theta, D, a, b, c = sympy.symbols("x y theta D a b c")
u, v = sympy.symbols("u v", positive=True)
X, Y = sympy.symbols("x y", real=True)
n = sympy.Symbol("n", integer=True)
z = D * a * (theta - b)
L = 1 / (1 + exp(-z))
P = c + (1 - c) * L
ZERO = cosh(x) ** 2 - sinh(x) ** 2 - 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (log(1 - L), log(L) - z),
        (log((P - c) / (1 - P)), z),
        (log(P - c) - log(1 - P), z),
        (cosh(z) ** 2 - sinh(z) ** 2, 1),
        (sin(x) ** 2 + cos(x) ** 2, 1),
        (log(u * x), log(u) + log(x)),
        ((x**2 - 1) / (x - 1), x + 1),
        (Piecewise((L, z > 0), (exp(z) / (1 + exp(z)), True)), L),
        (sympy.Limit(sin(u * x) / x, x, 0), u),
        (sympy.erfc(x), 1 - sympy.erf(x)),
        (log(u, 2, evaluate=False), log(u) / log(2)),
        (Float("0.1", 40) * x, x / 10),
        (Float("1e-400") * x, x / 10**400),
        (Abs(x), sympy.Symbol("x", positive=True)),
    ],
)
def test_true_identities_are_proved(left, right):
    assert check_identity(left, right).verdict == "proved"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Float("1.00000000000000000001", 30) * x, x),
        (Float("1e-400") * x, 0),
        (1.0000000000000002 * x, x),
        (exp(x) + Rational(1, 10**300), exp(x)),
        (log(u, 2, evaluate=False), log(u)),
        (Abs(x * y), x * Abs(y)),
        (sqrt(x**2 * y**2), x * y),
        (sympy.asin(sin(x)), x),
        ((-1) ** n, 1),
        (Piecewise((x, x > -1), (0, True)), x),
        (sympy.Max(exp(x), 2), 2),
    ],
)
def test_false_identities_have_a_counterexample(left, right):
    assert check_identity(left, right).verdict == "different"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        # False, but only across a branch cut or away from the points tried.
        (-I * log(exp(I * x / 10)), x / 10),
        (log(x**2), 2 * log(x)),
        (log(x * y), log(x) + log(y)),
        (log(1 / x), -log(x)),
        (log(exp(sqrt(x))), sqrt(x)),
        (log(x**y), y * log(x)),
        (sqrt(x * y), sqrt(x) * sqrt(y)),
        ((x**3) ** Rational(1, 3), x),
        (sympy.atan(sympy.tan(x / 10)), x / 10),
        (Piecewise((0, sympy.Eq(x, 100)), (x, True)), x),
        (sympy.Min(sin(x) + x, 100), sin(x) + x),
        # Nowhere defined.
        (x / ZERO, (x + ZERO) / ZERO - 1),
        (sympy.oo * (x + 1), sympy.oo * x + sympy.oo),
        # True, but rounding could tip it, or there are no bounds for it.
        (sympy.sign(ZERO), 0),
        (sympy.floor(ZERO), 0),
        (Piecewise((1, ZERO > 0), (0, True)), 0),
        (sympy.gamma(u + 1), u * sympy.gamma(u)),
    ],
)
def test_what_is_not_settled_is_unknown(left, right):
    assert check_identity(left, right).verdict == "unknown"


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (sympy.Symbol("x", imaginary=True), x, "must be real"),
        (sympy.Symbol("x", complex=True).conjugate(), x, "must be real"),
        (sympy.Symbol("u", negative=True), u, "contradict"),
        (sympy.Symbol("x", commutative=False), x, "stand for a number"),
        (sympy.Eq(x, 1), x, "SymPy expression"),
        (x < 1, True, "SymPy expression"),
    ],
)
def test_refusals(left, right, message):
    with pytest.raises(InputError, match=message):
        check_identity(left, right)


def test_a_counterexample_meets_what_is_declared_of_a_topics_names():
    def verdict(**assumptions):
        d, logit = sympy.Symbol("d"), sympy.Symbol("z", **assumptions)
        return check_identity(
            c + (d - c) / (1 + exp(-sqrt(logit**2 + ZERO.subs(x, c)))), "logistic"
        )

    assert (verdict(positive=True).verdict, verdict().verdict) == ("unknown", "different")


def test_a_difference_too_small_to_see_is_shown():
    shown = str(check_identity(Float("1.00000000000000000001", 30), 1))
    assert "1e-20" in shown
    assert "sympy.Rational" in shown


def grown(parts):
    one = [sympy.tanh, sin, Abs, sympy.erf, sympy.atan, lambda p: p**2, lambda p: sqrt(1 + p**2)]
    one += [lambda p: exp(sympy.tanh(p)), lambda p: Piecewise((p, X > 0), (-p, True))]
    two = [lambda p, q: p + q, lambda p, q: p - q, lambda p, q: p * q, lambda p, q: p / (1 + q**2)]
    return st.one_of(
        st.builds(lambda f, p: f(p), st.sampled_from(one), parts),
        st.builds(lambda f, p, q: f(p, q), st.sampled_from(two), parts, parts),
    )


FORMULAS = st.recursive(
    st.sampled_from([X, Y, u, 9 * X * Y, exp(-X), log(u), sqrt(u), Rational(17, 10)]),
    grown,
    max_leaves=3,
)
LAWS = [
    lambda p, q: ((p + q) ** 2 - (p - q) ** 2, 4 * p * q),
    lambda p, q: (cosh(p) ** 2 - sinh(p) ** 2 + q, 1 + q),
    lambda p, q: (log(1 - 1 / (1 + exp(-p))) + q, q - log(1 + exp(-p)) - p),
    lambda p, q: (sympy.tanh(p / 2) * q, q * (2 / (1 + exp(-p)) - 1)),
    lambda p, q: (sin(p + q), sin(p) * cos(q) + cos(p) * sin(q)),
    lambda p, q: (log((1 + p**2) * (2 + q**2)), log(1 + p**2) + log(2 + q**2)),
    lambda p, q: (sympy.Max(p, q) + sympy.Min(p, q), p + q),
    lambda p, q: (sympy.erfc(p) + q, 1 + sympy.erf(-p) + q),
]
FAULTS = [
    lambda e: e,
    lambda e: e * exp(X),
    lambda e: e * (Abs(X) - X),
    lambda e: e * sympy.Max(X - 50, 0),
    lambda e: e * (log(X**2) - 2 * log(X)),
    lambda e: Piecewise((e, sympy.Eq(X, 3)), (0, True)),
]


@given(
    st.sampled_from(LAWS), FORMULAS, FORMULAS, st.sampled_from(FAULTS), st.sampled_from([3, 20, 90])
)
def test_true_and_slightly_false_identities(law, p, q, fault, places):
    left, right = law(p, q)
    assert check_identity(left, right).verdict != "different"
    verdict = check_identity(left + fault(Rational(1, 10**places)), right).verdict
    assert verdict != "proved"
    assert verdict == "different" or fault not in FAULTS[:2]


OUTER = [exp, log, sqrt, cos, cosh, Abs, sympy.erfc, sympy.acos, sympy.ceiling, sympy.tan]
OUTER += [lambda p: p**-3, lambda p: p**-2, lambda p: u**p, lambda p: sympy.Min(p, Y)]


@given(st.sampled_from(OUTER), FORMULAS, st.integers(-300, 300), st.sampled_from([8, 30, 100]))
def test_bounds_hold_the_value_that_mpmath_finds(outer, inner, hundredths, bits):
    formula = outer(inner)
    point = {X: Rational(hundredths, 100), Y: Rational(-7, 10), u: Rational(3, 10)}
    bounds = enclose(formula, point, bits)
    assume(bounds)
    with mpmath.workdps(600):
        value = sympy.lambdify(list(point), formula, "mpmath")(*map(mpmath.mpf, point.values()))
        lower, upper = (mpmath.fdiv(*map(int, end.as_integer_ratio())) for end in bounds)
        rounding = mpmath.mpf(10) ** -500
        assert lower - rounding <= value <= upper + rounding
