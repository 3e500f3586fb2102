"""Tuned designs on disk: a file to load again, and a table for a delivery system."""

import json
import math
from dataclasses import fields
from decimal import Decimal
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from irtproof import plugins
from irtproof.auditing.stored_population import restored_population, stored_population
from irtproof.report.files import write_csv, write_text
from irtproof.report.result import plain
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import DefaultDecimal
from irtproof_numeric.data.population import Normal
from irtproof_numeric.data.rules import TunedSPRT
from irtproof_numeric.sequential.bounds import TIE, stopping_bounds
from irtproof_numeric.sequential.exact.walk import in_order, ratio_steps
from irtproof_numeric.sequential.indifference import indifference_points

FORMAT = "irtproof design"
VERSION = 3


def write_design(path: str | Path, bank: Bank, design: Design) -> None:
    """JSON, in which a bound that is never crossed is null, and so is an order that varies."""
    content = {"format": FORMAT, "version": VERSION, "bank": bank, "items": _order(bank, design)}
    stored = plain(content | {"promises": design.rule.promises, "design": design})
    stored["design"]["selection"] = str(design.selection)
    if isinstance(design.rule, TunedSPRT) and (population := design.rule.population):
        stored["design"]["rule"]["population"] = stored_population(population)
    write_text(path, json.dumps(stored, indent=1) + "\n")


def read_design(path: str | Path, bank: Bank) -> Design:
    """A design that `tune` saved. Its bounds hold only for the bank that it was tuned on."""
    try:
        content = json.loads(Path(path).read_bytes(), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a design saved by tune: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a design saved by tune")
    if content.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} is a design of version {content.get('version')!r}, and this irtproof reads"
            f" versions 1 to {VERSION}"
        )
    try:
        if content["version"] < 2:
            content = _from_version_1(content)
        if content["version"] < 3:
            content["design"] |= {"estimator": None, "prior": None}
        return _for_bank(content, bank)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It has no population. Its α and β were a target only if its bounds are constant and apart.

    Otherwise they may be rates copied from the result.
    """
    rule = content["design"]["rule"]
    pairs = set(zip(rule["lower"], rule["upper"], strict=False))
    rule["population"] = None
    return content | {"promises": len(pairs) == 1 and rule["lower"][0] != rule["upper"][0]}


def _for_bank(content: dict[str, Any], bank: Bank) -> Design:
    if content["bank"]["sha256"] != bank.sha256:
        raise InputError(
            f"the design was tuned on {content['bank']['name']}, whose items or parameters differ"
            f" from those of {bank.name}. Tune again, or audit that bank with this as --true-bank"
        )
    rule = content["design"]["rule"]
    # A missing entry must not turn into a default.
    stored = {f.name: content["design"][f.name] for f in fields(Design)} | content["design"]
    stored["selection"] = plugins.selection_named(stored["selection"])
    if prior := stored["prior"]:
        stored["prior"] = Normal(**prior)
    rule = {f.name: rule[f.name] for f in fields(TunedSPRT)} | rule
    for side, never in (("lower", -math.inf), ("upper", math.inf)):
        rule[side] = [never if bound is None else bound for bound in rule[side]]
    if not content["promises"]:
        rule |= {name: DefaultDecimal(rule[name]) for name in ("alpha", "beta")}
    if population := rule["population"]:
        rule["population"] = restored_population(population)
    design = Design(**stored | {"rule": TunedSPRT(**rule)})
    design.require_fit(bank)
    if _order(bank, design) != content["items"]:
        raise InputError("the design's items are not those that it selects from this bank")
    return design


def _order(bank: Bank, design: Design) -> list[str] | None:
    return None if design.why_order_varies else list(in_order(bank, design, None)[0].ids)


def write_bounds(
    path: str | Path, bank: Bank, design: Design, admission: Floats | None = None
) -> None:
    """The bounds that hold after each number of items, and what each score on an item adds.

    In a fixed order one row has both. Otherwise a row for each number comes first, and then one for
    each item of the bank, with its Sympson-Hetter parameter if there is `admission`.
    The bounds include the tie tolerance, so that a plain comparison settles a tie as we do.
    """
    items = bank if design.why_order_varies else in_order(bank, design, None)[0]
    steps = ratio_steps(items, *indifference_points(design.rule)[0].tolist()).tolist()
    lower, upper, threshold = stopping_bounds(design)
    lower[-1] = upper[-1] = threshold
    upper -= TIE
    lower = np.minimum(lower + TIE, upper)
    header = ["number", "id", "pass_at_or_above", "else_fail_at_or_below"]
    header += [f"step_{k}" for k in range(items.max_categories)]
    by_number = [
        {"number": n + 1, "pass_at_or_above": upper[n], "else_fail_at_or_below": lower[n]}
        for n in range(design.max_items)
    ]
    by_item = [
        {"id": item.id} | {f"step_{k}": own[k] for k in range(item.categories)}
        for item, own in zip(items, steps, strict=True)
    ]
    if admission is not None:
        header.append("admission")
        by_item = [row | {"admission": x} for row, x in zip(by_item, admission, strict=True)]
    rows = by_number + by_item if design.why_order_varies else map(or_, by_number, by_item)
    write_csv(path, header, [plain([row.get(name) for name in header]) for row in rows])
