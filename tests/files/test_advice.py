"""Following a refusal's advice, as it is printed, gives the right bank or responses."""

# ruff: noqa: E501

import shlex
from pathlib import Path

import numpy as np
import pytest
from sympy import exp, symbols

import irtproof
from irtproof import InputError
from irtproof.studies.study_file import read_plan
from irtproof_numeric.data import limits
from support import spelled

PROGRAMS = Path(__file__).parent / "programs"
X = "x 2PL D=1 a=2 b=1"
GUESSED = "x 3PL D=1 a=2 b=1 c=0.2"
RISING, FALLING = "x GPCM D=1 a=2 b1=0.5 b2=1.5", "x GPCM D=1 a=2 b1=1.5 b2=0.5"
GRADED = "x GRM D=1 a=2 b1=0.5 b2=1.5"
PISA = "id,b,d1,d2|x,1,-.5,.5|y,2,0,0"
RATING = "id,a1,b1,b2,c|x,2,1,0,-1"

# The file, the options first given, what each refusal in turn advises, and the bank that is meant.
# Advice is an option to add, "drop" and an option, or its words with the edit that follows them.
ADVICE = [
    ("id,a,b|x,2,1", "", ["--D 1"], X),
    ("id,a,b|x,2,1", "", ["--D 1.702"], "x 2PL D=1.702 a=2 b=1"),
    ("id,model,a,b|x,ogive,2,1", "", ["--D 1"], "x ogive D=1 a=2 b=1 c=0 d=1"),
    ("id,D,a,b|x,,2,1", "", [("or give --D", "--D 1")], X),
    ("id,D,a,b|x,,2,1", "", [("fill it in", "x,,", "x,1,")], X),
    ("id,a1,d,g|x,2,-2,0", "--D 1.7", ["drop --D 1.7"], X),
    ("id,a0,a1,c0,c1|x,0,2,0,1", "--D 1.7", ["drop --D 1.7"], "x NRM a0=0 a1=2 c0=0 c1=1"),
    ("id,D,a0,a1,c0,c1|x,1.7,0,2,0,1", "", [("leave the cell empty", "1.7", "")], "x NRM a0=0 a1=2 c0=0 c1=1"),
    ("id,model,a,b,D|x,2PL,2,1,|y,CLL,2,1,", "--D 1.7", [("in a column D", ",|y,CLL,2,1,", ",1.7|y,CLL,2,1,1"), "drop --D 1.7"], "x 2PL D=1.7 a=2 b=1|y CLL D=1 a=2 b=1"),
    ("id,a,b,D|x,2,1,.9|y,2,1,.8", "", ["--columns d=D", "--D 1"], "x 4PL D=1 a=2 b=1 c=0 d=0.9|y 4PL D=1 a=2 b=1 c=0 d=0.8"),
    ("id,a,b,D|x,2,1,.9|y,2,1,.8", "", ["--columns D=D"], "x 2PL D=0.9 a=2 b=1|y 2PL D=0.8 a=2 b=1"),
    # Models
    ("id,a,b1,b2|x,2,.5,1.5", "", ["--model grm", "--D 1"], GRADED),
    ("id,a,b1,b2|x,2,.5,1.5", "", ["--model gpcm", "--D 1"], RISING),
    ("id,b|x,1", "", ["--model rasch"], "x Rasch D=1 a=1 b=1"),
    ("id,b|x,1", "", ["--model cll"], "x CLL D=1 a=1 b=1"),
    ("id,b1,b2|y,1,|x,1,0", "", ["--model pcm", "--D 1"], "y Rasch D=1 a=1 b=1|x PCM D=1 a=1 b1=1 b2=0"),
    ("id,k,b|x,2,1", "--D 1", [("--columns a=NAME", "--columns a=k")], X),
    ("id,k,b1,b2|x,2,.5,1.5", "--D 1", [("--columns a=NAME", "--columns a=k"), "--model grm"], GRADED),
    (RATING, "", ["--model rsm"], "x RSM D=1 a=2 b1=1.5 b2=0.5"),
    (RATING, "", ["--model grsm"], "x GRM D=1 a=2 b1=0 b2=1"),
    (RATING, "--model gpcm", ["--model rsm"], "x RSM D=1 a=2 b1=1.5 b2=0.5"),
    ("id,a1,b1,b2,c|x,2,.5,1.5,0", "", ["--model grm", "--D 1"], GRADED),
    ("id,a1,d1,d2|x,2,-3,-1", "", ["--model sequential"], "x sequential D=1 a=2 b1=1.5 b2=0.5"),
    ("id,model,a,b1,b2|x,GPC,2,.5,1.5", "--D 1 --model grm", ["drop --model"], RISING),
    ("id,a,b|x,2,1", "--D 1 --model grm", ["drop --model grm"], X),
    ("id,a,b,p,q|x,2,1,1,2", "--D 1 --model grm", [("--columns b1=NAME,b2=NAME", "--columns b1=p,b2=q"), "--columns 'b='"], "x GRM D=1 a=2 b1=1 b2=2"),
    ("id,a1,d1,d2|x,2,-1,-3", "--model 3pl", ["drop --model 3pl"], GRADED),
    ("id,model,a,b|x,Birnbaum,2,1", "--D 1", [("use one of Rasch, 1PL, 2PL", "Birnbaum", "2PL")], X),
    ("id,model,a,b,c|x,2PL,2,1,.2", "--D 1", [("correct the model", "2PL", "3PL")], GUESSED),
    ("id,model,a,b,c|x,2PL,2,1,.2", "--D 1", [("clear the cell", ".2", "")], X),
    ("id,par.1,par.2,par.3|x,2,.5,1.5", "--D 1", [("give --model", "--model grm")], GRADED),
    ("id,par.1,par.2|x,2,1", "--D 1", [("give --model", "--model 2pl")], X),
    ("id,par.1,par.2|x,2,1", "--D 1", [("add it", "2|x,2,1", "2,model|x,2,1,2PL")], X),
    ("id,model,a,par.1,par.2|x,2PLM,3,2,1", "--D 1", [("keep one", "M,3", "M,")], X),
    ("id,a1,d,g,u|y,1,0,NA,NA|x,2,-2,0,1", "", [("delete its row", "y,1,0,NA,NA|", "")], X),
    ("id,a1,d,g,u|x,2,-2,NA,NA", "", [("in a column model", "u|x,2,-2,NA,NA", "u,model|x,2,-2,NA,NA,2PL")], X),
    ("id,a1,b1,t1,d,g,u|y,1,0,.5,,,|x,2,,,-2,0,1", "", [("delete the rows", "y,1,0,.5,,,|", "")], X),
    ("id,a1,d,g,u,ak0,ak1,d0,d1|y,1,0,0,1,0,1,0,1|x,2,-2,0,1,,,,", "", [("delete its row", "y,1,0,0,1,0,1,0,1|", "")], X),
    ("id,a,s1,s2|x,2,.5,1.5", "--D 1 --model grm", [("give its role", "--columns b1=s1,b2=s2")], GRADED),
    ("id,a,c1,c2|x,2,-1,-3", "--D 1", [("name them intercept1", "c1,c2", "intercept1,intercept2")], GRADED),
    ("id,a1,a2,c1,c2|x,1,2,1,3", "", [("from a0 and c0", "a1,a2,c1,c2", "a0,a1,c0,c1")], "x NRM a0=1 a1=2 c0=1 c1=3"),
    ("item,alpha,beta|x,2,1", "", ["--model 2pl", "--D 1"], X),
    ("item,alpha,beta,tau.Cat1,tau.Cat2|x,2,1,-.5,.5", "", ["--model gpcm"], RISING),
    (",Catgr.1,Catgr.2,Dscrmn|x,.5,1.5,2", "", ["--model gpcm"], RISING),
    # Offsets
    (PISA, "", ["--offsets added", "--zero-offsets padding", "--model pcm", "--D 1"], "x PCM D=1 a=1 b1=0.5 b2=1.5|y Rasch D=1 a=1 b=2"),
    (PISA, "--D 1 --model pcm", ["--zero-offsets steps", "--offsets subtracted"], "x PCM D=1 a=1 b1=1.5 b2=0.5|y PCM D=1 a=1 b1=2 b2=2"),
    (PISA, "--items y", ["--zero-offsets padding", "--model pcm"], "y Rasch D=1 a=1 b=2"),
    ("id,a,b,d1,d2,d3|x,2,1,.5,-.5,0", "--D 1 --model gpcm", ["--zero-offsets padding"], RISING),
    ("id,a,b,d1,d2,d3|x,2,1,.5,-.5,0|y,2,1,1,-1,0|z,2,1,,,", "--D 1 --model gpcm", ["--zero-offsets padding"], f"{RISING}|y GPCM D=1 a=2 b1=0 b2=2|z 2PL D=1 a=2 b=1"),
    ("id,a,b,d1,d2,d3|x,2,1,0,.5,-.5|y,2,1,0,1,-1", "--D 1 --model gpcm", [("delete its column", ",d3|x,2,1,0,.5,-.5|y,2,1,0", "|x,2,1,.5,-.5|y,2,1")], f"{RISING}|y GPCM D=1 a=2 b1=0 b2=2"),
    ("id,a,b,d1,d2,d3|x,2,1,0,1,-1|y,2,1,0,1,-1", "--D 1 --model gpcm", ["--zero-offsets steps"], "x GPCM D=1 a=2 b1=1 b2=0 b3=2|y GPCM D=1 a=2 b1=1 b2=0 b3=2"),
    ("id,a,b,Step 1,Step 2|x,2,1,.5,-.5", "--D 1 --model gpcm", ["--offsets added"], FALLING),
    ("id,a,b,Step 1,Step 2|x,2,1,.5,-.5", "--D 1 --model gpcm", ["--offsets subtracted"], RISING),
    ("id,a,Item location,b1,b2|x,2,1,.5,1.5", "--D 1 --model gpcm", ["--columns 'Item location='"], RISING),
    ("id,a,intercept,intercept1,intercept2|x,2,-2,-1,-3", "--D 1", ["--columns 'intercept='"], GRADED),
    ("NAEPid,a,b,d1,d2|x,2,1,.5,-.5", "--D 1 --offsets added", ["drop --offsets"], RISING),
    ("id,a,b|x,2,1", "--D 1 --zero-offsets steps", ["drop --zero-offsets"], X),
    # Columns
    ("id,Steepness,b|x,2.5,1", "--D 1", ["--columns 'a=Steepness'"], "x 2PL D=1 a=2.5 b=1"),
    ("id,a,b,luck|x,2,1,.2", "--D 1", ["--columns 'c=luck'"], GUESSED),
    ('id,a,b,"w, k=1",v,v|x,2,1,.2,.3,.4', "--D 1", ["--columns 'w  k 1=,v='"], X),
    ("id,a,b,w,v|x,2,1,.2,.3", "--D 1", ["--columns 'w=text,v=text'"], X),
    ("id,D,a,b,gamma,irtproof_format|x,1,2,1,.2,1", "", [("rename them", "gamma", "g_se")], X),
    ("id,model,a,b|x,NRM,2,1", "--D 1", [("needs a0, a1... and c0, c1...", "a,b|x,NRM,2,1", "a0,a1,c0,c1|x,NRM,0,2,0,1")], "x NRM a0=0 a1=2 c0=0 c1=1"),
    ("id,a,b,|x,2,1,.2", "--D 1", [("name it", "b,|", "b,c|")], GUESSED),
    ("id,a,slope,b|x,3,2,1", "--D 1", [("--columns a=NAME", "--columns a=slope")], X),
    ("id,a,slope,b|x,3,2,1", "--D 1", [("rename one", "id,a", "id,old")], X),
    ("id,a,d|x,2,1", "--D 1", ["--columns 'b=d'"], X),
    ("id,a,d|x,2,-2", "--D 1", ["--columns 'intercept=d'"], X),
    ("id,a,d1,d2|x,2,-1,-3", "--D 1", ["--columns 'intercept1=d1,intercept2=d2'"], GRADED),
    ("id,a,d1,d2|x,2,.5,1.5", "--D 1", ["--columns 'b1=d1,b2=d2'", "--model grm"], GRADED),
    ("id,k,t|x,2,1", "--D 1", [("--columns a=NAME,b=NAME", "--columns a=k,b=t")], X),
    ("k,t|2,1", "--D 1", [("--columns a=NAME,b=NAME", "--columns a=k,b=t")], "item 1 2PL D=1 a=2 b=1"),
    # Cells and rows
    ("id,a,b,c|x,2,1,20", "--D 1", [("divide a percent by 100", "20", ".2")], GUESSED),
    ("id,a,b,c|x,2,1,20%", "--D 1", [("as a proportion", "20%", ".2")], GUESSED),
    ("id,a,b|x,,1", "--D 1", [("fill in the slope", ",,", ",2,")], X),
    ("id,a,b|x,2,1|y,2,", "--D 1", [("leave the item out", "--items x")], X),
    ("id,a1,d|x,2,-2|y,0,1", "", [("leave the item out", "--items x")], X),
    ("id,a,cb1,cb2|x,2,,1.5", "--D 1", [("fill it in", ",,", ",.5,")], GRADED),
    ("id,a,b,d|x,2,1,|y,2,1,.9", "--D 1", [("with 1 if that is meant", ",|", ",1|")], f"{X}|y 4PL D=1 a=2 b=1 c=0 d=0.9"),
    ("id,a,b,form|x,2,1,A|x,3,1,B", "--D 1", [("--where", "--where form=A")], X),
    ("id,a,b|x,2,1|x,3,1", "--D 1", [("its own id", "x,3", "y,3")], f"{X}|y 2PL D=1 a=3 b=1"),
    ("id,a,b|,2,1", "--D 1", [("give it one", "|,", "|x,")], X),
    ("id,a,b|x,2,1|Mean,2,1", "--D 1", [("delete it", "|Mean,2,1", "")], X),
    ("id,a,b|Mean,2,1", "--D 1", [("another id", "Mean", "x")], X),
    ("x,2,1|id,a,b", "--D 1", [("put it first", "x,2,1|id,a,b", "id,a,b|x,2,1")], X),
    ("id,a,b,note|x,2,1,so, so", "--D 1", [("quote cells", "so, so", '"so, so"')], X),
    ("id a c b|x 2 1", "--D 1", [("write NA for a gap", "2 1", "2 NA 1")], X),
    ("id;a;b|x;2,000;1.0", "--D 1", [("decimal points only", "2,000", "2.000")], X),
    (",par|x.a1,2|x.d,-2|x.a1,3", "", [("keep one fit", "|x.a1,3", "")], X),
    ("item,AXsi_.Cat1,B.Cat1.Dim1|x,2,", "", [("fill it in", "x,2,", "x,2,2")], X),
]  # fmt: skip


