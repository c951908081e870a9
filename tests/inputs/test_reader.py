"""`read_timeline` for each input type, with its options and limits."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vtshape
from vtshape import validation
from vtshape.errors import VtshapeError
from vtshape.inputs.reader import read_timeline


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("words-plus-condition-tier.TextGrid", "# p a p a # m a m a~ #"),
        ("mfa-palatals.TextGrid", "# m j 2 # l j 2 # m i l j 2 #"),
        ("mfa-ni-before-vowel.TextGrid", "l @ p a n j e"),
        ("zero-length.TextGrid", "# a #"),
        ("trigraph-words.TextGrid", "# b e b e g a R s o~ #"),
        ("trigraph-phones.TextGrid", "# b o~ Z u R #"),
        ("html.txt", "# b o~ Z u R a t u s #"),
        ("subtitles.txt", "# b o~ Z u R a t u s #"),
        ("macroman.txt", "# l @ b e b e a e t e R e v "),
    ],
)
def test_read_timeline_reads_reference_case(cases_directory, read_tokens, file_name, expected):
    assert read_tokens(cases_directory / file_name).startswith(expected)


@pytest.mark.parametrize(
    ("file_name", "message"),
    [
        ("words-plus-vowel-tier.TextGrid", "tier 1 'words', tier 2 'vowel'"),
        ("two-speakers.TextGrid", "tier 1 'Anne', tier 2 'Marc'"),
        ("nasal-A-short.TextGrid", "alphabet='A=a~'"),
        ("silences.TextGrid", r"To TextGrid \(silences\)"),
        ("arpabet.TextGrid", "English ARPAbet"),
    ],
)
def test_read_timeline_rejects_reference_case(cases_directory, file_name, message):
    with pytest.raises(VtshapeError, match=message):
        read_timeline(cases_directory / file_name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman"])
def test_read_timeline_decodes_text_file(tmp_path, read_tokens, encoding):
    text = "Le cœur de l’été,\r\nà 5 €."
    (path := tmp_path / 'l"été 1.TXT').write_bytes(text.encode(encoding))
    assert read_tokens(path) == read_tokens(text=text)


@pytest.mark.parametrize(
    "content", [bytes(range(256)), "Bonjour à tous".encode("utf-16-le"), b"Le ch\x89teau"]
)
def test_read_timeline_rejects_text_file_with_wrong_encoding(tmp_path, content):
    (path := tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(VtshapeError, match="UTF-8"):
        read_timeline(path)


def test_read_timeline_decodes_trigraphs_in_text_file(tmp_path, read_tokens):
    (path := tmp_path / "text.txt").write_text(r"le b\e'b\e' gar\c,on")
    assert read_tokens(path) == read_tokens(text="le bébé garçon")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("short", [False, True])
def test_read_timeline_reads_textgrid_with_txt_suffix(write_textgrid, read_tokens, encoding, short):
    path = write_textgrid(phones="b ɔ̃", short=short, encoding=encoding)
    assert read_tokens(path.rename(path.with_suffix(".txt")), tier="phones") == "b o~"


def test_read_timeline_names_format_of_other_file(tmp_path):
    (path := tmp_path / "subtitles.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nOui\n")
    with pytest.raises(VtshapeError, match=r"not a TextGrid .*subtitles"):
        read_timeline(path)


def test_read_timeline_fits_words_to_intervals(write_textgrid):
    words = [(1, 1.2, ""), (1.2, 1.4, "les"), (1.4, 1.9, "amis"), (1.9, 2.3, "[rire]"), (2.3, 2.5, "21")]
    timeline = read_timeline(write_textgrid(mots=words))
    assert " ".join(timeline.tokens) == "# l e z a m i # v e~ t e 9~"
    np.testing.assert_allclose(timeline.edges[[0, 1, 4, 7, 8, -1]], [1, 1.2, 1.4, 1.9, 2.3, 2.5])
    assert [span.label for span in timeline.unknown] == ["[rire]"]
    assert [tier.name for tier in timeline.source_tiers] == ["mots"]


def test_read_timeline_blocks_liaison_across_pause(write_textgrid, read_tokens):
    assert read_tokens(write_textgrid(words=["les", "", "amis"], label_duration=0.3)) == "l e # a m i"


def test_read_timeline_joins_elided_words(write_textgrid, read_tokens):
    path = write_textgrid(ORT="il n y a qu un jusqu' à l' eau")
    assert read_tokens(path) == "i l n i a k 9~ Z y s k a l o"


def test_read_timeline_uses_sentences_if_phone_tier_is_empty(write_textgrid):
    path = write_textgrid(phones=[(0, 2, "")], Mary=[(0.5, 2, "Oui, merci.")])
    timeline = read_timeline(path, lexicon={"oui": "wE"})
    assert " ".join(timeline.tokens) == "# w E # m E R s i"
    assert (timeline.edges[1], timeline.end) == (0.5, 2)


@pytest.mark.parametrize(
    ("label", "expected_mark"),
    [("pas", ""), ("pas ?", "?"), ("pas\u202f?!", "?"), ("pas…", "."), ('pas, "', ",")],
)
def test_read_timeline_separates_word_from_punctuation(write_aligned_words, label, expected_mark):
    (word,) = read_timeline(write_aligned_words((label, "p a"))).words
    assert (word.label, word.mark) == ("pas", expected_mark)


@pytest.mark.parametrize("dtype", [object, [("label", "U2"), ("seconds", float)]])
def test_phones_accept_array_rows(dtype):
    timeline = read_timeline(phones=np.array([("b", 0.08), ("o~", 0.12)], dtype))
    assert (timeline.tokens, timeline.end) == (("b", "o~"), pytest.approx(0.2))


def test_phones_accept_iterator_of_ipa_pairs():
    timeline = read_timeline(phones=iter([("b", 0.08), ["ɔ̃", np.float32(0.125)], ("", 1)]))
    assert timeline.tokens == ("b", "o~", "#")
    np.testing.assert_allclose(timeline.edges, [0, 0.08, 0.205, 1.205])


@pytest.mark.parametrize(
    "phones",
    [
        *("b o~ Z u R", "bo~ZuR", "bɔ̃ʒuʁ", "/bɔ̃.ˈʒuːʁ/", "[b ɔ̃ ʒ u ʁ]", "/bɔ̃/ /ʒuʁ/.", "bo~ ʒuʁ"),
        *(r"b\ct\~^\zhu\ri", "B o~ ZH u R", "# b o~ Z u R #", ["b", "o~", "Z", "u", "R"], ["bɔ̃", "ʒuʁ"]),
    ],
)
def test_phones_without_durations_accept_any_notation(read_tokens, phones):
    assert read_tokens(phones=phones) == "# b o~ Z u R #"


def test_phones_without_durations_apply_pauses_alphabet_and_rate(read_tokens):
    assert read_tokens(phones="papa, m A", alphabet="A=a~") == "# p a p a # m a~ #"
    assert read_tokens(phones="mA", alphabet="A=a~") == "# m a~ #"
    normal, fast = (np.diff(read_timeline(phones="b o~", rate=rate).edges) for rate in (1, 2))
    np.testing.assert_allclose(fast[1:-1], normal[1:-1] / 2)


@pytest.mark.parametrize(
    "entry", [("a", np.nan), ("a", -1), ("a", 0), ("a", np.inf), ("a", "1"), (0.1, "a"), "a"]
)
def test_phones_report_invalid_entry_with_index(entry):
    with pytest.raises(VtshapeError, match=r"^phones\[1\]: "):
        read_timeline(phones=[("p", 0.1), entry])


@pytest.mark.parametrize("text", ["Bonjour", "Bonjour à tous. " * 99])
def test_read_timeline_suggests_text_option_for_words_as_source(text):
    with pytest.raises(VtshapeError, match=r"^Bonjour.{,150}text="):
        read_timeline(text)


def test_read_timeline_rejects_inapplicable_option(write_textgrid):
    phone_path, word_path = write_textgrid(phones="p a"), write_textgrid(words="bonjour")
    for input_argument, option_name, option_value in [
        ({"source": phone_path}, "rate", 2),
        ({"source": phone_path}, "lexicon", {"a": "a"}),
        ({"source": word_path}, "alphabet", "ipa"),
        ({"text": "oui"}, "tier", 1),
        ({"text": "oui"}, "alphabet", "ipa"),
        ({"phones": [("a", 1)]}, "rate", 2),
    ]:
        with pytest.raises(VtshapeError, match=f"{option_name}= does not apply"):
            read_timeline(**input_argument, **{option_name: option_value})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"text": "oui", "phones": [("a", 1)]}, "exactly one"),
        ({"source": "absent.TextGrid"}, "absent.TextGrid: cannot be opened"),
        ({"source": "."}, "directory"),
        ({"source": __file__}, "not a TextGrid"),
        ({"source": 3}, "Give a path"),
        ({"phones": []}, "empty"),
        ({"phones": " "}, "empty"),
        ({"phones": {"a": 0.1}}, "not a sequence"),
        ({"phones": "bonjour"}, "French spelling.*text="),
        ({"phones": "a θ"}, "'θ' at index 1"),
        ({"phones": "a spn"}, "no default duration"),
        ({"text": "oui", "rate": 0}, "rate=0"),
        ({"text": "oui", "rate": np.nan}, "rate=nan"),
        ({"phones": [("a", 1e9)]}, "limit of 4 hours"),
        ({"text": "a " * validation.MAX_CHARACTER_COUNT}, "past the limit"),
    ],
)
def test_read_timeline_rejects_invalid_input_with_one_line(arguments, message):
    with pytest.raises(VtshapeError, match=message) as error_info:
        read_timeline(**arguments)
    assert "\n" not in str(error_info.value)


def test_read_timeline_limits_textgrid_duration(write_textgrid):
    assert read_timeline(write_textgrid(phones=[(0, 1, "a"), (1, 3 * 3600, "")])).end == 3 * 3600
    with pytest.raises(VtshapeError, match=r"1e\+09 s, past the limit"):
        read_timeline(write_textgrid(phones=[(0, 1, "a"), (1, 1e9, "")]))


def test_read_timeline_is_thread_safe(write_textgrid):
    paths = [write_textgrid(phones=["b", r"\ct\~^"] * repeat_count) for repeat_count in range(1, 41)]
    with ThreadPoolExecutor(4) as executor:
        actual = [timeline.tokens for timeline in executor.map(read_timeline, paths)]
    assert actual == [("b", "o~") * repeat_count for repeat_count in range(1, 41)]


def test_read_timeline_imports_no_heavy_module_for_phone_tier(write_aligned_words):
    script = (
        "import sys; from vtshape.inputs.reader import read_timeline; read_timeline(sys.argv[1]);"
        "print(*{'torch', 'parselmouth', 'vtshape.text.transcription'} & set(sys.modules))"
    )
    path = write_aligned_words(("", "sil"), ("le", "l @"), ("bon", "b o~"), ("album", "a l b O m"))
    process = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == ""


@pytest.mark.parametrize("words", [[(0.2, 0.8, "ah ?")], [(0.2, 0.4, "ah"), (0.6, 0.8, "ah?")]])
def test_textgrid_round_trip_preserves_unknown_frames_and_f0(write_textgrid, tmp_path, words):
    source_path = write_textgrid(words=words, phones=["", "a", "spn", "a", ""], label_duration=0.2)
    expected = vtshape.predict(source_path)
    expected.export(tmp_path / "exported.TextGrid")
    actual = vtshape.predict(tmp_path / "exported.TextGrid")
    assert expected.unknown.any()
    np.testing.assert_array_equal(actual.unknown, expected.unknown)
    np.testing.assert_allclose(actual.glottis().f0, expected.glottis().f0)


def test_textgrid_round_trip_preserves_intonation_of_text(tmp_path):
    expected = vtshape.predict(text="Oui, dans la cuisine ! Tu viens ?")
    expected.export(tmp_path / "exported.TextGrid")
    actual = vtshape.predict(tmp_path / "exported.TextGrid")
    assert [word[2:] for word in actual.timeline.words] == [word[2:] for word in expected.timeline.words]
    np.testing.assert_allclose(actual.glottis().f0, expected.glottis().f0)
