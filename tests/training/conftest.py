import numpy as np
import pytest
from praatio.textgrid import IntervalTier, Textgrid
from scipy.ndimage import gaussian_filter1d

from vtshape.phonetics.timeline import Timeline
from vtshape.training.recipe import Recipe
from vtshape.training.recording import Recording

TARGET_HEIGHTS_CM = {"#": 0.0, "AA": -0.6, "IY": 0.6, "P": 0.2}


@pytest.fixture(scope="session")
def create_corpus():
    """A factory of recordings in which two parts move smoothly between the targets of their phones."""

    def create_recordings(count=8, *, seed=0, fps=25.0):
        rng, recordings = np.random.default_rng(seed), []
        for _ in range(count):
            tokens = ("#", *rng.permutation(["AA", "IY", "P"] * 2).tolist(), "#")
            timeline = Timeline(tokens, np.append(0, rng.uniform(0.08, 0.2, len(tokens)).cumsum()).round(4))
            times = timeline.compute_frame_times(fps)
            targets = [TARGET_HEIGHTS_CM[token] for token in timeline.get_tokens_at(times)]
            heights = gaussian_filter1d(targets, 0.05 * fps)[:, None, None]
            tongue = np.linspace((6, -3), (1, -1), 9) + heights * (0.3, 1)
            lower_lip = np.linspace((0, -2), (-1, -1), 4) - heights * (0.2, 0.5)
            recordings.append(Recording(timeline, times, {"tongue": tongue, "lower_lip": lower_lip}))
        return recordings

    return create_recordings


@pytest.fixture(scope="session")
def small_recipe():
    return Recipe(hidden=12, embedding=6, dropout=0.05, weight_decay=0.01, rate=0.03, batch=4, epochs=3)


@pytest.fixture(scope="session")
def write_textgrid():
    def write_tiers(path, end, **tiers):
        textgrid = Textgrid()
        for name, intervals in tiers.items():
            textgrid.addTier(IntervalTier(name, intervals, 0, end))
        textgrid.save(str(path), format="long_textgrid", includeBlankSpaces=True)

    return write_tiers


@pytest.fixture(scope="session")
def write_corpus(write_textgrid):
    def write_recordings(directory, recordings):
        directory.mkdir(parents=True, exist_ok=True)
        for index, recording in enumerate(recordings):
            edges, tokens = recording.timeline.edges.tolist(), recording.timeline.tokens
            phones = list(zip(edges, edges[1:], tokens, strict=False))
            write_textgrid(directory / f"{index}.TextGrid", edges[-1], phones=phones)
            np.savez(directory / f"{index}.npz", times=recording.times, **recording.contours)
        return directory

    return write_recordings