def options_in(text):
    words = shlex.split(text)
    return dict(zip(words[::2], words[1::2], strict=True))


@pytest.mark.parametrize(("text", "given", "advice", "meant"), ADVICE)
def test_advice_on_banks(cli, save, tmp_path, text, given, advice, meant):
    options, written = options_in(given), tmp_path / "written.csv"

    def run():
        typed = (f"{name}={value}" for name, value in options.items())
        return cli("items", save(text), *typed, "--json", "--write", written)

    for step in advice:
        words, *action = (step, step) if isinstance(step, str) else step
        refusal = run()
        assert refusal.code == 2
        assert words in refusal.err
        if len(action) == 2:
            text = text.replace(*action)
        elif words.startswith("drop"):
            del options[words.split()[1]]
        else:
            ((name, value),) = options_in(*action).items()
            adds = name == "--columns" and name in options
            options[name] = f"{options[name]},{value}" if adds else value
    assert run().err == ""
    assert spelled(irtproof.read_bank(written)) == meant


def test_one_refusal_names_every_option_that_is_needed(read):
    with pytest.raises(InputError) as refusal:
        read(PISA)
    questions = str(refusal.value).split("\nAlso, ")
    options = ["--offsets added", "--zero-offsets padding", "--model pcm", "--D 1 "]
    assert all(option in question for option, question in zip(options, questions, strict=True))
    with pytest.raises(InputError) as refusal:
        read("id,b|x,1")
    assert "--D" not in str(refusal.value)  # Rasch items need none


