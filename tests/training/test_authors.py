import numpy as np
import pytest

from vtshape import VtshapeError
from vtshape.training.authors import read_authors_corpus
from vtshape.training.corpus import compute_frame_rate, load_corpus

PHONES = [(0.1, 0.33, "p"), (0.33, 0.51, "a"), (1.1, 1.31, "i")]
SENTENCES = [(0.1, 0.51, "pas"), (1.1, 1.31, "y")]
FRAME_COUNT = 80
REGISTERED_INCISOR_PIXELS = (0.3 * 136, 0.3 * 136)


@pytest.fixture
def write_sequence(tmp_path, write_textgrid):
    """A factory of sequences whose tongue has y equal to the frame number, in every stored point order."""

    def write_files(name, subject="s1", *, head_offset=(0, 0), has_incisor=True, **tiers):
        sequence = tmp_path / subject / "S7"
        (sequence / "inference_contours").mkdir(parents=True)
        for frame in range(1, FRAME_COUNT + 1):
            tongue = np.linspace((90, frame), (40, frame), 50)
            pharynx = np.linspace((100 + (-1) ** frame, 30), (100, 100), 50)
            contours = {"tongue": tongue, "pharynx": pharynx}
            if has_incisor:
                contours["upper-incisor"] = np.linspace((70, 35), REGISTERED_INCISOR_PIXELS, 50)
            for articulator, points in contours.items():
                points = points + np.multiply(head_offset, 1 + frame % 2)
                points = points[::-1] if frame % 3 == 0 else points
                path = sequence / "inference_contours" / f"{frame:04d}_{articulator}.npy"
                np.save(path, points.T if frame % 5 == 0 else points)
        write_textgrid(sequence / name, 1.45, **(tiers or {"SentenceTier": SENTENCES, "PhonTier": PHONES}))
        return sequence

    return write_files


@pytest.mark.parametrize(
    ("name", "pixel_spacing", "fps", "repeated_frame_count"),
    [("s1_S7_adjusted.textgrid", 1.61764705, 50, 20), ("vol_s1_S7.textgrid", 1.41176474, 55, 0)],
)
def test_read_authors_corpus_applies_scale_orientation_and_frame_shift(
    write_sequence, tmp_path, name, pixel_spacing, fps, repeated_frame_count
):
    write_sequence(name)
    recordings = load_corpus(tmp_path)
    assert (len(recordings), len({recording.group for recording in recordings})) == (2, 1)
    assert compute_frame_rate(recordings) == fps
    assert list(recordings[0].contours) == ["hard_palate", "pharynx", "tongue"]

    count = FRAME_COUNT + repeated_frame_count
    authors_times = np.linspace(0, count / fps, count)[repeated_frame_count:]
    for recording in recordings:
        tongue = recording.contours["tongue"] * 10 / pixel_spacing
        np.testing.assert_allclose(tongue[:, [0, -1], 0], [[90, 40]] * len(tongue), atol=1e-3)
        frames = np.rint(136 - tongue[:, 0, 1]).astype(int)
        expected = [next((p for a, b, p in PHONES if a <= t < b), "#") for t in authors_times[frames - 1]]
        assert list(recording.timeline.get_tokens_at(recording.times)) == expected
        assert len(set(expected)) > 1
        assert np.ptp(recording.contours["pharynx"][:, 0, 1]) < 1e-4, (
            "a vertical contour must not be reversed"
        )


def test_read_authors_corpus_reads_2021_tier_and_transcriber_file(write_sequence):
    textgrid_name = "S7_TEXT_ALIGNMENT_ADJUSTED.textgrid"
    sequence = write_sequence(textgrid_name, a=[(0.1, 0.5, "u")], b=PHONES)
    (sequence / textgrid_name).with_suffix(".trs").write_bytes(
        '<?xml version="1.0" encoding="ISO-8859-1"?><Trans><Turn endTime="1.45"><Sync time="0"/>'
        '<Sync time="0.1"/>pâle<Sync time="0.51"/> <Sync time="1.1"/>y</Turn></Trans>'.encode("latin-1")
    )
    assert [recording.timeline.tokens for recording in load_corpus(sequence)] == [
        ("#", "p", "a", "#"),
        ("#", "i", "#"),
    ]


