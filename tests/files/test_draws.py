"""Posterior draws, in each layout, give banks with the bank's items."""

import re

import numpy as np
import pandas as pd
import pytest
import sympy

import irtproof
from irtproof import InputError, read_draws

BANK = "id,a,b|x,2,1|y,1,-1|z,0.5,0"
A, B = [[2.1, 0.9, 0.5], [1.9, 1.1, 0.4]], [[1.1, -1.2, 0.1], [0.9, -0.8, -0.1]]
ROWS = "2.1,.9,.5,1.1,-1.2,.1|1.9,1.1,.4,.9,-.8,-.1"
LONG = "1,x,2.1,1.1|1,y,.9,-1.2|1,z,.5,.1|2,z,.4,-.1|2,y,1.1,-.8|2,x,1.9,.9"
INTERCEPTS = "2.1,.9,.5,-2.31,1.08,-.05|1.9,1.1,.4,-1.71,.88,.04"
CMDSTAN = (
    "# model = irt|#     save_warmup = {}|lp__,energy__,theta.1,theta.2,a.1,a.2,a.3,b.1,b.2,b.3{}"
    "|# Adaptation terminated|# Diagonal elements of inverse mass matrix:|# 0.5, 0.3, 0.2"
    "|-7,9,0,0,2.1,.9,.5,1.1,-1.2,.1|-7,9,0,0,1.9,1.1,.4,.9,-.8,-.1|# |#  Elapsed Time: 1 seconds"
)


def wide(form, *names):
    return ",".join(f'"{form.format(name, j)}"' for name in names for j in (1, 2, 3))


def values(draws, name):
    return np.array([[float(item.columns[name]) for item in bank] for bank in draws])


@pytest.fixture
def draws(read, save):
    def of(text, bank=BANK, columns="", **options):
        pairs = dict(pair.split("=") for pair in columns.split(",") if pair)
        return read_draws(save(text, "draws.csv"), read(bank, **{"D": 1} | options), columns=pairs)

    return of


SAME = [
    (f"draw,id,a,b|{LONG}", ""),
    (f"Iteration;Item;Slope;Difficulty|{LONG.replace(',', ';').replace('.', ',')}", ""),
    (f"m,q,k,b|{LONG}", "draw=m,id=q,a=k"),
    (".draw,item,a,b|" + LONG.replace("x", "1").replace("y", "2").replace("z", "3"), ""),
    ("chain,iter,id,a,b,lp__|" + re.sub(r"(\d),([xyz][^|]*)", r"\1,1,\2,-7.5", LONG), ""),
    ("draw,a,b|1,2.1,1.1|1,.9,-1.2|1,.5,.1|2,1.9,.9|2,1.1,-.8|2,.4,-.1", ""),
    *((f"{wide(form, 'a', 'b')}|{ROWS}", "") for form in ("{}[{}]", "{}.{}", "{}.{}.")),
    (f"lp__,{wide('{}.{}', 'a', 'b')}|#N/A,{ROWS.replace('|', '|-7,')}", ""),
    (f"a[0],a[1],a[2],b[0],b[1],b[2]|{ROWS}", ""),
    (f"a[x],a[y],a[z],b[x],b[y],b[z]|{ROWS}", ""),
    (f"{wide('{}[{}]', 'gamma', 'beta')}|{ROWS}", "a=gamma,b=beta"),
    (f"{wide('{}[{}]', 'a1', 'd')}|{INTERCEPTS}", ""),
    (f"{wide('{}[{}]', 'a', 'd')}|{INTERCEPTS}", "intercept=d"),
    (CMDSTAN.format("0 (Default)", ""), ""),
    (CMDSTAN.format("true", "|0,0,0,0,9,9,9,9,9,9"), ""),
]


@pytest.mark.parametrize(("text", "columns"), SAME)
def test_layouts(draws, text, columns):
    found = draws(text, columns=columns)
    assert (values(found, "a").tolist(), values(found, "b").tolist()) == (A, B)


@pytest.mark.parametrize(("text", "columns"), [SAME[0], SAME[3], SAME[6]])
def test_draws_follow_selection_and_reversal(draws, text, columns):
    found = draws(text, "id,a,b,area|x,2,1,p|y,1,-1,q|z,0.5,0,p", items="z,x", reverse="x")
    assert values(found, "a").tolist() == [[0.5, -2.1], [0.4, -1.9]]
    assert (found[-1].ids, found[-1].columns) == (("z", "x"), {"area": ("p", "p")})


def test_data_frames(read):
    frame = pd.DataFrame(np.hstack([A, B]), columns=[f"{x}[{j}]" for x in "ab" for j in (1, 2, 3)])
    assert values(read_draws(frame, read(BANK, D=1)), "b").tolist() == B
    long = {"draw": np.repeat([1, 2], 3), "id": [*"xyzxyz"], "a": np.ravel(A), "b": np.ravel(B)}
    assert values(read_draws(pd.DataFrame(long), read(BANK, D=1)), "a").tolist() == A


def test_brms(draws):
    effects = [f"r_item__{x}[{id},Intercept]" for x in ("logalpha", "eta") for id in "zyx"]
    names = ["b_logalpha_Intercept", "b_eta_Intercept", *effects, "r_id__eta[1,Intercept]", ".draw"]
    cells = np.hstack(
        [[[0.2, 0.3]] * 2, np.log(A)[:, ::-1] - 0.2, -np.flip(B, 1) - 0.3, [[0, 1]] * 2]
    )
    text = pd.DataFrame(cells, columns=names).to_csv()
    with pytest.raises(InputError, match="for its 2PL") as refusal:
        draws(text)
    advice = re.findall("'(.*?)'", str(refusal.value).partition("for its 2PL")[2])[0]
    for saved in (text, re.sub(r"\[(\w),Intercept\]", r".\1.Intercept.", text)):
        found = draws(saved, columns=advice)
        assert values(found, "a") == pytest.approx(np.array(A))
        assert values(found, "b") == pytest.approx(np.array(B))


