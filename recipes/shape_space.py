"""A linear model of tract shapes: Maeda's factors on the reference anatomy, and seven additional factors."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from vtshape.geometry import grid
from vtshape.geometry.parts import PARTS, POINT_COUNT, TONGUE_TIP_INDEX, PlanarContours, reference, to_shapes

FloatArray = NDArray[np.float64]
DisplacementField = dict[str, FloatArray]  # part -> cm per unit of a factor, shape (50, 2)

# Maeda's factors are in his standard deviations and have his signs. A comment gives the positive direction.
FACTORS = (
    "jaw",  # Maeda: closed
    "body",  # Maeda: back
    "dorsum",  # Maeda: arched
    "apex",  # Maeda: up
    "tip_height",
    "tip_advance",
    "blade",  # up, behind the alveolar ridge
    "back",  # towards the uvula
    "root",  # forward
    "lip_height",  # Maeda
    "protrusion",  # Maeda
    "lip_to_teeth",
    "larynx",  # Maeda: up
    "velum",  # down; -1 is slightly past closure
)
_MAEDA_UNIT_CM = 0.5
_CONDYLE_CM = np.array([8.8, 2.8])
_JAW_UNIT_RADIANS = 0.03  # gives Maeda's 2.6 mm at the tongue blade
_LARYNX_UNIT_CM = np.array([0.0, 0.3])


@dataclass(frozen=True)
class ShapeSpace:
    """Contours as a linear function of the factors.

    Attributes:
        mean: The reference contours in cm, shape (parts, 50, 2).
        basis: Displacement in cm per unit of each factor, shape (factors, parts, 50, 2).
    """

    mean: Tensor
    basis: Tensor

    def compute_contours(self, factor_values: Tensor) -> PlanarContours:
        """Return the contours, each of shape (2, T, 50), for factor values of shape (T, factors)."""
        return to_shapes(PARTS, self.mean + torch.tensordot(factor_values, self.basis, 1))


def build_point_weights(*knots: tuple[float, float]) -> FloatArray:
    """Interpolate a smooth weight along a contour.

    Args:
        knots: (point index, weight) pairs. The weight is constant beyond the first and the last.

    Returns:
        The weight of each point, shape (50, 1).
    """
    indices, weights = np.array(knots, dtype=float).T
    interpolator = PchipInterpolator(
        np.r_[indices[0] - 99, indices, indices[-1] + 99], np.r_[weights[0], weights, weights[-1]]
    )
    return interpolator(np.arange(POINT_COUNT))[:, None]


def build_shape_space(data_directory: Path) -> ShapeSpace:
    """Build the shape space of the reference anatomy.

    Args:
        data_directory: The directory that holds maeda/.

    Returns:
        The shape space.
    """
    contours = reference()
    fields = _build_jaw_and_tongue_fields(data_directory) | _build_lip_fields()
    for field in fields.values():
        if "tongue" in field:
            field["epiglottis"] = _compute_epiglottis_displacement(field["tongue"])
    fields["larynx"] = {
        "vocal_folds": np.tile(_LARYNX_UNIT_CM, (POINT_COUNT, 1)),
        "arytenoid": np.tile(_LARYNX_UNIT_CM, (POINT_COUNT, 1)),
        "pharynx": build_point_weights((0, 1), (20, 0)) * _LARYNX_UNIT_CM,
        "epiglottis": build_point_weights((0, 1), (24, 0.5)) * _LARYNX_UNIT_CM,
        "tongue": build_point_weights((0, 0.5), (12, 0)) * _LARYNX_UNIT_CM,
    }
    velum_weights = build_point_weights((0, 0.5), (18, 1), (25, 0.9), (49, 0))
    fields["velum"] = {"soft_palate": velum_weights * (-0.5, -0.25)}

    mean = np.stack([contours[part] for part in PARTS])
    basis = [[fields[factor].get(part, np.zeros((POINT_COUNT, 2))) for part in PARTS] for factor in FACTORS]
    return ShapeSpace(torch.tensor(mean).float(), torch.tensor(np.array(basis)).float())


def _build_jaw_and_tongue_fields(data_directory: Path) -> dict[str, DisplacementField]:
    contours, tip = reference(), TONGUE_TIP_INDEX
    coordinates = grid.convert_to_grid_coordinates(
        torch.tensor(contours["tongue"].T[:, None]), POINT_COUNT // 2
    )
    normals = grid.convert_from_grid_coordinates(*coordinates)[1][:, 0].T.numpy()
    jaw, body, dorsum, apex = (normals * loadings for loadings in _read_maeda_loadings(data_directory))
    jaw_rotation = {
        part: _JAW_UNIT_RADIANS * (contours[part] - _CONDYLE_CM) @ np.array([[0, -1], [1, 0]])
        for part in ("tongue", "lower_incisor", "lower_lip")
    }
    front = build_point_weights((22, 0), (tip, 1))
    surface_fields = {
        "jaw": jaw + front * jaw_rotation["tongue"] * (1, 0),
        # Maeda's grid records only radial movement, but a retracted tongue body also retracts the tip.
        "body": body + front * (0.22, 0),
        "dorsum": dorsum + front * (0.26, 0),
        "apex": apex,
        "tip_height": build_point_weights((27, 0), (35, 0.4), (tip, 1)) * (0, 0.3),
        "tip_advance": build_point_weights((24, 0), (tip - 1, 1)) * (-0.3, 0),
        "blade": normals * build_point_weights((22, 0), (32, 0.25), (tip, 0)),
        "back": normals * build_point_weights((6, 0), (15, 0.25), (25, 0)),
        "root": build_point_weights((0, 0.8), (4, 1), (14, 0)) * (-0.25, 0),
    }
    fields = {factor: {"tongue": _extend_to_underside(field)} for factor, field in surface_fields.items()}
    floor_displacement = build_point_weights((tip, 0), (POINT_COUNT - 1, 1)) * jaw_rotation["tongue"]
    fields["jaw"] = jaw_rotation | {"tongue": fields["jaw"]["tongue"] + floor_displacement}
    return fields


def _build_lip_fields() -> dict[str, DisplacementField]:
    # The vermilion of each lip moves freely. Its ends are attached to the gum and the skin.
    lower = build_point_weights((0, 0), (14, 1), (31, 1), (49, 0.1))
    upper = build_point_weights((0, 0), (12, 1), (28, 1), (49, 0))
    lower_front = build_point_weights((4, 0), (15, 0.5), (24, 1), (32, 1), (49, 0.05))
    upper_front = build_point_weights((4, 0), (12, 0.4), (20, 1), (29, 1), (49, 0))
    return {
        "lip_height": {"lower_lip": lower * (0, -0.2), "upper_lip": upper * (0, 0.1)},
        "protrusion": {"lower_lip": lower_front * (-0.27, 0.02), "upper_lip": upper_front * (-0.2, -0.01)},
        "lip_to_teeth": {
            "lower_lip": lower_front * (0.15, 0) + lower * (0, 0.1),
            "upper_lip": upper * (0, 0.12),
        },
    }


def _read_maeda_loadings(data_directory: Path) -> FloatArray:
    """Return the radial displacement in cm of jaw, body, dorsum and apex at each point, shape (4, 50, 1)."""
    model = json.loads((data_directory / "maeda/maedeep_model_spec.json").read_text("utf-8"))
    statistics = model["tongue"]["statistics"]
    loadings = np.array(statistics["factor"]) * np.array(statistics["standard deviation"])[:, None]
    # His first row is the jaw itself, and the next three lie in the larynx.
    loadings = _MAEDA_UNIT_CM * gaussian_filter1d(loadings[4:], 0.8, axis=0, mode="nearest")
    arc_lengths = np.r_[0, np.linalg.norm(np.diff(reference()["tongue"], axis=0), axis=1).cumsum()]
    grid_arc_lengths = np.linspace(0, arc_lengths[TONGUE_TIP_INDEX] - 0.5, len(loadings))
    resampled = np.array([np.interp(arc_lengths, grid_arc_lengths, column) for column in loadings.T])
    return resampled[..., None] * build_point_weights((0, 0.6), (5, 1))  # the hyoid restrains the root


def _extend_to_underside(displacement: FloatArray) -> FloatArray:
    """Give the underside of the tongue the displacement of the tip, decreasing to 0 at the mouth floor."""
    weights = build_point_weights((TONGUE_TIP_INDEX, 1), (TONGUE_TIP_INDEX + 3, 0.7), (POINT_COUNT - 1, 0))
    underside = (displacement[TONGUE_TIP_INDEX] * weights)[TONGUE_TIP_INDEX:]
    return np.vstack([displacement[:TONGUE_TIP_INDEX], underside])


def _compute_epiglottis_displacement(tongue_displacement: FloatArray) -> FloatArray:
    """Move the epiglottis horizontally with the tongue root at the same height, except at the glottis."""
    contours, root = reference(), slice(0, 9)
    x = np.interp(contours["epiglottis"][:, 1], contours["tongue"][root, 1], tongue_displacement[root, 0])
    return np.stack([x, np.zeros(POINT_COUNT)], axis=1) * build_point_weights((2, 0), (22, 1))
