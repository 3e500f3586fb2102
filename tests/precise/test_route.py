from decimal import Decimal
from fractions import Fraction
from math import comb

import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irtproof import Bank, GradedItem, InputError, LogisticItem, NominalItem, PartialCreditItem
from irtproof.precise import route
from irtproof.precise.arithmetic import UnconfirmedError, exact, mpfr
from irtproof.precise.scores import enumerated, summed, summed_in_fixed_point
from irtproof.precise.sensitivity import tolerance_scale
from support import banks, decimals, hard_case_bank, reference

HARD = reference("hard_cases.json")


def logistic(**given):
    return Bank([LogisticItem(id="i", **{"D": 1, "a": 1, "b": 0, **given})])


def test_hard_points_and_their_sensitivities(assert_digits):
    for case in HARD["points"]:
        bank, theta = hard_case_bank([case["item"]]), [case["theta"]]
        for key, name in (
            ("P", "probabilities"),
            ("logP", "log_probabilities"),
            ("info", "information"),
        ):
            truths = np.ravel(case[key])
            assert_digits(getattr(route, name)(bank, theta), truths)
            scale = abs(truths.astype(float)) + np.array(case["sens"][key], dtype=float)
            assert tolerance_scale(name, bank, theta).ravel() == pytest.approx(
                scale, 0.01, 1e-320
            ), case


@pytest.mark.parametrize("case", HARD["summed_score"], ids=lambda case: len(case["a"]))
def test_hard_score_distributions(case, assert_digits):
    items = zip(case["a"], case["b"], case["c"], strict=True)
    bank = hard_case_bank([{"model": "4PL", "D": 1, "a": a, "b": b, "c": c} for a, b, c in items])
    tails = route.score_tails(bank, [case["theta"]])
    tables = route.score_distribution(bank, [case["theta"]]), *tails
    for key, table in zip(("pmf", "lower", "upper"), tables, strict=True):
        assert_digits(table[0, case["scores"]], case[key])


def test_hard_log_likelihoods(assert_digits):
    for case in HARD["loglik"]:
        value = route.log_likelihood(hard_case_bank(case["items"]), [case["x"]], [case["theta"]])
        assert_digits(value, [case["loglik"]])


@pytest.mark.parametrize("z", [0, Fraction(1, 10**200), -3, 40, -460, 5000])
def test_derivatives_against_the_closed_forms_of_the_2pl(z, assert_digits):
    bank, theta = logistic(a=2), [Fraction(z) / 2]
    with mpmath.workdps(100):
        half = mpmath.mpf(theta[0].numerator) / theta[0].denominator
        slope = mpmath.sech(half) ** 2 / 2
        curvature = -2 * slope * mpmath.tanh(half)
        assert_digits(route.first_derivative(bank, theta, digits=60), [-slope, slope], 60)
        assert_digits(route.second_derivative(bank, theta, digits=60), [-curvature, curvature], 60)
        assert_digits(route.observed_information(bank, theta, digits=60), [2 * slope] * 2, 60)
        assert_digits(route.standard_error(bank, theta, digits=60), [(2 * slope) ** -0.5], 60)


def test_a_tiny_divergence_is_not_taken_for_zero(assert_digits):
    theta, step = Fraction(1), Fraction(1, 10**150)
    divergence = route.kl_information(logistic(b=1), [theta, theta], [theta + step, theta])
    assert_digits(divergence, ["1.25e-301", 0])


def test_a_thousand_digits(assert_digits):
    with mpmath.workdps(1020):
        truth = mpmath.e / (1 + mpmath.e) ** 2
        assert_digits(route.information(logistic(), [1], digits=1000), [truth], 1000)
    with pytest.raises(InputError, match="digits"):
        route.information(logistic(), [1], digits=1001)


def test_text_is_the_decimal_and_a_float_is_the_double():
    bank = logistic(b="0.1")
    assert route.second_derivative(bank, [Decimal("0.1")])[0, 0, 1] == 0
    assert route.second_derivative(bank, [0.1])[0, 0, 1] == pytest.approx(
        -5.551115e-18 / 8, abs=1e-24
    )


def test_a_flat_item_has_no_information():
    assert route.standard_error(logistic(a=0), [1])[0] == mpmath.inf


def test_unknown_is_an_answer():
    with pytest.raises(UnconfirmedError, match="item i has a logit"):
        route.probabilities(logistic(a=1000), [1000])


def test_global_precision_is_neither_used_nor_changed(assert_digits):
    before = gmpy2.get_context().precision
    with mpmath.workdps(3):
        value = route.expected_score(logistic(), [1])
        assert mpmath.mp.dps == 3
    assert gmpy2.get_context().precision == before
    assert_digits(value, ["0.731058578630004879251159241821836"])


def catr_item(case, row, id):
    D, model = case["D"], case["model"]
    row = [x for x in row if x is not None]
    if model == "4PL":
        return LogisticItem(id=id, D=D, **dict(zip("abcd", row, strict=True)))
    if model == "NRM":  # catR applies no D to this model
        return NominalItem(id=id, a=[0, *row[::2]], c=[0, *row[1::2]])
    if model == "PCM":
        return PartialCreditItem(id=id, D=D, a=1, b=row)
    if model == "RSM":
        return PartialCreditItem(id=id, D=D, a=1, b=[row[0] + step for step in row[1:]])
    return (GradedItem if model == "GRM" else PartialCreditItem)(id=id, D=D, a=row[0], b=row[1:])


