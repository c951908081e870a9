"""The files that a run never replaces, even with `--overwrite`: its inputs and its own outputs."""

from collections.abc import Iterable
from pathlib import Path

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import check_replaceable

FileId = tuple[int, int]


class OverwriteGuard:
    """Checks the output paths of one run. Files are compared by device and inode, so links are detected.

    Args:
        input_paths: Every file that the run reads.
        overwrite: Allow replacing other files that vtshape did not write.
    """

    def __init__(self, input_paths: Iterable[Path], *, overwrite: bool) -> None:
        self.overwrite = overwrite
        self._input_ids = {get_file_id(path) for path in input_paths}
        self._descriptions_by_output_id: dict[FileId | None, str] = {}

    def check_path(self, output_path: Path) -> None:
        """Check that a path may be written.

        Args:
            output_path: The destination file, which need not exist.

        Raises:
            VtshapeError: The file is an input, an earlier output of this run, or a file of the user.
        """
        file_id = get_file_id(output_path)
        if file_id is None:
            return
        if file_id in self._input_ids:
            raise VtshapeError(
                f"{output_path}: is an input of this command, and is not replaced even with --overwrite. "
                "Use another path."
            )
        if description := self._descriptions_by_output_id.get(file_id):
            raise VtshapeError(
                f"{output_path}: this run has already written it, as {description}. "
                "Rename one of the two, or run them separately."
            )
        check_replaceable(output_path, overwrite=self.overwrite)

    def register_output(self, output_path: Path, description: str) -> None:
        """Protect a written file for the rest of the run.

        Args:
            output_path: The file.
            description: Its content, for the error message.
        """
        self._descriptions_by_output_id[get_file_id(output_path)] = description


def get_file_id(path: Path) -> FileId | None:
    """Identify a file independently of the spelling of its path.

    Args:
        path: Any path. Symbolic links are followed.

    Returns:
        The device and inode numbers, or None if the file does not exist.
    """
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
