"""Virtual electromagnetic articulography (EMA): sensors on the tongue, the lips and the jaw."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.export.columns import add_metadata_columns, build_columns
from vtshape.export.csv import write_tables
from vtshape.export.quantities import Quantity, collect_frame_labels
from vtshape.validation import validate_number_in_range

if TYPE_CHECKING:
    from torch import Tensor

    from vtshape.geometry.parts import PlanarContours
    from vtshape.speech import FloatArray, Speech
    from vtshape.tract_frames import TractFrames

TONGUE_SENSORS = ("tongue_tip", "tongue_middle", "tongue_back")
# Arc lengths from the tongue tip. A real sensor on the tip itself would disturb articulation.
DEFAULT_TIP_DISTANCES_CM = (1.0, 3.0, 5.0)


def write_ema(
    speech: "Speech",
    path: Path,
    *,
    behind_tip: Sequence[float] = DEFAULT_TIP_DISTANCES_CM,
    file_label: str | None = None,
) -> None:
    """Trajectories of virtual EMA sensors on the tongue, the lips and the jaw, as a table.

    Args:
        speech: The result to write.
        path: The destination file.
        behind_tip: As in `compute_sensor_positions`.
        file_label: The value of a leading `file` column. By default there is no such column.

    Raises:
        VtshapeError: If `behind_tip` is invalid.
    """
    quantities = collect_frame_labels(speech)
    for sensor, positions in compute_sensor_positions(speech, behind_tip).items():
        quantities |= {f"{sensor}_{axis}": Quantity(positions[:, i], "cm") for i, axis in enumerate("xy")}
    write_tables(path, [add_metadata_columns(build_columns(quantities), speech, file_label)])


def compute_sensor_positions(
    speech: "Speech", behind_tip: Sequence[float] = DEFAULT_TIP_DISTANCES_CM
) -> "dict[str, FloatArray]":
    """Compute the trajectory of each virtual sensor.

    A tongue sensor is a flesh point: it keeps its fraction of the arc length from the tongue tip to the
    root, so the surface stretches uniformly. A fixed contour index would not be a flesh point, because
    contour points slide along the tongue surface.

    Args:
        speech: The result to track.
        behind_tip: The arc lengths of the three tongue sensors from the tongue tip, in cm, on the
            mean tongue contour.

    Returns:
        Sensor name -> positions in cm, shape (T, 2), in the coordinates of `speech.contours`.

    Raises:
        VtshapeError: If `behind_tip` is not three distances within the length of the mean tongue contour.
    """
    import torch

    from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX

    anatomy = speech.anatomy

    def get_points(reference_contour: "Tensor") -> "Tensor":
        """Convert (2, T, P) reference coordinates to (T, P, 2) speaker coordinates."""
        return anatomy.from_reference_points(reference_contour.movedim(0, -1))

    def get_tongue_from_tip(reference_contours: "PlanarContours") -> "Tensor":
        return get_points(reference_contours["tongue"][..., : TONGUE_TIP_INDEX + 1].flip(-1))

    mean_contours = anatomy.reference_mean_contours
    tongue_length = float(get_tongue_from_tip(mean_contours).diff(dim=1).norm(dim=-1).sum())
    length_fractions = torch.tensor(_validate_tip_distances(behind_tip, tongue_length)) / tongue_length
    # Sensor -> part and point index: the most anterior point of each lip, and the gum of the lower incisor.
    fixed_points = {lip: (lip, int(mean_contours[lip][0].argmin())) for lip in ("upper_lip", "lower_lip")}
    fixed_points["jaw"] = ("lower_incisor", POINT_COUNT - 1)

    def compute_block(frames: "TractFrames") -> "dict[str, Tensor]":
        contours = frames.reference_contours
        tongue_positions = _interpolate_by_arc_length(get_tongue_from_tip(contours), length_fractions)
        return dict(zip(TONGUE_SENSORS, tongue_positions.unbind(1), strict=True)) | {
            sensor: get_points(contours[part][..., index]) for sensor, (part, index) in fixed_points.items()
        }

    return speech.map_frames(compute_block)


def _validate_tip_distances(behind_tip: Sequence[float], max_distance_cm: float) -> list[float]:
    if np.array(behind_tip, object).shape != (len(TONGUE_SENSORS),):
        raise VtshapeError(
            f"behind_tip must be three distances in cm, such as {DEFAULT_TIP_DISTANCES_CM}, "
            f"got {behind_tip!r}."
        )
    return [validate_number_in_range("behind_tip", value, 0, max_distance_cm, "cm") for value in behind_tip]


def _interpolate_by_arc_length(polylines: "Tensor", length_fractions: "Tensor") -> "Tensor":
    """Return the points (T, S, 2) at `length_fractions` (S,) of the arc length of `polylines` (T, P, 2)."""
    segments = polylines.diff(dim=1)
    segment_lengths = segments.norm(dim=-1)[:, None].clamp(min=1e-9)
    segment_starts = segment_lengths.cumsum(dim=-1) - segment_lengths
    arc_lengths = length_fractions.to(polylines)[:, None] * segment_lengths.sum(dim=-1, keepdim=True)
    return polylines[:, :1] + ((arc_lengths - segment_starts) / segment_lengths).clamp(0, 1) @ segments
