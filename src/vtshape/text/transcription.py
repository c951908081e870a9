"""Transcription of French text: normalization, tagging, pronunciation and sandhi."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from vtshape.errors import VtshapeError
from vtshape.fileio.markup import strip_markup
from vtshape.fileio.tables import TableOption
from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.function_words import is_accented
from vtshape.text.homographs import resolve_homograph
from vtshape.text.lexicon import look_up_word
from vtshape.text.normalization import WrittenWord, check_text, normalize_text
from vtshape.text.pronunciation import pronounce_unambiguous_word, pronounce_word
from vtshape.text.proper_nouns import look_up_name
from vtshape.text.sandhi import apply_sandhi
from vtshape.text.segmentation import Segment, split_word
from vtshape.text.spelling_variants import standardize_spelling
from vtshape.text.tag_corrections import correct_tags
from vtshape.text.tagger import COMMA, tag_sentence
from vtshape.text.user_lexicon import read_lexicon
from vtshape.text.user_pronunciations import UserPronunciations


class TranscribedWord(NamedTuple):
    """A word as pronounced in its sentence."""

    spelling: str
    tokens: TokenSequence  # including any liaison consonant, at the end
    mark: str  # the punctuation that follows, as in `Word`
    accented: bool


def phonemize(text: str, *, lexicon: TableOption = None) -> list[str]:
    """Transcribe French text.

    Args:
        text: The text. IPA between slashes, as in "le son /u/", is read as phones.
        lexicon: Pronunciations that override the bundled ones: a mapping from spellings to SAMPA or IPA,
            or the path of a two-column table.

    Returns:
        SAMPA tokens, with liaison consonants and without pauses.

    Raises:
        VtshapeError: `text` has no French words, exceeds the size limit or was wrongly decoded, or
            `lexicon` is invalid.

    >>> phonemize("Bonjour")
    ['b', 'o~', 'Z', 'u', 'R']
    >>> "".join(phonemize("Les poules du couvent couvent."))
    'lepuldykuva~kuv'
    """
    return [token for word in transcribe_text(text, read_lexicon(lexicon), "text") for token in word.tokens]


def transcribe_text(
    text: str, lexicon: Mapping[str, TokenSequence], source_location: str
) -> list[TranscribedWord]:
    """Transcribe a text word by word.

    Args:
        text: The text as the user wrote it.
        lexicon: The user's pronunciations.
        source_location: Prefix of error messages.

    Returns:
        At least one word. Each has at least one token.

    Raises:
        VtshapeError: `text` is not a string, has no French words, is too long or was wrongly decoded.
    """
    check_text(text, source_location)
    user_pronunciations = UserPronunciations(lexicon)
    written_words = normalize_text(strip_markup(text, source_location), source_location, user_pronunciations)
    words = [word for word in transcribe_words(written_words, user_pronunciations) if word.tokens]
    if not words:
        raise VtshapeError(
            f"{source_location}: the text is empty or has no French words. Give at least one word."
        )
    return words


def transcribe_words(
    words: Sequence[WrittenWord], user_pronunciations: UserPronunciations
) -> list[TranscribedWord]:
    """Transcribe normalized words, sentence by sentence.

    Args:
        words: The output of `normalize_text`.
        user_pronunciations: The user's lexicon.

    Returns:
        One transcribed word for each of `words`.
    """
    transcribed_words: list[TranscribedWord] = []
    transcriptions: dict[tuple[WrittenWord, ...], list[TranscribedWord]] = {}  # stimuli are often repeated
    start = 0
    for stop, word in enumerate(words, 1):
        if word.mark not in ("", ",") or stop == len(words):
            sentence = tuple(words[start:stop])
            if sentence not in transcriptions:
                transcriptions[sentence] = _transcribe_sentence(sentence, user_pronunciations)
            transcribed_words += transcriptions[sentence]
            start = stop
    return transcribed_words


def _transcribe_sentence(
    words: Sequence[WrittenWord], user_pronunciations: UserPronunciations
) -> list[TranscribedWord]:
    segments_by_word = [split_word(word, user_pronunciations) for word in words]
    sentence: list[Segment] = []
    for word, segments in zip(words, segments_by_word, strict=True):
        sentence += segments
        if word.mark == "," and word is not words[-1]:
            sentence.append(Segment(COMMA, COMMA, assigned_tag="PUNCT"))

    is_upper_case = len(words) > 1 and all(word.spelling.isupper() for word in words)
    for index, segment in enumerate(sentence):
        if not segment.is_user_defined and segment.text[-1].isalpha():
            segment.text = standardize_spelling(segment.text, is_upper_case)
            if (spelling := segment.text.lower()) != segment.spelling:
                segment.spelling = spelling
                segment.tokens = user_pronunciations.get_tokens(segment.text) or ()
                segment.is_user_defined = bool(segment.tokens)
            is_capitalized = index > 0 and not is_upper_case and segment.text[0].isupper()
            if is_capitalized and _is_name(segment.spelling):
                segment.tag = "PROPN"
    # An isolated word, and each word of a list, has its most frequent reading.
    if any(COMMA not in (segment.text, following.text) for segment, following in pairwise(sentence)):
        assign_tags = partial(_assign_tags, sentence, is_upper_case)
        for segment in sentence:
            segment.assign_tags = assign_tags
    for index, segment in enumerate(sentence):
        if not segment.is_user_defined and segment.text != COMMA:
            resolve_homograph(sentence, index)
            segment.tokens = (
                segment.tokens
                or pronounce_unambiguous_word(segment.text, is_upper_case)
                or pronounce_word(segment.text, segment.tag, is_upper_case)
            )
    apply_sandhi(sentence)
    for segment in sentence:
        segment.assign_tags = None  # breaks the reference cycle
    return [
        TranscribedWord(
            word.spelling,
            segments[0].tokens if len(segments) == 1 else sum((segment.tokens for segment in segments), ()),
            word.mark,
            bool(word.mark) or segments[-1] is sentence[-1] or is_accented(word.spelling),
        )
        for word, segments in zip(words, segments_by_word, strict=True)
    ]


def _is_name(spelling: str) -> bool:
    """Return whether a capitalized word inside a sentence is a proper noun in any context."""
    return len(spelling) > 1 and (not look_up_word(spelling) or look_up_name(spelling) is not None)


def _assign_tags(sentence: list[Segment], is_upper_case: bool) -> None:
    """Tag each segment of `sentence` whose tag has not been set by a rule."""
    items = [segment.item.lower() if is_upper_case else segment.item for segment in sentence]
    for segment, tag in zip(sentence, tag_sentence(items), strict=True):
        segment.assigned_tag = segment.assigned_tag or tag
    correct_tags(sentence)
