"""Automatic and explicit selection of the tier to read."""

import pytest

from vtshape.errors import VtshapeError
from vtshape.inputs.reader import read_timeline
from vtshape.phonetics.timeline import Span, Word

WORDS = [(0, 0.4, "papa"), (0.4, 0.8, ""), (0.8, 1.2, "maman")]
EXPORTED_TIERS = {"closures": [(0, 0.1, "lips")], "port": [(0, 0.1, "")]}


@pytest.mark.parametrize(
    "name", ["phones", "Phonèmes", r"phon\e`mes", "MAU", "PhonTier", "anne - phones", "Mary", "1"]
)
def test_select_tier_finds_phone_tier_by_name_or_content(write_textgrid, name):
    path = write_textgrid(("ORT", [(0, 0.4, "papa")]), ("syllables", [(0, 0.4, "pa")]), (name, "p a p a"))
    timeline = read_timeline(path)
    assert timeline.tokens == ("p", "a", "p", "a")
    assert timeline.words == (Word(0, 0.4, "papa"),)


def test_select_tier_lists_candidates_and_accepts_name_or_number(write_textgrid):
    path = write_textgrid(
        ("anne - words", [(0, 0.2, "pas")]),
        ("anne - phones", "p a"),
        ("luc - words", [(0, 0.2, "le")]),
        ("luc - phones", "l @"),
    )
    with pytest.raises(VtshapeError, match="tier 2 'anne - phones', tier 4 'luc - phones'"):
        read_timeline(path)
    for tier in ("luc - phones", "Luc - Phones", 4, "4"):
        timeline = read_timeline(path, tier=tier)
        assert (timeline.tokens, timeline.words) == (("l", "@"), (Word(0, 0.2, "le", "", False),))
    with pytest.raises(VtshapeError, match=r"no interval tier 5\. Choose from tier 1"):
        read_timeline(path, tier=5)


@pytest.mark.parametrize("text_tier_name", ["words", "transcription"])
@pytest.mark.parametrize("name", ["target", "segment", "phones"])
@pytest.mark.parametrize(
    "intervals",
    [
        [(0.1, 0.2, "a"), (0.9, 1.0, "a")],
        [(0.1, 0.2, "a"), (0.3, 0.4, "a"), (0.9, 1.0, "a"), (1.1, 1.2, "a~")],
        [(0, 0.1, "p"), (0.2, 0.3, "p"), (0.8, 0.9, "m"), (1.0, 1.1, "m")],
        [(0, 0.4, "A"), (0.8, 1.2, "b")],
        [(0, 0.1, "p"), (0.1, 0.2, "a"), (0.2, 0.3, "p"), (0.3, 0.4, "a")],
    ],
    ids=["one vowel", "all vowels", "all consonants", "one code per word", "first word only"],
)
def test_select_tier_rejects_partial_annotation(write_textgrid, text_tier_name, name, intervals):
    path = write_textgrid((text_tier_name, WORDS), (name, intervals))
    with pytest.raises(VtshapeError, match=f"tier 2 '{name}' has phone labels for only part .* tier 1"):
        read_timeline(path)
    tokens = [token for token in read_timeline(path, tier=name, alphabet="sampa").tokens if token != "#"]
    assert tokens == [label for _, _, label in intervals]


@pytest.mark.parametrize("name", ["condition", "tones", "stress", "VOT"])
def test_select_tier_ignores_tier_named_as_annotation(write_textgrid, read_tokens, name):
    path = write_textgrid(("words", WORDS), (name, [(0, 0.4, "A"), (0.8, 1.2, "E")]))
    assert read_tokens(path) == "p a p a # m a m a~"


@pytest.mark.parametrize(
    "other_tier",
    [("Mary", "ta de"), ("syllables", "pa pa"), ("words", "oui eau"), ("Marc", [(0.2, 0.3, "ah")])],
)
def test_select_tier_rejects_vowel_tier_beside_short_labels(write_textgrid, other_tier):
    with pytest.raises(VtshapeError, match="only part of the text"):
        read_timeline(write_textgrid(other_tier, vowel=[(0.05, 0.1, "a"), (0.15, 0.2, "a")]))


def test_select_tier_rejects_second_speaker_without_phones(write_textgrid):
    tiers = {"Anne - words": [(0, 0.2, "pas")], "Anne - phones": "p a", "Marc - words": [(0.2, 0.4, "oui")]}
    with pytest.raises(VtshapeError, match="tier 2 'Anne - phones', tier 3 'Marc - words'"):
        read_timeline(write_textgrid(**tiers))


def test_select_tier_rejects_silence_tier_with_custom_labels(write_textgrid):
    with pytest.raises(VtshapeError, match="mark silences"):
        read_timeline(write_textgrid(silences="blanc son blanc"))


def test_select_tier_ignores_events_between_words(write_textgrid, read_tokens):
    assert read_tokens(write_textgrid(words=WORDS, misc=[(0.4, 0.8, "toux")])) == "p a p a # m a m a~"


