"""Construction of timelines from text, from bare phones, and from tiers of words or sentences."""

from collections.abc import Sequence
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.tables import TableOption
from vtshape.phonetics.alphabets import NOISE_LABELS, PAUSE_LABELS, VARIANTS
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, VOWELS
from vtshape.phonetics.timeline import Intervals, Span, Timeline, Word
from vtshape.text.durations import predict_durations
from vtshape.text.function_words import ELIDED_STEMS
from vtshape.text.normalization import WrittenWord, check_text, normalize_text
from vtshape.text.transcription import TranscribedWord, transcribe_text, transcribe_words
from vtshape.text.user_lexicon import read_lexicon
from vtshape.text.user_pronunciations import UserPronunciations
from vtshape.text.word_lists import VOWEL_LETTERS
from vtshape.validation import MAX_CHARACTER_COUNT, check_duration, check_size

EDGE_SILENCE_SECONDS = 0.2  # at each end, for the transitions from and to the rest posture
PAUSE_SECONDS = {",": 0.25, ".": 0.5, "?": 0.5, "!": 0.5}
_MAX_PHONES_PER_SECOND = 25  # an upper bound for the early duration check; the model predicts about 11
_MIN_PHRASE_BREAK_SECONDS = 0.05  # a shorter gap between two words does not block liaison


def build_timeline_from_text(text: str, rate: float, lexicon: TableOption, source_location: str) -> Timeline:
    """Transcribe a text and give it default durations.

    Args:
        text: French text.
        rate: Divisor of all durations except the initial and final silence.
        lexicon: The `lexicon` option.
        source_location: Prefix of error messages.

    Returns:
        A timeline that starts at 0 s, with words.

    Raises:
        VtshapeError: `text` or `lexicon` is invalid, or the result exceeds the duration limit.
    """
    words = transcribe_text(text, read_lexicon(lexicon), source_location)
    words[-1] = words[-1]._replace(mark=words[-1].mark if words[-1].mark in ("?", "!") else ".")
    check_duration(sum(len(word.tokens) for word in words) / _MAX_PHONES_PER_SECOND / rate, source_location)
    tokens, durations, token_ranges = _insert_pauses(words, predict_durations(words))
    edges = _compute_edges(durations / rate, source_location)
    return Timeline((SILENCE, *tokens, SILENCE), edges, tuple(_locate_words(words, token_ranges, edges[1:])))


def build_timeline_from_tokens(tokens: Sequence[str], rate: float = 1.0) -> Timeline:
    """Give default durations to phones that have none.

    Each run of tokens between pauses is timed as one word at the end of a phrase. If there are only
    vowels, each is sustained for `SUSTAINED_VOWEL_SECONDS`.

    Args:
        tokens: French tokens or keys of `VARIANTS`. "#" is a pause.
        rate: Divisor of all durations except the initial and final silence.

    Returns:
        A timeline without words, with `EDGE_SILENCE_SECONDS` of silence at each end.

    Raises:
        VtshapeError: A token has no default duration, or the result exceeds the duration limit.

    >>> build_timeline_from_tokens(["u"]).edges.round(2).tolist()
    [0.0, 0.2, 0.7, 0.9]
    """
    french_tokens = [VARIANTS.get(token, token) for token in tokens]
    if unsupported_tokens := sorted(set(french_tokens) - set(FRENCH_TOKENS)):
        raise VtshapeError(
            f"phones: default durations exist only for French tokens, got {unsupported_tokens[:8]}. "
            "Pass (label, seconds) pairs."
        )
    check_duration(len(tokens) / _MAX_PHONES_PER_SECOND / rate, "phones")
    phrases = [tuple(run) for is_pause, run in groupby(french_tokens, SILENCE.__eq__) if not is_pause]
    if set(french_tokens) <= {*VOWELS, SILENCE}:
        phrases = [(vowel,) for phrase in phrases for vowel in phrase]
    durations = np.full(len(tokens), PAUSE_SECONDS[","])
    if phrases:
        words = [TranscribedWord("", phrase, ".", True) for phrase in phrases]
        durations[np.array(tokens) != SILENCE] = predict_durations(words)
    phone_indices = np.flatnonzero(np.array(tokens) != SILENCE)
    inner = slice(phone_indices[0], phone_indices[-1] + 1) if phrases else slice(None)
    edges = _compute_edges(durations[inner] / rate, "phones")
    return Timeline((SILENCE, *tokens[inner], SILENCE), edges)


def _compute_edges(durations: NDArray[np.float64], source_location: str) -> NDArray[np.float64]:
    """Return the token boundaries in seconds, with the initial and final silence added to `durations`."""
    edges = np.cumsum(np.concatenate([[0, EDGE_SILENCE_SECONDS], durations, [EDGE_SILENCE_SECONDS]]))
    check_duration(edges[-1], source_location)
    return edges


