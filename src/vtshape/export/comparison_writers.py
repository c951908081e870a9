"""The files of a comparison: .html, .png, .svg and .mp4."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.export.figure import save_figure
from vtshape.export.html import render_page_with_sound
from vtshape.export.registry import Format
from vtshape.export.soundtrack import MAX_AUTO_AUDIO_SECONDS, build_soundtrack
from vtshape.export.video_encoder import MAX_VIDEO_FRAME_COUNT, encode_video, select_frame_rate
from vtshape.prosody.intonation import Pitch
from vtshape.validation import validate_number_in_range
from vtshape.visualization.aligned_pair import AlignedPair
from vtshape.visualization.captions import build_metadata
from vtshape.visualization.comparison_scene import ComparisonScene
from vtshape.visualization.localization import Locale
from vtshape.visualization.player_data import build_comparison_data
from vtshape.visualization.scene import WIDE_ASPECT_RATIO, Pixels, compute_animation_times, compute_frame_size

_STILL_SECONDS = 1.0  # a video starts and ends with the first difference


def render_comparison_page(
    pair: AlignedPair,
    locale: Locale,
    sound: bool | None,
    pitch: Pitch,
    max_auto_seconds: float = MAX_AUTO_AUDIO_SECONDS,
) -> Iterator[str]:
    """Generate the player's page for a comparison.

    Args:
        pair: The aligned results.
        locale: The initial language and notation.
        sound: True requires sound, False omits it, and None includes it if that is possible and quick.
        pitch: As for `Speech.glottis`.
        max_auto_seconds: The longest sound that is synthesised when `sound` is None.

    Returns:
        Consecutive parts of the page.

    Raises:
        VtshapeError: A result exceeds the player's limit, or `sound` is True and there can be none.
    """
    player_data = build_comparison_data(pair)
    soundtracks = [
        build_soundtrack(speech, None, sound, pitch, 1, max_auto_seconds) for speech in pair.speeches
    ]
    return render_page_with_sound(pair.speeches, player_data, soundtracks, locale)


def _write_html(
    pair: AlignedPair,
    path: Path,
    *,
    sound: bool | None = None,
    pitch: Pitch = None,
    language: str = "en",
    notation: str = "ipa",
) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(render_comparison_page(pair, Locale(language, notation), sound, pitch))


def _create_figure_writer(format_name: str) -> Callable[..., None]:
    def write_figure(
        pair: AlignedPair,
        path: Path,
        *,
        time: float | None = None,
        dpi: float = 220,
        language: str = "en",
        notation: str = "ipa",
    ) -> None:
        shared_time = pair.initial_time
        if time is not None:
            time = validate_number_in_range("time", time, *pair.get_track_range(0), "s")
            shared_time = float(pair.alignment.map_to_shared(0, time))
        scene = ComparisonScene(pair, compute_frame_size(720, WIDE_ASPECT_RATIO), Locale(language, notation))
        save_figure(scene.draw_still(shared_time), path, format_name, dpi, build_metadata(pair.speeches))

    return write_figure


def _write_mp4(
    pair: AlignedPair,
    path: Path,
    *,
    speed: float = 1.0,
    height: int = 720,
    sound: bool | None = None,
    pitch: Pitch = None,
    language: str = "en",
    notation: str = "ipa",
) -> None:
    """Show the first difference, play each track with its own timing and sound, and show it again."""
    frame_size, frame_rate = (
        compute_frame_size(height, WIDE_ASPECT_RATIO),
        select_frame_rate(pair.speeches[0]),
    )
    scene = ComparisonScene(pair, frame_size, Locale(language, notation))
    still_frame_count = round(_STILL_SECONDS * frame_rate)

    def render_still() -> Iterator[Pixels]:
        yield from itertools.repeat(
            next(scene.render_frames(np.array([pair.initial_time]), None)), still_frame_count
        )

    passes, sounds, frame_count = [], [], still_frame_count
    for track_index, speech in enumerate(pair.speeches):
        time_range = pair.get_track_range(track_index)
        times = compute_animation_times(time_range, frame_rate, speed, MAX_VIDEO_FRAME_COUNT // 2)
        passes.append(scene.render_frames(pair.alignment.map_to_shared(track_index, times), track_index))
        sounds.append(
            (frame_count / frame_rate, build_soundtrack(speech, time_range, sound, pitch, speed).wav)
        )
        frame_count += len(times)
    frames = itertools.chain(render_still(), *passes, render_still())
    encode_video(path, frames, frame_size, frame_rate, sounds, build_metadata(pair.speeches))


_WRITERS = {
    "html": _write_html,
    "png": _create_figure_writer("png"),
    "svg": _create_figure_writer("svg"),
    "mp4": _write_mp4,
}


def load_comparison_format(name: str, source_location: object) -> Format:
    """Return the writer of one format. It takes an `AlignedPair` where other exporters take a `Speech`.

    Args:
        name: The format name or the file suffix, in any case.
        source_location: The prefix of the error message.

    Returns:
        The format.

    Raises:
        VtshapeError: A comparison cannot be written in that format.
    """
    key = name.lstrip(".").lower()
    if key not in _WRITERS:
        raise VtshapeError(
            f"{source_location}: the format of a comparison must be one of {', '.join(_WRITERS)}, "
            f"got {name!r}."
        )
    return Format(key, "vtshape", _WRITERS[key])
