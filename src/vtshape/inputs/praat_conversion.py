"""Conversions that Praat performs: binary files to text, and backslash trigraphs to Unicode."""

import re
import subprocess
import sys
import tempfile
import threading
from functools import lru_cache
from pathlib import Path

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.text_decoding import read_bytes

_PRAAT_LOCK = threading.Lock()  # Praat's script interpreter has global state.
_PRAAT_TIMEOUT_SECONDS = 60  # Praat reads a file of MAX_FILE_BYTES in a few seconds.
_CONVERSION_PROGRAM = """import sys, warnings, parselmouth
warnings.simplefilter("ignore")
try:
    parselmouth.praat.call("Text writing preferences", "UTF-8")
    parselmouth.read(sys.argv[1]).save_as_short_text_file(sys.argv[2])
except parselmouth.PraatError as error:
    sys.exit(str(error))
"""
_TRIGRAPH_SCRIPT = "form Trigraph\ntext trigraph\nendform\nsymbol$ = backslashTrigraphsToUnicode$ (trigraph$)"
# The lookahead excludes an X-SAMPA consonant such as R\ that is followed by a nasal vowel.
_TRIGRAPH_PATTERN = re.compile(r"\\(?!(?<=[RrJ]\\)[aeoAEO]~)[!-\[\]-~][ -~]")


def convert_to_short_text(path: StrPath) -> str:
    """Read a file with Praat and return it in Praat's short text format.

    Praat runs in a subprocess, because some corrupt binary files crash it.

    Args:
        path: A file that contains one Praat object, in any of Praat's formats.

    Returns:
        The content of the short text file.

    Raises:
        VtshapeError: Praat rejects the file, crashes, or exceeds the timeout.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_path = Path(temporary_directory, "short_text")
        command = [sys.executable, "-P", "-c", _CONVERSION_PROGRAM, Path(path).absolute(), output_path]
        try:
            process = subprocess.run(
                list(map(str, command)), capture_output=True, errors="replace", timeout=_PRAAT_TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise _build_read_error(path, f"timeout after {_PRAAT_TIMEOUT_SECONDS} s") from None
        if process.returncode:
            raise _build_read_error(path, process.stderr or f"exit status {process.returncode}")
        return read_bytes(output_path).decode("utf-8", "replace")


def decode_trigraphs(text: str) -> str:
    r"""Replace Praat's backslash trigraphs by the Unicode characters that they denote.

    Args:
        text: A label or a tier name.

    Returns:
        The text with each trigraph replaced. Other backslashes are unchanged.

    Example:
        >>> decode_trigraphs(r"gar\c,on")
        'garçon'
    """
    if "\\" not in text:
        return text
    return _TRIGRAPH_PATTERN.sub(lambda match: _decode_trigraph(match[0]), text)


@lru_cache(maxsize=1024)
def _decode_trigraph(trigraph: str) -> str:
    import parselmouth

    with _PRAAT_LOCK:
        _, variables = parselmouth.praat.run(_TRIGRAPH_SCRIPT, trigraph, return_variables=True)
    return variables["symbol$"]


def _build_read_error(path: StrPath, cause: str) -> VtshapeError:
    return VtshapeError(
        f"{path}: Praat cannot read it ({' '.join(cause.split()[:40])}). "
        "Check that the file is complete and readable, or save it again."
    )
