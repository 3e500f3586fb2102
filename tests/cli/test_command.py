import re
import subprocess
import sys
from inspect import signature

import pytest

import irtproof
from irtproof.cli import auditing, oracle, scales, studies, verification
from irtproof.cli.app import COMMANDS
from irtproof_numeric.data.numbers import Number, as_numbers
from support import REFERENCE

SIX = REFERENCE / "scale_six.csv"


def test_help_imports_nothing_heavy():
    requests = [[], *([name] for name in COMMANDS), ["reproduce", "thompson2010"]]
    program = (
        "import sys; from irtproof.cli.app import main\n"
        f"assert not any(main([*words, '--help']) for words in {requests})\n"
        "sys.exit(' '.join({'sympy', 'numba', 'numpy', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("command", "function"),
    [
        (auditing.audit, irtproof.audit),
        (auditing.tune, irtproof.tune),
        (scales.interval, irtproof.unreliability_interval),
        (scales.plan_length, irtproof.plan_length),
        (verification.verify, irtproof.verify),
        (verification.crosscheck, irtproof.crosscheck),
        (studies.thompson2010, irtproof.reproduce_thompson2010),
        (oracle.run, irtproof.oracle.run),
    ],
)
def test_a_command_has_the_numeric_defaults_of_its_function(command, function):
    options = signature(command).parameters
    shared = {
        name: keyword.default
        for name, keyword in signature(function).parameters.items()
        if name in options and isinstance(keyword.default, Number) and keyword.default is not False
    }
    assert shared
    for name, default in shared.items():
        assert [*map(float, as_numbers(name, options[name].default))] == [float(default)], name


@pytest.mark.parametrize(
    "arguments",
    [
        ["nonsense"],
        ["scores", SIX],
        ["scores", SIX, "--theta", "one"],
        ["scores", SIX, "--theta", "1e999"],
        ["scores", SIX, "--theta", "1_2"],
        ["estimate", SIX, "--csv", "same", "--html", "same"],
        ["scores", SIX, "--theta", "0", "--digits", "many"],
        ["scores", SIX, "--theta", "0", "--where", "form"],
        ["scores", "missing.csv", "--theta", "0"],
        ["scores", SIX, "--theta", "0", "--html", "no/such/folder/page.html"],
        ["estimate", SIX, "--method", "ml"],
        ["estimate", SIX, "--sd", "0"],
        ["verify", "--D", "1"],
        ["verify", SIX, "--alpha", "5"],
        ["verify", SIX, "--max-items", "20"],
    ],
)
def test_bad_input_exits_2_with_one_message(cli, arguments):
    run = cli(*arguments)
    assert (run.code, run.out) == (2, "")
    assert run.err.splitlines()[-1].startswith("irtproof: ")  # after any progress
    assert "Traceback" not in run.err


def test_an_input_is_never_written_over(cli, tmp_path):
    bank = tmp_path / "bank.csv"
    bank.write_bytes(SIX.read_bytes())
    assert cli("scores", bank, "--theta", 0, "--html", bank).code == 2
    assert bank.read_bytes() == SIX.read_bytes()


def test_output_survives_a_stream_that_cannot_encode_theta(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "irtproof", "scores", str(SIX), "--theta", "0"]
    run = subprocess.run(command, capture_output=True, check=True)
    assert "At θ = 0" in run.stdout.decode("utf-8")


def test_help_starts_with_the_three_options_of_a_first_audit(cli):
    first_section = cli("audit", "--help").out.split("╭─ ")[1]
    assert first_section.startswith("Start here")
    assert re.findall(r"^│ +(--[\w-]+)  ?[A-Z]+ ", first_section, re.M) == [
        "--cut",
        "--max-items",
        "--D",
    ]
