"""The content of the three responses: the player's data, a sound and a downloaded file."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import vtshape
from vtshape import Speech, VtshapeError, plugin_api
from vtshape_web.input_limits import MAX_AUTO_SOUND_SECONDS
from vtshape_web.page_error import PageError, attribute_errors_to
from vtshape_web.utterances import Utterance, predict_utterance

_PREDICTION_LOCK = threading.Lock()  # The warning filters are global.
_CARRIER_VOWEL = "a"  # The chart presents a consonant between two of these.


class Download(NamedTuple):
    """A file that the page offers.

    Attributes:
        suffix: The file suffix, which selects the exporter.
        page_options: The exporter options whose values come from the page.
        fixed_options: The other exporter options.
        supports_comparison: Whether the format can hold two utterances.
    """

    suffix: str
    page_options: tuple[str, ...] = ()
    fixed_options: tuple[tuple[str, Any], ...] = ()
    supports_comparison: bool = False


_LOCALE_OPTIONS = ("language", "notation")
DOWNLOADS = {
    "png": Download(".png", (*_LOCALE_OPTIONS, "time"), supports_comparison=True),
    "svg": Download(".svg", (*_LOCALE_OPTIONS, "time"), supports_comparison=True),
    "mp4": Download(".mp4", _LOCALE_OPTIONS, supports_comparison=True),
    "slow_mp4": Download(".mp4", _LOCALE_OPTIONS, (("speed", 0.25),), supports_comparison=True),
    "html": Download(".html", _LOCALE_OPTIONS, supports_comparison=True),
    "wav": Download(".wav"),
    "textgrid": Download(".TextGrid"),
    "csv": Download(".csv", fixed_options=(("rows", "phones"),)),
}


def has_sound_plugin() -> bool:
    """Return whether a .wav exporter, such as that of vtshape-vtl, is installed."""
    return "wav" in plugin_api.list_format_names()


def preload_models() -> None:
    """Load every bundled speaker, the text front end, and the drawing and comparison code."""
    for speaker in plugin_api.list_bundled_speakers():
        # The second text is not in the lexicon, so it loads the fallback transcriber.
        build_view([Utterance(text="les amis"), Utterance(text="glorpu", speaker=speaker)])


def build_view(utterances: Sequence[Utterance]) -> dict[str, Any]:
    """Predict one utterance, or two and align them.

    Args:
        utterances: One or two inputs.

    Returns:
        A JSON-serializable object. `playerData` is the argument of `createPlayer`, `warnings` has the
        library's warnings, and `noSoundKey` is the key of the text that explains why there is no sound,
        or None if the page should request it.

    Raises:
        PageError: An input is invalid or too long.
    """
    with _PREDICTION_LOCK:
        speeches, messages = _predict_utterances(utterances)
    try:
        if len(speeches) == 1:
            player_data = plugin_api.build_player_data(speeches[0])
            player_data["initialTime"] = _select_initial_time(speeches[0])
        else:
            player_data = plugin_api.build_comparison_data(vtshape.compare(*speeches))
    except VtshapeError as error:
        raise PageError("error_view", {"detail": str(error)}) from None
    no_sound_key = None
    if not has_sound_plugin():
        no_sound_key = "no_sound_plugin"
    elif any(speech.end - speech.start > MAX_AUTO_SOUND_SECONDS for speech in speeches):
        no_sound_key = "no_sound_duration"
    return {"playerData": player_data, "warnings": messages, "noSoundKey": no_sound_key}


def synthesize_sound(utterance: Utterance) -> bytes:
    """Synthesise the sound of one utterance for the player.

    Args:
        utterance: The input.

    Returns:
        The content of a mono 16-bit WAV file.

    Raises:
        PageError: The input is invalid, the sound plugin is missing, or the synthesis fails.
    """
    speech, _ = predict_utterance(utterance)
    try:
        wav = plugin_api.build_soundtrack(speech, sound=True).wav
    except VtshapeError as error:
        raise PageError("error_sound", {"detail": str(error)}) from None
    assert wav is not None
    return wav


def export_download(utterances: Sequence[Utterance], download: Download, options: dict[str, Any]) -> bytes:
    """Export one utterance or a comparison.

    Args:
        utterances: One or two inputs.
        download: A value of `DOWNLOADS`.
        options: The values of `download.page_options`.

    Returns:
        The content of the file.

    Raises:
        PageError: An input or an option is invalid, or the exporter fails.
    """
    speeches, _ = _predict_utterances(utterances)
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, f"download{download.suffix}")
        try:
            result = speeches[0] if len(speeches) == 1 else vtshape.compare(*speeches)
            result.export(path, **dict(download.fixed_options), **options)
        except VtshapeError as error:
            raise PageError("error_download", {"detail": str(error).removeprefix(f"{path}: ")}) from None
        return path.read_bytes()


def _predict_utterances(utterances: Sequence[Utterance]) -> tuple[list[Speech], list[str]]:
    speeches, messages = [], []
    for input_index, utterance in enumerate(utterances):
        with attribute_errors_to(input_index):
            speech, input_messages = predict_utterance(utterance)
        speeches.append(speech)
        messages += input_messages
    return speeches, messages


def _select_initial_time(speech: Speech) -> float:
    """Return the middle of C in a transcription /aCa/, and otherwise of the longest vowel, in seconds."""
    timeline = speech.timeline
    if timeline and not timeline.words and timeline.tokens[1::2] == (_CARRIER_VOWEL, _CARRIER_VOWEL):
        return float(timeline.edges[2:4].mean())
    return plugin_api.resolve_time_point(speech)
