"""Laryngeal and subglottal controls of a timeline, independent of any simulator.

The timing is French: the glottis is adducted again at the release of a voiceless stop, which is therefore
unaspirated, and a voiced stop is voiced throughout its closure.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.tables import TableOption
from vtshape.phonetics.phone_set import SILENCE, STOPS, VOICELESS
from vtshape.phonetics.timeline import Timeline
from vtshape.prosody.intonation import Pitch, compute_f0_contour
from vtshape.prosody.phone_features import map_to_french_tokens
from vtshape.validation import validate_number_in_range

Track = NDArray[np.float64]


class _Phonation(NamedTuple):
    rest_area_cm2: float  # in vowels
    voicing: float


class _RampTiming(NamedTuple):
    """A linear transition between two phones. Delays are from their boundary to the ramp's centre."""

    duration_seconds: float
    rise_delay_seconds: float
    fall_delay_seconds: float


DEFAULT_PRESSURE_PA = 800.0
PRESSURE_RANGE_PA = (100.0, 2000.0)

MODAL_REST_AREA_CM2 = 0.055
ABDUCTED_REST_AREA_CM2 = 0.30
_PHONATIONS = {
    "modal": _Phonation(MODAL_REST_AREA_CM2, voicing=1.0),
    "breathy": _Phonation(0.18, voicing=0.7),
    "pressed": _Phonation(0.005, voicing=1.0),
    "whispered": _Phonation(0.15, voicing=0.0),
}

# A voiced fricative is partly abducted, to supply the airflow that its turbulence needs.
_VOICED_FRICATIVE_ABDUCTION = {"v": 0.3, "z": 0.4, "Z": 0.4, "R": 0.2}
# A voiced stop reduces its airflow. The pressure behind the closure then rises slowly, and voicing lasts.
_VOICED_STOP_REST_AREA_CM2 = 0.02

_PRESSURE_RAMP = _RampTiming(0.05, rise_delay_seconds=0.008, fall_delay_seconds=-0.005)
_VOICING_RAMP = _RampTiming(0.02, rise_delay_seconds=-0.003, fall_delay_seconds=0.005)
_ABDUCTION_RAMP = _RampTiming(0.03, rise_delay_seconds=0.0, fall_delay_seconds=-0.005)
# The pressure is held this long into a pause after a stop, so that the stop is released.
_FINAL_RELEASE_SECONDS = 0.03
# The glottis keeps the state of the adjacent phone for this long at each end of a pause.
_PAUSE_MARGIN_SECONDS = 0.08


@dataclass(frozen=True)
class GlottalControls:
    """Controls of the voice source. Each has shape (T,).

    Attributes:
        f0: Fundamental frequency in Hz, continuous through voiceless phones and pauses.
        pressure: Subglottal pressure in Pa.
        voicing: Relative amplitude of vocal fold vibration, from 0 to 1.
        abduction: Glottal opening, from 0 (modal voice or tighter) to 1 (as in /s/).
        rest_area: Glottal area in cm² without vibration, including the posterior chink.
    """

    f0: Track
    pressure: Track
    voicing: Track
    abduction: Track
    rest_area: Track


