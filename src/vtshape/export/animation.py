"""Animations of one result: .gif, and .mp4 through ffmpeg."""

import json
from pathlib import Path

from vtshape.export.soundtrack import build_soundtrack
from vtshape.export.video_encoder import MAX_VIDEO_FRAME_COUNT, encode_video, select_frame_rate
from vtshape.prosody.intonation import Pitch
from vtshape.speech import Speech
from vtshape.time_selection import resolve_time_range
from vtshape.validation import validate_flag
from vtshape.visualization.captions import build_metadata
from vtshape.visualization.gif_writer import write_gif_frames
from vtshape.visualization.localization import Locale
from vtshape.visualization.scene import (
    WIDE_ASPECT_RATIO,
    FrameSize,
    compute_animation_times,
    compute_frame_size,
)
from vtshape.visualization.speech_scene import render_speech_frames

MAX_GIF_FRAME_COUNT = 45_000  # 15 minutes at 50 frames per second


def write_gif(
    speech: Speech,
    path: Path,
    *,
    start: float | None = None,
    end: float | None = None,
    speed: float = 1.0,
    height: int = 360,
    head_only: bool = False,
    schematic: bool = True,
    language: str = "en",
    notation: str = "ipa",
) -> None:
    """A looping animation of the head, the lips and the area function.

    Args:
        speech: The result.
        path: The output file.
        start: Start time in seconds. By default, the start of `speech`.
        end: End time in seconds. By default, the end of `speech`.
        speed: Seconds of speech per second of animation, 0.01 to 10.
        height: Height in pixels, 120 to 2160.
        head_only: A square animation of the head alone.
        schematic: Add airflow, voicing and the lips from the front.
        language: "en" or "fr".
        notation: "ipa" or "sampa".

    Raises:
        VtshapeError: An option is invalid, or there are more than `MAX_GIF_FRAME_COUNT` frames.
    """
    # A GIF frame lasts a whole number of centiseconds, and browsers lengthen frames shorter than 2.
    frame_centiseconds = min(100, max(2, round(100 / speech.fps)))
    time_range, locale = resolve_time_range(speech, start, end), Locale(language, notation)
    times = compute_animation_times(time_range, 100 / frame_centiseconds, speed, MAX_GIF_FRAME_COUNT)
    frame_size = _select_frame_size(height, head_only)
    frames = render_speech_frames(speech, times, frame_size, locale, validate_flag("schematic", schematic))
    with path.open("wb") as file:
        write_gif_frames(file, frames, frame_centiseconds, json.dumps(build_metadata([speech])))


def write_mp4(
    speech: Speech,
    path: Path,
    *,
    start: float | None = None,
    end: float | None = None,
    speed: float = 1.0,
    height: int = 720,
    head_only: bool = False,
    schematic: bool = True,
    sound: bool | None = None,
    pitch: Pitch = None,
    language: str = "en",
    notation: str = "ipa",
) -> None:
    """An H.264 video of the head, the lips and the area function. Needs ffmpeg.

    Args:
        speech: The result.
        path: The output file.
        start: Start time in seconds. By default, the start of `speech`.
        end: End time in seconds. By default, the end of `speech`.
        speed: Seconds of speech per second of video, 0.01 to 10. The sound keeps its pitch.
        height: Height in pixels, 120 to 2160.
        head_only: A square video of the head alone.
        schematic: Add airflow, voicing and the lips from the front.
        sound: True requires sound, False omits it, and None includes it if that is possible and quick.
        pitch: As for `Speech.glottis`.
        language: "en" or "fr".
        notation: "ipa" or "sampa".

    Raises:
        VtshapeError: An option is invalid, the video is too long, or ffmpeg is missing or fails.
    """
    time_range, locale = resolve_time_range(speech, start, end), Locale(language, notation)
    frame_size, frame_rate = _select_frame_size(height, head_only), select_frame_rate(speech)
    times = compute_animation_times(time_range, frame_rate, speed, MAX_VIDEO_FRAME_COUNT)
    encode_video(
        path,
        render_speech_frames(speech, times, frame_size, locale, validate_flag("schematic", schematic)),
        frame_size,
        frame_rate,
        [(0.0, build_soundtrack(speech, time_range, sound, pitch, speed).wav)],
        build_metadata([speech]),
    )


def _select_frame_size(height: int, head_only: bool) -> FrameSize:
    return compute_frame_size(height, 1 if validate_flag("head_only", head_only) else WIDE_ASPECT_RATIO)
