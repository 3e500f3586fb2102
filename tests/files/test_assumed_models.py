"""A model that was assumed from a layout is stated by every result."""

import pytest

import irtproof

INTERCEPTS = "id,a1,d,g,u,d1,d2|x,2,,,,1,-1|y,1,0,0,1,,|z,2,,,,2,0"
NOTE = "assumed model: GRM, though sequential items have the same intercepts (--model sequential)"


@pytest.mark.parametrize(
    ("text", "assumed", "named"),
    [
        (INTERCEPTS, "GRM", "sequential"),
        (INTERCEPTS, "GRM", "grm"),
        ("id,a,intercept1,intercept2|x,2,1,-1", "GRM", "sequential"),
        ("id,a1,d|x,2,1", "2PL", "2pl"),
        ("id,a1,b1,c|x,1,1,.2", "3PL", "rsm"),
        ("id,a,cb1,cb2|x,2,0,1", "GRM", "gpcm"),
        ("NAEPid,a,b,d1,d2|x,2,0,1,-1", "GPCM", "grm"),
    ],
)
def test_nothing_is_assumed_once_the_model_is_named(read, text, assumed, named):
    (note,) = read(text, D=1).assumptions
    assert note.startswith(assumed)
    bank = read(text, D=1, model=named)
    assert (bank.items[0].model.lower(), bank.assumptions) == (named, ())


def test_an_assumption_goes_with_its_items(read):
    bank = read(INTERCEPTS)
    assert irtproof.read_bank(bank, items="z", D=1).assumptions == bank.assumptions
    assert irtproof.read_bank(bank, items="y").assumptions == ()


@pytest.mark.parametrize(
    "command",
    [
        "items BANK",
        "estimate BANK RESPONSES",
        "interval BANK --cut 0",
        "accuracy BANK --cut 0",
        "plan cuts BANK",
        "replay BANK RESPONSES --cut 0",
        "audit NAMED --true-bank BANK --cut 0 --examinees 100",
        "study STUDY",
        "oracle grade TABLE",
    ],
)
def test_commands_say_what_was_assumed(cli, save, command):
    files = {
        "BANK": save(INTERCEPTS),
        "NAMED": save("id,model,a1,d1,d2|x,GRM,2,1,-1|y,2PL,1,0,|z,GRM,2,2,0", "named.csv"),
        "RESPONSES": save("x,y,z|1,0,2", "responses.csv"),
        "STUDY": save('examinees = 100|[banks]|one = "bank.csv"|[design]|cut = 0', "study.toml"),
        "TABLE": save("a1,d1,d2,quantity,theta,category,value|1,0,-1,p,0,0,0.5", "table.csv"),
    }
    run = cli(*(files.get(word, word) for word in command.split()))
    assert NOTE in " ".join(run.out.split()), run.err
