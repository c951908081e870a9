import numpy as np
import pytest

from vtshape import VtshapeError
from vtshape.prosody.phone_features import MissingPhoneFeaturesError, map_to_french_tokens

TIMES = np.arange(0.005, 0.7, 0.01)


@pytest.mark.parametrize(
    "transcription",
    [
        "ʃ ɑ̃ t ʁ e ʒ o",
        "SH A~ T R e ZH o",  # GlobalPhone
        "S @ t x e Z o",  # Prosodylab
        "S U~/ t R-trille E/ Z oh",  # the paper's tokens
    ],
)
def test_controls_of_french_alphabet_equal_sampa(transcription, compute_controls):
    actual, expected = compute_controls(transcription, TIMES), compute_controls("S a~ t R e Z o", TIMES)
    np.testing.assert_equal(vars(actual), vars(expected))


@pytest.mark.parametrize(
    "transcription", ["TH IH1 HH DH CH JH ER0", "th ih hh dh ch jh er", "θ ɪ h ð tʃ dʒ ɚ"]
)
def test_english_alphabet_gives_correct_voicing(transcription, compute_controls):
    controls = compute_controls(transcription, np.arange(0.05, 0.7, 0.1))
    assert controls.voicing.tolist() == [0, 1, 0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("tokens", "inventory"),
    [
        (["C1", "V1"], None),
        (["b", "a"], ["b", "a", "zh", "q", "ang", "ong", "iao"]),  # pinyin, whose b is voiceless
        (["a", "ʁ̥"], ["a", "ʁ̥", "ʁ", "ʃ", "ɛ", "ɔ"]),
    ],
)
def test_unknown_alphabet_raises_error_that_asks_for_features(tokens, inventory):
    with pytest.raises(MissingPhoneFeaturesError, match=f"{tokens[1]}.*phone_features="):
        map_to_french_tokens(tokens, inventory=inventory)


def test_unknown_token_affects_only_utterances_that_contain_it():
    inventory = ["a", "p", "t", "s", "i", "breath"]
    assert map_to_french_tokens(["p", "a"], inventory=inventory) == ("p", "a")
    with pytest.raises(MissingPhoneFeaturesError, match="breath"):
        map_to_french_tokens(["breath", "a"], inventory=inventory)


def test_phone_features_accept_mapping_string_and_table(tmp_path):
    (tmp_path / "features.tsv").write_text("C1\ts\nV1\ta\nbreath\t#\n")
    mapping = {"C1": "s", "V1": "a", "breath": "#"}
    for phone_features in (mapping, "C1=s, V1=a,breath=#", tmp_path / "features.tsv"):
        assert map_to_french_tokens(["C1", "V1", "breath", "#"], phone_features) == ("s", "a", "#", "#")


@pytest.mark.parametrize("phone_features", ["C1=voiceless", "=p", "C1=", {"C1": 3}, 7])
def test_malformed_phone_features_are_rejected(phone_features):
    with pytest.raises(VtshapeError, match="phone_features"):
        map_to_french_tokens(["a"], phone_features)
