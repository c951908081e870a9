from dataclasses import replace

import numpy as np
import pytest

from vtshape import VtshapeError, from_contours
from vtshape.geometry.parts import reference
from vtshape.training.corpus import compute_frame_rate, load_corpus


def test_load_corpus_groups_recordings_by_subdirectory(create_corpus, write_corpus, tmp_path):
    write_corpus(tmp_path, create_corpus(2))
    write_corpus(tmp_path / "monday", create_corpus(3))
    (tmp_path / "._0.npz").write_bytes(b"macOS metadata")
    recordings = load_corpus(tmp_path)
    assert (len(recordings), len({recording.group for recording in recordings})) == (5, 3)
    assert recordings[0].timeline.tokens == create_corpus(1)[0].timeline.tokens
    assert compute_frame_rate(recordings) == pytest.approx(25)


def test_stack_contours_interpolates_by_index(create_corpus):
    uneven_points = np.array([[[0.0, 0], [0.1, 0], [5, 0]]] * 2)
    contours = replace(create_corpus(1)[0], contours={"tongue": uneven_points}).stack_contours(["tongue"])
    np.testing.assert_allclose(
        contours[0, 0, :, 0], np.interp(np.linspace(0, 2, 50), [0, 1, 2], [0, 0.1, 5]), 1e-5
    )


def insert_nan(array, frame):
    array = array.copy()
    array[frame] = np.nan
    return array


CORRUPTIONS = {
    r"tongue contains NaN .* frame 5 ": lambda arrays: arrays | {"tongue": insert_nan(arrays["tongue"], 5)},
    r"time of frame 3 ": lambda arrays: arrays | {"times": insert_nan(arrays["times"], 3)},
    r"side_passage contains NaN .* frame 2 ": lambda arrays: (
        arrays | {"side_passage": insert_nan(arrays["times"], 2)}
    ),
    r"side_passage has shape": lambda arrays: arrays | {"side_passage": np.zeros(3)},
    r"missing after frame 6,": lambda arrays: {
        name: np.delete(array, 7, axis=0) for name, array in arrays.items()
    },
    r"tongue has \d+ frames, but times has": lambda arrays: arrays | {"tongue": arrays["tongue"][:-1]},
    r"no part 'lower_lip'": lambda arrays: {"times": arrays["times"], "tongue": arrays["tongue"]},
    r"\(frames, points, 2\)": lambda arrays: arrays | {"tongue": arrays["tongue"].swapaxes(1, 2)},
    r"no numeric array 'times'": lambda arrays: {"tongue": arrays["tongue"]},
    r"not later": lambda arrays: arrays | {"times": arrays["times"][::-1]},
    r"not constant": lambda arrays: arrays | {"times": arrays["times"] ** 1.1},
    r"the unit is not cm": lambda arrays: arrays | {"tongue": 10 * arrays["tongue"]},
    r"unit is not cm": lambda arrays: arrays | {part: arrays[part] / 100 for part in ("tongue", "lower_lip")},
    r"times is in seconds": lambda arrays: arrays | {"times": 1000 * arrays["times"]},
    r"same recording": lambda arrays: {name: array[:8] for name, array in arrays.items()},
    r"numeric arrays": lambda arrays: arrays | {"tongue": np.array([{}], dtype=object)},
}


@pytest.mark.parametrize("message", CORRUPTIONS)
def test_load_corpus_names_invalid_file(create_corpus, write_corpus, tmp_path, message):
    write_corpus(tmp_path, create_corpus(2))
    np.savez(tmp_path / "1.npz", **CORRUPTIONS[message](dict(np.load(tmp_path / "1.npz"))))
    with pytest.raises(VtshapeError, match=rf"1\.npz: .*{message}") as error:
        load_corpus(tmp_path)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["1.npz", "1.TextGrid"])
def test_load_corpus_rejects_unpaired_file(create_corpus, write_corpus, tmp_path, name):
    (write_corpus(tmp_path, create_corpus(2)) / name).unlink()
    with pytest.raises(VtshapeError, match=f"{name} is missing"):
        load_corpus(tmp_path)


def test_load_corpus_rejects_empty_corpus(tmp_path):
    for corpus, message in [
        (tmp_path, r"no \.npz"),
        (tmp_path / "x", "no such directory"),
        ([], "no recordings"),
    ]:
        with pytest.raises(VtshapeError, match=message):
            load_corpus(corpus)


def test_load_corpus_ignores_invalid_unselected_part(create_corpus):
    (recording,) = create_corpus(1)
    invalid_recording = replace(recording, contours={**recording.contours, "jaw": np.full((3, 3), np.nan)})
    assert list(load_corpus([invalid_recording], parts=["tongue"])[0].contours) == ["tongue"]


def test_compute_frame_rate_rejects_mixed_rates(create_corpus):
    with pytest.raises(VtshapeError, match=r"recording 2: the frame rate is 50\.00"):
        compute_frame_rate(load_corpus([*create_corpus(2), *create_corpus(1, fps=50)]))


def test_crop_timeline_keeps_phones_of_offset_frames(create_corpus):
    (recording,) = create_corpus(1)
    offset_recording = replace(recording, times=recording.times[3:-1] + 0.013)
    cropped_timeline = offset_recording.crop_timeline()
    np.testing.assert_allclose(cropped_timeline.compute_frame_times(25), offset_recording.times)
    assert list(cropped_timeline.get_tokens_at(offset_recording.times)) == list(
        recording.timeline.get_tokens_at(offset_recording.times)
    )


def test_load_corpus_omits_fitted_parts_of_exported_speech(create_corpus, write_corpus, tmp_path):
    (recording,) = create_corpus(1)
    measured = {part: reference()[part] for part in ("hard_palate", "tongue")}
    speech = from_contours(measured, recording.times, impute_lips=True)
    speech.export(write_corpus(tmp_path, [recording]) / "0.npz", overwrite=True)
    (loaded,) = load_corpus(tmp_path)
    assert list(loaded.contours) == list(measured)
    np.testing.assert_allclose(loaded.contours["tongue"][3], measured["tongue"], atol=1e-4)


def test_load_corpus_reads_real_mri(reference_data_directory):
    recordings = load_corpus(reference_data_directory / "mri-english" / "test")
    assert (len(recordings), len(recordings[0].contours)) == (42, 9)
    assert compute_frame_rate(recordings) == pytest.approx(23.18, abs=0.01)
