"""The per-frame quantities that the data formats contain, with their units."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.phonetics.timeline import BOUNDARY_OFFSET_SECONDS, Timeline
from vtshape.prosody.phone_features import MissingPhoneFeaturesError
from vtshape.validation import DEFAULT_SECTION_COUNT

if TYPE_CHECKING:
    from vtshape.geometry.sections import AreaFunction
    from vtshape.prosody.glottis import GlottalControls
    from vtshape.speech import FloatArray, Speech

LAYOUT_VERSION = 1  # The version of the .csv, .json, .mat, .Table and .elie.json layouts.
SIDE_BRANCH_UNITS = {"areas": "cm2", "lengths": "cm", "junction_position": "cm", "overlap_volume": "cm3"}
DEFAULT_GLOTTAL_OPTIONS = {"pitch": None, "pressure": None, "phonation": "modal", "phone_features": None}

_GLOTTAL_UNITS = {"f0": "Hz", "pressure": "Pa", "voicing": "", "abduction": "", "rest_area": "cm2"}


class Quantity(NamedTuple):
    """An array whose first axis is the frame, and its unit ("" if it has none)."""

    values: NDArray[Any]
    unit: str = ""


def compute_export_area_function(
    speech: "Speech", sections: int | None, length: float | None = None, pharynx_sections: int | None = None
) -> "AreaFunction[FloatArray]":
    """Compute the area function that an exporter's options specify.

    Args:
        speech: The result to export.
        sections: The number of sections, or None for the default.
        length: The section length in cm, as an alternative to `sections`.
        pharynx_sections: The number of sections below the nasal port.

    Returns:
        The value of `Speech.area_function`.

    Raises:
        VtshapeError: If the options are invalid or contradict each other.
    """
    if sections is not None and length is not None:
        raise VtshapeError(
            f"sections={sections!r} and length={length!r} both set the number of sections. Give one of them."
        )
    section_count = DEFAULT_SECTION_COUNT if sections is None else sections
    return speech.area_function(section_count, length=length, pharynx_sections=pharynx_sections)


def compute_optional_glottis(speech: "Speech", **glottal_options: Any) -> "GlottalControls | None":
    """Compute the glottal controls for a format that remains useful without them.

    Args:
        speech: The result to export.
        **glottal_options: The arguments of `Speech.glottis`.

    Returns:
        The controls. None if all options have their defaults and the voicing is unknown, as for measured
        contours or a speaker whose tokens are in no known alphabet.

    Raises:
        VtshapeError: If an option is invalid, or is set although the voicing is unknown.
    """
    has_default_options = all(
        isinstance(value, str | None) and value == DEFAULT_GLOTTAL_OPTIONS[name]
        for name, value in glottal_options.items()
    )
    if has_default_options and speech.timeline is None:
        return None
    try:
        return speech.glottis(**glottal_options)
    except MissingPhoneFeaturesError as error:
        if not has_default_options:
            raise
        warnings.warn(f"The glottal controls are not exported. {error}", stacklevel=2)
        return None


def get_words_at(timeline: Timeline, times: NDArray[np.float64]) -> NDArray[np.object_]:
    """Return the word at each time.

    Args:
        timeline: The timeline that contains the words.
        times: Increasing times in seconds, shape (T,).

    Returns:
        Spellings, shape (T,), with "" outside words.
    """
    labels = np.full(len(times), "", dtype=object)
    boundaries = np.searchsorted(times + BOUNDARY_OFFSET_SECONDS, [word[:2] for word in timeline.words])
    for word, (first_index, end_index) in zip(timeline.words, boundaries.tolist(), strict=True):
        labels[first_index:end_index] = word.label
    return labels


def collect_frame_labels(speech: "Speech") -> dict[str, Quantity]:
    """Collect the time and the labels of each frame.

    Args:
        speech: The result to export.

    Returns:
        `times` and, except for measured contours, `phones`, `words` and `unknown`, each of shape (T,).
    """
    quantities = {"times": Quantity(speech.times, "s")}
    if speech.timeline:
        quantities |= {
            "phones": Quantity(speech.phones.astype(object)),
            "words": Quantity(get_words_at(speech.timeline, speech.times)),
            "unknown": Quantity(speech.unknown),
        }
    return quantities


def collect_frame_quantities(
    speech: "Speech", area_function: "AreaFunction[FloatArray]", **glottal_options: Any
) -> dict[str, Quantity]:
    """Collect the quantities that the .csv, .json, .mat and .Table formats share.

    Args:
        speech: The result to export.
        area_function: The area function of `speech`, with N sections.
        **glottal_options: As in `compute_optional_glottis`.

    Returns:
        Name -> quantity of shape (T,), (T, 4) or (T, N).

    Raises:
        VtshapeError: If a glottal option is invalid.
    """
    glottis = compute_optional_glottis(speech, **glottal_options)
    nasal_port = speech.nasal_port()
    return {
        **collect_frame_labels(speech),
        "port_width": Quantity(nasal_port.width, "cm"),
        "port_area": Quantity(nasal_port.area, "cm2"),
        "port_position": Quantity(area_function.port_position, "cm"),
        "incisor_position": Quantity(area_function.incisor_position, "cm"),
        "side_passage": Quantity(speech.side_passage, "cm2"),
        **{
            name: Quantity(getattr(glottis, name).astype(np.float32), unit)
            for name, unit in (_GLOTTAL_UNITS if glottis else {}).items()
        },
        **{name: Quantity(values, "cm") for name, values in speech.tract_variables().items()},
        "formants": Quantity(speech.formants(), "Hz"),
        "bandwidths": Quantity(speech.bandwidths(), "Hz"),
        "areas": Quantity(area_function.areas, "cm2"),
        "lengths": Quantity(area_function.lengths, "cm"),
    }


def collect_side_branches(speech: "Speech") -> "dict[str, dict[str, FloatArray]]":
    """Collect the side branches under their stored keys.

    Args:
        speech: The result to export.

    Returns:
        Branch name -> `areas` (T, M) in cm², `lengths` (T, M) in cm, `junction_position` (T,) in cm and
        `overlap_volume` (T,) in cm³.
    """
    return {
        name: {
            "areas": branch.areas,
            "lengths": branch.lengths,
            "junction_position": branch.junction_position,
            "overlap_volume": branch.overlap_volume,
        }
        for name, branch in speech.get_side_branches().items()
    }
