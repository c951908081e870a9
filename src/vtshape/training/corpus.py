"""Reading and validation of a corpus: directories of NAME.TextGrid beside NAME.npz."""

import warnings
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.export.npz_archive import ArchiveReader
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.inputs.alphabet_option import read_alphabet
from vtshape.inputs.inventory import fit_to_inventory
from vtshape.inputs.phone_labels import parse_phone_labels
from vtshape.inputs.reader import read_raw_timeline
from vtshape.measurement import PER_FRAME_KEYS
from vtshape.phonetics.timeline import Intervals
from vtshape.training.authors import find_sequence_directories, read_authors_corpus
from vtshape.training.recording import Recording, check_recording

Corpus = StrPath | Sequence[Recording]

# Relative. Rounding the times to milliseconds changes the frame rate of a short recording by up to 1 %.
FRAME_RATE_TOLERANCE = 0.02

_MAX_SAMPLE_FRAME_COUNT = 40_000  # sufficient for the mean and the covariance of 100 coordinates
_LAYOUT_HINT = "A corpus is a directory of NAME.TextGrid beside NAME.npz, or a directory of such directories."


def load_corpus(
    corpus: Corpus,
    *,
    parts: Sequence[str] | None = None,
    tier: str | int | None = None,
    speaker_parts: Sequence[str] | None = None,
) -> list[Recording]:
    """Read and validate a corpus.

    Args:
        corpus: A directory, or a sequence of recordings.
        parts: The parts to keep, in order. By default all parts, sorted by name.
        tier: The name or number of the phone tier. By default it is detected.
        speaker_parts: If set, only these parts can be selected.

    Returns:
        Recordings that have a name, a group and exactly the selected parts.

    Raises:
        VtshapeError: If the corpus is empty, a file is missing or invalid, or a part is unavailable.
    """
    raw_recordings = (
        _read_directory(Path(corpus), tier) if isinstance(corpus, str | PathLike) else list(corpus)
    )
    if not raw_recordings or not all(isinstance(recording, Recording) for recording in raw_recordings):
        raise VtshapeError(
            f"corpus={corpus!r:.80} has no recordings. Pass a directory, or a list of Recording objects."
        )
    if parts is None:
        corpus_parts = sorted({part for recording in raw_recordings for part in recording.contours})
        parts = [part for part in speaker_parts or () if part in corpus_parts] or corpus_parts
    parts = list(dict.fromkeys([parts] if isinstance(parts, str) else parts))
    for part in parts:
        if speaker_parts is not None and part not in speaker_parts:
            raise VtshapeError(f"The speaker has no part {part!r}. Select from {', '.join(speaker_parts)}.")

    recordings = []
    for index, recording in enumerate(raw_recordings):
        name = recording.name or f"recording {index}"
        recording = replace(
            recording,
            name=name,
            group=recording.group or name,
            times=np.asarray(recording.times, dtype=np.float64),
            contours={part: np.asarray(points) for part, points in recording.contours.items()},
        )
        if not parts:
            recording.raise_error("there are no contours. Provide one (frames, points, 2) array per part.")
        check_recording(recording, parts)
        recordings.append(replace(recording, contours={part: recording.contours[part] for part in parts}))
    return recordings


def convert_labels(
    recordings: list[Recording], alphabet: TableOption, inventory: Sequence[str]
) -> list[Recording]:
    """Convert French labels to a speaker's tokens, as `predict` does.

    Args:
        recordings: The recordings to convert.
        alphabet: The alphabet of the labels, as for `predict`. None keeps the labels.
        inventory: The speaker's tokens.

    Returns:
        The recordings with converted timelines.

    Raises:
        VtshapeError: If `alphabet` is invalid or does not contain a label.
    """
    if alphabet is None:
        return recordings
    label_mapping, converted_recordings = read_alphabet(alphabet, inventory), []
    for recording in recordings:
        intervals = Intervals(recording.timeline.edges, list(recording.timeline.tokens))
        timeline = parse_phone_labels(
            intervals, recording.timeline.words, label_mapping, inventory, recording.name
        )
        timeline = fit_to_inventory(timeline, inventory, recording.name)
        converted_recordings.append(replace(recording, timeline=timeline))
    return converted_recordings


def compute_frame_rate(recordings: Sequence[Recording]) -> float:
    """Compute the common frame rate of a corpus.

    Args:
        recordings: One or more recordings.

    Returns:
        The median frame rate in frames per second.

    Raises:
        VtshapeError: If a recording differs from the median by more than `FRAME_RATE_TOLERANCE`.
    """
    median_fps = float(np.median([recording.fps for recording in recordings]))
    for recording in recordings:
        if abs(recording.fps / median_fps - 1) > FRAME_RATE_TOLERANCE:
            recording.raise_error(
                f"the frame rate is {recording.fps:.2f} frames/s, but the median of the corpus is "
                f"{median_fps:.2f}. Resample the recordings to one frame rate."
            )
    return round(median_fps, 6)


