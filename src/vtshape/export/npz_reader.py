"""Reader of the .npz result."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.contour_edits import ContourEdit
from vtshape.anatomy.scaling import Scaling
from vtshape.errors import VtshapeError
from vtshape.export import npz_keys
from vtshape.export.npz_archive import ArchiveReader
from vtshape.fileio.atomic_write import StrPath
from vtshape.geometry.parts import POINT_COUNT, PlanarContours, to_shapes
from vtshape.model.frame_times import MAX_FRAME_COUNT
from vtshape.model.motion import Motion
from vtshape.model.trajectory import MeasuredTrajectory, PredictedTrajectory
from vtshape.phonetics.timeline import SourceTier, Span, Timeline, Word
from vtshape.speech import Audio, Speech

Arrays = Mapping[str, NDArray[Any]]


def load(path: StrPath) -> Speech:
    """Load a result that `Speech.export` wrote in the npz format. No code in the file is run.

    Args:
        path: The .npz file.

    Returns:
        The result, with every method available. It does not need the speaker that predicted it.

    Raises:
        VtshapeError: If the file is missing, damaged, not a vtshape result, of a later format version, or
            over the limit on frame count or decompressed size.

    Example:
        >>> import tempfile, vtshape
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     vtshape.predict(phones=[("a", 0.1)]).export(f"{directory}/a.npz")
        ...     load(f"{directory}/a.npz")
        <Speech of 5 frames, 0 to 0.1 s>
    """
    try:
        with Path(path).open("rb") as file:
            arrays = ArchiveReader(file)
            _check_version(arrays)
            return _decode_speech(arrays)
    except VtshapeError as error:
        raise VtshapeError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise VtshapeError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from None
    except Exception as error:  # zipfile, NumPy's header parser and torch each have their own types
        cause = " ".join(str(error).split())
        raise VtshapeError(
            f"{path}: not a vtshape result, or a damaged one ({cause:.200}). Export it again."
        ) from error


def _check_version(arrays: Arrays) -> None:
    if npz_keys.VERSION_KEY not in arrays:
        raise VtshapeError(
            f"it has no array {npz_keys.VERSION_KEY!r}, so vtshape did not write it. "
            "Pass measured contours to from_contours."
        )
    if not 1 <= (version := int(arrays[npz_keys.VERSION_KEY])) <= npz_keys.MAX_VERSION:
        raise VtshapeError(
            f"it has format {version}, and this vtshape reads up to format {npz_keys.MAX_VERSION}. "
            "Upgrade vtshape."
        )


def _decode_speech(arrays: Arrays) -> Speech:
    times = _read_times(arrays, "times")
    speech = Speech(
        times,
        _decode_timeline(arrays) if "timeline/tokens" in arrays else None,
        _decode_measured_trajectory(arrays) if "measured/times" in arrays else _decode_prediction(arrays),
        _decode_anatomy(arrays),
        _read_numbers(arrays, "area_law", None, 3),
        single_frame_fps=_read_rate(arrays, "fps"),
        edits=_decode_edits(arrays),
        pitch=_decode_pitch(arrays) if "pitch" in arrays else None,
        audio=_decode_audio(arrays) if "audio/samples" in arrays else None,
        inventory=_read_strings(arrays, "inventory") if "inventory" in arrays else None,
        speaker_name=str(arrays.get("speaker", "")),
        speaker_hash=str(arrays.get("speaker_hash", "")),
        is_fitted="fitted_to_audio" in arrays,
    )
    contours = _decode_contours(arrays, "contours", len(times))
    speech.evaluator.set_frame_data((contours, _read_tensor(arrays, "side_passage", len(times))))
    # Evaluating one frame reports inconsistent arrays as damage now, and not in a later call.
    first_frame = speech.at(times[:1])
    if "areas" in arrays:
        first_frame.area_function()
    if first_frame.contours.keys() != contours.keys():
        raise ValueError(f"contours has the parts {list(contours)}, expected {list(first_frame.contours)}")
    return speech


def _decode_anatomy(arrays: Arrays) -> AnatomyMap:
    mean_shape = {
        part: _read_numbers(arrays, key, POINT_COUNT, 2)
        for part, key in _list_group(arrays, "mean_shape").items()
    }
    if not _list_group(arrays, "scaling"):
        return AnatomyMap.fit(mean_shape)
    factors = {
        field: float(_read_numbers(arrays, f"scaling/{key}"))
        for key, field in npz_keys.SCALING_FIELDS.items()
    }
    return AnatomyMap.fit(mean_shape, Scaling(**factors))


def _decode_edits(arrays: Arrays) -> tuple[ContourEdit, ...]:
    edits: list[ContourEdit] = []
    while f"edits/{len(edits)}/kind" in arrays:
        group = f"edits/{len(edits)}"
        kind, times = arrays[f"{group}/kind"].item(), _read_times(arrays, f"{group}/times")
        if kind not in ("displacement", "replacement"):
            raise ValueError(f"{group}/kind is {kind!r}, expected 'displacement' or 'replacement'")
        edits.append(ContourEdit(kind, times, _decode_contours(arrays, f"{group}/contours", len(times))))
    return tuple(edits)


def _decode_pitch(arrays: Arrays) -> float | NDArray[np.float64]:
    if arrays["pitch"].ndim == 0:
        return _read_rate(arrays, "pitch")
    return _read_numbers(arrays, "pitch", None, 2).astype(np.float64)


def _decode_audio(arrays: Arrays) -> Audio:
    samples = _read_numbers(arrays, "audio/samples", None).astype(np.int16, casting="safe", copy=False)
    return Audio(samples, round(_read_rate(arrays, "audio/sample_rate")))


def _decode_timeline(arrays: Arrays) -> Timeline:
    edges, tokens = _read_times(arrays, "timeline/edges"), _read_strings(arrays, "timeline/tokens")
    if len(tokens) != len(edges) - 1:
        raise ValueError(f"timeline has {len(tokens)} tokens and {len(edges)} edges")
    return Timeline(
        tokens,
        edges,
        _decode_rows(arrays, "timeline/words", Word, npz_keys.WORD_FIELDS),
        _decode_rows(arrays, "timeline/unknown", Span, npz_keys.SPAN_FIELDS),
        _decode_source_tiers(arrays) if "timeline/source_tiers/json" in arrays else (),
    )


def _decode_rows(
    arrays: Arrays, group: str, row_class: Any, fields: Mapping[str, tuple[str, type]]
) -> tuple[Any, ...]:
    columns = {
        field: map(column_type, _read_vector(arrays, f"{group}/{key}").tolist())
        for key, (field, column_type) in fields.items()
    }
    rows = zip(*columns.values(), strict=True)
    return tuple(row_class(**dict(zip(columns, row, strict=True))) for row in rows)


def _decode_source_tiers(arrays: Arrays) -> tuple[SourceTier, ...]:
    headers = json.loads(arrays["timeline/source_tiers/json"].tobytes())
    ends = np.cumsum([len(header["labels"]) for header in headers])
    times = _read_numbers(arrays, "timeline/source_tiers/times", int(ends[-1]), 2).astype(np.float64)
    return tuple(
        SourceTier(str(header["name"]), tuple(map(str, header["labels"])), tier_times, bool(header["points"]))
        for header, tier_times in zip(headers, np.split(times, ends[:-1]), strict=True)
    )


def _decode_measured_trajectory(arrays: Arrays) -> MeasuredTrajectory:
    times = _read_times(arrays, "measured/times")
    key = "measured/side_passage"
    side_passage = _read_tensor(arrays, key, len(times)) if key in arrays else None
    return MeasuredTrajectory(times, _decode_contours(arrays, "measured/contours", len(times)), side_passage)


def _decode_prediction(arrays: Arrays) -> PredictedTrajectory:
    parts = _read_strings(arrays, "motion/parts")
    coefficients = _read_tensor(arrays, "motion/coefficients", None, None)
    frame_count, coefficient_count = coefficients.shape
    mean = _read_tensor(arrays, "motion/mean", len(parts), POINT_COUNT, 2)
    has_basis = "motion/basis" in arrays
    motion = Motion(
        float(_read_numbers(arrays, "motion/start")),
        _read_rate(arrays, "motion/fps"),
        parts,
        coefficients,
        mean,
        _read_tensor(arrays, "motion/basis", coefficient_count, *mean.shape) if has_basis else None,
        _read_tensor(arrays, "motion/side_passage", frame_count),
    )
    return PredictedTrajectory(motion, bool(arrays["motion/soft_contact"]))


def _decode_contours(arrays: Arrays, group: str, frame_count: int) -> PlanarContours:
    return {
        part: to_shapes([part], _read_tensor(arrays, key, frame_count, POINT_COUNT, 2)[:, None])[part]
        for part, key in _list_group(arrays, group).items()
    }


def _list_group(arrays: Arrays, group: str) -> dict[str, str]:
    """Return key without the group prefix -> full key."""
    return {key.removeprefix(f"{group}/"): key for key in arrays if key.startswith(f"{group}/")}


def _read_numbers(arrays: Arrays, key: str, *shape: int | None) -> NDArray[Any]:
    """Read an array of finite numbers. None in `shape` stands for any size above 0."""
    array = arrays[key]
    has_shape = array.ndim == len(shape) and all(
        size > 0 if expected_size is None else size == expected_size
        for expected_size, size in zip(shape, array.shape, strict=True)
    )
    if not has_shape:
        raise ValueError(f"{key} has shape {array.shape}, expected {shape}")
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise ValueError(f"{key} does not consist of finite numbers")
    return array


def _read_tensor(arrays: Arrays, key: str, *shape: int | None) -> Tensor:
    return torch.from_numpy(_read_numbers(arrays, key, *shape).astype(np.float32, copy=False))


def _read_rate(arrays: Arrays, key: str) -> float:
    rate = float(_read_numbers(arrays, key))
    if rate <= 0:
        raise ValueError(f"{key} is {rate:g}, expected a value above 0")
    return rate


def _read_vector(arrays: Arrays, key: str) -> NDArray[Any]:
    vector = arrays[key]
    if vector.ndim != 1:
        raise ValueError(f"{key} has shape {vector.shape}, expected one dimension")
    if len(vector) > MAX_FRAME_COUNT:
        raise VtshapeError(
            f"{key} has {len(vector):,} entries (maximum {MAX_FRAME_COUNT:,}). Export it in shorter parts."
        )
    return vector


def _read_strings(arrays: Arrays, key: str) -> tuple[str, ...]:
    return tuple(_read_vector(arrays, key).astype(str).tolist())


def _read_times(arrays: Arrays, key: str) -> NDArray[np.float64]:
    times = _read_numbers({key: _read_vector(arrays, key)}, key, None).astype(np.float64)
    if (np.diff(times) < 0).any():
        raise ValueError(f"{key} is not in increasing order")
    return times
