"""Writing files, whole or not at all."""

import csv
import io
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from irtproof_numeric.data.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
"""Text that starts so is written behind an apostrophe, or a spreadsheet would run it."""


def require_writable(path: str | Path, *, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse a path before the work starts, and never write over a file that the work reads."""
    with _refusing(path):
        status = _status(path)
        if status:
            if stat.S_ISDIR(status.st_mode):
                raise InputError(f"cannot write {path}: it is a folder")
            sources = filter(os.path.exists, map(os.path.expanduser, filter(None, inputs)))
            if any(map(Path(path).samefile, sources)):
                raise InputError(f"cannot write {path}: it is also an input; choose another name")
            # The mode is read as well, because root has access to everything.
            if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
                raise InputError(f"cannot write {path}: it is read-only")
            if not stat.S_ISREG(status.st_mode):
                return
        elif not Path(path).parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
        with _draft(Path(path).resolve(), 0o600) as trial:
            trial.write_bytes(b"\n")  # a full disk still takes an empty file


def require_all_writable(
    paths: Iterable[str | Path | None], *, inputs: Sequence[str | Path | None] = ()
) -> None:
    """The same for all of a job's outputs, of which none may replace another."""
    targets = list(filter(None, paths))
    for target in targets:
        require_writable(target, inputs=inputs)
    if len({Path(target).resolve() for target in targets}) < len(targets):
        raise InputError("two options name the same file to write; give them files of their own")


def make_folder(path: str | Path) -> None:
    """Make it if need be, and refuse one that takes no files."""
    with _refusing(path):
        if _status(path) and not Path(path).is_dir():
            raise InputError(f"cannot write into {path}: it is not a folder")
        Path(path).mkdir(parents=True, exist_ok=True)
        with _draft(Path(path, "trial"), 0o600) as trial:
            trial.write_bytes(b"\n")


def write_text(path: str | Path, text: str) -> None:
    write_bytes(path, encodable(text).encode())


def write_bytes(path: str | Path, content: bytes) -> None:
    """A file that is replaced keeps its permissions and its owner."""
    require_writable(path)
    with _refusing(path):
        old = _status(path)
        if old is None or stat.S_ISREG(old.st_mode):  # a device or pipe must not be replaced
            target = Path(path).resolve()
            with _draft(target, 0o600 if old else 0o666) as draft:
                draft.write_bytes(content)
                if old is None or _inherits(draft, target):
                    draft.replace(target)
                    return
        # Another user's file stays theirs only if written in place. The draft showed there is room.
        Path(path).write_bytes(content)


def encodable(text: str) -> str:
    """Text that UTF-8 can hold: a file name's stray byte, such as Latin-1's é, becomes \\xe9."""
    return re.sub("[\ud800-\udfff]", lambda stray: f"\\x{ord(stray[0]) & 0xFF:02x}", text)


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Pass numbers as numbers: every `str` is kept as text. None is an empty cell."""
    require_writable(path)  # before the rows, which may be computed as they are read
    write_text(path, csv_text(header, rows))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return stream.getvalue()


@contextmanager
def _refusing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _status(path: str | Path) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


@contextmanager
def _draft(target: Path, mode: int) -> Iterator[Path]:
    """An empty file beside the target, with a short name however long the target's is."""
    draft = target.with_name(f".irtproof-{os.urandom(8).hex()}.part")
    try:
        draft.touch(mode, exist_ok=False)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _inherits(draft: Path, target: Path) -> bool:
    """Give the draft the target's owner, mode and access lists, if this user may."""
    old, new = target.stat(), draft.stat()
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(target, draft)
        draft.touch()  # the old time was copied too
    except OSError:
        return False
    return True


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
