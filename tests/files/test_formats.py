"""Each format gives the parameters that its program means."""

# ruff: noqa: E501

import json
import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof.files import formats
from support import PUBLIC_BANKS, reference, spelled

HERE = Path(__file__).parent


def probabilities(bank, theta=0.5):
    table = irtproof.probabilities(bank, [theta], route="generated")[0]
    return [row[:count] for row, count in zip(table, bank.categories, strict=True)]


ONE = {"D": 1}
TABLES = [
    ("id,model,D,a,b,c,d|x,4PL,1.7,2,1,.1,.9", {}, "x 4PL D=1.7 a=2 b=1 c=0.1 d=0.9"),
    ("ID,D,A,B,C,D|x,1,2,1,.1,.9", {}, "x 4PL D=1 a=2 b=1 c=0.1 d=0.9"),
    ("id,a,b,c,d|x,2,1,.1,1.702", {}, "x 3PL D=1.702 a=2 b=1 c=0.1"),
    ("A,B,C,D|2,1,.1,1", {"D": 1.7}, "item 1 3PL D=1.7 a=2 b=1 c=0.1"),
    ("id,model,b|x,Rasch,1", {}, "x Rasch D=1 a=1 b=1"),
    ("id,measure|x,1", {"model": "rasch"}, "x Rasch D=1 a=1 b=1"),
    ("id,model,D,b1,b2|x,PCM,1,1,0", {}, "x PCM D=1 a=1 b1=1 b2=0"),
    ("id,model,D,b,tau1,tau2|x,RSM,1,1,-.5,.5", {}, "x RSM D=1 a=1 b1=0.5 b2=1.5"),
    ("id,model,a0,a1,c0,c1|x,NRM,0,2,0,1", {}, "x NRM a0=0 a1=2 c0=0 c1=1"),
    ("a,b1,b2|2,0,1|1,0,", ONE | {"model": "grm"}, "item 1 GRM D=1 a=2 b1=0 b2=1|item 2 2PL D=1 a=1 b=0"),
    ("Item,Discrimination (a),Item difficulty,Guessing,SE b|x,2,1,.1,.3", ONE, "x 3PL D=1 a=2 b=1 c=0.1"),
    ("Name,Type,Slope,Step 1,Step 2,Difficulty|x,GPCM,2,1,0,hard", ONE, "x GPCM D=1 a=2 b1=1 b2=0"),
    ("k,s,t,a,gamma|x,2,1,9,.5", ONE | {"columns": {"id": "k", "a": "S", "b": "t", "gamma": ""}}, "x 2PL D=1 a=2 b=1"),
    ("id,a,d|x,2,1", ONE | {"columns": {"intercept": "d"}}, "x 2PL D=1 a=2 b=-0.5"),
    (",A1,A2,D,G,U|x,2,0,1,.1,1", {}, "x 3PL D=1 a=2 b=-0.5 c=0.1"),
    (",a1,d,logit(g),logit(u)|x,2,1,0,999|y,2,1,-999,999", {}, "x 3PL D=1 a=2 b=-0.5 c=0.5|y 2PL D=1 a=2 b=-0.5"),
    (",a1,d,top|x,2,1,.9", {"columns": {"d": "top"}}, "x 4PL D=1 a=2 b=-0.5 c=0 d=0.9"),
    (",a1,d1,d2|x,-2,1,-1", {}, "x GRM D=1 a=-2 b1=0.5 b2=-0.5"),
    ("ID,MODEL,PAR1,PAR2,PAR3|x,1PL,2,,|y,PC,2,1,|z,GPC,2,1,0", {}, "x 1PL D=1 a=1 b=2|y PCM D=1 a=1 b1=2 b2=1|z GPCM D=1 a=2 b1=1 b2=0"),
    ("id,cats,model,par.1,par.2,par.3|x,2,1PLM,2,1,0|y,3,GRM,2,0,1|z,2,DRM,2,1,.1", {"D": 1.7}, "x 1PL D=1.7 a=2 b=1|y GRM D=1.7 a=2 b1=0 b2=1|z 3PL D=1.7 a=2 b=1 c=0.1"),
    ("NAEPid,a,b,c,d1,d2|x,2,1,NA,-.5,.5", {"D": 1.7}, "x GPCM D=1.7 a=2 b1=1.5 b2=0.5"),
    ("item_id,a,CB1,CB2,NCAT|x,2,0,1,3", ONE, "x GRM D=1 a=2 b1=0 b2=1"),
    ("alphaj,bj,c1,c2|2,1,.5,-.5", ONE, "item 1 GRM D=1 a=2 b1=0.5 b2=1.5"),
    ("Item,ai,bi,ci,di1,di2|x,2,1,,-.5,.5|y,2,1,.1,,", {"D": 1.7, "model": "gpcm"}, "x GPCM D=1.7 a=2 b1=1.5 b2=0.5|y 3PL D=1.7 a=2 b=1 c=0.1"),
    ("Item,ai,bi,di1,di2|x,2,1,-.5,.5", ONE | {"model": "gpcm", "columns": {"a": "ai", "b": "bi"}}, "x GPCM D=1 a=2 b1=1.5 b2=0.5"),
    ("id,a,b,d1,d2|x,2,1,-.5,.5", ONE | {"model": "gpcm", "offsets": "added"}, "x GPCM D=1 a=2 b1=0.5 b2=1.5"),
    ("NAEPid,a,b,d1,d2|x,2,1,0,0", ONE, "x GPCM D=1 a=2 b1=1 b2=1"),
    ("id,a,b,d1,d2|x,2,1,0,0|y,2,1,,", ONE | {"model": "gpcm"}, "x GPCM D=1 a=2 b1=1 b2=1|y 2PL D=1 a=2 b=1"),
    ("id,model,a,b,d1,d2|x,2PL,2,1,0,0", ONE, "x 2PL D=1 a=2 b=1"),
    ("id,ncat,a,b,d1,d2,d3|x,3,2,1,0,0,0|y,2,2,1,0,0,0", ONE | {"model": "gpcm"}, "x GPCM D=1 a=2 b1=1 b2=1|y 2PL D=1 a=2 b=1"),
    (",Extrmt1,Extrmt2,Dscrmn|x,-1,1,2", {}, "x GRM D=1 a=2 b1=-1 b2=1"),
    (",Catgr.1,Catgr.2,Dscrmn|x,1,-1,2", {"model": "gpcm"}, "x GPCM D=1 a=2 b1=1 b2=-1"),
    (",Gussng,Dffclt,Dscrmn,P(x=1/z=0)|x,.1,1,2,.21", {}, "x 3PL D=1 a=2 b=1 c=0.1"),
    (",(Intercept),z1|x,1,2", {}, "x 2PL D=1 a=2 b=-0.5"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "options", "meant"), TABLES)
