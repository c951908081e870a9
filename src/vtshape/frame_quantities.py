"""The quantities of `Speech` that have options or several fields, evaluated in blocks of frames."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from vtshape.frame_evaluator import FrameEvaluator
from vtshape.geometry.sections import AreaFunction
from vtshape.geometry.side_branches import SIDE_BRANCH_NAMES, SideBranch
from vtshape.geometry.velum import NasalPort
from vtshape.quantity_options import (
    SideBranchOption,
    check_section_options,
    count_sections,
    validate_frequencies,
    validate_side_branches,
)
from vtshape.tract_frames import TractFrames

FloatArray = NDArray[np.float32]


def evaluate_area_function(
    evaluator: FrameEvaluator, sections: int, length: float | None, pharynx_sections: int | None
) -> AreaFunction[FloatArray]:
    """Compute the area function of every frame.

    Args:
        evaluator: The source of T frames.
        sections: Section count N.
        length: Fixed section length in cm, or None. N is then the count that the longest frame needs.
        pharynx_sections: Section count below the nasal port, or None.

    Returns:
        `areas` in cm² and `lengths` in cm, shape (T, N), and the other fields.

    Raises:
        VtshapeError: If an option is out of range, or `length` is combined with another option.
    """
    check_section_options(sections, length, pharynx_sections)
    if length is not None:
        results = evaluator.map_frames(lambda frames: {"length": frames.compute_tract_length()}, "length")
        sections = count_sections(float(results["length"].max()), length)

    def compute_fields(frames: TractFrames) -> Mapping[str, Tensor]:
        return vars(frames.compute_area_function(sections, length=length, pharynx_sections=pharynx_sections))

    return AreaFunction(**evaluator.map_frames(compute_fields, (sections, length, pharynx_sections)))


def evaluate_nasal_port(evaluator: FrameEvaluator) -> NasalPort[FloatArray]:
    """Compute the nasal port of every frame.

    Args:
        evaluator: The source of T frames.

    Returns:
        `width` in cm and `area` in cm², each of shape (T,).
    """
    return NasalPort(**evaluator.map_frames(lambda frames: vars(frames.compute_nasal_port()), "port"))


def evaluate_resonances(evaluator: FrameEvaluator) -> tuple[FloatArray, FloatArray]:
    """Compute the resonances of every frame. Later calls copy the cached result.

    Args:
        evaluator: The source of T frames.

    Returns:
        The formants and their bandwidths in Hz, each of shape (T, 4).
    """

    def compute_fields(frames: TractFrames) -> Mapping[str, Tensor]:
        return dict(zip(("formants", "bandwidths"), frames.compute_resonances(), strict=True))

    results = evaluator.get_cached_results(compute_fields, "resonances")
    return results["formants"].copy(), results["bandwidths"].copy()


def evaluate_side_branches(evaluator: FrameEvaluator) -> dict[str, SideBranch[FloatArray]]:
    """Compute the side branches of every frame.

    Args:
        evaluator: The source of T frames.

    Returns:
        Branch name -> `areas` in cm² and `lengths` in cm, shape (T, M), and the other fields.
    """

    def compute_fields(frames: TractFrames) -> Mapping[str, Tensor]:
        branches = frames.compute_side_branches().items()
        return {f"{name}.{key}": value for name, branch in branches for key, value in vars(branch).items()}

    arrays = evaluator.map_frames(compute_fields, "side_branches")
    return {
        name: SideBranch(*(arrays[f"{name}.{field.name}"] for field in fields(SideBranch)))
        for name in SIDE_BRANCH_NAMES
    }


def evaluate_transfer_function(
    evaluator: FrameEvaluator, frequencies: ArrayLike, side_branches: SideBranchOption
) -> NDArray[np.complex64]:
    """Compute the transfer function of every frame.

    Args:
        evaluator: The source of T frames.
        frequencies: F frequencies in Hz.
        side_branches: The names of the branches to include, True for all, or False for none.

    Returns:
        Complex flow ratios, shape (T, F).

    Raises:
        VtshapeError: If `frequencies` or `side_branches` is invalid.
    """
    options = validate_frequencies(frequencies), validate_side_branches(side_branches)
    return evaluator.map_frames(lambda frames: {"flow": frames.compute_transfer_function(*options)})["flow"]
