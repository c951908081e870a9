"""Execution of an exporter: atomic output, protection of the input, and translation of its errors."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtshape.errors import VtshapeError
from vtshape.export.registry import Format, describe_exception, infer_format_name, load_format
from vtshape.fileio.atomic_write import StrPath, write_atomically

if TYPE_CHECKING:
    from vtshape.speech import Speech


def export_speech(
    speech: "Speech", path: StrPath, format: str | None = None, *, overwrite: bool = False, **options: Any
) -> None:
    """Write a result atomically.

    Args:
        speech: The result to write.
        path: The destination file.
        format: The format name. By default it is inferred from the suffix of `path`.
        overwrite: Also replace the input of `speech`, and files that vtshape did not write or that were
            edited afterwards.
        **options: The exporter's options. Every format accepts `fps`.

    Raises:
        VtshapeError: If the format or an option is invalid, a destination may not be replaced, or the
            write fails. Existing files are then unchanged.
    """
    if not isinstance(path, str | PathLike) or not isinstance(format, str | None):
        raise VtshapeError(
            f"export: path must be a file path and format a format name or None, got path={path!r}, "
            f"format={format!r}."
        )
    if overwrite not in (True, False):
        raise VtshapeError(f"{path}: overwrite must be True or False, got {overwrite!r}.")
    output_format = load_format(format or infer_format_name(path), path)
    output_format.check_options(options, path)
    with write_atomically(path, overwrite=overwrite) as temporary_path:
        if not overwrite:
            check_not_source(speech, Path(path))
        run_exporter(output_format, speech, temporary_path, **options)


def run_exporter(output_format: Format, speech: "Speech", temporary_path: Path, /, **options: Any) -> None:
    """Call an exporter, without atomicity or overwrite protection.

    Args:
        output_format: The exporter.
        speech: The result to write.
        temporary_path: A path in an empty temporary directory.
        **options: Options that `output_format.check_options` accepts.

    Raises:
        VtshapeError: If the exporter fails or writes no file. The message names `temporary_path`.
        OSError: If the write fails.
    """
    fps = None if "fps" in output_format.options else options.pop("fps", None)
    try:
        output_format.write(speech if fps is None else speech.resample(fps), temporary_path, **options)
    except OSError:
        raise  # `translate_write_errors` converts it.
    except VtshapeError as error:
        if str(temporary_path) not in str(error):
            error.args = (f"{temporary_path}: {error}",)
        raise
    except (Exception, SystemExit) as error:
        raise VtshapeError(
            f"{temporary_path}: the {output_format.name} exporter failed ({describe_exception(error)}). "
            f"Check its options, or report this to the maintainers of {output_format.package}."
        ) from error
    if not any(temporary_path.parent.iterdir()):
        raise VtshapeError(
            f"{temporary_path}: the {output_format.name} exporter wrote no file. "
            f"Report this to the maintainers of {output_format.package}."
        )


def check_not_source(speech: "Speech", path: Path) -> None:
    """Protect the input of a result, even if vtshape wrote it: an exported TextGrid is a valid input.

    Args:
        speech: The result to write.
        path: The destination file.

    Raises:
        VtshapeError: If `path` is the input file of `speech`.
    """
    with suppress(OSError):  # One of the two files does not exist.
        if speech.source_path is not None and path.samefile(speech.source_path):
            raise VtshapeError(
                f"{path}: is the input of this result. "
                "Use another path, or replace the file with --overwrite (in Python, overwrite=True)."
            )
