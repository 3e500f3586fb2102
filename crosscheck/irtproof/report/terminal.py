"""Results as text."""

import io
from collections.abc import Iterable, Mapping

import rich.box
import rich.console
import rich.segment
import rich.table
import rich.text
from rich.console import Console

from irtproof.report.blocks import Block, Facts, Heading, Table, Text, Verdict
from irtproof.report.files import encodable

WIDTH = 100
_VERDICT_STYLES = {True: "bold green", False: "bold red", None: "bold"}
# Item ids come from files, and must not be able to steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], "�")


def printable(text: str) -> str:
    return encodable(text).translate(_CONTROL_CHARACTERS)


def as_text(title: str, blocks: Iterable[Block], conventions: Mapping[str, str]) -> str:
    stream = io.StringIO()
    show(Console(file=stream, width=WIDTH, force_jupyter=False), title, blocks, conventions)
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())


def show(
    console: Console, title: str, blocks: Iterable[Block], conventions: Mapping[str, str]
) -> None:
    console.print(_text(title, "bold underline"))
    after_heading = False
    for block in blocks:
        if isinstance(block, Verdict | Heading | Text | Facts | Table):
            if not after_heading:
                console.print()
            _show_block(console, block)
            after_heading = isinstance(block, Heading)
    if conventions:
        stated = "; ".join(f"{name}: {value}" for name, value in conventions.items())
        console.print()
        console.print(_text(f"Conventions. {stated}", "dim"))


def _text(text: str, style: str = "") -> rich.text.Text:
    return rich.text.Text(printable(text), style)


def _show_block(console: Console, block: Verdict | Heading | Text | Facts | Table) -> None:
    match block:
        case Verdict():
            console.print(_text(block.text, _VERDICT_STYLES[block.ok]))
        case Heading():
            console.print(_text(block.text, "bold cyan"))
        case Text():
            console.print(_text(block.text))
        case Facts():
            grid = rich.table.Table.grid(padding=(0, 2))
            grid.add_column(no_wrap=True)
            grid.add_column(overflow="fold")
            for label, value in block.values.items():
                grid.add_row(_text(label), _text(value))
            console.print(grid)
        case Table():
            _show_table(console, block)


def _show_table(console: Console, block: Table) -> None:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    needed = 0
    for k, (name, is_text) in enumerate(zip(block.header, block.is_text, strict=True)):
        cells = [row[k] for row in block.shown_rows]
        unbreakable = name.split() + (" ".join(cells).split() if is_text else cells)
        least = max(map(len, unbreakable), default=0)
        justify: rich.console.JustifyMethod = "left" if is_text else "right"
        table.add_column(_text(name), justify=justify, overflow="fold", min_width=least)
        needed += least + 2
    for row in block.shown_rows:
        table.add_row(*map(_text, row))
    if block.caption:
        console.print(_text(block.caption, "italic"))
    # Rather run past the edge of the screen than cut a number short.
    options = console.options.update_width(max(console.width, needed))
    console.print(rich.segment.Segments(console.render(table, options)), crop=False)
    if block.omission:
        console.print(_text(block.omission))
