"""Results as HTML that needs no network and no script."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from irtproof.report.blocks import Block, Figure, Heading, Section, Verdict
from irtproof.report.figures import as_image
from irtproof.report.files import encodable
from irtproof.report.printing import BRIEF, sheets
from irtproof.report.summary import Summary

if TYPE_CHECKING:
    import jinja2


def _image_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_image(figure, "svg")).decode()


def _whole_options(text: str) -> str:
    """A browser would break a line after an option's dashes."""
    from markupsafe import Markup, escape

    escaped = str(escape(text))
    return Markup(re.sub(r"(?<!\S)--[a-z-]+", r'<span class="option">\g<0></span>', escaped))


@cache
def templates() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irtproof.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["image_address"] = _image_address
    environment.filters["whole_options"] = _whole_options
    environment.globals["BRIEF"] = BRIEF
    environment.filters["sheets"] = sheets
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


@dataclass(frozen=True, kw_only=True)
class Page:
    """From the top: a failed check's `alarm`, the title and any summary, and at the end `checks`.

    Those are folded from their first table on.
    """

    title: str
    blocks: Sequence[Block]
    subtitle: str = ""
    about: str = ""
    summary: Summary | None = None
    alarm: Verdict | None = None
    checks: Sequence[Block] = ()

    def fragment(self) -> str:
        """For a notebook, whose other cells would share the anchors of a list of sections."""
        return encodable(self._render("report.html", []))

    def whole(self) -> str:
        sections = [block.text for block in self.blocks if isinstance(block, Heading | Section)]
        return self._render("page.html", sections)

    def _render(self, template: str, sections: list[str]) -> str:
        return templates().get_template(template).render(vars(self), sections=sections)
