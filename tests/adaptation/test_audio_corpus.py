import shutil
from itertools import pairwise

import numpy as np
import parselmouth
import pytest

from vtshape import VtshapeError
from vtshape.adaptation.audio_corpus import list_audio_files, read_audio_corpus
from vtshape.adaptation.formant_tracking import track_formants


@pytest.mark.parametrize("optimize_ceilings", [True, False])
@pytest.mark.parametrize(
    ("sample_rate", "is_stereo", "suffix"), [(16000, False, ".wav"), (44100, True, ".flac")]
)
def test_track_formants_recovers_known_formants(
    tmp_path, write_recording, vowel_formants, sample_rate, is_stereo, suffix, optimize_ceilings
):
    path = write_recording(
        tmp_path / "a.wav",
        sample_rate=sample_rate,
        transform=lambda samples: np.column_stack([samples, 0 * samples]) if is_stereo else samples,
    )
    if suffix == ".flac":
        parselmouth.Sound(str(path)).save(str(path.with_suffix(suffix)), "FLAC")
        path.unlink()
    tracks = track_formants(read_audio_corpus(tmp_path), optimize_ceilings=optimize_ceilings)
    assert np.median(tracks.f0) == pytest.approx(110, rel=0.02)
    for vowel, expected in vowel_formants.items():
        assert np.median(tracks.frequencies[tracks.tokens == vowel], axis=0) == pytest.approx(
            expected, rel=0.1
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": lambda samples: 0 * samples}, "silent"),
        ({"transform": lambda samples: 20 * samples}, "clipped"),
        ({"transform": lambda samples: samples[: len(samples) // 2]}, "phones end at"),
        ({"transform": lambda samples: samples[:100]}, "minimum is 0.1 s"),
        ({"transform": lambda samples: np.roll(samples, 2400)}, "does not match"),
        ({"transform": lambda samples: samples[::-1]}, "does not match"),
        (
            {"transform": lambda samples: np.random.default_rng(0).normal(0, 0.1, len(samples))},
            "does not match",
        ),
        ({"sample_rate": 8000}, "8000 Hz"),
    ],
)
def test_read_audio_corpus_names_invalid_recording(tmp_path, write_recording, options, message):
    write_recording(tmp_path / "good.wav")
    write_recording(tmp_path / "invalid.wav", seed=1, **options)
    with pytest.raises(VtshapeError, match=rf"invalid\.wav: .*{message}"):
        read_audio_corpus(tmp_path)


def test_read_audio_corpus_rejects_non_audio_file(tmp_path, write_recording):
    write_recording(tmp_path / "a.wav").write_text("not audio")
    with pytest.raises(VtshapeError, match=r"a\.wav: cannot be read as audio"):
        read_audio_corpus(tmp_path)


@pytest.mark.parametrize(
    ("deleted_name", "message"), [("a.wav", "no a.wav or .flac"), ("a.TextGrid", "no a.TextGrid")]
)
def test_list_audio_files_reports_missing_counterpart(tmp_path, write_recording, deleted_name, message):
    write_recording(tmp_path / "a.wav")
    (tmp_path / deleted_name).unlink()
    with pytest.raises(VtshapeError, match=message):
        list_audio_files(tmp_path)


def test_list_audio_files_recurses_and_skips_hidden_files(tmp_path):
    (tmp_path / "day 1").mkdir()
    for name in ("day 1/é.v2.WAV", "day 1/é.v2.TextGrid", "._b.wav", "notes.txt"):
        (tmp_path / name).touch()
    assert list_audio_files(tmp_path) == {tmp_path / "day 1/é.v2.WAV": tmp_path / "day 1/é.v2.TextGrid"}


def test_read_audio_corpus_accepts_spontaneous_speech(reference_data_directory):
    directory = reference_data_directory / "speech-french/sppas-samples"
    assert len(read_audio_corpus(directory)) == len(list(directory.glob("*.flac")))


def test_read_audio_corpus_rejects_words_with_shifted_file_names(reference_data_directory, tmp_path):
    paths = sorted((reference_data_directory / "speech-french/zohra-words").glob("*.flac"))[::25]
    paths.sort(key=lambda path: parselmouth.Sound(str(path)).duration)
    for index, (textgrid_source, audio_source) in enumerate(pairwise(paths)):
        shutil.copy(audio_source, tmp_path / f"{index}.flac")
        shutil.copy(textgrid_source.with_suffix(".TextGrid"), tmp_path / f"{index}.TextGrid")
    assert len(read_audio_corpus(paths)) == len(paths)
    with pytest.raises(VtshapeError, match="does not match"):
        read_audio_corpus(tmp_path)
