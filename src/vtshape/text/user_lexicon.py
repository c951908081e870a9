"""Reading and validation of the `lexicon` option."""

import re
import unicodedata

from vtshape.errors import VtshapeError
from vtshape.fileio.tables import TableOption, read_table_rows
from vtshape.phonetics.alphabets import VARIANTS, TokenSequence, parse_transcription
from vtshape.text.respelling import resembles_orthography

# Characters that do not occur in French words, but replace accented letters after an encoding error.
_CORRUPT_WORD_PATTERN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ufffdƒˆ˘]|Ã[\xa0-\xbf]|[a-z][ŽžÏÕ‰]|[a-z][™”•][a-z]|^Ž[a-z]"
)


def read_lexicon(option: TableOption) -> dict[str, TokenSequence]:
    """Parse the `lexicon` option.

    Args:
        option: A mapping from words to SAMPA or IPA transcriptions, the path of such a table, or None.

    Returns:
        The French tokens of each entry. The keys are as written, in Unicode normalization form C.

    Raises:
        VtshapeError: The table is invalid, a word is empty, a transcription is invalid or could be a
            spelling, or a word has two different transcriptions.

    Example:
        >>> read_lexicon({"Auxerre": "osɛʁ"})
        {'Auxerre': ('o', 's', 'E', 'R')}
    """
    lexicon: dict[str, TokenSequence] = {}
    source_locations: dict[str, str] = {}
    for source_location, key, transcription in read_table_rows({} if option is None else option, "lexicon"):
        word = " ".join(unicodedata.normalize("NFC", key).split())
        if not word or _CORRUPT_WORD_PATTERN.search(word):
            raise VtshapeError(
                f"{source_location}: the word {word!r} is empty or has a wrong encoding. "
                "Correct it, or save the lexicon as UTF-8."
            )
        tokens = _parse_entry(word, transcription, source_location)
        first_location = source_locations.setdefault(word, source_location)
        if lexicon.setdefault(word, tokens) != tokens:
            raise VtshapeError(
                f"{source_location}: {word!r} is transcribed as {' '.join(tokens)!r}, but as "
                f"{' '.join(lexicon[word])!r} in {first_location}. Remove one entry."
            )
    return lexicon


def _parse_entry(word: str, transcription: str, source_location: str) -> TokenSequence:
    tokens = parse_transcription(transcription)
    if not tokens:
        raise VtshapeError(
            f"{source_location}: {transcription!r} is not a French transcription of {word!r}. "
            "Write it in SAMPA or IPA, such as 'b o~ Z u R'."
        )
    if resembles_orthography(transcription, word):
        raise VtshapeError(
            f"{source_location}: the transcription {transcription!r} of {word!r} could be French spelling. "
            "Write it in SAMPA or IPA, with spaces between the symbols ('b o~ Z u R') or between slashes."
        )
    return tuple(VARIANTS.get(token, token) for token in tokens)
