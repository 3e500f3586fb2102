"""Every derivation holds, and how they are listed and shown."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof
from irtproof.symbolic import handbook
from irtproof.symbolic.figures import FIGURES
from irtproof_derivations.printing.programs import parse
from irtproof_derivations.printing.typeset import LATEX, TEXT
from irtproof_derivations.proof.algebra import vanishes
from irtproof_derivations.proof.notation import Scope
from irtproof_derivations.topics import TOPICS


@pytest.fixture(scope="module")
def chapters():
    return handbook._chapters()


@pytest.fixture
def quick_handbook(chapters, monkeypatch):
    monkeypatch.setattr(handbook, "_chapters", lambda: chapters)


def test_every_derivation_holds_at_every_size_tried(chapters):
    checked = {found.topic: (found.ok, found.sizes_tried) for c in chapters.values() for found in c}
    assert checked == {name: (True, tuple(topic.tried)) for name, topic in TOPICS.items()}


def test_topics_are_listed(cli):
    assert [entry["topic"] for entry in cli("derive", "--json").json["topics"]] == list(TOPICS)


def test_a_derivation_reads_as_in_a_textbook(cli):
    shown = cli("derive", "3PL information").out
    assert "z = s (θ − b)" in shown
    assert "I = s² (Q/P) ((P − c)/(1 − c))²" in shown


def test_sizes_are_options_and_each_step_says_what_it_was_proved_for(cli):
    shown = cli("derive", "score-recursion", "--items", 2, "--categories", 3, "--json").json
    assert shown["ok"]
    assert [step["size"] for step in shown["steps"][2:]] == [
        {"items": 2, "categories": 3},
        {"categories": 3},
    ]


@pytest.mark.parametrize("name", [name for name, topic in TOPICS.items() if "items" in topic.most])
def test_one_item_is_enough(name):
    assert irtproof.derive(name, items=1).ok


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["3pl-informaton"], "did you mean 3pl-information"),
        (["3PL"], "did you mean 3pl-information or 3pl-peak"),
        (["score-recursion", "--items", 10**9], "from 1 to 13"),
        (["score-recursion", "--items", 7, "--categories", 5], "at most 8,192 response patterns"),
        (["exact-scores", "--items", 101], "from 1 to 100"),
        (["graded", "--categories", 1], "from 2 to 7"),
        (["logistic", "--items", 3], "does not take a number of items"),
        (["--items", 3], "needs a topic"),
        (["logistic", "--latex", "--json"], "cannot be combined"),
    ],
)
def test_refusals(cli, arguments, message):
    run = cli("derive", *arguments)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_polynomial_computed_for_one_size_is_not_claimed_for_all():
    steps = irtproof.derive("rasch-bound", items=5).steps
    assert [step.size for step in steps if step.status == "proved"] == [{"items": 5}] * 3


def test_a_notebook_gets_typeset_formulas():
    derivation = irtproof.derive("3pl-peak")
    assert r"$$w = \frac{1 + \sqrt{1 + 8\,c}}{2}$$" in derivation._repr_latex_()
    assert "<msqrt>" in derivation._repr_html_()


@pytest.mark.usefixtures("quick_handbook")
def test_the_handbook_is_one_offline_page(cli, tmp_path):
    assert cli("derive", "--html", tmp_path / "handbook.html").code == 0
    page = (tmp_path / "handbook.html").read_text(encoding="utf-8")
    assert (
        re.findall(r'href="#(.*?)"', page) == re.findall(r'section id="(.*?)"', page) == [*TOPICS]
    )
    assert page.count("<img") == len(FIGURES)
    assert not re.search(r'<script|<link|(src|href)="(?!data:|#)', page)
    for formula in re.findall(r"<math.*?</math>", page):
        assert "\\" not in "".join(ElementTree.fromstring(formula).itertext())


def test_one_topic_as_a_page(cli, tmp_path):
    cli("derive", "binomial-scores", "--items", 5, "--html", tmp_path / "page.html")
    assert "derive binomial-scores --items 5" in (tmp_path / "page.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.usefixtures("quick_handbook")
@pytest.mark.parametrize("topic", [[], ["wald-bounds"]])
def test_the_latex_compiles_and_fits_the_page(cli, tmp_path, topic):
    (tmp_path / "all.tex").write_text(cli("derive", *topic, "--latex").out, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def combined(parts):
    binary = st.tuples(parts, st.sampled_from("+-*/"), parts).map(lambda t: "({}){}({})".format(*t))
    return st.one_of(binary, parts.map("-({})".format), parts.map("({})**2".format))


@given(st.recursive(st.sampled_from("abcdef"), combined, max_leaves=6))
def test_what_is_shown_means_what_is_checked(formula):
    text = (
        TEXT.line(f"y == {formula}")
        .removeprefix("y = ")
        .translate({ord("−"): "-", ord("²"): "**2"})
    )
    latex = LATEX.line(formula).replace(r"\left", "").replace(r"\right", "")
    latex = latex.replace("}{", ")/(").replace(r"\frac", "").replace(r"\,", "*").replace("^", "**")
    scope = Scope({})
    truth = scope.value(parse(formula))
    for shown in (
        re.sub(r"(?<=[\w)]) (?=[\w(])", "*", text),
        latex.translate({123: "(", 125: ")"}),
    ):
        assert vanishes(scope.value(parse(shown)) - truth) or not vanishes(truth - truth), shown
