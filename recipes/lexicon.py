"""Build the bundled lexicon from Lexique 3.83 and recipes/lexicon_corrections.toml.

python -m recipes.lexicon DATA

Lexique gives the phones. Its mid vowels and schwas follow other conventions than standard dictionaries
("politique" with /o/, "samedi" with a schwa), so those are taken from the letter-to-sound rules.
"""

import argparse
import csv
import gzip
import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from vtshape.fileio.atomic_write import write_atomically
from vtshape.phonetics.alphabets import TokenSequence
from vtshape.phonetics.phone_set import FRENCH_TOKENS, VOWELS
from vtshape.text.letter_to_sound import predict_pronunciation
from vtshape.text.lexicon import LEXICON_PATH
from vtshape.text.word_lists import VOWEL_LETTERS, split_sampa

CORRECTIONS_PATH = Path(__file__).with_name("lexicon_corrections.toml")
_LEXIQUE_TOKENS = {"@": "a~", "§": "o~", "5": "e~", "1": "9~", "°": "@", "8": "H", "N": "J", "G": "N"}
_LEXIQUE_TOKENS |= {"x": "R", "r": "R", "0": "O"}
_CATEGORY_TAGS = {"ADV": "ADV", "PRE": "ADP", "CON": "CCONJ", "ONO": "INTJ", "ADJ:num": "NUM"}
# (pattern of Lexique's inflection field, required ending of the spelling, tag)
_VERB_TAGS = [
    ("inf", "re?$", "VERB:inf"),
    ("par:pas", "[éèiïuûst]e?s?$", "VERB:past"),
    ("par:pre", "ant$", "VERB:ger"),
    (":[12]s", "(?<!nt)$", "VERB:12s"),
    (":3s", "[eatdc]$", "VERB:3s"),
    (":1p", "(?:ons|mes)$", "VERB:1p"),
    (":2p", "(?:ez|tes)$", "VERB:2p"),
    (":3p", "nt$", "VERB:3p"),
]
_VARIANT_CLASSES = [{"o", "O"}, {"e", "E"}, {"2", "9", "@"}, {"a", "A"}, {"y", "H"}, {"u", "w"}, {"i", "j"}]
_ADDED_WORD_FREQUENCY = 0.3  # per million


@dataclass(frozen=True)
class SourceReading:
    """One spelling with one tag."""

    spelling: str
    tag: str
    tokens: TokenSequence
    frequency: float  # per million words
    gender: str = ""


