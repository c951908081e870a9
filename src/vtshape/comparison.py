"""Comparison of two utterances, aligned phone by phone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from praatio.textgrid import Textgrid

from vtshape.errors import VtshapeError
from vtshape.export.comparison_writers import load_comparison_format, render_comparison_page
from vtshape.export.execution import check_not_source
from vtshape.export.html import MAX_NOTEBOOK_AUDIO_SECONDS, MAX_NOTEBOOK_SECONDS, embed_page
from vtshape.export.npz_reader import load
from vtshape.fileio.atomic_write import StrPath, write_atomically
from vtshape.fileio.tables import TableOption
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline
from vtshape.prediction import predict_speech
from vtshape.speech import Speech
from vtshape.time_selection import resolve_time_range
from vtshape.validation import validate_flag
from vtshape.visualization.aligned_pair import AlignedPair
from vtshape.visualization.localization import DEFAULT_LOCALE
from vtshape.visualization.phone_alignment import align_timelines

ComparisonInput: TypeAlias = Speech | StrPath | Textgrid | Iterable[str] | Iterable[tuple[str, float]]
SpeakerOption = StrPath | Speaker

_FILE_SUFFIXES = (".textgrid", ".txt", ".npz")
# The options of `compare` that apply to each kind of input.
_OPTION_NAMES_BY_KIND = {
    "result": (),
    "text": ("speaker", "rate", "lexicon"),
    "phones": ("speaker", "rate", "alphabet"),
    "text file": ("speaker", "rate", "lexicon"),
    "TextGrid": ("speaker", "tier", "alphabet", "lexicon"),
}


class PhoneDifference(NamedTuple):
    """One position at which the two inputs differ. An input that has no phone there has the token ""."""

    first_token: str
    second_token: str
    first_time: float  # s, the middle of the phone on the time axis of the first input
    second_time: float


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(AlignedPair):
    """Two results aligned by phone. `compare` returns it, and a notebook shows it as a player.

    Attributes:
        speeches: The two results.
        alignment: The pairing of their phones.
    """

    def __repr__(self) -> str:
        return f"<Comparison of {self.format_title(0, 'ipa')!r} and {self.format_title(1, 'ipa')!r}>"

    @property
    def differences(self) -> list[PhoneDifference]:
        """The phones that differ, in time order. Pauses are ignored."""
        is_different, track_edges = self.alignment.is_different, self.alignment.track_edges
        tokens = self.alignment.tokens[:, is_different]
        labels = np.where(tokens == SILENCE, "", tokens).tolist()
        midpoints = ((track_edges[:, :-1] + track_edges[:, 1:]) / 2)[:, is_different].round(9).tolist()
        return list(map(PhoneDifference, *labels, *midpoints))

    def export(
        self, path: StrPath, format: str | None = None, *, overwrite: bool = False, **options: Any
    ) -> None:
        """Write the two heads side by side and overlaid, starting at the first phone that differs.

        Args:
            path: The output file.
            format: "html", "png", "svg" or "mp4". By default, the suffix of `path`.
            overwrite: Also replace an input, or a file that vtshape did not write.
            **options: `language`, `notation` and `fps` for every format; `sound` and `pitch` for html and
                mp4; `speed` and `height` for mp4; `dpi` and `time` (seconds in the first input) for png
                and svg.

        Raises:
            VtshapeError: The format or an option is invalid, or the file cannot be written.
        """
        if not isinstance(path, str | PathLike) or not isinstance(format, str | None):
            raise VtshapeError(
                f"export needs a file path and a format name, got path={path!r}, format={format!r}."
            )
        output_format = load_comparison_format(format or Path(path).suffix, path)
        output_format.check_options(options, path)
        if not validate_flag("overwrite", overwrite):
            for speech in self.speeches:
                check_not_source(speech, Path(path))
        pair = self
        if (fps := options.pop("fps", None)) is not None:
            pair = _align_results(*(speech.resample(fps) for speech in self.speeches))
        with write_atomically(path, overwrite=overwrite) as temporary_path:
            output_format.write(pair, temporary_path, **options)

    def _repr_html_(self) -> str | None:
        if self.alignment.edges[-1] > MAX_NOTEBOOK_SECONDS:
            return None
        return embed_page(
            render_comparison_page(self, DEFAULT_LOCALE, None, None, MAX_NOTEBOOK_AUDIO_SECONDS)
        )


def compare(
    first: ComparisonInput,
    second: ComparisonInput,
    *,
    speaker: SpeakerOption | tuple[SpeakerOption, SpeakerOption] | None = None,
    rate: float | tuple[float, float] | None = None,
    tier: str | int | None = None,
    alphabet: TableOption = None,
    lexicon: TableOption = None,
) -> Comparison:
    """Align two utterances phone by phone.

    Each input is a result of `predict`, French text, a list of phones, a praatio TextGrid, or the path of a
    TextGrid, .txt or .npz file. A string is a path only if it ends in one of those suffixes.

    Args:
        first: The first utterance.
        second: The second utterance.
        speaker: As for `predict`, or a pair with one value per input. By default, "french".
        rate: The speaking rate of text and phones, or a pair with one value per input.
        tier: As for `predict`.
        alphabet: As for `predict`.
        lexicon: As for `predict`.

    Returns:
        The comparison. Its `export` writes .html, .png, .svg and .mp4 files.

    Raises:
        VtshapeError: An input is invalid or has no phones, or an option applies to neither input.

    >>> compare("dessus", "dessous").differences[0][:2]
    ('y', 'u')
    """
    options = {"speaker": speaker, "rate": rate, "tier": tier, "alphabet": alphabet, "lexicon": lexicon}
    return compare_inputs([(classify_input(source), source) for source in (first, second)], options)


def compare_inputs(inputs: Sequence[tuple[str, Any]], options: Mapping[str, Any]) -> Comparison:
    """Compare two inputs whose kinds are known.

    Args:
        inputs: Two pairs of a kind, as `classify_input` names it, and an input.
        options: The keyword arguments of `compare`. Each goes to the inputs that it applies to.

    Returns:
        The comparison.

    Raises:
        VtshapeError: An input is invalid or has no phones, or an option applies to neither input.
    """
    kinds, sources = zip(*inputs, strict=True)
    input_options: tuple[dict[str, Any], ...] = ({}, {})
    for name, value in options.items():
        if value is None:
            continue
        is_pair = name in ("speaker", "rate") and isinstance(value, tuple | list)
        values = value if is_pair else (value, value)
        if len(values) != 2:
            raise VtshapeError(f"{name} must be one value or two, got {len(values)} values.")
        accepts_option = [name in _OPTION_NAMES_BY_KIND[kind] for kind in kinds]
        if not (all(accepts_option) if is_pair else any(accepts_option)):
            raise VtshapeError(
                f"{name}={value!r} does not apply to these inputs ({' and '.join(kinds)}). Omit it."
            )
        for index in (0, 1):
            if accepts_option[index]:
                input_options[index][name] = values[index]
    return _align_results(*map(_read_input, sources, kinds, input_options))


def classify_input(source: object) -> str:
    """Determine the kind of one input of `compare`.

    Args:
        source: The input.

    Returns:
        "result", "text", "phones", "text file" or "TextGrid".
    """
    if isinstance(source, Speech):
        return "result"
    if isinstance(source, PathLike) or (isinstance(source, str) and source.lower().endswith(_FILE_SUFFIXES)):
        return {".npz": "result", ".txt": "text file"}.get(Path(source).suffix.lower(), "TextGrid")
    return "text" if isinstance(source, str) else "TextGrid" if isinstance(source, Textgrid) else "phones"


def _read_input(source: Any, kind: str, options: dict[str, Any]) -> Speech:
    if kind == "result":
        return source if isinstance(source, Speech) else load(source)
    return predict_speech(**{kind if kind in ("text", "phones") else "source": source}, **options)


def _align_results(first: Speech, second: Speech) -> Comparison:
    alignment = align_timelines(_extract_timeline(first, "first"), _extract_timeline(second, "second"))
    return Comparison((first, second), alignment)


def _extract_timeline(speech: Speech, name: str) -> Timeline:
    """Return the phones of the time range that the frames of `speech` cover."""
    if speech.timeline is None:
        raise VtshapeError(f"compare: the {name} input is measured contours, which have no phones to align.")
    return speech.timeline.extract_time_range(*resolve_time_range(speech))
