"""Conversion of a `Speech` to the tube and glottis states that VocalTractLab interpolates."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtshape import Speech, VtshapeError
from vtshape.plugin_api import (
    GlottalControls,
    map_to_french_tokens,
    resolve_time_range,
    validate_number_in_range,
)

SAMPLE_RATE_HZ = 44100
SAMPLES_PER_STATE = 110  # fixed by the tube sequence format
# VocalTractLab attaches the nasal cavity after the last pharynx section.
SECTION_COUNT, PHARYNX_SECTION_COUNT = 40, 16

_STATE_PERIOD_SECONDS = SAMPLES_PER_STATE / SAMPLE_RATE_HZ
_LEAD_IN_STATE_COUNT = 40
# The simulation starts at rest, so a pressure step in the first state would produce a click.
_FADE_IN_STATE_COUNT = 8
_FADE_IN_GAINS = np.sin(np.linspace(0, np.pi / 2, _FADE_IN_STATE_COUNT)) ** 2
_SPEED_RANGE = (0.01, 10.0)
_MAX_SOUND_SECONDS = 4 * 3600.0
_BLOCK_STATE_COUNT = 8192

# The geometric glottis has vocal folds of this length at the reference F0. The length is proportional to
# the square root of F0, and its numerical integration overestimates areas by a factor of 32 / 31.
_EFFECTIVE_FOLD_LENGTH_CM = 1.6 * 32 / 31
_REFERENCE_F0_HZ = 120.0
# Glottal geometry as piecewise linear functions of the rest area: pressed, closed, modal and abducted.
# Compression moves the folds past the midline, which lengthens the closed phase.
_REST_AREA_KNOTS_CM2 = (0.0, 0.02, 0.055, 0.3)
_CHINK_AREAS_CM2 = (0.0, 0.02, 0.025, 0.1)
_FOLD_COMPRESSIONS_CM = (0.04, 0.0, 0.0, 0.0)
_UPPER_EDGE_OFFSETS_CM = (0.0, 0.0, 0.0102, 0.0)

_PHASE_LAG_RADIANS = 1.222
_DOUBLE_PULSING = 0.05
_PULSE_SKEWNESS = 0.1
_FLUTTER_PERCENT = 25.0
_ASPIRATION_DB = {"modal": -10.0, "pressed": -10.0, "breathy": 0.0, "whispered": 0.0}

# Elevation of the sides of the tongue tip, which a midsagittal contour does not show. VocalTractLab uses
# it only to select a noise source: 1 is a grooved jet, 0 a plain burst, and a negative value none.
_TIP_SIDE_ELEVATIONS = {"s": 1.0, "z": 1.0, "S": 1.0, "Z": 1.0, "t": 0.5, "d": 0.3}
_DEFAULT_TIP_SIDE_ELEVATION = -0.3
_JET_MARGIN_SECONDS = 0.012  # by which the noise source extends beyond its phone


class StateBlock(NamedTuple):
    """The arguments of `synthesis_add_tube` after the sample count. Each has one row per state."""

    lengths: NDArray[np.float64]
    areas: NDArray[np.float64]
    articulators: NDArray[np.int32]
    incisor_position: NDArray[np.float64]
    port_area: NDArray[np.float64]
    tip_side_elevation: NDArray[np.float64]
    glottis_parameters: NDArray[np.float64]


class StateSequence:
    """The states of an utterance, `SAMPLES_PER_STATE` samples apart.

    Args:
        speech: The utterance. It must have phones.
        start: Start of the excerpt in seconds. Defaults to `speech.start`.
        end: End of the excerpt in seconds. Defaults to `speech.end`.
        speed: Speed of the movement relative to real time. F0 does not depend on it.
        **glottis_options: The arguments of `Speech.glottis`.

    Attributes:
        duration: Duration of the sound in seconds, without the lead-in.
        lead_in_count: Number of states before `start`, over which the simulation of an excerpt settles.
        times: Time of each state on the axis of `speech`, in seconds, shape (S,).

    Raises:
        VtshapeError: The speech has no phones, an option is invalid, or the sound is over four hours long.
    """

    def __init__(
        self,
        speech: Speech,
        start: float | None = None,
        end: float | None = None,
        speed: float = 1.0,
        **glottis_options: Any,
    ) -> None:
        speed = validate_number_in_range("speed", speed, *_SPEED_RANGE)
        is_excerpt = start is not None or end is not None
        start, end = resolve_time_range(speech, start, end) if is_excerpt else (speech.start, speech.end)
        self.duration = (end - start) / speed
        if self.duration > _MAX_SOUND_SECONDS:
            raise VtshapeError(
                f"speed={speed:g} gives {self.duration:.0f} s of sound, over the limit of "
                f"{_MAX_SOUND_SECONDS:.0f} s. Increase speed, or select an excerpt with start and end."
            )
        self.lead_in_count = _LEAD_IN_STATE_COUNT if start > speech.start else 0
        state_indices = np.arange(-self.lead_in_count, math.ceil(self.duration / _STATE_PERIOD_SECONDS) + 1)
        self.times = start + state_indices * (speed * _STATE_PERIOD_SECONDS)
        self._speech = speech
        self._controls = speech.at(self.times).glottis(**glottis_options)
        self._controls.pressure[:_FADE_IN_STATE_COUNT] *= _FADE_IN_GAINS[: len(self.times)]
        self._aspiration_db = _ASPIRATION_DB[glottis_options.get("phonation", "modal")]
        self._phone_features = glottis_options.get("phone_features")

    def iterate_blocks(self) -> Iterator[StateBlock]:
        """Compute the states in blocks. The contours are resampled, and the areas derived from them.

        Yields:
            Consecutive blocks, with one state for each of `times` in total.
        """
        times = self.times
        tip_side_elevation = self._compute_tip_side_elevation()
        for first_index in range(0, len(times), _BLOCK_STATE_COUNT):
            block = slice(first_index, first_index + _BLOCK_STATE_COUNT)
            resampled_speech = self._speech.at(times[block])
            area_function = resampled_speech.area_function(
                SECTION_COUNT, pharynx_sections=PHARYNX_SECTION_COUNT
            )
            yield StateBlock(
                area_function.lengths.astype(np.float64),
                area_function.areas.astype(np.float64),
                area_function.articulators.astype(np.int32),
                area_function.incisor_position.astype(np.float64),
                resampled_speech.nasal_port().area.astype(np.float64),
                tip_side_elevation[block],
                _compute_glottis_parameters(self._controls, block, self._aspiration_db),
            )

    def _compute_tip_side_elevation(self) -> NDArray[np.float64]:
        timeline, times = self._speech.timeline, self.times
        assert timeline is not None  # checked by Speech.glottis
        tokens = map_to_french_tokens(timeline.tokens, self._phone_features, self._speech.inventory)
        elevations = np.array([_TIP_SIDE_ELEVATIONS.get(t, _DEFAULT_TIP_SIDE_ELEVATION) for t in tokens])
        offsets = (-_JET_MARGIN_SECONDS, 0.0, _JET_MARGIN_SECONDS)
        return np.max([elevations[timeline.get_token_indices(times + offset)] for offset in offsets], axis=0)


def _compute_glottis_parameters(
    controls: GlottalControls, block: slice, aspiration_db: float
) -> NDArray[np.float64]:
    """Return the 11 control parameters of the geometric glottis, whose area at rest equals `rest_area`."""
    f0, rest_area = controls.f0[block], controls.rest_area[block]
    chink_area, compression, upper_edge_offset = (
        np.interp(rest_area, _REST_AREA_KNOTS_CM2, values)
        for values in (_CHINK_AREAS_CM2, _FOLD_COMPRESSIONS_CM, _UPPER_EDGE_OFFSETS_CM)
    )
    fold_length = _EFFECTIVE_FOLD_LENGTH_CM * np.sqrt(f0 / _REFERENCE_F0_HZ)
    lower_edge_displacement = (rest_area - chink_area) / fold_length - compression
    columns = np.broadcast_arrays(
        f0,
        10 * controls.pressure[block],  # dPa
        lower_edge_displacement,
        lower_edge_displacement + upper_edge_offset,
        chink_area,
        _PHASE_LAG_RADIANS,
        controls.voicing[block],
        _DOUBLE_PULSING,
        _PULSE_SKEWNESS,
        _FLUTTER_PERCENT,
        aspiration_db,
    )
    return np.column_stack(columns)
