"""Train the part-of-speech tagger on the train and dev parts of the treebanks, and score the test parts.

python -m recipes.tagger DATA

The features depend on the lexicon and on the list of names: run this recipe after changing either.
"""

import argparse
import gzip
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import pycrfsuite

from recipes.synthetic_sentences import SentenceGenerator, TaggedSentence
from recipes.treebanks import TreebankSentence, read_treebanks
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import write_atomically
from vtshape.text.lexicon import LEXICON_PATH, look_up_word
from vtshape.text.normalization import normalize_text
from vtshape.text.segmentation import split_word
from vtshape.text.tagger import COMMA, TAGGER_PATH, extract_features, tag_sentence

TRAINING_PARAMETERS = {"c1": 0.15, "c2": 0.3, "max_iterations": 100, "feature.minfreq": 2}
AUGMENTED_COPY_COUNTS = {"gsd": 2, "parisstories": 0, "rhapsodie": 1}  # more of the only written treebank
SYNTHETIC_SENTENCE_COUNT = 16000
SUBSTITUTION_PROBABILITY = 0.4
_SUBSTITUTED_CATEGORIES = ("NOUN", "VERB", "ADJ", "PREADJ")
_MAX_SUBSTITUTED_LOG_FREQUENCY = 9  # auxiliaries and modal verbs have their own syntax


def convert_sentence(sentence: TreebankSentence) -> TaggedSentence:
    """Normalize and segment a sentence as at run time.

    Args:
        sentence: A sentence of a treebank.

    Returns:
        Its (item, tag) pairs.
    """
    pairs: TaggedSentence = []
    for form, tag in sentence.words:
        if tag == "PUNCT":
            if pairs and pairs[-1][0] != COMMA and form in ",;:()—–":
                pairs.append((COMMA, tag))
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                words = normalize_text(form.lstrip("-"), sentence.treebank)
        except VtshapeError:
            continue
        items = [segment.item for word in words for segment in split_word(word)]
        if items and form.startswith("-"):
            items[0] = "-" + items[0]
        pairs += [(item, tag) for item in items]
    return pairs


def collect_ambiguous_words() -> dict[tuple[str, str], list[str]]:
    """Return the words that can be more than one part of speech, by (tag, gender), repeated by frequency."""
    words_by_class = defaultdict(list)
    for line in gzip.decompress(LEXICON_PATH.read_bytes()).decode().splitlines():
        word = line.partition("\t")[0]
        gender, readings = look_up_word(word)
        categories = {reading.tag.partition(":")[0] for reading in readings if reading.tag != "VERB:past"}
        categories.discard("PREADJ")
        if len(categories) > 1 and readings[0].log_frequency <= _MAX_SUBSTITUTED_LOG_FREQUENCY:
            has_two_pronunciations = len({reading.tokens for reading in readings}) > 1
            for tag, log_frequency, _ in readings:
                repeat_count = (1 + log_frequency) ** 2 // 4 + 10 * has_two_pronunciations
                words_by_class[tag, "" if tag.startswith("VERB") else gender] += [word] * repeat_count
    return words_by_class


def substitute_words(
    sentence: TaggedSentence, words_by_class: dict[tuple[str, str], list[str]], generator: random.Random
) -> TaggedSentence:
    """Replace content words by ambiguous words with the same tag and gender.

    Most words of the treebanks can be tagged from their frequencies alone. The substituted ones cannot, so
    the CRF must learn the syntactic context on which homographs depend.

    Args:
        sentence: A training sentence.
        words_by_class: The result of `collect_ambiguous_words`.
        generator: The source of randomness.

    Returns:
        A copy of the sentence with the same tags.
    """
    substituted = []
    for item, tag in sentence:
        entry = look_up_word(item.lower()) if tag.startswith(_SUBSTITUTED_CATEGORIES) else None
        if entry and entry.readings[0].log_frequency <= _MAX_SUBSTITUTED_LOG_FREQUENCY:
            gender = "" if tag.startswith("VERB") else entry.gender
            candidates = words_by_class.get((tag, gender))
            if candidates and generator.random() < SUBSTITUTION_PROBABILITY:
                item = generator.choice(candidates)
        substituted.append((item, tag))
    return substituted


def train_tagger(sentences: list[TreebankSentence], seed: int) -> bytes:
    """Train on sentences, on copies with substituted words, and on synthetic sentences.

    Args:
        sentences: Sentences of the treebanks.
        seed: Seed of the random substitutions and of the synthetic sentences.

    Returns:
        The content of a CRFsuite model file.
    """
    generator = random.Random(seed)
    words_by_class = collect_ambiguous_words()
    trainer = pycrfsuite.Trainer(params=TRAINING_PARAMETERS, verbose=False)
    for sentence in sentences:
        if not (original := convert_sentence(sentence)):
            continue
        copy_count = AUGMENTED_COPY_COUNTS[sentence.treebank]
        copies = [substitute_words(original, words_by_class, generator) for _ in range(copy_count)]
        for pairs in (original, *copies):
            items, tags = map(list, zip(*pairs, strict=True))
            if pairs is not original:  # the spoken treebanks have no sentence-initial capitals
                items[0] = items[0][0].upper() + items[0][1:]
            trainer.append(extract_features(items), tags)
    sentence_generator = SentenceGenerator(seed)
    for _ in range(SYNTHETIC_SENTENCE_COUNT):
        items, tags = zip(*sentence_generator.generate_sentence(), strict=True)
        trainer.append(extract_features(items), tags)
    with tempfile.TemporaryDirectory() as temporary_directory:
        model_path = Path(temporary_directory, "tagger.crfsuite")
        trainer.train(str(model_path))
        return model_path.read_bytes()


def compute_tag_accuracies(sentences: list[TreebankSentence]) -> dict[str, float]:
    """Score the bundled tagger.

    Args:
        sentences: Sentences of the treebanks.

    Returns:
        The fraction of words with the correct tag, by treebank.
    """
    correct_counts, word_counts = Counter(), Counter()
    for sentence in sentences:
        pairs = convert_sentence(sentence)
        predicted_tags = tag_sentence(tuple(item for item, _ in pairs))
        for (item, expected_tag), predicted_tag in zip(pairs, predicted_tags, strict=True):
            word_counts[sentence.treebank] += item != COMMA
            correct_counts[sentence.treebank] += item != COMMA and predicted_tag == expected_tag
    return {treebank: correct_counts[treebank] / count for treebank, count in word_counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sentences = [
        *read_treebanks(arguments.data_directory, "train"),
        *read_treebanks(arguments.data_directory, "dev"),
    ]
    with write_atomically(TAGGER_PATH, overwrite=True) as temporary_path:
        temporary_path.write_bytes(gzip.compress(train_tagger(sentences, arguments.seed), mtime=0))
    for treebank, accuracy in compute_tag_accuracies(
        read_treebanks(arguments.data_directory, "test")
    ).items():
        print(f"{treebank:14} {accuracy:.1%} of tags correct")


if __name__ == "__main__":
    main()
