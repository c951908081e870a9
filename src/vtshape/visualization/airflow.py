"""Schematic airflow and voicing marks for the head. They follow the geometry and are not a simulation."""

from dataclasses import replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.geometry.sections import AreaFunction
from vtshape.visualization import palette
from vtshape.visualization.drawing import (
    ComplexPoints,
    Drawing,
    Shape,
    compute_spline_basis,
    concatenate_curves,
)
from vtshape.visualization.head import Curves, map_to_speaker

Values = NDArray[np.floating]

MAX_CLOSURE_AREA_CM2 = 0.005
MIN_OPEN_PORT_AREA_CM2 = 0.05

# Lengths are in cm on the reference anatomy.
_MAX_ARROW_HALF_WIDTH_CM = 0.085
_MIN_ARROW_HALF_WIDTH_CM = 0.025
_ARROWHEAD_LENGTH_CM = 0.55
_ARROWHEAD_HALF_WIDTH_CM = 0.27
_FULL_WIDTH_PORT_AREA_CM2 = 0.5
_NASAL_BRANCH_SECTION_FRACTION = 0.27  # of the tract length, from the glottis
_PORT_VELUM_INDICES = [48, 38, 28]  # on the nasal surface, from the uvula upwards
_NASAL_PATH_KNOTS = np.array([5.4 + 3.7j, 3.4 + 4.35j, 1.0 + 4.3j, -0.7 + 3.7j, -1.45 + 2.7j, -1.7 + 2.15j])
_VOICING_ARC_RADII_CM = (0.95, 1.25, 1.55)
_VOICING_ARC_HALF_WIDTH_CM = 0.055


class AirPath(IntEnum):
    """The route of the air in one frame. The lowercase name is part of a label key."""

    NONE = 0
    BLOCKED = 1
    ORAL = 2
    NASAL = 3
    ORAL_AND_NASAL = 4
    LATERAL = 5


def classify_air_paths(
    area_function: AreaFunction,
    port_areas: Values,
    is_lateral: NDArray[np.bool_],
    has_flow: NDArray[np.bool_],
) -> NDArray[np.int64]:
    """Determine the route of the air from the geometry of each frame.

    Args:
        area_function: T frames.
        port_areas: Area of the nasal port in cm², shape (T,).
        is_lateral: Whether the side passage of /l/ is open, shape (T,).
        has_flow: Whether there is lung pressure, shape (T,).

    Returns:
        `AirPath` values, shape (T,).
    """
    is_oral = _find_reachable_sections(area_function)[:, -1]
    is_nasal = _find_nasal_frames(area_function, port_areas)
    conditions = {
        AirPath.NONE: ~has_flow,
        AirPath.ORAL_AND_NASAL: is_oral & is_nasal,
        AirPath.NASAL: is_nasal,
        AirPath.LATERAL: is_oral & is_lateral,
        AirPath.ORAL: is_oral,
    }
    return np.select(list(conditions.values()), list(conditions), AirPath.BLOCKED)


def add_schematic_marks(
    head: Drawing,
    curves: Curves,
    anatomy: AnatomyMap,
    area_function: AreaFunction,
    port_areas: Values,
    flow: Values,
    voicing: Values,
) -> Drawing:
    """Add the oral and nasal airflow arrows and the voicing marks to a head.

    A mark that does not apply to a frame has zero width there.

    Args:
        head: T frames.
        curves: The curves from which `head` was built.
        anatomy: The speaker's anatomy.
        area_function: The area function of the same frames.
        port_areas: Area of the nasal port in cm², shape (T,).
        flow: Relative width of the arrows, 0 to 1, shape (T,).
        voicing: Relative width of the voicing marks, 0 to 1, shape (T,).

    Returns:
        A new drawing with the additional shapes, which have `is_schematic` set.
    """
    size = anatomy.oral_size
    center_line = area_function.centres @ np.array([1, 1j])
    center_line[:, 1:-1] = (center_line[:, :-2] + 2 * center_line[:, 1:-1] + center_line[:, 2:]) / 4
    glottis = curves["vocal_folds"].mean(axis=1, keepdims=True)
    trachea = map_to_speaker(anatomy, glottis + np.array([0.3 - 1.7j, 0.1 - 0.8j]))
    lip_exit = center_line[:, -1:] + np.diff(map_to_speaker(anatomy, np.array([[0j, -1.0]]))) * (0.35, 1.0)

    half_widths = (area_function.widths / (3 * size)).clip(_MIN_ARROW_HALF_WIDTH_CM, _MAX_ARROW_HALF_WIDTH_CM)
    is_reachable = _find_reachable_sections(area_function)
    half_widths = np.pad(half_widths * is_reachable, ((0, 0), (2, 2)), "edge")
    oral_path = np.hstack([trachea, center_line, lip_exit])
    oral_arrow = _build_arrow(
        oral_path, size * flow[:, None] * half_widths, size * flow * is_reachable[:, -1]
    )

    nasal_path = _compute_nasal_path(curves, anatomy, center_line)
    port_opening = np.sqrt((port_areas / _FULL_WIDTH_PORT_AREA_CM2).clip(0, 1))
    nasal_scale = size * flow * port_opening * _find_nasal_frames(area_function, port_areas)
    nasal_arrow = _build_arrow(nasal_path, nasal_scale[:, None] * _MAX_ARROW_HALF_WIDTH_CM, nasal_scale)

    marks = {"oral_airflow": oral_arrow, "nasal_airflow": nasal_arrow}
    marks |= _build_voicing_arcs(anatomy, glottis, voicing)
    points, curve_indices = concatenate_curves(marks)
    shapes = [
        Shape(name, indices + head.points.shape[1], _get_mark_color(name), is_schematic=True)
        for name, indices in curve_indices.items()
    ]
    return replace(head, points=np.concatenate([head.points, points], axis=1), shapes=head.shapes + shapes)


