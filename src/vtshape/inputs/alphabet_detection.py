"""Detection of the alphabet of a phone tier, and its verification against the transcript."""

import difflib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.phonetics.alphabets import (
    ALPHABETS,
    GLOBALPHONE,
    NOISE_LABELS,
    PAUSE_LABELS,
    PROSODYLAB,
    Alphabet,
)
from vtshape.phonetics.phone_set import ORAL_VOWELS, SILENCE, VOWELS
from vtshape.phonetics.timeline import Intervals, Span, Timeline, Word

_ARPABET_VOWELS = "AA|AE|AH|AO|AW|AX|AXR|AY|EH|ER|EY|IH|IX|IY|OW|OY|UH|UW|UX"
_ARPABET_VOWEL_PATTERN = re.compile(rf"(?:{_ARPABET_VOWELS})[012]?")
_ARPABET_PHONE_PATTERN = re.compile(
    rf"(?:(?:{_ARPABET_VOWELS})[012]?|[BDFGKLMNPQRSTVWYZ]|[CDHJSTZ]H|NG|[DN]X|E[LMN]|[BDGPTK]CL|H[#V])"
    r"(?:_[BIES])?"  # Kaldi appends the position in the word.
)
_MIN_ARPABET_FRACTION = 0.9
_HTK_PAUSE_LABELS = {"sil", "sp"}
_MAX_CHECKED_WORD_COUNT = 50
_MAX_CHECKED_TEXT_LENGTH = 400
# French speech with this many distinct phones contains a nasal vowel.
_MIN_DISTINCT_PHONE_COUNT = 20

_BROAD_SYMBOLS = dict(zip("AEO29jwH", "aeo@@iuy", strict=True))

_NASAL_CONTEXT = "[nm](?![aeiouyàâéèêëîïôùûœnmh])"
_NASAL_SPELLING_PATTERN = re.compile(rf"[aeiouyîï]{_NASAL_CONTEXT}|gn")
_NASAL_SUBSTITUTES = (*ORAL_VOWELS, "N")
# Phones that other alphabets write with the SAMPA symbol of a different phone. Each row has the phone, the
# tokens as which it is then misread, and a spelling pattern that selects the words worth looking up.
_CONFUSIONS = [
    (token, frozenset(substitutes), re.compile(spelling))
    for token, substitutes, spelling in [
        ("a~", _NASAL_SUBSTITUTES, rf"(?:a|(?<![iéy])e(?!nt\b)){_NASAL_CONTEXT}"),
        ("a~", ("A", "@", "N"), r"(?<!ai)ent\b"),
        ("o~", _NASAL_SUBSTITUTES, rf"o{_NASAL_CONTEXT}"),
        ("e~", _NASAL_SUBSTITUTES, rf"(?:[iyîï]|[iéy]e(?<!aie)){_NASAL_CONTEXT}"),
        ("9~", _NASAL_SUBSTITUTES, rf"u{_NASAL_CONTEXT}"),
        ("s", ("S", "k"), r"^(?!.*(?:[cs]h|j|g[eiy]|[kq]|c[^eéèêiy]|c$)).*[scç]"),
        ("z", ("Z",), r"^(?!.*[jg]).*[sxz]"),
        ("S", ("k",), r"ch(?![lnr])"),
        ("S", ("R",), r"^[^r]*ch[^r]*$"),
        ("S", ("s",), r"^(?:ch|[^scçtx])*ch(?:ch|[^scçx])*[sx]?$"),
        ("Z", ("z",), r"^[^szx]*(?:j|g[eéèêiy])[^szx]*[sxz]?$"),
        ("@", ("R",), r"^[^r]*e[^r]*$"),
        ("Z", ("j",), r"j|g[eéèêiy]"),
        ("n", ("N",), r"^(?!.*n[gkcq]).*n"),
        ("J", ("N",), r"gn"),
        ("j", ("J", "y"), r"^(?!.*(?:gn|ni|(?<![oeaq])u)).*[iy]"),
        ("y", ("u",), r"^(?!.*o[uùûo]).*[uû]"),
    ]
]


def is_arpabet_phone(label: str) -> bool:
    """Test whether a label is an upper-case phone of the English ARPAbet.

    Args:
        label: A label, optionally with a stress digit.

    Returns:
        True for labels such as "HH" and "AH0".
    """
    return bool(_ARPABET_PHONE_PATTERN.fullmatch(label))