def test_select_tier_accepts_reduced_speech_and_noise(write_aligned_words, read_tokens):
    assert read_tokens(write_aligned_words(("je ne sais pas", "S e p a"), word_tier_name="text")) == "S e p a"
    assert read_tokens(write_aligned_words(("à", "a"), ("Schwarzenberg", "spn"))) == "a #"


@pytest.mark.parametrize("reply", ["a", "ah", "si", "oui", "d'accord"])
@pytest.mark.parametrize("first_name", ["Anne", "Anne transcription"])
def test_select_tier_rejects_two_speakers(write_textgrid, first_name, reply):
    path = write_textgrid((first_name, [(0, 1, "tu viens ce soir")]), ("Marc", [(1, 2, reply)]))
    with pytest.raises(VtshapeError, match=rf"tier 1 '{first_name}', tier 2 'Marc'.*tier="):
        read_timeline(path)


@pytest.mark.parametrize("tier", [None, 1])
@pytest.mark.parametrize(
    "labels",
    ["silent sounding silent", "non-speech speech", "# ipu_1 # ipu_2", "silence parole", "SPEAKER_00 _"],
)
def test_select_tier_rejects_speech_activity_tier(write_textgrid, labels, tier):
    with pytest.raises(VtshapeError, match="mark silences and speech activity"):
        read_timeline(write_textgrid(Mary=labels), tier=tier)


def test_select_tier_reads_words_beside_or_inside_silence_tier(write_textgrid, read_tokens):
    assert read_tokens(write_textgrid(silences="silent sounding", Mary=["", "papa"])) == "# p a p a"
    assert read_tokens(write_textgrid(silences="silent papa silent")) == "# p a p a #"
    assert read_tokens(write_textgrid(mots="parole")) == "p a R O l"


def test_select_tier_never_reads_syllables_as_text(write_textgrid):
    path = write_textgrid(syllabe="ty mo~ tle zEs ka lje")
    with pytest.raises(VtshapeError, match="no tier of phones"):
        read_timeline(path)
    with pytest.raises(VtshapeError, match="'ty'"):
        read_timeline(path, tier=1)


def test_read_timeline_restores_exported_unknown_spans_and_marks(write_textgrid):
    tiers = {"words": [(0, 0.2, "pas?")], "phones": "p a #", "unknown": [(0.2, 0.3, "spn")]}
    timeline = read_timeline(write_textgrid(**tiers, **EXPORTED_TIERS))
    assert timeline.unknown == (Span(0.2, 0.3, "spn"),)
    assert timeline.words == (Word(0, 0.2, "pas", "?"),)


@pytest.mark.parametrize(("input_name", "exported_name"), [("phones", "phones (vtshape)"), ("MAU", "phones")])
def test_read_timeline_rejects_exported_file_with_edited_phones(
    write_textgrid, read_tokens, input_name, exported_name
):
    assert read_tokens(write_textgrid((input_name, "ʃ a"), (exported_name, "S a"), **EXPORTED_TIERS)) == "S a"
    edited_path = write_textgrid((input_name, "ʃ u"), (exported_name, "S a"), **EXPORTED_TIERS)
    with pytest.raises(VtshapeError, match=r"different phones at 0\.150 s"):
        read_timeline(edited_path)
    assert read_tokens(edited_path, tier=1) == "S u"


def test_select_tier_never_reads_closure_labels_as_text(write_textgrid):
    with pytest.raises(VtshapeError, match="no tier of phones or words"):
        read_timeline(write_textgrid(**EXPORTED_TIERS))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("voicing", "u v u v _ _ _ _ v v v v"),
        ("nasality", "o o o o _ _ _ _ n o n n"),
        ("segments", "c v c v _ _ _ _ c v c v"),
    ],
)
def test_read_timeline_rejects_annotation_with_one_letter_per_phone(write_textgrid, name, labels):
    path = write_textgrid(("words", WORDS), (name, labels))
    with pytest.raises(VtshapeError, match=f"could be an annotation.*tier 1 'words', tier 2 '{name}'"):
        read_timeline(path)
    assert len(read_timeline(path, tier=name).tokens) == 12


def test_read_timeline_accepts_unnamed_tier_with_pronunciation_variants(write_aligned_words, read_tokens):
    path = write_aligned_words(
        ("les", "l E z"), ("enfants", "a~ f a~"), ("jouent", "Z u @"), phone_tier_name="1"
    )
    assert read_tokens(path) == "l E z a~ f a~ Z u @"


def test_read_timeline_accepts_exported_file_with_substituted_tokens(write_textgrid, read_tokens):
    path = write_textgrid(("phones", "p A 9~"), ("phones (vtshape)", "p a e~"), **EXPORTED_TIERS)
    assert read_tokens(path, inventory=["#", "p", "a", "e~"]) == "p a e~"
