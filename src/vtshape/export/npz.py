"""Writer of the .npz result: plain arrays for NumPy, and everything that `vtshape.load` needs."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vtshape.export import npz_keys
from vtshape.export.npz_archive import write_archive
from vtshape.export.quantities import compute_export_area_function
from vtshape.phonetics.timeline import Span, Timeline, Word

if TYPE_CHECKING:
    from torch import Tensor

    from vtshape.geometry.parts import PlanarContours
    from vtshape.speech import Speech
    from vtshape.tract_frames import TractFrames

Arrays = dict[str, Any]

_MAX_IN_MEMORY_FRAME_COUNT = 1000  # about 7 MB
_VERSION_1_MEAN_F0_HZ = 190.0  # what a reader of version 1 assumes


def write_npz(
    speech: "Speech",
    path: Path,
    *,
    sections: int | None = None,
    length: float | None = None,
    pharynx_sections: int | None = None,
) -> None:
    """The whole result, for NumPy and `vtshape.load`.

    Args:
        speech: The result to write.
        path: The destination file.
        sections: Section count of the stored area function.
        length: Fixed section length in cm, in place of `sections`.
        pharynx_sections: How many of the sections lie below the nasal port.

    Raises:
        VtshapeError: If an option is invalid.
    """
    state = _encode_trajectory(speech) | _encode_edits(speech) | _encode_speaker_state(speech)
    arrays = {
        npz_keys.VERSION_KEY: _select_version(state),
        "written_by": f"vtshape {_get_package_version()}",
        **speech.provenance,
        "times": speech.times,
        "fps": speech.fps,
        "phones": speech.phones,
        "unknown": speech.unknown,
        "fitted_parts": np.array(speech.fitted_parts, dtype=str),
        **(_encode_timeline(speech.timeline) if speech.timeline else {}),
        **state,
    }
    # The large arrays are generated during writing, so that they are not all in memory at once.
    sources: list[Iterable[tuple[str, Any]]] = [arrays.items(), _iterate_contour_arrays(speech)]
    if speech.anatomy.error_message:  # for example, a speaker trained on the tongue alone
        warnings.warn(f"{path.name} has no areas and no port. {speech.anatomy.error_message}", stacklevel=2)
    else:
        sources.insert(1, _iterate_geometry_arrays(speech, sections, length, pharynx_sections))
    write_archive(path, chain(*sources), in_memory=len(speech.times) <= _MAX_IN_MEMORY_FRAME_COUNT)


def _iterate_geometry_arrays(
    speech: "Speech", sections: int | None, length: float | None, pharynx_sections: int | None
) -> Iterator[tuple[str, Any]]:
    area_function = compute_export_area_function(speech, sections, length, pharynx_sections)
    yield from _get_fields(area_function, npz_keys.AREA_FUNCTION_FIELDS).items()
    del area_function
    yield from _get_fields(speech.nasal_port(), npz_keys.NASAL_PORT_FIELDS).items()
    for name, branch in speech.get_side_branches().items():
        yield from _add_prefix(
            f"side_branches/{name}", _get_fields(branch, npz_keys.SIDE_BRANCH_FIELDS)
        ).items()


def _iterate_contour_arrays(speech: "Speech") -> Iterator[tuple[str, Any]]:
    from vtshape.frame_evaluator import MAX_FULLY_CACHED_FRAME_COUNT

    if len(speech.times) <= MAX_FULLY_CACHED_FRAME_COUNT:
        contours = speech.contours
        yield from (_add_prefix("contours", contours) | {"side_passage": contours.side_passage}).items()
        return
    # The contours of an hour take 0.7 GiB, so they are computed twice, and half of them are kept each time.
    for half_index in range(2):
        yield from speech.map_frames(partial(_select_contour_half, half_index)).items()


def _select_contour_half(half_index: int, frames: "TractFrames") -> "dict[str, Tensor]":
    from vtshape.geometry.parts import to_interleaved

    tensors = {f"contours/{part}": to_interleaved(contour) for part, contour in frames.contours.items()}
    items = [*tensors.items(), ("side_passage", frames.side_passage)]
    return dict(items[len(items) // 2 :] if half_index else items[: len(items) // 2])


@cache
def _get_package_version() -> str:
    return version("vtshape")


def _select_version(state: Arrays) -> int:
    """Return the oldest format version whose reader gives the same result."""
    has_default_pitch = np.array_equal(state.get("pitch", _VERSION_1_MEAN_F0_HZ), _VERSION_1_MEAN_F0_HZ)
    has_new_geometry = any(key.startswith(("scaling/", "edits/", "measured/side_passage")) for key in state)
    return 1 if has_default_pitch and not has_new_geometry else npz_keys.MAX_VERSION


def _add_prefix(group: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{group}/{key}": array for key, array in arrays.items()}


def _get_fields(instance: object, fields: Mapping[str, str]) -> Arrays:
    return {key: getattr(instance, field) for key, field in fields.items()}


def _encode_contours(contours: "PlanarContours") -> Arrays:
    from vtshape.geometry.parts import to_interleaved

    return {part: to_interleaved(contour).cpu().numpy() for part, contour in contours.items()}


def _encode_columns(rows: Sequence[Word | Span], fields: Mapping[str, tuple[str, type]]) -> Arrays:
    return {
        key: np.array([getattr(row, field) for row in rows], column_type)
        for key, (field, column_type) in fields.items()
    }


def _encode_timeline(timeline: Timeline) -> Arrays:
    arrays = {
        "tokens": np.array(timeline.tokens),
        "edges": timeline.edges,
        **_add_prefix("words", _encode_columns(timeline.words, npz_keys.WORD_FIELDS)),
        **_add_prefix("unknown", _encode_columns(timeline.unknown, npz_keys.SPAN_FIELDS)),
    }
    if tiers := timeline.source_tiers:
        # JSON, because an array of strings pads every label to the length of the longest.
        headers = [{"name": tier.name, "points": tier.is_point_tier, "labels": tier.labels} for tier in tiers]
        arrays["source_tiers/json"] = np.frombuffer(json.dumps(headers).encode(), np.uint8)
        arrays["source_tiers/times"] = np.concatenate([tier.times for tier in tiers])
    return _add_prefix("timeline", arrays)


def _encode_trajectory(speech: "Speech") -> Arrays:
    from vtshape.model.trajectory import MeasuredTrajectory

    trajectory = speech.trajectory
    if isinstance(trajectory, MeasuredTrajectory):
        arrays = {"times": trajectory.times, **_add_prefix("contours", _encode_contours(trajectory.contours))}
        if trajectory.side_passage is not None and trajectory.side_passage.any():
            arrays["side_passage"] = trajectory.side_passage.cpu().numpy()
        return _add_prefix("measured", arrays)
    motion = trajectory.motion
    arrays = {
        "start": float(motion.start),
        "fps": float(motion.fps),
        "soft_contact": trajectory.soft_contact,
        "parts": np.array(motion.parts),
    }
    for key, tensor in _get_fields(motion, npz_keys.MOTION_TENSOR_FIELDS).items():
        if tensor is not None:
            arrays[key] = tensor.detach().cpu().numpy()
    return _add_prefix("motion", arrays)


def _encode_edits(speech: "Speech") -> Arrays:
    arrays: Arrays = {}
    for index, edit in enumerate(speech.edits):
        contours = _add_prefix("contours", _encode_contours(edit.contours))
        arrays |= _add_prefix(f"edits/{index}", {"kind": edit.kind, "times": edit.times, **contours})
    return arrays


def _encode_speaker_state(speech: "Speech") -> Arrays:
    """Encode the anatomy, the voice and the recording."""
    arrays = {"area_law": speech.area_law, **_add_prefix("mean_shape", speech.anatomy.mean_shape)}
    if speech.anatomy.scaling is not None:
        factors = _get_fields(speech.anatomy.scaling, npz_keys.SCALING_FIELDS)
        arrays |= _add_prefix("scaling", {key: float(factor) for key, factor in factors.items()})
    if speech.inventory is not None:
        arrays["inventory"] = np.array(speech.inventory)
    if speech.pitch is not None:
        arrays["pitch"] = speech.pitch
    if speech.audio is not None:
        arrays |= {"audio/samples": speech.audio.samples, "audio/sample_rate": speech.audio.sample_rate}
    return arrays
