"""Defaults, limits and checks of the options of area functions and transfer functions."""

from collections.abc import Iterable

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from vtshape.errors import VtshapeError
from vtshape.geometry.side_branches import SIDE_BRANCH_NAMES
from vtshape.validation import (
    DEFAULT_SECTION_COUNT,
    check_integer_in_range,
    convert_to_vector,
    validate_number_in_range,
)

MAX_SECTION_COUNT = 500
SECTION_LENGTH_RANGE_CM = (0.05, 3.0)
MAX_FREQUENCY_HZ = 12_000
MAX_FREQUENCY_COUNT = 70_000
DEFAULT_SIDE_BRANCHES = ("nasal",)

SideBranchOption = bool | str | Iterable[str]


def check_section_options(sections: int, length: float | None, pharynx_sections: int | None) -> None:
    """Check the options of an area function.

    Args:
        sections: Section count.
        length: Fixed section length in cm, or None.
        pharynx_sections: Section count below the nasal port, or None.

    Raises:
        VtshapeError: If an option is out of range, or if `length` is combined with another option.
    """
    check_integer_in_range("sections", sections, 1, MAX_SECTION_COUNT)
    if length is not None:
        validate_number_in_range("length", length, *SECTION_LENGTH_RANGE_CM, "cm")
        if sections != DEFAULT_SECTION_COUNT or pharynx_sections is not None:
            raise VtshapeError(
                f"length sets the section count, so length={length!r} cannot be combined with "
                f"sections={sections!r} or pharynx_sections={pharynx_sections!r}. Omit them, or omit length."
            )
    if pharynx_sections is not None:
        check_integer_in_range("pharynx_sections", pharynx_sections, 1, sections - 1)


def count_sections(tract_length: float, section_length: float) -> int:
    """Return how many sections of a fixed length best approximate a tract.

    Args:
        tract_length: Length of the longest frame in cm.
        section_length: Section length in cm.

    Returns:
        The section count.

    Raises:
        VtshapeError: If the count exceeds `MAX_SECTION_COUNT`.
    """
    section_count = round(tract_length / section_length)
    if section_count > MAX_SECTION_COUNT:
        raise VtshapeError(
            f"length={section_length!r} divides a tract of {tract_length:.1f} cm into {section_count} "
            f"sections (maximum {MAX_SECTION_COUNT}). Increase length."
        )
    return section_count


def validate_frequencies(frequencies: ArrayLike | Tensor) -> Tensor:
    """Convert the frequencies of a transfer function to a tensor.

    Args:
        frequencies: A number or a flat sequence, in Hz.

    Returns:
        The frequencies in Hz, shape (F,).

    Raises:
        VtshapeError: If the count is 0 or too large, or a value is outside 0 to `MAX_FREQUENCY_HZ`.
    """
    vector = convert_to_vector(frequencies)
    if not len(vector) or vector.min() < 0 or vector.max() > MAX_FREQUENCY_HZ:
        raise VtshapeError(
            f"frequencies={frequencies!r:.80} is invalid. Pass a flat list of values from 0 to "
            f"{MAX_FREQUENCY_HZ} Hz."
        )
    if len(vector) > MAX_FREQUENCY_COUNT:
        raise VtshapeError(
            f"frequencies has {len(vector):,} values (maximum {MAX_FREQUENCY_COUNT:,}). Use a coarser grid."
        )
    return torch.from_numpy(vector)


def validate_side_branches(side_branches: SideBranchOption) -> tuple[str, ...]:
    """Convert the `side_branches` option of a transfer function to branch names.

    Args:
        side_branches: One or more names, True for all branches, or False for none.

    Returns:
        The selected names, in the order of `SIDE_BRANCH_NAMES`.

    Raises:
        VtshapeError: If a name is unknown.
    """
    if isinstance(side_branches, bool):
        return tuple(SIDE_BRANCH_NAMES) if side_branches else ()
    is_collection = isinstance(side_branches, Iterable) and not isinstance(side_branches, str)
    names = list(side_branches) if is_collection else [side_branches]
    if not all(isinstance(name, str) and name in SIDE_BRANCH_NAMES for name in names):
        raise VtshapeError(
            f"side_branches={side_branches!r:.80} is invalid. Pass True, False, or names from "
            f"{', '.join(SIDE_BRANCH_NAMES)}."
        )
    return tuple(name for name in SIDE_BRANCH_NAMES if name in names)
