"""Compiled kernels on disk, each under a name that says exactly what it was compiled from.

Numba's own cache can load the wrong machine code in two ways. It watches only a kernel's own file,
not those of the functions compiled into it. And it numbers its entries, so two processes that
compile different signatures at once can take the same number. It also runs whatever
it finds, so here each file starts with a checksum, and a damaged one is compiled again.
"""

import hashlib
import logging
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_CHECKSUM_BYTES = 32
_log = logging.getLogger(__name__)


@cache
def _source_digest() -> str:
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a kernel, unless no folder is writable or Numba's internals are not as expected."""
    with suppress(AttributeError, RuntimeError, TypeError):
        dispatcher._cache = _KernelCache(numba.core.caching.FunctionCache(dispatcher.py_func))


class _KernelCache:
    """Wraps Numba's cache, and takes the place of the object that keeps its files."""

    def __init__(self, inner: Any) -> None:
        # Every internal is read here, so that a renamed one raises before anything is cached.
        files, self.cache_path = inner._cache_file, inner.cache_path
        self._dump, self._open_for_write = files._dump, files._open_for_write
        self._data_path, self._data_name = files._data_path, files._data_name
        self.load_overload, self._save_overload = inner.load_overload, inner.save_overload
        _ = files.load, files.save
        inner._cache_file = self

    def save(self, key: object, data: object) -> None:
        content = self._dump(data)
        with self._open_for_write(self._path_of(key)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def load(self, key: object) -> Any:
        with suppress(OSError):
            stored = Path(self._path_of(key)).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                return pickle.loads(content)
        _log.info("Compiling kernels, on first use only ...")
        return None

    def _path_of(self, key: object) -> Any:
        digest = hashlib.sha256(repr((key, _source_digest())).encode())
        return self._data_path(self._data_name(int.from_bytes(digest.digest()[:8])))

    def save_overload(self, sig: object, data: object) -> None:
        try:
            self._save_overload(sig, data)
        except OSError as error:
            _log.info(
                "Kernels cannot be kept in %s (%s), so the next run will compile them again."
                " NUMBA_CACHE_DIR names another folder.",
                self.cache_path,
                error.strerror,
            )