def build_timeline_from_intervals(
    intervals: Intervals, lexicon: TableOption, source_location: str
) -> Timeline:
    """Transcribe a tier of words or sentences, and scale the phones of each interval to fill it.

    Args:
        intervals: The tier.
        lexicon: The `lexicon` option.
        source_location: Prefix of error messages.

    Returns:
        A timeline on the time axis of the tier. An interval that has a label but no speech is unknown.

    Raises:
        VtshapeError: The tier has no French words or too many characters, or `lexicon` is invalid.
    """
    user_pronunciations = UserPronunciations(read_lexicon(lexicon))
    times = intervals.edges.tolist()
    spans = [Span(*fields) for fields in zip(times, times[1:], intervals.labels, strict=False)]
    written_words, word_counts = _normalize_labels(spans, user_pronunciations, source_location)
    transcribed_words = transcribe_words(written_words, user_pronunciations)
    if not any(word.tokens for word in transcribed_words):
        raise VtshapeError(
            f"{source_location}: the tier has no French words or phones. Select another with tier=."
        )
    remaining_words, remaining_durations = iter(transcribed_words), iter(predict_durations(transcribed_words))

    tokens: list[str] = []
    start_times, words, unknown_spans = [], [], []
    for span, word_count in zip(spans, word_counts, strict=True):
        span_words = [word for word in islice(remaining_words, word_count) if word.tokens]
        if not span_words:
            tokens.append(SILENCE)
            start_times.append([span.start])
            if span.label not in PAUSE_LABELS:
                unknown_spans.append(span)
            continue
        phone_durations = np.fromiter(
            remaining_durations, float, sum(len(word.tokens) for word in span_words)
        )
        span_tokens, durations, token_ranges = _insert_pauses(span_words, phone_durations)
        edges = span.start + np.cumsum([0, *durations]) * ((span.end - span.start) / durations.sum())
        tokens += span_tokens
        start_times.append(edges[:-1].tolist())
        words += _locate_words(span_words, token_ranges, edges)
    return Timeline(
        tuple(tokens), np.concatenate([*start_times, times[-1:]]), tuple(words), tuple(unknown_spans)
    )


def _normalize_labels(
    spans: Sequence[Span], user_pronunciations: UserPronunciations, source_location: str
) -> tuple[list[WrittenWord], list[int]]:
    """Return the words of all labels as one sequence, and the word count of each label."""
    check_size(sum(len(span.label) for span in spans), MAX_CHARACTER_COUNT, "characters", source_location)
    words: list[WrittenWord] = []
    word_counts: list[int] = []
    for start, end, label in spans:
        label_words = []
        if label not in PAUSE_LABELS and label not in NOISE_LABELS:
            label_location = f"{source_location}, at {start:.3f} s"
            check_text(label, label_location)
            label_words = normalize_text(label, label_location, user_pronunciations, is_transcript=True)
        if words and not label_words and not words[-1].mark and end - start > _MIN_PHRASE_BREAK_SECONDS:
            words[-1] = words[-1]._replace(mark=",")
        if label_words and word_counts[-1:] == [1] and _lacks_apostrophe(words[-1], label_words[0]):
            words[-1] = words[-1]._replace(spelling=words[-1].spelling + "'")
        words += label_words
        word_counts.append(len(label_words))
    return words, word_counts


def _lacks_apostrophe(word: WrittenWord, next_word: WrittenWord) -> bool:
    """Return whether `word` is an elided word whose apostrophe an aligner has removed."""
    is_before_vowel = next_word.spelling[0].lower() in VOWEL_LETTERS + "h"
    return not word.mark and word.spelling.lower() in ELIDED_STEMS and is_before_vowel


def _insert_pauses(
    words: Sequence[TranscribedWord], phone_durations: NDArray[np.float64]
) -> tuple[list[str], NDArray[np.float64], list[tuple[int, int]]]:
    """Return the tokens and durations with a pause at each non-final mark, and each word's token range."""
    tokens: list[str] = []
    durations: list[float] = []
    token_ranges = []
    remaining_durations = iter(phone_durations.tolist())
    for word_number, word in enumerate(words, 1):
        token_ranges.append((len(tokens), len(tokens) + len(word.tokens)))
        tokens += word.tokens
        durations += islice(remaining_durations, len(word.tokens))
        if word.mark and word_number < len(words):
            tokens.append(SILENCE)
            durations.append(PAUSE_SECONDS[word.mark])
    return tokens, np.array(durations), token_ranges


def _locate_words(
    words: Sequence[TranscribedWord], token_ranges: list[tuple[int, int]], edges: NDArray[np.float64]
) -> list[Word]:
    return [
        Word(float(edges[start]), float(edges[stop]), word.spelling, word.mark, word.accented)
        for word, (start, stop) in zip(words, token_ranges, strict=True)
    ]
