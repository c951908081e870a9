"""The fraction of phones that meet their articulatory goal in the area function."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from vtshape.phonetics.phone_set import FRICATIVES, NASAL_VOWELS, NASALS, STOPS, VOWELS
from vtshape.phonetics.timeline import Timeline
from vtshape.tract_frames import TractFrames
from vtshape.training.constrictions import STOPS_BY_PLACE, compute_min_gap

_LIP_PARTS = ("lower_lip", "upper_lip")
_TONGUE_TIP_PARTS = ("tongue", "hard_palate")
_TONGUE_BODY_PARTS = ("tongue", "hard_palate", "soft_palate")
_PORT_PARTS = ("soft_palate", "pharynx")
# Tract variable -> the parts that must be measured. Otherwise its error would describe imputed contours.
_REQUIRED_PARTS = {
    "lip_aperture": _LIP_PARTS,
    "lip_protrusion": _LIP_PARTS,
    "tongue_tip_constriction_degree": _TONGUE_TIP_PARTS,
    "tongue_tip_constriction_place": _TONGUE_TIP_PARTS,
    "tongue_body_constriction_degree": _TONGUE_BODY_PARTS,
    "tongue_body_constriction_place": _TONGUE_BODY_PARTS,
    "velum_opening": _PORT_PARTS,
    "tract_length": (*_LIP_PARTS, *_TONGUE_BODY_PARTS, "pharynx", "arytenoid"),
}


class _Goal(NamedTuple):
    phones: tuple[str, ...]  # in French SAMPA
    location: str  # a key of the result of `detect_closures`
    is_closed: bool


# The keys are stored in the `item` column of the evaluation CSV.
_GOALS = {
    "stops_close": _Goal(STOPS, "tract", True),
    "lips_close": _Goal(STOPS_BY_PLACE["lips"], "lips", True),
    "tongue_tip_touches": _Goal(STOPS_BY_PLACE["tongue_tip"], "tongue_tip", True),
    "tongue_body_touches": _Goal(STOPS_BY_PLACE["tongue_body"], "tongue_body", True),
    "vowels_open": _Goal(VOWELS, "tract", False),
    "fricatives_open": _Goal(FRICATIVES, "tract", False),
    "velum_opens": _Goal(NASALS + NASAL_VOWELS, "port", False),
    "velum_closes": _Goal(STOPS, "port", True),
}


def list_measurable_variables(parts: Collection[str]) -> list[str]:
    """List the tract variables that depend on measured contours only.

    Args:
        parts: The measured parts.

    Returns:
        Tract variable names.
    """
    return [name for name, required_parts in _REQUIRED_PARTS.items() if set(required_parts) <= set(parts)]


def detect_closures(frames: TractFrames) -> dict[str, Tensor]:
    """Find the frames in which the default area function, or the nasal port, has an area of 0.

    Args:
        frames: T frames.

    Returns:
        Booleans of shape (T,) for "tract" (any section), for each key of `STOPS_BY_PLACE`, and for "port".
    """
    is_closed = frames.compute_area_function().areas.amin(dim=1) == 0
    return {
        "tract": is_closed,
        **{place: is_closed & (compute_min_gap(frames.profile, place) <= 0) for place in STOPS_BY_PLACE},
        "port": frames.compute_nasal_port().area == 0,
    }


def compute_goal_rates(
    closures: Mapping[str, NDArray[np.bool_]],
    timelines: Sequence[Timeline],
    frame_times: Sequence[NDArray[np.float64]],
    french_tokens: Mapping[str, str],
) -> dict[str, float]:
    """Compute the fraction of phones that meet each goal in at least one frame.

    Args:
        closures: The result of `detect_closures` for the concatenated frames of all timelines.
        timelines: The phones of each recording. A phone that contains no frame is not counted.
        frame_times: The frame times of each recording in seconds.
        french_tokens: The result of `classify_tokens`.

    Returns:
        Goal name -> fraction from 0 to 1. A goal that applies to none of the phones is absent.
    """
    phone_starts, phones, frame_offset = [], [], 0
    for timeline, times in zip(timelines, frame_times, strict=True):
        token_indices, first_frames = np.unique(timeline.get_token_indices(times), return_index=True)
        phone_starts.append(first_frames + frame_offset)
        phones += [french_tokens.get(timeline.tokens[index], "") for index in token_indices]
        frame_offset += len(times)

    rates = {}
    for name, goal in _GOALS.items():
        if (has_goal := np.isin(phones, goal.phones)).any():
            is_met = closures[goal.location] == goal.is_closed
            rates[name] = float(np.logical_or.reduceat(is_met, np.concatenate(phone_starts))[has_goal].mean())
    return rates
