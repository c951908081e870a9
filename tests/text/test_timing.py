"""Default durations of text and of bare phones."""

import numpy as np
import pytest

from vtshape.errors import VtshapeError
from vtshape.phonetics.phone_set import GLIDES
from vtshape.phonetics.timeline import Intervals
from vtshape.text.durations import MIN_DURATION_SECONDS
from vtshape.text.timing import (
    build_timeline_from_intervals,
    build_timeline_from_text,
    build_timeline_from_tokens,
)


def list_phone_durations(text):
    timeline = build_timeline_from_text(text, 1.0, None, "text")
    return list(zip(timeline.tokens, np.diff(timeline.edges), strict=True))[1:-1]


@pytest.mark.parametrize("text", ["soir", "moi", "il boit", "une étoile", "le pied", "la nuit", "un chien"])
def test_phrase_final_vowel_is_longer_than_preceding_glide(text):
    phones = list_phone_durations(text)
    glide_index = next(index for index, (token, _) in enumerate(phones) if token in GLIDES)
    assert phones[glide_index][1] <= 0.09 <= phones[glide_index + 1][1]


def test_final_stop_duration_depends_on_context():
    texts = ["cap", "une robe", "le sac", "une salade", "il court vite", "la vague"]
    durations = [list_phone_durations(text)[-1][1] for text in texts]
    assert 0.06 <= min(durations) < max(durations) <= 0.14
    assert len(np.unique(np.round(durations, 3))) >= 5


def test_phone_durations_respect_lower_bounds():
    for token, duration in list_phone_durations("Il le lui relit plus lentement, puis l'agneau parle."):
        assert MIN_DURATION_SECONDS[token] - 1e-9 <= duration < 0.35


def test_build_timeline_from_tokens_matches_text_of_same_word():
    expected = build_timeline_from_text("bonjour", 2.0, None, "text")
    actual = build_timeline_from_tokens(["b", "o~", "Z", "u", "R"], 2.0)
    assert actual.tokens == expected.tokens
    np.testing.assert_allclose(actual.edges, expected.edges)


def test_build_timeline_from_tokens_sustains_isolated_vowels():
    timeline = build_timeline_from_tokens(["#", "a", "i", "#", "u"])
    assert timeline.tokens == ("#", "a", "i", "#", "u", "#")
    np.testing.assert_allclose(np.diff(timeline.edges), [0.2, 0.5, 0.5, 0.25, 0.5, 0.2])


def test_build_timeline_from_tokens_rejects_non_french_token():
    with pytest.raises(VtshapeError, match=r"\['TH'\]"):
        build_timeline_from_tokens(["TH", "a"])


def build_tier_timeline(labels):
    return build_timeline_from_intervals(Intervals(np.arange(len(labels) + 1.0), labels), None, "tier")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["nous s- sortons la v- voiture"], "nussORto~lavvwatyR"),
        (["nous", "s-", "sortons"], "nussORto~"),
        (
            ["L1: Il est parti <E: Ah oui ?> hier (rires) avec (XXX) son p/ son frère."],
            "ilEpaRti#jER#avEk#so~pso~fRER",
        ),
        (["L1: Il0411 est11t arrivé hier0412"], "ilEtaRivejER"),
        (["AB: un p(e)tit + chat_noir [gémit] bon::"], "9~pti#SanwaR#bo~"),
        (["c est l ami"], "sElami"),
        (["Marie : oui"], "wi"),
        (["l", "ami", "les", "amis"], "lamilezami"),
        (["les", "", "amis"], "le#ami"),
    ],
)
def test_build_timeline_from_intervals_reads_transcripts(labels, expected):
    assert "".join(build_tier_timeline(labels).tokens) == expected


def test_build_timeline_from_intervals_marks_noise_as_unknown():
    timeline = build_tier_timeline(["oui", "(rires)", "xxx", "@@@", "non"])
    assert [span.label for span in timeline.unknown] == ["(rires)", "xxx", "@@@"]
    assert [(word.start, word.end) for word in timeline.words] == [(0, 1), (4, 5)]