def test_steps_in_a_padded_matrix(draws):
    bank = "id,a,b1,b2,b3|x,2,-1,0,1|y,1,0,1,"
    for form in ("b.{0}.{1}", "b.{1}.{0}"):
        names = ",".join(form.format(j, k) for j in (1, 2) for k in (1, 2, 3))
        found = draws(f"a.1,a.2,{names}|2,1,-1,0,1.1,0,1.2,9|2,1,-1,0,1,0,1,9", bank, model="grm")
        assert [[float(b) for b in x.b] for x in found[0]] == [[-1, 0, 1.1], [0, 1.2]]


def test_rating_scale_and_offsets(draws):
    bank = "id,model,b1,b2|x,RSM,0,2|y,RSM,-1,1|z,RSM,1,3"
    found = draws("b.1,b.2,b.3,k.1,k.2|1,0,2,-1.1,1.1|1,0,2,-1,1", bank, "tau=k")
    assert values(found, "b2").tolist() == [[2.1, 1.1, 3.1], [2, 1, 3]]
    long = "draw,id,b,d1,d2|1,x,1,-1.1,1.1|2,x,1,-1,1"
    with pytest.raises(InputError, match="--draw-columns offsets=added"):
        draws(long, bank, items="x")
    assert values(draws(long, bank, "offsets=added", items="x"), "b2").tolist() == [[2.1], [2]]


def test_mirts_graded_rating_scale(draws):
    bank, rows = "id,a1,b1,b2,c|x,2,1,0,-1", "draw,id,a1,b1,b2,c|1,x,2,1,0,-1.1|2,x,2,1,0,-1"
    assert values(draws(rows, bank, model="grsm"), "b2").tolist() == [[1.1], [1]]


def test_parameters_of_a_users_model():
    theta, b, lapse = sympy.symbols("theta b lapse")
    model = irtproof.custom_model((1 - lapse) / (1 + sympy.exp(b - theta)), name="lapsing")
    bank = irtproof.Bank([model.item("x", b=0, lapse=0.1)])
    found = read_draws({"b[1]": [0.1, -0.1], "lapse[1]": [0.05, 0.15]}, bank)
    assert values(found, "lapse").tolist() == [[0.05], [0.15]]


def test_fixed_and_common_parameters(draws):
    bank = "id,a,b,c|x,1,1,.2|y,1,-1,.2|z,1,0,.2"
    text = "{},b.1,b.2,b.3|1.1,1,-1,0|.9,1,-1,0"
    found = draws(text.format("a"), bank)
    assert values(found, "a").tolist() == [[1.1] * 3, [0.9] * 3]
    assert (values(found, "c") == 0.2).all()
    with pytest.raises(InputError, match="what alpha stands for"):
        draws(text.format("alpha"), bank)
    assert (values(draws(text.format("alpha"), bank, "alpha=,c=.25"), "c") == 0.25).all()


def test_another_constant_D(draws):
    bank, text = "id,a,b|x,1.176,1|y,.588,-1|z,.294,0", f"{wide('{}.{}', 'a', 'b')}|{ROWS}"
    with pytest.raises(InputError, match=r"typically 1\.70 times.*--draw-columns D=1"):
        draws(text, bank, D=1.7)
    mirt = f"{wide('{}.{}', 'a1', 'd')}|{INTERCEPTS}"
    expected = irtproof.bank_from_arrays(a=A[0], b=B[0], D=1)
    for found in (draws(text, bank, "D=1", D=1.7), draws(mirt, bank, D=1.7)):
        assert (values(found, "D") == 1.7).all()
        assert irtproof.probabilities(found[0], [0.3]) == pytest.approx(
            irtproof.probabilities(expected, [0.3])
        )


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        (f"{wide('{}[{}]', 'alpha', 'beta')}|{ROWS}", "what alpha, beta stand for"),
        (f"{wide('{}[{}]', 'a', 'd')}|{ROWS}", "what d stands for"),
        (f"{wide('{}[{}]', 'a', 'b')}|2,1,.5,-1,1,0|2,1,.5,-1.1,1.1,0", "b=-NAME"),
        (f"{wide('{}[{}]', 'b')}|1,-1,0|1,-1,0", "has no a, which differs"),
        ("a.1,a.2,b.1,b.2|2,1,1,-1|2,1,1,-1", "not those of the 3 items"),
        (f"{wide('{}[{}]', 'a', 'b')}|{ROWS[:-4]}", "draw 2, item z, column b"),
        (f"{wide('{}[{}]', 'a', 'b')}|2,1,.5,1,-1,0", "two or more draws"),
        (f"draw,id,a,b|{LONG.rpartition('|')[0]}", "row 5 has 2 rows"),
        (f"draw,id,a,b|{LONG.replace('y', 'w')}", "draw 1 has no item y"),
        (f"draw,id,a,b|{LONG}|{LONG}", "add a column chain"),
        (BANK, "no column that numbers the draws"),
        (CMDSTAN.format(1, "").replace("Adaptation", ""), "does not mark its end"),
        ("draw,id,a,b,w|" + LONG.replace("|", ",.5|") + ",.5", "--draw-columns 'w='"),
    ],
)
def test_refusals(draws, text, refusal):
    with pytest.raises(InputError, match=refusal):
        draws(text)
