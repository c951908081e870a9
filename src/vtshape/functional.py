"""The differentiable pipeline from contours to area functions, tract variables and acoustics.

The functions take the two tensors that `Speech.to_tensors` returns, on any device, and return tensors
with gradients. Each call measures the tract again. To derive several quantities from the same frames,
or to start from raw network output, call `build_tract_frames` once and use the methods of its result.

Units are cm, cm² and Hz. T is the frame count.

>>> import vtshape
>>> contours, side_passage = vtshape.predict(phones=[("a", 0.1), ("l", 0.1)]).to_tensors()
>>> compute_formants(contours.requires_grad_(), side_passage)[:, 1].sum().backward()
>>> contours.grad.shape
torch.Size([10, 10, 50, 2])
"""

from typing import Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.geometry.area_law import DEFAULT_AREA_LAW
from vtshape.geometry.parts import PARTS, POINT_COUNT, to_shapes
from vtshape.geometry.sections import AreaFunction
from vtshape.geometry.velum import NasalPort
from vtshape.model.speaker import Speaker
from vtshape.model.trajectory import process_network_output
from vtshape.quantity_options import (
    DEFAULT_SIDE_BRANCHES,
    SideBranchOption,
    check_section_options,
    count_sections,
    validate_frequencies,
    validate_side_branches,
)
from vtshape.tract_frames import TractFrames
from vtshape.validation import DEFAULT_SECTION_COUNT

# The points that identify an anatomy, in order of preference. The roof of the nasopharynx depends on both
# scale factors, and it is outside the airway, so gradient descent on the contours does not move it.
_LANDMARK_POINTS = {"pharynx": slice(38, None), "hard_palate": slice(None)}
_MAX_LANDMARK_OFFSET_CM = 0.1  # beyond the movement that the speaker predicts for these points


@runtime_checkable
class AnatomySource(Protocol):
    """An object that defines how contours are measured: a `Speaker` or a `Speech`."""

    @property
    def anatomy(self) -> AnatomyMap:
        """The map between the contours and the reference anatomy."""

    @property
    def area_law(self) -> NDArray[np.float64] | None:
        """Width-to-area coefficients, shape (R, 3). None selects the default area law."""


SpeakerArgument = StrPath | AnatomySource | None

# Tensor from `Speech.to_tensors` -> the anatomy and the area law of that speech.
_TENSOR_ORIGINS = WeakTensorKeyDictionary()


def build_tract_frames(
    contours: Tensor, side_passage: Tensor, *, speaker: SpeakerArgument = None
) -> TractFrames:
    """Prepare contours for measurement, so that several quantities share one cross-section profile.

    Args:
        contours: The ten parts in `PARTS` order, in the speaker's coordinates in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,). Negative values count as 0.
        speaker: The owner of the contours: a bundled name, a path, a `Speaker` or a `Speech`. If None,
            the `Speech` whose `to_tensors` returned `contours` or `side_passage`, otherwise "french".

    Returns:
        The frames, whose methods are differentiable with respect to both tensors.

    Raises:
        VtshapeError: If a tensor has the wrong shape or is not finite, or if `contours` do not have the
            anatomy of `speaker`.
    """
    _check_tensors(contours, side_passage)
    origin = _TENSOR_ORIGINS.get(contours) or _TENSOR_ORIGINS.get(side_passage)
    if speaker is None and origin is not None:
        anatomy, area_law = origin
    else:
        source = speaker if isinstance(speaker, AnatomySource) else Speaker.load(speaker or "french")
        anatomy, area_law = source.anatomy, get_area_law(source)
        if isinstance(source, Speaker) and (origin is None or origin[0] is not anatomy):
            _check_anatomy_matches(contours, source)
    return TractFrames(to_shapes(PARTS, contours), side_passage.to(contours).clamp(min=0), anatomy, area_law)


