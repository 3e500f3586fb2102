"""What every result can do: print, plot, and turn into JSON or an HTML page."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol, TypeVar, dataclass_transform

import irtproof
from irtproof.report import export, figures, html, terminal
from irtproof.report.blocks import Axes, Block, Facts, Figure, Heading, Table, Text, Verdict, slug
from irtproof.report.digits import Digits
from irtproof.report.files import require_writable, write_text
from irtproof.report.summary import Summary
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import CheckFailedError, InputError

T = TypeVar("T")

PLAIN_TITLE = "How well the test classifies people"


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def result(cls: type[T]) -> type[T]:
    """Declare a subclass of `Result`. Fields whose name starts with _ stay out of its JSON."""
    return dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)


class Checked(Protocol):
    """The outcome of cross-checking a result, as its HTML page shows it."""

    @property
    def ok(self) -> bool: ...

    def verdict(self) -> Verdict: ...

    def section(self) -> Iterable[Block]: ...


@result
class Result:
    """`conventions` names every choice that the numbers depend on, the seed included."""

    conventions: Mapping[str, object] = field(default_factory=dict)
    bank: Bank | None = None
    # Where in `irtproof.witnesses` its witness is, which is imported only when it is wanted.
    _witness: ClassVar[str] = ""
    # What the page of an analysis that has none says in its place.
    _no_witness: ClassVar[str] = ""
    # What a page without a first screen tells a reader who did not ask for it.
    _about: ClassVar[str] = ""

    def __post_init__(self) -> None:
        if self.bank and self.bank.reversed_items:
            stated = {**self.conventions, "reversed": self.bank.reversed_items}
            object.__setattr__(self, "conventions", stated)
        if assumed := dict.fromkeys(note for bank in _banks(self) for note in bank.assumptions):
            stated = {**self.conventions, "assumed_model": ", and ".join(assumed)}
            object.__setattr__(self, "conventions", stated)

    @property
    def title(self) -> str:
        raise NotImplementedError

    def blocks(self) -> Iterable[Block]:
        """The result as a reader sees it, the verdict first."""
        raise NotImplementedError

    def page_blocks(self) -> Iterable[Block]:
        """What an HTML page shows, where that is more than fits a screen."""
        return self.blocks()

    def _first_screen(self) -> Summary | None:
        """The first screen of the page, if the result is about one test."""
        return None

    def _held_checks(self) -> Iterable[Block]:
        """The folded end of the page of a result that is itself a check."""
        return ()

    def __repr__(self) -> str:
        return terminal.as_text(self.title, self.blocks(), self.stated_conventions())

    def _repr_html_(self) -> str:
        blocks = [*self.page_blocks(), *self._record()]
        return html.Page(title=self.title, blocks=blocks, checks=[*self._held_checks()]).fragment()

    def to_dict(self) -> dict[str, Any]:
        return {**_plain_fields(self), "version": irtproof.__version__}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def check(self) -> Checked:
        """Compare this result's own figures with what shares no code with them: a `Crosscheck`."""
        checked: Checked = resolve_name("irtproof.witnesses.figures:check")(self)
        return checked

    def to_html(self, path: str | Path, *, title: str = "", command: str = "") -> None:
        """Write one offline page: summary, figures, tables and what is needed to repeat it.

        A result that has a `check` is first checked for its page. If that fails, the page says so
        at its top, and `CheckFailedError` is raised once it is written.
        """
        require_writable(path)
        blocks, summary = list(self.page_blocks()), self._first_screen()
        checked = self.check() if self._witness else None
        if not checked and self._no_witness:
            blocks.append(Text(f"These figures were not cross-checked. {self._no_witness}"))
        heading = title.strip() or (PLAIN_TITLE if summary else self.title)
        page = html.Page(
            title=heading,
            subtitle=self.title if heading != self.title else "",
            about=self._about,
            summary=summary,
            blocks=[*blocks, *self._record(command)],
            alarm=_alarm(checked.verdict()) if checked and not checked.ok else None,
            checks=list(checked.section() if checked else self._held_checks()),
        )
        write_text(path, page.whole())
        if checked and not checked.ok:
            raise CheckFailedError(f"{checked.verdict().text} See {path}.")

    def to_csv(self, path: str | Path) -> None:
        """Write the main table, for results that have one."""
        raise InputError("this result is not a table; use to_json")

    def write_tables(self, folder: str | Path, *, keep: export.Paths = ()) -> list[Path]:
        """Write each table of the report as CSV, with all its rows and digits. Returns the files.

        Nothing is written if that would replace a file in `keep`.
        """
        blocks = *self.page_blocks(), *self._held_checks()
        tables = [block for block in blocks if isinstance(block, Table)]
        tables += [summary.table] if (summary := self._first_screen()) else []
        return export.write_files(folder, export.table_files(self._kind, tables), keep)

    def write_figures(
        self, folder: str | Path, *, format: export.FigureFormat = "pdf", keep: export.Paths = ()
    ) -> list[Path]:
        """Write each figure of the report as PDF, SVG or PNG; otherwise as `write_tables`."""
        files = export.figure_files(self._kind, self._drawings(), format)
        return export.write_files(folder, files, keep)

    def _drawings(self) -> list[Figure]:
        """The main one first."""
        return [block for block in self.page_blocks() if isinstance(block, Figure)]

    @property
    def _kind(self) -> str:
        """What its files' names start with, so that several analyses can share a folder."""
        return slug(*re.findall("[A-Z][^A-Z]*", type(self).__name__))

    def plot(self, ax: "Axes | None" = None, *, figure: int = 0) -> "Axes":
        """Draw the main figure, or another by its place in the list that `write_figures` gives."""
        drawings = self._drawings()
        if not 0 <= figure < len(drawings):
            raise InputError(f"this result has {len(drawings)} figures, counted from 0")
        return figures.plot(drawings[figure], ax)

    def stated_conventions(self) -> dict[str, str]:
        return {name.replace("_", " "): _words(value) for name, value in self.conventions.items()}

    def _record(self, command: str = "") -> list[Block]:
        record = {"command": command} if command else {}
        record |= self.stated_conventions()
        if self.bank is not None:
            record["bank"] = f"{self.bank.name}, {len(self.bank):,} items"
            record["bank's SHA-256"] = self.bank.sha256
        record["irtproof version"] = irtproof.__version__
        return [Heading("To repeat this"), Facts(record)]


def _alarm(failure: Verdict) -> Verdict:
    return Verdict(
        f"Do not rely on this report: a check of its figures failed. {failure.text}", False
    )


def _banks(outcome: Result) -> list[Bank]:
    """Its own bank, and any other: an audit's true bank, or a study's several."""
    values = (getattr(outcome, f.name) for f in fields(outcome))
    held = (x for v in values for x in (v.values() if isinstance(v, Mapping) else [v]))
    return [x for x in held if isinstance(x, Bank)]


def _words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def _plain_fields(value: Any) -> dict[str, Any]:
    names = [f.name for f in fields(value) if not f.name.startswith("_")]
    return {name: plain(getattr(value, name)) for name in names}


def plain(value: Any) -> Any:
    """JSON's form of a value: what is not finite is null, and guaranteed digits are a string."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Digits):
        return str(value) if value.is_finite() else None
    if isinstance(value, float | Decimal | Fraction):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Bank):
        return {"name": value.name, "items": len(value), "sha256": value.sha256}
    if is_dataclass(value):
        return _plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [plain(entry) for entry in value]
    return plain(value.tolist())
