"""The compiled code of users' models, against their definitions in mpmath."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

import irtproof
from custom_models import OTHERS, STABLE, item, model, theta
from irtproof import Bank, InputError, LogisticItem
from irtproof.compare.tolerance import UNITS, error_in_units
from irtproof_derivations.kernels import kernels
from irtproof_numeric import curves
from irtproof_numeric.models.dispatch import pack

THETA = [-300, -40, -12, -5, -2, -0.9, 0, 0.31, 1, 2.5, 6, 20, 45, 300]
FAR = [-1e100, -1e9, -1e4, -700, 700, 1e4, 1e9, 1e100]
FALLING = {"a": -0.9, "b": 1.5, "b3": -0.4, "c": 0, "d": 1, "xi": 0.3}


def computed(bank, points):
    """Each category's P, log P, score and curvature, and then the information."""
    tables = curves.probabilities, curves.log_probabilities, curves.score_function
    terms = [table(bank, points) for table in tables] + [-curves.observed_information(bank, points)]
    return np.hstack(
        [np.stack(terms, -1).reshape(len(points), -1), curves.information(bank, points)]
    )


def definition(name):
    """The same, of θ and the parameters."""
    real = {
        x: sympy.Symbol(x.name, real=True)
        for x in sympy.symbols(["theta", *model(name).parameters])
    }
    P = [P_k.xreplace(real) for P_k in model(name).probabilities]
    rows = [[P_k.diff(real[theta], n) for n in range(3)] for P_k in P]
    slopes = sympy.lambdify(list(real.values()), rows, "mpmath", cse=True)

    def terms(inputs):
        found = slopes(*inputs)
        each = [(p, mpmath.log(p), d1 / p, d2 / p - (d1 / p) ** 2) for p, d1, d2 in found]
        return [*sum(each, ()), sum(d1**2 / p for p, d1, _ in found)]

    return terms


def within_reach(name, own):
    """Where the definition as written, at 700 digits, has not cancelled."""
    a, b = float(own.parameters["a"]), float(own.parameters["b"])
    if name == "CLL":
        return [x for x in THETA if a * (x - b) < 7]
    return [x for x in THETA if abs(x) <= 20 or not ("ogive" in name or name == "unfolding")]


@pytest.mark.parametrize("values", [{}, FALLING], ids=["rising", "falling"])
@pytest.mark.parametrize("name", STABLE)
def test_curves_meet_the_tolerance_rule_in_the_tails(name, values):
    own, precise = item(name, **values), definition(name)
    points = within_reach(name, own)
    varied = [0, *(i for i, cell in enumerate(own.parameters.items(), 1) if cell != ("d", 1))]
    with mpmath.workdps(700):
        step = mpmath.mpf(10) ** -30
        for point, found in zip(points, computed(Bank([own]), points), strict=True):
            inputs = [mpmath.mpf(float(x)) for x in (point, *own.values)]
            truths = np.array(precise(inputs))
            moved = ([x * (1 + step * (n == i)) for n, x in enumerate(inputs)] for i in varied)
            scales = abs(truths) + sum(abs(precise(x) - truths) / step for x in moved)
            assert max(map(error_in_units, found.tolist(), truths, scales)) <= UNITS, point
    assert np.isfinite(computed(Bank([own]), FAR)).all()


@pytest.mark.parametrize("name", OTHERS)
def test_any_other_definition_is_finite_and_right_in_absolute_terms(name):
    own, precise = item(name), definition(name)
    points = within_reach(name, own)
    with mpmath.workdps(700):
        rows = [precise([mpmath.mpf(float(x)) for x in (point, *own.values)]) for point in points]
    found, truths = computed(Bank([own]), points), np.array(rows, float)
    assert found[:, ::4] == pytest.approx(truths[:, ::4], abs=1e-14)
    assert np.isfinite(computed(Bank([own]), FAR)).all()
    assert curves.probabilities(Bank([own]), FAR).sum(axis=2) == pytest.approx(1, abs=1e-14)


def test_far_tails_follow_their_asymptotic_forms():
    """The ogive's log P is −z²/2 − log(−z √2π), and the CLL's log Q is −exp(z)."""
    z = -1e9
    ogive = computed(Bank([item("ogive", a=1, b=0)]), [z])[0, 5:8]
    assert ogive == pytest.approx([-z * z / 2 - np.log(-z * (2 * np.pi) ** 0.5), -z, -1], rel=1e-15)
    cll = computed(Bank([item("CLL", a=1, b=0)]), [200, -5000])
    assert cll[0, 1:4] == pytest.approx(-np.exp(200), rel=1e-15)
    assert cll[1, 5:7].tolist() == [-5000, 1]


@pytest.mark.parametrize("name", STABLE | OTHERS)
@pytest.mark.parametrize("a", [0.4, 25])
def test_measured_bounds_hold_on_a_finer_grid(name, a):
    bank = Bank([item(name, a=a)])
    (own, *_), rows = pack(bank)
    points = np.linspace(-6, 6, 40_001)
    score, bend = curves.score_function(bank, points), -curves.observed_information(bank, points)
    likely = own["everywhere"] | (curves.probabilities(bank, points) > 0.02)
    assert abs(score[likely]).max() <= own["steepness"]
    assert -bend[likely].min() <= own["curvature"]
    assert (
        abs(curves.second_derivative(bank, points).cumsum(2)).max() <= own["cumulative_curvature"]
    )
    assert not own["concave"] or bend.max() <= 1e-9
    assert (rows["direction"][: own["categories"]] * score >= 0).all()


def test_close_log_ratios_keep_their_digits():
    bank = Bank([item("3PL"), LogisticItem(id="same", D=1, a=1.7, b=-0.4, c=0.2)])
    own, built_in = curves.kl_information(bank, [0.3, -20], [0.3 + 1e-9, -19]).T
    assert own == pytest.approx(built_in, rel=1e-13, abs=0)


@pytest.mark.parametrize("name", ["3PL", "graded"])
def test_the_table_across_items_is_that_of_each_item(name):
    bank = Bank([item(name, f"q{j}", a=0.5 + j / 10) for j in range(21)])
    singly = np.hstack([curves.probabilities(bank.take([j]), THETA) for j in range(21)])
    assert curves.probabilities(bank, THETA) == pytest.approx(singly, rel=1e-15, abs=0)


def test_none_of_the_users_text_reaches_the_source():
    slope = sympy.Symbol("print('hello')")
    P = 1 / (1 + sympy.exp(-slope * theta))
    assert "hello" not in kernels([1 - P, P], theta, [slope])
    P = sympy.Function("exp")(theta)
    with pytest.raises(InputError, match="cannot use the function exp"):
        kernels([1 - P, P], theta, [])


@pytest.mark.parametrize("interpreted", ["0", "1"])
def test_a_pickled_bank_works_in_another_process(interpreted, tmp_path):
    bank = Bank([item(name, name) for name in ("3PL", "CLL", "ogive", "graded")])
    expected = irtproof.estimate(bank, [[1, 0, 1, 2]], method="ml").theta[0]
    Path(tmp_path, "bank").write_bytes(pickle.dumps(bank))
    program = (
        "import pickle, irtproof; bank = pickle.load(open('bank', 'rb'));"
        " print(irtproof.estimate(bank, [[1, 0, 1, 2]], method='ml').theta[0])"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": interpreted}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=environment, cwd=tmp_path
    )
    assert float(printed) == pytest.approx(expected, rel=1e-9)
