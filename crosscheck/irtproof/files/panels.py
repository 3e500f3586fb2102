"""Reading a multistage panel from its TOML file."""

import tomllib
from collections.abc import Collection
from dataclasses import fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from irtproof.files.settings import toml_table, toml_text
from irtproof_numeric.data.bank import label_key
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.panel import Module, Panel

FORMAT_VERSION = 1


def read_panel(path: str | Path) -> Panel:
    """The manual's page on designs has the format."""
    file = Path(path)
    text = toml_text(file)
    try:
        return _panel(tomllib.loads(text, parse_float=Decimal), file.name)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _panel(content: dict[str, Any], name: str) -> Panel:
    top = toml_table("the file", content, ("version", "start", "modules"))
    if (version := top.get("version", 1)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(f"version {version!r} is not known; this irtproof reads {FORMAT_VERSION}")
    if not isinstance(top.get("modules"), dict) or "start" not in top:
        raise InputError('a panel needs start = "NAME", and a table [modules.NAME] for each module')
    modules = {}
    for module, table in top["modules"].items():
        settings = toml_table(f"module {module}", table, [each.name for each in fields(Module)])
        try:
            given = Module(**{"items": ()} | settings)
            following = tuple(_spelled(x, top["modules"]) for x in given.next)
            modules[module] = replace(given, next=following)
        except InputError as error:
            raise InputError(f"module {module}: {error}") from None
    return Panel(start=_spelled(str(top["start"]), modules), modules=modules, name=name)


def _spelled(name: str, modules: Collection[str]) -> str:
    """A module's name as its table has it, if only letter case or spacing differs."""
    alike = [] if name in modules else [x for x in modules if label_key(x) == label_key(name)]
    if len(alike) > 1:
        raise InputError(f"the module {name} may be {' or '.join(alike)}; spell it as one")
    return alike[0] if alike else name
