"""Published formants of French vowels, and the formant targets that are derived from them."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vtshape.adaptation.acoustic_losses import FormantTargets, compute_reliability
from vtshape.adaptation.audio_recording import ANALYSIS_STEP_SECONDS
from vtshape.adaptation.formant_tracking import FormantTracks
from vtshape.phonetics.timeline import Timeline

FormantTable = dict[str, NDArray[np.float64]]  # vowel -> F1-F3 in Hz

# F1-F3 of the oral tract of a woman for the vowels that Calliope lacks: our own choice among its ten.
_UNPUBLISHED_SUSTAINED_FORMANTS = {
    "A": (750.0, 1280.0, 2750.0),
    "@": (550.0, 1630.0, 2650.0),
    "e~": (715.0, 1690.0, 2800.0),
    "a~": (655.0, 1060.0, 2750.0),
    "o~": (420.0, 800.0, 2750.0),
    "9~": (670.0, 1480.0, 2750.0),
}
# The expected formants of a vowel move from the connected norm to the sustained one over these durations.
_CONNECTED_VOWEL_SECONDS, _SUSTAINED_VOWEL_SECONDS = 0.06, 0.3
# The fraction of each vowel's own offset from its norm that is removed. The offset that all vowels share
# reflects the size of the speaker, and is removed whole.
_VOWEL_CORRECTION_FRACTION = 0.55
_SUSTAINED_MARGIN_SECONDS = 0.17
_MIN_CENTRAL_FRACTION = 0.25  # distance from the nearer boundary, as a fraction of the vowel


def read_norms(data_directory: Path, study: str, sex: str) -> FormantTable:
    """Read one table of formants/norms.tsv. A missing frequency is NaN."""
    with (data_directory / "formants/norms.tsv").open(encoding="utf-8") as file:
        return {
            row["sampa"]: np.array([float(row[name] or "nan") for name in ("F1", "F2", "F3")])
            for row in csv.DictReader(file, delimiter="\t")
            if (row["study"], row["sex"]) == (study, sex)
        }


def read_sustained_norms(data_directory: Path, sex: str = "F") -> FormantTable:
    """Return Calliope's table for "F" or "M", completed for every vowel and formant from the women's."""
    women = read_norms(data_directory, "Calliope1989", "F")
    women |= {vowel: np.array(values) for vowel, values in _UNPUBLISHED_SUSTAINED_FORMANTS.items()}
    return _complete_table(read_norms(data_directory, "Calliope1989", sex), women)


def build_sustained_targets(
    timeline: Timeline, norms: FormantTable, weights: Sequence[float]
) -> FormantTargets:
    """Make each vowel of a timeline reach its norm, except near its boundaries.

    Args:
        timeline: Any French timeline. Its vowels under 0.34 s get no target.
        norms: The formants of sustained vowels.
        weights: The weights of F1-F3.

    Returns:
        The targets, every 10 ms.
    """
    times = np.arange(timeline.start, timeline.end, ANALYSIS_STEP_SECONDS)
    indices = timeline.get_token_indices(times)
    tokens = np.array(timeline.tokens)[indices]
    boundary_distances = np.minimum(times - timeline.edges[indices], timeline.edges[indices + 1] - times)
    has_target = np.isin(tokens, list(norms)) & (boundary_distances >= _SUSTAINED_MARGIN_SECONDS)
    frequencies = np.array([norms[token] for token in tokens[has_target]]).reshape(-1, 3)
    return FormantTargets(times[has_target], frequencies, np.tile(weights, (len(frequencies), 1)))


def normalize_tracks(
    tracks: FormantTracks,
    timelines: Sequence[Timeline],
    connected_norms: FormantTable,
    sustained_norms: FormantTable,
) -> FormantTracks:
    """Move the vowel means of one speaker towards published norms, and keep the variation around them.

    Two speakers show how a vowel varies with its context, but not where it lies in the population. Their
    means also include the tracker's bias at their F0.

    Args:
        tracks: The measured frames of the speaker.
        timelines: The timelines of the speaker's recordings.
        connected_norms: The formants expected in the middle of a short vowel.
        sustained_norms: The formants expected in the middle of a long vowel.

    Returns:
        The frames with normalised frequencies.
    """
    durations = np.array(
        [
            np.ptp(timelines[r].edges[k : k + 2])
            for r, k in zip(tracks.recording_indices, tracks.token_indices, strict=True)
        ]
    )
    log_range = np.log([_CONNECTED_VOWEL_SECONDS, _SUSTAINED_VOWEL_SECONDS])
    sustained_fraction = np.interp(np.log(durations), log_range, (0, 1))[:, None]
    connected, sustained = (
        np.log([norms[token] for token in tracks.tokens]) for norms in (connected_norms, sustained_norms)
    )
    offsets = connected + sustained_fraction * (sustained - connected) - np.log(tracks.frequencies)
    is_central = tracks.boundary_distances >= _MIN_CENTRAL_FRACTION * durations
    weights = compute_reliability(tracks) * is_central[:, None]
    corrections = np.tile(np.average(offsets, axis=0, weights=weights), (len(offsets), 1))
    for vowel in np.unique(tracks.tokens):
        is_vowel = tracks.tokens == vowel
        vowel_offset = np.average(offsets[is_vowel], axis=0, weights=weights[is_vowel])
        corrections[is_vowel] += _VOWEL_CORRECTION_FRACTION * (vowel_offset - corrections[is_vowel])
    return tracks._replace(frequencies=tracks.frequencies * np.exp(corrections))


def read_connected_norms(data_directory: Path, sex: str = "F") -> FormantTable:
    """Return Gendrot and Adda-Decker's table of broadcast speech, completed for every oral vowel."""
    women = read_norms(data_directory, "GendrotAddaDecker2005", "F")
    table = _complete_table(read_norms(data_directory, "GendrotAddaDecker2005", sex), women)
    # The F1 of its /9/ is that of a close-mid vowel, as if schwas were counted with it. That row is used for
    # the schwa, and /9/ gets the height of the other open-mid vowels.
    open_mid = np.array([table["O"][0], *table["9"][1:]])
    return table | {"@": table["9"], "9": open_mid, "A": table["a"] * (1, 0.9, 1)}


def _complete_table(table: FormantTable, women: FormantTable) -> FormantTable:
    """Fill the missing vowels and F3 values of `table` with scaled values of the women's table."""
    f1_ratio, f2_ratio, _ = np.exp(np.mean([np.log(table[vowel] / women[vowel]) for vowel in table], axis=0))
    estimates = {
        vowel: np.multiply(values, (f1_ratio, f2_ratio, f2_ratio)) for vowel, values in women.items()
    }
    return estimates | {vowel: np.where(np.isnan(row), estimates[vowel], row) for vowel, row in table.items()}
