"""Checked sections as HTML that needs no network."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import irtproof
from irtproof.report import html
from irtproof.symbolic import font
from irtproof.symbolic.figures import FIGURES
from irtproof.symbolic.mathml import mathml
from irtproof.symbolic.sections import Section, filled
from irtproof.symbolic.sliders import MOVING
from irtproof_derivations import emit
from irtproof_derivations.printing.typeset import INLINE, LATEX
from irtproof_derivations.topics import PARTS, PREFACE, TITLE
from irtproof_derivations.topics.sources import SOURCES, cited_in


def course(sections: Mapping[str, Section]) -> str:
    return _page(TITLE, sections, SOURCES, chapters=PARTS, preface=PREFACE)


def single(section: Section, title: str) -> str:
    sources = cited_in(entry.line.sentence for entry in section.entries)
    return _page(title, {section.topic.name: section}, sources, chapters=[])


def fragment(section: Section) -> str:
    return _render("derivation.html", section=section, prose=lambda text: _prose(text, {}))


def _page(
    title: str, sections: Mapping[str, Section], sources: Mapping[str, Any], **parts: Any
) -> str:
    return _render(
        "handbook.html",
        title=title,
        sections=sections,
        sources={_anchor(key): source for key, source in sources.items()},
        figures=FIGURES,
        moving={name: MOVING[name] for name in sections if name in MOVING},
        verified_code=emit.program("javascript"),
        prose=lambda text: _prose(text, sources),
        version=irtproof.__version__,
        **parts,
    )


def _render(template: str, **values: Any) -> str:
    return (
        html.templates()
        .get_template(template)
        .render(
            font=font,
            pieces=lambda formula: _displayed(LATEX.pieces(formula)),
            rows=lambda formula: list(map(_displayed, LATEX.rows(formula))),
            **values,
        )
    )


def _prose(sentence: str, linked: Mapping[str, Any]) -> str:
    from markupsafe import Markup, escape

    def words(text: str) -> str:
        text = str(escape(text.replace("'", "’")))
        for key in linked:
            text = text.replace(key, f'<a href="#{_anchor(key)}">{key}</a>')
        return text

    def formula(source: str) -> str:
        return "<wbr>".join(map(mathml, _spaced(INLINE.pieces(source))))

    # A formula is a box, and a line could break between it and the punctuation after it.
    joined = filled(sentence, formula, words)
    return Markup(
        re.sub(r"(<math(?:(?!<math).)*?</math>[,.;:?)]+)", r'<span class="whole">\1</span>', joined)
    )


def _displayed(pieces: Sequence[str]) -> str:
    """A formula in pieces, so that a narrow screen can break it between them."""
    from markupsafe import Markup

    return Markup("".join(f"<span>{mathml(x, 'block')}</span>" for x in _spaced(pieces)))


def _spaced(pieces: Sequence[str]) -> list[str]:
    """A sign that starts a piece is spaced as if something stood before it."""
    return [f"{{}}{piece}" if LATEX.starts_with_sign(piece) else piece for piece in pieces]


def _anchor(key: str) -> str:
    return "-".join(re.findall(r"\w+", key.lower()))
