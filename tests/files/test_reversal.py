"""Items scored the other way round."""

import re
import shlex
from itertools import product
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given
from scipy.special import expit

import irtproof
from irtproof import Bank, InputError, NominalItem
from irtproof.studies.study_file import read_plan
from support import banks

MIRT = Path(__file__).with_name("mirt")
ROWS = {
    "sad": (1.8, 1.1, -0.2, -1.9),
    "feels calm": (-1.4, 2.0, 0.7, -0.6),
    "tired": (1.1, 0.9, -0.4, -1.3),
    "happy": (-2.1, 2.6, 0.3, -1.5),
}
KEYED = ("feels calm", "happy")


@pytest.fixture
def mirt_file(save):
    lines = [",".join([id, *map(str, row)]) for id, row in ROWS.items()]
    return save("|".join(['"",a1,d1,d2,d3', *lines]))


def advice(bank):
    with pytest.raises(InputError, match="does not rise") as refusal:
        irtproof.unreliability_interval(bank, cut=0)
    return str(refusal.value)


def sum_distribution(theta):
    """By enumeration, from mirt's own P(X ≥ k) = σ(a θ + d_k)."""
    P = [-np.diff([1, *expit(a * theta + np.array(d)), 0]) for a, *d in ROWS.values()]
    total = np.zeros(13)
    for pattern in product(range(4), repeat=4):
        score = sum(3 - x if id in KEYED else x for id, x in zip(ROWS, pattern, strict=True))
        total[score] += np.prod([p[x] for p, x in zip(P, pattern, strict=True)])
    return total


def test_following_the_advice_gives_the_keyed_scale(mirt_file):
    option = re.search(r"Give (--reverse .*) to score", advice(irtproof.read_bank(mirt_file)))[1]
    _, ids = shlex.split(option)
    bank = irtproof.read_bank(mirt_file, reverse=ids)
    assert bank.reversed_items == KEYED
    assert irtproof.score_distribution(bank, 0.7)[0] == pytest.approx(sum_distribution(0.7))
    (found,) = irtproof.unreliability_interval(bank, cut_score=7).intervals
    assert sum_distribution(found.theta_lower)[:7].sum() == pytest.approx(0.9, abs=1e-10)
    assert sum_distribution(found.theta_upper)[7:].sum() == pytest.approx(0.9, abs=1e-10)


def test_the_advice_is_the_whole_list(mirt_file):
    for reverse in ("happy", "sad", ["sad", *KEYED]):
        bank = irtproof.read_bank(mirt_file, reverse=reverse)
        assert "Give --reverse 'feels calm,happy' in place of" in advice(bank)
    assert "drop --reverse" in advice(irtproof.read_bank(mirt_file, items="sad", reverse="sad"))
    falling, unordered = (
        NominalItem(id=id, a=a, c=(0, 0, 0)) for id, a in (("f", (2, 1, 0)), ("u", (0, 2, 1)))
    )
    assert re.search("--reverse f to .* categories of u in", advice(Bank([falling, unordered])))


@given(banks())
def test_every_family_is_mirrored_exactly(tmp_path_factory, bank):
    turned = irtproof.read_bank(bank, reverse=bank.ids)
    before, after = (irtproof.probabilities(x, "0.3", digits=40)[0] for x in (bank, turned))
    with mpmath.workdps(50):
        for j, n in enumerate(bank.categories):
            assert max(abs(before[j, :n][::-1] / after[j, :n] - 1)) < 1e-38
    back = irtproof.read_bank(turned, reverse=bank.ids)
    assert (back.sha256, back.reversed_items) == (bank.sha256, ())
    path = tmp_path_factory.mktemp("written") / "bank.csv"
    irtproof.write_bank(turned, path)
    assert irtproof.read_bank(path).items == turned.items


