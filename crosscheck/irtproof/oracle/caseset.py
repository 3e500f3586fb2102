"""The case set: made from its recipes, written as JSON and read back."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import mpmath

from irtproof.oracle.case_generation import Recipe, recipes
from irtproof.oracle.diagnosis import predicted
from irtproof.oracle.faults import FAULTS
from irtproof.oracle.grading import Case, grouped
from irtproof.oracle.questions import INPUTS, Question
from irtproof.oracle.reference_values import true_values
from irtproof.report.blocks import Block, Table, Verdict
from irtproof.report.files import write_text
from irtproof.report.result import Result, result
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.progress import step

Tier: TypeAlias = Literal["ordinary", "extreme"]

FORMAT = "irtproof-oracle-cases"
VERSION = 1
DIGITS = 30


@result
class CaseSet(Result):
    """Its JSON is the stored format, which `schema()` describes."""

    seed: int
    cases: tuple[Case, ...]

    @property
    def title(self) -> str:
        return "Oracle cases"

    def blocks(self) -> Iterator[Block]:
        yield Verdict(f"{len(self.cases):,} cases from seed {self.seed}, in format {VERSION}.")
        groups = grouped(self.cases, lambda case: case.question.quantity)
        rows = [
            [quantity, *(str(sum(case.tier == tier for case in cases)) for tier in get_args(Tier))]
            for quantity, cases in groups.items()
        ]
        yield Table(["quantity", *get_args(Tier)], rows)

    def to_dict(self) -> dict[str, Any]:
        head = {"format": FORMAT, "version": VERSION, "seed": self.seed}
        return {**head, "cases": list(map(_stored, self.cases))}

    def to_json(self) -> str:
        """One case a line, so that a change shows as a small diff."""
        stored = self.to_dict()
        lines = [json.dumps(case, separators=(",", ":")) for case in stored.pop("cases")]
        return json.dumps(stored)[:-1] + ', "cases": [\n' + ",\n".join(lines) + "\n]}"

    def write(self, path: str | Path) -> None:
        write_text(path, self.to_json() + "\n")


def cases(
    *,
    seed: int | None = None,
    file: str | Path | None = None,
    quantity: str | Iterable[str] = (),
    tier: Tier | None = None,
) -> CaseSet:
    """The shipped cases, fresh ones from `seed` or those in `file`; of any quantities and tier."""
    quantities = {quantity} if isinstance(quantity, str) else set(quantity)
    for name in quantities:
        require_choice("the quantity", name, INPUTS)
    require_choice("the tier", tier or "ordinary", get_args(Tier))

    def is_wanted(name: str, its_tier: str) -> bool:
        return name in (quantities or INPUTS) and its_tier == (tier or its_tier)

    if seed is not None and file is not None:
        raise InputError("give --seed for fresh cases or --cases for a file, but not both")
    if seed is not None:
        limits.require_seed(seed)
        named = [
            (id, r) for id, r in _named(recipes(seed)) if is_wanted(r.question.quantity, r.tier)
        ]
        chosen = _solved(named)
    else:
        seed, stored = _read(Path(file)) if file else _shipped_cases()
        chosen = [case for case in stored if is_wanted(case.question.quantity, case.tier)]
    if not chosen:
        raise InputError("there are no cases of that quantity and tier")
    return CaseSet(seed=seed, cases=tuple(chosen))


def schema() -> str:
    """The JSON Schema of a case file."""
    return Path(__file__).with_name("cases.schema.json").read_text(encoding="utf-8")


@cache
def _shipped_cases() -> tuple[int, list[Case]]:
    return _read(Path(__file__).with_name("cases.json"))


def _named(given: Iterable[Recipe]) -> Iterator[tuple[str, Recipe]]:
    counts: Counter[str] = Counter()
    order = list(INPUTS)
    for recipe in sorted(given, key=lambda recipe: order.index(recipe.question.quantity)):
        kind = f"{recipe.question.quantity}/{recipe.question.model}/{recipe.tier}"
        counts[kind] += 1
        yield f"{kind}/{counts[kind]}", recipe


def _solved(named: list[tuple[str, Recipe]]) -> list[Case]:
    solved = []
    with step("Computing the true values", len(named)) as advance:
        for id, (tier, question, aims) in named:
            case = Case(id=id, question=question, truth=true_values(question, DIGITS + 2))
            exposes = tuple(aim for aim in aims if _exposes(case, aim))
            solved.append(_case(_stored(case) | {"tier": tier, "exposes": exposes}))
            advance(1)
    return solved


def _exposes(case: Case, name: str) -> bool:
    """A fault with a foreseeable answer is listed only if that answer would fail."""
    predictions = [fault for fault in FAULTS if fault.name == name]
    return not predictions or any(
        abs(value - true) > 2 * tolerance
        for fault in predictions
        for value, true, tolerance in zip(
            predicted(fault, case) or (), case.truth, case.tolerance, strict=False
        )
    )


def _stored(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "quantity": case.question.quantity,
        "tier": case.tier,
        "input": case.question.to_json(),
        "truth": [_text(true) for true in case.truth],
        "tolerance": [float(f"{tolerance:.2e}") for tolerance in case.tolerance],
        "exposes": list(case.exposes),
    }


def _text(true: Any) -> str:
    if mpmath.isinf(true):
        return "Infinity" if true > 0 else "-Infinity"
    return (
        str(int(true)) if mpmath.isint(true) else str(mpmath.nstr(true, DIGITS, strip_zeros=False))
    )


def _case(stored: Mapping[str, Any]) -> Case:
    require_choice("the tier", stored["tier"], get_args(Tier))
    with mpmath.workdps(DIGITS + 5):
        truth = tuple(mpmath.mpf(text.replace("Infinity", "inf")) for text in stored["truth"])
    tolerance = tuple(map(float, stored["tolerance"]))
    if not 0 < len(truth) == len(tolerance) or not all(0 <= x < mpmath.inf for x in tolerance):
        raise InputError("each true value needs a tolerance, finite and not negative")
    if any(map(mpmath.isnan, truth)):
        raise InputError("a true value cannot be NaN")
    if not (isinstance(stored["id"], str) and stored["id"].isprintable()):
        raise InputError("the id must be printable text")
    return Case(
        id=stored["id"],
        question=Question.from_json(stored["quantity"], stored["input"]),
        truth=truth,
        tier=stored["tier"],
        exposes=tuple(stored["exposes"]),
        stated_tolerance=tolerance,
    )


def _read(path: Path) -> tuple[int, list[Case]]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    match stored:
        case {"format": str(name), "version": version, "seed": int(seed), "cases": list(entries)}:
            if (name, version) != (FORMAT, VERSION):
                raise InputError(
                    f"{path} is {name} version {version}; this irtproof reads {FORMAT} {VERSION}"
                )
        case _:
            raise InputError(f"{path} is not a case file, as `irtproof oracle cases` writes")
    loaded = []
    for number, entry in enumerate(entries, 1):
        try:
            loaded.append(_case(entry))
        except KeyError as error:
            raise InputError(f"{path}, case {number}: {error} is missing") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, case {number}: {error}") from None
    if len({case.id for case in loaded}) < len(loaded):
        raise InputError(f"{path}: two cases have the same id")
    return seed, loaded
