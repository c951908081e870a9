"""Tangents, normals and signed distances of polylines, batched over frames."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from vtshape.geometry.parts import concatenate_curves, to_frames_first, to_frames_last
from vtshape.geometry.row_indexing import compute_flat_indices, create_constant, gather_rows

# Added to squared lengths, so that the gradient of a square root or a quotient is finite at length 0.
_SQUARED_LENGTH_EPSILON = 1e-12
# Point-vertex pairs evaluated at once. Their scores then fit in the level 2 cache.
_MAX_PAIR_COUNT = 160_000


class Projection(NamedTuple):
    """The projection of N points onto a wall, in each of T frames.

    Attributes:
        distances: Signed distances in cm, negative inside the tissue, shape (T, N).
        offsets: Vectors from the nearest location on the wall to the points in cm, shape (2, T, N).
        vertex_positions: That location as a fractional vertex index, shape (T, N).
    """

    distances: Tensor
    offsets: Tensor
    vertex_positions: Tensor


def compute_dot_product(first: Tensor, second: Tensor) -> Tensor:
    """Return the dot products of two sets of vectors.

    Args:
        first: Vectors, shape (2, ...).
        second: Vectors, shape (2, ...).

    Returns:
        Products, shape (...).
    """
    first_x, first_y = first.unbind()
    second_x, second_y = (first_x, first_y) if second is first else second.unbind()
    return (first_x * second_x).addcmul_(first_y, second_y)


def compute_cross_product(first: Tensor, second: Tensor) -> Tensor:
    """Return the cross products of two sets of vectors: positive if `second` is to the left of `first`.

    Args:
        first: Vectors, shape (2, ...).
        second: Vectors, shape (2, ...).

    Returns:
        Products, shape (...).
    """
    (first_x, first_y), (second_x, second_y) = first.unbind(), second.unbind()
    return (first_x * second_y).addcmul_(first_y, second_x, value=-1)


def compute_norm(vectors: Tensor) -> Tensor:
    """Return the lengths of vectors, with a finite gradient at length 0.

    Args:
        vectors: Vectors, shape (2, ...).

    Returns:
        Lengths, shape (...).
    """
    return compute_dot_product(vectors, vectors).add_(_SQUARED_LENGTH_EPSILON).sqrt_()


def normalize_vectors(vectors: Tensor) -> Tensor:
    """Scale vectors to unit length. A zero vector stays zero.

    Args:
        vectors: Vectors, shape (2, ...).

    Returns:
        Unit vectors, shape (2, ...).
    """
    return vectors * compute_dot_product(vectors, vectors).add_(_SQUARED_LENGTH_EPSILON).rsqrt_()


def rotate_left(vectors: Tensor) -> Tensor:
    """Rotate vectors by 90 degrees anticlockwise.

    Args:
        vectors: Vectors, shape (2, ...).

    Returns:
        Rotated vectors, shape (2, ...).
    """
    x, y = vectors.unbind()
    return torch.stack([-y, x])


def compute_bisector(segment_pairs: Tensor) -> Tensor:
    """Return the direction halfway between those of two segments, of which one may have length 0.

    Args:
        segment_pairs: The segment before and the segment after each vertex, shape (2, 2, ...). The first
            axis is the coordinate.

    Returns:
        Directions, not normalized, shape (2, ...).
    """
    return torch.add(*normalize_vectors(segment_pairs).unbind(1))


def compute_tangents(curve: Tensor) -> Tensor:
    """Return the unit tangent at each vertex, which bisects the directions of its two segments.

    Args:
        curve: Vertices, shape (2, T, P).

    Returns:
        Unit vectors, shape (2, T, P).
    """
    segments = torch.nn.functional.pad(curve.diff(dim=-1), (1, 1))
    return normalize_vectors(compute_bisector(torch.stack([segments[..., :-1], segments[..., 1:]], dim=1)))


def compute_signed_distance(points: Tensor, wall: Tensor) -> tuple[Tensor, Tensor]:
    """Return the signed distance from each point to a wall, and the nearest location on the wall.

    Args:
        points: Query points in cm, shape (2, T, N).
        wall: A polyline as `project_onto_wall` requires it, shape (2, T, P).

    Returns:
        Distances in cm, negative inside the tissue, shape (T, N), and locations in cm, shape (2, T, N).

    Example:
        >>> wall = torch.tensor([[[0.0, 1.0, 2.0]], [[0.0, 0.0, 0.0]]])
        >>> compute_signed_distance(torch.tensor([[[0.5, 1.5]], [[2.0, -1.0]]]), wall)[0]
        tensor([[ 2., -1.]])
    """
    projection = project_onto_wall(points, wall)
    return projection.distances, points - projection.offsets


def project_onto_wall(points: Tensor, wall: Tensor) -> Projection:
    """Project each point onto one of the two segments at its nearest wall vertex.

    Args:
        points: Query points in cm, shape (2, T, N).
        wall: Polyline vertices in cm, shape (2, T, P). The air is on the left of the direction of travel,
            and beyond both endpoints. The vertex spacing must be less than the thickness of the tissue.

    Returns:
        The signed distances, offsets and positions along the wall.
    """
    # One table holds the wall and the points. Each endpoint is repeated, to be its own neighbour.
    table = to_frames_last(concatenate_curves([wall[..., :1], wall, wall[..., -1:], points]))
    _, row_count, frame_count = table.shape
    vertex_count = wall.shape[-1]
    vertex_indices = _find_nearest_vertices(table.detach(), vertex_count)
    # The previous, nearest and next vertex of each point, in both coordinates.
    row_offsets = create_constant(
        (0, 1, 2, row_count, row_count + 1, row_count + 2), torch.int32, wall.device
    )
    flat_indices = compute_flat_indices(vertex_indices).add(row_offsets.view(2, 3, 1, 1), alpha=frame_count)
    neighbours = gather_rows(table, flat_indices)
    previous, nearest, following = neighbours.unbind(1)

    offsets = table[:, vertex_count + 2 :] - nearest
    tangents = compute_bisector(neighbours.detach().diff(dim=1))
    directions = compute_dot_product(offsets.detach(), tangents).sign_()
    segments = torch.lerp(previous, following, directions.relu()).sub_(nearest)
    squared_lengths = compute_dot_product(segments, segments)
    fractions = compute_dot_product(offsets, segments) / squared_lengths.clamp(min=_SQUARED_LENGTH_EPSILON)
    fractions = fractions.clamp(0, 1)
    offsets = torch.addcmul(offsets, fractions, segments, value=-1)
    # 1 or 0, as floats: boolean operations are several times slower on a CPU. Beyond an endpoint the
    # segment has length 0, which makes the point count as outside.
    is_inside = (
        compute_cross_product(offsets.detach(), tangents).mul_(squared_lengths.detach()).sign_().relu_()
    )
    distances = compute_norm(offsets)
    return Projection(
        to_frames_first(torch.addcmul(distances, distances, is_inside, value=-2)),
        to_frames_first(offsets),
        to_frames_first(torch.addcmul(vertex_indices.to(fractions), fractions, directions)),
    )


def _find_nearest_vertices(table: Tensor, vertex_count: int) -> Tensor:
    """Return the index of the nearest wall vertex for each of N points, int32, shape (N, T).

    `table` (2, `vertex_count` + 2 + N, T) holds the vertices, with repeated endpoints, and then the points.

    The score of vertex w for point p is |w|² - 2 w·p, in fixed point, with the vertex index in its low
    bits. Two multiply-adds and `amin` then replace a distance matrix and the much slower `argmin`. The
    fixed-point step is about 0.03 mm, and affects only the choice between nearly equidistant vertices.
    """
    index_range = 1 << (vertex_count - 1).bit_length()
    coordinates = table - table[:, 1 + vertex_count // 2, None]
    extents = coordinates.abs().amax(dim=(0, 1)).clamp_(min=1e-6)
    max_coordinate = math.isqrt(2**31 // (6 * index_range)) - 1  # |score| <= 6 * max_coordinate²
    coordinates = coordinates.mul_(max_coordinate / extents).round_().int()
    vertices, points = coordinates[:, 1 : vertex_count + 1, None], coordinates[:, vertex_count + 2 :]

    indices = create_constant(range(vertex_count), torch.int32, table.device).view(-1, 1, 1)
    constant_terms = indices.add(compute_dot_product(vertices, vertices), alpha=index_range)
    x_weights, y_weights = (vertices * (-2 * index_range)).unbind()
    chunk_size = max(1, _MAX_PAIR_COUNT // constant_terms.numel())
    min_scores = [
        torch.addcmul(constant_terms, x_weights, x).addcmul_(y_weights, y).amin(dim=0)
        for x, y in map(Tensor.unbind, points.split(chunk_size, dim=1))
    ]
    return torch.cat(min_scores).bitwise_and_(index_range - 1)
