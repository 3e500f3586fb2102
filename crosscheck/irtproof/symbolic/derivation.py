"""One checked derivation as a result, and as the terminal shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from irtproof.report.blocks import Block, Facts, Text, Verdict
from irtproof.report.files import write_text
from irtproof.report.result import Result, result
from irtproof.symbolic import latex, notebook, page
from irtproof.symbolic.figures import FIGURES
from irtproof.symbolic.sections import Entry, Section, filled, label
from irtproof_derivations.printing.typeset import LATEX, TEXT
from irtproof_derivations.proof import prover
from irtproof_derivations.proof.steps import Chain, Size

_FORMULA_WIDTH = 88


@dataclass(frozen=True)
class CheckedStep:
    """`size` holds the counts that the step was proved for. Empty, it holds for every size.

    Where the working is shown, `moves` names each link of the formula.
    """

    sentence: str
    formulas: tuple[str, ...]
    latex: tuple[str, ...]
    moves: tuple[str, ...]
    code: str
    status: prover.Status
    size: Size

    @classmethod
    def of(cls, entry: Entry) -> "CheckedStep":
        links = entry.line.links if isinstance(entry.line, Chain) else []
        return cls(
            sentence=filled(entry.line.sentence, TEXT.line),
            formulas=tuple(map(TEXT.line, entry.formulas)),
            latex=tuple(map(LATEX.line, entry.formulas)),
            moves=tuple(filled(link.move, TEXT.line) for link in links),
            code=entry.code,
            status=entry.status,
            size=entry.size,
        )

    @property
    def label(self) -> str:
        return label(self.status, self.size)


@result
class CheckedDerivation(Result):
    topic: str
    heading: str
    ok: bool
    size: Size
    sizes_tried: tuple[Size, ...]
    steps: tuple[CheckedStep, ...]
    _section: Section

    @classmethod
    def of(cls, section: Section) -> "CheckedDerivation":
        return cls(
            topic=section.topic.name,
            heading=section.topic.title,
            ok=not section.failures(),
            size=section.size,
            sizes_tried=section.sizes_tried,
            steps=tuple(CheckedStep.of(x) for x in section.entries if x.status != "remark"),
            _section=section,
        )

    @property
    def title(self) -> str:
        return self.heading

    def verdict(self) -> Verdict:
        return self._section.verdict()

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        for entry in self._section.entries:
            sentence = filled(entry.line.sentence, TEXT.line)
            if entry.status == "remark":
                yield Text(sentence)
            else:
                lines = [f"{sentence} [{entry.label}]", *_displayed(entry)]
                yield Facts({f"{entry.number:2}.": "\n".join(lines)})
            if entry.code:
                yield Text(entry.code)
        if self.topic in FIGURES:
            yield FIGURES[self.topic]

    def to_latex(self) -> str:
        """A whole document, for pdflatex."""
        return latex.article(self._section)

    def _repr_latex_(self) -> str:
        return "\n\n".join(map(notebook.markdown, self._section.entries))

    def _repr_html_(self) -> str:
        return page.fragment(self._section)

    def to_html(self, path: str | Path, *, title: str = "", command: str = "") -> None:
        """Write this derivation as one offline page."""
        write_text(path, page.single(self._section, title or self.title))


def _displayed(entry: Entry) -> Iterator[str]:
    if not isinstance(entry.line, Chain):
        for formula in entry.formulas:
            yield from _broken(TEXT.pieces(formula))
        return
    start, *rows = TEXT.rows(entry.formulas[0])
    yield from _broken(start)
    for row, link in zip(rows, entry.line.links, strict=True):
        yield from _broken([*row, f"  ‹{filled(link.move, TEXT.line)}›"])


def _broken(pieces: Sequence[str]) -> list[str]:
    lines = [f"    {pieces[0]}"]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < _FORMULA_WIDTH or len(lines[-1]) < 12:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"      {piece.lstrip()}")
    return lines
