"""Alphabet detection, context-dependent symbols and the speaker's inventory."""

import ast
import warnings
from collections import defaultdict

import numpy as np
import pytest

from vtshape.errors import VtshapeError
from vtshape.inputs.reader import read_timeline
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.phonetics.timeline import Span

PAPER_INVENTORY = [*"#-29@EHJORSZabdefgijklmnopstuvwyz", "E/", "O/", "R-trille", "U~/", "a~", "o~", "ih"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("_ b o~ Z u R <p:>", "# b o~ Z u R #"),
        ("b ɔ̃ ʒ u ʁ ɡ ø œ̃ ɥ ŋ", "b o~ Z u R g 2 9~ H N"),
        ('"a: E~ A~ O~ R\\ X tS %e_~ m= b_0', "a e~ a~ o~ R R t S e~ m b"),
        ("ˈɛː ˌa t͡ʃ dʒ ã ʁ̥ n̩", "E a t S d Z a~ R n"),
        ("A/ O/ E/ U~/ O~ fp", "a o e e~ o~ 2"),
        ("d eu U~ H i r # a~", "d @ e~ H i R # a~"),
        ("sil ZH AX N o~ S Z EU J NJ OE~", "# Z @ n o~ s z 2 j J 9~"),
        ("sil m a m @ d deux v cinq l ^ huit i", "# m a m a~ d 2 v e~ l @ H i"),
        ("sil p to t a N e", "# p o~ t a J e"),
        ("sil S a L y", "# s a l y"),
        ("sil n N sp", "# n o~ #"),
        ("sil p a R k i N l @ sp", "# p a R k i N l @ #"),
        ("c i ʎ i mʲ i ɟ i ɲ i a ɲ o", "k i l i m i g i n i a J o"),
        ("mʲ ø ʎ ɔ̃ mʲ j ɛ", "m j 2 l j o~ m j E"),
        ("m a ɲ i f i k ə", "m a J i f i k @"),
        ("R-trille ih - E/", "R i # e"),
        ("a sjo~ Ra~ wa", "a s j o~ R a~ w a"),
        (r"\sh \as\~^ \o/\:f \'1\ef \ht \nj \sw \ri \ep\~^", "S a~ 2 E H J @ R e~"),
        (r"p R\a~ J\ i", "p R a~ g i"),
    ],
)
def test_parse_phone_labels_detects_alphabet(write_textgrid, read_tokens, labels, expected):
    assert read_tokens(write_textgrid(phones=labels)) == expected


@pytest.mark.parametrize(
    ("word", "labels", "expected"),
    [
        ("MAMAN", "m a m @ sp", "m a m a~ #"),
        ("DEMI", "d @ m i sp", "d @ m i #"),
        ("COMPAGNON", "k N p a N N sp", "k o~ p a J o~ #"),
        ("fini", "f i ɲ i", "f i n i"),
        ("magnifique", "m a ɲ i f i c", "m a J i f i k"),
        ("mieux", "mʲ ø", "m j 2"),
        ("million", "m i ʎ ɔ̃", "m i l j o~"),
        ("opinion", "ɔ p i ɲ ɔ̃", "O p i n j o~"),
        ("agneau", "a ɲ o", "a J o"),
        ("ligne", "ʎ i ɲ", "l i J"),
        ("señor", "s e ɲ ɔ ʁ", "s e J O R"),
        ("magnanime", "m a ɲ a ɲ i m", "m a J a n i m"),
        ("ignominieux", "i ɲ ɔ mʲ i ɲ ø", "i J O m i n j 2"),
        ("lune", "ʎ y n", "l y n"),
    ],
)
def test_parse_phone_labels_resolves_symbol_from_word(
    write_aligned_words, read_tokens, word, labels, expected
):
    assert read_tokens(write_aligned_words((word, labels))) == expected


def test_resolve_palatals_uses_sentence_tier(write_aligned_words):
    path = write_aligned_words(("panier à oignon", "p a ɲ e a ɔ ɲ ɔ̃"), word_tier_name="transcription")
    timeline = read_timeline(path)
    assert (" ".join(timeline.tokens), timeline.words) == ("p a n j e a O J o~", ())


def test_resolve_palatals_adds_no_glide_across_words(write_aligned_words, read_tokens):
    assert read_tokens(write_aligned_words(("il", "i ʎ"), ("a", "a"))) == "i l a"


