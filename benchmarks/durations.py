"""Mean absolute error of the predicted phone durations on held-out utterances, without pauses.

python -m benchmarks.durations DATA
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from recipes.durations import (
    TARGET_SPEAKER,
    align_tokens,
    group_phones_into_words,
    split_utterances,
    transcribe_utterance,
)
from recipes.utterances import Utterance, read_utterances
from vtshape.phonetics.phone_set import SILENCE
from vtshape.text.durations import CORPUS_TOKEN_SUBSTITUTES, predict_aligned_durations, predict_durations


def list_phones(utterance: Utterance) -> list[tuple[str, float]]:
    """Remove the pauses of an utterance.

    Args:
        utterance: An utterance of the duration corpus.

    Returns:
        (token, duration in seconds) pairs.
    """
    return [phone for phone in utterance.phones if phone[0] != SILENCE]


def compute_median_errors(training_set: list[Utterance], test_set: list[Utterance]) -> list[float]:
    """Score the median duration of each token, as a baseline.

    Args:
        training_set: The utterances from which the medians are computed.
        test_set: The held-out utterances.

    Returns:
        The error in seconds of each phone of `test_set`.
    """
    durations_by_token = defaultdict(list)
    for utterance in training_set:
        for token, duration in utterance.phones if utterance.speaker == TARGET_SPEAKER else ():
            durations_by_token[token].append(duration)
    medians = {token: np.median(values) for token, values in durations_by_token.items()}
    return [medians[token] - duration for utterance in test_set for token, duration in list_phones(utterance)]


def compute_model_errors(test_set: list[Utterance]) -> list[float]:
    """Score the network, given the speaker's phones and pauses.

    Args:
        test_set: The held-out utterances.

    Returns:
        The error in seconds of each phone.
    """
    return [
        error
        for words, durations in map(group_phones_into_words, test_set)
        for error in predict_aligned_durations(words) - durations
    ]


def compute_text_errors(test_set: list[Utterance], predict: Callable) -> list[float]:
    """Score a duration model, given only the text.

    Args:
        test_set: The held-out utterances.
        predict: A function from transcribed words to durations in seconds, shape (N,).

    Returns:
        The error in seconds of each phone that the transcription shares with the corpus.
    """
    errors = []
    for utterance in test_set:
        words = transcribe_utterance(utterance)
        tokens, predicted_durations = [token for word in words for token in word.tokens], predict(words)
        corpus_phones = list_phones(utterance)
        indices = align_tokens(tokens, [token for token, _ in corpus_phones])
        for index, (corpus_token, duration) in zip(indices, corpus_phones, strict=True):
            if CORPUS_TOKEN_SUBSTITUTES.get(tokens[index], tokens[index]) == corpus_token:
                errors.append(predicted_durations[index] - duration)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    training_set, test_set = split_utterances(read_utterances(parser.parse_args().data_directory))
    for name, errors in {
        "median of each phone": compute_median_errors(training_set, test_set),
        "network, on the speaker's phones": compute_model_errors(test_set),
        "network, from the text": compute_text_errors(test_set, predict_aligned_durations),
        "network and corrections, from the text": compute_text_errors(test_set, predict_durations),
    }.items():
        print(f"{name:40} {1000 * np.abs(errors).mean():.1f} ms over {len(errors)} phones")


if __name__ == "__main__":
    main()