@pytest.mark.parametrize("model", ["Rasch", "1PL", "2PL", "3PL", "4PL", "PCM", "RSM"])
def test_each_named_model_reads_back(tmp_path, model):
    asymptotes = {"3PL": {"c": "0.2"}, "4PL": {"c": 0, "d": "0.9"}}.get(model, {})
    b = [[0.5, -1]] if model in ("PCM", "RSM") else [0.5]
    bank = irtproof.bank_from_arrays(a=1, b=b, D=1, model=[model], reverse="item 1", **asymptotes)
    irtproof.write_bank(bank, tmp_path / "bank.csv")
    assert irtproof.read_bank(tmp_path / "bank.csv").items == bank.items
    assert bank.items[0].model == {"3PL": "4PL", "4PL": "3PL"}.get(model, model)


def test_mirts_own_probabilities_come_backwards():
    ids = ["graded", "gpcm", "nominal", "two", "four"]
    bank = irtproof.read_bank(MIRT / "slope_intercept.csv", reverse=ids)
    P = irtproof.probabilities(bank, 0.5)[0]
    backwards = np.concatenate([P[j, :n][::-1] for j, n in enumerate(bank.categories)])
    assert backwards == pytest.approx(np.loadtxt(MIRT / "probabilities_at_0.5.txt"), rel=1e-12)


def test_the_bank_remembers(mirt_file):
    bank = irtproof.read_bank(mirt_file, reverse=KEYED)
    assert bank.take([3, 0]).reversed_items == ("happy",)
    for chosen in (
        irtproof.read_bank(bank, items="happy,sad"),
        irtproof.read_bank(mirt_file, items="happy,sad", reverse=KEYED),
    ):
        assert (chosen, chosen.reversed_items) == (bank.take([3, 0]), ("happy",))
    described = irtproof.describe_bank(bank)
    assert re.search("reversed +feels calm, happy", str(described))
    assert described.to_dict()["reversed_items"] == list(KEYED)


def test_a_study_file_reverses(mirt_file, save):
    text = (
        '[banks]|main = { file = "bank.csv", reverse = ["happy"] }|[design]|rule = "sprt"|cut = 0'
    )
    plan, _ = read_plan(save(text, "study.toml"))
    assert plan.banks["main"].items == irtproof.read_bank(mirt_file, reverse="happy").items


@pytest.mark.parametrize(
    ("reverse", "message"),
    [("Happy", "no item Happy to reverse; .* such as happy"), ("sad,sad", "more than once")],
)
def test_wrong_ids_are_refused(mirt_file, reverse, message):
    with pytest.raises(InputError, match=message):
        irtproof.read_bank(mirt_file, reverse=reverse)


def test_estimates_and_replays_do_not_change(mirt_file):
    plain, keyed = (irtproof.read_bank(mirt_file, reverse=ids) for ids in ([], KEYED))
    coded = np.array(list(product([-1, 1, 2, 4], repeat=4)))
    table = dict(zip(ROWS, np.where(coded < 0, np.nan, coded).T, strict=True))
    from_zero = irtproof.read_responses(table, keyed, lowest_score=1).responses
    for responses, lowest in ((coded, 1), (table, 1), (from_zero, 0), (from_zero, 0)):
        before, after = (
            irtproof.estimate(bank, responses, lowest_score=lowest) for bank in (plain, keyed)
        )
        assert after.theta == pytest.approx(before.theta, abs=1e-10, nan_ok=True)
    before, after = (
        irtproof.replay(bank, "sprt", coded, cut=0.2, lowest_score=1) for bank in (plain, keyed)
    )
    assert after.decision.tolist() == before.decision.tolist()
    assert after.length.tolist() == before.length.tolist()


def test_responses_to_an_item_that_rose_are_refused(mirt_file):
    bank = irtproof.read_bank(mirt_file, reverse="sad,happy")
    with pytest.raises(InputError, match=r"names sad, whose scores already rise.*recode them"):
        irtproof.estimate(bank, [1, 1, 1, 1])
    assert irtproof.estimate(bank, [None, 1, 1, 1]).answered.tolist() == [3]