def test_read_authors_corpus_requires_frames_only_within_sentences(write_sequence):
    directory = write_sequence("vol_s1_S7.textgrid") / "inference_contours"
    for frame in ("0001", "0035"):
        for path in directory.glob(f"{frame}_*"):
            path.unlink()
    first, _ = load_corpus(directory.parent)
    assert first.times[[0, -1]] * 55 + 0.5 == pytest.approx([2, 34])
    (directory / "0012_tongue.npy").unlink()
    with pytest.raises(VtshapeError, match=r"0012_tongue\.npy: this frame is missing"):
        load_corpus(directory.parent)


@pytest.mark.parametrize("points", [np.full((50, 2), np.nan), np.zeros((49, 2)), np.array([{}])])
def test_read_authors_corpus_names_invalid_contour_file(write_sequence, points):
    sequence = write_sequence("vol_s1_S7.textgrid")
    np.save(sequence / "inference_contours" / "0012_tongue.npy", points)
    with pytest.raises(VtshapeError, match=r"0012_tongue\.npy: "):
        load_corpus(sequence)


def test_read_authors_corpus_requires_scale_of_unknown_corpus(write_sequence):
    sequence = write_sequence("mine.TextGrid")
    with pytest.raises(VtshapeError, match="scale is unknown"):
        load_corpus(sequence)
    first, _ = read_authors_corpus(sequence, pixel_spacing=2.0, fps=40, frame_shift=2)
    assert first.fps == pytest.approx(40)
    assert first.contours["tongue"][0, 0] == pytest.approx((18, (136 - 3) * 0.2))


def test_read_authors_corpus_registers_subject_directories_on_upper_incisor(write_sequence, tmp_path):
    write_sequence("vol_s1_S7.textgrid", "s1")
    write_sequence("vol_s2_S7.textgrid", "s2", head_offset=(9, -7))
    recordings = read_authors_corpus(tmp_path)
    assert (len(recordings), len({recording.group for recording in recordings})) == (4, 2)
    for part, expected in recordings[0].contours.items():
        np.testing.assert_allclose(recordings[2].contours[part], expected, atol=1e-4)
    incisor_ends = recordings[2].contours["hard_palate"][:, -1]
    np.testing.assert_allclose(incisor_ends, [(0.3 * 19.2, 0.7 * 19.2)] * len(incisor_ends), atol=1e-4)


def test_read_authors_corpus_rejects_subjects_that_cannot_be_registered(write_sequence, tmp_path):
    write_sequence("vol_s1_S7.textgrid", "s1", has_incisor=False)
    write_sequence("vol_s2_S7.textgrid", "s2", has_incisor=False, head_offset=(1, 0))
    assert len(read_authors_corpus(tmp_path)) == 4
    write_sequence("vol_s3_S7.textgrid", "s3", has_incisor=False, head_offset=(9, -7))
    with pytest.raises(VtshapeError, match=r"s3: the mean contours are 2\.4 cm from"):
        read_authors_corpus(tmp_path)
    write_sequence("vol_s4_S7.textgrid", "s4")
    with pytest.raises(VtshapeError, match="no upper-incisor contours"):
        read_authors_corpus(tmp_path)


def test_read_authors_corpus_prefers_long_sentence_tier(write_sequence):
    tiers = {"SentenceTier": SENTENCES, "LongSentenceTier": [(0.1, 1.31, "pas y")], "PhonTier": PHONES}
    assert len(read_authors_corpus(write_sequence("s1_S7_adjusted.textgrid", **tiers))) == 1
