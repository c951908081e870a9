"""Coarticulated movement by rule, after Öhman: consonant gestures superimposed on a vowel-to-vowel track.

Each articulator has its own timing. It follows the vowels, moves part of the way towards the consonants
for which it is not critical, and reaches the target of those for which it is. All durations are seconds.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

from recipes.phone_specifications import CONSONANTS
from recipes.phone_targets import PhoneTargets
from recipes.shape_space import FACTORS, ShapeSpace, build_point_weights
from vtshape.geometry.parts import PARTS, POINT_COUNT, TONGUE_TIP_INDEX
from vtshape.model.motion import Motion
from vtshape.phonetics.phone_set import FRICATIVES, GLIDES, NASAL_VOWELS, NASALS, SILENCE, STOPS, VOWELS
from vtshape.phonetics.timeline import Timeline

FloatArray = NDArray[np.float64]

FPS = 50
ARTICULATORS = ("jaw", "body", "tip", "lips", "velum")

# Standard deviation of the transition between two vowels that each last `_REFERENCE_VOWEL_SECONDS`.
# It grows with the square root of their duration, within `_TRANSITION_FACTOR_RANGE`.
_VOWEL_TRANSITION_SECONDS = {"jaw": 0.032, "body": 0.027, "tip": 0.027, "lips": 0.026, "velum": 0.03}
_REFERENCE_VOWEL_SECONDS = 0.1
_TRANSITION_FACTOR_RANGE = (0.9, 2.2)
# Centre of that transition, as a fraction of the consonants between the vowels. Rounding is anticipated.
_VOWEL_TRANSITION_FRACTIONS = {"jaw": 0.5, "body": 0.42, "tip": 0.42, "lips": 0.25, "velum": 0.5}
_NASAL_VOWEL_ANTICIPATION_SECONDS = 0.015

# Each gesture has a ramp on either side, of which one part lies outside the consonant and one inside.
_CRITICAL_RAMP_SECONDS = {"lips": (0.05, 0.018), "tip": (0.08, 0.026), "body": (0.075, 0.022)}
_NONCRITICAL_RAMP_SECONDS = (0.072, 0.046)
_GLIDE_RAMP_SECONDS = (0.075, 0.035)
_VELUM_RAMP_SECONDS = {"nasal": (0.09, 0.02), "obstruent": (0.055, 0.014)}
# The velum stays partly lowered after a nasal. That opening decays exponentially with this time constant.
_NASAL_CARRYOVER_SECONDS = 0.11
_NASAL_CARRYOVER_WEIGHT = 0.52
# Standard deviation of the smoothing of the factors that are too slow to follow a consonant.
_FACTOR_SMOOTHING_SECONDS = {"larynx": 0.055, "protrusion": 0.02, "jaw": 0.02}
# An alignment ends a stop at the onset of voicing, which follows the release by this duration.
_VOICE_ONSET_SECONDS = {"p": 0.019, "t": 0.031, "k": 0.042, "b": 0.008, "d": 0.012, "g": 0.021}

# The transition to the rest posture starts and ends at these distances into a pause.
_REST_RAMP_SECONDS = (0.025, 0.17)
# The mouth closes earlier than that. Otherwise it would open for the nearest vowel between a consonant
# and the pause, like an extra syllable.
_MOUTH_FACTORS = ("jaw", "lip_height")
_MOUTH_RAMP_SECONDS = {"consonant": (-0.075, 0.005), "vowel": (-0.075, 0.055)}
_MIN_REST_PAUSE_SECONDS = (0.05, 0.1)  # shorter pauses have no effect on the mouth, longer ones have all

_SIDE_PASSAGE_RANGE_CM2 = (-0.2, 0.2)  # outside and inside /l/; a negative value means closed


@dataclass(frozen=True)
class GestureModel:
    """The rules, with the shape space and the phone targets that they act on."""

    space: ShapeSpace
    targets: PhoneTargets

    def compute_motion(self, timeline: Timeline) -> Motion:
        """Articulate a timeline.

        Args:
            timeline: French tokens and their times.

        Returns:
            The movement at `FPS`, before collisions are resolved.
        """
        times = timeline.compute_frame_times(FPS)
        rest_weights = _compute_rest_weights(timeline, times)
        tracks = [self._compute_track(timeline, times, name, rest_weights) for name in ARTICULATORS]
        basis = _build_articulator_regions()[:, None] * self.space.basis
        side_passage = np.interp(_compute_laterality(timeline, times), (0, 1), _SIDE_PASSAGE_RANGE_CM2)
        return Motion(
            timeline.start,
            FPS,
            PARTS,
            torch.tensor(np.hstack(tracks)).float(),
            self.space.mean,
            basis.flatten(0, 1),
            torch.tensor(side_passage).float(),
        )

    def _compute_track(
        self, timeline: Timeline, times: FloatArray, articulator: str, rest_weights: FloatArray
    ) -> FloatArray:
        """Return the factor values that drive one articulator, shape (T, factors)."""
        vowel_weights = _compute_vowel_weights(timeline, times, articulator)
        rest = self.targets.rest.numpy()
        track = vowel_weights @ self.targets.vowels.numpy()
        track += rest_weights * (rest - track)
        if articulator == "velum":
            track += _compute_nasal_carryover(timeline, times)[:, None] * (rest - track).clip(min=0)
        for is_critical in (False, True):
            token_indices = [
                index
                for index, token in enumerate(timeline.tokens)
                if token in CONSONANTS and _is_critical(token, articulator) == is_critical
            ]
            if not token_indices or (articulator == "velum" and not is_critical):
                continue
            activations = np.stack(
                [_compute_activation(timeline, k, times, articulator) for k in token_indices]
            )
            targets = np.stack(
                [vowel_weights @ self.targets.consonants[timeline.tokens[k]].numpy() for k in token_indices]
            )
            # The high exponent makes two critical gestures switch at the boundary between them.
            dominance = activations ** (6 if is_critical else 2) + 1e-12
            target = np.einsum("ct,ctf->tf", dominance / dominance.sum(axis=0), targets)
            track += np.linalg.norm(activations, axis=0).clip(max=1)[:, None] * (target - track)
        for factor, seconds in _FACTOR_SMOOTHING_SECONDS.items():
            column = track[:, FACTORS.index(factor)]
            column[:] = gaussian_filter1d(column, seconds * FPS, mode="nearest")
        return track


def _is_critical(token: str, articulator: str) -> bool:
    if articulator == "velum":
        return token in STOPS + FRICATIVES + NASALS
    if token in GLIDES or token == "J":
        return articulator in ("body", "tip") or (articulator == "lips" and token in "wH")
    return articulator == CONSONANTS[token].articulator


def _compute_activation(timeline: Timeline, index: int, times: FloatArray, articulator: str) -> FloatArray:
    """Return the control, from 0 to 1, that the consonant at `index` has over an articulator."""
    token, (start, end) = timeline.tokens[index], timeline.edges[index : index + 2]
    if not _is_critical(token, articulator):
        outside, inside = _NONCRITICAL_RAMP_SECONDS
    elif articulator == "velum":
        outside, inside = _VELUM_RAMP_SECONDS["nasal" if token in NASALS else "obstruent"]
    elif token in GLIDES:
        outside, inside = _GLIDE_RAMP_SECONDS[0], min(_GLIDE_RAMP_SECONDS[1], (end - start) / 2)
    else:
        outside, inside = _CRITICAL_RAMP_SECONDS[articulator]
        end -= min(_VOICE_ONSET_SECONDS.get(token, 0.0), 0.3 * (end - start))
        inside = min(inside, 0.45 * (end - start))
    # The ramps are shortened beside a short phone, which they would otherwise cover, and lengthened beside
    # a long one.
    onset_factor, offset_factor = (
        np.interp(_get_duration(timeline, index + side) / outside, (0.5, 1.1, 2.5, 6), (0.55, 1, 1, 1.3))
        if _get_token(timeline, index + side) != SILENCE
        else 1.0
        for side in (-1, 1)
    )
    if articulator == "velum" and token in NASALS:
        offset_factor *= 0.6
    onset = (times - start + onset_factor * outside) / (onset_factor * (outside + inside))
    offset = (end + offset_factor * outside - times) / (offset_factor * (outside + inside))
    return _apply_cosine_ramp(onset) * _apply_cosine_ramp(offset)


def _get_token(timeline: Timeline, index: int) -> str:
    return timeline.tokens[index] if 0 <= index < len(timeline.tokens) else SILENCE


def _get_duration(timeline: Timeline, index: int) -> float:
    return float(timeline.edges[index + 1] - timeline.edges[index])


def _apply_cosine_ramp(fraction: FloatArray) -> FloatArray:
    return (1 - np.cos(np.pi * fraction.clip(0, 1))) / 2


def _compute_vowel_weights(timeline: Timeline, times: FloatArray, articulator: str) -> FloatArray:
    """Return the weight of each vowel, shape (T, vowels). Overlapping transitions cause undershoot."""
    tokens, edges = timeline.tokens, timeline.edges
    vowel_indices = [index for index, token in enumerate(tokens) if token in VOWELS]
    weights = np.zeros((len(times), len(VOWELS)))
    remaining_weight = np.ones(len(times))
    for index, next_index in pairwise(vowel_indices):
        if pauses := [k for k in range(index + 1, next_index) if tokens[k] == SILENCE]:
            centre = (edges[pauses[0]] + edges[pauses[-1] + 1]) / 2
        else:
            fraction = _VOWEL_TRANSITION_FRACTIONS[articulator]
            centre = edges[index + 1] + fraction * (edges[next_index] - edges[index + 1])
        if articulator == "velum" and tokens[next_index] in NASAL_VOWELS:
            centre -= _NASAL_VOWEL_ANTICIPATION_SECONDS
        duration = min(_get_duration(timeline, index), _get_duration(timeline, next_index))
        rate_factor = np.clip(np.sqrt(duration / _REFERENCE_VOWEL_SECONDS), *_TRANSITION_FACTOR_RANGE)
        progress = ndtr((times - centre) / (rate_factor * _VOWEL_TRANSITION_SECONDS[articulator]))
        later_weight = np.minimum(remaining_weight, progress)
        weights[:, VOWELS.index(tokens[index])] += remaining_weight - later_weight
        remaining_weight = later_weight
    weights[:, VOWELS.index(tokens[vowel_indices[-1]] if vowel_indices else "@")] += remaining_weight
    return weights


def _compute_nasal_carryover(timeline: Timeline, times: FloatArray) -> FloatArray:
    """Return the residual velum lowering, from 0 to 1, after each nasal and until the next obstruent."""
    carryover = np.zeros(len(times))
    for index, token in enumerate(timeline.tokens):
        if token in NASALS + NASAL_VOWELS:
            start, end = timeline.edges[index : index + 2]
            decay = np.exp(-(times - end).clip(min=0) / _NASAL_CARRYOVER_SECONDS)
            carryover = np.maximum(carryover, decay * (times >= start))
        elif token in STOPS + FRICATIVES:
            carryover[times >= timeline.edges[index : index + 2].mean()] = 0
    return _NASAL_CARRYOVER_WEIGHT * carryover


def _compute_rest_weights(timeline: Timeline, times: FloatArray) -> FloatArray:
    """Return the weight of the rest posture in each factor, shape (T, factors)."""
    is_silent = np.r_[False, np.array(timeline.tokens) == SILENCE, False]
    is_mouth_factor = np.isin(FACTORS, _MOUTH_FACTORS)
    weights = np.zeros((len(times), len(FACTORS)))
    for first_index, end_index in np.flatnonzero(np.diff(is_silent)).reshape(-1, 2):
        start, end = timeline.edges[[first_index, end_index]]
        posture_weight, mouth_weight = np.ones(len(times)), np.ones(len(times))
        for neighbour_index, distances in ((first_index - 1, times - start), (end_index, end - times)):
            neighbour = _get_token(timeline, neighbour_index)
            if neighbour != SILENCE:
                mouth_ramp = _MOUTH_RAMP_SECONDS["vowel" if neighbour in VOWELS else "consonant"]
                posture_weight *= _apply_cosine_ramp(np.interp(distances, _REST_RAMP_SECONDS, (0, 1)))
                mouth_weight *= _apply_cosine_ramp(np.interp(distances, mouth_ramp, (0, 1)))
        if first_index > 0 and end_index < len(timeline.tokens):
            mouth_weight *= np.interp(end - start, _MIN_REST_PAUSE_SECONDS, (0, 1))
        weights += np.where(is_mouth_factor, mouth_weight[:, None], posture_weight[:, None])
    return weights.clip(max=1)


def _compute_laterality(timeline: Timeline, times: FloatArray) -> FloatArray:
    """Return how far the sides of the tongue are lowered, from 0 to 1. Another tip gesture raises them."""
    lateral, central = np.zeros(len(times)), np.zeros(len(times))
    for index, token in enumerate(timeline.tokens):
        if token in CONSONANTS and CONSONANTS[token].articulator == "tip":
            activation = lateral if token == "l" else central
            np.maximum(activation, _compute_activation(timeline, index, times, "tip"), out=activation)
    return lateral**7 / (lateral**6 + central**6 + 1e-12)


def _build_articulator_regions() -> torch.Tensor:
    """Return the weight of each articulator at each contour point, shape (articulators, parts, 50, 1)."""
    all_points = np.ones((POINT_COUNT, 1))
    tip = build_point_weights((25, 0), (35, 1))
    floor = build_point_weights((TONGUE_TIP_INDEX + 2, 0), (POINT_COUNT - 1, 1))
    lip = build_point_weights((0, 0), (12, 1), (33, 1), (POINT_COUNT - 1, 0))
    throat = dict.fromkeys(("epiglottis", "arytenoid", "vocal_folds", "pharynx"), all_points)
    regions = {
        "jaw": {"lower_incisor": all_points, "lower_lip": 1 - lip, "tongue": floor},
        "body": {"tongue": 1 - tip, **throat},
        "tip": {"tongue": tip - floor},
        "lips": {"lower_lip": lip, "upper_lip": all_points},
        "velum": {"soft_palate": all_points},
    }
    weights = [[regions[name].get(part, 0 * all_points) for part in PARTS] for name in ARTICULATORS]
    return torch.tensor(np.array(weights)).float()
