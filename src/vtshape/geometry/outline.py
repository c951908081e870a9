"""The midsagittal outline of the airway, as shapely geometries."""

import numpy as np
import shapely
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.geometry import velum
from vtshape.geometry.curves import project_onto_wall
from vtshape.geometry.parts import POINT_COUNT, PlanarContours, to_interleaved
from vtshape.geometry.profile import compute_lip_end_position

_MIN_POLYGON_AREA_CM2 = 0.003  # smaller polygons are rounding errors between tissues in contact
_POINT_INDICES = np.arange(POINT_COUNT)

_Curves = NDArray[np.float64]  # interleaved, (T, P, 2)


@torch.no_grad()
def compute_outlines(planar_contours: PlanarContours) -> NDArray[np.object_]:
    """Compute the region of air between the glottis, the nasal port and the lip end.

    The region includes side cavities such as the vallecula. Walls that cross form a closure.

    Args:
        planar_contours: The ten contours on the reference anatomy.

    Returns:
        One valid geometry per frame in cm, shape (T,): a `shapely.Polygon`, or a `shapely.MultiPolygon`
        if a closure divides the airway.
    """
    # A buffer of width 0 keeps the regions of positive winding number. The boundary runs anticlockwise
    # around air, and clockwise where the walls cross.
    regions = shapely.buffer(shapely.polygons(_build_boundaries(planar_contours)), 0)
    polygons, frame_indices = shapely.get_parts(regions, return_index=True)
    exceeds_min_area = shapely.area(polygons) > _MIN_POLYGON_AREA_CM2
    outlines = np.full(len(regions), shapely.MultiPolygon(), dtype=object)
    if exceeds_min_area.any():
        shapely.multipolygons(
            polygons[exceeds_min_area], indices=frame_indices[exceeds_min_area], out=outlines
        )
    return np.where(shapely.get_num_geometries(outlines) == 1, shapely.get_geometry(outlines, 0), outlines)


def _build_boundaries(planar_contours: PlanarContours) -> _Curves:
    """Return the outer wall from the glottis to the lips, followed by the inner wall in reverse.

    Points that are not on the boundary repeat a neighbour, so that all frames have the same point count.
    """
    curves = {part: _convert_to_numpy(contour) for part, contour in planar_contours.items()}
    oral_surface, nasal_surface = velum.compute_velum_surfaces(planar_contours["soft_palate"])
    projection = project_onto_wall(nasal_surface[..., velum.PORT_SEARCH_POINTS], planar_contours["pharynx"])
    port_indices = projection.distances.argmin(dim=1, keepdim=True)
    pharynx_ends = projection.vertex_positions.gather(1, port_indices).cpu().numpy()
    velum_ends = _POINT_INDICES[velum.PORT_SEARCH_POINTS][port_indices.cpu().numpy()]
    lip_end_x = -compute_lip_end_position(planar_contours).double().cpu().numpy()[:, None]

    outer_wall = [
        curves["vocal_folds"][:, :1],
        curves["arytenoid"],
        _truncate_curves(curves["pharynx"], pharynx_ends),
        _truncate_curves(_convert_to_numpy(nasal_surface), velum_ends)[:, ::-1],
        _convert_to_numpy(oral_surface),
        curves["hard_palate"],
        _truncate_lips(curves["upper_lip"], lip_end_x),
    ]
    inner_wall = [
        curves["vocal_folds"][:, -1:],
        curves["epiglottis"],
        curves["tongue"],
        curves["lower_incisor"],
        _truncate_lips(curves["lower_lip"], lip_end_x),
    ]
    boundaries = np.concatenate([*outer_wall, *(curve[:, ::-1] for curve in reversed(inner_wall))], axis=1)
    np.maximum(boundaries[..., 0], lip_end_x, out=boundaries[..., 0])
    return boundaries


def _convert_to_numpy(curve: Tensor) -> _Curves:
    return to_interleaved(curve).cpu().numpy().astype(np.float64)


def _truncate_curves(curves: _Curves, end_positions: NDArray[np.number]) -> _Curves:
    """Replace the points beyond the fractional indices `end_positions` (T, 1) by the point at that index."""
    previous_indices = np.clip(end_positions.astype(np.intp), 0, POINT_COUNT - 2)
    frames = np.arange(len(curves))[:, None]
    previous_points, next_points = curves[frames, previous_indices], curves[frames, previous_indices + 1]
    end_points = previous_points + (end_positions - previous_indices)[..., None] * (
        next_points - previous_points
    )
    return np.where((end_positions > _POINT_INDICES)[..., None], curves, end_points)


def _truncate_lips(lips: _Curves, lip_end_x: NDArray[np.float64]) -> _Curves:
    """Truncate each lip contour where it first reaches `lip_end_x` (T, 1), and set that x exactly."""
    distances = lips[..., 0] - lip_end_x
    next_indices = (distances < 0).argmax(axis=1, keepdims=True).clip(min=1)
    previous, following = (np.take_along_axis(distances, next_indices + shift, axis=1) for shift in (-1, 0))
    end_positions = next_indices - 1 + previous.clip(min=0) / (abs(previous - following) + 1e-12)
    lips = _truncate_curves(lips, end_positions)
    lips[..., 0] = np.where(end_positions > _POINT_INDICES, lips[..., 0], lip_end_x)
    return lips
