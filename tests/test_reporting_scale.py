"""Every command gives the same figures on a reporting scale, and refuses a mix-up of scales."""

import csv
import re

import numpy as np
import pytest

import irtproof
from irtproof import InputError, Normal
from support import PUBLIC_BANKS, ROOT

RESPONSES = ROOT / "docs" / "examples" / "replay_responses.csv"
FEW = "--examinees 2000 --per-point 500"
# In braces: a value on θ, and the same on the scale 50 + 10 θ.
JOBS = [
    "interval BANK --cut {0.5|55} --cut {1.5|65} --mean {0.3|53} --sd {1.2|12}",
    "interval BANK --cut-score 10 --mean {0.3|53}",
    "accuracy BANK --cut {1|60} --theta {0.7|57} --sd {0.8|8}",
    "plan length BANK --cut {1|60} --consistency 0.7 --max-length 30",
    "plan items BANK --cut {1|60} --length 4 --mean {-0.2|48}",
    "plan cuts BANK --cut {1|60}",
    "scores BANK --theta {1|60}",
    f"estimate BANK {RESPONSES} --method map --mean {{0.5|55}} --theta-range {{-3 3|20 80}}",
    "estimate BANK --sd {1.5|15}",
    "audit BANK --cut {1|60} --theta {0.2|52}",
    "audit BANK --cut {1|60} --delta {0.4|4} --rule bayes --prior-mean {0.5|55} --max-items 4",
    f"tune BANK --cut {{1|60}} --accuracy 0.93 --mean {{0.2|52}} {FEW}",
    f"replay BANK {RESPONSES} --cut {{0.5|55}} --delta {{0.4|4}}",
]
ON_THE_SCALE = {"cut", "effective_cut", "conventions", "scaled_score", "scaled_standard_error"}


def arguments(job, side):
    chosen = re.sub(r"\{(.*?)\}", lambda pair: pair[1].split("|")[side], job)
    return chosen.replace("BANK", "example:screener").split()


