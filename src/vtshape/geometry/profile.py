"""The cross-section profile: the airway measured on every grid line from the glottis to the lips."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.geometry import grid, walls
from vtshape.geometry.area_law import DEFAULT_AREA_LAW, convert_widths_to_areas
from vtshape.geometry.parts import PlanarContours, to_frames_first, to_frames_last
from vtshape.geometry.spans import GridWall, compute_spans
from vtshape.geometry.tract_scale import UNIT_SCALE, TractScale

LIP_END_MARGIN_CM = 0.15  # the tract ends this far behind the front of the less protruded lip
SIDE_PASSAGE_START_CM = -3.0  # axial position from which the tongue has a side passage in /l/
_FIRST_ORAL_VERTEX_INDEX = 52  # the middle of the tongue on the inner wall
# Both walls are extended below the glottis, so that they cross every line when the vocal folds are tilted.
_SUBGLOTTAL_EXTENSION_CM = 1.5
_MAX_LINE_COUNT = 200
_SLOPE_SMOOTHING_RADIUS_CM = 1.0
_MAX_SLOPE = 1.5


@dataclass(frozen=True)
class Profile:
    """The airway in T frames, as one cell around each of K grid lines.

    Positions are on the reference anatomy. Gaps, areas and lengths have the speaker's dimensions.

    Attributes:
        axial_positions: Axial position of each line in cm, shape (K,).
        glottis_position: Axial position of the glottis in cm, shape (T, 1).
        lip_end_position: Axial position of the end of the tract in cm, shape (T, 1).
        gaps: Width normal to the airway in cm, negative where the walls cross, shape (T, K).
        areas: Cross-sectional area in cm², side passage included, shape (T, K).
        lengths: Length along the centre line in cm, 0 for a cell outside the tract, shape (T, K).
        radial_positions: Radial position of the centre line in cm, shape (T, K).
        slopes: Tangent of the angle between the centre line and the axial direction, shape (T, K).
        articulators: `walls.Articulator` codes, int8, shape (T, K).
        side_passage: The `side_passage` argument of `measure`.
        scale: The `scale` argument of `measure`.
        area_law: The `area_law` argument of `measure`.
    """

    axial_positions: Tensor
    glottis_position: Tensor
    lip_end_position: Tensor
    gaps: Tensor
    areas: Tensor
    lengths: Tensor
    radial_positions: Tensor
    slopes: Tensor
    articulators: Tensor
    side_passage: Tensor | None
    scale: TractScale
    area_law: NDArray[np.float64]

    def compute_distance_from_glottis(self, axial_position: Tensor | float) -> Tensor:
        """Convert an axial position to a distance along the centre line.

        Args:
            axial_position: Axial position in cm: a number, or one per frame with shape (T,).

        Returns:
            Distance from the glottis in cm, at most the tract length, shape (T,).
        """
        fractions = (axial_position - self.axial_positions[:, None]) / grid.LINE_SPACING_CM + 0.5
        return (to_frames_last(self.lengths) * fractions.clamp(0, 1)).sum(dim=0)


def measure(
    shapes: PlanarContours,
    side_passage: Tensor | None = None,
    *,
    scale: TractScale = UNIT_SCALE,
    area_law: NDArray[np.float64] = DEFAULT_AREA_LAW,
) -> Profile:
    """Measure the cross-section profile. The result is differentiable in the contours and the scale.

    Args:
        shapes: The ten planar contours on the reference anatomy, float32 or float64.
        side_passage: Area beside the tongue tip in cm², shape (T,). Without it, /l/ is a closure.
        scale: The speaker's dimensions.
        area_law: Rows of (axial position in cm, alpha, beta), shape (R, 3).

    Returns:
        The profile, with one cell every 2 mm.

    Example:
        >>> from vtshape.geometry.parts import PARTS, reference, to_shapes
        >>> contours = torch.tensor(np.stack([reference()[part] for part in PARTS]))[None]
        >>> round(float(measure(to_shapes(PARTS, contours)).lengths.sum()))
        15
    """
    inner_axial, inner_radial = _convert_wall(walls.build_inner_wall(shapes))
    outer_axial, outer_radial = _convert_wall(walls.build_outer_wall(shapes))
    glottis_position = (inner_axial[0] + outer_axial[0]) / 2
    lip_end_position = compute_lip_end_position(shapes)
    first_line = math.floor(float(glottis_position.detach().min()) / grid.LINE_SPACING_CM) - 1
    last_line = math.ceil(float(lip_end_position.detach().max()) / grid.LINE_SPACING_CM) + 1
    line_count = min(last_line + 1 - first_line, _MAX_LINE_COUNT)
    axial_positions = torch.arange(first_line, first_line + line_count).to(inner_axial) * grid.LINE_SPACING_CM
    spans, radial_positions, articulators = compute_spans(
        GridWall(_convert_to_line_positions(inner_axial, first_line), inner_radial),
        GridWall(_convert_to_line_positions(outer_axial, first_line), outer_radial),
        line_count,
    )

    lines = axial_positions[:, None]
    cell_starts = torch.maximum(lines - grid.LINE_SPACING_CM / 2, glottis_position)
    axial_lengths = (torch.minimum(lines + grid.LINE_SPACING_CM / 2, lip_end_position) - cell_starts).relu_()
    is_in_bend = ((lines > grid.BEND_START_CM) & (lines < grid.BEND_END_CM)).to(lines)
    arc_length_factors = torch.addcmul(
        1 - is_in_bend, radial_positions.clamp(min=0.5), is_in_bend / grid.BEND_RADIUS_CM
    )
    slopes = _estimate_slopes(radial_positions, spans, arc_length_factors, axial_lengths)
    cosines = (slopes * slopes).add_(1).rsqrt_()

    gaps = (spans * cosines).mul_(scale.size)
    lengths = (axial_lengths * arc_length_factors / cosines).mul_(scale.size)
    areas = convert_widths_to_areas(gaps.clamp(min=0), axial_positions, lip_end_position, area_law)
    if side_passage is not None:
        areas = torch.addcmul(areas, compute_side_passage_mask(lines, articulators), side_passage)
    if scale.warp is not None:
        centre_line = grid.compute_centre_line(lines, radial_positions, slopes)
        length_factors, width_factors, breadth_factors = scale.warp.compute_scale_factors(*centre_line)
        lengths, gaps = lengths * length_factors, gaps * width_factors
        areas = areas * width_factors * breadth_factors
    return Profile(
        axial_positions,
        glottis_position[:, None],
        lip_end_position[:, None],
        gaps=to_frames_first(gaps),
        areas=to_frames_first(areas),
        lengths=to_frames_first(lengths),
        radial_positions=to_frames_first(radial_positions),
        slopes=to_frames_first(slopes),
        articulators=to_frames_first(articulators),
        side_passage=side_passage,
        scale=scale,
        area_law=area_law,
    )


def compute_lip_end_position(planar_contours: PlanarContours) -> Tensor:
    """Return the axial position of the end of the tract.

    Args:
        planar_contours: Contours on the reference anatomy, with lower_lip and upper_lip.

    Returns:
        Distance in front of the upper incisor's tip in cm, shape (T,).
    """
    front_x = [planar_contours[lip][0].amin(dim=1) for lip in ("lower_lip", "upper_lip")]
    return -torch.maximum(*front_x) - LIP_END_MARGIN_CM


def compute_side_passage_mask(axial_positions: Tensor, articulators: Tensor) -> Tensor:
    """Mark the cells or sections at the tongue tip and blade, which include the side passage.

    Args:
        axial_positions: Axial positions in cm, of a shape that broadcasts with `articulators`.
        articulators: `walls.Articulator` codes, shape (...).

    Returns:
        1 or 0, with the element type of `axial_positions`, shape (...).
    """
    # TONGUE is the lowest code. Arithmetic is several times faster than comparison on a CPU.
    is_tongue = (walls.Articulator.TONGUE + 1 - articulators.to(axial_positions)).clamp_(min=0)
    return is_tongue.mul_((axial_positions.detach() - SIDE_PASSAGE_START_CM).sign_().clamp_(min=0))


def _convert_wall(wall: Tensor) -> tuple[Tensor, Tensor]:
    """Return the axial and radial positions of the vertices in cm, frames-last."""
    axial_positions, radial_positions = grid.convert_to_grid_coordinates(wall, _FIRST_ORAL_VERTEX_INDEX)
    return to_frames_last(axial_positions), to_frames_last(radial_positions)


def _convert_to_line_positions(axial_positions: Tensor, first_line: int) -> Tensor:
    """Return fractional line indices, with the first vertex moved below the glottis."""
    line_positions = (axial_positions / grid.LINE_SPACING_CM).sub_(first_line)
    line_positions[0] -= _SUBGLOTTAL_EXTENSION_CM / grid.LINE_SPACING_CM
    return line_positions


def _estimate_slopes(
    radial_positions: Tensor, spans: Tensor, arc_length_factors: Tensor, axial_lengths: Tensor
) -> Tensor:
    """Return the smoothed slope of the centre line. All tensors have shape (K, T).

    The midpoint of the span is discontinuous at the uvula, the epiglottis and the tongue tip, but the flow
    direction is not. Narrow parts of the airway determine that direction, so they get the most weight.
    """
    raw_slopes = (radial_positions.diff(dim=0) / arc_length_factors[1:]).div_(grid.LINE_SPACING_CM)
    padded_spans = torch.maximum(spans[1:], spans[:-1]).clamp(min=0) + 0.3
    weights = torch.minimum(axial_lengths[1:], axial_lengths[:-1]) / (padded_spans * padded_spans)
    kernel = _create_smoothing_kernel(len(spans), spans.dtype, spans.device)
    weighted_slopes = weights * raw_slopes.clamp(-_MAX_SLOPE, _MAX_SLOPE)
    return (kernel @ weighted_slopes) / (kernel @ weights).add_(1e-9)


@lru_cache(maxsize=64)
def _create_smoothing_kernel(line_count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return the raised-cosine weights from the K - 1 intervals between lines to the K lines, (K, K - 1)."""
    line_offsets = np.arange(line_count)[:, None] - (np.arange(line_count - 1) + 0.5)
    distances = line_offsets * (grid.LINE_SPACING_CM / _SLOPE_SMOOTHING_RADIUS_CM)
    weights = np.where(abs(distances) < 1, 1 + np.cos(np.pi * distances), 0)
    with torch.inference_mode(False):
        return torch.tensor(weights, dtype=dtype, device=device)
