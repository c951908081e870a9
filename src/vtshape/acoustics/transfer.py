"""The volume-velocity transfer function from the glottis to the lips and nostrils."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from vtshape.acoustics.ladder import FrequencyBasis, ShuntLoad, create_frequency_basis, propagate_to_input
from vtshape.acoustics.transmission_line import BULK_MODULUS, compute_section_terms
from vtshape.geometry.side_branches import SideBranch, Sinus

_MIN_FREQUENCY_HZ = 1e-3
# Frame-frequency pairs propagated at once, so that the state fits in the level 2 cache.
_MAX_STATE_SIZE = 32_000
_MAX_CHUNK_FRAME_COUNT = 1000  # bounds the memory of the per-section features when there are few frequencies
# Of the mucous lining of a sinus, in dyn s/cm³. This is the value in VocalTractLab's TlModel.cpp.
_SINUS_WALL_RESISTANCE = 65_000.0


def compute_transfer_function(
    areas: Tensor,
    lengths: Tensor,
    frequencies: Tensor,
    *,
    side_branches: Mapping[str, SideBranch[Tensor]] | None = None,
    sinuses: Sequence[Sinus] = (),
    yielding: bool = True,
) -> Tensor:
    """Compute the flow out of the lips and nostrils for a unit flow at the glottis. It is differentiable.

    Args:
        areas: Section areas of the main airway in cm², glottis first, shape (T, N).
        lengths: Section lengths in cm, shape (T, N).
        frequencies: Frequencies in Hz, shape (F,).
        side_branches: Name -> branch. "nasal" radiates at its end, and every other branch is closed. Each
            is attached at its exact junction position, and its overlap volume is subtracted there.
        sinuses: Resonators to attach to the "nasal" branch, if there is one.
        yielding: False for rigid walls.

    Returns:
        Complex flow ratios, shape (T, F).

    Example:
        >>> areas, lengths = torch.full((1, 40), 3.0), torch.full((1, 40), 17.0 / 40)
        >>> frequencies = torch.arange(100.0, 1000.0, 100.0)
        >>> float(frequencies[compute_transfer_function(areas, lengths, frequencies).abs().argmax()])
        500.0
    """
    basis = create_frequency_basis(frequencies.to(areas).clamp(min=_MIN_FREQUENCY_HZ), yielding)
    sinus_loads = [_compute_sinus_load(sinus, basis) for sinus in sinuses]
    chunk_size = min(max(1, _MAX_STATE_SIZE // len(frequencies)), _MAX_CHUNK_FRAME_COUNT)
    chunks = []
    for start in range(0, len(areas), chunk_size):
        frames = slice(start, start + chunk_size)
        loads = [
            _compute_branch_load(
                _select_frames(branch, frames), basis, sinus_loads if name == "nasal" else None
            )
            for name, branch in (side_branches or {}).items()
            if branch.areas[frames, 0].any()
        ]
        _, flow, radiated_flow = propagate_to_input(
            areas[frames], lengths[frames], basis, loads, is_open=True
        )
        chunks.append(radiated_flow / flow)
    return torch.cat(chunks)


def _select_frames(branch: SideBranch[Tensor], frames: slice | Tensor) -> SideBranch[Tensor]:
    return SideBranch(**{name: values[frames] for name, values in vars(branch).items()})


def _compute_branch_load(
    branch: SideBranch[Tensor], basis: FrequencyBasis, sinus_loads: Sequence[ShuntLoad] | None
) -> ShuntLoad:
    """Return the load of a closed branch if `sinus_loads` is None, and otherwise of the open nasal branch.

    Only the frames in which the branch is connected are computed. The load is 0 in the others.
    """
    frames = branch.areas[:, 0].nonzero()[:, 0]
    connected = _select_frames(branch, frames)
    is_open = sinus_loads is not None
    loads = [load._replace(position=load.position.expand(len(frames))) for load in sinus_loads or ()]
    pressure, flow, radiated_flow = propagate_to_input(
        connected.areas, connected.lengths, basis, loads, is_open=is_open
    )
    overlap_admittance = (connected.overlap_volume / BULK_MODULUS)[:, None] * basis.admittances[0]
    zeros = pressure.new_zeros(len(branch.areas), pressure.shape[1])
    return ShuntLoad(
        branch.junction_position,
        zeros.index_copy(0, frames, flow / pressure - overlap_admittance),
        zeros.index_copy(0, frames, radiated_flow / pressure) if is_open else None,
    )


def _compute_sinus_load(sinus: Sinus, basis: FrequencyBasis) -> ShuntLoad:
    """Return the neck impedance in series with the cavity compliance, as a load with a scalar position."""
    position, volume, neck_length, neck_area = (
        torch.as_tensor(value).to(basis.angular_frequencies) for value in sinus
    )
    neck = compute_section_terms(neck_area, neck_length)
    neck_impedance = neck.inertances * (basis.impedances[0] + neck.surface_ratios * basis.impedances[1])
    wall_area = (36 * math.pi * volume * volume) ** (1 / 3)  # of a sphere
    cavity_admittance = (
        1j * basis.angular_frequencies * volume / BULK_MODULUS + wall_area / _SINUS_WALL_RESISTANCE
    )
    return ShuntLoad(position, 1 / (neck_impedance + 1 / cavity_admittance))