def on_theta(value):
    if isinstance(value, dict):
        return {key: on_theta(one) for key, one in value.items() if key not in ON_THE_SCALE}
    return list(map(on_theta, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("job", JOBS)
def test_a_scale_changes_no_figure(cli, job):
    scaled = *arguments(job, 1), "--scale", "50,10"
    assert on_theta(cli(*scaled, "--json").json) == on_theta(cli(*arguments(job, 0), "--json").json)
    assert not re.search("θ ?[=<≥₁₂]|on θ", cli(*scaled).out)


def test_text_and_axes_follow_the_scale():
    bank, options = irtproof.example_bank("screener"), {"cut": 60, "scale": (50, 10)}
    found = irtproof.unreliability_interval(bank, **options)
    assert f"scaled score < {50 + 10 * found.theta_lower:.1f}" in " ".join(str(found).split())
    audited = irtproof.audit(bank, **options)
    assert "False pass at cut − δ = 58" in str(audited)
    drawn = [
        *(found.plot(figure=k) for k in (0, 1)),
        *(audited.plot(figure=k) for k in (0, 1, 3)),
        irtproof.accuracy(bank, **options).plot(),
        irtproof.plan_items(bank, length=3, **options).plot(),
    ]
    for ax in drawn:
        low, high = ax.get_xlim()
        assert (ax.get_xlabel(), 10 < low < 55, 65 < high < 100) == ("scaled score", True, True)
    tuned, plain = (
        irtproof.tune(bank, accuracy=0.9, free_standard=True, examinees=2_000, **one)
        for one in (options, {"cut": 1})
    )
    assert tuned.effective_cut == pytest.approx(50 + 10 * plain.effective_cut)


def test_estimates_are_written_on_both_scales(tmp_path):
    bank = irtproof.example_bank("screener")
    found = irtproof.estimate(bank, [[1] * 9, [None] * 9], method="eap", scale="500,100")
    found.to_csv(tmp_path / "scores.csv")
    row, blank = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    assert float(row["scaled_score"]) == pytest.approx(500 + 100 * float(row["theta"]))
    assert float(row["scaled_standard_error"]) == pytest.approx(100 * float(row["standard_error"]))
    assert blank["scaled_score"] == ""


def test_a_table_of_scaled_scores_is_a_population():
    table = {"Scaled score": [40, 50, 60], "weight": [1, 2, 1]}
    assert irtproof.read_population(table, scale=(50, 10)) == irtproof.Density(
        [-1, 0, 1], [1, 2, 1]
    )
    with pytest.raises(InputError, match="--scale"):
        irtproof.read_population(table)


def test_a_study_takes_a_scale(tmp_path):
    cells = []
    for name, design in (("a", "cut = 1\nsd = 1.5"), ("b", "cut = 60\nsd = 15\nscale = [50, 10]")):
        path = tmp_path / f"{name}.toml"
        path.write_text(f'examinees = 200\n[banks]\nx = "example:screener"\n[design]\n{design}')
        cells.append(irtproof.study(path).cells)
    assert cells[0] == cells[1]


@pytest.mark.parametrize("command", ["verify", "crosscheck"])
def test_the_checks_take_a_scale_and_reversed_items(cli, tmp_path, command):
    (tmp_path / "bank.csv").write_text("id,a1,d1,d2\nx,1.2,1,-1\ny,-1.5,0.5,-0.8\nz,2,0,-2\n")
    options = "--cut", 55, "--scale", "50,10", "--reverse", "y", "--json"
    found = cli(command, tmp_path / "bank.csv", *options).json
    assert found["ok"]
    assert (found["conventions"]["cut"], found["conventions"]["reversed"]) == (55, ["y"])


def test_the_advice_on_a_reverse_keyed_item_works(cli, tmp_path):
    """Reversing a graded item negates its slope and its intercepts, and lists them backwards."""
    (tmp_path / "keyed.csv").write_text("id,a1,d1,d2\nx,1.2,1,-1\ny,-1.5,0.5,-0.8\n")
    (tmp_path / "rescored.csv").write_text("id,a1,d1,d2\nx,1.2,1,-1\ny,1.5,0.8,-0.5\n")
    advice = re.search(r"--reverse \w+", cli("interval", tmp_path / "keyed.csv", "--cut", 0).err)
    followed = cli("interval", tmp_path / "keyed.csv", "--cut", 0, *advice[0].split(), "--json")
    rescored = cli("interval", tmp_path / "rescored.csv", "--cut", 0, "--json")
    assert followed.json["intervals"] == rescored.json["intervals"]


@pytest.mark.parametrize("job", [job for job in JOBS if not job.startswith("scores")])
def test_scaled_values_without_their_scale_are_refused(cli, job):
    run = cli(*arguments(job.replace("--sd {1.5|15}", "--mean 50"), 1))
    assert run.code == 2
    assert "far outside the range where these items measure" in run.err
    assert "--scale A,B" in run.err


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("verify BANK --cut 60", "--scale A,B"),
        ("crosscheck BANK --cut 60", "--scale A,B"),
        ("accuracy BANK --cut-score 10 --mean 50 --sd 10", "--scale A,B"),
        ("accuracy BANK --cut-score 10 --sd 15", "--scale A,B"),
        ("interval BANK --cut 10", "give it as --cut-score"),
        ("interval BANK --cut 1 --scale 50,10", "on that scale, not as θ"),
        ("audit BANK --cut 60 --scale 50,10 --mean 0 --sd 1", "--mean and --sd on that scale"),
        ("audit BANK --cut 600 --scale 50,10", "Check A and B"),
        ("interval BANK --cut 60 --scale 50", "A,B"),
        ("interval BANK --cut 60 --scale 50,-10", "B above 0"),
    ],
)
def test_a_mix_up_is_refused_with_its_likely_cause(cli, job, cause):
    run = cli(*arguments(job, 0))
    assert (run.code, cause in run.err) == (2, True), run.err


@pytest.mark.skipif(not PUBLIC_BANKS.is_dir(), reason="the public banks are not here")
@pytest.mark.parametrize(
    "job",
    [
        "interval PROsetta_anchor_DeCESD.csv --D 1 --cut 60",
        "accuracy flexmirt_sample-prm.txt --cut 275 --cut 300",
    ],
)
def test_public_banks_with_cuts_on_their_reporting_scales(cli, job):
    command, name, *options = job.split()
    run = cli(command, PUBLIC_BANKS / name, *options)
    assert (run.code, "--scale A,B" in run.err) == (2, True)


def test_a_bank_calibrated_on_a_reporting_scale_needs_its_own_population():
    b = np.linspace(-1, 1, 8)
    on_t = irtproof.bank_from_arrays(a=[0.15] * 8, b=50 + 10 * b, D=1)
    with pytest.raises(InputError, match="on a reporting scale themselves"):
        irtproof.accuracy(on_t, cut=55)
    found = irtproof.accuracy(on_t, cut=55, population=Normal(50, 10))
    usual = irtproof.accuracy(irtproof.bank_from_arrays(a=[1.5] * 8, b=b, D=1), cut=0.5)
    assert found.accuracy == pytest.approx(usual.accuracy)


def test_hard_cuts_and_wide_priors_are_not_refused():
    bank = irtproof.example_bank("screener")
    assert irtproof.accuracy(bank, cut=[-4, 5], population=Normal(1, 3)).accuracy < 1
    assert irtproof.summed_score_eap(bank, prior=Normal(0, 100)).theta[0] < -50
