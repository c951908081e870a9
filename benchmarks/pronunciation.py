"""Phone error rate of `phonemize`, and of espeak alone, on isolated WikiPron words.

python -m benchmarks.pronunciation DATA
"""

import argparse
import re
import unicodedata
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from vtshape.errors import VtshapeError
from vtshape.text.espeak import transcribe_with_espeak
from vtshape.text.transcription import phonemize

# Independent of the library's IPA table, so that an error there cannot merge two vowels in the reference.
IPA_TO_SAMPA = dict(
    zip(
        ["ɛ", "ɑ", "ɔ", "ø", "œ", "ə", "ɛ̃", "ɑ̃", "ɔ̃", "œ̃", "ɥ", "ɡ", "ʃ", "ʒ", "ɲ", "ŋ", "ʁ"],
        ["E", "A", "O", "2", "9", "@", "e~", "a~", "o~", "9~", "H", "g", "S", "Z", "J", "N", "R"],
        strict=True,
    )
)
VariantsByWord = dict[str, list[list[str]]]


def convert_ipa_phones(phones: Sequence[str]) -> list[str]:
    """Convert IPA to tokens, without length and liaison marks.

    Args:
        phones: IPA phones.

    Returns:
        The tokens. A phone that is not French is kept, and counts as an error.
    """
    bare_phones = (re.sub(r"[ː‿]|\(\w+\)", "", phone) for phone in phones)
    return [IPA_TO_SAMPA.get(phone, phone) for phone in bare_phones if phone]


def read_halves(data_directory: Path) -> dict[str, VariantsByWord]:
    """Split WikiPron by a hash of the first five letters, so that the forms of a lemma stay together.

    Args:
        data_directory: The directory of public data that docs/text.md describes.

    Returns:
        The words of the "development" and "held out" halves.
    """
    halves: dict[str, VariantsByWord] = {"development": defaultdict(list), "held out": defaultdict(list)}
    for line in (data_directory / "pronunciation" / "wikipron-sample.tsv").read_text("utf-8").splitlines():
        word, phones = line.split("\t")
        stem = unicodedata.normalize("NFD", word.lower()).encode("ascii", "ignore")[:5]
        half = "held out" if zlib.crc32(stem) % 2 else "development"
        halves[half][word].append(convert_ipa_phones(phones.split()))
    return halves


def transcribe_with_espeak_alone(word: str) -> list[str]:
    """Transcribe a word with espeak, as a baseline.

    Args:
        word: A written word.

    Returns:
        The uncorrected tokens.
    """
    return convert_ipa_phones(transcribe_with_espeak(word))


def transcribe_with_vtshape(word: str) -> list[str]:
    """Transcribe a word with `phonemize`.

    Args:
        word: A written word.

    Returns:
        The tokens, or none if the word is rejected.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # a few entries are symbols that are not read
            return phonemize(word)
    except VtshapeError:
        return []


def compute_error_rates(words: VariantsByWord, transcribe: Callable[[str], list[str]]) -> tuple[float, float]:
    """Compare transcriptions with the closest accepted pronunciations.

    Args:
        words: The accepted pronunciations of each word.
        transcribe: A function from a word to its tokens.

    Returns:
        The phone error rate and the word error rate, as fractions.
    """
    edit_count = phone_count = wrong_word_count = 0
    for word, variants in words.items():
        actual = transcribe(word)
        distance, length = min((Levenshtein.distance(actual, variant), len(variant)) for variant in variants)
        edit_count += distance
        phone_count += length
        wrong_word_count += distance > 0
    return edit_count / phone_count, wrong_word_count / len(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    for half, words in read_halves(parser.parse_args().data_directory).items():
        proper_nouns = {word: variants for word, variants in words.items() if word.istitle()}
        for subset_name, subset in (("words", words), ("proper nouns", proper_nouns)):
            for name, transcribe in (
                ("espeak", transcribe_with_espeak_alone),
                ("vtshape", transcribe_with_vtshape),
            ):
                phone_error_rate, word_error_rate = compute_error_rates(subset, transcribe)
                print(
                    f"{half:12} {len(subset):6} {subset_name:13} {name:8} "
                    f"{phone_error_rate:6.2%} of phones  {word_error_rate:6.2%} of words"
                )


if __name__ == "__main__":
    main()