def test_tables(read, text, options, meant):
    assert spelled(read(text, **options)) == meant


PROGRAMS = {
    "flexmirt-prm.txt": "mc 3PL D=1 a=1.2 b=0.5 c=0.268941|two 2PL D=1 a=2 b=-0.25"
    "|essay GRM D=1 a=1.5 b1=-1 b2=-0.2 b3=0.8|steps GPCM D=1 a=2 b1=-0.65 b2=0.15",
    "bilog.PAR": "ITEM0001 3PL D=1 a=1.2 b=0.5 c=0.2|Q 2 2PL D=1 a=0.8 b=-1.25"
    "|FAR 3PL D=1 a=0.01 b=-120.5 c=0.25",
    "parscale_graded.PAR": "MC01 3PL D=1 a=1.2 b=0.5 c=0.2|0002 GRM D=1 a=0.8 b1=-0.5 b2=1"
    "|0003 GRM D=1 a=1.5 b1=-1.75 b2=-0.25",
    "parscale_partial.PAR": "MC01 3PL D=1 a=1.2 b=0.5 c=0.2|0002 GPCM D=1 a=0.8 b1=1 b2=-0.5"
    "|0003 GPCM D=1 a=1.5 b1=-0.25 b2=-1.75",
    "winsteps.txt": "Add fractions Rasch D=1 a=1 b=-0.75|Solve for x Rasch D=1 a=1 b=1.2"
    "|Count to ten Rasch D=1 a=1 b=-6.1",
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("european", [False, True])
def test_program_files(read, name, european):
    text = (HERE / "programs" / name).read_text()
    if european:
        text = text.replace("\t", ";").replace(".", ",").replace("\n", "\r\n")
    assert spelled(read(text.encode("utf-16"), D=1)) == PROGRAMS[name]


def test_winsteps_as_csv_falls_back_on_entry_numbers_when_names_repeat(read):
    bank = read('; ITEM|";ENTRY","MEASURE","STATUS","NAME"|1,.5,1,"x"|2,9999,-2,"y"|3,-1,1,"x"')
    assert spelled(bank) == "1 Rasch D=1 a=1 b=0.5|3 Rasch D=1 a=1 b=-1"
    assert "1 deleted" in bank.format


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("flexmirt-prm.txt", "two\t1\t1", "two\t1\t2", "row 2: item two has 2 factors"),
        ("flexmirt-prm.txt", "3\t3\t0", "3\t3\t1", "Trend"),
        ("flexmirt-prm.txt", "\t0.3000000", "", "item essay: these parameters do not fit"),
        ("bilog.PAR", "   1   3", "   1   4", "ends after 3 of 4 items"),
        ("bilog.PAR", "0.80000", "*******", "row 6: this is not an item line"),
        ("parscale_graded.PAR", "3    3", "3    1", "model 1 cannot be read"),
        ("parscale_graded.PAR", "  -0.75000", "", "needs 3 category values"),
        ("winsteps.txt", "260.0", "620.0", "Add fractions is polytomous"),
        ("winsteps.txt", "   .12", "   .06", "Add fractions is polytomous"),
        ("winsteps.txt", "1.20", "62.0", "USCALE=1"),
        ("winsteps.txt", "; ITEM", "; PERSON", "person file"),
    ],
)
def test_program_files_that_cannot_be_read(read, name, old, new, message):
    with pytest.raises(irtproof.InputError, match=message):
        read((HERE / "programs" / name).read_text().replace(old, new), D=1)


