"""A bank as it was understood."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from irtproof.files.columns import parameter_columns
from irtproof.files.custom_models import formula, is_shipped
from irtproof.files.selection import listed
from irtproof.report.blocks import TABLE_ROWS, Axes, Block, Facts, Figure, Table, Text, Verdict
from irtproof.report.digits import counted, significant
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof.routes import require_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import FAMILIES, Item, known_type

_SHOWN_TEXT_COLUMNS = 2


@result
class BankDescription(Result):
    """`items` has each item's id, model, categories and parameters; `columns` the other text."""

    bank: Bank
    format: str
    items: tuple[Mapping[str, Any], ...]
    columns: Mapping[str, tuple[str, ...]]
    reversed_items: tuple[str, ...]
    _scale: ReportingScale

    @property
    def title(self) -> str:
        return f"Items of {self.bank.name}"

    def blocks(self) -> Iterator[Block]:
        models = Counter(item.model for item in self.bank)
        kinds = ", ".join(f"{n:,} {model}" for model, n in models.items())
        yield Verdict(
            f"{counted(len(self.bank), 'item')} ({kinds}), with summed scores from 0 to"
            f" {self.bank.max_score:,}."
        )
        yield Facts(self._facts())
        if self.reversed_items:
            yield Text(
                "Reversed items are shown as they are now scored. Give responses as the bank's"
                " file codes them. A file from --write has the items as shown, so it needs no"
                " --reverse, and takes responses that are already reversed."
            )
        if any(map(_locations, self.bank)):
            caption = "Slope against difficulty or thresholds, for the items that have them."
            yield Figure(caption, self._draw, name="slopes")
        yield self._table()

    def _facts(self) -> dict[str, str]:
        scales = sorted({item["D"] for item in self.items if "D" in item})
        facts = {"format": self.format, "D": ", ".join(map(significant, scales))}
        for family in FAMILIES:
            if models := sorted({item.model for item in self.bank if type(item) is family}):
                facts[", ".join(models)] = family.formula
        for definition in dict.fromkeys(x.definition for x in self.bank if type(x) is CustomItem):
            facts[definition.name] = formula(definition)
        falling = [item.id for item in self.bank if sum(item.slope_steps) < 0]
        facts["negative slopes"] = f"{len(falling):,} ({listed(falling)})" if falling else ""
        facts["reversed"] = ", ".join(self.reversed_items)
        if not self._scale.is_theta:
            facts["scale"] = f"{self._scale}; the parameters below are on θ"
        facts["standard errors"] = _errors(self.bank) if self.bank.has_standard_errors else ""
        facts["text columns"] = ", ".join(self.columns)
        return {name: value for name, value in facts.items() if value}

    def _table(self, *, whole: bool = False) -> Table:
        shown = self.bank if whole else self.bank.take(range(min(len(self.bank), TABLE_ROWS)))
        numbers = parameter_columns(shown)
        varied = [name for name, cells in self.columns.items() if len(set(cells)) > 1]
        named = self.columns if whole else varied[:_SHOWN_TEXT_COLUMNS]
        text = {name: shown.columns[name] for name in named}
        cells = [["" if x is None else significant(x) for x in xs] for xs in numbers.values()]
        rows = list(zip(shown.ids, (x.model for x in shown), *cells, *text.values(), strict=True))
        return Table(
            ["id", "model", *numbers, *text],
            [*rows, *[()] * (len(self.bank) - len(shown))],  # the rest are only counted
            align="ll" + "r" * len(numbers) + "l" * len(text),
            name="items",
            whole=lambda: self._table(whole=True),
        )

    def _draw(self, ax: Axes) -> None:
        for binary, marker, label in ((True, "o", "binary item"), (False, "|", "threshold")):
            points = [
                (float(b), float(item.parameters["D"]) * float(item.parameters["a"]))
                for item in self.bank
                if (item.categories == 2) == binary
                for b in _locations(item)
            ]
            if points:
                x, y = zip(*points, strict=True)
                x = tuple(map(self._scale.score, x))
                ax.plot(x, y, marker, fillstyle="none", label=label, rasterized=len(x) > TABLE_ROWS)
        ax.set(xlabel=f"b, as {self._scale.name}", ylabel="slope D a")
        ax.legend(frameon=True)


def _errors(bank: Bank) -> str:
    try:
        every = bank.item_errors()
    except InputError as error:
        return f"cannot be used: {error}"
    estimates = [estimate for errors in every for estimate in errors.estimates]
    parts = [f"of {listed(dict.fromkeys(x.name for x in estimates))}"]
    parts += ["with their correlations"] * any(errors.correlations for errors in every)
    if shared := dict.fromkeys(x.name for x in estimates if x.shared):
        parts.append(f"shared between items: {listed(shared)}")
    if known := [id for id, errors in zip(bank.ids, every, strict=True) if not errors.estimates]:
        parts.append(f"none for {counted(len(known), 'item')}, taken as known ({listed(known)})")
    return "; ".join(parts)


def _locations(item: Item) -> list[Any]:
    """What a user's parameters mean is not known, whatever they are called."""
    if isinstance(item, CustomItem) and not is_shipped(item.definition):
        return []
    return [value for name, value in item.columns.items() if name.startswith("b")]


def describe_bank(bank: Bank, *, scale: ScaleLike = None) -> BankDescription:
    """The format, models, metric and parameters of a bank, as every other function sees them."""
    require_bank(bank)
    for item in bank:
        known_type(item, (*FAMILIES, CustomItem))
    items = tuple(
        {"id": item.id, "model": item.model, "categories": item.categories} | item.parameters
        for item in bank
    )
    return BankDescription(
        bank=bank,
        format=bank.format,
        items=items,
        columns=bank.columns,
        reversed_items=bank.reversed_items,
        _scale=(reporting := as_scale(scale)),
        conventions=reporting.conventions,
    )