@pytest.mark.parametrize(
    ("word", "labels", "expected_mapping"),
    [
        ("chante", "S A t", "A=a~"),
        ("vent", "v A", "A=a~"),
        ("tendre", "t A R", "A=a~"),
        ("maman", "m a m @", "@=a~"),
        ("bonjour", "b O Z u R", "O=o~"),
        ("matin", "m a t E", "E=e~"),
        ("pain", "p I", "I=e~"),
        ("chien", "S j N", "N=e~"),
        ("lundi", "l 9 d i", "9=9~"),
        ("agneau", "a N o", "N=J"),
        ("nous", "N u", "N=n"),
        ("si", "S i", "S=s"),
        ("tu", "t u", "u=y"),
        ("joue", "j u", "j=Z"),
        ("chat", "c a", "c=S"),
        ("chats", "s a", "s=S"),
        ("jaune", "z o n", "z=Z"),
        ("le", "l X", "X=@"),
    ],
)
def test_check_detected_alphabet_rejects_contradicted_label(
    write_aligned_words, word, labels, expected_mapping
):
    path = write_aligned_words((word, labels))
    with pytest.raises(VtshapeError, match=f"{word!r} has .*alphabet='{expected_mapping}'"):
        read_timeline(path)
    assert expected_mapping.split("=")[1] in read_timeline(path, alphabet=expected_mapping).tokens
    assert len(read_timeline(path, alphabet="sampa").tokens) == len(labels.split())


def test_check_detected_alphabet_checks_labels_missing_from_mapping(write_aligned_words):
    with pytest.raises(VtshapeError, match="alphabet='A=a~'"):
        read_timeline(write_aligned_words(("chanson", "S A s M")), alphabet="M=o~")


@pytest.mark.parametrize("tier_name", ["transcription", "Mary"])
def test_check_detected_alphabet_uses_sentence_tier(write_aligned_words, tier_name):
    path = write_aligned_words(("Il chante bas.", "i l S A t b a"), word_tier_name=tier_name)
    with pytest.raises(VtshapeError, match="alphabet='A=a~'"):
        read_timeline(path)


@pytest.mark.parametrize(
    "pairs",
    [
        [("pâte", "p A t")],
        [("bon", "b O"), ("ami", "n a m i")],
        [("chante", "S a n t @")],
        [("chante", "S a N t @")],
        [("parlent", "p a R l @")],
        [("monsieur", "m @ s j 2")],
        [("je", "S"), ("sais", "s e"), ("pas", "p a")],
        [("parking", "p a R k i N")],
        [("orchestre", "O R k E s t R")],
        [("lundi", "l e~ d i")],
    ],
)
def test_check_detected_alphabet_accepts_pronunciation_variants(write_aligned_words, read_tokens, pairs):
    assert read_tokens(write_aligned_words(*pairs)) == " ".join(labels for _, labels in pairs)


@pytest.mark.parametrize("labels", ["S j N", "A p b t d k g f v s z S Z m n l R i e o u"])
def test_check_detected_alphabet_rejects_tier_without_nasal_vowels(write_textgrid, read_tokens, labels):
    path = write_textgrid(phones=labels)
    with pytest.raises(VtshapeError, match="no nasal vowel"):
        read_timeline(path)
    assert read_tokens(path, alphabet="sampa") == labels


@pytest.mark.parametrize("tier_name", ["phones", "Mary"])
@pytest.mark.parametrize("labels", ["HH AH0 L OW1", "hh ah l ow", "K AE T", "DH_B AH0_E sil"])
def test_check_not_arpabet_names_arpabet(write_textgrid, tier_name, labels):
    with pytest.raises(VtshapeError, match="English ARPAbet"):
        read_timeline(write_textgrid((tier_name, labels)))


def test_parse_phone_labels_reads_every_aligner_label(reference_data_directory, write_textgrid):
    labels_by_corpus = defaultdict(list)
    for line in (reference_data_directory / "textgrids" / "labels.tsv").read_text("utf-8").splitlines()[1:]:
        corpus_name, label, *_ = line.split("\t")
        labels_by_corpus[corpus_name].append(ast.literal_eval(label))
    for corpus_name, labels in labels_by_corpus.items():
        valid_labels = [label for label in labels if label not in {"~e", "0", "C"}]
        alphabet = "A=a~,M=o~,N=e~" if corpus_name == "handmade" else None
        timeline = read_timeline(write_textgrid(phones=valid_labels), alphabet=alphabet)
        is_silent = timeline.get_tokens_at(np.arange(len(valid_labels)) * 0.1 + 0.05) == "#"
        noise_labels = {span.label for span in timeline.unknown}
        silent_labels = set(np.char.strip(valid_labels)[is_silent])
        assert silent_labels - noise_labels <= {"", "#", "_", "sil", "<p:>"}, corpus_name
        assert noise_labels <= {"spn", "noise", "laugh", "gb", "@@", "*", "%", "?"}, corpus_name


