"""Formants, F0 and tract variables as Praat's functions of time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.export.praat.text_format import (
    PraatObject,
    build_collection,
    format_tier_points,
    format_time_domain,
    write_object,
)
from vtshape.export.text_formatting import format_number_rows

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech


def write_formant_grid(speech: "Speech", path: Path) -> None:
    """F1-F4 and their bandwidths as a FormantGrid, for filtering a sound in Praat.

    Args:
        speech: The result to write.
        path: The destination file.
    """

    def format_lines() -> Iterator[str]:
        yield format_time_domain(speech)
        for tracks in (speech.formants().T, speech.bandwidths().T):
            yield str(len(tracks))
            for track in tracks:
                yield from format_tier_points(speech, track)

    write_object(speech, path, PraatObject("FormantGrid", format_lines()))


def write_formant(speech: "Speech", path: Path) -> None:
    """F1-F4 and their bandwidths as a Formant object, for querying and drawing in Praat.

    A Formant object has equally spaced frames, so a result with other times is resampled.

    Args:
        speech: The result to write.
        path: The destination file.
    """
    frame_count, first_time = len(speech.times), float(speech.times[0])
    time_step = (
        float(speech.times[-1] - first_time) / (frame_count - 1) if frame_count > 1 else 1 / speech.fps
    )
    uniform_times = first_time + time_step * np.arange(frame_count)
    if not np.allclose(speech.times, uniform_times, rtol=0, atol=1e-6):
        speech = speech.at(uniform_times)
    resonances = np.stack([speech.formants(), speech.bandwidths()], axis=-1)
    formant_count = resonances.shape[1]
    header_lines = [format_time_domain(speech), f"{frame_count} {time_step!r} {first_time!r} {formant_count}"]
    # Each frame starts with its intensity, which is not modelled, and its formant count.
    frame_lines = (f"1 {formant_count} {row}" for row in format_number_rows(resonances))
    write_object(speech, path, PraatObject("Formant 2", chain(header_lines, frame_lines)))


def write_pitch_tier(
    speech: "Speech", path: Path, *, pitch: "Pitch" = None, phone_features: "TableOption" = None
) -> None:
    """The F0 contour as a PitchTier, which can be edited in Praat and passed back as `pitch`.

    Args:
        speech: The result to write.
        path: The destination file.
        pitch: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.

    Raises:
        VtshapeError: If an option is invalid, or the result has no glottal controls.
    """
    f0 = speech.glottis(pitch, phone_features=phone_features).f0.astype(np.float32)
    write_object(speech, path, PraatObject("PitchTier", format_tier_points(speech, f0)))


def write_real_tiers(speech: "Speech", path: Path, *, variable: str | None = None) -> None:
    """The tract variables in cm, as named RealTier objects in one Praat file.

    Args:
        speech: The result to write.
        path: The destination file.
        variable: The name of the only tract variable to write. By default all are written.

    Raises:
        VtshapeError: If `variable` is not the name of a tract variable.
    """
    tiers = {
        name: PraatObject("RealTier", format_tier_points(speech, values))
        for name, values in speech.tract_variables().items()
    }
    if variable is not None and variable not in list(tiers):
        raise VtshapeError(f"variable must be one of {', '.join(tiers)}, got {variable!r}.")
    write_object(speech, path, build_collection(tiers.items()) if variable is None else tiers[variable])
