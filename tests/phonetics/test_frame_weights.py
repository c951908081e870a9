"""The overlap of frames with tokens."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vtshape.errors import VtshapeError
from vtshape.phonetics.frame_weights import TOKENS_PER_FRAME, compute_frame_weights
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.phonetics.timeline import Timeline


def compute_dense_weights(timeline, fps):
    """Return the fraction of each frame that each French token occupies, shape (T, token count)."""
    token_ids, weights = compute_frame_weights(timeline, FRENCH_TOKENS, fps)
    assert (token_ids.dtype, weights.dtype) == (np.int64, np.float32)
    assert token_ids.shape == weights.shape == (len(timeline.compute_frame_times(fps)), TOKENS_PER_FRAME)
    return (np.eye(len(FRENCH_TOKENS))[token_ids] * weights[..., None]).sum(1)


def test_frame_weights_include_phone_between_frame_centres():
    timeline = Timeline(("a", "t", "i"), np.array([0, 0.015, 0.025, 0.04]))
    assert "t" not in timeline.get_tokens_at(timeline.compute_frame_times(50))
    np.testing.assert_allclose(compute_dense_weights(timeline, 50)[:, FRENCH_TOKENS.index("t")], [0.25, 0.25])


def test_frame_weights_have_no_drift_after_one_hour():
    tokens = ("a", "p") * 18_000
    timeline = Timeline(tokens, 100 + np.arange(len(tokens) + 1) * 0.1)
    token_ids, weights = compute_frame_weights(timeline, FRENCH_TOKENS, 50)
    assert (weights[:, 0] == 1).all()
    np.testing.assert_array_equal(
        token_ids[:, 0], np.repeat([FRENCH_TOKENS.index(token) for token in tokens], 5)
    )


def test_frame_weights_retain_longest_tokens_if_slots_are_full():
    timeline = Timeline(tuple("aptkis"), np.cumsum([0, 5, 1, 4, 2, 5, 3]) / 1000)
    token_ids, weights = compute_frame_weights(timeline, FRENCH_TOKENS, 50)
    assert [FRENCH_TOKENS[index] for index in token_ids[0]] == list("atis")
    np.testing.assert_allclose(weights[0], np.array([5, 4, 5, 3]) / 17, rtol=1e-6)


def test_frame_weights_report_missing_token_with_time():
    with pytest.raises(VtshapeError, match=r"'u' at 0\.100 s"):
        compute_frame_weights(Timeline(("a", "u"), np.array([0, 0.1, 0.2])), ["a", "#"], 50)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(FRENCH_TOKENS), st.floats(0.011, 0.3)), min_size=1, max_size=12),
    st.floats(-5, 5000),
    st.sampled_from([50, 55, 200, 400.909]),
)
def test_frame_weights_equal_overlap_fractions(phones, start, fps):
    timeline = Timeline(
        tuple(token for token, _ in phones), start + np.cumsum([0, *(seconds for _, seconds in phones)])
    )
    actual = compute_dense_weights(timeline, fps)
    frame_edges = np.append(timeline.compute_frame_times(fps) - 0.5 / fps, timeline.end)
    expected = np.zeros_like(actual)
    for token, token_start, token_end in zip(
        timeline.tokens, timeline.edges, timeline.edges[1:], strict=False
    ):
        expected[:, FRENCH_TOKENS.index(token)] += np.diff(np.clip(frame_edges, token_start, token_end))
    np.testing.assert_allclose(actual, expected / expected.sum(1, keepdims=True), atol=1e-5)
