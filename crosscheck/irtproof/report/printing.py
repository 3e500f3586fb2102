"""Tables on paper, where nothing scrolls and a browser cuts off what is too wide."""

from dataclasses import replace

from irtproof.report.blocks import Table

# In characters: what fits between the margins of A4 in a wide font, and the gap between columns.
SHEET_WIDTH = 98
_GAP = 2
# Longer text is wrapped.
BRIEF = 16


def sheets(table: Table) -> list[Table]:
    """The table as narrower ones that each fit a sheet, and each repeat its first column."""
    widths = [_least_width(table, k) + _GAP for k in range(len(table.header))]
    groups = [[0]]
    for k in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[j] for j in (*groups[-1], k)) > SHEET_WIDTH:
            groups.append([0])
        groups[-1].append(k)
    return [
        replace(
            table,
            header=[table.header[k] for k in group],
            rows=[[row[k] for k in group] for row in table.shown_rows],
            align="".join("l" if table.is_text[k] else "r" for k in group),
        )
        for group in groups
    ]


def _least_width(table: Table, column: int) -> int:
    cells = max((len(row[column]) for row in table.shown_rows), default=0)
    cells = min(cells, BRIEF) if table.is_text[column] else cells
    return max([cells, *map(len, table.header[column].split())])