def compute_glottal_controls(
    timeline: Timeline,
    times: Track,
    pitch: Pitch = None,
    *,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: TableOption = None,
    inventory: Collection[str] | None = None,
) -> GlottalControls:
    """Compute the glottal controls from the phones, by rule.

    Args:
        timeline: The phones and words.
        times: Increasing time points in seconds, shape (T,).
        pitch: A mean F0 in Hz, the path of a Praat PitchTier, or (seconds, Hz) pairs.
        pressure: Subglottal pressure during speech, from 100 to 2000 Pa. Defaults to 800 Pa.
        phonation: "modal", "breathy", "pressed" or "whispered".
        phone_features: Token -> French phone of the same voicing and manner, for tokens that are not in a
            French alphabet, IPA or ARPAbet.
        inventory: All tokens of the speaker, from which their alphabet is detected.

    Returns:
        The controls at `times`.

    Raises:
        MissingPhoneFeaturesError: The voicing of a token is unknown.
        VtshapeError: `pitch`, `pressure`, `phonation` or `phone_features` is invalid.

    Example:
        >>> timeline = Timeline(("s", "a"), np.array([0.0, 0.1, 0.2]))
        >>> controls = compute_glottal_controls(timeline, np.array([0.05, 0.15]), pressure=600)
        >>> controls.voicing.tolist(), controls.pressure.tolist(), controls.rest_area.tolist()
        ([0.0, 1.0], [600.0, 600.0], [0.3, 0.055])
    """
    if pressure is None:
        pressure = DEFAULT_PRESSURE_PA
    pressure = validate_number_in_range("pressure", pressure, *PRESSURE_RANGE_PA, "Pa")
    if not isinstance(phonation, str) or phonation not in _PHONATIONS:
        raise VtshapeError(f"phonation must be one of {', '.join(_PHONATIONS)}, got {phonation!r}.")
    vowel_rest_area, vowel_voicing = _PHONATIONS[phonation]
    timeline = replace(timeline, tokens=map_to_french_tokens(timeline.tokens, phone_features, inventory))

    tokens = np.array(timeline.tokens)
    is_silent = tokens == SILENCE
    is_voiced = ~(_find_voiceless_phones(timeline.tokens) | is_silent)
    phone_abduction = np.where(
        is_voiced, [_VOICED_FRICATIVE_ABDUCTION.get(token, 0.0) for token in timeline.tokens], 1.0
    )
    precedes_pause = np.array([token in STOPS for token in timeline.tokens[:-1]], bool) & is_silent[1:]
    pressure_edges = timeline.edges + np.pad(_FINAL_RELEASE_SECONDS * precedes_pause, 1)
    glottal_edges = _move_edges_into_pauses(timeline.edges, is_silent)

    opening = _interpolate_levels(glottal_edges, phone_abduction, times, _ABDUCTION_RAMP)
    rest_area = (1 - opening) * vowel_rest_area + opening * ABDUCTED_REST_AREA_CM2
    if vowel_voicing and vowel_rest_area > _VOICED_STOP_REST_AREA_CM2:
        is_voiced_stop = is_voiced & np.isin(tokens, STOPS)
        adduction = _interpolate_levels(timeline.edges, 1.0 * is_voiced_stop, times, _ABDUCTION_RAMP)
        rest_area += adduction * (_VOICED_STOP_REST_AREA_CM2 - rest_area)
    abduction = (rest_area - MODAL_REST_AREA_CM2) / (ABDUCTED_REST_AREA_CM2 - MODAL_REST_AREA_CM2)
    return GlottalControls(
        f0=compute_f0_contour(timeline, times, pitch),
        pressure=pressure * _interpolate_levels(pressure_edges, 1.0 * ~is_silent, times, _PRESSURE_RAMP),
        voicing=vowel_voicing * _interpolate_levels(glottal_edges, 1.0 * is_voiced, times, _VOICING_RAMP),
        abduction=abduction.round(6).clip(0, 1),
        rest_area=rest_area,
    )


def _find_voiceless_phones(tokens: tuple[str, ...]) -> NDArray[np.bool_]:
    """Return a mask of the voiceless consonants, including /R/ next to another voiceless consonant."""
    is_voiceless = np.array([False, *(token in VOICELESS for token in tokens), False])
    has_voiceless_neighbour = is_voiceless[:-2] | is_voiceless[2:]
    return is_voiceless[1:-1] | ((np.array(tokens) == "R") & has_voiceless_neighbour)


def _move_edges_into_pauses(edges: Track, is_silent: NDArray[np.bool_]) -> Track:
    margins = np.minimum(_PAUSE_MARGIN_SECONDS, np.diff(edges) / 2) * is_silent
    shifted_edges = edges.copy()
    shifted_edges[1:-1] += margins[1:] * ~is_silent[:-1] - margins[:-1] * ~is_silent[1:]
    return shifted_edges


def _interpolate_levels(edges: Track, levels: Track, times: Track, ramp: _RampTiming) -> Track:
    """Sample a step function with `levels` in [0, 1], smoothed by a moving average of the ramp's duration."""
    delays = np.where(np.diff(levels) > 0, ramp.rise_delay_seconds, ramp.fall_delay_seconds)
    step_times = np.maximum.accumulate(edges[1:-1] + delays)
    knots = np.concatenate([[min(edges[0], times[0]) - 1], step_times, [max(edges[-1], times[-1]) + 1]])
    integral = np.concatenate([[0], np.cumsum(levels * np.diff(knots))])
    upper, lower = (np.interp(times + sign * ramp.duration_seconds / 2, knots, integral) for sign in (1, -1))
    return ((upper - lower) / ramp.duration_seconds).round(6).clip(0, 1)