def _get_mark_color(name: str) -> str:
    return palette.AIRFLOW if name.endswith("airflow") else palette.VOICING


def _find_reachable_sections(area_function: AreaFunction) -> NDArray[np.bool_]:
    """Return (T, N) flags: no closure lies between the glottis and the end of the section."""
    return np.logical_and.accumulate(area_function.areas > MAX_CLOSURE_AREA_CM2, axis=1)


def _find_nasal_frames(area_function: AreaFunction, port_areas: Values) -> NDArray[np.bool_]:
    """Return (T,) flags: the nasal port is open, and so is the pharynx below it."""
    is_reachable = _find_reachable_sections(area_function)
    branch_index = int(_NASAL_BRANCH_SECTION_FRACTION * is_reachable.shape[1])
    return is_reachable[:, branch_index] & (port_areas >= MIN_OPEN_PORT_AREA_CM2)


def _compute_nasal_path(curves: Curves, anatomy: AnatomyMap, center_line: ComplexPoints) -> ComplexPoints:
    """Return a (T, P) path from the pharynx, through the middle of the port, to the nostril."""
    velum_points = curves["velum"][:, _PORT_VELUM_INDICES]
    nearest_indices = np.abs(velum_points[..., None] - curves["pharynx"][:, None]).argmin(axis=-1)
    port_points = (velum_points + np.take_along_axis(curves["pharynx"], nearest_indices, axis=1)) / 2
    fixed_knots = np.broadcast_to(_NASAL_PATH_KNOTS, (len(port_points), len(_NASAL_PATH_KNOTS)))
    branch_index = int(_NASAL_BRANCH_SECTION_FRACTION * center_line.shape[1])
    upper_knots = map_to_speaker(anatomy, np.hstack([port_points, fixed_knots]))
    knots = np.hstack([center_line[:, [branch_index - 2, branch_index]], upper_knots])
    return knots @ compute_spline_basis(knots.shape[1])


def _build_arrow(path: ComplexPoints, half_widths: Values, head_scale: Values) -> ComplexPoints:
    """Return the polygon of an arrow along `path` (T, P). `head_scale` (T,) is 0 for no arrowhead."""
    tangents = np.gradient(path, axis=1)
    tangents /= np.abs(tangents) + 1e-9
    offsets = 1j * tangents * half_widths
    head_offsets = [1j * _ARROWHEAD_HALF_WIDTH_CM, _ARROWHEAD_LENGTH_CM, -1j * _ARROWHEAD_HALF_WIDTH_CM]
    arrowhead = path[:, -1:] + tangents[:, -1:] * head_scale[:, None] * head_offsets
    return np.hstack([path + offsets, arrowhead, (path - offsets)[:, ::-1]])


def _build_voicing_arcs(anatomy: AnatomyMap, glottis: ComplexPoints, voicing: Values) -> Curves:
    """Return concentric arcs on both sides of `glottis` (T, 1), in the speaker's coordinates."""
    directions = np.exp(1j * np.linspace(-0.42, 0.42, 5))
    half_widths = _VOICING_ARC_HALF_WIDTH_CM * voicing[:, None]
    arcs = {}
    for index, radius in enumerate(_VOICING_ARC_RADII_CM):
        arc = np.hstack([(radius + half_widths) * directions, (radius - half_widths) * directions[::-1]])
        arcs[f"voicing_back_{index}"] = map_to_speaker(anatomy, glottis + arc)
        arcs[f"voicing_front_{index}"] = map_to_speaker(anatomy, glottis - arc)
    return arcs