def test_a_bank_that_is_too_large_is_read_in_part(read, monkeypatch):
    monkeypatch.setattr(limits, "BANK_ITEMS", 1)
    text = "id,D,a,b,form|x,1,2,1,A|y,1,2,1,B"
    with pytest.raises(InputError, match="choose some with --where"):
        read(text)
    assert spelled(read(text, where={"form": "A"})) == X


def test_advice_on_writing(read, tmp_path):
    text = "id,D,a,b,gamma|x,1,2,1,.5"
    kept = read(text, columns={"gamma": "text"})
    with pytest.raises(InputError, match=r"end the name in \.csv"):
        irtproof.write_bank(kept, tmp_path / "x.xlsx")
    with pytest.raises(InputError, match="leave them out with --columns 'gamma='; or rename them"):
        irtproof.write_bank(kept, tmp_path / "x.csv")
    for bank in read(text, columns={"gamma": ""}), read(text.replace("gamma", "rit")):
        irtproof.write_bank(bank, tmp_path / "x.csv")
        assert spelled(irtproof.read_bank(tmp_path / "x.csv")) == X


def test_winsteps_steps_are_read_from_the_table_that_is_advised(read):
    with pytest.raises(InputError, match=r"MEASURE as b, .* as tau1, tau2\.\.\., and PCM"):
        read((PROGRAMS / "winsteps.txt").read_text().replace("260.0", "620.0"))
    bank = read("id,model,D,b,tau1,tau2|x,PCM,1,1,-.5,.5")
    assert spelled(bank) == "x PCM D=1 a=1 b1=0.5 b2=1.5"


