"""Reader for the corpus layout of the paper's authors: SUBJECT/SEQUENCE/inference_contours/FRAME_PART.npy."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.inputs.reader import read_raw_timeline
from vtshape.inputs.textgrid_parser import read_textgrid
from vtshape.model.published import IMAGE_SIZE_PIXELS, PART_NAMES
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline
from vtshape.training.recording import Recording

_CONTOUR_DIRECTORY_NAME = "inference_contours"
_CONTOUR_FILE_PATTERN = re.compile(r"(\d+)_(.+)\.npy")
_SENTENCE_TIER_NAMES = ("LongSentenceTier", "SentenceTier")  # in order of preference
_PAUSE_SECONDS = 0.2  # included before and after each sentence, so that the rest posture is learnt
_MAX_UNMEASURED_SPEECH_SECONDS = 1.0

# The authors translate each frame so that the anterior end of this contour is at this x and y in the image.
_REGISTRATION_ARTICULATOR = "upper-incisor"
_REGISTERED_POSITION_PIXELS = 0.3 * IMAGE_SIZE_PIXELS
# Mean distance between the mean contours of two subject directories that are accepted as one person.
_MAX_SUBJECT_DISTANCE_CM = 1.0

PixelContours = NDArray[np.float32]  # (T, P, 2), with y downwards
ContourPaths = dict[str, dict[int, Path]]  # the authors' articulator name -> frame number -> file


class _Acquisition(NamedTuple):
    pixel_spacing: float  # mm
    fps: float
    frame_shift: int  # the audio of frame k is simultaneous with image k + frame_shift
    tier: int | None = None


# TextGrid name pattern -> the parameters of that corpus. The first match applies.
_ACQUISITIONS = {
    "*_text_alignment_adjusted.textgrid": _Acquisition(1.6176470518112, 50.0, 0, tier=2),
    "*_adjusted.textgrid": _Acquisition(1.6176470518112, 50.0, -20),
    "vol_*.textgrid": _Acquisition(1.4117647409439, 55.0, 0),
}


def find_sequence_directories(root: Path) -> list[Path]:
    """List the directories that contain the contours of one MRI sequence.

    Args:
        root: A sequence directory, a subject directory, or the parent of the subject directories.

    Returns:
        The sorted sequence directories. Empty if `root` has another layout.
    """
    patterns = (prefix + _CONTOUR_DIRECTORY_NAME for prefix in ("", "*/", "*/*/"))
    return sorted(directory.parent for pattern in patterns for directory in root.glob(pattern))


def read_authors_corpus(
    root: StrPath,
    *,
    pixel_spacing: float | None = None,
    fps: float | None = None,
    frame_shift: int | None = None,
    tier: str | int | None = None,
) -> list[Recording]:
    """Read one speaker's corpus. Several subject directories are read as recording sessions of that speaker.

    If the upper incisor was traced, each frame is registered on it as in the authors' code: the anterior
    end of that contour is translated to 0.3 of the image size from the left edge and from the top edge.

    Args:
        root: A sequence directory, a subject directory, or the parent of the subject directories.
        pixel_spacing: Pixel size in mm. By default it follows from the name of the TextGrid.
        fps: Frame rate in frames per second, with the same default.
        frame_shift: The audio of frame k is simultaneous with image k + `frame_shift`. Same default.
        tier: The name or number of the phone tier.

    Returns:
        One recording per sentence, grouped by sequence, in cm from the bottom left corner of the image.

    Raises:
        VtshapeError: If a file is missing or invalid, an option is invalid or cannot be inferred, or the
            subject directories do not have one anatomy in one coordinate system.
    """
    sequence_directories = find_sequence_directories(Path(root))
    if not sequence_directories:
        raise VtshapeError(
            f"{root}: there is no directory {_CONTOUR_DIRECTORY_NAME} within two levels. pixel_spacing, fps "
            "and frame_shift apply only to the layout of the paper's authors. Omit them for .npz files."
        )
    for name, value in (("pixel_spacing", pixel_spacing), ("fps", fps)):
        if value is not None and not 0 < value < math.inf:
            raise VtshapeError(f"{name}={value} is invalid. Pass a positive number.")
    options = {"pixel_spacing": pixel_spacing, "fps": fps, "frame_shift": frame_shift, "tier": tier}
    overrides = {name: value for name, value in options.items() if value is not None}

    paths_by_sequence = {
        directory: _list_contour_files(directory / _CONTOUR_DIRECTORY_NAME)
        for directory in sequence_directories
    }
    _check_uniform_registration(paths_by_sequence)
    recordings_by_subject: dict[Path, list[Recording]] = {}
    directions: dict[str, NDArray[np.float32]] = {}
    for directory, contour_paths in paths_by_sequence.items():
        textgrid_path, acquisition = _detect_acquisition(directory, overrides)
        for recording in _read_sequence(textgrid_path, contour_paths, acquisition, directions):
            recordings_by_subject.setdefault(directory.parent, []).append(recording)
    _check_same_anatomy(recordings_by_subject)
    return [recording for recordings in recordings_by_subject.values() for recording in recordings]


def _check_uniform_registration(paths_by_sequence: dict[Path, ContourPaths]) -> None:
    directories = {
        _REGISTRATION_ARTICULATOR in paths: directory for directory, paths in paths_by_sequence.items()
    }
    if len(directories) > 1:
        raise VtshapeError(
            f"{directories[False]}: there are no {_REGISTRATION_ARTICULATOR} contours, so it cannot be "
            f"registered as {directories[True]} is. Add them, or move this sequence out of the corpus."
        )


def _check_same_anatomy(recordings_by_subject: dict[Path, list[Recording]]) -> None:
    def compute_mean_contours(recordings: Sequence[Recording], parts: list[str]) -> NDArray[np.float32]:
        return np.mean([recording.stack_contours(parts).mean(axis=0) for recording in recordings], axis=0)

    subjects = list(recordings_by_subject)
    for subject in subjects[1:]:
        first_recordings, recordings = recordings_by_subject[subjects[0]], recordings_by_subject[subject]
        parts = sorted(set.intersection(*(set(item.contours) for item in first_recordings + recordings)))
        if not parts:
            continue  # `load_corpus` reports the missing parts
        offsets = compute_mean_contours(recordings, parts) - compute_mean_contours(first_recordings, parts)
        if (distance := np.linalg.norm(offsets, axis=-1).mean()) > _MAX_SUBJECT_DISTANCE_CM:
            raise VtshapeError(
                f"{subject}: the mean contours are {distance:.1f} cm from those of {subjects[0]} (maximum "
                f"{_MAX_SUBJECT_DISTANCE_CM:g} cm), so the person or the head position differs. Pass the "
                f"subject directories of one person, with {_REGISTRATION_ARTICULATOR} contours."
            )


def _detect_acquisition(sequence_directory: Path, overrides: dict[str, Any]) -> tuple[Path, _Acquisition]:
    """Return the TextGrid of a sequence, and the parameters that its name or `overrides` give."""
    paths = [path for path in sorted(sequence_directory.iterdir()) if _matches_name(path, "[!.]*.textgrid")]
    parameters = overrides
    for pattern, acquisition in _ACQUISITIONS.items():
        if matching_paths := [path for path in paths if _matches_name(path, pattern)]:
            paths, parameters = matching_paths, acquisition._asdict() | overrides
            break
    if len(paths) != 1:
        raise VtshapeError(f"{sequence_directory}: found {len(paths)} TextGrids. Provide exactly one.")
    if not {"pixel_spacing", "fps"} <= parameters.keys():
        raise VtshapeError(
            f"{paths[0]}: the name matches none of the authors' corpora, so the scale is unknown. "
            "Set --pixel-spacing and --fps, or pass pixel_spacing and fps to read_authors_corpus."
        )
    return paths[0], _Acquisition(**{"frame_shift": 0} | parameters)


def _matches_name(path: Path, lowercase_pattern: str) -> bool:
    return Path(path.name.lower()).match(lowercase_pattern)


def _read_sequence(
    textgrid_path: Path,
    contour_paths: ContourPaths,
    acquisition: _Acquisition,
    directions: dict[str, NDArray[np.float32]],
) -> Iterator[Recording]:
    """Yield the sentences of one sequence. A frame number is in a file name; a frame index starts at 0 s."""
    directory, fps = textgrid_path.parent, acquisition.fps
    traced_numbers = {number for paths in contour_paths.values() for number in paths}
    first_number, last_number = _find_frame_number_range(directory, traced_numbers)
    origin_number = first_number + acquisition.frame_shift  # the image at the start of the audio
    frame_count = last_number - origin_number + 1
    if frame_count < 2:
        raise VtshapeError(
            f"{directory}: frame_shift={acquisition.frame_shift} leaves fewer than 2 frames. Reduce it."
        )

    # The authors space the frames evenly over [0, frame_count / fps], both ends included. Converting the
    # phone times instead of the frame times gives each frame the same phone and keeps the rate exact.
    def convert_to_frame_positions(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        return seconds * fps * (frame_count - 1) / frame_count

    phones = read_raw_timeline(textgrid_path, tier=acquisition.tier)
    timeline = Timeline(phones.tokens, (convert_to_frame_positions(phones.edges) + 0.5) / fps)
    max_speech_end = frame_count / fps + _MAX_UNMEASURED_SPEECH_SECONDS
    if timeline.end > max_speech_end and phones.get_tokens_at(np.array([max_speech_end])) != SILENCE:
        raise VtshapeError(
            f"{textgrid_path}: the phones continue after the last frame, at {frame_count / fps:.2f} s. "
            f"Check fps={fps:g}, and that no frames are missing at the end."
        )
    is_traced = np.array([origin_number + index in traced_numbers for index in range(frame_count)])
    sentence_times = np.array(_read_sentence_times(textgrid_path) or [(phones.start, phones.end + 1e-6)])
    frame_ranges = np.ceil(convert_to_frame_positions(sentence_times) - 1e-9).astype(int)
    frame_ranges = frame_ranges.clip(max(0, first_number - origin_number), frame_count)
    frame_ranges = frame_ranges[frame_ranges[:, 1] - frame_ranges[:, 0] >= 2]
    for start, end in _extend_into_pauses(frame_ranges, is_traced, round(_PAUSE_SECONDS * fps)):
        frame_numbers = range(origin_number + start, origin_number + end)
        contours = {
            articulator: _orient_contours(_read_contours(paths, frame_numbers), articulator, directions)
            for articulator, paths in contour_paths.items()
        }
        yield Recording(
            timeline.extract_time_range(start / fps, end / fps),
            (np.arange(start, end) + 0.5) / fps,
            _convert_to_cm(_register_on_upper_incisor(contours), acquisition.pixel_spacing),
            name=f"{directory} at {start / fps:.2f} s",
            group=str(directory),
        )


def _register_on_upper_incisor(contours: dict[str, PixelContours]) -> dict[str, PixelContours]:
    if _REGISTRATION_ARTICULATOR not in contours:
        return contours
    translations = _REGISTERED_POSITION_PIXELS - contours[_REGISTRATION_ARTICULATOR][:, -1:]
    return {articulator: points + translations for articulator, points in contours.items()}


def _convert_to_cm(
    contours: dict[str, PixelContours], pixel_spacing: float
) -> dict[str, NDArray[np.float32]]:
    """Return part name -> coordinates in cm from the bottom left corner of the image, with y upwards."""
    # In 2021 "soft-palate" is the centre line. In later corpora it is the outline.
    part_names = PART_NAMES | (
        {"soft-palate": "soft_palate_outline"} if "soft-palate-midline" in contours else {}
    )
    return {
        part_names.get(articulator, articulator.replace("-", "_")): (
            (points - (0, IMAGE_SIZE_PIXELS)) * (1, -1) * pixel_spacing / 10
        ).astype(np.float32)
        for articulator, points in contours.items()
    }


def _list_contour_files(directory: Path) -> ContourPaths:
    contour_paths: ContourPaths = {}
    for path in sorted(directory.glob("*.npy")):
        if match := _CONTOUR_FILE_PATTERN.fullmatch(path.name):
            contour_paths.setdefault(match[2], {})[int(match[1])] = path
    if not contour_paths:
        raise VtshapeError(f"{directory}: there are no contour files. Add files named like 0001_tongue.npy.")
    return contour_paths


def _find_frame_number_range(sequence_directory: Path, traced_numbers: set[int]) -> tuple[int, int]:
    """Return the numbers of the first and last images, which need not have contours."""
    image_paths = [*sequence_directory.glob("dicoms/*.dcm"), *sequence_directory.glob("NPY_MR/*.npy")]
    numbers = traced_numbers | {int(path.stem) for path in image_paths if path.stem.isdecimal()}
    return min(1, *numbers), max(numbers)


def _read_sentence_times(textgrid_path: Path) -> list[tuple[float, float]]:
    """Return the start and end of each sentence in seconds, from a sentence tier or a Transcriber file."""
    textgrid = read_textgrid(textgrid_path)
    if tiers := [tier for name in _SENTENCE_TIER_NAMES for tier in textgrid.tiers if tier.name == name]:
        edges, labels = textgrid.build_intervals(tiers[0])
        return [
            (edges[index], edges[index + 1]) for index, label in enumerate(labels) if label.strip(SILENCE)
        ]
    transcript_path = textgrid_path.with_suffix(".trs")
    if not transcript_path.exists():
        return []
    sentence_times = []
    try:
        for turn in ElementTree.parse(transcript_path).iter("Turn"):
            starts, texts = [], []
            for element in turn:
                if element.tag == "Sync":
                    starts.append(float(element.attrib["time"]))
                    texts.append("")
                if texts:
                    texts[-1] += (element.tail or "").strip()
            ends = [*starts[1:], float(turn.get("endTime", textgrid.end))]
            sentence_times += [
                (start, end) for start, end, text in zip(starts, ends, texts, strict=False) if text
            ]
    except (ElementTree.ParseError, KeyError, ValueError, LookupError, OSError) as error:
        raise VtshapeError(
            f"{transcript_path}: not a valid Transcriber file ({error}). Correct or remove it."
        ) from error
    return sentence_times


def _extend_into_pauses(
    frame_ranges: NDArray[np.intp], is_traced: NDArray[np.bool_], max_extension: int
) -> Iterator[tuple[int, int]]:
    """Extend each range over traced frames, by at most `max_extension` and half the gap to its neighbour."""
    limits = [0, *(frame_ranges[:-1, 1] + frame_ranges[1:, 0]) // 2, len(is_traced)]
    for (start, end), min_start, max_end in zip(frame_ranges.tolist(), limits, limits[1:], strict=False):
        min_start, max_end = max(min_start, start - max_extension), min(max_end, end + max_extension)
        while start > min_start and is_traced[start - 1]:
            start -= 1
        while end < max_end and is_traced[end]:
            end += 1
        yield start, end


def _read_contours(paths: dict[int, Path], frame_numbers: range) -> PixelContours:
    contours: list[NDArray[np.float32]] = []
    for number in frame_numbers:
        if (path := paths.get(number)) is None:
            other_path = next(iter(paths.values()))
            missing_path = other_path.with_name(f"{number:04d}_{other_path.name.partition('_')[2]}")
            raise VtshapeError(f"{missing_path}: this frame is missing. Trace it, or remove its sentence.")
        try:
            points = np.load(path, allow_pickle=False).astype(np.float32)
        except (OSError, ValueError, EOFError) as error:
            raise VtshapeError(f"{path}: not a readable .npy file of numbers. Write it again.") from error
        if points.ndim == 2 and len(points) == 2:
            points = points.T
        if points.ndim != 2 or points.shape != (len(contours[0]) if contours else len(points), 2):
            raise VtshapeError(f"{path}: the shape is {points.shape}. Provide shape (50, 2) in every frame.")
        if not np.isfinite(points).all():
            raise VtshapeError(f"{path}: it contains NaN or infinity. Trace this frame again.")
        contours.append(points)
    return np.stack(contours)


def _orient_contours(
    contours: PixelContours, articulator: str, directions: dict[str, NDArray[np.float32]]
) -> PixelContours:
    """Give every contour of an articulator the direction of its first one, oriented posterior to anterior.

    The authors compare the x of both ends in each frame, which reverses a vertical pharynx at random.
    `directions` stores the chord of each articulator's first contour between calls.
    """
    chords = contours[:, -1] - contours[:, 0]
    direction = directions.setdefault(articulator, -chords[0] if chords[0, 0] > 0 else chords[0])
    return np.where((chords @ direction < 0)[:, None, None], contours[:, ::-1], contours)
