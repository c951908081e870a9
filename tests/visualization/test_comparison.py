import json
from xml.etree import ElementTree

import numpy as np
import pytest
from picture_checks import decode_audio, find_color, probe_streams, requires_ffmpeg, requires_sound_plugin
from PIL import Image
from rapidfuzz.distance import Levenshtein

import vtshape
from vtshape import VtshapeError
from vtshape.phonetics.timeline import Timeline
from vtshape.visualization import palette
from vtshape.visualization.phone_alignment import MAX_ALIGNED_TOKEN_COUNT, align_timelines


@pytest.fixture(scope="module")
def comparison():
    return vtshape.compare([("s", 0.1), ("y", 0.1)], [("s", 0.06), ("u", 0.2)])


def create_timeline(tokens, durations=0.1):
    return Timeline(tuple(tokens), np.r_[0, np.broadcast_to(durations, len(tokens)).cumsum()])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("d @ s y", "d @ s u", ["y/u"]),
        ("b o~", "b O n", ["o~/O", "#/n"]),
        ("p @ t i", "p @ t i t", ["#/t"]),
        ("l H i", "l w i", ["H/w"]),
        ("l e z a m i", "l a m i", ["e/#", "z/#"]),
        ("# a # b a #", "a b a", []),
        ("# a #", "# p #", ["a/p"]),
        ("p i", "a", ["p/#", "i/a"]),
    ],
)
def test_alignment_pairs_similar_phones(first, second, expected):
    alignment = align_timelines(create_timeline(first.split()), create_timeline(second.split()))
    assert ["/".join(pair) for pair in alignment.tokens[:, alignment.is_different].T] == expected


@pytest.mark.parametrize("seed", range(20))
def test_alignment_keeps_all_phones_at_minimum_edit_cost(seed):
    generator = np.random.default_rng(seed)
    sequences = [generator.choice(list("aiu"), generator.integers(1, 15)).tolist() for _ in range(2)]
    timelines = [create_timeline(tokens, generator.uniform(0.03, 0.2, len(tokens))) for tokens in sequences]
    alignment = align_timelines(*timelines)
    has_gap = (alignment.tokens == "#").any(axis=0)
    cost = 10 * has_gap.sum() + 9 * (alignment.is_different & ~has_gap).sum()
    assert cost == Levenshtein.distance(*sequences, weights=(10, 10, 9))
    shared_midpoints = (alignment.edges[:-1] + alignment.edges[1:]) / 2
    for track_index, timeline in enumerate(timelines):
        times = alignment.map_to_track(track_index, shared_midpoints[alignment.tokens[track_index] != "#"])
        np.testing.assert_allclose(times, (timeline.edges[:-1] + timeline.edges[1:]) / 2)


def test_alignment_rejects_too_many_phones():
    with pytest.raises(VtshapeError, match="at most 5,000 phones"):
        align_timelines(create_timeline("a" * (MAX_ALIGNED_TOKEN_COUNT + 1)), create_timeline("a"))


def test_compare_starts_at_first_difference(comparison):
    assert comparison.differences == [("y", "u", 0.15, 0.16)]
    times = [comparison.alignment.map_to_track(index, comparison.initial_time) for index in (0, 1)]
    assert times == pytest.approx([0.15, 0.16])


def test_compare_accepts_mixed_inputs(speech, scaled_speakers, tmp_path):
    speech.export(tmp_path / "a.TextGrid")
    speakers = scaled_speakers["man"], scaled_speakers["child"]
    comparison = vtshape.compare(str(tmp_path / "a.TextGrid"), "pan, ti, goût", speaker=speakers)
    assert [difference[:3] for difference in comparison.differences] == [("k", "g", 10.65)]
    lengths = [result.tract_variables()["tract_length"].mean() for result in comparison.speeches]
    assert lengths[0] > 1.3 * lengths[1] and not comparison.has_one_anatomy
    assert any("rescaled" in note["en"] for note in comparison.collect_notes())


def test_compare_rejects_invalid_inputs(speech, measured_speech):
    with pytest.raises(VtshapeError, match="second input is measured"):
        vtshape.compare(speech, measured_speech)
    with pytest.raises(VtshapeError, match="rate=2 does not apply"):
        vtshape.compare(speech, speech, rate=2)
    with pytest.raises(VtshapeError, match="speaker must be one value or two"):
        vtshape.compare("a", "o", speaker=["french"] * 3)


def test_png_overlays_tracks_and_records_speakers(comparison, tmp_path):
    comparison.export(tmp_path / "a.png", dpi=150)
    image = Image.open(tmp_path / "a.png")
    assert image.text["speaker_1"] == "french"
    assert image.text["speaker_hash_2"] == comparison.speeches[1].speaker_hash
    pixels = np.asarray(image)
    assert find_color(pixels, palette.DIFFERENCE_FILL, 4).sum() > 1000
    # In the region of the tongue body, /y/ is in front of /u/.
    height, width = pixels.shape[:2]
    tongue_pixels = pixels[int(0.28 * height) : int(0.36 * height), int(0.77 * width) : int(0.915 * width)]
    first_x, second_x = (
        np.nonzero(find_color(tongue_pixels, color, 60))[1].mean() for color in palette.TRACKS
    )
    assert first_x < second_x - 3


def test_svg_keeps_labels_as_text(markup_speech, noisy_speech, tmp_path):
    vtshape.compare(markup_speech, noisy_speech).export(tmp_path / "a.svg", language="fr", time=10.45)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert not {"b", "i", "script"} & {node.tag.partition("}")[2] for node in root.iter()}
    assert json.loads(root.findtext(".//{*}description"))["speaker_2"] == "french"
    assert "Hachures" in (tmp_path / "a.svg").read_text("utf-8")


@requires_ffmpeg
@requires_sound_plugin
def test_mp4_plays_each_track_between_still_frames(comparison, tmp_path):
    comparison.export(tmp_path / "a.mp4", height=120, speed=0.5, fps=25)
    assert float(probe_streams(tmp_path / "a.mp4")["video"]["duration"]) == pytest.approx(1 + 0.4 + 0.52 + 1)
    samples = decode_audio(tmp_path / "a.mp4")
    silence, first_vowel, second_vowel = (
        samples[int(16000 * time) :][:1000].std() for time in (0.8, 1.28, 1.7)
    )
    assert silence < 1e-4 and first_vowel > 0.02 and second_vowel > 0.02


def test_export_protects_user_files_and_inputs(speech, tmp_path):
    input_path, output_path = tmp_path / "a.TextGrid", tmp_path / "a.html"
    speech.export(input_path)
    comparison = vtshape.compare(speech, input_path)
    with pytest.raises(VtshapeError, match="is the input"):
        comparison.export(input_path, "html", sound=False)
    output_path.write_text("a lesson")
    with pytest.raises(VtshapeError, match="overwrite=True"):
        comparison.export(output_path, sound=False)
    assert output_path.read_text() == "a lesson"
    comparison.export(output_path, sound=False, overwrite=True)
    comparison.export(output_path, sound=False, language="fr")
    assert '<html lang="fr">' in output_path.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.csv", {}, "html, png, svg, mp4"),
        ("a.png", {"speed": 2}, "no option"),
        ("a.png", {"time": 9}, "time=9"),
    ],
)
def test_export_rejects_invalid_format_or_option(comparison, tmp_path, name, options, message):
    with pytest.raises(VtshapeError, match=message):
        comparison.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
