import pytest

from irtproof.cli.app import COMMANDS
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
