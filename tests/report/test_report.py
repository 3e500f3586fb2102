import csv
import html
import os
import re
import shlex
import subprocess
import sys

import pytest
from matplotlib.figure import Figure

import irtproof
from irtproof.compare import cases
from irtproof.report.blocks import Table
from irtproof.report.files import write_csv
from irtproof.report.printing import SHEET_WIDTH, sheets

HOSTILE = "<script>$x$[bold]\x1b[2J"


@pytest.fixture
def bank_file(tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text(f"id,D,a,b\n{HOSTILE},1,1.5,0.2\nplain,1,1.1,-0.4\nthird,1,2,0\n")
    return path


@pytest.mark.parametrize(
    "command",
    [["verify"], ["interval", "--cut", 0], ["audit", "--cut", 0], ["tune", "--cut", 0]],
    ids=lambda command: command[0],
)
def test_a_page_is_offline_in_order_and_repeatable(cli, bank_file, tmp_path, command):
    path = tmp_path / "page.html"
    assert cli(command[0], bank_file, *command[1:], "--html", path).code == 0
    page = path.read_text("utf-8")
    parts = ['<p class="verdict', "<figure>", ">To repeat this</h2>", "<h2>Cross-check"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    for needed in (irtproof.read_bank(bank_file).sha256, irtproof.__version__, command[0]):
        assert needed in page[places[-2] :]
    shown = html.unescape(re.sub("<[^>]*>", "", page))
    assert shlex.join(map(str, [*command[1:], "--html", path])) in shown
    assert "<script" not in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )


def test_an_id_stays_text_in_the_terminal_and_on_a_page(cli, bank_file, tmp_path):
    run = cli("items", bank_file, "--html", tmp_path / "page.html")
    assert "<script>$x$[bold]�[2J" in run.out
    assert "&lt;script&gt;$x$[bold]" in (tmp_path / "page.html").read_text("utf-8")


def test_a_long_number_is_never_cut_or_wrapped():
    found = irtproof.scores(irtproof.example_bank("screener"), 0.3, digits=120)
    assert str(found.pmf[0, 27]) in str(found)


def test_a_result_draws_on_given_axes_and_shows_in_a_notebook():
    found = irtproof.scores(irtproof.example_bank("screener"), [0, 1])
    ax = Figure().subplots()
    assert found.plot(ax) is ax
    assert len({line.get_linestyle() for line in ax.lines}) == 2
    assert "<img" in found._repr_html_()


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", ["=h", "n", "t"], [["@SUM(1)", -1.5, "a\rb"]])
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["'=h", "n", "t"], ["'@SUM(1)", "-1.5", "a\rb"]]


def test_the_first_plot_keeps_what_the_backend_sets_as_it_starts(tmp_path):
    """Jupyter's backend turns interactive mode on then, and shows no figure without it."""
    (tmp_path / "notebook.py").write_text(
        "import matplotlib\n"
        "from matplotlib.backends.backend_agg import FigureCanvas\n"
        "matplotlib.interactive(True)\n"
    )
    program = (
        "import irtproof, matplotlib\n"
        "before = matplotlib.rcParams.copy()\n"
        "irtproof.scores(irtproof.example_bank('screener'), 0, digits=5).plot()\n"
        "print([name for name, value in matplotlib.rcParams.items() if value != before[name]])"
    )
    environment = os.environ | {"MPLBACKEND": "module://notebook"}
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert shown.split() == [b"['interactive']"]


def test_a_table_too_wide_for_paper_is_printed_in_parts_that_lose_nothing():
    row = ["Basic", *(f"0.95{k:02} ± 0.0012" for k in range(14))]
    parts = sheets(Table(["level", *"abcdefghijklmn"], [row], name="wide"))
    assert [cell for part in parts for cell in part.rows[0][1:]] == row[1:]
    assert {part.rows[0][0] for part in parts} == {"Basic"}
    assert max(len("  ".join(part.rows[0])) for part in parts) <= SHEET_WIDTH


def test_an_audits_main_figure_is_the_pass_curve_whatever_its_page_starts_with():
    found = irtproof.audit(cases.POOL, cut=0, max_items=3, linking_shift=0.1)
    assert found.plot(Figure().subplots()).get_ylabel() == "P(pass)"
