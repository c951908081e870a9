"""Checks that each phone of a speech has the closure, constriction or nasal opening that French requires.

A closure must appear both in the area function and in the contours. The contour distances come from shapely,
which shares no code with vtshape's own. tests/speakers runs these checks on the bundled speakers.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
import torch

from vtshape.geometry import velum
from vtshape.geometry.parts import TONGUE_TIP_INDEX, UPPER_INCISOR_TIP_INDEX
from vtshape.geometry.walls import Articulator
from vtshape.phonetics.phone_set import FRICATIVES, GLIDES, NASAL_VOWELS, NASALS, STOPS, VOWELS

MIN_PHONE_SECONDS = 0.04


class Region(NamedTuple):
    """The sections of one articulator within a range of distances from the lip end, in cm."""

    articulator: int
    min_distance: float
    max_distance: float


# check -> (tokens, region of the closure or constriction, name of the contour gap)
CONSTRICTION_CHECKS = {
    "lips close": ("p b m", Region(Articulator.LOWER_LIP, 0.0, 1.5), "bilabial"),
    "tip closes": ("t d n", Region(Articulator.TONGUE, 0.5, 3.5), "tip"),
    "dorsum closes": ("k g N", Region(Articulator.TONGUE, 3.0, 9.0), "body"),
    "palatal closes": ("J", Region(Articulator.TONGUE, 2.0, 6.0), "palatal"),
    "f v constrict": ("f v", Region(Articulator.LOWER_LIP, 0.0, 1.5), "labiodental"),
    "s z constrict": ("s z", Region(Articulator.TONGUE, 0.8, 2.8), "tip"),
    "S Z constrict": ("S Z", Region(Articulator.TONGUE, 2.0, 4.5), "tip"),
}
CLOSURE_CHECKS = ("lips close", "tip closes", "dorsum closes", "palatal closes")
REGIONS = {check: region for check, (_, region, _) in CONSTRICTION_CHECKS.items()} | {
    "uvular": Region(Articulator.TONGUE, 7.0, 10.5),
    "palatal": Region(Articulator.TONGUE, 2.0, 6.0),
    "velar": Region(Articulator.TONGUE, 5.0, 9.5),
    "labial": Region(Articulator.LOWER_LIP, 0.0, 2.0),
}
TISSUE_PAIRS = (
    *(("tongue", part) for part in ("hard_palate", "velum", "pharynx", "lower_incisor", "epiglottis")),
    *(("lower_lip", part) for part in ("upper_lip", "hard_palate", "lower_incisor")),
    ("velum", "pharynx"),
    ("epiglottis", "pharynx"),
    ("lower_incisor", "hard_palate"),
    ("upper_lip", "hard_palate"),
)


def get_reference_contours(speech):
    """Return part -> contours on the reference anatomy, shape (T, 50, 2), with the velum's two surfaces."""
    planar_contours = speech.anatomy.to_reference(
        {part: torch.tensor(contour).permute(2, 0, 1) for part, contour in speech.contours.items()}
    )
    oral, nasal = velum.compute_velum_surfaces(planar_contours["soft_palate"])
    planar_contours |= {"oral_velum": oral, "velum": torch.cat([oral, nasal.flip(-1)], dim=-1)}
    return {part: contour.permute(1, 2, 0).numpy() for part, contour in planar_contours.items()}


def measure_contour_gaps(speech):
    """Return name -> distance in cm between two tissues, shape (T,)."""
    contours, line = get_reference_contours(speech), shapely.linestrings
    tongue, palate, oral_velum = contours["tongue"], contours["hard_palate"], contours["oral_velum"]
    lower_lip = line(contours["lower_lip"])
    geometry_pairs = {
        "bilabial": (lower_lip, line(contours["upper_lip"])),
        "labiodental": (lower_lip, shapely.points(palate[:, UPPER_INCISOR_TIP_INDEX])),
        "tip": (line(tongue[:, TONGUE_TIP_INDEX - 10 : TONGUE_TIP_INDEX + 3]), line(palate[:, 16:])),
        "body": (line(tongue[:, 10:34]), line(np.concatenate([oral_velum[:, 12:], palate[:, :20]], axis=1))),
        "palatal": (line(tongue), line(palate)),
        "uvular": (line(tongue), line(oral_velum[:, :16])),
    }
    return {name: shapely.distance(*pair) for name, pair in geometry_pairs.items()}


