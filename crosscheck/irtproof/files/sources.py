"""Files as text: any usual encoding, or a workbook's sheets."""

import csv
import io
import math
from pathlib import Path
from typing import Any
from unicodedata import normalize

from irtproof_numeric.data.errors import InputError

FILE_BYTES = 2**30
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheets(path: str | Path) -> dict[str, str]:
    """A workbook's sheets by name, as tab-separated text. A text file is one sheet, named ""."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(FILE_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(content) > FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of 1 GiB; split it")
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _workbook(path, content)
    return {"": _decode(path, content)}


def cell_text(cell: object) -> str:
    """A cell as it would be typed: 7.0 is 7, and an accent is part of its letter."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return normalize("NFC", str(cell).strip())


def _decode(path: str | Path, content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Tables are not prose, so scoring them as prose misleads. With an empty sample the first
    # encoding that decodes every byte wins.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not a workbook, or text in a known encoding; save it as CSV in UTF-8"
        )
    return text


def _workbook(path: str | Path, content: bytes) -> dict[str, str]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets, reports_merges = {}, b"opendocument" not in content[:100]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=reports_merges)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            # A cell merged downwards, such as a form's name, belongs to each of its rows.
            for (top, k), (bottom, _) in sheet.merged_cell_ranges or () if reports_merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[k : k + 1] = rows[top][k : k + 1]
            text = io.StringIO()
            csv.writer(text, delimiter="\t").writerows(map(cell_text, row) for row in rows)
            sheets[name] = text.getvalue()
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable workbook ({error}); save it as CSV") from None
    return sheets
