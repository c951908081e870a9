"""The player as one .html file, or as the output of a notebook cell."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path

from vtshape.export.soundtrack import Soundtrack, build_soundtrack
from vtshape.prosody.intonation import Pitch
from vtshape.speech import Speech
from vtshape.time_selection import resolve_time_range
from vtshape.visualization.captions import build_metadata
from vtshape.visualization.localization import DEFAULT_LOCALE, Locale
from vtshape.visualization.player_data import JsonObject, build_player_data
from vtshape.visualization.player_page import render_player_page

MAX_NOTEBOOK_SECONDS = 20.0  # a notebook stores its outputs
MAX_NOTEBOOK_AUDIO_SECONDS = 6.0  # limits the delay before a cell's output appears


def write_html(
    speech: Speech,
    path: Path,
    *,
    start: float | None = None,
    end: float | None = None,
    sound: bool | None = None,
    pitch: Pitch = None,
    language: str = "en",
    notation: str = "ipa",
) -> None:
    """An offline player with the moving head, airflow, voicing, lips, charts and phones.

    Args:
        speech: The result.
        path: The output file.
        start: Start time in seconds. By default, the start of `speech`.
        end: End time in seconds. By default, the end of `speech`.
        sound: True requires sound, False omits it, and None includes it if that is possible and quick.
        pitch: As for `Speech.glottis`.
        language: The initial language, "en" or "fr".
        notation: The initial notation of phones, "ipa" or "sampa".

    Raises:
        VtshapeError: An option is invalid, or the range exceeds the player's limit.
    """
    locale, time_range = Locale(language, notation), resolve_time_range(speech, start, end)
    player_data = build_player_data(speech, time_range)
    soundtrack = build_soundtrack(speech, time_range, sound, pitch)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(render_page_with_sound([speech], player_data, [soundtrack], locale))


def render_page_with_sound(
    speeches: Sequence[Speech], player_data: JsonObject, soundtracks: Sequence[Soundtrack], locale: Locale
) -> Iterator[str]:
    """Generate the player's page with its sounds, the notes on them and the metadata.

    Args:
        speeches: The result of each track.
        player_data: The frames and labels of the tracks.
        soundtracks: The sound of each track.
        locale: The initial language and notation.

    Returns:
        Consecutive parts of the page.
    """
    notes = player_data["notes"] + [note for soundtrack in soundtracks for note in soundtrack.notes]
    sounds = [soundtrack.wav for soundtrack in soundtracks]
    return render_player_page(player_data | {"notes": notes}, sounds, locale, build_metadata(speeches))


def render_notebook_player(speech: Speech) -> str | None:
    """Return the player for the first `MAX_NOTEBOOK_SECONDS` of a result.

    Args:
        speech: The result.

    Returns:
        An HTML fragment, or None if the contours form no vocal tract. The notebook then shows the `repr`.
    """
    if speech.anatomy.error_message:
        return None
    start, end = resolve_time_range(speech)
    time_range = start, min(end, start + MAX_NOTEBOOK_SECONDS)
    soundtrack = build_soundtrack(speech, time_range, max_auto_seconds=MAX_NOTEBOOK_AUDIO_SECONDS)
    player_data = build_player_data(speech, time_range)
    return embed_page(render_page_with_sound([speech], player_data, [soundtrack], DEFAULT_LOCALE))


def embed_page(page_parts: Iterator[str]) -> str:
    """Wrap a page in a sandboxed frame, so that it shares no style or script with a notebook.

    Args:
        page_parts: Consecutive parts of the page.

    Returns:
        An `<iframe>` element.
    """
    source = html.escape("".join(page_parts))
    return (
        '<iframe title="vtshape player" sandbox="allow-scripts" '
        f'style="width:100%;max-width:1200px;height:760px;border:0" srcdoc="{source}"></iframe>'
    )