def compute_duration_minutes(recordings: Iterable[Recording]) -> float:
    """Compute the total duration of a corpus.

    Args:
        recordings: The recordings.

    Returns:
        The duration of their frames in minutes.
    """
    return sum(len(recording.times) / recording.fps for recording in recordings) / 60


def sample_contours(recordings: Sequence[Recording]) -> NDArray[np.float32]:
    """Select at most about 40,000 evenly spaced frames of a corpus.

    Args:
        recordings: Recordings with the same parts.

    Returns:
        Coordinates in cm, shape (frames, parts, 50, 2).
    """
    parts = list(recordings[0].contours)
    stride = 1 + sum(len(recording.times) for recording in recordings) // _MAX_SAMPLE_FRAME_COUNT
    frame_range = slice(None, None, stride)
    return np.concatenate([recording.stack_contours(parts, frame_range) for recording in recordings])


def collect_tokens(recordings: Iterable[Recording]) -> tuple[str, ...]:
    """List the token inventory of a corpus.

    Args:
        recordings: The recordings.

    Returns:
        The sorted tokens that overlap the time range of the frames.
    """
    return tuple(sorted({token for recording in recordings for token in recording.crop_timeline().tokens}))


def filter_recordings_by_inventory(
    recordings: Sequence[Recording], inventory: Sequence[str]
) -> list[Recording]:
    """Exclude, with a warning, each recording that has a token outside an inventory.

    Args:
        recordings: The recordings to filter.
        inventory: The speaker's tokens.

    Returns:
        The other recordings.

    Raises:
        VtshapeError: If more than half of the recordings would be excluded.
    """
    included_recordings, messages = [], []
    for recording in recordings:
        if unknown_tokens := set(collect_tokens([recording])).difference(inventory):
            messages.append(f"{recording.name}: the speaker has no token {min(unknown_tokens)!r}")
        else:
            included_recordings.append(recording)
    if len(messages) > len(included_recordings):
        raise VtshapeError(
            f"{messages[0]}, and {len(messages)} of {len(recordings)} recordings have unknown tokens. "
            "For French labels, set alphabet= (--alphabet). "
            f"Otherwise use the speaker's tokens: {' '.join(inventory)}."
        )
    for message in messages:
        warnings.warn(f"{message}, so this recording is excluded.", stacklevel=3)
    return included_recordings


def _read_directory(root: Path, tier: str | int | None) -> list[Recording]:
    if not root.is_dir():
        raise VtshapeError(f"{root}: no such directory. {_LAYOUT_HINT}")
    if find_sequence_directories(root):
        return read_authors_corpus(root, tier=tier)
    paths = [path for path in sorted(root.glob("*")) + sorted(root.glob("*/*")) if not _is_hidden(path, root)]
    contour_paths = {path.with_suffix(""): path for path in paths if path.suffix.lower() == ".npz"}
    textgrid_paths = {path.with_suffix(""): path for path in paths if path.suffix.lower() == ".textgrid"}
    if not contour_paths:
        raise VtshapeError(f"{root}: the directory has no .npz file. {_LAYOUT_HINT}")
    if unpaired_stems := contour_paths.keys() ^ textgrid_paths.keys():
        stem = min(unpaired_stems)
        missing_name = f"{stem.name}.{'TextGrid' if stem in contour_paths else 'npz'}"
        raise VtshapeError(
            f"{(contour_paths | textgrid_paths)[stem]}: {missing_name} is missing. "
            "Add it, or move this file out of the corpus."
        )

    recordings = []
    for stem, contour_path in contour_paths.items():
        arrays = _read_arrays(contour_path)
        recordings.append(
            Recording(
                read_raw_timeline(textgrid_paths[stem], tier=tier),
                arrays["times"],
                _select_contours(arrays),
                arrays.get("side_passage"),
                name=str(contour_path),
                group=str(contour_path if contour_path.parent == root else contour_path.parent),
            )
        )
    return recordings


def _select_contours(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if "vtshape_version" not in arrays:
        return {key: array for key, array in arrays.items() if key not in PER_FRAME_KEYS}
    # A file from `Speech.export`. Its fitted parts are imputed, so they are not training data.
    parts = {key.removeprefix("contours/") for key in arrays if key.startswith("contours/")}
    return {part: arrays[f"contours/{part}"] for part in sorted(parts - set(arrays.get("fitted_parts", ())))}


def _is_hidden(path: Path, root: Path) -> bool:
    """Return True for the ._NAME.npz files of macOS, and for the content of hidden directories."""
    return any(name.startswith(".") for name in path.relative_to(root).parts)


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            arrays = dict(ArchiveReader(file))
    except VtshapeError as error:
        raise VtshapeError(f"{path}: {error}") from None
    except (OSError, KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise VtshapeError(
            f"{path}: not a readable .npz file of numeric arrays. Write it again with numpy.savez."
        ) from error
    if "times" not in arrays or arrays["times"].dtype.kind not in "fiu":
        raise VtshapeError(f"{path}: there is no numeric array 'times'. Add the frame times in seconds.")
    return arrays
