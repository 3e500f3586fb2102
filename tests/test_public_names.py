import pkgutil
import subprocess
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module
from types import ModuleType
from typing import get_args

import pytest

import irtproof


@pytest.fixture(autouse=True, scope="module")
def _every_module_imported():
    for module in pkgutil.walk_packages(irtproof.__path__, "irtproof."):
        if module.name != "irtproof.__main__":
            import_module(module.name)


def subclasses(base):
    for child in base.__subclasses__():
        yield child
        yield from subclasses(child)


def records(annotation):
    """The dataclasses that a user meets in a value of this type."""
    for argument in get_args(annotation):
        yield from records(argument)
    if is_dataclass(annotation):
        yield annotation
        for field in fields(annotation):
            if not field.name.startswith("_"):
                yield from records(field.type)


def test_every_public_name_is_there_and_is_not_hidden_by_a_module():
    for package in (irtproof, irtproof.oracle):
        for name in package.__all__:
            is_module = isinstance(getattr(package, name), ModuleType)
            assert is_module == (name in ("oracle", "testing")), name


def test_every_result_and_every_record_in_one_has_a_public_name():
    results = [cls for cls in subclasses(irtproof.Result) if cls.__module__.startswith("irtproof.")]
    assert {irtproof.Audit, irtproof.oracle.Judgement} <= set(results)
    public = [getattr(p, name) for p in (irtproof, irtproof.oracle) for name in p.__all__]
    met = {cls for result in results for cls in records(result) if cls.__name__[0] != "_"}
    assert [cls for cls in met if cls not in public] == []


def test_naming_the_data_types_imports_nothing_heavy():
    program = (
        "import sys; from irtproof import Item, Population, ReportingScale, Result, Rule\n"
        "sys.exit(' '.join({'sympy', 'numba', 'scipy', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (0, b"")
