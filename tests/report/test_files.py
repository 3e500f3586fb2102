"""Output files: refused before the work, and otherwise replaced whole with their permissions."""

import os
import resource
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import irtproof
from irtproof.report.files import require_writable, write_csv, write_text
from support import REFERENCE

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")


@pytest.fixture
def folder():
    """Unlike tmp_path, every user can reach it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def old(folder):
    path = folder / "old.csv"
    path.write_text("old")
    return path


@contextmanager
def ordinary_user():
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_is_dated_now(old, mode):
    old.chmod(mode)
    os.utime(old, (0, 0))
    write_text(old, "new")
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", mode)
    assert old.stat().st_mtime > 0
    assert list(old.parent.iterdir()) == [old]


def test_a_new_file_gets_the_usual_mode(old):
    write_text(new := old.with_name("n" * 250), "new")
    assert new.stat().st_mode == old.stat().st_mode


@needs_root
def test_a_file_keeps_its_owner_whoever_writes_it(old):
    os.chown(old, 1234, 1234)
    old.chmod(0o666)
    write_text(old, "by root")
    with ordinary_user():
        write_text(old, "by another")
    assert (old.read_text(), old.stat().st_uid, old.stat().st_gid) == ("by another", 1234, 1234)


def test_a_link_and_a_pipe_are_written_through(old):
    (link := old.with_name("link")).symlink_to(old)
    write_text(link, "new")
    assert (link.is_symlink(), old.read_text()) == (True, "new")
    read, write = os.pipe()
    with os.fdopen(read) as reader:
        write_text(f"/dev/fd/{write}", "piped")
        os.close(write)
        assert reader.read() == "piped"


def test_a_read_only_file_is_not_replaced(cli, old):
    old.chmod(0o444)
    run = cli("items", "example:screener", "--write", old)
    assert (run.code, "read-only" in run.err, old.read_text()) == (2, True, "old")


def test_a_failed_write_leaves_the_old_file(old):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(irtproof.InputError, match="cannot write"):
            write_text(old, "long" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in old.parent.iterdir()] == ["old"]


def test_an_unwritable_folder_is_found_before_the_rows_are_computed(folder):
    folder.chmod(0o555)
    rows = iter([[1]])
    with ordinary_user(), pytest.raises(irtproof.InputError, match="Permission denied"):
        write_csv(folder / "new.csv", ["n"], rows)
    assert list(rows) == [[1]]


def test_an_impossible_name_is_refused(old):
    (loop := old.with_name("loop")).symlink_to("loop")
    for path in (loop, old.with_name("n" * 300), old / "inside", old.parent):
        with pytest.raises(irtproof.InputError, match="cannot write"):
            require_writable(path)


@pytest.mark.parametrize("option", ["--save", "--bounds", "--html"])
def test_tune_refuses_its_outputs_before_it_searches(cli, monkeypatch, old, option):
    monkeypatch.setattr(irtproof, "tune", lambda *_, **__: pytest.fail("it searched"))
    old.chmod(0o444)
    assert "read-only" in cli("tune", "example:certification", "--cut", 0, option, old).err


@pytest.mark.parametrize("name", ["study-cells.csv", "study-margins.csv", "study.checkpoint"])
def test_a_study_refuses_its_outputs_before_it_runs(folder, name):
    (folder / name).touch(0o444)
    with pytest.raises(irtproof.InputError, match=f"{name}: it is read-only"):
        irtproof.study(
            REFERENCE.parent / "studies/version1/study.toml", csv=folder / "study-cells.csv"
        )
    assert [file.name for file in folder.iterdir()] == [name]


def test_latin_1_names_work(cli, folder):
    bank, page = (folder / os.fsdecode(b"caf\xe9" + end) for end in (b".csv", b".html"))
    try:
        bank.write_bytes((REFERENCE / "scale_six.csv").read_bytes())
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    run = cli("items", bank, "--html", page)
    assert run.code == 0
    assert r"caf\xe9" in run.out
    assert r"caf\xe9.csv" in page.read_text("utf-8")
