"""Conversion of a user's measured contours to a `Speech`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.contour_dict import ContourDict
from vtshape.anatomy.contour_parsing import parse_contours, parse_frame_values
from vtshape.anatomy.correspondence import ContourArray, align_point_order, estimate_head_displacement
from vtshape.anatomy.prediction_detection import fit_anatomy_with_recovered_scaling, is_bundled_prediction
from vtshape.errors import VtshapeError
from vtshape.geometry.area_law import DEFAULT_AREA_LAW
from vtshape.geometry.parts import PARTS, to_planar
from vtshape.model.frame_times import DEFAULT_FPS, validate_times
from vtshape.model.trajectory import MeasuredTrajectory
from vtshape.speech import Speech

PER_FRAME_KEYS = ("times", "side_passage")  # the arrays of a corpus file that are not parts
_MAX_HEAD_DISPLACEMENT_CM = 0.5
# Twice the largest centroid displacement in tracked real-time MRI. Trackers often lose the epiglottis.
_MAX_CENTROID_DISPLACEMENT_CM = dict.fromkeys(PARTS, 4.0) | {"epiglottis": 8.0}
_MAX_SIDE_PASSAGE_CM2 = 10.0
# A tongue tip at most this far from the palate may be a lateral. An imputed palate is less accurate.
_MAX_LATERAL_TIP_GAP_CM, _MAX_IMPUTED_LATERAL_TIP_GAP_CM = 0.1, 0.3


def from_contours(
    contours: Mapping[str, Any],
    times: ArrayLike | None = None,
    *,
    side_passage: ArrayLike | None = None,
    impute_lips: bool = False,
) -> Speech:
    """Compute the geometry of one speaker's midsagittal contours.

    The contours may have any position, rotation, reflection, point order and point count. Missing parts
    are imputed and listed in `fitted_parts`. Parts with other names are stored but not used.

    Args:
        contours: Part name -> coordinates in cm: shape (T, P, 2), a list of T arrays with any P each, or
            shape (P, 2) for a part that is the same in every frame. The `contours` of a `Speech` and a
            corpus file from `numpy.load` also supply `times` and `side_passage`.
        times: Increasing frame times in seconds, shape (T,). Defaults to 50 frames per second.
        side_passage: Area of the lateral passage of /l/ in cm²: a number, or shape (T,). Defaults to 0.
        impute_lips: Whether to accept contours with neither lip, and impute neutral lips. The formants of
            rounded and labial sounds are then invalid.

    Returns:
        A `Speech` with no phones, in the coordinate system of `contours`.

    Raises:
        VtshapeError: An array has an invalid shape or value; the contours do not form a vocal tract in cm;
            the head moves; both lips are missing; or the contours are a copy of a prediction with a tongue
            tip closure and `side_passage` is not given.

    Example:
        >>> from vtshape.geometry.parts import reference
        >>> parts = ("tongue", "hard_palate", "lower_lip", "upper_lip")
        >>> from_contours({part: reference()[part] for part in parts}).formants().shape
        (1, 4)
    """
    _check_part_names(contours)
    part_arrays = {
        part: parse_contours(part, contours[part]) for part in contours if part not in PER_FRAME_KEYS
    }
    frame_counts = {part: len(array) for part, array in part_arrays.items() if array.ndim == 3}
    # A `ContourDict` whose frame count was changed no longer describes its arrays.
    source = (
        contours
        if isinstance(contours, ContourDict) and set(frame_counts.values()) == {len(contours.times)}
        else None
    )
    if times is None:
        times = contours.get("times", source and source.times)
    if side_passage is None:
        side_passage = contours.get("side_passage", source and source.side_passage)
    frame_times = _resolve_frame_times(times, frame_counts)

    if source and not source.is_modified():
        contour_sequences, anatomy = part_arrays, source.anatomy
        _check_anatomy(anatomy)
    else:
        contour_sequences = {
            part: align_point_order(array) if part in frame_counts else array[None]
            for part, array in part_arrays.items()
        }
        mean_shape = {part: array.mean(axis=0, dtype=np.float64) for part, array in contour_sequences.items()}
        anatomy = fit_anatomy_with_recovered_scaling(mean_shape)
        _check_anatomy(anatomy)
        if not impute_lips:
            _check_lips_present(anatomy)
        _check_frame_displacements(contour_sequences, frame_times)

    planar_contours = {
        part: to_planar(torch.tensor(array)).contiguous().expand(-1, len(frame_times), -1)
        for part, array in contour_sequences.items()
    }
    trajectory = MeasuredTrajectory(
        frame_times,
        anatomy.unscale_contours(planar_contours),
        None if side_passage is None else _parse_side_passage(side_passage, len(frame_times)),
    )
    speech = Speech(frame_times, None, trajectory, anatomy, source.area_law if source else DEFAULT_AREA_LAW)
    if side_passage is None:
        _check_no_side_passage_lost(speech)
    return speech


def _check_part_names(contours: Mapping[str, Any]) -> None:
    if not isinstance(contours, Mapping) or not contours or not all(isinstance(key, str) for key in contours):
        raise VtshapeError(
            f"contours must be a dict from part names to (frames, points, 2) arrays in cm, "
            f"got {contours!r:.60}."
        )
    if "vtshape_version" in contours:
        raise VtshapeError("contours is a stored vtshape result. Open the file with vtshape.load(path).")
    missing_parts = {part.replace("_", ""): part for part in PARTS if part not in contours}
    for name in contours:
        if part := missing_parts.get(re.sub(r"[\W_]", "", name).lower()):
            raise VtshapeError(f"contours[{name!r}] is not a recognised part name. Rename it to {part!r}.")


def _resolve_frame_times(times: ArrayLike | None, frame_counts: Mapping[str, int]) -> NDArray[np.float64]:
    if times is None:
        longest_part = max(frame_counts, key=lambda part: frame_counts[part], default="")
        frame_times = (np.arange(frame_counts.get(longest_part, 1)) + 0.5) / DEFAULT_FPS
        expected = f"contours[{longest_part!r}] has {len(frame_times)}"
    else:
        frame_times = validate_times(times)
        expected = f"times has {len(frame_times)} values"
    for part, frame_count in frame_counts.items():
        if frame_count != len(frame_times):
            raise VtshapeError(
                f"contours[{part!r}] has {frame_count} frames, but {expected}. Pass one contour per frame, "
                "or one array of shape (points, 2) for all frames."
            )
    return frame_times


def _parse_side_passage(side_passage: Any, frame_count: int) -> torch.Tensor:
    areas = parse_frame_values("side_passage", side_passage, frame_count, "cm²")
    if (is_invalid := (areas < 0) | (areas > _MAX_SIDE_PASSAGE_CM2)).any():
        frame_index = is_invalid.argmax()
        raise VtshapeError(
            f"side_passage is {areas[frame_index]:.3g} in frame {frame_index}. Pass areas from 0 to "
            f"{_MAX_SIDE_PASSAGE_CM2:g} cm²."
        )
    return torch.from_numpy(areas)


def _check_anatomy(anatomy: AnatomyMap) -> None:
    if anatomy.error_message:
        raise VtshapeError(anatomy.error_message)


def _check_lips_present(anatomy: AnatomyMap) -> None:
    if {"lower_lip", "upper_lip"} <= set(anatomy.fitted_parts):
        raise VtshapeError(
            f"contours has neither lower_lip nor upper_lip (found: {', '.join(anatomy.mean_shape)}). "
            "The lips determine the tract length and the outlet area, and therefore every formant. Add the "
            "lips, or pass impute_lips=True to assume neutral, unrounded lips."
        )


def _check_frame_displacements(
    contour_sequences: Mapping[str, ContourArray], times: NDArray[np.float64]
) -> None:
    """Raise if the head moves between frames, or if a part is far from its median position in a frame."""
    head_displacements = estimate_head_displacement(contour_sequences)
    if head_displacements.max() > _MAX_HEAD_DISPLACEMENT_CM:
        frame_index = head_displacements.argmax()
        raise VtshapeError(
            f"contours: in frame {frame_index} ({times[frame_index]:.3f} s) the head is at least "
            f"{head_displacements.max():.1f} cm from its median position "
            f"(maximum {_MAX_HEAD_DISPLACEMENT_CM} cm). Register the frames, or make one call for each "
            "speaker and head position."
        )
    for part, contour_sequence in contour_sequences.items():
        centroids = contour_sequence.mean(axis=1)
        distances = np.linalg.norm(centroids - np.median(centroids, axis=0), axis=1)
        if distances.max() > _MAX_CENTROID_DISPLACEMENT_CM.get(part, np.inf):
            raise VtshapeError(
                f"contours[{part!r}] is {distances.max():.3g} cm from its median position in frame "
                f"{distances.argmax()} (maximum {_MAX_CENTROID_DISPLACEMENT_CM[part]:g} cm). Check that the "
                "unit is cm, then correct or remove the frame."
            )


def _check_no_side_passage_lost(speech: Speech) -> None:
    """Raise if the contours were copied from a bundled speaker's prediction and may contain a lateral."""
    if not is_bundled_prediction(speech.anatomy.mean_shape):
        return
    tip_gaps = speech.tract_variables()["tongue_tip_constriction_degree"]
    is_palate_imputed = "hard_palate" in speech.fitted_parts
    if tip_gaps.min() <= (_MAX_IMPUTED_LATERAL_TIP_GAP_CM if is_palate_imputed else _MAX_LATERAL_TIP_GAP_CM):
        raise VtshapeError(
            "side_passage is required: the contours are a copy of a vtshape prediction, and the tongue tip "
            f"contact in frame {tip_gaps.argmin()} may be /l/ or a stop. Pass "
            "side_passage=speech.side_passage, or side_passage=0 if there is no /l/."
        )
