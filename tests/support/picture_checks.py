"""Assertions on rendered heads, and ffmpeg's view of a video file."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_rgb

from vtshape.export import registry
from vtshape.visualization import palette
from vtshape.visualization.head import compute_head_bounds

requires_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
requires_sound_plugin = pytest.mark.skipif(
    "wav" not in registry.list_format_names(), reason="the plugin vtshape-vtl is not installed"
)


def find_color(pixels, color, tolerance=16):
    """Return the mask of the pixels whose RGB channels are all within `tolerance` of `color`."""
    return abs(pixels[..., :3] - 255 * np.array(to_rgb(color))).max(axis=-1) < tolerance


def assert_head_matches(pixels, speech, time):
    """Check a square image of a head without schematic marks against shapely's airway and tongue."""
    frame = speech.at(time)
    left, _, right, top = compute_head_bounds(speech.anatomy)
    pixels_per_cm = len(pixels) / (right - left)
    rows, columns = np.indices(pixels.shape[:2]) + 0.5
    x, y = left + columns / pixels_per_cm, top - rows / pixels_per_cm
    is_airway = shapely.contains_xy(frame.outline(0).buffer(-0.13), x, y)
    is_tongue = shapely.contains_xy(shapely.Polygon(frame.contours["tongue"][0, 8:36]).buffer(-0.13), x, y)
    assert is_airway.sum() > 500 and is_tongue.sum() > 500
    assert find_color(pixels, "white", 20)[is_airway].mean() > 0.985
    assert find_color(pixels, palette.MUSCLE)[is_tongue].mean() > 0.985


def probe_streams(path):
    """Return "video" and "audio" -> ffprobe's description of that stream."""
    output = subprocess.check_output(["ffprobe", "-v", "error", "-of", "json", "-show_streams", path])
    return {stream["codec_type"]: stream for stream in json.loads(output)["streams"]}


def decode_video(path, width, height):
    """Return the RGB frames, shape (T, height, width, 3)."""
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, height, width, 3)


def decode_audio(path, sample_rate=16000):
    """Return the mono samples, from -1 to 1."""
    command = ["ffmpeg", "-v", "error", "-i", path, "-vn", "-f", "f64le", "-ar", str(sample_rate), "-"]
    return np.frombuffer(subprocess.check_output(command), np.float64)
