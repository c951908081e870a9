"""The table with one row per phone, for statistical analysis."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.export.columns import Columns, build_columns
from vtshape.export.quantities import Quantity, get_words_at
from vtshape.phonetics.phone_set import SILENCE, to_ipa
from vtshape.validation import DEFAULT_SECTION_COUNT

if TYPE_CHECKING:
    from vtshape.speech import FloatArray, Speech

# The number of equally spaced times per phone at which the tightest constriction is sought. It is odd, so
# that the midpoint is one of them. They do not depend on the frame rate.
SAMPLES_PER_PHONE = 11
# The first eighth of the tract (about 2 cm) is the larynx tube, which is narrow in every phone.
_LARYNX_SECTION_COUNT = DEFAULT_SECTION_COUNT // 8


def build_phone_columns(speech: "Speech") -> Columns:
    """Measure each phone at its midpoint and at the time of its tightest constriction.

    The tightest constriction is the time at which the smallest cross-sectional area above the larynx tube
    is smallest. If the tract is closed at several times, it is the median of those times.

    Args:
        speech: A predicted result.

    Returns:
        Columns with one row per phone. Pauses have no row, but appear as the neighbour "#".

    Raises:
        VtshapeError: If `speech` consists of measured contours.
    """
    timeline = speech.timeline
    if timeline is None:
        raise VtshapeError(
            "rows='phones' requires phones, and measured contours have none. Use rows='frames'."
        )
    tokens = np.array([SILENCE, *timeline.tokens, SILENCE], object)
    start_times, end_times = timeline.edges[:-1], timeline.edges[1:]
    sample_fractions = (np.arange(SAMPLES_PER_PHONE) + 0.5) / SAMPLES_PER_PHONE
    is_phone = tokens[1:-1] != SILENCE
    # An input of silence only is measured once, to obtain the column names of its empty table.
    indices = np.flatnonzero(is_phone) if is_phone.any() else np.array([0])
    sample_times = start_times[indices, None] + (end_times - start_times)[indices, None] * sample_fractions

    min_areas = _compute_min_areas(speech, sample_times)
    is_tightest = min_areas == min_areas.min(axis=1, keepdims=True)
    median_samples = (2 * is_tightest.cumsum(axis=1) > is_tightest.sum(axis=1, keepdims=True)).argmax(axis=1)
    # Shape (phone count, 2): the sample at the midpoint, and the sample at the tightest constriction.
    selected_samples = np.column_stack([np.full_like(median_samples, SAMPLES_PER_PHONE // 2), median_samples])
    selected_times = np.take_along_axis(sample_times, selected_samples, axis=1)
    measurements = _measure_at(speech, selected_times)
    measurements["min_area_cm2"] = np.take_along_axis(min_areas, selected_samples, axis=1)

    columns: Columns = {
        "word": get_words_at(timeline, selected_times[:, 0]),
        "phone": tokens[indices + 1],
        "phone_ipa": np.array([to_ipa(token) for token in tokens[indices + 1]], object),
        "previous_phone": tokens[indices],
        "next_phone": tokens[indices + 2],
        "start_s": start_times[indices],
        "end_s": end_times[indices],
        "duration_s": (end_times - start_times)[indices],
    }
    for position, prefix in enumerate(("midpoint", "constriction")):
        columns |= {f"{prefix}_{name}": values[:, position] for name, values in measurements.items()}
    return {name: values[is_phone[indices]] for name, values in columns.items()}


def _compute_min_areas(speech: "Speech", times: NDArray[np.float64]) -> "FloatArray":
    """Return the smallest area above the larynx tube, in cm², in the shape of `times`."""
    unique_times, frame_indices = np.unique(times, return_inverse=True)
    areas = speech.at(unique_times).area_function(DEFAULT_SECTION_COUNT).areas
    return areas[:, _LARYNX_SECTION_COUNT:].min(axis=1)[frame_indices].reshape(times.shape)


def _measure_at(speech: "Speech", times: NDArray[np.float64]) -> Columns:
    """Return column name -> values in the shape of `times`, which need not be sorted or distinct."""
    unique_times, frame_indices = np.unique(times, return_inverse=True)
    sampled_speech = speech.at(unique_times)
    quantities = {
        "times": Quantity(unique_times, "s"),
        "formants": Quantity(sampled_speech.formants(), "Hz"),
        **{name: Quantity(values, "cm") for name, values in sampled_speech.tract_variables().items()},
        "port_area": Quantity(sampled_speech.nasal_port().area, "cm2"),
    }
    columns = build_columns(quantities)
    return {name: values[frame_indices].reshape(times.shape) for name, values in columns.items()}
