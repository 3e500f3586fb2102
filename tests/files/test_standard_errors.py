"""A source's standard errors stay with its items, in its own parameterisation."""

import io
import pickle
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof import InputError
from irtproof.files.standard_errors import carried
from irtproof.studies.study_file import read_plan

HERE = Path(__file__).parent
_, *PARTS = re.split(r"^=== (\S+) (\S+) ?\n", (HERE / "r/mirt_errors.txt").read_text(), flags=re.M)
MIRT = dict(zip(zip(PARTS[::3], PARTS[1::3], strict=True), PARTS[2::3], strict=True))
OPTIONS = {"binary": {}, "graded": {}, "rsm": {"model": "rsm"}}
WITH_ERRORS = ["one_row_SE", "data_frame_limits", "printed_SE", "printed_limits"]


def estimates(bank, j=0):
    return {x.name: (x.standard_error, dict(x.moves)) for x in bank.item_errors()[j].estimates}


def covariance(errors, parameters):
    J = np.array(errors.jacobian(parameters)) * [x.standard_error for x in errors.estimates]
    return J @ np.array(errors.correlations or np.eye(J.shape[1])) @ J.T


@pytest.fixture
def fit(save):
    def read(case, form, *, vcov=False, edit=("", "")):
        second = save(MIRT[case, "vcov"].replace(*edit), "vcov.csv") if vcov else None
        return irtproof.read_bank(save(MIRT[case, form]), se_file=second, **OPTIONS[case])

    return read


@pytest.mark.parametrize("form", ["items", "mod2values", "one_row_SE", "data_frame_limits"])
@pytest.mark.parametrize("case", ["binary", "graded"])
def test_covariances_give_mirts_own_errors_of_a_and_b(fit, case, form):
    theirs = pd.read_csv(io.StringIO(MIRT[case, "IRTpars"]), index_col=0)["SE"].fillna(0)
    bank = fit(case, form, vcov=True)
    for item, errors in zip(bank, bank.item_errors(), strict=True):
        names = tuple(name for name in item.columns if name != "D")
        expected = [theirs[f"{item.id}.{name.replace('c', 'g')}"] for name in names]
        assert np.sqrt(np.diag(covariance(errors, names))) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("form", WITH_ERRORS)
@pytest.mark.parametrize("case", OPTIONS)
def test_errors_and_limits_of_mirt_agree_with_its_matrix(fit, case, form):
    banks = fit(case, form), fit(case, "items", vcov=True)
    for item, ours, theirs in zip(banks[0], *(x.item_errors() for x in banks), strict=True):
        variances = [
            np.diag(covariance(replace(x, correlations=None), tuple(item.columns)))
            for x in (ours, theirs)
        ]
        assert variances[0] == pytest.approx(variances[1], rel=0.02 if "printed" in form else 1e-9)
        if "printed" not in form or case == "rsm":
            assert [bool(x.shared) for x in ours.estimates] == [
                bool(x.shared) for x in theirs.estimates
            ]


def test_shared_parameters_of_mirt(fit):
    slopes = [x.estimates[0].shared for x in fit("graded", "items", vcov=True).item_errors()]
    assert slopes[0] == slopes[1] != "" == slopes[2] == slopes[3]
    second = fit("rsm", "one_row_SE").item_errors()[1].estimates
    assert [(x.name, bool(x.shared)) for x in second] == [
        *((f"b{k}", True) for k in (1, 2, 3)),
        ("c", False),
    ]


def test_a_matrix_of_another_fit_is_refused(fit, save):
    matrix = save(MIRT["binary", "vcov"], "vcov.csv")
    for text in (MIRT["binary", "IRTpars"], MIRT["graded", "items"]):
        with pytest.raises(InputError, match="Give the whole of mod2values"):
            irtproof.read_bank(save(text), se_file=matrix)
    with pytest.raises(InputError, match="save both from one fit"):
        fit("binary", "one_row_SE", vcov=True, edit=('"a1.1",0.0', '"a1.1",0.1'))
    negative = fit("binary", "items", vcov=True, edit=('"a1.1",0.0', '"a1.1",-0.0'))
    with pytest.raises(InputError, match="standard error of a1 is nan"):
        negative.item_errors()


