"""Reading a study's TOML file."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from irtproof.calibration.keywords import KEYWORDS as CALIBRATION
from irtproof.departures.keywords import KEYWORDS
from irtproof.files.reading import read_bank
from irtproof.files.settings import toml_table, toml_text
from irtproof.plugins import LOADED_RULES
from irtproof.studies.calibration import calibration_of
from irtproof.studies.plan import GENERAL_SETTINGS, Plan, Sampling, is_design_file
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import OPTIONS
from irtproof_numeric.data.errors import InputError

FORMAT_VERSION = 1

_SAMPLING = ("examinees", "per_point", "seed")


def _options(kind: str) -> list[str]:
    return [name for name, option in OPTIONS.items() if option.metadata["kind"] == kind]


_OFFSETS = ("offsets", "zero_offsets")
_CHOICES = ("rule", *_options("choice"))
_OPTIONAL = {name for name, option in OPTIONS.items() if option.default is None} - {*_CHOICES}
_OPTIONAL |= {*KEYWORDS, *CALIBRATION}
# Numbers are checked by the types that they go into.
_KINDS: dict[str, tuple[type | tuple[type, ...], str]] = {
    **dict.fromkeys(
        (*_CHOICES, *_options("column"), "testlet", "draws", "file", "se_file", "model", *_OFFSETS),
        (str, "text in quotes"),
    ),
    **dict.fromkeys(
        (*_options("shares"), "where", "columns", "calibration"), (dict, "a table, as in { a = 1 }")
    ),
    "standard_errors": (bool, "true or false"),
    **dict.fromkeys(("items", "reverse"), ((str, list), "a list of ids")),
}


def read_plan(path: Path) -> tuple[Plan, list[Path]]:
    """The plan, and the banks and designs that it reads, found from the study file's folder."""
    text = toml_text(path)
    try:
        return _plan(tomllib.loads(text, parse_float=Decimal), path.parent)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _plan(content: dict[str, Any], folder: Path) -> tuple[Plan, list[Path]]:
    version = content.get("version", 1)
    if version != FORMAT_VERSION:
        raise InputError(f"version {version!r} is not known; this irtproof reads {FORMAT_VERSION}")
    top = toml_table("the file", content, ("version", *_SAMPLING, "banks", "design", "factors"))
    sources = top.get("banks")
    if not isinstance(sources, dict) or not sources:
        raise InputError('name a bank under [banks], as in main = "bank.csv"')
    opened = {name: _bank(name, source, folder) for name, source in sources.items()}
    own = [name for rule in LOADED_RULES.values() for name in rule.own_options()]
    settings = dict.fromkeys([*GENERAL_SETTINGS, *own])
    fixed = toml_table("[design]", top.get("design", {}), settings)
    factors = toml_table("[factors]", top.get("factors", {}), settings)
    for name, levels in factors.items():
        if not isinstance(levels, list):
            raise InputError(
                f"the factor {name} needs a list of levels; one value goes in [design]"
            )
    files = [file for _, own in opened.values() for file in own]

    def setting(name: str, value: Any) -> Any:
        value = _setting(name, value)
        if name == "draws" and value is not None:
            files.append(value := folder / value)
        if name == "calibration" and value is not None:
            return calibration_of(value)
        if name != "true_bank" or value is None:
            return value
        bank, own = _bank("under true_bank", value, folder)
        files.extend(own)
        return bank

    plan = Plan(
        banks={name: bank for name, (bank, _) in opened.items()},
        fixed={name: setting(name, value) for name, value in fixed.items()},
        factors={name: [setting(name, x) for x in levels] for name, levels in factors.items()},
        sampling=Sampling(**{name: top[name] for name in _SAMPLING if name in top}),
        folder=folder,
    )
    return plan, [*files, *plan.design_files]


def _setting(name: str, value: Any) -> Any:
    if name in _OPTIONAL and (value is False or value == "none"):  # TOML has no null
        return None
    kind, expected = _KINDS.get(name, (object, ""))
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {expected}")
    return str(value).lower() if name in _CHOICES and not is_design_file(value) else value


def _bank(name: str, source: Any, folder: Path) -> tuple[Bank, list[Path]]:
    given = toml_table(
        f"the bank {name}",
        {"file": source} if isinstance(source, str) else source,
        ("file", "se_file", "D", "model", "items", "where", "columns", "reverse", *_OFFSETS),
    )
    options = {key: _setting(key, value) for key, value in given.items()}
    if "file" not in options:
        raise InputError(f"the bank {name} needs a file")
    file = options.pop("file")
    path = folder / file
    files = [path]
    if "se_file" in options:
        options["se_file"] = folder / options["se_file"]
        files.append(options["se_file"])
    return read_bank(file if file.startswith("example:") else path, **options), files
