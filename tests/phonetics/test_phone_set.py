"""Conversion of tokens to IPA."""

from vtshape.phonetics.alphabets import IPA
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, to_ipa


def test_to_ipa_inverts_ipa_alphabet():
    phones = [token for token in FRENCH_TOKENS if token != SILENCE]
    assert [IPA.parse_phone(to_ipa(token)) for token in phones] == [(token,) for token in phones]


def test_to_ipa_preserves_other_tokens():
    assert [to_ipa(SILENCE), to_ipa("IY")] == [SILENCE, "IY"]