def test_a_model_that_is_not_built_in_is_read_once_a_plugin_defines_it(read):
    text = "id,a1,d|x,.5,-1"
    with pytest.raises(InputError, match=r"unfolding .* give --plugin"):
        read(text, model="ideal")
    theta, a1, d = symbols("theta a1 d")
    ideal = irtproof.custom_model(exp(-((a1 * theta + d) ** 2) / 2), name="ideal")
    bank = read(text, model="ideal", models=[ideal])
    P = irtproof.probabilities(bank, [0.7], route="generated")
    assert P[0, 0, 1] == pytest.approx(np.exp(-(0.65**2) / 2), rel=1e-14)


def test_oracle_tables_and_studies_take_the_options_that_their_refusals_name(cli, save):
    table = save("b,d1,d2,quantity,theta,category,value|0,1,0,probability,0,1,0.211941557617085")
    given = ["oracle", "grade", table, "--model", "pcm", "--D", 1]
    assert "--offsets added" in cli(*given).err
    assert cli(*given, "--offsets", "added", "--zero-offsets", "steps").code == 0
    assert cli(*given, "--offsets", "subtracted", "--zero-offsets", "steps").code == 1

    save(PISA)
    bank = 'file = "bank.csv", D = 1, model = "pcm", offsets = "added", zero_offsets = "padding"'
    plan, _ = read_plan(save(f"[banks]|pisa = {{ {bank} }}|[design]|cut = 0", "study.toml"))
    assert spelled(plan.banks["pisa"]) == "x PCM D=1 a=1 b1=0.5 b2=1.5|y Rasch D=1 a=1 b=2"