def read_lexique(data_directory: Path, prenominal_adjectives: set[str]) -> Iterator[SourceReading]:
    """Read Lexique, and make its inflected forms and its endings in -ent consistent.

    Args:
        data_directory: The directory of public data that docs/text.md describes.
        prenominal_adjectives: The lemmas whose forms also get a PREADJ reading.

    Yields:
        One reading for each spelling and tag.
    """
    with gzip.open(data_directory / "french-text/lexique383.tsv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    for row in rows:  # a spreadsheet has written "faux" and "vrai" in capitals, as truth values
        row[0], row[2] = row[0].lower(), row[2].lower()
    phones_by_form = {(spelling, lemma, category): phones for spelling, phones, lemma, category, *_ in rows}
    for spelling, phones, lemma, category, gender, number, _, _, *frequencies, inflection in rows:
        # An inflectional -s is silent. Lexique has errors in rare forms, such as "habilles" with /l/.
        if spelling.endswith("s") and not spelling.endswith("oeufs"):
            phones = phones_by_form.get((spelling[:-1], lemma, category), phones)
        if len(spelling) < 3 and not set(spelling) & set(VOWEL_LETTERS):
            continue  # letters and unit symbols are read by rule
        tokens = tuple(_LEXIQUE_TOKENS.get(phone, phone) for phone in phones if phone != "-")
        if not re.fullmatch(r"[^\W\d]+(?:[-'][^\W\d]+)*", spelling) or not set(tokens) <= set(FRENCH_TOKENS):
            continue
        tags = _list_tags(spelling, spelling == lemma, category, number, inflection)
        if category == "ADJ" and lemma in prenominal_adjectives:
            tags += [f"PRE{tag}" for tag in tags]
        if spelling.endswith("ent") and category in ("VER", "AUX"):
            if lemma.endswith("er") and tokens[-1] == "a~":
                tokens = tokens[:-1]
            tags = ["VERB:3s" if tokens[-1] in ("a~", "e~") else "VERB:3p"]
        elif re.search("ents?$", spelling) and tokens[-1] not in (*VOWELS, "t"):
            tokens = (*tokens, "a~")
        if re.search("[iïy]smes?$", spelling) and tokens[-2] == "z":
            tokens = (*tokens[:-2], "s", "m")
        frequency = sum(float(value.replace(",", ".")) for value in frequencies) / len(frequencies)
        has_gender = category in ("NOM", "ADJ")
        for tag in tags:
            yield SourceReading(spelling, tag, tokens, frequency, gender if has_gender else "")


def _list_tags(spelling: str, is_lemma: bool, category: str, number: str, inflection: str) -> list[str]:
    if category in ("VER", "AUX"):
        return [
            tag
            for inflection_pattern, ending, tag in _VERB_TAGS
            if re.search(inflection_pattern, inflection) and re.search(ending, spelling)
        ]
    has_plural_ending = spelling.endswith(("s", "x", "z"))
    if category in ("NOM", "ADJ"):
        numbers = "sp" if is_lemma and has_plural_ending else number or ("p" if has_plural_ending else "s")
        return [f"{'NOUN' if category == 'NOM' else 'ADJ'}:{number}" for number in numbers]
    if category in _CATEGORY_TAGS:
        return [_CATEGORY_TAGS[category]]
    if category.startswith(("ART", "ADJ")):
        return ["DET:p" if has_plural_ending else "DET:s"]
    return ["PRON"] if category.startswith("PRO") else []


def adopt_vowel_conventions(spelling: str, tokens: TokenSequence) -> TokenSequence:
    """Take the mid vowels, glides and schwas of a word from the letter-to-sound rules.

    Args:
        spelling: A word in lower case.
        tokens: Its pronunciation in Lexique.

    Returns:
        `tokens` with those phones replaced or deleted.
    """
    predicted = [token for part in re.split("[-']", spelling) for token in predict_pronunciation(part)]
    merged = list(tokens)
    for operation, index, predicted_index in reversed(Levenshtein.editops(tokens, predicted).as_list()):
        if operation == "replace":
            is_variant = any({tokens[index], predicted[predicted_index]} <= c for c in _VARIANT_CLASSES)
            # A syllable that is open in one pronunciation and closed in the other keeps its vowel.
            if is_variant and (index == len(tokens) - 1) == (predicted_index == len(predicted) - 1):
                merged[index] = predicted[predicted_index]
        elif operation == "delete" and tokens[index] == "@" and _is_schwa_optional(tokens, index):
            del merged[index]
    return tuple(merged)


def _is_schwa_optional(tokens: TokenSequence, index: int) -> bool:
    """Return whether the schwa at `index` follows a vowel and at most one consonant."""
    return any(token in VOWELS for token in tokens[max(0, index - 2) : index])


def complete_paradigms(readings: list[SourceReading]) -> Iterator[SourceReading]:
    """Generate regular verb forms that Lexique omits because they are unattested in its corpora.

    Args:
        readings: Readings derived from Lexique.

    Yields:
        The forms in -es, -ent and -tions that `readings` lacks.
    """
    spellings = {reading.spelling for reading in readings}
    first_plurals = {reading.spelling for reading in readings if reading.tag == "VERB:1p"}
    for reading in readings:
        spelling, tokens = reading.spelling, reading.tokens
        if reading.tag == "VERB:3s" and spelling.endswith("e"):
            for ending, tag in (("s", "VERB:12s"), ("nt", "VERB:3p")):
                if spelling + ending not in spellings:
                    yield SourceReading(spelling + ending, tag, tokens, reading.frequency / 10)
        elif reading.tag == "VERB:inf" and spelling.endswith("ter") and tokens[-2:] == ("t", "e"):
            imperfect = spelling.removesuffix("er") + "ions"
            if imperfect not in first_plurals:
                yield SourceReading(imperfect, "VERB:1p", (*tokens[:-1], "j", "o~"), reading.frequency / 100)


def apply_corrections(
    readings_by_spelling: dict[str, list[SourceReading]], corrections: dict[str, str]
) -> None:
    """Replace and add readings in place.

    Args:
        readings_by_spelling: The readings of each word.
        corrections: The lists of recipes/lexicon_corrections.toml, by tag.
    """
    for tag, entries in corrections.items():
        for spellings, sampa in (entry.split("=") for entry in entries.split()):
            for spelling in spellings.split(","):
                targets = [(spelling, tag)]
                if tag == "NOUN:s" or (tag == "all" and len(spelling) > 3):
                    plural = spelling if spelling.endswith(("s", "x", "z")) else spelling + "s"
                    targets.append((plural, tag.replace(":s", ":p")))
                for target_spelling, target_tag in targets:
                    _correct_reading(
                        readings_by_spelling[target_spelling], target_spelling, target_tag, sampa
                    )


def _correct_reading(readings: list[SourceReading], spelling: str, tag: str, sampa: str) -> None:
    tokens = split_sampa(sampa)
    if tag == "all" and readings:
        readings[:] = [replace(reading, tokens=tokens) for reading in readings]
        return
    if tag == "all":
        tag = "NOUN:p" if spelling.endswith("s") else "NOUN:s"
    if all(reading.tag != tag for reading in readings):
        readings.append(SourceReading(spelling, tag, tokens, _ADDED_WORD_FREQUENCY))
    readings[:] = [replace(reading, tokens=tokens) if reading.tag == tag else reading for reading in readings]


def format_entry(readings: list[SourceReading]) -> str:
    """Serialize the readings of one spelling.

    Args:
        readings: Readings derived from Lexique.

    Returns:
        A line in the format of `vtshape.text.lexicon`.
    """
    readings = sorted(readings, key=lambda reading: -reading.frequency)
    noun_readings = [reading for reading in readings if reading.tag.startswith("NOUN")]
    fields = [readings[0].spelling, (noun_readings or readings)[0].gender]
    written_tags, previous_tokens = set(), None
    for reading in readings:
        if reading.tag not in written_tags:
            log_frequency = round(2 * math.log10(max(1, 100 * reading.frequency)))
            sampa = "" if reading.tokens == previous_tokens else "".join(reading.tokens)
            fields.append(f"{reading.tag} {log_frequency} {sampa}".strip())
            written_tags.add(reading.tag)
            previous_tokens = reading.tokens
    return "\t".join(fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=LEXICON_PATH)
    arguments = parser.parse_args()
    corrections = tomllib.loads(CORRECTIONS_PATH.read_text("utf-8"))
    prenominal_adjectives = set(corrections.pop("prenominal_adjectives").split())
    readings = [
        replace(reading, tokens=adopt_vowel_conventions(reading.spelling, reading.tokens))
        for reading in read_lexique(arguments.data_directory, prenominal_adjectives)
    ]
    readings_by_spelling = defaultdict(list)
    for reading in [*readings, *complete_paradigms(readings)]:
        readings_by_spelling[reading.spelling].append(reading)
    apply_corrections(readings_by_spelling, corrections)
    lines = sorted(format_entry(readings).encode() for readings in readings_by_spelling.values())
    with write_atomically(arguments.output, overwrite=True) as temporary_path:
        temporary_path.write_bytes(gzip.compress(b"\n".join(lines), mtime=0))
    print(f"{len(lines)} words, {arguments.output.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
