"""The token table of docs/input.md agrees with the phone set and with the pronunciation of its examples."""

import re
from pathlib import Path

import vtshape
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, to_ipa

PAGE = (Path(__file__).parents[2] / "docs/input.md").read_text("utf-8")
SECTION = PAGE.partition("## Phones\n")[2].partition("```")[0]
ROWS = re.findall(r"`(\S+)` \| (\S+) \| (\S+)", SECTION)


def test_token_table_gives_ipa_of_every_token():
    unchanged_tokens = re.search("`(.*?)`", SECTION)[1].split()
    actual = {token: token for token in unchanged_tokens} | {token: ipa for token, ipa, _ in ROWS}
    # The page writes the IPA symbol U+0261 as the letter g.
    assert actual == {token: to_ipa(token) for token in FRENCH_TOKENS if token != SILENCE} | {"g": "g"}


def test_token_table_examples_contain_their_token():
    for token, _, example in ROWS:
        assert token in vtshape.phonemize(example.replace("*", "")), example
