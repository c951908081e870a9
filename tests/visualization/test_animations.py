import io
import subprocess
import wave

import numpy as np
import parselmouth
import pytest
from picture_checks import (
    assert_head_matches,
    decode_audio,
    decode_video,
    find_color,
    probe_streams,
    requires_ffmpeg,
    requires_sound_plugin,
)
from PIL import Image, ImageSequence

import vtshape
from vtshape import VtshapeError
from vtshape.export import registry
from vtshape.export.soundtrack import build_soundtrack
from vtshape.export.yuv_conversion import convert_frames_to_yuv
from vtshape.visualization import palette
from vtshape.visualization.figure_style import add_figure_text
from vtshape.visualization.outline_text import OutlineText
from vtshape.visualization.scene import Scene


def read_gif(path):
    """Return the RGB frames and their durations in milliseconds."""
    with Image.open(path) as gif:
        assert gif.info["loop"] == 0
        frames = [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    return [np.asarray(image) for image, _ in frames], [duration for _, duration in frames]


def read_samples(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def test_gif_shows_each_frame_for_its_duration(speech, tmp_path):
    speech.export(tmp_path / "a.gif", schematic=False)
    frames, durations = read_gif(tmp_path / "a.gif")
    assert durations == [20] * 50
    for frame_index in (0, 17, 27, 49):
        assert_head_matches(frames[frame_index][:, :360], speech, speech.times[frame_index])


def test_gif_slows_excerpt(speech, tmp_path):
    options = {"start": 10.3, "end": 10.6, "speed": 0.25, "fps": 10, "head_only": True, "schematic": False}
    speech.export(tmp_path / "a.gif", **options)
    frames, durations = read_gif(tmp_path / "a.gif")
    assert sum(durations) == 1200 and frames[0].shape == (360, 360, 3)
    assert_head_matches(frames[10], speech, 10.3 + 10.5 * 0.025)


@pytest.mark.parametrize("fps", [30, 400])
def test_gif_keeps_duration_at_unsupported_frame_rate(markup_speech, tmp_path, fps):
    markup_speech.export(tmp_path / "a.gif", fps=fps, height=120)
    durations = read_gif(tmp_path / "a.gif")[1]
    assert min(durations) >= 20 and abs(sum(durations) - 1000) <= 15


def test_gif_shows_measured_contours(measured_speech, tmp_path):
    measured_speech.export(tmp_path / "a.gif", schematic=False, language="fr")
    assert_head_matches(
        read_gif(tmp_path / "a.gif")[0][9][:, :360], measured_speech, measured_speech.times[9]
    )


def test_gif_rejects_too_many_frames(long_speech, tmp_path):
    with pytest.raises(VtshapeError, match=r"66,000 frames.*start="):
        long_speech.export(tmp_path / "a.gif", speed=0.05)


@pytest.mark.parametrize("text", ["10,25 s", "par le nez", r"$\alpha$ 2"])
def test_outline_text_matches_matplotlib_text_extent(text):
    def measure_ink(scene):
        rows, columns = np.nonzero(scene.render_pixels()[..., 0] < 160)
        return np.array([rows.min(), rows.max(), columns.min(), columns.max()])

    actual, expected = Scene((720, 400)), Scene((720, 400))
    actual.add_text(OutlineText(0.5, 0.5, 30)).text = text
    add_figure_text(expected.figure, 0.5, 0.5, text, va="baseline", fontsize=30)
    np.testing.assert_allclose(measure_ink(actual), measure_ink(expected), atol=4)


@requires_ffmpeg
def test_yuv_conversion_matches_ffmpeg():
    generator = np.random.default_rng(0)
    frames = np.full((5, 16, 24, 4), 255, np.uint8)
    for frame_index in range(5):
        is_changed = generator.random((16, 24)) < 0.3
        frames[frame_index:, is_changed, :3] = generator.integers(256, size=(is_changed.sum(), 3))
    options = (
        "-v error -f rawvideo -pix_fmt rgba -s 24x16 -i - -vf scale=out_color_matrix=bt709 -pix_fmt yuv444p"
    )
    output = subprocess.check_output(
        ["ffmpeg", *options.split(), "-f", "rawvideo", "-"], input=frames.tobytes()
    )
    planes = np.frombuffer(output, np.uint8).reshape(5, 3, 16, 24)
    chroma = planes[:, 1:].reshape(5, 2, 8, 2, 12, 2).mean(axis=(3, 5))
    expected = np.hstack([planes[:, 0].reshape(5, -1), chroma.reshape(5, -1)])
    actual = [frame.astype(float) for frame in convert_frames_to_yuv(frames, (24, 16))]
    np.testing.assert_allclose(actual, expected, atol=1)


@requires_ffmpeg
def test_mp4_shows_each_frame(speech, tmp_path):
    path = tmp_path / "-l'été 50%d.mp4"
    speech.export(path, height=360, head_only=True, schematic=False, sound=False)
    streams, frames = probe_streams(path), decode_video(path, 360, 360)
    assert list(streams) == ["video"] and float(streams["video"]["duration"]) == 1 and len(frames) == 50
    for frame_index in (17, 27, 49):
        assert_head_matches(frames[frame_index], speech, speech.times[frame_index])


@requires_ffmpeg
@requires_sound_plugin
def test_slowed_mp4_has_sound_at_normal_pitch_in_sync_with_voicing(tmp_path):
    speech = vtshape.predict(phones=[("s", 0.1), ("a", 0.1)])
    path = tmp_path / "a.mp4"
    speech.export(
        path, speed=0.25, sound=True, pitch=[(0, 200), (1, 200)], height=240, head_only=True, fps=10
    )
    assert float(probe_streams(path)["audio"]["duration"]) == pytest.approx(0.8, abs=0.03)
    pitch = parselmouth.Sound(decode_audio(path), 16000).to_pitch(pitch_floor=40)
    assert np.isnan(pitch.get_value_at_time(0.15)) and pitch.get_value_at_time(0.55) == pytest.approx(
        200, rel=0.04
    )
    voicing_pixel_counts = find_color(decode_video(path, 240, 240), palette.VOICING, 70).sum(axis=(1, 2))
    assert voicing_pixel_counts[1] < 5 and voicing_pixel_counts[5] > 30


@requires_ffmpeg
def test_mp4_contains_recording(recorded_speech, tmp_path):
    tone = (8000 * np.sin(2 * np.pi * 333 * np.arange(88000) / 8000)).astype(np.int16)
    speech = recorded_speech.replace_trajectory(
        recorded_speech.trajectory, audio=recorded_speech.audio._replace(samples=tone)
    )
    speech.export(tmp_path / "a.mp4", end=10.2, height=120, head_only=True)
    pitch = parselmouth.Sound(decode_audio(tmp_path / "a.mp4"), 16000).to_pitch()
    assert pitch.get_value_at_time(0.1) == pytest.approx(333, abs=2)


def test_mp4_reports_missing_ffmpeg(speech, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(VtshapeError, match="ffmpeg is not on the PATH"):
        speech.export(tmp_path / "a.mp4", sound=False)


@requires_sound_plugin
def test_soundtrack_equals_wav_export(speech, tmp_path):
    speech.export(tmp_path / "a.wav", pitch=120, start=10.3, end=10.4)
    soundtrack = build_soundtrack(speech, (10.3, 10.4), pitch=120)
    np.testing.assert_array_equal(
        read_samples(soundtrack.wav), read_samples((tmp_path / "a.wav").read_bytes())
    )
    assert soundtrack.notes == []


def test_soundtrack_is_recording_padded_to_range(recorded_speech, monkeypatch):
    monkeypatch.setattr(registry, "list_format_names", list)
    soundtrack = build_soundtrack(recorded_speech, (10.5, 11))
    expected = np.pad(recorded_speech.audio.samples[84000:], (0, 800))
    np.testing.assert_array_equal(read_samples(soundtrack.wav), expected)
    assert "original recording" in soundtrack.notes[0]["en"]


def test_soundtrack_omits_recording_that_does_not_match(recorded_speech, monkeypatch):
    monkeypatch.setattr(registry, "list_format_names", list)
    assert build_soundtrack(recorded_speech.edit_articulators(velum_opening=0.5)).wav is None
    assert build_soundtrack(recorded_speech, speed=0.5).wav is None


@pytest.mark.parametrize(
    ("fixture_name", "format_names", "options", "cause"),
    [
        ("speech", [], {}, "vtshape-vtl was not installed"),
        ("long_speech", [], {}, "vtshape-vtl was not installed"),
        ("long_speech", ["wav"], {}, "up to 60 s"),
        ("long_speech", ["wav"], {"speed": 0.1}, "limited to 600 s"),
        ("measured_speech", [], {}, "no phones"),
    ],
)
def test_soundtrack_note_gives_cause(request, monkeypatch, fixture_name, format_names, options, cause):
    speech = request.getfixturevalue(fixture_name)
    monkeypatch.setattr(registry, "list_format_names", lambda: format_names)
    wav, (note,) = build_soundtrack(speech, **options)
    assert wav is None and cause in note["en"]
    assert build_soundtrack(speech, sound=False) == (None, [])


def test_soundtrack_raises_if_required_and_impossible(long_speech, measured_speech):
    with pytest.raises(VtshapeError, match="no phones"):
        build_soundtrack(measured_speech, sound=True)
    with pytest.raises(VtshapeError, match="maximum 600 s"):
        build_soundtrack(long_speech, sound=True, speed=0.1)


@requires_sound_plugin
def test_soundtrack_reports_broken_plugin(speech, monkeypatch):
    monkeypatch.delattr("vtshape_vtl.sound.write_wav")
    with pytest.warns(UserWarning, match="no sound.*cannot be loaded"):
        wav, (note,) = build_soundtrack(speech)
    assert wav is None and "cannot be loaded" in note["en"]
    with pytest.raises(VtshapeError, match="cannot be loaded"):
        build_soundtrack(speech, sound=True)
