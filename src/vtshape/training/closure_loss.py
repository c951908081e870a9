"""The loss that closes the stops of a speaker and keeps its other phones open."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape import functional
from vtshape.geometry.velum import compute_port_gap
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import FRICATIVES, GLIDES, NASAL_VOWELS, NASALS, STOPS, VOWELS
from vtshape.training.constrictions import STOPS_BY_PLACE, compute_min_gap

# The target overlap of the walls, so that a stop also closes in a context that training did not include.
_CLOSURE_OVERLAP_CM = 0.07
_MIN_VOWEL_GAP_CM = 0.15
_MIN_CONSONANT_GAP_CM = 0.08
_MIN_NASAL_PORT_GAP_CM = 0.2
_MAX_CLOSED_SIDE_PASSAGE_CM2 = -0.05  # before it is clamped at 0
# Relative to the oral closures.
_OPEN_AIRWAY_WEIGHT = 0.3
_NASAL_PORT_WEIGHT = 0.4


def list_closable_places(speaker: Speaker) -> list[str]:
    """List the places of articulation whose active articulator a speaker predicts.

    Args:
        speaker: A speaker whose parts form a vocal tract.

    Returns:
        Keys of `STOPS_BY_PLACE`.
    """
    return [place for place in STOPS_BY_PLACE if place != "lips" or "lower_lip" in speaker.parts]


def compute_closure_loss(
    speaker: Speaker, contours: Tensor, side_passage: Tensor, phones: NDArray[np.str_]
) -> Tensor:
    """Sum the distances by which N phones miss their articulatory goals.

    Args:
        speaker: The speaker that defines the parts and the anatomy.
        contours: Decoded network output at the middle of each phone in cm, shape (N, parts, 50, 2).
        side_passage: The network's side passage at the same times in cm², shape (N,).
        phones: The French SAMPA token of each phone, shape (N,).

    Returns:
        A scalar in cm, which is 0 if every goal is met.
    """
    frames = functional.build_frames_from_network_output(
        contours, side_passage, speaker, resolve_collisions=False
    )
    min_gap = compute_min_gap(frames.profile)
    # Without a side passage, a tongue tip contact would turn /l/ into a stop.
    has_side_passage = speaker.network.sizes.get("has_side_passage", False)
    open_consonants = (*FRICATIVES, *GLIDES, "R") + (() if has_side_passage else ("l",))
    shortfalls = [
        (VOWELS, _OPEN_AIRWAY_WEIGHT * (_MIN_VOWEL_GAP_CM - min_gap)),
        (open_consonants, _OPEN_AIRWAY_WEIGHT * (_MIN_CONSONANT_GAP_CM - min_gap)),
    ]
    for place in list_closable_places(speaker):
        shortfalls.append(
            (STOPS_BY_PLACE[place], compute_min_gap(frames.profile, place) + _CLOSURE_OVERLAP_CM)
        )
    if has_side_passage:
        shortfalls.append((STOPS + NASALS, side_passage - _MAX_CLOSED_SIDE_PASSAGE_CM2))
    if "soft_palate" in speaker.parts:
        port_gap = compute_port_gap(frames.reference_contours, frames.anatomy.tract_scale)
        shortfalls += [
            (STOPS, _NASAL_PORT_WEIGHT * (port_gap + _CLOSURE_OVERLAP_CM)),
            (NASALS + NASAL_VOWELS, _NASAL_PORT_WEIGHT * (_MIN_NASAL_PORT_GAP_CM - port_gap)),
        ]
    masks = torch.as_tensor(
        np.stack([np.isin(phones, tokens) for tokens, _ in shortfalls]), device=contours.device
    )
    return (torch.stack([shortfall for _, shortfall in shortfalls]).relu() * masks).sum()
