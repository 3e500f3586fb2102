"""Studies of Python objects, saved designs and plug-ins."""

import json
import os
import subprocess
import sys
from importlib import import_module

import pytest
from scipy import stats

import irtproof
from irtproof import GLR, SPRT, Design, InputError
from sequential.test_users import SHORT, Triangle, at_eap
from support import REFERENCE, ROOT

SIZES = {"examinees": 400, "per_point": 0}
PLUGIN = (ROOT / "docs" / "examples" / "triangle.py").read_text("utf-8")
STUDY = f"""
examinees = 400
per_point = 40
[banks]
short = {json.dumps(str(REFERENCE / "bank_short.csv"))}
[design]
cut = 0
max_items = 10
[factors]
rule = ["sprt", "triangle"]
selection = ["cut", "merit"]
height = [1.5, 3]
"""


def assert_cell(cell, rule, **options):
    alone = irtproof.simulate(SHORT, rule, examinees=400, **options)
    assert (cell["accuracy"], cell["mean_length"]) == (alone.accuracy, alone.mean_length)


def test_objects_are_levels_and_no_file_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    factors = {
        "rule": [Triangle(cut=0), GLR, "sprt"],
        "selection": ["cut", at_eap],
        "population": {"normal": irtproof.Normal(), "skewed": stats.skewnorm(3)},
        "height": [1, 2],
    }
    study = irtproof.study(banks=SHORT, design={"cut": 0, "max_items": 9}, factors=factors, **SIZES)
    assert len(study.cells) == 24
    for cell in study.cells:
        rule = (
            Triangle(cut=0, height=cell["height"]) if cell["rule"] == "triangle" else cell["rule"]
        )
        selection = at_eap if cell["selection"] == "at_eap" else "cut"
        population = factors["population"][cell["population"]]
        assert_cell(cell, rule, cut=0, max_items=9, selection=selection, population=population)
    assert study.margin("selection", at_eap, "accuracy").cells == 12
    assert json.loads(study.to_json())["conventions"]["population skewed"] == "skewnorm(a=3)"
    assert study.conventions["rule triangle"] == "triangle cut=0"  # the factor sets its height
    assert not list(tmp_path.iterdir())


def test_designs_are_levels(tmp_path):
    tuned = irtproof.tune(SHORT, cut=0, accuracy=0.8, examinees=1000, per_point=500)
    tuned.save(tmp_path / "Tuned.json")
    whole = Design(rule=SPRT(cut=0), min_items=2, max_items=5)
    levels = {"saved": tmp_path / "Tuned.json", "whole": whole}
    saved, other = irtproof.study(banks=[SHORT], factors={"rule": levels}, **SIZES).cells
    assert_cell(saved, tuned.design)
    assert_cell(other, whole)
    file = tmp_path / "study.toml"
    file.write_text(STUDY.split("[design]")[0] + '[design]\nrule = "Tuned.json"')
    assert_cell(irtproof.study(file, csv=False).cells[0], tuned.design)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"factors": {"rule": [SPRT(cut=0), SPRT(cut=1)]}}, "names of their own"),
        ({"design": {"cut": 0, "heigth": 2, "rule": Triangle}}, "got 'heigth'"),
        ({"design": {"cut": 0, "height": 2}}, "got 'height'"),
        ({"design": {"cut": 1, "rule": Triangle(cut=0)}}, "an option says 1"),
        ({"design": {"cut": 0, "population": irtproof.Normal(), "sd": 2}}, "not both"),
        ({"factors": {"cut": 0}}, "needs a list"),
        ({"path": "study.toml"}, "or else banks"),
    ],
)
def test_refusals_name_the_cause(keywords, message):
    with pytest.raises(InputError, match=message):
        irtproof.study(banks=SHORT, **keywords)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("LOADED_RULES", "LOADED_SELECTORS"):
        getattr(import_module("irtproof.plugins"), name).clear()
    (tmp_path / "study.toml").write_text(STUDY)
    helped = PLUGIN.replace("high - low", "scaled(high - low)").replace(
        "irtproof\n", "irtproof\nfrom my_helpers import scaled\n", 1
    )
    (tmp_path / "mine.py").write_text(helped)
    (tmp_path / "my_helpers.py").write_text("GAIN = 1\ndef scaled(x):\n    return GAIN * x\n")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("my_helpers", None)


def test_a_study_file_alone_runs_no_code(cli, folder):
    assert "--plugin" in cli("study", "study.toml").err
    (folder / "study.toml").write_text('plugin = "mine.py"\n' + STUDY)
    assert "no setting plugin" in cli("study", "study.toml").err


@pytest.mark.parametrize(
    ("file", "old", "new", "kept"),
    [
        ("mine.py", "def merit", "# a remark\ndef merit", 8),
        ("mine.py", "return -self.height", "return -2 * self.height", 4),
        ("mine.py", '"eap"', '"map"', 4),
        ("my_helpers.py", "GAIN = 1", "GAIN = 2", 4),
    ],
)
def test_changed_code_is_not_resumed(cli, folder, file, old, new, kept):
    assert cli("study", "study.toml", "--plugin", "mine.py", "--json").json["resumed"] == 0
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    del sys.modules["my_helpers"]
    assert cli("study", "study.toml", "--plugin", "mine.py", "--json").json["resumed"] == kept


def test_another_process_resumes(cli, folder):
    arguments = "study", "study.toml", "--plugin", "mine.py", "--json"
    assert cli(*arguments).code == 0
    command = [sys.executable, "-m", "irtproof", *arguments]
    run = subprocess.run(command, capture_output=True, env=os.environ, check=True)
    assert json.loads(run.stdout)["resumed"] == 8


def test_a_changed_closure_is_not_resumed(tmp_path):
    def resumed(theta):
        design = {"cut": 0, "selection": lambda h: irtproof.information(h.bank, theta)}
        return irtproof.study(banks=SHORT, design=design, csv=tmp_path / "a.csv", **SIZES).resumed

    assert [resumed(0), resumed(1), resumed(0)] == [0, 0, 1]


def test_workers_need_none_of_the_users_files(folder):
    distributed = pytest.importorskip("distributed")
    irtproof.load_plugin("mine.py")
    here = irtproof.study("study.toml", csv=False)
    for name in ("mine.py", "my_helpers.py"):
        (folder / name).unlink()
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        assert irtproof.study("study.toml", csv=False, scheduler=address).cells == here.cells
        (folder / "mine.py").write_text(PLUGIN.replace("high - low", "high - lo"))
        irtproof.load_plugin("mine.py")
        with pytest.raises(InputError, match=r"triangle \(mine.py, line 14\) raised NameError"):
            irtproof.study("study.toml", csv=False, scheduler=address)
