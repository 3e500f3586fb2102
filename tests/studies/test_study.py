import csv
import shutil
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

import pytest

import irtproof
from irtproof import InputError
from irtproof.studies.checkpoint import Checkpoint
from irtproof.studies.plan import Plan, Sampling
from irtproof.studies.study import run_plan
from support import REFERENCE, reference

STUDY = """
examinees = 4000
per_point = 4000
[banks]
short = "bank.csv"
[design]
cut = -0.5
alpha = 0.1
min_items = 3
max_items = 12
[factors]
rule = ["sprt", "glr"]
delta = [0, 0.4]
beta = [0.15, 0.05]
"""


@pytest.fixture
def file(tmp_path):
    shutil.copy(REFERENCE / "bank_short.csv", tmp_path / "bank.csv")
    path = tmp_path / "study.toml"
    path.write_text(STUDY)
    return path


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_csv_matches_the_exact_values(cli, file):
    assert cli("study", file).code == 0
    with file.with_name("study-cells.csv").open(encoding="utf-8-sig") as table:
        rows = {(row["rule"], row["delta"], row["beta"]): row for row in csv.DictReader(table)}
    assert len(rows) == 6
    for case in reference("exact_values.json")["cct"][:2]:
        row = rows[case["design"]["rule"], "0.4", "0.15"]
        for name in ("accuracy", "mean_length", "false_pass", "false_fail"):
            assert abs(float(row[name]) - case[name]) < 4 * float(row[f"{name}_standard_error"])


def test_sharing_work_changes_no_cell(file):
    bank = irtproof.read_bank(file.with_name("bank.csv"))
    for cell in irtproof.study(file).cells:
        options = {name: cell[name] for name in ("delta", "beta")}
        options |= {"cut": "-0.5", "alpha": "0.1", "min_items": 3, "max_items": 12}
        sizes = {"examinees": 4000, "per_point": 4000}
        alone = irtproof.audit(bank, cell["rule"], method="simulate", **sizes, **options)
        for name in ("accuracy", "mean_length", "false_pass", "false_fail"):
            assert cell[name] == pytest.approx(getattr(alone, name), rel=1e-14)


def test_standard_errors_of_margins_match_their_spread_over_seeds():
    bank = irtproof.read_bank(REFERENCE / "bank_short.csv")
    factors = {"alpha": [0.1, 0.12], "beta": [0.1, 0.2]}
    margins = [
        run_plan(
            Plan(
                banks={"short": bank},
                fixed={"cut": 0, "delta": 0.4},
                factors=factors,
                sampling=Sampling(examinees=1000, per_point=0, seed=seed),
            )
        ).margin("alpha", 0.12, "mean_length")
        for seed in range(60)
    ]
    for value, error in (("mean", "standard_error"), ("difference", "difference_standard_error")):
        spread = statistics.stdev(getattr(one, value) for one in margins)
        stated = statistics.fmean(getattr(one, error) for one in margins)
        assert stated == pytest.approx(spread, rel=0.3)  # the spread is itself good to 9%
    assert margins[0].difference_standard_error < margins[0].standard_error / 2


@pytest.mark.filterwarnings("ignore:.*cancelled")
def test_a_killed_study_resumes(file, monkeypatch, tmp_path_factory):
    whole = irtproof.study(file, csv=tmp_path_factory.mktemp("whole") / "cells.csv")
    keep = Checkpoint.keep

    def keep_then_die(checkpoint, finished):
        keep(checkpoint, finished)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "keep", keep_then_die)
        with pytest.raises(KeyboardInterrupt):
            irtproof.study(file)
    assert not file.with_name("study-cells.csv").exists()
    resumed = irtproof.study(file)
    assert (resumed.resumed, resumed.cells, resumed.margins) == (2, whole.cells, whole.margins)


