"""Fit the duration network to DATA/durations, excluding the test texts of benchmarks/durations.py.

python -m recipes.durations DATA
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import nn

from recipes.utterances import Utterance, read_utterances
from vtshape.fileio.atomic_write import write_atomically
from vtshape.phonetics.phone_set import SILENCE
from vtshape.text import durations
from vtshape.text.transcription import TranscribedWord, transcribe_text
from vtshape.text.word_lists import DATA_DIRECTORY

TARGET_SPEAKER = "camille"  # all speakers are used for training; only her output layer is saved
EMBEDDING_SIZE, HIDDEN_SIZE = 128, 64
EPOCH_COUNT, BATCH_SIZE = 14, 512


class AlignedUtterance(NamedTuple):
    """The aligned phones of an utterance, grouped into the words of its text."""

    words: list[TranscribedWord]
    durations: list[float]  # seconds, one for each token of `words`


def split_utterances(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Split the corpus so that no text occurs in both sets.

    Args:
        utterances: The whole corpus.

    Returns:
        The training set, and the test set: every tenth utterance of `TARGET_SPEAKER`.
    """
    test_set = [utterance for utterance in utterances if utterance.speaker == TARGET_SPEAKER][::10]
    test_texts = {utterance.text for utterance in test_set}
    return [utterance for utterance in utterances if utterance.text not in test_texts], test_set


def transcribe_utterance(utterance: Utterance) -> list[TranscribedWord]:
    """Transcribe the text of an utterance, with warnings suppressed.

    Args:
        utterance: An utterance of the duration corpus.

    Returns:
        The predicted words.
    """
    with warnings.catch_warnings(action="ignore"):
        return transcribe_text(utterance.text, {}, utterance.prompt)


def align_tokens(predicted_tokens: list[str], corpus_tokens: list[str]) -> list[int]:
    """Align two token sequences by edit distance.

    Args:
        predicted_tokens: The transcription predicted from the text.
        corpus_tokens: The transcription of the corpus, without pauses.

    Returns:
        For each corpus token, the index of the predicted token that it equals, replaces or follows.
    """
    comparable_tokens = [durations.CORPUS_TOKEN_SUBSTITUTES.get(token, token) for token in predicted_tokens]
    indices: list[int] = []
    for operation, start, stop, corpus_start, corpus_stop in Levenshtein.opcodes(
        comparable_tokens, corpus_tokens
    ):
        count = corpus_stop - corpus_start
        indices += [max(0, start - 1)] * count if operation == "insert" else range(start, stop)[:count]
    return indices


def group_phones_into_words(utterance: Utterance) -> AlignedUtterance:
    """Transfer word boundaries from the predicted transcription, because the corpus has none.

    Args:
        utterance: An utterance of the corpus.

    Returns:
        Its phones grouped into words. A word before a pause has a punctuation mark.
    """
    predicted_words = transcribe_utterance(utterance)
    word_indices = [index for index, word in enumerate(predicted_words) for _ in word.tokens]
    phones = [(token, duration) for token, duration in utterance.phones if token != SILENCE]
    predicted_tokens = [token for word in predicted_words for token in word.tokens]
    aligned_indices = iter(align_tokens(predicted_tokens, [token for token, _ in phones]))
    words: list[TranscribedWord] = []
    current_word_index = None
    for token, _ in utterance.phones:
        if token == SILENCE:
            if words and not words[-1].mark:
                words[-1] = words[-1]._replace(mark=",")
            current_word_index = None
        elif (word_index := word_indices[next(aligned_indices)]) == current_word_index:
            words[-1] = words[-1]._replace(tokens=(*words[-1].tokens, token))
        else:
            current_word_index = word_index
            words.append(predicted_words[word_index]._replace(tokens=(token,)))
    return AlignedUtterance(words, [duration for _, duration in phones])


def train_network(utterances: list[Utterance], seed: int) -> dict[str, np.ndarray]:
    """Minimize the absolute duration error, which is robust to alignment outliers.

    Args:
        utterances: The training set.
        seed: Seed of the initial weights, the batch order and dropout.

    Returns:
        The float16 arrays of durations.npz, by name.
    """
    speakers = sorted({utterance.speaker for utterance in utterances})
    aligned_utterances = [group_phones_into_words(utterance) for utterance in utterances]
    encodings = [durations.compute_feature_indices(aligned.words) for aligned in aligned_utterances]
    row_count = encodings[0][1]
    feature_indices = torch.from_numpy(np.concatenate([indices for indices, _ in encodings]))
    targets = torch.tensor([duration for aligned in aligned_utterances for duration in aligned.durations])
    speaker_ids = torch.tensor(
        [
            speakers.index(utterance.speaker)
            for utterance, aligned in zip(utterances, aligned_utterances, strict=True)
            for _ in aligned.durations
        ]
    )

    torch.manual_seed(seed)
    # Each speaker has a separate embedding bias and a separate row of the output layer.
    embedding_table = nn.Parameter(0.05 * torch.randn(row_count, EMBEDDING_SIZE))
    speaker_bias = nn.Embedding(len(speakers), EMBEDDING_SIZE)
    hidden_layer, output_layer = nn.Linear(EMBEDDING_SIZE, HIDDEN_SIZE), nn.Linear(HIDDEN_SIZE, len(speakers))
    nn.init.zeros_(speaker_bias.weight)
    nn.init.constant_(output_layer.bias, float(targets.median().log()))
    parameters = [
        embedding_table,
        speaker_bias.weight,
        *hidden_layer.parameters(),
        *output_layer.parameters(),
    ]
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.1)
    batches = [batch for _ in range(EPOCH_COUNT) for batch in torch.randperm(len(targets)).split(BATCH_SIZE)]
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=len(batches))
    for batch in batches:
        multi_hot = torch.zeros(len(batch), row_count).scatter_(1, feature_indices[batch], 1.0)
        hidden = (multi_hot @ embedding_table + speaker_bias(speaker_ids[batch])).relu()
        hidden = hidden_layer(nn.functional.dropout(hidden, 0.15)).relu()
        predictions = output_layer(hidden).gather(1, speaker_ids[batch, None])[:, 0].exp()
        optimizer.zero_grad()
        (predictions - targets[batch]).abs().mean().mul(10).backward()
        optimizer.step()
        scheduler.step()

    target_speaker_id = speakers.index(TARGET_SPEAKER)
    weights = {
        "table": embedding_table,
        "table_bias": speaker_bias.weight[target_speaker_id],
        "middle": hidden_layer.weight.T,
        "middle_bias": hidden_layer.bias,
        "last": output_layer.weight[target_speaker_id],
        "last_bias": output_layer.bias[target_speaker_id],
    }
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=DATA_DIRECTORY / "durations.npz")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # a fixed summation order makes the result reproducible
    training_set, _ = split_utterances(read_utterances(arguments.data_directory))
    with write_atomically(arguments.output, overwrite=True) as temporary_path:
        np.savez_compressed(temporary_path, **train_network(training_set, arguments.seed))


if __name__ == "__main__":
    main()
