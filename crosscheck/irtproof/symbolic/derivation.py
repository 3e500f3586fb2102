"""One checked derivation, for the terminal, a notebook, HTML and LaTeX."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import irtproof
from irtproof.report import html
from irtproof.report.blocks import Block, Facts, Text, Verdict
from irtproof.report.files import write_text
from irtproof.report.result import Result, result
from irtproof.symbolic.figures import FIGURES
from irtproof_derivations.printing.languages import PYTHON
from irtproof_derivations.printing.printer import printed
from irtproof_derivations.printing.typeset import LATEX, TEXT
from irtproof_derivations.proof import prover
from irtproof_derivations.proof.steps import Code, Line, Size, Topic
from irtproof_numeric import progress

_FORMULA_WIDTH = 88
_COUNTED: dict[prover.Status, str] = {
    "proved": "step{} proved",
    "numerical": "checked numerically",
    "definition": "definition{}",
    "assumption": "assumption{}",
}
_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2.5cm]{geometry}
% Inline mathematics in display style, so that a long formula breaks across lines.
\newcommand{\formula}[1]{\par\nopagebreak\smallskip{\hangindent=2em\raggedright
  \advance\leftskip2em\lineskiplimit=4pt\lineskip=4pt$\displaystyle #1$\par}}
\begin{document}
"""


@dataclass(frozen=True)
class CheckedStep:
    """`size` holds the counts that the step was proved for. Empty, it holds for every size."""

    sentence: str
    formulas: tuple[str, ...]
    latex: tuple[str, ...]
    code: str
    status: prover.Status
    size: Size
    _line: Line

    @classmethod
    def of(cls, line: Line, outcome: prover.Outcome) -> "CheckedStep":
        formulas = () if isinstance(line, Code) else line.formulas
        return cls(
            sentence=_filled(line.sentence, TEXT.line),
            formulas=tuple(map(TEXT.line, formulas)),
            latex=tuple(map(LATEX.line, formulas)),
            code=printed(line.routine, PYTHON) if isinstance(line, Code) else "",
            status=outcome.status,
            size=outcome.size,
            _line=line,
        )

    @property
    def label(self) -> str:
        if self.status == "numerical":
            return f"checked to {prover.DIGITS} digits, not a proof"
        return f"{self.status} for {_in_words(self.size)}" if self.size else self.status

    @property
    def _sources(self) -> Sequence[str]:
        return () if isinstance(self._line, Code) else self._line.formulas

    def text(self) -> str:
        lines = [line for source in self._sources for line in _broken(TEXT.pieces(source))]
        return "\n".join([f"{self.sentence} [{self.label}]", *lines])

    def latex_sentence(self) -> str:
        return _filled(self._line.sentence, lambda formula: f"${LATEX.line(formula)}$")

    def html_sentence(self) -> str:
        from markupsafe import escape

        parts = enumerate(self._line.sentence.split("`"))
        return "".join(_mathml(LATEX.line(part)) if k % 2 else escape(part) for k, part in parts)

    def html_formulas(self) -> list[list[str]]:
        """Each formula in pieces, so that a narrow screen can break it before a relation."""
        return [
            [_mathml("{}" + piece, "block") for piece in LATEX.pieces(source)]
            for source in self._sources
        ]


