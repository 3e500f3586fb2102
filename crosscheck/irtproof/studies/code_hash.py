"""A hash of a user's code and of all that it reaches: helpers, constants, defaults and closures."""

import dis
import hashlib
import io
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.data.user_code import UserFunction

_OURS = ("irtproof", "irtproof_numeric", "irtproof_derivations")


def code_hash(value: object) -> tuple[str, list[ModuleType]]:
    """The hash, and the user's modules that were met.

    Code that holds something which cannot be hashed, such as an open file, gets a new hash each
    time, so that nothing is ever reused for it.
    """
    stream = io.BytesIO()
    pickler = _CodePickler(stream)
    try:
        pickler.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError):
        stream.write(uuid.uuid4().bytes)
    modules = [sys.modules[name] for name in pickler.modules if name in sys.modules]
    return hashlib.sha256(stream.getvalue()).hexdigest(), modules


class _CodePickler(pickle.Pickler):
    """Writes a user's functions, classes and modules by their content. Nothing reads it back."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, protocol=4)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> bytes | None:
        """Equal text must hash alike, whether or not it is one object, and a set has no order."""
        if type(value) in (set, frozenset) and all(type(x) in (str, int, float) for x in value):
            return repr(sorted(map(repr, value))).encode()
        return value.encode(errors="replace") + b"\0" if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        # As state, the content is written after the object is known, so it may refer back to it.
        if isinstance(value, UserFunction | Rule):  # the user's even if it was installed
            owner = getattr(value, "_function", value)
            self._adopt(getattr(getattr(owner, "func", owner), "__module__", ""))
        content = self._content(value)
        return NotImplemented if content is None else (list, (), content)

    def _adopt(self, module: str) -> None:
        if module and module.partition(".")[0] not in (*_OURS, *sys.stdlib_module_names):
            self.modules.add(module)

    def _is_users(self, module: str | None) -> bool:
        file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
        if not {"site-packages", "dist-packages"} & {*Path(file).parts}:
            self._adopt(module or "")
        return module is None or module in self.modules

    def _content(self, value: Any) -> Any:
        match value:
            case Bank():  # not what it has cached so far
                return [value.sha256, dict(value.columns)]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
            case FunctionType() if self._is_users(value.__globals__.get("__name__")):
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                defaults = value.__defaults__, value.__kwdefaults__
                return [
                    value.__code__,
                    defaults,
                    cells,
                    vars(value),
                    _reached(value, value.__code__),
                ]
            case FunctionType():
                return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
            case type() if self._is_users(value.__module__):
                return [value.__bases__, _members(value)]
            case ModuleType():
                return [value.__name__, self._is_users(value.__name__) and _members(value)]
            case property() | cached_property():
                return [getattr(value, "fget", None) or value.func]  # type: ignore[union-attr]
        if callable(value) or isinstance(value, classmethod):
            with suppress(AttributeError):  # a cached, compiled or static function
                return [object.__getattribute__(value, "__wrapped__")]
        return None


def _members(owner: type | ModuleType) -> list[tuple[str, Any]]:
    """Without Python's bookkeeping, and the methods that `dataclass` generates."""

    def is_written(value: Any) -> bool:
        code = getattr(getattr(value, "__wrapped__", value), "__code__", None)
        return code is not None and code.co_filename != "<string>"

    members = vars(owner).items()
    return [(name, x) for name, x in members if not name.startswith("__") or is_written(x)]


def _reached(function: FunctionType, code: CodeType) -> list[Any]:
    """The globals that the code reads, and the modules that it imports."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    reached: list[Any] = [_reached(function, each) for each in inner]
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            reached.append(function.__globals__.get(instruction.argval))
        elif instruction.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                reached.append(import_module(instruction.argval))
    return reached