def check_not_arpabet(phone_labels: set[str], inventory: Sequence[str], source_location: str) -> None:
    """Check that a tier for a French speaker is not labelled in the English ARPAbet.

    Args:
        phone_labels: The distinct labels of the tier, without pauses and noises.
        inventory: The token list of the speaker. If it is ARPAbet, there is no check.
        source_location: The prefix of an error message.

    Raises:
        VtshapeError: The labels are ARPAbet, in upper or lower case.
    """
    labels = {label.upper() for label in phone_labels}
    if not any(map(_ARPABET_VOWEL_PATTERN.match, labels)) or "AA" in inventory or "IY" in inventory:
        return
    alphabet = next((item for item in ALPHABETS if all(map(item.parse_phone, phone_labels))), None)
    if alphabet is None:
        is_arpabet = sum(map(is_arpabet_phone, labels)) >= _MIN_ARPABET_FRACTION * len(labels)
    else:  # "K AE T" is also valid in GlobalPhone.
        is_arpabet = all(map(is_arpabet_phone, phone_labels))
    if is_arpabet:
        hint = f" If they are French, pass alphabet={alphabet.name!r}." if alphabet else ""
        raise VtshapeError(
            f"{source_location}: the labels are English ARPAbet ({', '.join(sorted(phone_labels)[:6])}), "
            "and this speaker does not have these tokens. Align the recording with a French model, or pass "
            f"a speaker that was trained on ARPAbet labels.{hint}"
        )


def has_prosodylab_pauses(labels: Collection[str]) -> bool:
    """Test whether a tier labels its pauses as the Prosodylab aligner does.

    Every single-letter symbol of that aligner is also valid SAMPA, so the pauses can be the only evidence.

    Args:
        labels: The distinct labels of the tier.

    Returns:
        True if the non-empty pause labels are "sil", "sp" or both.
    """
    pause_labels = PAUSE_LABELS.intersection(labels) - {""}
    return bool(pause_labels) and pause_labels <= _HTK_PAUSE_LABELS


def detect_alphabet(
    phone_labels: set[str],
    intervals: Intervals,
    words: Sequence[Word],
    allow_prosodylab: bool,
    source_location: str,
) -> Alphabet:
    """Select the alphabet of a tier.

    Args:
        phone_labels: The distinct labels to parse, without pauses, noises and labels mapped by the user.
        intervals: The phone tier.
        words: The words of the tier, or an empty sequence.
        allow_prosodylab: Whether labels that are valid in both SAMPA and Prosodylab can be Prosodylab.
        source_location: The prefix of an error message.

    Returns:
        The alphabet that parses every label. If there is none, the alphabet that parses the most intervals.

    Raises:
        VtshapeError: The words do not decide between SAMPA and Prosodylab.
    """
    candidates = [alphabet for alphabet in ALPHABETS if all(map(alphabet.parse_phone, phone_labels))]
    if not candidates:
        counts = Counter(intervals.labels)
        return max(
            ALPHABETS,
            key=lambda alphabet: sum(counts[label] for label in phone_labels if alphabet.parse_label(label)),
        )
    # L is frequent in GlobalPhone, and does not occur in X-SAMPA transcriptions of French.
    alphabet = GLOBALPHONE if GLOBALPHONE in candidates and "L" in phone_labels else candidates[0]
    is_ambiguous = allow_prosodylab and PROSODYLAB in candidates and not phone_labels.isdisjoint("@N")
    if alphabet is PROSODYLAB or not is_ambiguous:
        return alphabet
    if not words:
        return alphabet if _find_postconsonantal_velar_nasal(intervals.labels) is None else PROSODYLAB
    if not (vote_margin := _count_prosodylab_votes(intervals, words)):
        raise VtshapeError(
            f"{source_location}: '@' and 'N' are nasal vowels in Prosodylab's alphabet but not in SAMPA, and "
            "the words do not determine the alphabet. Pass alphabet='sampa' or alphabet='prosodylab'."
        )
    return PROSODYLAB if vote_margin > 0 else alphabet


