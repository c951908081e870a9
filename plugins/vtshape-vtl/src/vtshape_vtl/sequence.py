"""The exporter of VocalTractLab's tube sequence file."""

from pathlib import Path

import numpy as np

from vtshape import Speech
from vtshape.plugin_api import Pitch, TableOption, format_provenance
from vtshape_vtl.states import SECTION_COUNT, StateSequence

# VocalTractLab skips exactly ten lines.
_HEADER_TEMPLATE = """\
# A tube sequence for VocalTractLab, written by vtshape.
# Open it with Synthesis from file > Tube sequence file to audio.
# The glottis model and the number of states come first.
# States are 110 samples apart at 44100 Hz, and have five lines each:
#   the 11 glottis parameters
#   incisor position (cm), nasal port (cm^2), tongue tip side elevation
#   40 areas (cm^2), glottis first
#   40 lengths (cm)
#   40 articulators: 1 tongue, 2 lower incisors, 3 lower lip, 4 other
# {provenance}
Geometric glottis
{state_count}
"""
_STATE_FORMAT = "\n".join(" ".join(["%.6g"] * count) for count in (11, 3, *[SECTION_COUNT] * 3))


def write_tube_sequence(
    speech: Speech,
    path: Path,
    *,
    pitch: Pitch = None,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: TableOption = None,
    start: float | None = None,
    end: float | None = None,
    speed: float = 1.0,
) -> None:
    """VocalTractLab's tube sequence file, for synthesis in its own program.

    Args:
        speech: The utterance.
        path: The output file.
        pitch: A mean F0 in Hz, the path of a Praat PitchTier, or (seconds, Hz) pairs.
        pressure: Subglottal pressure in Pa.
        phonation: "modal", "breathy", "pressed" or "whispered".
        phone_features: Token -> French phone, for a speaker whose alphabet is not recognised.
        start: Start of an excerpt in seconds. The file begins with 0.1 s of lead-in before it.
        end: End of an excerpt in seconds.
        speed: Speed of the movement relative to real time. F0 does not depend on it.

    Raises:
        VtshapeError: The speech has no phones, or an option is invalid.
    """
    states = StateSequence(
        speech,
        start,
        end,
        speed,
        pitch=pitch,
        pressure=pressure,
        phonation=phonation,
        phone_features=phone_features,
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(
            _HEADER_TEMPLATE.format(
                provenance=format_provenance(speech.provenance), state_count=len(states.times)
            )
        )
        for block in states.iterate_blocks():
            columns = (
                block.glottis_parameters,
                block.incisor_position,
                block.port_area,
                block.tip_side_elevation,
                block.areas,
                block.lengths,
                block.articulators,
            )
            np.savetxt(file, np.column_stack(columns), fmt=_STATE_FORMAT)