def build_frames_from_network_output(
    contours: Tensor, side_passage: Tensor, speaker: Speaker, *, resolve_collisions: bool | None = None
) -> TractFrames:
    """Apply the steps that `predict` applies to raw network output, for use in a training loss.

    Collisions are resolved, missing parts are imputed, the scaling is applied, and the side passage is
    clamped at 0.

    Args:
        contours: Output of `Network.decode_coefficients`, parts in the order of `speaker.parts`, in cm, shape
            (..., parts, 50, 2). Leading dimensions are flattened to T frames.
        side_passage: The network's side passage in cm², shape (...).
        speaker: The speaker that defines the parts, the anatomy and the area law.
        resolve_collisions: Whether tissue is flattened at contact. None uses `speaker.soft_contact`. With
            False, `profile.gaps` is negative where walls cross, so a gradient can separate them.

    Returns:
        The frames, whose methods are differentiable with respect to both tensors.
    """
    planar_contours, side_passage = process_network_output(
        speaker.parts,
        contours.flatten(0, -4),
        side_passage.flatten(),
        soft_contact=speaker.soft_contact if resolve_collisions is None else resolve_collisions,
    )
    anatomy = speaker.anatomy
    planar_contours = anatomy.scale_contours(anatomy.impute_missing_parts(planar_contours))
    return TractFrames(planar_contours, side_passage, anatomy, get_area_law(speaker))


def compute_area_function(
    contours: Tensor,
    side_passage: Tensor,
    sections: int = DEFAULT_SECTION_COUNT,
    *,
    length: float | None = None,
    pharynx_sections: int | None = None,
    speaker: SpeakerArgument = None,
) -> AreaFunction[Tensor]:
    """Compute the area function, as `Speech.area_function` does.

    Args:
        contours: The ten parts in `PARTS` order in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        sections: Section count N, from 1 to 500.
        length: Fixed section length in cm, in place of `sections`.
        pharynx_sections: How many of the N sections lie below the nasal port.
        speaker: The owner of the contours; see `build_tract_frames`.

    Returns:
        Tensors `areas` in cm² and `lengths` in cm, shape (T, N), and the other `AreaFunction` fields.

    Raises:
        VtshapeError: If an option is out of range, or as `build_tract_frames` does.
    """
    frames = build_tract_frames(contours, side_passage, speaker=speaker)
    check_section_options(sections, length, pharynx_sections)
    if length is not None:
        sections = count_sections(float(frames.compute_tract_length().detach().max()), length)
    return frames.compute_area_function(sections, length=length, pharynx_sections=pharynx_sections)


def compute_nasal_port(
    contours: Tensor, side_passage: Tensor, *, speaker: SpeakerArgument = None
) -> NasalPort[Tensor]:
    """Compute the opening between the pharynx and the nasal cavity, as `Speech.nasal_port` does.

    Args:
        contours: The ten parts in `PARTS` order in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        speaker: The owner of the contours; see `build_tract_frames`.

    Returns:
        Tensors `width` in cm and `area` in cm², shape (T,).

    Raises:
        VtshapeError: As `build_tract_frames` does.
    """
    return build_tract_frames(contours, side_passage, speaker=speaker).compute_nasal_port()


def compute_tract_variables(
    contours: Tensor, side_passage: Tensor, *, speaker: SpeakerArgument = None
) -> dict[str, Tensor]:
    """Compute the tract variables, as `Speech.tract_variables` does.

    Args:
        contours: The ten parts in `PARTS` order in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        speaker: The owner of the contours; see `build_tract_frames`.

    Returns:
        Tract variable name -> values in cm, shape (T,).

    Raises:
        VtshapeError: As `build_tract_frames` does.
    """
    return build_tract_frames(contours, side_passage, speaker=speaker).compute_tract_variables()


def compute_formants(contours: Tensor, side_passage: Tensor, *, speaker: SpeakerArgument = None) -> Tensor:
    """Compute the resonances of the main airway, as `Speech.formants` does.

    Args:
        contours: The ten parts in `PARTS` order in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        speaker: The owner of the contours; see `build_tract_frames`.

    Returns:
        F1 to F4 in Hz, shape (T, 4).

    Raises:
        VtshapeError: As `build_tract_frames` does.
    """
    return build_tract_frames(contours, side_passage, speaker=speaker).compute_resonances()[0]


