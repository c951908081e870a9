"""The inner and outer walls of the airway, each a polyline from the glottis to the lips."""

from enum import IntEnum

from torch import Tensor

from vtshape.geometry import velum
from vtshape.geometry.parts import POINT_COUNT, UPPER_INCISOR_TIP_INDEX, PlanarContours, concatenate_curves


class Articulator(IntEnum):
    """The part that forms the inner wall of a section. The codes are those of VocalTractLab."""

    TONGUE = 1
    LOWER_INCISOR = 2
    LOWER_LIP = 3
    OTHER = 4


# (part, point stride, articulator). The strides give every part a vertex spacing of 1 to 3 mm.
_INNER_WALL_PARTS = (
    ("epiglottis", 2, Articulator.OTHER),
    ("tongue", 1, Articulator.TONGUE),
    ("lower_incisor", 2, Articulator.LOWER_INCISOR),
    ("lower_lip", 2, Articulator.LOWER_LIP),
)
# The articulator of each vertex of `build_inner_wall`.
INNER_WALL_ARTICULATORS = (
    Articulator.OTHER,
    *(articulator for _, stride, articulator in _INNER_WALL_PARTS for _ in range(0, POINT_COUNT, stride)),
)

_ROOF_NASAL_INDICES = (20, 14, 9, 5, 2)
_ROOF_ORAL_INDICES = (0, 2, *range(4, POINT_COUNT - 1, 3))
# Vertex indices on `build_roof`.
ROOF_UVULA_TIP_INDEX = len(_ROOF_NASAL_INDICES)
ROOF_INCISOR_TIP_INDEX = ROOF_UVULA_TIP_INDEX + len(_ROOF_ORAL_INDICES) + UPPER_INCISOR_TIP_INDEX


def build_inner_wall(planar_contours: PlanarContours) -> Tensor:
    """Join the front of the glottis, the epiglottis, the tongue, the lower incisor and the lower lip.

    Args:
        planar_contours: The ten contours on the reference anatomy.

    Returns:
        Vertices in cm, shape (2, T, P). A straight segment bridges each gap between parts.
    """
    parts = [planar_contours[part][..., ::stride] for part, stride, _ in _INNER_WALL_PARTS]
    return concatenate_curves([planar_contours["vocal_folds"][..., -1:], *parts])


def build_roof(planar_contours: PlanarContours) -> Tensor:
    """Join the nasal surface of the uvula, the oral surface of the velum and the hard palate.

    Args:
        planar_contours: Contours on the reference anatomy, with soft_palate and hard_palate.

    Returns:
        Vertices in cm, shape (2, T, P). The last 50 are the hard_palate contour.
    """
    return concatenate_curves(_list_roof_curves(planar_contours))


def build_outer_wall(planar_contours: PlanarContours) -> Tensor:
    """Join the back of the glottis, the arytenoid, the pharyngeal wall, the roof and the upper lip.

    Args:
        planar_contours: The ten contours on the reference anatomy.

    Returns:
        Vertices in cm, shape (2, T, P). A straight segment bridges each gap between parts.
    """
    return concatenate_curves(
        [
            planar_contours["vocal_folds"][..., :1],
            planar_contours["arytenoid"][..., 1::3],
            planar_contours["pharynx"][..., ::2],
            *_list_roof_curves(planar_contours),
            planar_contours["upper_lip"][..., ::2],
        ]
    )


def _list_roof_curves(planar_contours: PlanarContours) -> list[Tensor]:
    velum_surface = velum.compute_surface_points(
        planar_contours["soft_palate"], nasal_indices=_ROOF_NASAL_INDICES, oral_indices=_ROOF_ORAL_INDICES
    )
    return [velum_surface, planar_contours["hard_palate"]]
