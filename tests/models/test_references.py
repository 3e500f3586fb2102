"""The fast route against values computed without this project's code."""

import itertools
import math

import numpy as np
import pytest

from irtproof import Bank, GradedItem, LogisticItem, NominalItem, Normal, PartialCreditItem
from irtproof.compare.tolerance import allowed_error
from irtproof.precise.sensitivity import tolerance_scale
from irtproof_numeric import route
from irtproof_numeric.scores import summed_distribution
from support import hard_case_bank, reference

HARD = reference("hard_cases.json")
CATR = reference("peers/catR_Pi_Ii.json")
CACIRT = reference("peers/cacIRT_score_dist.json")


def assert_accurate(found, truth, scale):
    excess = abs(found - np.array(truth, dtype=float)) / allowed_error(np.array(scale, dtype=float))
    assert excess.max() <= 1


def three_parameter_bank(D, rows):
    return Bank([LogisticItem(id=f"i{j}", D=D, a=a, b=b, c=c) for j, (a, b, c) in enumerate(rows)])


@pytest.mark.parametrize(
    ("key", "quantity"),
    [("P", route.probabilities), ("logP", route.log_probabilities), ("info", route.information)],
)
def test_hard_points(key, quantity):
    for case in HARD["points"]:
        truth = np.array(case[key], dtype=float).ravel()
        found = quantity(hard_case_bank([case["item"]]), [case["theta"]]).ravel()
        assert_accurate(found, truth, abs(truth) + np.array(case["sens"][key], dtype=float))


@pytest.mark.parametrize("case", HARD["summed_score"])
def test_hard_summed_scores(case):
    bank = three_parameter_bank(case["D"], zip(case["a"], case["b"], case["c"], strict=True))
    theta = [case["theta"]]
    found = route.score_distribution(bank, theta), *route.score_tails(bank, theta)
    for key, values in zip(["pmf", "lower", "upper"], found, strict=True):
        # The share of J alone, which is stricter than the rule.
        truth = np.array(case[key], dtype=float)
        assert_accurate(values[0, case["scores"]], truth, (1 + len(bank)) * truth)


@pytest.mark.parametrize("case", HARD["ml"])
def test_hard_maxima(case):
    best = float(case["modes"][0]["theta"])
    options = {"method": "ml", "theta_range": case["range"], "prior": Normal()}
    theta, _, at_end = route.estimate(hard_case_bank(case["items"]), [case["x"]], **options)
    assert theta[0] == pytest.approx(best, abs=1e-14)
    assert at_end[0] == (best in case["range"])


@pytest.mark.parametrize("case", HARD["loglik"])
def test_hard_log_likelihoods(case):
    bank, theta, responses = hard_case_bank(case["items"]), [case["theta"]], np.array([case["x"]])
    scale = tolerance_scale("log_likelihood", bank, theta, responses=responses)
    assert_accurate(route.log_likelihood(bank, responses, theta), case["loglik"], scale)


def catr_item(id, model, D, row):
    match model:
        case "4PL":
            return LogisticItem(id=id, D=D, **dict(zip("abcd", row, strict=True)))
        case "GRM":
            return GradedItem(id=id, D=D, a=row[0], b=row[1:])
        case "GPCM":
            return PartialCreditItem(id=id, D=D, a=row[0], b=row[1:])
        case "PCM":
            return PartialCreditItem(id=id, D=D, a=1, b=row)
        case "RSM":
            return PartialCreditItem(id=id, D=D, a=1, b=[row[0] + delta for delta in row[1:]])
    return NominalItem(id=id, a=[0, *row[::2]], c=[0, *row[1::2]])


@pytest.mark.parametrize("case", CATR["cases"], ids=lambda case: f"{case['model']}-{case['D']}")
def test_catr(case):
    rows = enumerate(case["items"])
    bank = Bank([catr_item(f"i{j}", case["model"], case["D"], row) for j, row in rows])
    shown = 1 if case["model"] == "4PL" else slice(None)
    p, slope = (f(bank, CATR["theta"]) for f in (route.probabilities, route.first_derivative))
    information = route.information(bank, CATR["theta"])
    # catR subtracts probabilities from one another, so its own error is absolute.
    assert np.allclose(p[:, :, shown], case["P"], rtol=0, atol=1e-14)
    sound = not case["peer_defect"]
    assert np.allclose(slope[:, :, shown], case["dP"], rtol=0, atol=1e-14) == sound
    assert np.allclose(information, case["info"], rtol=0, atol=1e-13) == sound


@pytest.mark.parametrize("case", CACIRT["recursive_raw"])
def test_cacirt_binary_scores(case):
    found = route.score_distribution(
        three_parameter_bank(case["D"], case["items"]), CACIRT["theta"]
    )
    assert np.allclose(found, case["pmf"], rtol=0, atol=1e-14)


def test_cacirt_graded_scores():
    case = CACIRT["gen_rec_raw"]
    bank = Bank([catr_item(f"i{j}", "GRM", case["D"], row) for j, row in enumerate(case["items"])])
    sound = ~np.array(case["clamped"])
    assert sound.any()
    found = route.score_distribution(bank, CACIRT["theta"])
    assert np.allclose(found[sound], np.array(case["pmf"])[sound], rtol=0, atol=1e-14)
    from_table = summed_distribution(np.transpose(case["Pij"], (0, 2, 1)))
    assert np.allclose(from_table[sound], np.array(case["pmf"])[sound], rtol=1e-14, atol=0)


def test_a_tail_made_of_subnormal_terms_is_not_lost():
    count = 3000
    bank = Bank([LogisticItem(id=str(j), D=1, a=1, b=0) for j in range(count)])
    lower = route.score_tails(bank, [0.0])[0][0]
    ways = list(itertools.accumulate(math.comb(count, s) for s in range(700)))
    near_underflow = [s for s in range(700) if 1e-310 < ways[s] / 2**count < 1e-305]
    assert near_underflow
    for s in near_underflow:
        assert lower[s] == pytest.approx(ways[s] / 2**count, rel=1e-12, abs=1e-314)
