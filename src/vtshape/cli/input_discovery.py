"""Expansion of input directories, and the naming of each input's outputs."""

import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from vtshape.errors import VtshapeError
from vtshape.export.registry import infer_format_name


def discover_inputs(
    arguments: Sequence[str], format_names: Sequence[str], output_directories: Sequence[Path]
) -> dict[Path, Path]:
    """List the input files, and give each a distinct output name.

    Args:
        arguments: Files and directories. Directories are searched recursively.
        format_names: The input formats in order of preference. Only the first one that a directory
            contains is read from it.
        output_directories: Skipped inside an input directory, so that a second run does not read the
            outputs of the first.

    Returns:
        Input path -> output name, which is relative and has no suffix.

    Raises:
        VtshapeError: A directory is unreadable or contains no input.
    """
    # Resolved location -> (input path, output name), which merges two spellings of one input.
    inputs_by_location: dict[Path, tuple[Path, Path]] = {}
    for argument in arguments:
        path = Path(argument)
        if os.path.isdir(argument):  # noqa: PTH112
            candidate_paths = list_files(path, format_names, output_directories)
            output_names = {
                input_path: input_path.relative_to(path).with_suffix("")
                for input_path in _select_preferred_format(path, candidate_paths, format_names)
            }
        else:
            output_names = {path: Path(path.stem)}
        for input_path, output_name in output_names.items():
            location = Path(os.path.realpath(input_path.parent), input_path.name)
            inputs_by_location.setdefault(location, (input_path, output_name))
    return _disambiguate_output_names(dict(inputs_by_location.values()))


def list_files(
    directory: Path, format_names: Sequence[str], excluded_directories: Sequence[Path] = ()
) -> list[Path]:
    """Search a directory recursively, skipping hidden files and directories.

    Args:
        directory: The directory to search.
        format_names: The suffixes to list, without the dot and in any case.
        excluded_directories: Subdirectories to skip.

    Returns:
        The sorted file paths.

    Raises:
        VtshapeError: A directory is unreadable.
    """

    def raise_unreadable(error: OSError) -> None:
        raise VtshapeError(f"{error.filename}: cannot be read ({error.strerror}). Check its permissions.")

    excluded_paths = {path.resolve() for path in excluded_directories}
    paths: list[Path] = []
    for parent, directory_names, file_names in os.walk(directory, onerror=raise_unreadable):
        directory_names[:] = [
            name
            for name in directory_names
            if not name.startswith(".") and Path(parent, name).resolve() not in excluded_paths
        ]
        paths += [Path(parent, name) for name in file_names if not name.startswith(".")]
    return sorted(path for path in paths if any(_has_format(path, name) for name in format_names))


def _has_format(path: Path, format_name: str) -> bool:
    return infer_format_name(path).lower() == format_name.lower()


def _select_preferred_format(
    directory: Path, paths: Sequence[Path], format_names: Sequence[str]
) -> list[Path]:
    """Keep one format only: beside TextGrids, a .txt file is a transcript or a README."""
    for format_name in format_names:
        if selected_paths := [path for path in paths if _has_format(path, format_name)]:
            selected_stems = {path.stem for path in selected_paths}
            if skipped_paths := [path for path in paths if path.stem not in selected_stems]:
                warnings.warn(
                    f"{directory}: only its .{format_name} files are read. To read {skipped_paths[0]} too, "
                    f"give it as an input ({len(skipped_paths)} skipped in total).",
                    stacklevel=2,
                )
            return selected_paths
    raise VtshapeError(f"{directory}: contains no .{' or .'.join(format_names)} file. Check the path.")


def _disambiguate_output_names(output_names: dict[Path, Path]) -> dict[Path, Path]:
    """Extend colliding names with their parent directories, and then with their suffixes."""
    output_names = dict(output_names)
    for input_paths in _group_colliding_inputs(output_names):
        directories = [path.parent.resolve() for path in input_paths]
        if len(set(directories)) > 1:
            common_directory = os.path.commonpath(directories)
            for path, directory in zip(input_paths, directories, strict=True):
                output_names[path] = directory.relative_to(common_directory) / path.stem
    for input_paths in _group_colliding_inputs(output_names):
        for path in input_paths:
            output_names[path] = output_names[path].with_name(path.name)
    return output_names


def _group_colliding_inputs(output_names: dict[Path, Path]) -> list[list[Path]]:
    input_paths_by_name = defaultdict(list)
    for input_path, output_name in output_names.items():
        # Some file systems are case-insensitive.
        input_paths_by_name[str(output_name).casefold()].append(input_path)
    return [input_paths for input_paths in input_paths_by_name.values() if len(input_paths) > 1]
