"""What a release stored still opens whole. The files in 0.1.0/ were saved by commit 582b2c4."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest

import irtproof

HERE = Path(__file__).parent
# As that release audited its design.
AUDITED = {
    "accuracy": 0.8895824170280426,
    "mean_length": 2.342124743954491,
    "false_pass": 0.17896216725471087,
    "false_fail": 0.3984679556110575,
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(HERE / "0.1.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def rows(name):
    with Path(name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_bank_table():
    bank = irtproof.read_bank("bank.csv")
    assert bank.sha256 == json.loads(Path("design.json").read_bytes())["bank"]["sha256"]
    assert bank.ids[0] == "=q1"
    irtproof.write_bank(bank, "again.csv")
    assert rows("again.csv") == rows("bank.csv")


def test_tuned_design(cli):
    audit = cli("audit", "bank.csv", "--design", "design.json", "--json").json
    assert {name: audit[name] for name in AUDITED} == pytest.approx(AUDITED, abs=1e-8)


def test_study_file_and_checkpoint():
    before = rows("study-cells.csv")
    assert irtproof.study("study.toml").resumed == len(before)
    for old, new in zip(before, rows("study-cells.csv"), strict=True):
        assert old.items() <= new.items()


def test_oracle_cases_and_expected_failures(cli):
    def run(*options):
        program = ["--", sys.executable, "-S", HERE / "one_minus_p.py"]
        return cli("oracle", "run", "--cases", "cases.json", "--strict", *options, *program)

    assert len(irtproof.oracle.cases(file="cases.json").cases) == 136
    assert (run().code, run("--expected", "expected.toml").code) == (1, 0)