def test_sound_cases_of_catr():
    peer = reference("peers/catR_Pi_Ii.json")
    for case in (case for case in peer["cases"] if not case["peer_defect"]):
        bank = Bank([catr_item(case, row, f"i{j}") for j, row in enumerate(case["items"])])
        for key, name in (
            ("P", "probabilities"),
            ("dP", "first_derivative"),
            ("info", "information"),
        ):
            ours = getattr(route, name)(bank, peer["theta"], digits=17).astype(float)
            theirs = np.nan_to_num(np.array(case[key], dtype=float))
            ours = ours[..., 1] if ours.ndim > theirs.ndim else ours
            assert ours == pytest.approx(theirs, rel=1e-8, abs=1e-13), (case["model"], key)


def test_sound_score_distributions_of_cacirt():
    peer = reference("peers/cacIRT_score_dist.json")
    for case in peer["recursive_raw"]:
        specs = [
            {"model": "4PL", "D": case["D"], "a": a, "b": b, "c": c} for a, b, c in case["items"]
        ]
        ours = route.score_distribution(hard_case_bank(specs), peer["theta"], digits=17)
        assert ours.astype(float) == pytest.approx(np.array(case["pmf"]), rel=1e-9, abs=0)
    case = peer["gen_rec_raw"]
    bank = hard_case_bank([{"model": "GRM", "D": 1, "a": a, "b": b} for a, *b in case["items"]])
    sound = ~np.array(case["clamped"])
    ours = route.score_distribution(bank, peer["theta"], digits=17).astype(float)
    assert sound.any()
    assert ours[sound] == pytest.approx(np.array(case["pmf"])[sound], rel=1e-9, abs=0)


def test_the_product_tree_equals_enumeration():
    items = [[Fraction(k + j, 7) for k in range(1, 3 + j % 3)] for j in range(7)]
    assert list(summed(items)) == list(enumerated(items))


@given(st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=5), min_size=1, max_size=10))
def test_fixed_point_bounds_the_exact_product_whatever_the_items_sum_to(items):
    def product(rounding):
        with mpfr(60, rounding):
            return list(
                map(exact, summed_in_fixed_point([list(map(gmpy2.mpfr, x)) for x in items]))
            )

    truth = summed([list(map(Fraction, item)) for item in items])
    width = np.prod([max(1, sum(item)) for item in items]) * 2.0**-58
    for low, p, high in zip(product(gmpy2.RoundDown), truth, product(gmpy2.RoundUp), strict=True):
        assert low <= p <= high < low + Fraction(width)


@pytest.mark.parametrize("rounding", [gmpy2.RoundDown, gmpy2.RoundUp])
def test_fixed_point_loses_nothing_that_it_can_hold(rounding):
    with mpfr(128, rounding):
        found = summed_in_fixed_point([[gmpy2.mpfr(0.5)] * 2] * 101)
    assert list(map(exact, found)) == [Fraction(comb(101, s), 2**101) for s in range(102)]


@given(banks(3), decimals(-5, 5))
def test_identities_between_quantities(bank, theta):
    def value(name):
        return getattr(route, name)(bank, [theta], digits=17).astype(float)[0]

    observed = value("probabilities") * value("observed_information")
    assert observed.sum(axis=1) == pytest.approx(value("information"), rel=1e-9)
    mean = value("score_distribution") @ np.arange(bank.max_score + 1)
    assert mean == pytest.approx(float(value("expected_score")), rel=1e-13)


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("score_distribution", 3),
        ("score_tails", 3),
        ("expected_score", 3 / 16),
        ("total_information", 3 / 16),
        ("standard_error", 3 / 32),
        ("log_likelihood", 3 / 16),
    ],
)
def test_scales_of_a_test_against_nudging_each_input(name, share):
    extra = {"responses": np.array([[1, 2, 0]])} if name == "log_likelihood" else {}

    def bank_of(x):
        return Bank(
            [
                LogisticItem(id="1", D=1, a=x[1], b=x[2], c=x[3]),
                GradedItem(id="2", D=1, a=x[4], b=x[5:7]),
                NominalItem(id="3", a=[0, x[7]], c=[0, x[8]]),
            ]
        )

    def f(x):
        return np.array(getattr(route, name)(bank_of(x), theta=x[:1], **extra)).astype(float)

    inputs = np.array([2.5, 1.3, -4, 0.2, 2, -1, 6, -0.7, 3])
    nudged = (inputs * (1 + 1e-7 * row) for row in np.eye(len(inputs)))
    expected = (1 + share) * abs(f(inputs)) + sum(abs(f(x) - f(inputs)) / 1e-7 for x in nudged)
    scale = tolerance_scale(name, bank_of(inputs), inputs[:1], **extra)
    assert np.array(scale) == pytest.approx(expected, rel=1e-4, abs=0)


def test_scales_where_a_quantity_crosses_zero():
    assert tolerance_scale("second_derivative", logistic(a=2), [0])[0, 0] == pytest.approx([1, 1])
    middle = Bank([GradedItem(id="i", D=1, a=1, b=[-1, 1])])
    assert 0.24 < tolerance_scale("first_derivative", middle, [0])[0, 0, 1] < 0.5
    assert tolerance_scale("observed_information", logistic(), [-50]).max() < 1e-19
    assert tolerance_scale("kl_information", logistic(), [0], other=[1e-6]) == pytest.approx(
        5e-7, 1e-3
    )


def test_the_upper_asymptote_counts_only_when_it_gets_rounded():
    assert tolerance_scale("probabilities", logistic(d=0.999999), [30])[0, 0, 0] < 2e-6
    assert tolerance_scale("probabilities", logistic(d="0.999999"), [30])[0, 0, 0] > 0.99