def check_detected_alphabet(
    timeline: Timeline,
    intervals: Intervals,
    transcript: Sequence[Word],
    mapped_labels: Collection[str],
    source_location: str,
) -> None:
    """Check that labels which are valid in a known alphabet do not belong to a private alphabet.

    The pronunciation dictionary is loaded only if the spelling of a word suggests a contradiction.

    Args:
        timeline: The tokens parsed from `intervals`.
        intervals: The phone tier.
        transcript: The words or sentences of the tier, or an empty sequence.
        mapped_labels: The labels that the user has mapped to tokens. They are not checked.
        source_location: The prefix of an error message.

    Raises:
        VtshapeError: A label stands where the transcript has a phone that never occurs in the tier. Without
            a transcript: the tier has no nasal vowel, and has a label that probably denotes one.
    """
    labels = set(intervals.labels)
    if not all(map(str.isascii, labels)):  # IPA symbols are unambiguous.
        return
    if not transcript:
        _check_nasal_vowels_present(timeline, intervals, labels.difference(mapped_labels), source_location)
        return
    for token_index, expected_token, text in _find_contradictions(timeline, transcript):
        time = timeline.edges[token_index]
        label = intervals.labels[np.searchsorted(intervals.edges, time, side="right") - 1]
        if label not in mapped_labels:
            raise VtshapeError(
                f"{source_location}: the label {label!r} at {time:.3f} s is read as "
                f"{timeline.tokens[token_index]!r}, but {text[:40]!r} has {expected_token!r} there, which "
                f"never occurs in the tier. Name the alphabet, or map each label that differs from SAMPA, "
                f"as in alphabet='{label}={expected_token}'. If the label is correct, pass alphabet='sampa'."
            )


def compute_transcript_agreement(timeline: Timeline, transcript: Sequence[Span]) -> float:
    """Compare the phones of the first words with their dictionary pronunciations.

    Args:
        timeline: The tokens parsed from a tier.
        transcript: The words or sentences of that tier.

    Returns:
        The fraction of the phones that occur in the pronunciation, in the same order and apart from vowel
        height and nasality. It is 1 if no word can be compared.
    """
    midpoints = ((timeline.edges[:-1] + timeline.edges[1:]) / 2).tolist()
    matched_count = phone_count = word_count = 0
    for start, end, label in transcript:
        text = label[:_MAX_CHECKED_TEXT_LENGTH].lower()
        expected = _list_broad_symbols(_look_up_tokens(text))
        actual = _list_broad_symbols(
            timeline.tokens[bisect_right(midpoints, start) : bisect_right(midpoints, end)]
        )
        if len(label) > len(text):
            actual = actual[: len(expected)]
        if expected:
            matcher = difflib.SequenceMatcher(None, actual[:_MAX_CHECKED_TEXT_LENGTH], expected, False)
            matched_count += sum(block.size for block in matcher.get_matching_blocks())
            phone_count += len(actual)
        if (word_count := word_count + len(text.split())) >= _MAX_CHECKED_WORD_COUNT:
            break
    return matched_count / phone_count if phone_count else 1.0


def find_word_index(words: Sequence[Word], intervals: Intervals, interval_index: int) -> int | None:
    """Find the word that contains the midpoint of an interval.

    Args:
        words: Words in time order.
        intervals: The phone tier.
        interval_index: An index into `intervals.labels`.

    Returns:
        An index into `words`, or None if no word contains the midpoint.
    """
    midpoint = float(intervals.edges[interval_index] + intervals.edges[interval_index + 1]) / 2
    word_index = bisect_right(words, midpoint, key=lambda word: word.start) - 1
    return word_index if word_index >= 0 and midpoint < words[word_index].end else None


def _look_up_tokens(text: str) -> list[str]:
    """Return the dictionary pronunciation of `text`, or an empty list if it has no French word."""
    from vtshape.text.transcription import phonemize

    with suppress(VtshapeError):
        return phonemize(" ".join(re.findall(r"[a-zàâçéèêëîïôùûüœ]+(?:['’-][a-zàâçéèêëîïôùûüœ]+)*", text)))
    return []


def _list_broad_symbols(tokens: Sequence[str]) -> list[str]:
    """Remove the pauses, and merge the tokens between which transcribers often disagree."""
    return [_BROAD_SYMBOLS.get(token[0], token[0]) for token in tokens if token != SILENCE]


def _count_prosodylab_votes(intervals: Intervals, words: Sequence[Word]) -> int:
    """Return the count of labels @ and N whose word supports Prosodylab, minus the count for SAMPA."""
    vote_margin = 0
    ambiguous_indices = (index for index, label in enumerate(intervals.labels) if label in ("@", "N"))
    for index in islice(ambiguous_indices, _MAX_CHECKED_WORD_COUNT):
        word_index = find_word_index(words, intervals, index)
        if word_index is None:
            continue
        label, spelling = intervals.labels[index], words[word_index].label.lower()
        if not _NASAL_SPELLING_PATTERN.search(spelling):
            vote_margin -= 1
        elif tokens := _look_up_tokens(spelling):
            has_prosodylab_value = "a~" in tokens if label == "@" else "o~" in tokens or "J" in tokens
            vote_margin += int(label not in tokens) if has_prosodylab_value else -1
    return vote_margin