BANK = irtproof.bank_from_arrays(b=[0, 0], model="rasch", ids=["p", "q"])
LONG = "id,item,resp|x,p,1|x,q,0"


@pytest.mark.parametrize(
    ("text", "words", "action"),
    [
        ("id,p,q|x,2,1", "give --lowest-score", {"lowest_score": 1}),
        ("id,p,q,q|x,1,0,1", "keep one", (",q|x,1,0,1", "|x,1,0")),
        ("id,p,r|x,1,0", "rename them", (",r", ",q")),
        ("id,p,q|x,1,0|Total,1,0", "delete this row", ("|Total,1,0", "")),
        ("id,task,y|x,p,1|x,q,0", "the columns id, item and resp", ("task,y", "item,resp")),
        ("id,item,resp|x,p,2|x,q,1", "give --lowest-score", {"lowest_score": 1}),
        (f"{LONG}|x,q,1", "rows 3 and 4: x answers item q twice; keep one", ("|x,q,1", "")),
        ("id,item,resp|x,p,1|x,r,0", "items q, and its items r .* rename them", ("x,r", "x,q")),
        ("id,item,resp|x,p,1|,q,0", "row 3, column id: is empty; fill it in", ("|,", "|x,")),
        ("id,item,resp|x,p,1|x,,0", "row 3, column item: is empty; fill it in", (",,", ",q,")),
        (f"{LONG}|Total,,1", "delete this row of Total", ("|Total,,1", "")),
        ("who,item,resp|x,p,1|x,q,0", "name theirs id", ("who", "id")),
        ("id,person,item,resp|1,x,p,1|2,x,q,0", "id and person .* delete all", ("id,", "row,")),
        ("id,item,resp,score|x,p,1,1|x,q,0,1", "resp and score .* delete all", ("score", "sum")),
    ],
)
def test_advice_on_responses(save, text, words, action):
    with pytest.raises(InputError, match=words):
        irtproof.read_responses(save(text), BANK)
    text, options = (text, action) if isinstance(action, dict) else (text.replace(*action), {})
    examinees, responses = irtproof.read_responses(save(text), BANK, **options)
    assert (examinees, responses.tolist()) == (("x",), [[1, 0]])


@pytest.mark.parametrize("text", ["id,p,r|x,1,0", "id,item,resp|x,p,1|x,r,0"])
def test_responses_to_other_items_are_read_once_the_items_are_chosen(save, text):
    with pytest.raises(InputError, match="choose the items with --items"):
        irtproof.read_responses(save(text), BANK)
    chosen = irtproof.read_bank(BANK, items="p")
    assert irtproof.read_responses(save(text), chosen).responses.tolist() == [[1]]
