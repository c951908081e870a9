"""The accuracy figures of docs/text.md, measured on the held-out data."""

import numpy as np
import pytest

from benchmarks import durations, pronunciation, running_text


@pytest.mark.parametrize("half", running_text.HALVES)
def test_running_text_cases_reach_targets(half):
    targets = {
        "homographs": 0.90,
        "obligatory liaisons": 0.97,
        "forbidden liaisons": 0.92,
        "proper nouns": 0.96,
    }
    for name, cases in running_text.read_case_groups(half).items():
        assert np.mean([running_text.is_correct(case) for case in cases]) >= targets[name], name


@pytest.mark.parametrize("name", ["homographs", "liaisons", "proper_nouns"])
def test_held_out_cases_are_absent_from_development_cases(name):
    development_cases, held_out_cases = (running_text.read_cases(name, half) for half in running_text.HALVES)
    assert len(held_out_cases) >= 160
    assert set(held_out_cases).isdisjoint(development_cases)


def test_ent_error_rate_on_treebank_test_parts(reference_data_directory):
    errors, word_count = running_text.find_ent_errors(reference_data_directory, "test")
    assert word_count > 500
    error_rate = len(errors) / word_count  # a failure must not print the held-out sentences
    assert error_rate <= 0.005


def test_phone_error_rate_on_held_out_words(reference_data_directory):
    words = pronunciation.read_halves(reference_data_directory)["held out"]
    phone_error_rate, _ = pronunciation.compute_error_rates(words, pronunciation.transcribe_with_vtshape)
    assert phone_error_rate <= 0.013


def test_duration_error_on_held_out_utterances(reference_data_directory):
    training_set, test_set = durations.split_utterances(durations.read_utterances(reference_data_directory))
    assert {utterance.prompt for utterance in test_set}.isdisjoint(item.prompt for item in training_set)
    assert np.abs(durations.compute_model_errors(test_set)).mean() <= 0.027
    assert (
        np.abs(durations.compute_text_errors(test_set, durations.predict_aligned_durations)).mean() <= 0.027
    )
    assert np.abs(durations.compute_text_errors(test_set, durations.predict_durations)).mean() <= 0.029
