import re

import numpy as np
import pytest
import torch
from PIL import Image

import vtshape
from benchmarks.phone_checks import CLOSURE_CHECKS, run_phone_checks
from benchmarks.sentences import SENTENCES
from vtshape.cli import main


@pytest.fixture(scope="module")
def corpus_directory(tmp_path_factory, write_recording):
    directory = tmp_path_factory.mktemp("corpus")
    for seed in range(3):
        write_recording(directory / f"{seed}.wav", seed=seed, syllable_count=32)
    return directory


def measure_vowel_error(speaker, vowel_formants):
    speeches = [
        vtshape.predict(phones=[("t", 0.1), (v, 0.14), ("p", 0.1)], speaker=speaker) for v in vowel_formants
    ]
    actual = np.array([speech.at(0.17).formants()[0, :3] for speech in speeches])
    return np.abs(np.log(actual / list(vowel_formants.values()))).mean()


def test_adapt_command_fits_anatomy_vowels_and_f0(corpus_directory, vowel_formants, tmp_path, capsys):
    original_hash, path = vtshape.Speaker.load("french").weights_hash, tmp_path / "man.safetensors"
    assert main(["adapt", str(corpus_directory), "-o", str(path), "--steps", "60"]) == 0
    speaker = vtshape.Speaker.load(path)
    assert speaker.mean_f0 == pytest.approx(110, rel=0.03)
    assert min(speaker.scaling.oral_scale, speaker.scaling.pharynx_scale) > 1.05
    assert measure_vowel_error(speaker, vowel_formants) < 0.4 * measure_vowel_error("french", vowel_formants)
    results = run_phone_checks(vtshape.predict(text=" ".join(SENTENCES[:20]), speaker=speaker))
    assert np.mean([passed for check in CLOSURE_CHECKS for passed, _ in results[check]]) >= 0.99

    output = capsys.readouterr().out
    before, after = (
        np.float64(re.search(rf"{row} adaptation(.*)", output)[1].split()) for row in ("Before", "After")
    )
    assert (after < before).all()
    assert Image.open(tmp_path / "man.vowels.png").width > 1000
    assert vtshape.Speaker.load("french").weights_hash == original_hash


def test_adapt_speaker_is_reproducible(corpus_directory):
    first, second = (vtshape.adapt_speaker(corpus_directory, steps=2, progress=False) for _ in range(2))
    assert first.weights_hash == second.weights_hash != vtshape.Speaker.load("french").weights_hash


def test_adapt_speaker_rejects_too_little_speech(corpus_directory):
    with pytest.raises(vtshape.VtshapeError, match=r"0\.wav: too little speech"):
        vtshape.adapt_speaker([corpus_directory / "0.wav"])


@pytest.mark.parametrize("options", [{"steps": 0}, {"seed": -1}, {"plot": "vowels.doc"}, {"start": "nobody"}])
def test_adapt_speaker_rejects_invalid_option(corpus_directory, options):
    with pytest.raises(vtshape.VtshapeError, match=str(*options.values())):
        vtshape.adapt_speaker(corpus_directory, **options)


def test_adapt_command_keeps_foreign_output_file(corpus_directory, tmp_path, capsys):
    path = tmp_path / "mine.safetensors"
    path.write_text("user data")
    assert main(["adapt", str(corpus_directory), "-o", str(path)]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_text() == "user data"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_adapt_speaker_on_gpu(corpus_directory, vowel_formants):
    speaker = vtshape.adapt_speaker(corpus_directory, steps=60, device="cuda", progress=False)
    assert measure_vowel_error(speaker, vowel_formants) < 0.4 * measure_vowel_error("french", vowel_formants)
