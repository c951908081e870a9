"""The area law, which converts the midsagittal width of the airway to its cross-sectional area."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

# Rows of (axial position in cm, alpha, beta) for area = alpha * width ** beta, with linear interpolation
# between rows. These are for speaker A of Soquet et al. (2002), with beta raised to at least 1.1: with
# beta < 1 the lateral breadth of a constriction would increase as it closes.
DEFAULT_AREA_LAW = np.array(
    [
        (-13.0, 0.78, 1.10),  # larynx
        (-11.8, 1.86, 1.22),  # low pharynx
        (-9.9, 1.74, 1.23),  # mid pharynx
        (-8.2, 1.99, 1.10),  # oropharynx
        (-6.0, 1.84, 1.10),  # velum
        (-3.2, 1.82, 1.43),  # hard palate
        (-0.8, 2.67, 1.48),  # alveolar ridge
        (0.4, 2.42, 1.67),  # lips
    ]
)
# Upper bound on area / width. The power law overestimates the area of a wide open mouth.
MAX_MEAN_BREADTH_CM = 3.0

# Lip rounding reduces the lateral breadth, and appears in the midsagittal plane only as protrusion.
_NEUTRAL_LIP_END_CM = 0.85  # axial position of the lip end without rounding
_LOG_BREADTH_DECREASE_PER_CM = 0.9  # of protrusion
_LOG_BREADTH_DECREASE_RANGE = (-0.2, 0.7)
_ROUNDING_RAMP_CM = 0.3  # rounding has its full effect from this axial position onwards


def convert_widths_to_areas(
    widths: Tensor, axial_positions: Tensor, lip_end_positions: Tensor, area_law: NDArray[np.float64]
) -> Tensor:
    """Apply an area law.

    Args:
        widths: Non-negative midsagittal widths in cm, frames-last, shape (K, T).
        axial_positions: The axial position of each row in cm, shape (K,).
        lip_end_positions: The axial position of the end of the tract in cm, shape (T,).
        area_law: Rows of (axial position in cm, alpha, beta), shape (R, 3).

    Returns:
        Areas in cm², shape (K, T).
    """
    positions = axial_positions.cpu().numpy()
    alphas, betas = (np.interp(positions, area_law[:, 0], area_law[:, column]) for column in (1, 2))
    # Base 2, because exp2 is five times faster than exp on a CPU.
    rounding_weights = np.clip(positions / _ROUNDING_RAMP_CM, 0, 1) / math.log(2)
    coefficients = np.stack([np.log2(alphas), betas - 1, rounding_weights])
    log_alphas, exponents, weights = torch.from_numpy(coefficients).to(widths)[..., None]
    rounding = (lip_end_positions - _NEUTRAL_LIP_END_CM) * _LOG_BREADTH_DECREASE_PER_CM
    log_breadths = torch.addcmul(log_alphas, (widths + 1e-9).log2(), exponents)
    log_breadths.addcmul_(weights, rounding.clamp(*_LOG_BREADTH_DECREASE_RANGE), value=-1)
    return widths * log_breadths.exp2().clamp(max=MAX_MEAN_BREADTH_CM)
