"""Files of settings, in TOML."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from irtproof.files.sources import read_sheets
from irtproof_numeric.data.errors import InputError


def toml_text(path: Path) -> str:
    """TOML allows no carriage return on its own, so one can only be a line's end."""
    return re.sub(r"\r+\n|\r", "\n", "".join(read_sheets(path).values()))


def toml_table(place: str, table: Any, known: Collection[str]) -> dict[str, Any]:
    """Keys may be spelled as on the command line, and in any case."""
    if not isinstance(table, Mapping):
        raise InputError(f"{place} must be a table")
    names = {name.lower(): name for name in known}
    settings = {}
    for key, value in table.items():
        name = names.get(key.lower().replace("-", "_"))
        if name is None:
            hint = ". For a parameter of your own rule, load its file with --plugin"
            hint *= "rule" in known
            raise InputError(f"{place} has no setting {key}; it has {', '.join(known)}{hint}")
        if name in settings:
            raise InputError(f"{place} gives {name} twice")
        settings[name] = value
    return settings