def test_a_matrix_as_people_save_it(fit, save):
    frame = pd.read_csv(io.StringIO(MIRT["binary", "vcov"]), dtype=str)
    frame = frame.rename(columns=str.upper).iloc[::-1, ::-1].assign(note="x")
    again = irtproof.read_bank(
        save(MIRT["binary", "items"]), se_file=save(frame.to_csv(index=False, sep=";"), "vcov.csv")
    )
    assert again.item_errors() == tuple(fit("binary", "items", vcov=True).item_errors())


def test_mod2values_may_be_sorted(fit, save):
    header, *rows = MIRT["graded", "mod2values"].splitlines()
    bank = fit("graded", "mod2values", vcov=True)
    again = irtproof.read_bank(
        save("|".join([header, *rows[::-1]])), se_file=save(MIRT["graded", "vcov"], "vcov.csv")
    )
    assert estimates(again, -1) == estimates(bank)


@pytest.mark.parametrize(
    "header",
    [
        "a,se_a,b,se_b",
        "a,a.se,b,b.se",
        "a,SE,b,SE",
        "a,s.e.,b,SE.1",
        "a,SEa,b,SEb",
        "Slope,Slope (SE),Difficulty,Std. error of difficulty",
        "Slope,sd_a,Difficulty,sd_b",
    ],
)
def test_names_of_columns(read, header):
    bank = read(f"id,{header}|x,2,0.1,1,0.2|y,3,(0.3),0,0.4", D=1.7)
    assert list(estimates(bank, 1).values()) == [(0.3, {"a": 1}), (0.4, {"b": 1})]


def test_other_columns_are_no_errors(read):
    assert not read("id,a1,d,g,u,use,seg,sd|x,2,1,.2,1,1,3,.4").has_standard_errors
    assert not read("id,a,b,se_a,se_b|x,2,1,0,NA", D=1).has_standard_errors


def test_intercepts_and_logits(read):
    found = estimates(read("id,a1,d,logit(g),se_a1,se_d,se_logit(g)|x,2,-3,0,.1,.2,.3"))
    assert found == {
        "a1": (0.1, {"a": 1, "b": -0.75}),  # b = −d/a
        "d": (0.2, {"b": -0.5}),
        "logit(g)": (0.3, {"c": 0.25}),
    }


OFFSETS = "id,a,b,d1,d2,se_a,se_b,se_d1,se_d2|x,2,1,.5,-.5,.1,.2,.3,.3|y,1,0,,,.1,.4,,"


def test_offsets_that_sum_to_zero_lose_their_last(read):
    assert estimates(read(OFFSETS, D=1.7, model="gpcm")) == {
        "a": (0.1, {"a": 1}),
        "b": (0.2, {"b1": 1, "b2": 1}),
        "d1": (0.3, {"b1": -1, "b2": 1}),
    }


def test_files_of_programs():
    bilog = irtproof.read_bank(HERE / "programs/bilog.PAR", D=1.7)
    line = (HERE / "programs/bilog.PAR").read_text().splitlines()[4]
    fields = list(map(float, re.findall(r"\d\.\d{5}", line)))
    assert [x for x, _ in estimates(bilog).values()] == [
        x for x in fields[3:6:2] + fields[9:10] if x
    ]
    assert not any(name.startswith("irtproof") for name in bilog.columns)


def test_an_overflowed_error_leaves_the_bank_readable(save):
    lines = (HERE / "programs/bilog.PAR").read_text().splitlines()
    lines[4] = lines[4][:66] + "*" * 10 + lines[4][76:]
    bank = irtproof.read_bank(save("\n".join(lines).encode()), D=1.7)
    assert bank == irtproof.read_bank(HERE / "programs/bilog.PAR", D=1.7)
    with pytest.raises(InputError, match=r"of b is \*+"):
        bank.item_errors()


