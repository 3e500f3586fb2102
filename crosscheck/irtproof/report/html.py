"""Results as HTML that needs no network and no script."""

import base64
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from irtproof.report.blocks import Block, Figure
from irtproof.report.figures import as_image
from irtproof.report.files import encodable

if TYPE_CHECKING:
    import jinja2


def _image_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_image(figure, "svg")).decode()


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
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def fragment(title: str, blocks: Sequence[Block]) -> str:
    return encodable(templates().get_template("report.html").render(title=title, blocks=blocks))


def page(title: str, blocks: Sequence[Block]) -> str:
    return templates().get_template("page.html").render(title=title, blocks=blocks)
