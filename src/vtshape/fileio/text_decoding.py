"""Reading of input files as bytes or as text."""

import stat
from os import PathLike
from pathlib import Path

import charset_normalizer

from vtshape.errors import VtshapeError
from vtshape.validation import MAX_FILE_BYTES, check_size

# The encodings in which French text is saved. cp1254 stands for Windows-1252 and Latin-1: it has the same
# French letters and punctuation, but rejects byte 0x8E, which is "é" in MacRoman and "Ž" in Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1254", "mac_roman"]
_UNMARKED_UTF16_ENCODINGS = ["utf_16_le", "utf_16_be"]


def read_bytes(path: str | PathLike[str]) -> bytes:
    """Read a regular file of at most `MAX_FILE_BYTES` bytes.

    Args:
        path: The file to read.

    Returns:
        The content of the file.

    Raises:
        VtshapeError: The file cannot be opened, is not a regular file, or is too large.
    """
    try:
        file_path = Path(path)
        file_status = file_path.stat()
        if not stat.S_ISREG(file_status.st_mode):
            raise VtshapeError(f"{path}: this is a directory or a device. Give the path of a file.")
        check_size(file_status.st_size, MAX_FILE_BYTES, "bytes", str(path))
        return file_path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise VtshapeError(f"{path}: cannot be opened ({cause}). Check the path.") from None


def decode_text(content: bytes, source_location: str, *, ascii_header_length: int = 0) -> str:
    r"""Decode UTF-8, UTF-16, Windows-1252 or MacRoman text.

    Args:
        content: The encoded text.
        source_location: The file name that prefixes an error message.
        ascii_header_length: The length in bytes of an ASCII header that the file format guarantees. With a
            header, UTF-16 is also recognized without a byte order mark.

    Returns:
        The text, with "\n" as the line terminator.

    Raises:
        VtshapeError: `content` is not text in one of these encodings.
    """
    # Only the header is scored for plausibility, and language scoring is off, because both scores misread
    # short texts with punctuation or IPA, even valid UTF-8. The first valid encoding is then the best match.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=_ENCODINGS + (_UNMARKED_UTF16_ENCODINGS if ascii_header_length else []),
        steps=1,
        chunk_size=ascii_header_length,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise VtshapeError(
            f"{source_location}: this is not text in UTF-8, UTF-16, Windows-1252 or MacRoman. "
            "Save it as plain text in UTF-8."
        )
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