def _find_postconsonantal_velar_nasal(labels: list[str]) -> int | None:
    """Return the index of the first N after a consonant, a context in which French /N/ does not occur."""
    for index, (previous_label, label) in enumerate(pairwise(labels), 1):
        is_after_phone = previous_label not in PAUSE_LABELS and previous_label not in NOISE_LABELS
        if label == "N" and is_after_phone and previous_label[0] not in VOWELS:
            return index
    return None


def _check_nasal_vowels_present(
    timeline: Timeline, intervals: Intervals, labels: set[str], source_location: str
) -> None:
    if any("~" in label for label in labels):
        return
    # A label that is not among the tokens has been converted by an alphabet other than SAMPA.
    suspect_labels = labels.intersection("AN", timeline.tokens)
    index = _find_postconsonantal_velar_nasal(intervals.labels) if "N" in suspect_labels else None
    has_varied_phones = len(labels) >= _MIN_DISTINCT_PHONE_COUNT
    if index is None and "A" in suspect_labels and has_varied_phones and "a~" not in timeline.tokens:
        index = intervals.labels.index("A")
    if index is not None:
        raise VtshapeError(
            f"{source_location}: the tier has no nasal vowel, and the label {intervals.labels[index]!r} at "
            f"{intervals.edges[index]:.3f} s probably denotes one. Map each label that differs from SAMPA, "
            "as in alphabet='A=a~,N=e~'. If the labels are SAMPA, pass alphabet='sampa'."
        )


def _find_contradictions(timeline: Timeline, transcript: Sequence[Word]) -> Iterator[tuple[int, str, str]]:
    """Yield the token index, the dictionary token and the text for each confusion that a word confirms."""
    tokens, present_tokens = timeline.tokens, set(timeline.tokens)
    if not present_tokens.isdisjoint(("e~", "9~", "U~/")):  # Many transcribers merge these vowels.
        present_tokens |= {"e~", "9~"}
    confusions = [row for row in _CONFUSIONS if row[0] not in present_tokens and row[1] & present_tokens]
    if not confusions:
        return
    midpoints = ((timeline.edges[:-1] + timeline.edges[1:]) / 2).tolist()
    checked_word_count = 0
    for start, end, label, _, _ in transcript:
        text = label[:_MAX_CHECKED_TEXT_LENGTH].lower()
        first_index = bisect_right(midpoints, start)
        actual = tokens[first_index : min(bisect_right(midpoints, end), first_index + len(text) + 2)]
        suspected_pairs = {
            (substitute, token)
            for token, substitutes, spelling_pattern in confusions
            if not substitutes.isdisjoint(actual)
            and spelling_pattern.search(text)
            and ("~" not in token or _has_unrealized_nasal_letter(text, actual))
            for substitute in substitutes
        }
        if not suspected_pairs:
            continue
        expected = _look_up_tokens(text)
        for actual_index, expected_index in _align_substitutions(actual, expected):
            token_index, token = first_index + actual_index, expected[expected_index]
            # A nasal vowel becomes an oral vowel before a liaison /n/ ("bon ami") and in southern accents.
            is_denasalized = "~" in token and tokens[token_index + 1 : token_index + 2] in (("n",), ("N",))
            if (tokens[token_index], token) in suspected_pairs and not is_denasalized:
                yield token_index, token, label
        checked_word_count += len(text.split())
        if checked_word_count >= _MAX_CHECKED_WORD_COUNT:
            return


def _has_unrealized_nasal_letter(text: str, tokens: Sequence[str]) -> bool:
    """Test whether `text` has more letters n and m than `tokens` has nasal phones, other than N."""
    nasal_count = sum("~" in token or token in ("m", "n", "J") for token in tokens)
    return len(re.findall("m+|n+", text)) > nasal_count


def _align_substitutions(actual: Sequence[str], expected: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the index pairs at which one token of `actual` replaces one token of `expected`."""
    opcodes = difflib.SequenceMatcher(None, actual, expected, autojunk=False).get_opcodes()
    for operation, actual_start, actual_stop, expected_start, expected_stop in opcodes:
        if operation != "replace":
            continue
        actual_indices = list(range(actual_start, actual_stop))
        expected_indices = list(range(expected_start, expected_stop))
        if len(actual_indices) != len(expected_indices):  # An adjacent consonant is inserted or deleted.
            actual_indices = [index for index in actual_indices if actual[index] in VOWELS]
            expected_indices = [index for index in expected_indices if expected[index] in VOWELS]
        if len(actual_indices) == len(expected_indices):
            yield from zip(actual_indices, expected_indices, strict=True)
