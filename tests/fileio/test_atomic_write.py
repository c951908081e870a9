"""Atomic output and the ownership check, on file systems with fine and with coarse timestamps."""

import errno
import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vtshape import VtshapeError
from vtshape.fileio.atomic_write import format_series_path, write_atomically
from vtshape.fileio.ownership import is_unmodified_output

OVERWRITE_HINT = "--overwrite.*overwrite=True"


@pytest.fixture(params=["nanosecond", "two_second", "no_utime"])
def timestamp_resolution(request, monkeypatch):
    """Emulate the timestamps of FAT and of a network mount, besides the native ones."""
    set_times = os.utime

    def set_truncated_times(path, *, ns, **_):
        set_times(path, ns=tuple(value - value % (2 * 10**9) for value in ns))

    def reject_times(path, *, ns, **_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    replacements = {"nanosecond": set_times, "two_second": set_truncated_times, "no_utime": reject_times}
    monkeypatch.setattr(os, "utime", replacements[request.param])
    return request.param


def write_text(path, text, **options):
    with write_atomically(path, **options) as temporary_path:
        temporary_path.write_text(text)


def write_series(path, file_count, **options):
    with write_atomically(path, **options) as temporary_path:
        for index in range(file_count):
            format_series_path(temporary_path, index).write_text(f"{index} of {file_count}")


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_write_atomically_replaces_own_output(tmp_path, timestamp_resolution):
    for text in ("first", "", "third"):
        write_text(tmp_path / "a.txt", text)
        assert (tmp_path / "a.txt").read_text() == text
    expected_names = ["a.txt"] if timestamp_resolution == "nanosecond" else [".vtshape", "a.txt"]
    assert list_names(tmp_path) == expected_names


@pytest.mark.usefixtures("timestamp_resolution")
@pytest.mark.parametrize("content", ["", "recording"])
def test_write_atomically_replaces_foreign_file_only_with_overwrite(tmp_path, content):
    (path := tmp_path / "a.wav").write_text(content)
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(path, "new")
    assert path.read_text() == content
    write_text(path, "new", overwrite=True)
    write_text(path, "newer")
    assert path.read_text() == "newer"


@pytest.mark.usefixtures("timestamp_resolution")
def test_write_atomically_keeps_edited_output(tmp_path):
    write_text(path := tmp_path / "a.TextGrid", "label a")
    path.write_text("label b")
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(path, "label a")
    assert path.read_text() == "label b"


def test_is_unmodified_output_detects_edit_with_restored_timestamp(tmp_path):
    write_text(path := tmp_path / "a.txt", "label a")
    status = path.stat()
    path.write_text("label b")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not is_unmodified_output(path)


def test_is_unmodified_output_rejects_empty_file_with_whole_second_timestamp(tmp_path):
    (path := tmp_path / "a.txt").touch()
    os.utime(path, (10**9, 10**9))
    assert not is_unmodified_output(path)


@pytest.mark.parametrize("timestamp_resolution", ["nanosecond", "two_second"], indirect=True)
@pytest.mark.usefixtures("timestamp_resolution")
@pytest.mark.parametrize("transfer_file", [shutil.copyfile, shutil.copy2, shutil.move])
def test_write_atomically_keeps_output_saved_under_other_name(tmp_path, transfer_file):
    write_text(tmp_path / "a.txt", "text")
    transfer_file(tmp_path / "a.txt", tmp_path / "backup.txt")
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(tmp_path / "backup.txt", "new")


@pytest.mark.parametrize("timestamp_resolution", ["nanosecond", "two_second"], indirect=True)
@pytest.mark.usefixtures("timestamp_resolution")
@pytest.mark.parametrize("transfer_file", [shutil.copyfile, shutil.copy2, shutil.move])
def test_write_atomically_keeps_foreign_file_placed_over_output(tmp_path, transfer_file):
    write_text(path := tmp_path / "a.wav", "synthesis")
    (tmp_path / "recording.wav").write_text("recording")
    transfer_file(tmp_path / "recording.wav", path)
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(path, "new")


@pytest.mark.usefixtures("timestamp_resolution")
def test_write_atomically_replaces_output_in_renamed_directory(tmp_path):
    (tmp_path / "old").mkdir()
    write_text(tmp_path / "old/a.txt", "old")
    (tmp_path / "old").rename(tmp_path / "new")
    write_text(tmp_path / "new/a.txt", "new")
    assert (tmp_path / "new/a.txt").read_text() == "new"


def test_write_atomically_keeps_read_only_output(tmp_path):
    write_text(path := tmp_path / "a.txt", "text")
    path.chmod(0o444)
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(path, "new")


def test_write_atomically_sets_time_within_last_second(tmp_path):
    start_ns = time.time_ns()
    write_text(tmp_path / "a.txt", "text")
    assert start_ns - 10**9 <= (tmp_path / "a.txt").stat().st_mtime_ns <= time.time_ns()


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_write_atomically_keeps_mode(tmp_path, mode):
    write_text(path := tmp_path / "a.txt", "old")
    path.chmod(mode)
    write_text(path, "new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "new")


@pytest.mark.usefixtures("timestamp_resolution")
def test_write_atomically_writes_through_symbolic_link(tmp_path):
    (tmp_path / "store").mkdir()
    (link_path := tmp_path / "link.txt").symlink_to("store/target.txt")
    for text in ("creates the target", "replaces the target"):
        write_text(link_path, text)
        assert link_path.is_symlink() and (tmp_path / "store/target.txt").read_text() == text
    link_path.write_text("edited")
    with pytest.raises(VtshapeError, match=OVERWRITE_HINT):
        write_text(link_path, "new")


def test_write_atomically_writes_through_link_to_other_file_system(tmp_path, monkeypatch):
    (store_directory := tmp_path / "store").mkdir()
    (link_path := tmp_path / "link.txt").symlink_to(store_directory / "target.txt")
    replace_path = Path.replace

    def replace_within_store(source, destination):
        if not source.is_relative_to(store_directory):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return replace_path(source, destination)

    monkeypatch.setattr(Path, "replace", replace_within_store)
    write_text(link_path, "old")
    write_text(link_path, "new")
    assert link_path.is_symlink() and link_path.read_text() == "new"
    assert list_names(store_directory) == ["target.txt"]


def test_write_atomically_moves_no_series_file_if_one_is_foreign(tmp_path):
    write_series(tmp_path / "a.txt", 3)
    (tmp_path / "a_00002.txt").write_text("edited")
    with pytest.raises(VtshapeError, match=r"a_00002\.txt: already exists"):
        write_series(tmp_path / "a.txt", 4)
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["0 of 3", "1 of 3", "edited"]


def test_write_atomically_deletes_only_unmodified_surplus_series_files(tmp_path):
    write_series(tmp_path / "a.txt", 5)
    (tmp_path / "a_00003.txt").write_text("edited")
    with pytest.warns(UserWarning, match=r"a_00003\.txt: is not part of the new series"):
        write_series(tmp_path / "a.txt", 2, overwrite=True)
    assert list_names(tmp_path) == ["a_00000.txt", "a_00001.txt", "a_00003.txt"]


def test_write_atomically_keeps_neighbours_of_numbered_single_file(tmp_path):
    for name in ("a_00001.txt", "a_00000.txt"):
        write_text(tmp_path / name, "text")
    assert list_names(tmp_path) == ["a_00000.txt", "a_00001.txt"]


@pytest.mark.usefixtures("timestamp_resolution")
def test_write_atomically_marks_parallel_outputs_in_one_directory(tmp_path):
    paths = [tmp_path / f"{index}.txt" for index in range(40)]
    with ThreadPoolExecutor(8) as executor:
        list(executor.map(write_text, paths, map(str, paths)))
    assert all(map(is_unmodified_output, paths))
