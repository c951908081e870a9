"""Correction of a palate that is tracked too far from the tongue.

Real-time MRI does not show the boundary between two tissues in contact, so a tracker leaves a gap there.
The gap that remains in the tightest stops is an estimate of that offset.
"""

from collections.abc import Sequence

import numpy as np
import torch

from vtshape import functional
from vtshape.geometry.parts import POINT_COUNT, reference, stack_planar_contours, to_planar, to_shapes
from vtshape.model.speaker import Speaker
from vtshape.phonetics.timeline import Timeline
from vtshape.training.constrictions import STOPS_BY_PLACE, classify_tokens, compute_min_gap

MAX_PALATE_OFFSET_CM = 0.6

_GAP_QUANTILE = 0.25
_MAX_TIMELINE_COUNT = 100
# Place of articulation -> x of the reference palate in cm at which its offset applies in full.
_PLACE_X_CM = {"tongue_tip": 1.0, "tongue_body": 3.5}
# The offset falls to 0 at the knee of the velum, so that the nasal port does not change.
_VELUM_KNEE_INDEX = 30


def estimate_palate_offsets(speaker: Speaker, timelines: Sequence[Timeline]) -> dict[str, float]:
    """Estimate how far the palate is from the tongue when they should be in contact.

    Args:
        speaker: A speaker with a measured hard palate, before the closure stage.
        timelines: The phones of its training corpus.

    Returns:
        "tongue_tip" and "tongue_body" -> the lower quartile of the predicted gap in the stops of that place,
        in cm, from 0 to `MAX_PALATE_OFFSET_CM`. It is 0 for a place without stops.
    """
    french_tokens = classify_tokens(speaker.tokens)
    gaps: dict[str, list[float]] = {place: [] for place in _PLACE_X_CM}
    for timeline in timelines[:: 1 + len(timelines) // _MAX_TIMELINE_COUNT]:
        motion = speaker.predict_motion(timeline)
        phones = [french_tokens.get(token, "") for token in timeline.tokens]
        phone_midpoints = (timeline.edges[:-1] + timeline.edges[1:]) / 2
        frames = functional.build_frames_from_network_output(*motion.at(phone_midpoints), speaker)
        for place, values in gaps.items():
            values.extend(
                compute_min_gap(frames.profile, place).numpy()[np.isin(phones, STOPS_BY_PLACE[place])]
            )
    return {
        place: float(np.clip(np.quantile(values or [0.0], _GAP_QUANTILE), 0, MAX_PALATE_OFFSET_CM))
        for place, values in gaps.items()
    }


def lower_palate(speaker: Speaker, offsets: dict[str, float]) -> None:
    """Move the palate of a speaker towards the tongue, by the same distance in every frame.

    Args:
        speaker: The speaker to modify in place. Its network must have a basis.
        offsets: The result of `estimate_palate_offsets`.
    """
    anatomy, mean = speaker.anatomy.with_scaling(None), speaker.network.mean
    place_offsets = [offsets[place] / anatomy.scale for place in _PLACE_X_CM]
    distances = {
        "hard_palate": np.interp(reference()["hard_palate"][:, 0], list(_PLACE_X_CM.values()), place_offsets),
        "soft_palate": np.interp(
            range(POINT_COUNT), (_VELUM_KNEE_INDEX, POINT_COUNT - 1), (0, place_offsets[1])
        ),
    }
    displacements = {
        part: to_planar(torch.tensor(values[None, :, None] * (0, -1)).to(mean))
        for part, values in distances.items()
        if part in speaker.parts
    }
    contours = anatomy.displace_contours(to_shapes(speaker.parts, mean[None]), displacements)
    mean.copy_(stack_planar_contours(contours, speaker.parts)[0])
