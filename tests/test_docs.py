"""Every `pycon` and `console` example in the README and the manual runs as printed."""

import doctest
import re
import shlex
import shutil

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    return re.findall(r"^```(pycon|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_as_printed(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, text in examples(page):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            report = []
            runner = doctest.DocTestRunner(optionflags=FLAGS)
            outcome = runner.run(test, out=report.append, clear_globs=False)
            assert not outcome.failed, "".join(report)
            names = test.globs
            continue
        for example in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, _, printed = example.partition("\n")
            program, *arguments = shlex.split(command, comments=True)
            assert program == "irtproof"
            run = cli(*arguments)
            stated_code = re.search(r"# exits (\d)", command)
            assert run.code == (int(stated_code[1]) if stated_code else 0), run.err
            shown = run.err if run.code == 2 else run.out
            if printed.strip():
                assert doctest.OutputChecker().check_output(printed, shown, FLAGS), shown


def test_example_files_are_listed_as_they_are():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for name in "triangle.py", "new_method.py":
        assert f"```python\n{(ROOT / 'docs' / 'examples' / name).read_text('utf-8')}```" in manual


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchors(target).count(anchor) == 1, link


def test_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]
