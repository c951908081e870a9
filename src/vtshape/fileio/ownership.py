"""Distinguish the files that vtshape wrote from the user's files.

The fractional second of an output's modification time is set to a checksum of its name and content.
The mark needs no shared state, works for every format and is renamed atomically with the file. Saving the
file in another program changes the time or the content, and renaming or copying it under another name
changes the checksum, so the file then belongs to the user.

File systems with coarse timestamps (FAT, exFAT, HFS+, some network mounts) cannot store the mark. There,
the checksum is stored in `.vtshape/NAME` beside the file.
"""

import os
import stat
import time
import unicodedata
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

CHECKSUM_DIRECTORY_NAME = ".vtshape"

_NANOSECONDS_PER_SECOND = 10**9
# The resolution of NTFS. It leaves 10^7 values, so an unrelated file matches with probability 10^-7 or less.
_TIMESTAMP_RESOLUTION_NS = 100
_READ_BLOCK_BYTES = 2**18


def mark_output(temporary_path: Path, destination_path: Path) -> None:
    """Record that vtshape wrote a file, before it is renamed to its destination.

    Args:
        temporary_path: The complete file, on the file system of `destination_path`. Its modification
            time is set to at most one second before the current time.
        destination_path: The final path of the file, with symbolic links resolved.

    Raises:
        OSError: If the file cannot be read or the checksum cannot be stored.
    """
    checksum = _compute_checksum(temporary_path, destination_path.name)
    current_ns = time.time_ns()
    modified_ns = current_ns - (current_ns - _encode_checksum(checksum)) % _NANOSECONDS_PER_SECOND
    with suppress(OSError):  # Some network mounts reject utime; the comparison below covers that case.
        os.utime(temporary_path, ns=(current_ns, modified_ns))
    if temporary_path.stat().st_mtime_ns != modified_ns:
        checksum_path = _get_checksum_path(destination_path)
        checksum_path.parent.mkdir(exist_ok=True)
        checksum_path.write_bytes(b"%d" % checksum)


def is_unmodified_output(path: Path) -> bool:
    """Return whether vtshape wrote a file and nobody has since edited it, renamed it or made it read-only.

    Args:
        path: The file to test. A symbolic link is followed.

    Returns:
        False also if the file does not exist or cannot be read.
    """
    try:
        status = path.stat()
        # The mode is tested too, because `os.access` is always true for root.
        if not (stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            return False
        target_path = path.resolve()
        checksum = _compute_checksum(target_path, target_path.name)
        return (
            status.st_mtime_ns % _NANOSECONDS_PER_SECOND == _encode_checksum(checksum)
            or _get_checksum_path(target_path).read_bytes() == b"%d" % checksum
        )
    except OSError:
        return False


def _compute_checksum(path: Path, file_name: str) -> int:
    # macOS and Windows accept several spellings of one file name.
    checksum = zlib.crc32(unicodedata.normalize("NFD", file_name).casefold().encode(errors="replace"))
    with path.open("rb", buffering=0) as file:
        for block in iter(partial(file.read, _READ_BLOCK_BYTES), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _encode_checksum(checksum: int) -> int:
    """Return the fractional second, in ns, that represents `checksum`."""
    return checksum * _TIMESTAMP_RESOLUTION_NS % _NANOSECONDS_PER_SECOND


def _get_checksum_path(path: Path) -> Path:
    return path.parent / CHECKSUM_DIRECTORY_NAME / path.name
