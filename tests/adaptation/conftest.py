import pytest
import synthetic_recordings


@pytest.fixture(scope="session")
def vowel_formants():
    return synthetic_recordings.VOWEL_FORMANTS_HZ


@pytest.fixture(scope="session")
def write_recording():
    return synthetic_recordings.write_recording
