"""The distance between the inner and the outer wall along each grid line.

All tensors are frames-last. A line position is an axial position in units of the line spacing, counted
from the first grid line.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from vtshape.geometry.row_indexing import (
    compute_flat_indices,
    create_constant,
    gather_rows,
    interpolate_rows,
    scatter_rows,
)
from vtshape.geometry.walls import INNER_WALL_ARTICULATORS, Articulator

# The magnitude of the radial position that is assigned to a wall on a line that it does not cross.
NO_CROSSING_RADIUS_CM = 10.0
_EXCLUSION_PENALTY_CM = 1000.0  # keeps a candidate from being selected by a minimum or a maximum

# An articulator code is stored in the two low mantissa bits of a radial position or a span. A minimum or
# maximum then yields the code together with the value, which changes by at most 3 units in the last place.
_LABEL_MASK = 0b11
_INNER_WALL_LABELS = tuple(articulator & _LABEL_MASK for articulator in INNER_WALL_ARTICULATORS)
_INTEGER_TYPES = {torch.float32: torch.int32, torch.float64: torch.int64}


class GridWall(NamedTuple):
    """The P vertices of a wall in grid coordinates.

    Attributes:
        line_positions: Fractional line indices, shape (P, T).
        radial_positions: Radial positions in cm, shape (P, T).
    """

    line_positions: Tensor
    radial_positions: Tensor


def compute_spans(
    inner_wall: GridWall, outer_wall: GridWall, line_count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Measure the airway on each grid line.

    The span extends from the outermost crossing of the inner wall to the innermost crossing of the outer
    wall. Folds such as the vallecula are thereby excluded. A vertex that is closer to the opposite wall
    than the spans on both adjacent lines reduces the span on the nearer line.

    Args:
        inner_wall: The vertices of `walls.build_inner_wall`.
        outer_wall: The vertices of `walls.build_outer_wall`.
        line_count: The number of grid lines, K.

    Returns:
        The spans in cm, negative where the walls cross; the radial positions of their midpoints in cm; and
        the int8 `Articulator` codes. Each has shape (K, T).
    """
    integer_type = _INTEGER_TYPES[inner_wall.radial_positions.dtype]
    labels = create_constant(_INNER_WALL_LABELS, integer_type, inner_wall.radial_positions.device)[:, None]
    # With its radial positions negated, the outer wall is processed in the same way as the inner wall.
    outer_wall = GridWall(outer_wall.line_positions, -outer_wall.radial_positions)
    inner_envelope = compute_envelope(inner_wall, line_count, labels)
    outer_envelope = compute_envelope(outer_wall, line_count)

    # Overlaps are negated spans, so the narrowest span is the maximum overlap.
    overlaps = _store_labels(inner_envelope + outer_envelope, _read_labels(inner_envelope))
    overlaps = _include_vertex_overlaps(overlaps, inner_wall, outer_envelope, labels)
    articulators = (_read_labels(overlaps) - 1).bitwise_and_(_LABEL_MASK).add_(Articulator.TONGUE)
    overlaps = _include_vertex_overlaps(overlaps, outer_wall, inner_envelope)
    spans = (-overlaps).clamp(max=NO_CROSSING_RADIUS_CM / 2)
    return spans, (inner_envelope - outer_envelope).mul_(0.5), articulators.to(torch.int8)


def compute_envelope(wall: GridWall, line_count: int, labels: Tensor | None = None) -> Tensor:
    """Return the maximum radial position at which a wall crosses each grid line.

    Args:
        wall: The vertices of the wall, which may fold back or intersect itself.
        line_count: The number of grid lines, K.
        labels: Integers from 0 to 3 to store in the low bits of the result, one per vertex, shape (P, 1).

    Returns:
        Radial positions in cm, or -`NO_CROSSING_RADIUS_CM` on a line without a crossing, shape (K, T).
    """
    line_positions, radial_positions = wall
    with torch.no_grad():
        previous_lines = line_positions.floor().clamp_(-1, line_count - 1)
        crossing_counts = previous_lines.diff(dim=0).abs_()
        last_lines = torch.maximum(previous_lines[:-1], previous_lines[1:]).clamp_(min=0)
        # Each segment gets as many rows as its maximum crossing count over the frames. In a frame with
        # fewer crossings, the additional rows repeat the last one.
        row_counts = crossing_counts.amax(dim=1).long()
        segments = torch.repeat_interleave(row_counts)
        first_rows = row_counts.cumsum(dim=0) - row_counts
        row_offsets = torch.arange(len(segments), device=segments.device) - first_rows[segments]
        max_offsets = crossing_counts.sub_(1)
        is_uncrossed = max_offsets.clamp(max=0)  # -1 or 0
        offsets = max_offsets.sub_(is_uncrossed).index_select(0, segments)
        offsets = torch.minimum(offsets, row_offsets.to(offsets)[:, None], out=offsets)
        flat_indices = compute_flat_indices(last_lines.index_select(0, segments).sub_(offsets))

    # The penalty also keeps the denominator away from 0 for a segment that is parallel to the lines.
    denominators = line_positions.diff(dim=0).add_(is_uncrossed, alpha=_EXCLUSION_PENALTY_CM)
    slopes = radial_positions.diff(dim=0) / denominators
    last_crossings = torch.addcmul(radial_positions[:-1], slopes, last_lines - line_positions[:-1])
    last_crossings.add_(is_uncrossed, alpha=_EXCLUSION_PENALTY_CM)
    crossings = last_crossings.index_select(0, segments)
    crossings.addcmul_(slopes.index_select(0, segments), offsets, value=-1)
    if labels is not None:
        _store_labels(crossings, labels[segments])
    envelope = crossings.new_full((line_count, crossings.shape[1]), -NO_CROSSING_RADIUS_CM)
    return scatter_rows(envelope, flat_indices, crossings, "amax")


def _include_vertex_overlaps(
    overlaps: Tensor, wall: GridWall, opposite_envelope: Tensor, labels: Tensor | None = None
) -> Tensor:
    """Assign to its nearer line each vertex overlap that exceeds the overlaps on both adjacent lines."""
    line_positions = wall.line_positions.clamp(0, len(overlaps) - 1.001)
    previous_lines = compute_flat_indices(line_positions)
    vertex_overlaps = interpolate_rows(opposite_envelope, previous_lines, line_positions.frac())
    vertex_overlaps += wall.radial_positions
    with torch.no_grad():
        thresholds = gather_rows(torch.maximum(overlaps[:-1], overlaps[1:]), previous_lines)
        is_excluded = torch.le(vertex_overlaps, thresholds, out=thresholds)  # 1 or 0
    vertex_overlaps.sub_(is_excluded, alpha=_EXCLUSION_PENALTY_CM)
    if labels is not None:
        _store_labels(vertex_overlaps, labels)
    return scatter_rows(overlaps, compute_flat_indices(line_positions + 0.5), vertex_overlaps, "amax")


def _store_labels(values: Tensor, labels: Tensor) -> Tensor:
    """Write `labels` to the low bits of `values` in place. The gradient of `values` is unchanged."""
    values.detach().view(labels.dtype).bitwise_and_(~_LABEL_MASK).bitwise_or_(labels)
    return values


def _read_labels(values: Tensor) -> Tensor:
    return values.detach().view(_INTEGER_TYPES[values.dtype]) & _LABEL_MASK
