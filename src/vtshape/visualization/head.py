"""The midsagittal section of a head, as a `Drawing`."""

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.geometry.curves import compute_tangents, rotate_left
from vtshape.geometry.parts import PARTS, to_planar
from vtshape.geometry.velum import compute_velum_surfaces
from vtshape.speech import Speech
from vtshape.visualization import palette
from vtshape.visualization.background_anatomy import BACKGROUND_CURVES
from vtshape.visualization.drawing import Bounds, ComplexPoints, Drawing, Indices, Shape, concatenate_curves

Curves = dict[str, ComplexPoints]  # name -> points on the reference anatomy, shape (T, P)

CONTOUR_CURVE_NAMES = (*PARTS, "velum")

# Label key -> (curve, index of the point that the leader line ends at, label position on the reference).
PART_LABELS: dict[str, tuple[str | None, int, complex]] = {
    "upper_lip": ("upper_lip", 27, -2.6 + 1.0j),
    "lower_lip": ("lower_lip", 31, -2.3 - 2.5j),
    "teeth": ("lower_incisor", 40, -1.6 - 4.3j),
    "alveolar_ridge": ("hard_palate", 25, 0.2 + 5.0j),
    "hard_palate": ("hard_palate", 9, 2.5 + 3.3j),
    "velum": ("soft_palate", 30, 7.4 + 4.9j),
    "uvula": ("soft_palate", 3, 9.8 + 3.0j),
    "pharynx": ("pharynx", 22, 9.8 - 0.5j),
    "epiglottis": ("epiglottis", 22, 9.7 - 2.6j),
    "vocal_folds": ("vocal_folds", 35, 3.0 - 6.8j),
    "tongue": (None, 0, 4.2 - 1.9j),
    "nasal_cavity": (None, 0, 3.0 + 5.3j),
}

_PALATE_MUCOSA_THICKNESS_CM = 0.17
# The nose tip, brow, lowest label and spine on the reference anatomy.
_VISIBLE_POINTS = (-2.8 + 3.3j, -0.6 + 6.3j, 3.0 - 6.8j, 10.0 + 2j, 10.0 - 5j)
_SUBGLOTTAL_MARGIN_CM = 1.6  # keeps a lowered larynx in view
_VIEW_MARGIN_FRACTION = 0.045
_CONTOUR_LINE_WIDTH_CM = 0.06


@torch.inference_mode()
def compute_head_curves(speech: Speech) -> Curves:
    """Return the contours and the background anatomy of every frame, on the reference anatomy.

    Args:
        speech: T frames. Each takes 15 kB, so pass long speech in blocks.

    Returns:
        Curve name -> points in cm, shape (T, P).

    Raises:
        VtshapeError: The contours cannot be registered to the reference anatomy.
    """
    speaker_contours = {part: to_planar(torch.tensor(points)) for part, points in speech.contours.items()}
    reference_contours = speech.anatomy.to_reference(speaker_contours)
    oral_surface, nasal_surface = compute_velum_surfaces(reference_contours["soft_palate"])
    palate = reference_contours["hard_palate"][..., 2:30]
    planar_curves = {part: reference_contours[part] for part in PARTS} | {
        "velum": torch.cat([nasal_surface.flip(-1), oral_surface], dim=-1),
        "palatal_bone": palate - _PALATE_MUCOSA_THICKNESS_CM * rotate_left(compute_tangents(palate)),
    }
    curves = {name: torch.complex(*curve.double()).numpy() for name, curve in planar_curves.items()}
    # The nasal floor is attached to the nasal surface of the velum, not to its centre line.
    landmark_curves = curves | {"soft_palate": curves["velum"][:, :1]}
    return curves | {name: curve.compute_points(landmark_curves) for name, curve in BACKGROUND_CURVES.items()}


def build_head_drawing(curves: Curves, anatomy: AnatomyMap, imputed_parts: tuple[str, ...]) -> Drawing:
    """Map the curves of a head to a speaker's coordinates and assign them colours.

    Args:
        curves: The result of `compute_head_curves`.
        anatomy: The speaker whose coordinates are used.
        imputed_parts: Parts that are drawn with dashed lines.

    Returns:
        The head, in cm.
    """
    reference_points, curve_indices = concatenate_curves(curves)
    points = anatomy.from_reference_points(torch.from_numpy(reference_points)).numpy()
    shapes = [
        shape._replace(line_width=shape.line_width * anatomy.oral_size)
        for shape in _build_shapes(curve_indices, imputed_parts)
    ]
    return Drawing(points, shapes, compute_head_bounds(anatomy), curve_indices)


