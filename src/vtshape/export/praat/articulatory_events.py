"""Labelled time ranges of oral closures and of openings of the nasal port, derived from the contours."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape.phonetics.timeline import Span

if TYPE_CHECKING:
    from vtshape.speech import Speech

_CONSTRICTION_PLACES = ("pharynx", "tongue body", "tongue tip", "lips")
# Indexed by a bit mask of `_CONSTRICTION_PLACES`: "", "pharynx", ..., "tongue body + lips", ...
CLOSURE_LABELS = tuple(
    " + ".join(name for bit, name in enumerate(_CONSTRICTION_PLACES) if mask >> bit & 1)
    for mask in range(2 ** len(_CONSTRICTION_PLACES))
)
PORT_LABELS = ("", "open")

_SECTION_COUNT = 80  # About one section per line of the measurement grid.
_MAX_TONGUE_TIP_DISTANCE_CM = 2.5  # Behind the upper incisor: the posterior end of the alveolar ridge.
_MAX_UVULA_DISTANCE_CM = 1.5  # Below the nasal port: the lowest contact of the tongue with the uvula.


def find_closures(speech: "Speech", frame_edges: NDArray[np.float64]) -> list[Span]:
    """Find the time ranges in which a section of the tract has an area of 0.

    Args:
        speech: The result to analyse.
        frame_edges: The boundaries between the frames in seconds, shape (T + 1,).

    Returns:
        Spans in time order, each with one of the non-empty `CLOSURE_LABELS`.
    """
    from vtshape.geometry.walls import Articulator

    area_function, size = speech.area_function(_SECTION_COUNT), speech.anatomy.oral_size
    positions = area_function.lengths.cumsum(axis=1) - area_function.lengths / 2
    conditions = {
        "lips": area_function.articulators == Articulator.LOWER_LIP,
        "tongue tip": positions
        > area_function.incisor_position[:, None] - _MAX_TONGUE_TIP_DISTANCE_CM * size,
        "tongue body": positions > area_function.port_position[:, None] - _MAX_UVULA_DISTANCE_CM * size,
    }
    bits = np.select(
        list(conditions.values()), [np.int8(_CONSTRICTION_PLACES.index(name)) for name in conditions]
    )
    masks = np.bitwise_or.reduce((area_function.areas == 0) << bits, axis=1)
    return _merge_equal_labels(np.array(CLOSURE_LABELS)[masks], frame_edges)


def find_port_openings(speech: "Speech", frame_edges: NDArray[np.float64], min_area: float) -> list[Span]:
    """Find the time ranges in which the nasal port is open.

    Args:
        speech: The result to analyse.
        frame_edges: The boundaries between the frames in seconds, shape (T + 1,).
        min_area: The port area in cm² that must be exceeded.

    Returns:
        Spans in time order, labelled "open".
    """
    is_open = speech.nasal_port().area > min_area
    return _merge_equal_labels(np.array(PORT_LABELS)[is_open.astype(int)], frame_edges)


def _merge_equal_labels(labels: NDArray[np.str_], frame_edges: NDArray[np.float64]) -> list[Span]:
    """Return one span per run of consecutive frames with the same non-empty label."""
    run_boundaries = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]
    times = frame_edges[run_boundaries].tolist()
    return [span for span in map(Span, times, times[1:], labels[run_boundaries[:-1]].tolist()) if span.label]
