"""All the derivations in one document."""

from pathlib import Path

from irtproof.report.files import require_writable, write_text
from irtproof.symbolic.derivation import CheckedDerivation, check_all, html_page, latex_document
from irtproof_derivations.topics import CHAPTERS, TOPICS
from irtproof_numeric.data.errors import CheckFailedError

TITLE = "Item response theory, derived and checked"


def write_handbook(path: str | Path) -> None:
    """Check every derivation, and write them all as one offline page with figures.

    If a step cannot be proved, nothing is written and `CheckFailedError` is raised.
    """
    require_writable(path)
    write_text(path, html_page(TITLE, _chapters()))


def as_latex() -> str:
    body = f"\\title{{{TITLE}}}\\author{{irtproof}}\\date{{}}\\maketitle\n\\tableofcontents\n"
    for chapter, derivations in _chapters().items():
        sections = (derivation.latex_section(r"\subsection") for derivation in derivations)
        body += f"\\section{{{chapter}}}\n{''.join(sections)}"
    return latex_document(body)


def _chapters() -> dict[str, list[CheckedDerivation]]:
    checked = {derivation.topic: derivation for derivation in check_all(list(TOPICS.values()))}
    if failures := [
        failure for derivation in checked.values() for failure in derivation.failures()
    ]:
        raise CheckFailedError(f"no handbook was written; not proved: {'; '.join(failures)}")
    return {name: [checked[topic.name] for topic in topics] for name, topics in CHAPTERS.items()}