def map_to_speaker(anatomy: AnatomyMap, reference_points: ComplexPoints) -> ComplexPoints:
    """Map points from the reference anatomy to a speaker's coordinates.

    Args:
        anatomy: The speaker's anatomy.
        reference_points: Points in cm, any shape.

    Returns:
        Points in cm, with the same shape.
    """
    points = anatomy.from_reference_points(torch.view_as_real(torch.tensor(reference_points)).float())
    return points.numpy() @ np.array([1, 1j])


def compute_label_positions(anatomy: AnatomyMap) -> dict[str, tuple[float, float]]:
    """Return the position of each label of `PART_LABELS`.

    Args:
        anatomy: The speaker's anatomy.

    Returns:
        Label key -> x and y in cm, in the speaker's coordinates.
    """
    positions = map_to_speaker(
        anatomy, np.array([position for *_, position in PART_LABELS.values()])
    ).tolist()
    return {key: (point.real, point.imag) for key, point in zip(PART_LABELS, positions, strict=True)}


def compute_head_bounds(anatomy: AnatomyMap) -> Bounds:
    """Return a square that contains the face and the vocal tract in every frame.

    Args:
        anatomy: The speaker's anatomy.

    Returns:
        Left, bottom, right and top in cm, in the speaker's coordinates.
    """
    glottis = complex(*anatomy.reference_mean_contours["vocal_folds"].mean(dim=(1, 2)).tolist())
    visible = map_to_speaker(anatomy, np.array([*_VISIBLE_POINTS, glottis - 1j * _SUBGLOTTAL_MARGIN_CM]))
    coordinates: NDArray[np.float64] = np.stack([visible.real, visible.imag])
    center_x, center_y = ((coordinates.min(axis=1) + coordinates.max(axis=1)) / 2).tolist()
    radius = float(np.ptp(coordinates, axis=1).max()) * (0.5 + _VIEW_MARGIN_FRACTION)
    return center_x - radius, center_y - radius, center_x + radius, center_y + radius


def _build_shapes(indices: dict[str, Indices], imputed_parts: tuple[str, ...]) -> list[Shape]:
    def join_curves(*names: str) -> Indices:
        return np.concatenate([indices[name] for name in names])

    def build_contour(part: str, curve: str, line_width: float) -> Shape:
        is_imputed = part in imputed_parts
        color = palette.IMPUTED_CONTOUR if is_imputed else palette.CONTOUR
        return Shape(curve, indices[curve], None, color, line_width, is_imputed)

    outline = palette.BACKGROUND_OUTLINE
    bones = [name for name in BACKGROUND_CURVES if name.startswith(("vertebra", "atlas", "axis", "mandible"))]
    skin_curves = ("nasal_roof", "face", "nasal_floor", "chin", "trachea_back", "trachea_front")
    tissue_curves = {
        "head": ("trachea_back", "arytenoid", "pharynx", "nasal_roof", "face"),
        "upper_jaw": ("hard_palate", "upper_lip", "nasal_floor"),
        "lower_jaw": ("trachea_front", "epiglottis", "tongue", "lower_incisor", "lower_lip", "chin"),
    }
    maxilla = np.r_[join_curves("palatal_bone", "maxilla"), indices["palatal_bone"][0]]
    return [
        *(Shape(name, join_curves(*names), palette.SOFT_TISSUE) for name, names in tissue_curves.items()),
        *(Shape(name, indices[name], palette.CONCHA) for name in ("lower_concha", "middle_concha")),
        Shape("tongue_body", join_curves("tongue", "tongue_base"), palette.MUSCLE),
        Shape("velum_body", indices["velum"], palette.MUSCLE),
        *(Shape(name, indices[name], palette.BONE, outline) for name in bones),
        Shape("maxilla", maxilla, palette.BONE, outline),
        Shape(
            "upper_tooth", np.r_[indices["hard_palate"][30:], indices["upper_root"]], palette.TOOTH, outline
        ),
        Shape(
            "lower_tooth", np.r_[indices["lower_incisor"][8:], indices["lower_root"]], palette.TOOTH, outline
        ),
        *(Shape(name, indices[name], None, outline, 0.045) for name in skin_curves),
        # The contour of the soft palate is its centre line, which is drawn thinner than its surface.
        *(
            build_contour(part, part, 0.025 if part == "soft_palate" else _CONTOUR_LINE_WIDTH_CM)
            for part in PARTS
        ),
        build_contour("soft_palate", "velum", _CONTOUR_LINE_WIDTH_CM),
    ]
