"""Rebuild the reference anatomy, src/vtshape/geometry/reference.json.

    python -m recipes.reference_anatomy DATA

It is the mean MRI outline of the smaller speakers of Serrurier and Neuschaefer-Rube (2023). Every speaker and
every stored result is measured against it, so a change to it changes all their area functions.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter1d

from vtshape import geometry
from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX, UPPER_INCISOR_TIP_INDEX

Curve = NDArray[np.float64]  # shape (points, 2), in cm

# The data set does not give the sex of its 41 speakers, so those with the shortest tracts stand for women.
_SPEAKER_COUNT = 20
_SCALE_FACTOR = 0.98  # gives a tract of 15 cm
_LOWER_INCISOR_TIP_INDEX = 28
_LIP_CLEARANCE_CM = 0.03  # in the mean outline the upper lip touches the incisor
_TIP_POINT_DENSITY = 0.6


def build_reference_anatomy(data_directory: Path) -> dict[str, Curve]:
    """Average the MRI outlines and divide the mean into parts.

    Args:
        data_directory: The directory that holds anatomy/.

    Returns:
        Part name -> contour in cm, shape (50, 2), with the tip of the upper incisor at the origin.
    """
    outlines = loadmat(data_directory / "anatomy/AverageArticulations.mat")["averageArticulations"]
    regions = loadmat(data_directory / "anatomy/REGIONS.mat", simplify_cells=True)["REG"]
    landmarks = dict(zip(regions["nameLandmarks"], regions["indLandmarks"].astype(int) - 1, strict=True))
    outlines = outlines - outlines[:, landmarks["PUT"], None]
    speaker_indices = np.argsort(np.linalg.norm(outlines[:, landmarks["GB"]], axis=1))[:_SPEAKER_COUNT]
    mean = _SCALE_FACTOR * outlines[speaker_indices].mean(axis=0)

    def get_segment(first: str, last: str, first_offset: int = 0, last_offset: int = 0) -> Curve:
        start, end = landmarks[first] + first_offset, landmarks[last] + last_offset
        return mean[start : end + 1] if start < end else mean[end : start + 1][::-1]

    # Averaging leaves a fold under the tongue, so a spline from the tip to the jaw replaces its underside.
    tip, floor = mean[landmarks["TT"]], mean[landmarks["JLT"] + 29]
    knots = [mean[landmarks["TT"] + 4], tip, np.add(tip, (0.3, -0.45)), np.add(floor, (0.05, 0.45)), floor]
    underside = CubicSpline([-0.25, 0, 0.55, 1.25, 1.7], knots)(np.linspace(0, 1.7, 40))
    surface = np.vstack([mean[landmarks["EF"] + 3], get_segment("TE", "TT", -14)])
    vocal_folds = np.linspace(mean[landmarks["GB"]], mean[landmarks["GF"]], POINT_COUNT)
    palate_segments = get_segment("PBEL", "PUT"), get_segment("PUT", "PUT", 0, -9)
    incisor_segments = get_segment("JLT", "JLT", 29), get_segment("JLT", "JLT", 0, -20)
    return {
        "tongue": _join_curves(surface, underside, TONGUE_TIP_INDEX, _TIP_POINT_DENSITY),
        "lower_lip": _resample_curve(get_segment("LLVI", "LLML", -16)),
        "upper_lip": _resample_curve(get_segment("ULVI", "ULNL", -9, -4)) - (_LIP_CLEARANCE_CM, 0),
        "soft_palate": _compute_velum_centre_line(get_segment("PVT", "PBEL"), get_segment("PVT", "PBEU")),
        "pharynx": _resample_curve(get_segment("PhL", "PhU")),
        "hard_palate": _join_curves(*palate_segments, UPPER_INCISOR_TIP_INDEX, _TIP_POINT_DENSITY),
        "lower_incisor": _join_curves(*incisor_segments, _LOWER_INCISOR_TIP_INDEX),
        "epiglottis": _resample_curve(np.vstack([vocal_folds[-1], get_segment("EL", "EF", -5, 3)])),
        "arytenoid": _resample_curve(get_segment("BLG", "BLPh")),
        "vocal_folds": vocal_folds,
    }


def _resample_curve(curve: Curve, point_count: int = POINT_COUNT, end_density: float = 0.0) -> Curve:
    """Space points evenly by arc length, or closer together towards the end if `end_density` is 0 to 1."""
    arc_lengths = np.r_[0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()]
    fractions = np.linspace(0, 1, point_count)
    fractions = fractions + end_density * (fractions - fractions**5) / 4
    return np.stack([np.interp(fractions * arc_lengths[-1], arc_lengths, axis) for axis in curve.T], axis=1)


def _join_curves(first: Curve, second: Curve, junction_index: int, end_density: float = 0.0) -> Curve:
    """Resample two curves as one contour, with their common point at `junction_index`."""
    head = _resample_curve(first, junction_index + 1, end_density)
    return np.vstack([head, _resample_curve(second, POINT_COUNT - junction_index)[1:]])


def _compute_velum_centre_line(oral_surface: Curve, nasal_surface: Curve) -> Curve:
    """Return the smoothed mean of the two surfaces, which joins the oral one at the hard palate."""
    oral, nasal = _resample_curve(oral_surface), _resample_curve(nasal_surface)
    nasal_weights = np.interp(np.linspace(0, 1, POINT_COUNT), (0.5, 1), (0.5, 0))[:, None]
    centre_line = oral + nasal_weights * (nasal - oral)
    chord = np.linspace(centre_line[0], centre_line[-1], POINT_COUNT)
    # Odd reflection keeps the endpoints fixed under smoothing.
    offsets = np.pad(centre_line - chord, ((POINT_COUNT - 1,) * 2, (0, 0)), "reflect", reflect_type="odd")
    return _resample_curve(
        chord + gaussian_filter1d(offsets, 2, axis=0)[POINT_COUNT - 1 : 2 * POINT_COUNT - 1]
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_directory", type=Path)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(geometry.__file__).with_name("reference.json")
    )
    arguments = parser.parse_args()
    contours = build_reference_anatomy(arguments.data_directory)
    rows = [
        f"  {json.dumps(part)}: {json.dumps(curve.round(4).tolist())}" for part, curve in contours.items()
    ]
    arguments.output.write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
