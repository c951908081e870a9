"""Generation of tagged sentences from recipes/sentence_grammar.toml and the lexicon.

The sentences have no meaning, but they obey agreement, and they contain homographs far more often than the
treebanks do. They are training data for `recipes/tagger.py`.
"""

import gzip
import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from vtshape.text.lexicon import LEXICON_PATH, look_up_word
from vtshape.text.tagger import COMMA
from vtshape.text.word_lists import VOWEL_LETTERS

GRAMMAR_PATH = Path(__file__).with_name("sentence_grammar.toml")
_MAX_LOG_FREQUENCY = 9  # auxiliaries and modal verbs have their own rules
_HOMOGRAPH_WEIGHT = 25  # added to the weight of each reading of a word with two pronunciations
_UNKNOWN_WORD_PROBABILITY = 0.04
_MAX_WORD_COUNT = 18
_ELIDED_FORMS = {word: word[:-1] + "'" for word in ["le", "la", "je", "me", "te", "se", "de", "ne", "que"]}

TaggedSentence = list[tuple[str, str]]


class SentenceGenerator:
    """A random generator of tagged sentences."""

    def __init__(self, seed: int) -> None:
        """Load the grammar and the lexicon. `seed` determines the sequence of sentences."""
        self._random = random.Random(seed)
        grammar = tomllib.loads(GRAMMAR_PATH.read_text("utf-8"))
        self._rules = {name: [body.split() for body in rule.split("|")] for name, rule in grammar.items()}
        self._words = _collect_weighted_words()

    def generate_sentence(self) -> TaggedSentence:
        """Return the (item, tag) pairs of a new sentence, with elisions and an initial capital."""
        variables = {"n": self._random.choice("sp"), "g": self._random.choice("mf"), "p": "3s"}
        while len(pairs := list(self._expand_symbol("Sentence", variables))) > _MAX_WORD_COUNT:
            pass
        for index, ((word, tag), (next_word, _)) in enumerate(pairwise(pairs)):
            if next_word[0] in VOWEL_LETTERS:
                elided_forms = _ELIDED_FORMS | {"ce": "cet" if tag == "DET:s" else "c'"}
                pairs[index] = (elided_forms.get(word, word), tag)
        pairs[0] = (pairs[0][0].capitalize(), pairs[0][1])
        return pairs

    def _expand_symbol(self, symbol: str, variables: dict[str, str]) -> Iterator[tuple[str, str]]:
        body, _, tag = symbol.format(**variables).partition("/")
        if body == "<PUNCT>":
            yield COMMA, "PUNCT"
        elif body.startswith("<"):
            word_class = body.strip("<>")
            word = self._random.choice(self._words[word_class, variables["g"]])
            is_unknown = self._random.random() < _UNKNOWN_WORD_PROBABILITY and len(word) > 4
            yield "zu" * is_unknown + word, tag or word_class
        elif tag:
            yield self._random.choice(body.split(",")), tag
        else:
            name, _, assignments = body.partition("[")
            variables = variables | dict(re.findall(r"(\w)=(\w+)", assignments))
            for child_symbol in self._random.choice(self._rules[name]):
                yield from self._expand_symbol(child_symbol, variables)


def _collect_weighted_words() -> dict[tuple[str, str], list[str]]:
    """Return the words by (tag, gender), each repeated about frequency ** 0.75 times."""
    words_by_class = defaultdict(list)
    for line in gzip.decompress(LEXICON_PATH.read_bytes()).decode().splitlines():
        word = line.partition("\t")[0]
        gender, readings = look_up_word(word)
        is_function_word = any(
            reading.tag.startswith(("PRON", "DET", "ADP", "CCONJ")) for reading in readings
        )
        if readings[0].log_frequency > _MAX_LOG_FREQUENCY or is_function_word or not word.isalpha():
            continue
        is_homograph = len({reading.tokens for reading in readings}) > 1
        for tag, log_frequency, _ in readings:
            weight = round(10 ** (0.375 * log_frequency) / 20) + _HOMOGRAPH_WEIGHT * is_homograph
            for word_gender in gender if gender and not tag.startswith(("VERB", "ADV")) else "mf":
                words_by_class[tag, word_gender] += [word] * weight
    return words_by_class
