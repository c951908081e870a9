from pathlib import Path

import pytest

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"


def require_shared_directory(name):
    directory = SHARED_DIRECTORY / name
    if not directory.is_dir():
        pytest.skip(f"../shared/{name} is not beside this checkout")
    return directory


@pytest.fixture(scope="session")
def reference_data_directory():
    """The directory of third-party measurements, which is not part of the project."""
    return require_shared_directory("data")


@pytest.fixture(scope="session")
def cases_directory():
    """The directory of small inputs with known expected results."""
    return require_shared_directory("cases")
