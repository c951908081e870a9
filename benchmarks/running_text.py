"""Accuracy of the transcription of homographs, liaisons, proper nouns and words in -ent.

python -m benchmarks.running_text [DATA] [--errors]

The cases in benchmarks/text_cases are model-labelled. Words in -ent are labelled from the test parts of the
treebanks in DATA. Mid vowels, a/A and e~/9~ are merged and the schwa is ignored.
"""

import argparse
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from recipes.treebanks import TreebankWord, read_treebanks
from vtshape.phonetics.phone_set import VOWELS
from vtshape.text.proper_nouns import look_up_name
from vtshape.text.transcription import transcribe_text

CASES_DIRECTORY = Path(__file__).with_name("text_cases")
HALVES = ("development", "held out")
_VOWEL_MERGERS = str.maketrans({"E": "e", "O": "o", "9": "2", "A": "a", "@": None})


class Case(NamedTuple):
    """A sentence with one labelled word."""

    text: str
    prefix: str  # the text up to the end of the labelled word
    label: str


def merge_vowels(transcription: str) -> str:
    """Remove the vowel contrasts that vary among French speakers.

    Args:
        transcription: SAMPA without spaces.

    Returns:
        SAMPA without schwas, and with one symbol for each pair of variants.
    """
    return transcription.replace("9~", "e~").translate(_VOWEL_MERGERS)


def read_cases(name: str, half: str) -> list[Case]:
    """Read one file of benchmarks/text_cases.

    Args:
        name: "homographs", "liaisons" or "proper_nouns".
        half: One of `HALVES`.

    Returns:
        The cases, in file order.
    """
    lines = (CASES_DIRECTORY / half.replace(" ", "_") / f"{name}.txt").read_text("utf-8").splitlines()
    fields = [re.split("[{}]", line) for line in lines if not line.startswith("#")]
    return [Case(prefix + suffix, prefix, label) for prefix, label, suffix in fields]


def transcribe_target(case: Case) -> str:
    """Transcribe the labelled word of a case in its sentence.

    Args:
        case: A labelled sentence.

    Returns:
        Its SAMPA string, including any parts after a hyphen.
    """
    word_index = len(transcribe_text(case.prefix, {}, "case")) - 1
    return "".join(transcribe_text(case.text, {}, "case")[word_index].tokens)


def is_correct(case: Case) -> bool:
    """Compare the transcription of a case with its label.

    Args:
        case: A labelled sentence.

    Returns:
        True if they agree.
    """
    actual = transcribe_target(case)
    if case.label[0] not in "+-":
        is_elided = re.search(r"'\w+$", case.prefix) is not None  # "l'est" is labelled without its /l/
        return merge_vowels(actual[is_elided:]) in map(merge_vowels, case.label.split("|"))
    consonant = case.label[1]
    if case.text[len(case.prefix)] == "-":
        # Inside a compound, the consonant is located by the length of the transcription of the remainder.
        remainder = re.match(r"[\w-]+", case.text[len(case.prefix) + 1 :])[0]
        actual = actual[: -len("".join(transcribe_text(remainder, {}, "case")[0].tokens))]
    return actual.endswith(consonant) == (case.label[0] == "+")


def read_case_groups(half: str) -> dict[str, list[Case]]:
    """Read the cases of every measure.

    Args:
        half: One of `HALVES`.

    Returns:
        The cases, by the name of the measure.
    """
    liaisons = read_cases("liaisons", half)
    return {
        "homographs": read_cases("homographs", half),
        "obligatory liaisons": [case for case in liaisons if case.label[0] == "+"],
        "forbidden liaisons": [case for case in liaisons if case.label[0] == "-"],
        "proper nouns": read_cases("proper_nouns", half),
    }


def has_plural_ending(word: TreebankWord) -> bool:
    """Derive the label of a word in -ent from its tag.

    The treebanks tag a verb as singular if its subject is, even in "on se tapaient". Only the verbs in -enir
    and -entir have a singular in -ent.

    Args:
        word: A word of a treebank.

    Returns:
        True if -ent is the silent ending of the third person plural.
    """
    can_be_singular = re.search("([tv]i|[mps])ent$", word.form.lower()) is not None
    return word.tag == "VERB:3p" or (word.tag == "VERB:3s" and not can_be_singular)


def find_ent_errors(data_directory: Path, part: str) -> tuple[list[str], int]:
    """Check whether -ent is silent exactly in third person plural verbs.

    Args:
        data_directory: The directory that contains french-text/.
        part: The part of the treebanks: "train", "dev" or "test".

    Returns:
        The misread words with their sentences, and the number of words checked.
    """
    errors, word_count = [], 0
    for sentence in read_treebanks(data_directory, part):
        labels = [(word.form.lower(), has_plural_ending(word)) for word in sentence.words]
        labels = [(form, is_silent) for form, is_silent in labels if re.fullmatch(r"\w+ent", form)]
        if not labels:
            continue
        with warnings.catch_warnings(action="ignore"):
            words = transcribe_text(sentence.text, {}, "treebank")
        remaining_words = iter(words)
        for form, is_silent in labels:
            # A word inside a hyphenated compound has no transcription of its own and is skipped.
            if all(re.split("'", word.spelling.lower())[-1] != form for word in words):
                continue
            word = next((w for w in remaining_words if re.split("'", w.spelling.lower())[-1] == form), None)
            if word is None:
                break
            word_count += 1
            tokens = word.tokens[:-1] if word.tokens[-1] == "t" and word.tokens[-2] in VOWELS else word.tokens
            has_nasal_ending = tokens[-1] in ("a~", "e~") and not re.search("[aei][nm]tent$", form)
            if has_nasal_ending == is_silent:
                errors.append(f"{form} {''.join(word.tokens)}: {sentence.text}")
    return errors, word_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, nargs="?")
    parser.add_argument("--errors", action="store_true", help="list the errors of the development half")
    arguments = parser.parse_args()
    for half in HALVES:
        for name, cases in read_case_groups(half).items():
            errors = [case for case in cases if not is_correct(case)]
            print(f"{half:12} {name:20} {len(cases) - len(errors):3} of {len(cases):3} correct")
            for case in errors if arguments.errors and half == "development" else ():
                print(f"    {case.prefix}|{case.text[len(case.prefix) :]} {transcribe_target(case)}")
    unlisted_names = [
        case for case in read_cases("proper_nouns", "held out") if not look_up_name(case.text.lower())
    ]
    correct_count = sum(map(is_correct, unlisted_names))
    print(f"held out     of which not listed  {correct_count:3} of {len(unlisted_names):3} correct")
    if arguments.data_directory:
        errors, word_count = find_ent_errors(arguments.data_directory, "test")
        print(f"held out     words in -ent        {len(errors)} of {word_count} wrong")


if __name__ == "__main__":
    main()
