"""Background anatomy: the face, nose, bones and neck, which no contour provides.

Each structure is a spline on the reference anatomy that is displaced with the contours. It is an
illustration and enters no result.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vtshape.geometry.parts import reference
from vtshape.visualization.drawing import ComplexPoints, compute_spline_basis

Landmark = tuple[str, int]  # part name and point index

# A traced incisor is too short to determine the angle of the jaw accurately.
_MAX_JAW_ROTATION_RADIANS = 0.3
_VERTEBRA_HEIGHT_CM = 1.25


@dataclass(frozen=True)
class BackgroundCurve:
    """A spline on the reference anatomy, with the contour points that displace it."""

    # Control points in cm, separated by spaces: "x,y", or "x,y,w" with the weight w of the jaw's motion.
    knots: str
    start_landmark: Landmark | None = None  # the contour points to which the two ends are attached
    end_landmark: Landmark | None = None
    blend_length: float = 2.0  # arc length in cm over which the displacement of an attached end decays
    anchor: Landmark | None = None  # displaces the curve with weight 1 - w
    is_horizontal_anchor: bool = False  # apply only the x component of the anchor's displacement
    is_closed: bool = False

    def compute_points(self, contours: Mapping[str, ComplexPoints]) -> ComplexPoints:
        """Return the curve in each frame.

        Args:
            contours: Part name -> points on the reference anatomy, shape (T, 50).

        Returns:
            Points on the reference anatomy, shape (T, P).
        """
        rest_points, jaw_weights = self._rest_spline
        points = rest_points + jaw_weights * (
            _apply_jaw_motion(rest_points, contours["lower_incisor"]) - rest_points
        )
        if self.anchor:
            part, point_index = self.anchor
            displacement = contours[part][:, point_index, None] - _get_reference_point(self.anchor)
            points = points + (1 - jaw_weights) * (
                displacement.real if self.is_horizontal_anchor else displacement
            )
        arc_lengths = np.r_[0, np.abs(np.diff(rest_points)).cumsum()]
        for landmark, end_index in ((self.start_landmark, 0), (self.end_landmark, -1)):
            if landmark:
                distances = np.abs(arc_lengths - arc_lengths[end_index])
                weights = (1 - distances / min(self.blend_length, arc_lengths[-1])).clip(min=0)
                end_offset = contours[landmark[0]][:, landmark[1]] - points[:, end_index]
                points = points + end_offset[:, None] * (weights**2 * (3 - 2 * weights))
        return points

    @cached_property
    def _rest_spline(self) -> tuple[ComplexPoints, NDArray[np.float64]]:
        """The points (P,) for the reference contours, and the jaw weight (P,) of each."""
        rows = [[*map(float, knot.split(",")), 0.0] for knot in self.knots.split()]
        knots = [(complex(row[0], row[1]), row[2]) for row in rows]
        if self.start_landmark:
            knots.insert(0, (_get_reference_point(self.start_landmark), knots[0][1]))
        if self.end_landmark:
            knots.append((_get_reference_point(self.end_landmark), knots[-1][1]))
        points, jaw_weights = np.array(knots).T @ compute_spline_basis(len(knots), self.is_closed)
        return points, jaw_weights.real


def _get_reference_point(landmark: Landmark) -> complex:
    return complex(*reference()[landmark[0]][landmark[1]])


def _apply_jaw_motion(points: ComplexPoints, incisor: ComplexPoints) -> ComplexPoints:
    """Apply to `points` (P,) the rigid motion that best maps the reference incisor to `incisor` (T, 50)."""
    rest_incisor = reference()["lower_incisor"] @ (1, 1j)
    centroid = incisor.mean(axis=1, keepdims=True)
    rotation = np.angle((incisor - centroid) @ (rest_incisor - rest_incisor.mean()).conj())
    rotation = rotation.clip(-_MAX_JAW_ROTATION_RADIANS, _MAX_JAW_ROTATION_RADIANS)
    return centroid + np.exp(1j * rotation)[:, None] * (points - rest_incisor.mean())


def _create_vertebra(left: float, bottom: float) -> BackgroundCurve:
    corners = [(0, 0), (0.1, 0.5), (0, 1), (0.7, 0.97), (1.4, 1), (1.33, 0.5), (1.4, 0), (0.7, 0.04)]
    knots = " ".join(f"{left + x},{bottom + y * _VERTEBRA_HEIGHT_CM + 0.1 * x}" for x, y in corners)
    return BackgroundCurve(knots, anchor=("pharynx", 15), is_horizontal_anchor=True, is_closed=True)


BACKGROUND_CURVES = {
    "nasal_roof": BackgroundCurve(
        "6.0,3.85 5.5,4.7 4.2,5.55 2.2,5.85 0.6,5.6 -0.6,4.6 -1.55,3.55 -1.85,2.95 -1.95,2.66",
        start_landmark=("pharynx", -1),
        blend_length=3.0,
    ),
    "face": BackgroundCurve(
        "-1.95,2.66 -2.45,2.8 -2.8,3.35 -2.45,4.05 -1.5,5.25 -0.55,6.5 -0.6,7.2 -0.9,7.9 -0.75,9.5 0.2,12.5 "
        "4,15.3 10,15.6 15.5,13 17.6,8 16.6,3.2 14.4,0.2 14,-4 15,-9 16.5,-13"
    ),
    "trachea_back": BackgroundCurve(
        "8.9,-13 8.2,-9.5 7.75,-7.4 7.6,-6.4", end_landmark=("vocal_folds", 0), blend_length=7.0
    ),
    "trachea_front": BackgroundCurve(
        "7.3,-13 6.6,-9.5 6.2,-7.4 6.1,-6.4", end_landmark=("vocal_folds", -1), blend_length=7.0
    ),
    "nasal_floor": BackgroundCurve(
        "-0.95,2.3 -1.3,2.5 -1.1,2.85 -0.2,2.98 1.2,2.82 3.0,2.8 3.9,2.45",
        start_landmark=("upper_lip", -1),
        end_landmark=("soft_palate", -1),
    ),
    "lower_concha": BackgroundCurve(
        "0.1,3.5 0.7,4.05 2.5,4.15 4.4,3.75 5.0,3.2 4.0,3.15 2.3,3.3 0.8,3.25", is_closed=True
    ),
    "middle_concha": BackgroundCurve(
        "1.0,4.7 1.5,5.25 3.0,5.2 4.4,4.7 4.8,4.15 3.7,4.3 2.3,4.5 1.4,4.4", is_closed=True
    ),
    "maxilla": BackgroundCurve("0.2,1.15 0.25,1.9 -0.25,2.6 0.3,2.72 1.4,2.58 3.0,2.58 4.2,2.5"),
    "upper_root": BackgroundCurve(
        "0.25,1.45 0.75,2.1 0.9,1.95 0.8,1.2",
        start_landmark=("hard_palate", -1),
        end_landmark=("hard_palate", 30),
    ),
    "chin": BackgroundCurve(
        "-0.02,-2.5,1 -0.35,-3.1,1 -0.25,-4.1,1 0.6,-4.9,1 2.2,-5.2,0.8 4.0,-5.5,0.4 4.95,-5.9,0.15 "
        "5.05,-6.9,0 5.5,-8.2 5.9,-10 6,-13",
        start_landmark=("lower_lip", -1),
        anchor=("vocal_folds", -1),
    ),
    "mandible": BackgroundCurve(
        "0.8,-1.6,1 1.1,-2.4,1 0.8,-3.4,1 0.95,-4.15,1 1.8,-4.25,1 2.3,-3.6,1 2.0,-2.7,1 1.5,-1.8,1",
        is_closed=True,
    ),
    "lower_root": BackgroundCurve(
        "1.0,-2.05,1 1.5,-2.75,1 1.65,-2.6,1 1.42,-1.9,1",
        start_landmark=("lower_incisor", -1),
        end_landmark=("lower_incisor", 8),
    ),
    "tongue_base": BackgroundCurve(
        "1.9,-2.4,1 2.3,-3.2,1 2.3,-3.7,1 3.4,-4.05,0.7 5.0,-4.1,0.3 6.1,-3.9",
        start_landmark=("lower_incisor", 0),
        end_landmark=("tongue", 0),
        anchor=("tongue", 0),
        blend_length=3.0,
    ),
    "atlas": BackgroundCurve(
        "8.75,1.1 8.7,1.9 9.1,2.1 9.3,1.5 9.15,0.95",
        anchor=("pharynx", 15),
        is_horizontal_anchor=True,
        is_closed=True,
    ),
    "axis": BackgroundCurve(
        "8.9,-1.55 9.0,-0.4 9.35,0.6 9.35,1.9 9.85,2.2 10.2,1.5 10.2,0 10.35,-1.4 9.6,-1.35",
        anchor=("pharynx", 15),
        is_horizontal_anchor=True,
        is_closed=True,
    ),
    **{
        f"vertebra_{index + 3}": _create_vertebra(9.0 + 0.06 * index + 0.03 * index**2, -3.1 - 1.6 * index)
        for index in range(5)
    },
}