@pytest.mark.parametrize(
    ("rows", "shared"),
    [
        ("x,1.2,1,.05,.1|y,1.2,0,.05,.2|z,1.2,2,.05,.3", [True, True, True]),
        ("x,1.2,1,.05,.1|y,1.2,0,.05,.2|z,1.3,2,.05,.3", [False, False, False]),
        ("x,1.234567,1,.05432,.1|y,1.234567,0,.05432,.2|z,1,2,.05,.3", [True, True, False]),
    ],
)
def test_a_common_slope_is_told_from_chance(read, rows, shared):
    for items in ("x,y,z", "x,y", "x"):
        bank = read(f"id,a,b,se_a,se_b|{rows}", D=1, items=items)
        assert [bool(x.estimates[0].shared) for x in bank.item_errors()] == shared[: len(bank)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("id,a,b,se_a,se_b|x,2,1,-.1,.2", r"item x: the standard error of a is -\.1"),
        ("id,a,b,se_a,se_b|x,2,1,NaN,.2", "of a is NaN"),
        ("id,a,b,se_a,se_b|x,2,1,.1,1e999", "of b is 1e999"),
        ("id,a,b,se_b|x,2,1,.2|y,3,1,.3", "no standard errors of a. Add or fill a column se_a"),
        ("id,a,b,se_a,se_b|x,2,1,,.2|y,3,1,,.3", "no standard errors of a"),
        ("id,a,b,c,se_a,se_b,se_c|x,2,1,,.1,.2,.3", "has no such parameter"),
        ("id,model,a,b,c,se_a,se_b,se_c|x,2PL,2,1,0,.1,.2,.3", "fixed in a 2PL item"),
        ("id,a,b,se_a,se_b,b_se|x,2,1,.1,.2,.3", "--columns 'se_b=se_b'"),
        ("id,model,a,b,d1,d2,se_b,se_d1,se_d2|x,GPCM,2,1,1,2,.1,.2,.3", "do not sum to 0"),
        ("id,a,b,irtproof_errors|x,2,1,{", "damaged"),
    ],
)
def test_a_bad_error_matters_only_when_it_is_asked_for(read, tmp_path, text, problem):
    bank = read(text, D=1, reverse="x")
    assert "cannot be used" in str(irtproof.describe_bank(bank))
    irtproof.write_bank(bank, tmp_path / "again.csv")
    for same in (bank, irtproof.read_bank(tmp_path / "again.csv")):
        with pytest.raises(InputError, match=problem):
            same.item_errors()


def test_advice_on_columns(read):
    two = read("id,a,b,se_a,se_b,b_se|x,2,1,.1,.2,.3", D=1, columns={"se_b": "b_se"})
    assert estimates(two)["b"][0] == 0.3
    named = read("id,k,b,w,se_b|x,2,1,.1,.2|y,3,1,.1,.2", D=1, columns={"a": "k", "se_k": "w"})
    assert estimates(named)["k"] == (0.1, {"a": 1})
    assert list(estimates(read("id,a,b,se_a,se_b|x,2,1,0,.2|y,3,1,0,.3", D=1))) == ["b"]


def test_a_bad_error_of_an_item_left_out_does_not_count(read):
    bank = read("id,a,b,se_a,se_b|x,2,1,?,.2|y,2,1,.1,.3", D=1)
    assert estimates(bank.take([1])) == {"a": (0.1, {"a": 1}), "b": (0.3, {"b": 1})}


@pytest.mark.parametrize("case", OPTIONS)
def test_errors_follow_their_items(fit, tmp_path, case):
    bank = fit(case, "items", vcov=True)
    assert (bank.sha256, bank) == (fit(case, "items").sha256, fit(case, "items"))
    id = bank.ids[1]
    turned = irtproof.read_bank(bank, items=[id], reverse=[id])
    before, after = ("a", "b", "c"), ("a", "b", "d")
    signs = np.array([-1, 1, -1])
    if case != "binary":
        before, after, signs = ("a", "b1", "b2", "b3"), ("a", "b3", "b2", "b1"), [-1, 1, 1, 1]
    expected = covariance(bank.item_errors()[1], before) * np.outer(signs, signs)
    assert covariance(turned.item_errors()[0], after) == pytest.approx(expected, rel=1e-14)
    for each in (bank, turned):
        irtproof.write_bank(each, tmp_path / "again.csv")
        copies = (
            irtproof.read_bank(tmp_path / "again.csv"),
            irtproof.read_bank(each, D=1),
            pickle.loads(pickle.dumps(each)),
        )
        assert all(x == each and x.item_errors() == each.item_errors() for x in copies)