def measure_min_areas(speech):
    """Return region name -> the smallest area in it in cm², shape (T,). "tract" is the whole tract."""
    area_function = speech.area_function()
    lengths = area_function.lengths
    distances = lengths.sum(axis=1, keepdims=True) - lengths.cumsum(axis=1) + lengths / 2
    distances = distances / speech.anatomy.tract_scale.oral_factor
    min_areas = {"tract": area_function.areas.min(axis=1)}
    for name, (articulator, min_distance, max_distance) in REGIONS.items():
        is_inside = (area_function.articulators == articulator) & (distances >= min_distance)
        min_areas[name] = np.where(is_inside & (distances <= max_distance), area_function.areas, np.inf).min(
            axis=1
        )
    return min_areas


def check_phone(token, areas, gaps, port_areas, middle_index):
    """Return check -> whether it passes, given the measurements in the frames of one phone."""
    verdicts = {}
    for check, (tokens, _, gap_name) in CONSTRICTION_CHECKS.items():
        if token in tokens.split() and token in FRICATIVES:
            is_open = areas["tract"].min() >= 0.02
            verdicts[check] = is_open and areas[check].min() <= 0.35 and 0 < gaps[gap_name].min() <= 0.3
        elif token in tokens.split():
            verdicts[check] = np.any((areas[check] == 0) & (gaps[gap_name] == 0))
    middle_area = areas["tract"][middle_index]
    if token in VOWELS:
        verdicts["vowels stay open"] = middle_area > 0.12 and all(
            gap[middle_index] > 0 for gap in gaps.values()
        )
    if token in NASAL_VOWELS + NASALS:
        verdicts["port opens"] = port_areas.max() >= 0.3
    if token in STOPS + FRICATIVES:
        verdicts["port closes"] = port_areas.min() <= 0.03
    if token == "l":
        verdicts["l is lateral"] = np.any((gaps["tip"] == 0) & (areas["tract"] >= 0.1))
    if token == "R":
        verdicts["R is uvular"] = (
            areas["uvular"].min() <= 0.6 and gaps["uvular"].min() <= 0.4 and middle_area > 0.02
        )
    if token in GLIDES:
        is_constricted = areas["velar" if token == "w" else "palatal"].min() <= 0.8
        has_lip_shape = token == "j" or areas["labial"].min() <= 0.6
        verdicts["glides constrict"] = is_constricted and has_lip_shape and middle_area > 0.02
    return verdicts


def run_phone_checks(speech, results=None):
    """Add to `results`, check -> list, a (passed, context) pair for each phone of 40 ms or more."""
    results = defaultdict(list) if results is None else results
    min_areas, gaps, port_areas = (
        measure_min_areas(speech),
        measure_contour_gaps(speech),
        speech.nasal_port().area,
    )
    timeline = speech.timeline
    bounds = np.searchsorted(timeline.get_token_indices(speech.times), np.arange(len(timeline.tokens) + 1))
    for index, token in enumerate(timeline.tokens):
        start, end = timeline.edges[index : index + 2]
        frames = slice(*bounds[index : index + 2])
        if end - start < MIN_PHONE_SECONDS - 1e-9 or frames.start == frames.stop:
            continue
        verdicts = check_phone(
            token,
            {name: values[frames] for name, values in min_areas.items()},
            {name: values[frames] for name, values in gaps.items()},
            port_areas[frames],
            np.abs(speech.times[frames] - (start + end) / 2).argmin(),
        )
        context = (
            " ".join(timeline.tokens[max(0, index - 1) : index + 2]) + f" ({1000 * (end - start):.0f} ms)"
        )
        for check, passed in verdicts.items():
            results[check].append((bool(passed), context))
    return results


def measure_max_overlaps(speech):
    """Return tissue pair -> the greatest depth in cm at which a point of one lies inside the other."""
    contours = get_reference_contours(speech)
    closing_corners = {
        "hard_palate": [(0.3, 3.0), (4.4, 3.0)],
        "pharynx": [(12.0, 4.0), (12.0, -6.0)],
        "tongue": [(3.0, -4.5)],
    }
    rings = contours | {
        part: np.concatenate([contours[part], np.tile(corners, (len(speech.times), 1, 1))], axis=1)
        for part, corners in closing_corners.items()
    }
    depths = dict.fromkeys(TISSUE_PAIRS, 0.0)
    for pair in TISSUE_PAIRS:
        for inner_part, outer_part in (pair, pair[::-1]):
            points, polygons = contours[inner_part], shapely.polygons(rings[outer_part])
            shapely.prepare(polygons)
            frame_indices, point_indices = np.nonzero(
                shapely.contains_xy(polygons[:, None], *np.moveaxis(points, -1, 0))
            )
            inner_points = shapely.points(points[frame_indices, point_indices])
            distances = shapely.distance(inner_points, shapely.boundary(polygons[frame_indices]))
            depths[pair] = max(depths[pair], distances.max(initial=0.0))
    return depths