@pytest.mark.parametrize(
    "name", ["slope_intercept.csv", "slope_intercept_csv2.csv", "slope_intercept_table.txt"]
)
def test_mirt_exports_give_mirts_probabilities(name):
    bank = irtproof.read_bank(HERE / "mirt" / name)
    assert [item.model for item in bank] == ["GRM", "GPCM", "NRM", "2PL", "4PL"]
    theirs = np.loadtxt(HERE / "mirt" / "probabilities_at_0.5.txt")
    assert np.concatenate(probabilities(bank)) == pytest.approx(theirs, rel=1e-12)


def test_mirts_irt_parameters_give_mirts_probabilities():
    frame = pd.read_csv(HERE / "mirt" / "irt_parameters.csv", index_col=0)
    bank = irtproof.read_bank(frame.assign(model=frame.index.where([True] * 3 + [False] * 2)))
    theirs = np.loadtxt(HERE / "mirt" / "probabilities_at_0.5.txt")
    assert bank.ids[0] == "graded"
    assert np.concatenate(probabilities(bank)) == pytest.approx(theirs, rel=1e-12)


CATR_NAMES = {
    "GRM": "alphaj betaj1 betaj2 betaj3 betaj4",
    "GPCM": "alphaj deltaj1 deltaj2 deltaj3 deltaj4",
    "PCM": "deltaj1 deltaj2 deltaj3 deltaj4",
    "RSM": "lambdaj delta1 delta2 delta3 delta4",
    "NRM": "alpha1 c1 alpha2 c2 alpha3 c3",
}


@pytest.mark.parametrize("model", CATR_NAMES)
def test_catr_matrices_give_catrs_probabilities(model):
    peer = reference("peers/catR_Pi_Ii.json")
    case = next(case for case in peer["cases"] if case["model"] == model)
    frame = pd.DataFrame(case["items"], columns=CATR_NAMES[model].split())
    bank = irtproof.read_bank(frame, D=case["D"], model=model)
    ours = irtproof.probabilities(bank, peer["theta"], route="generated")
    assert ours == pytest.approx(np.array(case["P"]), abs=1e-14)


def test_conversions_are_exact(read):
    (item,) = read("a1,d,logit(g)|0.3,0.1,-1")
    assert (item.a * 10, item.b) == (3, Fraction(-1, 3))
    assert str(item.c).startswith("0.26894142136999512074884075817816372563")
    assert float(item.c) == pytest.approx(1 / (1 + math.e))


@pytest.mark.skipif(not PUBLIC_BANKS.is_dir(), reason="the public banks are not distributed")
def test_public_banks():
    entries = json.loads((PUBLIC_BANKS / "expected.json").read_text())
    assert len(entries) >= 22
    for entry in entries:
        unnamed = entry["file"] in ("catR_cat_pav.txt", "mirt_phq9_graded_IRTpars.csv")
        model = entry["model"] if unnamed else None
        whole = irtproof.read_bank(PUBLIC_BANKS / entry["file"], D=entry["D"], model=model)
        bank = irtproof.read_bank(whole, items=[entry["item"]])
        (item,) = bank
        assert (item.model if item.categories > 2 else "3PL") == entry["model"]
        ours = [item.a, *np.ravel(item.b), getattr(item, "c", 0)]
        theirs = [entry["a"], *entry["b"], entry["c"]]
        assert list(map(float, ours)) == pytest.approx(theirs, rel=1e-14)
        assert probabilities(bank, entry["theta"])[0] == pytest.approx(entry["p"], abs=1e-15)


def test_a_family_without_D_takes_none_and_drops_none(read, monkeypatch):
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Unscaled(irtproof.Item):
        a: float
        b: float
        model: str = "2PL"

    monkeypatch.setitem(formats.FAMILY_OF, "2PL", Unscaled)
    assert read("id,model,a,b|x,2PL,2,1").items == (Unscaled(id="x", a=2, b=1),)
    with pytest.raises(irtproof.InputError, match=r"column D: 1\.7 has no place"):
        read("id,model,D,a,b|x,2PL,1.7,2,1")
    with pytest.raises(irtproof.InputError, match=r"has no D; drop --D 1\.7"):
        read("id,model,a,b|x,2PL,2,1", D=1.7)