def test_errors_on_another_scale(read):
    bank = read("id,a1,d,se_a1,se_d|x,2,-3,.1,.2")

    def rescaled(item):
        return replace(item, a=Fraction(item.a) / 10, b=50 + 10 * Fraction(item.b))

    errors = carried(bank.item_errors()[0], bank.items[0], rescaled)
    assert errors.jacobian(("a", "b")) == [[0.1, 0], [-7.5, -5]]


def test_text_columns_are_not_taken_for_errors_of_converted_parameters(read, tmp_path):
    path = tmp_path / "again.csv"
    irtproof.write_bank(read("id,a,b,se_a,se_b|x,2,1,.1,.2", D=1), path)
    assert "irtproof_errors" not in path.read_text()
    bank = read("id,a,b1,b2,se_a,se_b1,se_b2|x,2,0,1,.1,.2,.3", D=1, model="grm", reverse="x")
    irtproof.write_bank(bank, path)
    assert estimates(irtproof.read_bank(path))["b1"] == (0.2, {"b2": 1})


def test_errors_of_models_defined_in_sympy(read):
    bank = read("id,a1,d,g,u,logS,se_a1,se_d,se_logS|x,2,-3,0,1,0,.1,.2,.3", reverse="x")
    assert estimates(bank)["logS"] == (0.3, {"xi": 1})


POOL = "ID,MODEL,PAR1,PAR2,PAR3|1,3PL,1.2,-1,.2|2,GPC,.8,1,0|3,2PL,1,.5,"
POOL_ERRORS = "ID,MODEL,PAR1,PAR2,PAR3|3,2PL,.1,.2,|2,GPC,.07,.3,.4|1,3PL,.08,.5,.06"


def test_second_file_of_test_design(read, save):
    bank = read(POOL, se_file=save(POOL_ERRORS, "errors.csv"))
    assert estimates(bank, 0)["PAR3"] == (0.06, {"c": 1})
    assert estimates(bank, 1)["PAR3"] == (0.4, {"b2": 1})
    decimals = read(POOL, se_file=save(re.sub(r"\|(\d)", r"|\1.0", POOL_ERRORS), "errors.csv"))
    assert decimals.item_errors() == bank.item_errors()
    short = read(POOL, se_file=save(POOL_ERRORS.rpartition("|")[0], "errors.csv"))
    with pytest.raises(InputError, match="no row for item 1"):
        short.item_errors()
    with pytest.raises(InputError, match="the parameters themselves"):
        read(POOL, se_file=save(POOL, "errors.csv"))


def test_errors_are_not_read_as_a_bank(read, save):
    with pytest.raises(InputError, match=r"--se-file.*--columns 'PAR1=PAR1'"):
        read(POOL_ERRORS)
    assert len(read(POOL_ERRORS, columns={"PAR1": "PAR1"})) == 3
    with pytest.raises(InputError, match="its name has the word SE"):
        irtproof.read_bank(save("ID,MODEL,PAR1|1,1PL,.1", "pool_se.csv"))


def test_commands_and_studies_take_the_second_file(cli, save):
    bank, errors = save(POOL), save(POOL_ERRORS, "errors.csv")
    assert "of PAR1, PAR2, PAR3" in cli("items", bank, "--se-file", errors).out
    assert cli("items", bank, "--se-file", errors, "--write", errors).code == 2
    study = '[banks]|one = { file = "bank.csv", se_file = "errors.csv" }|[design]|cut = 0'
    plan, inputs = read_plan(save(study, "study.toml"))
    assert plan.banks["one"].has_standard_errors
    assert errors in inputs