def test_read_timeline_reads_real_files_without_options(reference_data_directory, read_tokens):
    expected_prefixes = {
        "globalphone_FR001_5": "o o k u R d E d 2 p R @ m j E R z a n e z",
        "prosodylab_confre": "# n o~ # i l v a",
        "sppas_2018_AC": "y n k l a s a~ t j E R",
    }
    paths = sorted((reference_data_directory / "textgrids" / "real").glob("*.TextGrid"))
    assert len(paths) == 13
    for path in paths:
        if path.stem == "handmade_1":
            with pytest.raises(VtshapeError, match=r"'M' at 112\.346 s.*alphabet="):
                read_timeline(path)
            assert "m a~ # a~ Z" in read_tokens(path, alphabet={"A": "a~", "M": "o~", "N": "e~"})
            continue
        with warnings.catch_warnings(action="error"):
            timeline = read_timeline(path)
        assert " ".join(timeline.tokens).startswith(expected_prefixes.get(path.stem, ""))
        assert len(timeline.words) > 5, path.name


def test_parse_phone_labels_marks_noise_as_unknown(write_textgrid):
    timeline = read_timeline(write_textgrid(phones="a spn sil a"))
    assert timeline.tokens == ("a", "#", "#", "a")
    assert timeline.unknown == (Span(0.1, 0.2, "spn"),)


def test_parse_phone_labels_divides_interval_equally(write_textgrid):
    timeline = read_timeline(write_textgrid(phones="a sjo~", label_duration=0.3))
    np.testing.assert_allclose(timeline.edges, [0, 0.3, 0.4, 0.5, 0.6])


@pytest.mark.parametrize("label", ["~e", "0", "C", "sli", "xyz", "Q", "bad", "θ", "ZH", "h"])
def test_parse_phone_labels_reports_unknown_label_with_time(write_textgrid, label):
    with pytest.raises(VtshapeError, match=rf"'phones': the label '{label}' at 0\.200 s .*nearest: "):
        read_timeline(write_textgrid(phones=["b", "o~", label, "u"]))


def test_parse_phone_labels_suggests_nearest_label_first(write_textgrid):
    with pytest.raises(VtshapeError, match="nearest: e~,"):
        read_timeline(write_textgrid(phones="b ~e R"))


def test_read_alphabet_accepts_mapping_pairs_and_file(write_textgrid, tmp_path):
    path = write_textgrid(phones="m A M X1 Q")
    table_path = tmp_path / "alphabet.csv"
    table_path.write_text("# label;token\nA;a~\nM\tɔ̃\n\nX1 = t S\nQ,noise\n", "utf-8-sig")
    mapping = {"A": "a~", "M": "o~", "X1": ["t", "S"], "Q": "noise"}
    for alphabet in (mapping, "A=a~, M=o~,X1=t S,Q=noise", table_path, str(table_path)):
        timeline = read_timeline(path, alphabet=alphabet)
        assert timeline.tokens == ("m", "a~", "o~", "t", "S", "#")
        assert [span.label for span in timeline.unknown] == ["Q"]


def test_read_alphabet_normalizes_unicode(write_textgrid, read_tokens):
    assert read_tokens(write_textgrid(phones="p e\u0301 è"), alphabet={"é": "e", "e\u0300": "E"}) == "p e E"


def test_named_alphabet_overrides_detection(write_textgrid, read_tokens):
    path = write_textgrid(phones="S a N")
    actual = [read_tokens(path, alphabet=name) for name in (None, "GlobalPhone", "prosodylab")]
    assert actual == ["S a N", "s a n", "S a o~"]
    with pytest.raises(VtshapeError, match="'S'"):
        read_timeline(path, alphabet="ipa")


@pytest.mark.parametrize("alphabet", ["klingon", "A=θ", "A=a~,A=o~", "A=a~,M", "missing.tsv", {"A": 1}, 3])
def test_read_alphabet_rejects_invalid_option(write_textgrid, alphabet):
    with pytest.raises(VtshapeError, match=r"alphabet|missing\.tsv"):
        read_timeline(write_textgrid(phones="p A"), alphabet=alphabet)


def test_parse_phone_labels_prefers_speaker_tokens(write_textgrid, read_tokens):
    assert read_tokens(write_textgrid(phones="E/ ih - U~/"), inventory=PAPER_INVENTORY) == "E/ ih - U~/"
    assert read_tokens(write_textgrid(phones="sil S N D"), inventory=["#", "S", "N", "D"]) == "# S N D"


def test_parse_phone_labels_reports_token_missing_from_english_speaker(write_textgrid):
    with pytest.raises(VtshapeError, match=r"'ZH' at 0\.200 s is not one of the speaker's tokens"):
        read_timeline(write_textgrid(phones="DH IY ZH TH"), inventory=["#", "DH", "IY", "TH", "SH"])


def test_fit_to_inventory_substitutes_nearest_token(write_textgrid, read_tokens):
    assert (
        read_tokens(write_textgrid(phones="e~ 9~ A N E O/"), inventory=PAPER_INVENTORY) == "U~/ U~/ a J E O/"
    )
    inventory = [token for token in FRENCH_TOKENS if token != "u"]
    with pytest.raises(VtshapeError, match=r"no token for French 'u' at 0\.100 s"):
        read_timeline(write_textgrid(phones="a u"), inventory=inventory)
