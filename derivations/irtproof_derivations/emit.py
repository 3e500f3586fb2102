"""Whole programs. `python -m irtproof_derivations.emit` rewrites the folder `generated`."""

from collections.abc import Iterable
from pathlib import Path

from irtproof_derivations.forms import FAMILIES, HELPERS, QUANTITIES, SCORE_DISTRIBUTION
from irtproof_derivations.printing.languages import LANGUAGES, PYTHON
from irtproof_derivations.printing.printer import printed
from irtproof_derivations.printing.programs import Routine

GENERATED = Path(__file__).parent / "generated"
PUBLISHED = ("probabilities", "log_probabilities", "information")

_NOTICE = """\
Item response functions that keep their digits in double precision. MIT licence.
Printed by `irtproof codegen` from the forms that `irtproof derive` proves in its *-code topics.
The order of the operations matters. Parameters are not checked: 0 <= c < d <= 1, and graded
thresholds rise (or fall, when the slope is negative). Categories count from 0."""

_DO_NOT_EDIT = '''\
"""Printed from irtproof_derivations/forms.py by `python -m irtproof_derivations.emit`.

Do not edit.
"""'''
_NAMED_RESULTS = "# ruff: noqa: RET504\n"
_MATH = ("exp", "expm1", "log", "log1p", "tanh")


def program(language: str) -> str:
    """Probabilities and information of each family, and the score recursion, in one file."""
    dialect = LANGUAGES[language]
    routines = [
        HELPERS["sigma"],
        HELPERS["log_sigma"],
        *(family.routine(quantity) for family in FAMILIES.values() for quantity in PUBLISHED),
        SCORE_DISTRIBUTION,
    ]
    notice = "\n".join(f"{dialect.comment} {line}" for line in _NOTICE.splitlines())
    functions = [printed(routine, dialect) for routine in routines]
    return dialect.spacing.join([f"{notice}\n\n{dialect.preamble}", *functions]) + "\n"


def generated_files() -> dict[str, str]:
    """The text of each file in `generated`, by name."""
    modules = {
        "helpers": list(HELPERS.values()),
        **{name: list(map(family.routine, QUANTITIES)) for name, family in FAMILIES.items()},
    }
    files = {f"{name}.py": _module(routines) for name, routines in modules.items()}
    return {"__init__.py": _DO_NOT_EDIT + "\n", **files}


def _module(routines: list[Routine]) -> str:
    used = set().union(*(routine.names for routine in routines))
    takes_arrays = any("reals" in routine.inputs.values() for routine in routines)
    standard = _import("collections.abc", ["Sequence"] if takes_arrays else [])
    standard += _import("math", used.intersection(_MATH))
    own = _import("irtproof_derivations.generated.helpers", used.intersection(HELPERS))
    head = "\n".join(filter(None, [_DO_NOT_EDIT, _NAMED_RESULTS, standard, own])).rstrip()
    return PYTHON.spacing.join([head, *(printed(routine, PYTHON) for routine in routines)]) + "\n"


def _import(module: str, names: Iterable[str]) -> str:
    listed = ", ".join(sorted(names))
    return f"from {module} import {listed}\n" if listed else ""


if __name__ == "__main__":
    for file, text in generated_files().items():
        (GENERATED / file).write_text(text, encoding="utf-8")