def compute_transfer_function(
    contours: Tensor,
    side_passage: Tensor,
    frequencies: ArrayLike | Tensor,
    *,
    side_branches: SideBranchOption = DEFAULT_SIDE_BRANCHES,
    speaker: SpeakerArgument = None,
) -> Tensor:
    """Compute the transfer function, as `Speech.transfer_function` does.

    Args:
        contours: The ten parts in `PARTS` order in cm, shape (T, 10, 50, 2).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        frequencies: Frequencies from 0 to 12000 Hz, shape (F,).
        side_branches: The names of the branches to include, True for all, or False for none.
        speaker: The owner of the contours; see `build_tract_frames`.

    Returns:
        Complex flow at the lips and nostrils for a unit flow at the glottis, shape (T, F).

    Raises:
        VtshapeError: If `frequencies` or `side_branches` is invalid, or as `build_tract_frames` does.
    """
    frames = build_tract_frames(contours, side_passage, speaker=speaker)
    return frames.compute_transfer_function(
        validate_frequencies(frequencies), validate_side_branches(side_branches)
    )


def record_tensor_origin(tensor: Tensor, source: AnatomySource) -> None:
    """Make `source` the default `speaker` for `tensor`, for as long as the tensor exists.

    Args:
        tensor: Contours or a side passage.
        source: The speech or speaker that the tensor belongs to.
    """
    _TENSOR_ORIGINS[tensor] = (source.anatomy, get_area_law(source))


def get_area_law(source: AnatomySource) -> NDArray[np.float64]:
    """Return the width-to-area coefficients that apply to a speaker or a speech.

    Args:
        source: The speaker or speech.

    Returns:
        Rows of (axial position in cm, alpha, beta): those of `source`, or the default ones.
    """
    return DEFAULT_AREA_LAW if source.area_law is None else source.area_law


def _check_tensors(contours: Tensor, side_passage: Tensor) -> None:
    for name, tensor in {"contours": contours, "side_passage": side_passage}.items():
        if not isinstance(tensor, Tensor) or tensor.dtype not in (torch.float32, torch.float64):
            actual_type = tensor.dtype if isinstance(tensor, Tensor) else type(tensor).__name__
            raise VtshapeError(
                f"{name} must be a float32 or float64 tensor, got {actual_type}. Use Speech.to_tensors()."
            )
        if not tensor.isfinite().all():
            raise VtshapeError(f"{name} contains NaN or infinity. Pass finite values.")
    frame_shape = (len(PARTS), POINT_COUNT, 2)
    if contours.shape[1:] != frame_shape or not len(contours) or side_passage.shape != contours.shape[:1]:
        raise VtshapeError(
            f"contours and side_passage have shapes {tuple(contours.shape)} and {tuple(side_passage.shape)}. "
            f"Pass shapes (T, {len(PARTS)}, {POINT_COUNT}, 2) and (T,) with T >= 1."
        )


def _check_anatomy_matches(contours: Tensor, speaker: Speaker) -> None:
    """Raise if `contours` belong to another anatomy, which would give plausible but wrong areas."""
    part = next((part for part in _LANDMARK_POINTS if part in speaker.parts), None)
    if part is None:
        return
    mean_contour = contours[:, PARTS.index(part)].detach().mean(dim=0).cpu().numpy()
    offsets = np.linalg.norm(mean_contour - speaker.mean_shape[part], axis=-1)
    movements = speaker.network.estimate_movement(speaker.parts.index(part))
    offset = float(np.median((offsets - movements)[_LANDMARK_POINTS[part]]))
    if offset > _MAX_LANDMARK_OFFSET_CM:
        raise VtshapeError(
            f"contours: {part} is {offset:.2f} cm outside its range for speaker {speaker.name!r} (maximum "
            f"{_MAX_LANDMARK_OFFSET_CM:g} cm). Pass the Speech or the Speaker that the contours came from as "
            "speaker=."
        )
