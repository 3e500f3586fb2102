import pytest
from scipy import stats

import irtproof
from irtproof.cli.app import COMMANDS
from irtproof.plugins import LOADED_POPULATIONS
from support import REFERENCE, ROOT, reference

TRIANGLE = ROOT / "docs" / "examples" / "triangle.py"
AUDIT = "audit", REFERENCE / "bank_short.csv", "--cut", "-0.5", "--max-items", "12"
MODEL = """
import sympy, irtproof
theta, a, b = sympy.symbols("theta a b", real=True)
mine = irtproof.custom_model(1 / (1 + sympy.exp(-a * (theta - b))), name="plugged")
print("loaded")
"""


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"reproduce"}))
def test_every_command_takes_a_plugin(cli, command):
    words = {"oracle": ["grade"], "plan": ["length"]}.get(command, [])
    assert "--plugin" in cli(command, *words, "--help").out


def test_a_rule_and_its_parameters_are_named(cli):
    options = "--plugin", TRIANGLE, "--rule", "Triangle", "--delta", "0.4", "--selection", "order"
    usual = cli(*AUDIT, *options, "--json").json
    assert usual["accuracy"] == pytest.approx(reference("designs.json")["triangle"]["accuracy"])
    lower = cli(*AUDIT, *options, "--rule-option", "height=1.5", "--json").json
    assert lower["conventions"]["height"] == 1.5
    assert lower["mean_length"] < usual["mean_length"]
    for option, message in (("heigth=1", "has height, meet"), ("meet=1.5", "whole number")):
        assert message in cli(*AUDIT, *options, "--rule-option", option).err


def test_verify_says_what_it_could_not_check(cli):
    options = "--plugin", TRIANGLE, "--rule", "triangle", "--selection", "merit", "--json"
    verified = cli("verify", *AUDIT[1:], *options).json
    assert verified["ok"]
    assert sum("not cross-checked" in note for note in verified["crosscheck"]["notes"]) == 2


def test_a_bank_file_names_a_plugins_model(cli, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "bank.csv").write_text("id,model,a,b\nq1,plugged,1.2,0\n")
    run = cli("items", tmp_path / "bank.csv", "--plugin", tmp_path / "model.py", "--json")
    assert "plugged" in str(run.json)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = z", "mine.py, line 2, raised NameError"),
        ("x = 1\n\ndef (", "mine.py, line 3, raised SyntaxError"),
        ("raise SystemExit", "raised SystemExit"),
        ("x = 1", "defines no model"),
        ("def estimate(history): ...", "name of a built-in selector"),
        (TRIANGLE.read_text("utf-8"), "two rules in"),
    ],
)
def test_a_bad_plugin_is_named(cli, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    run = cli(*AUDIT, "--plugin", TRIANGLE, "--plugin", tmp_path / "mine.py")
    assert (run.code, message in run.err) == (2, True), run.err


def test_a_plugin_is_not_written_over(cli, tmp_path):
    (plugin := tmp_path / "mine.py").write_bytes(TRIANGLE.read_bytes())
    assert cli(*AUDIT, "--plugin", plugin, "--html", plugin).code == 2
    assert plugin.read_bytes() == TRIANGLE.read_bytes()


PEOPLE = """
import irtproof
from scipy.stats import binom, t
Heavy, shifted, counts, _hidden = t(3), irtproof.Normal(0.5, 2), binom(3, 0.5), t(4)
"""


@pytest.fixture
def accuracy(cli, tmp_path):
    LOADED_POPULATIONS.clear()
    (tmp_path / "people.py").write_text(PEOPLE)
    command = "accuracy", "example:screener", "--cut", "0.5", "--json"
    return lambda *options: cli(*command, "--plugin", tmp_path / "people.py", *options)


def test_a_population_is_named(accuracy):
    expected = irtproof.accuracy(irtproof.example_bank("screener"), cut=0.5, population=stats.t(3))
    assert accuracy("--population", "Heavy").json["accuracy"] == expected.accuracy
    named, given = accuracy("--population", "shifted"), accuracy("--mean", "0.5", "--sd", "2")
    assert named.json["accuracy"] == given.json["accuracy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("t", "one of heavy, shifted, counts; got 't'"),
        ("counts", "is discrete"),
        ("heavy --mean 0", "--population takes no"),
        ("heavy --sd 1", "--population takes no"),
        ("heavy --nodes nodes.csv", "--population takes no"),
        ("heavy --point-masses", "--population takes no"),
    ],
)
def test_a_bad_population_is_refused(accuracy, options, message):
    run = accuracy("--population", *options.split())
    assert (run.code, message in " ".join(run.err.split())) == (2, True), run.err


def test_a_population_needs_its_plugin(cli):
    LOADED_POPULATIONS.clear()
    assert "no plug-in defines a population" in cli(*AUDIT, "--population", "heavy").err
