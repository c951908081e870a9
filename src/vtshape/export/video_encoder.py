"""H.264 encoding with the ffmpeg program."""

import contextlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.export.yuv_conversion import convert_frames_to_yuv
from vtshape.speech import Speech
from vtshape.visualization.scene import FrameSize, Pixels

MAX_VIDEO_FRAME_COUNT = 400_000  # 133 minutes at 50 frames per second

_MAX_MESSAGE_LENGTH = 300
_VIDEO_OPTIONS = [
    *("-c:v", "libx264", "-preset", "ultrafast", "-coder", "cabac", "-qp", "27", "-threads", "1"),
    *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709", "-color_range", "tv"),
]


def select_frame_rate(speech: Speech) -> float:
    """Return the frame rate of a video.

    Args:
        speech: The result, whose `fps` is used if video players support it.

    Returns:
        Frames per second, 1 to 120.
    """
    return min(120.0, max(1.0, speech.fps))


def encode_video(
    path: Path,
    frames: Iterable[Pixels],
    frame_size: FrameSize,
    frame_rate: float,
    sounds: Sequence[tuple[float, bytes | None]],
    metadata: Mapping[str, str],
) -> None:
    """Write an .mp4 file.

    Args:
        path: The output file.
        frames: RGBA pixels, each of shape (height, width, 4).
        frame_size: Width and height in pixels.
        frame_rate: Frames per second.
        sounds: Start time in the video in seconds, and the content of a WAV file or None.
        metadata: Written as JSON in the file's comment tag.

    Raises:
        VtshapeError: ffmpeg is missing or reports an error. The file is then incomplete.
    """
    ffmpeg_path = shutil.which("ffmpeg")
    if ffmpeg_path is None:
        raise VtshapeError("ffmpeg is not on the PATH. Install it, or export .html or .gif.")
    command = [ffmpeg_path, "-v", "error", "-xerror", "-f", "rawvideo", "-pix_fmt", "yuv420p"]
    command += ["-s", "{}x{}".format(*frame_size), "-r", str(frame_rate), "-i", "-"]
    with tempfile.TemporaryDirectory() as temporary_directory:
        command += _write_sound_inputs(sounds, Path(temporary_directory))
        command += [*_VIDEO_OPTIONS, "-metadata", f"comment={json.dumps(metadata)}"]
        command += ["-movflags", "+faststart", "-f", "mp4", f"file:{path.resolve()}"]
        _run_ffmpeg(command, convert_frames_to_yuv(frames, frame_size))


def _write_sound_inputs(sounds: Sequence[tuple[float, bytes | None]], directory: Path) -> list[str]:
    """Write each sound to `directory`, and return the ffmpeg options that mix them into one stream."""
    options, filters = [], []
    outputs: list[str] = []
    for start_time, wav in sounds:
        if wav:
            input_number = len(outputs) + 1
            sound_path = directory / f"{input_number}.wav"
            sound_path.write_bytes(wav)
            options += ["-i", f"file:{sound_path}"]
            outputs.append(f"[delayed{input_number}]")
            filters.append(
                f"[{input_number}]aresample=44100,adelay={round(44100 * start_time)}S{outputs[-1]}"
            )
    if not outputs:
        return []
    filters.append(f"{''.join(outputs)}amix=inputs={len(outputs)}:normalize=0")
    return [*options, "-filter_complex", ";".join(filters), "-c:a", "aac", "-aac_coder", "fast"]


def _run_ffmpeg(command: list[str], frames: Iterable[NDArray[np.uint8]]) -> None:
    # The messages go to a pipe, because a log file would remain empty on a full disk.
    with (
        ThreadPoolExecutor(1) as executor,
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process,
    ):
        assert process.stdin is not None and process.stderr is not None
        error_output = executor.submit(process.stderr.read)
        # After a broken pipe, ffmpeg's own message gives the cause.
        with contextlib.suppress(BrokenPipeError), process.stdin:
            for frame in frames:
                process.stdin.write(frame.data)
        message = " ".join(error_output.result().decode(errors="replace").split())
    # ffmpeg 5 exits with status 0 after a failure to write the end of the file, but it logs an error.
    if process.returncode or message:
        raise VtshapeError(
            f"ffmpeg failed ({message[:_MAX_MESSAGE_LENGTH] or f'exit status {process.returncode}'}). "
            "Check that the disk has free space, and that ffmpeg includes libx264."
        )