@pytest.mark.parametrize(
    ("name", "old", "new", "kept"),
    [
        ("bank.csv", "1.1455", "1.1456", 0),
        ("study.toml", "cut = -0.5", "cut = -0.4", 0),
        ("study.toml", "examinees = 4000", "examinees = 4000\nseed = 1", 0),
        ("study.toml", "alpha = 0.1", "alpha = 0.1\nsd = 2", 0),
        ("study.toml", "0.15, 0.05", "0.15, 0.06", 3),
        ("study.toml", "[design]", "# a remark\n[design]", 6),
    ],
)
def test_only_unchanged_cells_are_reused(file, name, old, new, kept):
    irtproof.study(file)
    rewrite(file.with_name(name), old, new)
    assert irtproof.study(file).resumed == kept


def test_a_stored_cell_whose_meaning_changed_is_not_reused(tmp_path):
    """Of these version 1 cells, the interval rule's and the adaptive ones were unguarded."""
    shutil.copytree(Path(__file__).parent / "version1", tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "changed.checkpoint")) as database:
        database.executescript((tmp_path / "changed.sql").read_text())
    stored = irtproof.study(tmp_path / "changed.toml")
    fresh = irtproof.study(tmp_path / "changed.toml", csv=tmp_path / "fresh.csv")
    assert (len(stored.cells), stored.resumed) == (6, 2)
    assert stored.cells == fresh.cells


def test_a_version_1_checkpoint_and_study_file_open(tmp_path):
    shutil.copytree(Path(__file__).parent / "version1", tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "study.checkpoint")) as database:
        database.executescript((tmp_path / "checkpoint.sql").read_text())
    stored = irtproof.study(tmp_path / "study.toml")
    fresh = irtproof.study(tmp_path / "study.toml", csv=tmp_path / "fresh.csv")
    assert (stored.resumed, fresh.resumed) == (2, 0)
    assert stored.cells == fresh.cells  # a seed still gives the same examinees


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(file, encoding):
    clean = irtproof.study(file).cells
    text = "# café\n" + STUDY.replace("min_items", "Min-Items").replace('"sprt"', '"SPRT"')
    file.write_text(text, encoding=encoding, newline="\r\n")
    assert irtproof.study(file).cells == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("examinees = 4000", "version = 2", "version 2 is not known"),
        ("examinees = 4000", "examinees = ", "line 2"),
        ("alpha = 0.1", "alfa = 0.1", "no setting alfa"),
        ("alpha = 0.1", "beta = 0.1", "both fixed and a factor"),
        ("alpha = 0.1", "nominal = 0.9", "nominal sets alpha and beta"),
        ("alpha = 0.1", "content = [1]", "content must be text"),
        ("alpha = 0.1", "prior_sd = 2", "bayes"),
        ('"glr"]', '"grl"]', "no cell can have rule = grl"),
        ('["sprt", "glr"]', '"glr"', "needs a list"),
        ("[0, 0.4]", "[0.4, 0.40]", "each of them once"),
        ("cut = -0.5", "", "give the cut"),
        ("bank.csv", "lost.csv", "cannot read"),
    ],
)
def test_refusals_name_the_cause(file, old, new, message):
    rewrite(file, old, new)
    with pytest.raises(InputError, match=message):
        irtproof.study(file)


def test_the_bank_is_not_written_over(cli, file):
    bank = file.with_name("bank.csv")
    for option in ("--csv", "--html"):
        assert cli("study", file, option, bank).code == 2
    assert bank.read_bytes() == (REFERENCE / "bank_short.csv").read_bytes()


def test_a_cluster_gives_identical_results_when_a_worker_is_killed(file, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    rewrite(file, "[0, 0.4]", "[0.1, 0.2, 0.3, 0.4, 0.5, 0.6]")
    here = irtproof.study(file, csv=tmp_path / "here.csv")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False),
    ):
        victim = cluster.workers[0].process.process._process
        keep = Checkpoint.keep

        def keep_and_kill(checkpoint, finished):
            victim.kill()
            keep(checkpoint, finished)

        monkeypatch.setattr(Checkpoint, "keep", keep_and_kill)
        there = irtproof.study(file, scheduler=cluster.scheduler_address)
        assert victim.exitcode == -9
    assert (there.resumed, there.cells, there.margins) == (0, here.cells, here.margins)
