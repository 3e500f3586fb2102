"""Banks that name the shipped models, or a user's own."""

import subprocess
import sys

import numpy as np
import pytest
import sympy
from scipy.special import expit
from scipy.stats import norm

import irtproof
from irtproof import Bank, InputError, custom_model
from irtproof.files import custom_models

THETA = np.array([-2.0, 0.3, 1.5])
MIXED = (
    "id,model,D,a,b1,b2,b3,c,d,xi|two,2PL,1.7,1.2,0.3,,,,,|og,normal ogive,1,1.2,0.3,,,0.2,0.9,|"
    "cll,cloglog,1,0.8,-0.5,,,,,|lpe,LPE,1.7,1.2,0.3,,,,,2|five,5PL,1,1.2,0.3,,,0.2,0.9,0.5|"
    "seq,Tutz,1.7,1.1,0.5,-1,1,,,|grm,GRM,1,1,-1,1,,,,"
)
theta, alpha, d, lam, b, D = sympy.symbols("theta alpha d lambda b D")
OWN = custom_model(
    (1 - lam) / (1 + sympy.exp(-(alpha * theta + d))), name="my lapse", defaults={lam: 0}
)


@pytest.fixture(autouse=True)
def _nothing_registered(monkeypatch):
    monkeypatch.setattr(custom_models, "_REGISTERED", {})


def test_the_shipped_models_are_the_textbooks(read):
    P = irtproof.probabilities(read(MIXED), THETA)
    z = 1.2 * (THETA - 0.3)
    right = [
        expit(1.7 * z),
        0.2 + 0.7 * norm.cdf(z),
        1 - np.exp(-np.exp(0.8 * (THETA + 0.5))),
        expit(1.7 * z) ** 2,
        0.2 + 0.7 * expit(z) ** 0.5,
    ]
    assert pytest.approx(np.array(right), rel=1e-13) == P[:, :5, 1].T
    at_least = expit(1.7 * 1.1 * (THETA[:, None] - [0.5, -1, 1])).cumprod(axis=1)
    assert P[:, 5] == pytest.approx(-np.diff(at_least, prepend=1, append=0), rel=1e-12)


def test_the_option_names_the_model(read):
    bank = read("Item,Slope,Difficulty|x,1.2,0.3", model="probit", D=1)
    assert irtproof.probabilities(bank, [1])[0, 0, 1] == pytest.approx(norm.cdf(1.2 * 0.7))
    assert read("a,b1,b2|1,0,1", model="sequential", D=1).items[0].categories == 3
    own = read("alpha,d|1.5,2", model="My Lapse", models=[OWN])
    assert own.items == (OWN.item("item 1", alpha=1.5, d=2),)


def test_a_users_columns_stand_beside_the_usual_ones(read):
    text = "id,model,D,a,b,c,d,alpha,lambda|x,my lapse,,,,,-2,1.5,0.25|y,4PL,1,1,0,0,0.9,,"
    bank = read(
        text,
        models=[OWN],
    )
    assert bank.items[0] == OWN.item("x", alpha=1.5, d=-2, **{"lambda": 0.25})
    assert (float(bank.items[1].d), bank.columns) == (0.9, {})


def test_a_users_parameters_are_found_under_their_other_names(read):
    model = custom_model(1 / (1 + sympy.exp(-D * alpha * (theta - b))), name="own")
    bank = read(
        "steep,Difficulty|2,1", model="own", models=[model], D=1.5, columns={"alpha": "steep"}
    )
    assert bank.items == (model.item("item 1", D=1.5, alpha=2, b=1),)


@pytest.mark.parametrize("reverse", [None, "og,seq,own,five"])
def test_what_is_written_reads_back(read, tmp_path, reverse):
    items = [*read(MIXED), OWN.item("own", alpha=1 / 3, d=0.1)]
    bank = irtproof.read_bank(Bank(items), reverse=reverse)
    irtproof.write_bank(bank, tmp_path / "out.csv")
    with pytest.raises(InputError, match=r"my lapse' is not a known model.*--plugin"):
        irtproof.read_bank(tmp_path / "out.csv")
    custom_models.register(OWN)
    again = irtproof.read_bank(tmp_path / "out.csv")
    assert (again, again.sha256) == (bank, bank.sha256)


