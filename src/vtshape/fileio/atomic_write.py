"""Atomic file output that, by default, replaces only the files that vtshape wrote."""

import errno
import itertools
import os
import shutil
import stat
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from vtshape.errors import VtshapeError
from vtshape.fileio.ownership import CHECKSUM_DIRECTORY_NAME, is_unmodified_output, mark_output

StrPath = str | PathLike[str]


@contextmanager
def write_atomically(path: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """Provide a temporary path, and move the written files to their destinations if the block succeeds.

    Files written beside the temporary path are moved too, so a series is handled like a single file.

    Args:
        path: The destination file.
        overwrite: Also replace files that vtshape did not write or that were edited afterwards.

    Yields:
        A path with the file name of `path`, in an empty temporary directory.

    Raises:
        VtshapeError: If a destination may not be replaced or the write fails. Nothing is then replaced.

    >>> with tempfile.TemporaryDirectory() as directory:
    ...     with write_atomically(Path(directory, "a.txt")) as temporary_path:
    ...         _ = temporary_path.write_text("complete")
    ...     os.listdir(directory)
    ['a.txt']
    """
    output_path = Path(path)
    with translate_write_errors(output_path):
        check_replaceable(output_path, overwrite=overwrite)
        with (
            create_temporary_directory(output_path.parent) as temporary_directory,
            rewrite_error_paths(temporary_directory, output_path.parent),
        ):
            yield temporary_directory / output_path.name
            destination_paths = map_destination_paths(temporary_directory, output_path.parent)
            move_files(destination_paths, overwrite=overwrite, output_path=output_path)


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` raised in the block to a `VtshapeError`.

    Args:
        path: The destination to name in the message.

    Raises:
        VtshapeError: If the block raises `OSError`, or `path` contains a null character.
    """
    if "\0" in str(path):
        raise VtshapeError(f"{str(path)!r}: a path must not contain a null character. Use another name.")
    try:
        yield
    except OSError as error:
        raise VtshapeError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Check that its directory exists, is writable and has free space."
        ) from error


@contextmanager
def create_temporary_directory(parent: Path) -> Iterator[Path]:
    """Create a hidden directory, and delete it with its content when the block ends.

    Args:
        parent: The directory to create it in. A rename within one file system is atomic.

    Yields:
        The absolute path of the new directory.
    """
    temporary_directory = Path(tempfile.mkdtemp(prefix=".vtshape-", dir=parent)).absolute()
    try:
        yield temporary_directory
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


@contextmanager
def rewrite_error_paths(temporary_directory: Path, output_directory: Path) -> Iterator[None]:
    """Make a `VtshapeError` raised in the block name destination paths instead of temporary paths.

    Args:
        temporary_directory: The prefix to remove from the message.
        output_directory: The prefix to insert.

    Raises:
        VtshapeError: The error from the block, with the modified message.
    """
    try:
        yield
    except VtshapeError as error:
        output_prefix = f"{output_directory}{os.sep}" if output_directory.parts else ""
        error.args = (str(error).replace(f"{temporary_directory}{os.sep}", output_prefix),)
        raise


def check_replaceable(path: Path, *, overwrite: bool = False) -> None:
    """Check that writing to `path` would destroy none of the user's data.

    Args:
        path: The destination file, which need not exist. A symbolic link is followed.
        overwrite: Accept any regular file.

    Raises:
        VtshapeError: If `path` is a directory or a device, or if `overwrite` is false and `path` is a file
            that vtshape did not write, or that was edited, renamed or made read-only afterwards.
    """
    if not path.exists():
        return
    if not path.is_file():
        raise VtshapeError(f"{path}: is a directory or a device. Give the path of a file.")
    if not overwrite and not is_unmodified_output(path):
        raise VtshapeError(
            f"{path}: already exists, and vtshape did not write it or it was modified afterwards. "
            "Use another path, or replace the file with --overwrite (in Python, overwrite=True)."
        )


def map_destination_paths(temporary_directory: Path, output_directory: Path) -> dict[Path, Path]:
    """List the files under `temporary_directory` with their destinations.

    Args:
        temporary_directory: The directory that an exporter wrote to.
        output_directory: The directory that receives the same relative paths.

    Returns:
        Temporary path -> destination path, sorted by path.
    """
    return {
        path: output_directory / path.relative_to(temporary_directory)
        for path in sorted(temporary_directory.rglob("*"))
        if not path.is_dir() and path.parent.name != CHECKSUM_DIRECTORY_NAME
    }


def move_files(
    destination_paths: Mapping[Path, Path], *, overwrite: bool = False, output_path: Path | None = None
) -> None:
    """Check every destination, then move the files and mark them as written by vtshape.

    A replaced file keeps its permissions. For a symbolic link, the target is replaced.

    Args:
        destination_paths: Temporary path -> destination path.
        overwrite: As in `check_replaceable`.
        output_path: The path that the user requested. If given, other destinations named `NAME_00000`
            start a series, and the surplus files of a longer, earlier series are deleted.

    Raises:
        VtshapeError: If a destination may not be replaced. No file is then moved.
        OSError: If a file cannot be moved.
    """
    for destination_path in destination_paths.values():
        check_replaceable(destination_path, overwrite=overwrite)
    for directory in {path.parent for path in destination_paths.values()}:
        directory.mkdir(parents=True, exist_ok=True)
    for temporary_path, destination_path in destination_paths.items():
        _move_file(temporary_path, destination_path)
    if output_path is not None:
        _delete_surplus_series_files(set(destination_paths.values()) - {output_path})


def format_series_path(path: Path, file_index: int) -> Path:
    """Return the path of one file of a series.

    Args:
        path: The path that the user requested, `NAME.SUFFIX`.
        file_index: The zero-based index of the file.

    Returns:
        `NAME_00000.SUFFIX` for index 0, and so on.
    """
    return path.with_stem(f"{path.stem}_{file_index:05d}")


def _move_file(temporary_path: Path, destination_path: Path) -> None:
    if destination_path.is_symlink():
        destination_path = Path(os.path.realpath(destination_path))
    try:
        _replace_file(temporary_path, destination_path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A link leads to another file system. Copy the file there first, so that the rename is atomic.
        with create_temporary_directory(destination_path.parent) as directory:
            _replace_file(shutil.copyfile(temporary_path, directory / "copy"), destination_path)


def _replace_file(temporary_path: Path, destination_path: Path) -> None:
    mark_output(temporary_path, destination_path)
    if destination_path.exists():
        status = destination_path.stat()
        if sys.platform != "win32":
            # Any member of the group may set the group, but only root may set the owner.
            with suppress(OSError):
                os.chown(temporary_path, -1, status.st_gid)
                os.chown(temporary_path, status.st_uid, -1)
        if temporary_path.stat().st_mode != status.st_mode:  # FAT rejects chmod, and has only one mode.
            temporary_path.chmod(stat.S_IMODE(status.st_mode))
    temporary_path.replace(destination_path)


def _delete_surplus_series_files(written_paths: set[Path]) -> None:
    """Delete the end of an earlier series, which a reader of `NAME_*` would append to the new one."""
    for first_path in written_paths:
        name, _, number = first_path.stem.rpartition("_")
        if not name or number != "00000":
            continue
        paths = (format_series_path(first_path.with_stem(name), index) for index in itertools.count())
        retained_paths = []
        for path in itertools.takewhile(Path.exists, paths):
            if path in written_paths:
                continue
            if is_unmodified_output(path):
                path.unlink()
            else:
                retained_paths.append(path)
        if retained_paths:
            warnings.warn(
                f"{retained_paths[0]}: is not part of the new series, and was kept because vtshape did not "
                f"write it or it was modified ({len(retained_paths)} such files in total).",
                stacklevel=2,
            )