@result
class CheckedDerivation(Result):
    topic: str
    heading: str
    ok: bool
    size: Size
    sizes_tried: tuple[Size, ...]
    steps: tuple[CheckedStep, ...]

    @classmethod
    def of(cls, topic: Topic, size: Size, *other_sizes: Size) -> "CheckedDerivation":
        """Check the topic at each size. It is shown at the first, or at one where it fails."""
        for shown in (*other_sizes, size):
            derivation = topic.build(**shown)
            outcomes = prover.check(derivation, shown)
            ok = all(outcome.status != "not proved" for outcome in outcomes)
            if not ok:
                break
        return cls(
            topic=topic.name,
            heading=topic.title,
            ok=ok,
            size=shown,
            sizes_tried=(size, *other_sizes),
            steps=tuple(map(CheckedStep.of, derivation.lines, outcomes)),
        )

    @property
    def title(self) -> str:
        return self.heading

    def failures(self) -> list[str]:
        return [
            f"{self.topic}, step {number}" + (f", {_in_words(step.size)}" if step.size else "")
            for number, step in enumerate(self.steps, 1)
            if step.status == "not proved"
        ]

    def verdict(self) -> Verdict:
        if not self.ok:
            return Verdict("A step could not be proved. Do not rely on this derivation.", False)
        found = Counter(step.status for step in self.steps)
        text = "Every claim holds: " + ", ".join(
            f"{found[status]} {words.format('' if found[status] == 1 else 's')}"
            for status, words in _COUNTED.items()
            if found[status]
        )
        if not any(step.size for step in self.steps):
            return Verdict(f"{text}.", True)
        counts = {"items": "J is the number of items", "categories": "categories run from 0 to m"}
        meaning = ", and ".join(counts[name] for name in self.size)
        text += f". Here {meaning}. A step that names no size holds for every size"
        if others := [_in_words(size) for size in self.sizes_tried if size != self.size]:
            text += f". The others were also checked for {', '.join(others)}"
        return Verdict(f"{text}.", True)

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        for number, step in enumerate(self.steps, 1):
            yield Facts({f"{number:2}.": step.text()})
            if step.code:
                yield Text(step.code)
        if self.topic in FIGURES:
            yield FIGURES[self.topic]

    def to_latex(self) -> str:
        """A whole document, for pdflatex."""
        return latex_document(self.latex_section(r"\section*"))

    def latex_section(self, command: str) -> str:
        lines = [f"{command}{{{_escaped(self.title)}}}", self.verdict().text, r"\begin{enumerate}"]
        for step in self.steps:
            lines.append(rf"\item {step.latex_sentence()} {{\footnotesize\itshape [{step.label}]}}")
            lines += [rf"\formula{{{formula}}}" for formula in step.latex]
            if step.code:
                lines.append(f"{{\\scriptsize\\begin{{verbatim}}\n{step.code}\n\\end{{verbatim}}}}")
        return "\n".join([*lines, r"\end{enumerate}", ""])

    def _repr_latex_(self) -> str:
        return "\n\n".join(
            f"{number}. {step.latex_sentence()} [{step.label}]"
            + "".join(f"\n$${formula}$$" for formula in step.latex)
            for number, step in enumerate(self.steps, 1)
        )

    def _repr_html_(self) -> str:
        return html.templates().get_template("derivation.html").render(derivation=self)

    def to_html(self, path: str | Path, *, command: str = "") -> None:
        """Write this derivation as one offline page."""
        write_text(path, html_page(self.title, {"": [self]}))


def check_all(topics: Sequence[Topic], *, every_size: bool = True) -> list[CheckedDerivation]:
    checked = []
    with progress.step("Proving", total=len(topics)) as advance:
        for topic in topics:
            checked.append(CheckedDerivation.of(topic, *topic.tried[: None if every_size else 1]))
            advance(1)
    return checked


def html_page(title: str, chapters: dict[str, list[CheckedDerivation]]) -> str:
    template = html.templates().get_template("handbook.html")
    return template.render(
        title=title, chapters=chapters, figures=FIGURES, version=irtproof.__version__
    )


def latex_document(body: str) -> str:
    return f"{_PREAMBLE}{body}\\end{{document}}\n"


def _escaped(title: str) -> str:
    """A user's name for a model may hold what LaTeX would read as a command."""
    return re.sub(r"[\\{}$&#^_%~]", lambda mark: rf"\texttt{{\symbol{{{ord(mark[0])}}}}}", title)


def _in_words(size: Size) -> str:
    return " of ".join(f"{n} {'item' if n == 1 else name}" for name, n in size.items())


def _filled(sentence: str, show: Callable[[str], str]) -> str:
    return re.sub(r"`(.*?)`", lambda formula: show(formula[1]), sentence)


def _broken(pieces: Sequence[str]) -> list[str]:
    lines = [f"    {pieces[0]}"]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < _FORMULA_WIDTH or len(lines[-1]) < 12:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"      {piece.lstrip()}")
    return lines


def _mathml(latex: str, display: str = "inline") -> str:
    from latex2mathml.converter import convert

    return convert(latex, display=display)