def test_reversal_turns_the_categories_round(read):
    bank = read(MIXED)
    turned = irtproof.read_bank(bank, reverse=bank.ids)
    before, after = (irtproof.probabilities(x, [-30, 0.4, 30]) for x in (bank, turned))
    for j, size in enumerate(bank.categories):
        assert after[:, j, :size] == pytest.approx(before[:, j, :size][:, ::-1], rel=1e-12, abs=0)
    assert [item.direction for item in turned.items[1:6]] == [-1] * 5
    assert irtproof.read_bank(turned, reverse=bank.ids) == bank


def test_items_are_chosen_from_a_bank_and_described(read):
    bank = Bank([*read(MIXED), OWN.item("own", alpha=1, d=0)])
    assert irtproof.read_bank(bank, items="own,og").items == (bank.items[-1], bank.items[1])
    described = irtproof.describe_bank(bank)
    assert "c + (d − c) Φ(D a (θ − b))" in str(described)
    assert "P(X = 1) = (1 - lambda)/(" in str(described)
    assert described.plot().lines


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b,xi|1,0,2", {"D": 1}, "column xi: 2 has no place in a 2PL"),
        ("model,a,b,c,xi|LPE,1,0,0.2,2", {"D": 1}, "column c: 0.2 has no place in a LPE"),
        ("model,a,b|5PL,1,0", {"D": 1}, "column xi: has no value"),
        ("model,a,b,xi|LPE,1,0,-2", {"D": 1}, "xi must be positive; got -2"),
        ("model,a,b,c|ogive,1,0,20", {"D": 1}, "needs c < d; got c = 20, d = 1"),
        ("model,a,b,c|ogive,1,0,0.2|ogive,1,0,", {"D": 1}, "item 2, column c: is empty, though"),
        ("model,a,b1,b2|ogive,1,0,1", {"D": 1}, "one difficulty"),
        ("model,a,b|ogive,1,0", {}, "give --D 1, or a column D"),
        ("model,a,b|2PL,1,0|ogive,1,0", {"D": 1.7}, "logistic items alone, or for item 2"),
        ("model,alpha,d,d|my lapse,1,0,2", {}, "two columns for d"),
        ("model,a,b|2PL,1,0", {"D": 1, "model": "ogive"}, "drop --model"),
        ("model,gamma|other,1.5", {}, "'other' is not a known model.*--plugin"),
        ("model,alpha,d|my lapse,1,0", {"D": 1.7}, "has no D"),
        ("model,alpha,d,b|my lapse,1,0,2", {}, "column b: 2 has no place"),
        ("model,a,b,lambda,d|my lapse,,,0,|2PL,1,0,0.1,", {"D": 1}, "alpha: has no value"),
        ("model,a,b,lambda,alpha,d|2PL,1,0,0.1,,|my lapse,,,0,1,0", {"D": 1}, "0.1 has no place"),
    ],
)
def test_refusals(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, models=[OWN], **options)


@pytest.mark.parametrize("name", ["3pl", "Graded", "ogive", "reversed LPE"])
def test_a_built_in_name_is_refused(name, tmp_path):
    model = custom_model(1 / (1 + sympy.exp(-theta)), name=name)
    with pytest.raises(InputError, match="name of a built-in model"):
        custom_models.register(model)
    with pytest.raises(InputError, match="name of a built-in model"):
        irtproof.write_bank(Bank([model.item("x")]), tmp_path / "out.csv")


def test_two_models_of_one_name_are_not_written(tmp_path):
    items = [custom_model(1 / (1 + sympy.exp(-k * theta))).item(str(k)) for k in (1, 2)]
    with pytest.raises(InputError, match="two different models are named custom"):
        irtproof.write_bank(Bank(items), tmp_path / "out.csv")


def test_other_banks_are_read_without_sympy():
    code = (
        "import sys, irtproof; str(irtproof.describe_bank(irtproof.read_bank("
        "{'a': [1], 'b': [0]}, D=1))); assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
