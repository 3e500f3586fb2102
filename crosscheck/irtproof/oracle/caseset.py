"""The case set: made from its recipes, written as JSON and read back."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import mpmath

from irtproof.oracle.case_generation import Recipe, recipes
from irtproof.oracle.edge_cases import EDGES, edge_recipes
from irtproof.oracle.evidence import predicted
from irtproof.oracle.faults import FAULTS
from irtproof.oracle.grading import Case, grouped
from irtproof.oracle.quantities import INPUTS, SEARCHED
from irtproof.oracle.questions import Question
from irtproof.oracle.reference_values import true_values
from irtproof.report.blocks import Block, Table, Verdict
from irtproof.report.files import write_text
from irtproof.report.result import Result, result
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.progress import step

Tier: TypeAlias = Literal["ordinary", "extreme"]

FORMAT = "irtproof-oracle-cases"
VERSION = 2
DIGITS = 30
SEARCHED_DIGITS = 16
"""Of an edge case that a search or an integral answers, whose tolerance is 1e-7 or more."""


@result
class CaseSet(Result):
    """Its JSON is the stored format, which `schema()` describes."""

    seed: int
    cases: tuple[Case, ...]
    note: str = ""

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
        yield Table(["quantity", *get_args(Tier)], rows, name="cases")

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
    edge: str | Iterable[str] = (),
) -> CaseSet:
    """The shipped cases, fresh ones from `seed` or those in `file`.

    They may be limited to some quantities, a tier and some edges. The edge "none" stands for the
    numbered cases.
    """
    edges = {edge} if isinstance(edge, str) else set(edge)
    for name in edges:
        require_choice("the edge", name, ["none", *EDGES])
    quantities = {quantity} if isinstance(quantity, str) else set(quantity)
    for name in quantities:
        require_choice("the quantity", name, INPUTS)
    require_choice("the tier", tier or "ordinary", get_args(Tier))

    def is_wanted(case: Case | Recipe) -> bool:
        is_of_edge = not edges or (case.edge or "none") in edges
        is_of_tier = case.tier == (tier or case.tier)
        return case.question.quantity in (quantities or INPUTS) and is_of_tier and is_of_edge

    if seed is not None and file is not None:
        raise InputError("give --seed for fresh cases or --cases for a file, but not both")
    if seed is not None:
        limits.require_seed(seed)
        named = named_recipes(seed, quantities or INPUTS)
        chosen = solved([(id, r) for id, r in named if is_wanted(r)])
    elif file:
        seed, stored = _read(Path(file))
        chosen = [case for case in stored if is_wanted(case)]
    else:
        seed, entries = _shipped()
        wanted = (name for name in entries if name in (quantities or INPUTS))
        chosen = [x for name in wanted for x in _shipped_cases(name) if is_wanted(x)]
    if not chosen:
        raise InputError("there are no cases of that quantity, tier and edge")
    return CaseSet(seed=seed, cases=tuple(chosen))


def schema() -> str:
    """The JSON Schema of a case file."""
    return Path(__file__).with_name("cases.schema.json").read_text(encoding="utf-8")


@cache
def _shipped() -> tuple[int, dict[str, list[Any]]]:
    stored = json.loads(Path(__file__).with_name("cases.json").read_bytes())
    return stored["seed"], grouped(stored["cases"], lambda entry: entry["quantity"])


@cache
def _shipped_cases(quantity: str) -> list[Case]:
    return list(map(_case, _shipped()[1][quantity]))


def named_recipes(seed: int, quantities: Collection[str] = INPUTS) -> Iterator[tuple[str, Recipe]]:
    """An edge case's id ends in its edge, so that adding one renames no other."""
    counts: Counter[str] = Counter()
    order, given = list(INPUTS), [*recipes(seed), *edge_recipes(seed, quantities)]
    for recipe in sorted(given, key=lambda recipe: order.index(recipe.question.quantity)):
        kind = f"{recipe.question.quantity}/{recipe.question.model}/{recipe.tier}"
        counts[kind] += 1
        yield f"{kind}/{recipe.edge or counts[kind]}", recipe


def solved(named: list[tuple[str, Recipe]]) -> list[Case]:
    done = []
    with step("Computing the true values", len(named)) as advance:
        for id, (tier, question, aims, edge) in named:
            truth = true_values(question, _digits(question, edge) + 2)
            case = Case(id=id, question=question, truth=truth, tier=tier, edge=edge)
            exposes = tuple(aim for aim in aims if _exposes(case, aim))
            done.append(_case(_stored(case) | {"exposes": exposes}))
            advance(1)
    return done


def _digits(question: Question, edge: str) -> int:
    return SEARCHED_DIGITS if edge and question.quantity in SEARCHED else DIGITS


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
    question = case.question
    optional = {"edge": case.edge, "features": list(question.features)}
    return {
        "id": case.id,
        "quantity": question.quantity,
        "tier": case.tier,
        **{name: value for name, value in optional.items() if value},
        "input": question.to_json(whole=False),
        "truth": [_text(true, _digits(question, case.edge)) for true in case.truth],
        "tolerance": [float(f"{tolerance:.2e}") for tolerance in case.tolerance],
        "exposes": list(case.exposes),
    }


def _text(true: Any, digits: int) -> str:
    if mpmath.isinf(true):
        return "Infinity" if true > 0 else "-Infinity"
    return (
        str(int(true)) if mpmath.isint(true) else str(mpmath.nstr(true, digits, strip_zeros=False))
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
        edge=str(stored.get("edge", "")),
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
            if name != FORMAT or version not in (1, VERSION):
                raise InputError(
                    f"{path} is {name} version {version}; this irtproof reads {FORMAT} 1 and"
                    f" {VERSION}"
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
