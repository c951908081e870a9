"""Propagation of pressure and flow along a lossy tube, at frequencies that all frames share.

Z Y is a polynomial in the surface ratio (see `transmission_line`), so each element of a section's
T-network is a sum of 12 products of a geometric feature and a function of frequency. One matrix product
evaluates an element for all frames and frequencies.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from vtshape.acoustics.transmission_line import (
    ARM_SERIES,
    SHUNT_SERIES,
    compute_frequency_terms,
    compute_radiation_impedance,
    compute_section_terms,
    subdivide_sections,
)

# Replaces smaller areas, because the impedance of a closed section is infinite.
_MIN_SECTION_AREA_CM2 = 1e-5
# A typical angular frequency in rad/s. Dividing by it keeps all polynomial terms in the range of float32.
_FREQUENCY_UNIT = 1e4


class FrequencyBasis(NamedTuple):
    """The frequency-dependent factors of the line, at F frequencies.

    Attributes:
        angular_frequencies: In rad/s, shape (F,).
        impedances: Z per unit inertance: the constant term and the term in the surface ratio, shape (2, F).
        admittances: Y per unit compliance, likewise.
        arm_basis: Interleaved real and imaginary parts of the series arm's terms, shape (12, 2 F).
        shunt_basis: The same for the shunt.
    """

    angular_frequencies: Tensor
    impedances: Tensor
    admittances: Tensor
    arm_basis: Tensor
    shunt_basis: Tensor


class ShuntLoad(NamedTuple):
    """A side branch or a resonator as seen from the tube to which it is attached.

    Attributes:
        position: Distance from the tube's input in cm, shape (T,).
        admittance: Complex input admittance, shape (T, F) or (F,).
        radiated_flow: Complex flow that it radiates per unit input pressure, shape (T, F), or None.
    """

    position: Tensor
    admittance: Tensor
    radiated_flow: Tensor | None = None


def create_frequency_basis(frequencies: Tensor, yielding: bool) -> FrequencyBasis:
    """Expand Z (Z Y)^k and Y (Z Y)^k, for k from 0 to 2, in powers of the surface ratio.

    Args:
        frequencies: Positive frequencies in Hz, shape (F,).
        yielding: False for rigid walls.

    Returns:
        The basis for `propagate_to_input`.
    """
    terms = compute_frequency_terms(frequencies, yielding)
    impedances = torch.stack([1j * terms.angular_frequencies, (1 + 1j) * terms.viscous_losses])
    wall_admittance = torch.complex(terms.wall_conductances, terms.wall_susceptances)
    admittances = torch.stack([wall_admittance, (1 + 1j) * terms.thermal_losses])

    def expand_series(polynomial: Tensor, series: tuple[float, ...]) -> Tensor:
        rows = [series[0] * polynomial]
        for coefficient in series[1:]:
            for linear_factor in (impedances, admittances):
                polynomial = _multiply_by_linear_factor(polynomial, linear_factor / _FREQUENCY_UNIT)
            rows.append(coefficient * polynomial)
        return torch.view_as_real(torch.cat(rows)).flatten(1)

    bases = expand_series(impedances, ARM_SERIES), expand_series(admittances, SHUNT_SERIES)
    return FrequencyBasis(terms.angular_frequencies, impedances, admittances, *bases)


def propagate_to_input(
    areas: Tensor, lengths: Tensor, basis: FrequencyBasis, loads: Sequence[ShuntLoad], *, is_open: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Propagate the boundary condition at the end of a tube back to its input.

    Args:
        areas: Section areas in cm², input first, shape (T, N).
        lengths: Section lengths in cm, shape (T, N).
        basis: The result of `create_frequency_basis`.
        loads: The loads along the tube.
        is_open: True if the end radiates, False if it is a closed wall.

    Returns:
        The input pressure, the input flow, and the total flow radiated by the end and the loads. Each is
        complex with shape (T, F), and all three share an arbitrary factor.
    """
    areas, lengths = subdivide_sections(areas.clamp(min=_MIN_SECTION_AREA_CM2), lengths)
    ones = basis.impedances.new_ones(areas.shape[1], len(basis.angular_frequencies))
    pressure, flow = ones, torch.zeros_like(ones)
    if is_open:
        impedance = compute_radiation_impedance(areas[-1, :, None], basis.angular_frequencies)
        pressure, flow = torch.complex(*impedance), ones
    radiated_flow = flow

    # Section index -> the loads that are attached there in any frame, each with a mask of those frames.
    attached_loads: dict[int, list[tuple[ShuntLoad, Tensor]]] = {}
    if loads:
        positions = torch.stack([load.position for load in loads])
        areas, lengths, junction_indices = _insert_junction_sections(areas, lengths, positions)
        for load, indices in zip(loads, junction_indices, strict=True):
            for index in indices.unique().tolist():
                attached_loads.setdefault(index, []).append((load, (indices == index).to(ones)[:, None]))

    arm_features, shunt_features = _compute_features(areas, lengths)
    arms = _iterate_elements(arm_features, basis.arm_basis)
    shunts = _iterate_elements(shunt_features, basis.shunt_basis)
    pressure = torch.addcmul(pressure, next(arms), flow)
    for index, shunt, arm in zip(reversed(range(len(areas))), shunts, arms, strict=True):
        flow = torch.addcmul(flow, shunt, pressure)
        for load, frame_mask in attached_loads.get(index, ()):
            junction_pressure = pressure * frame_mask
            flow = torch.addcmul(flow, load.admittance, junction_pressure)
            if load.radiated_flow is not None:
                radiated_flow = torch.addcmul(radiated_flow, load.radiated_flow, junction_pressure)
        pressure = torch.addcmul(pressure, arm, flow)
    return pressure, flow, radiated_flow


def _insert_junction_sections(
    areas: Tensor, lengths: Tensor, junction_positions: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Split the sections at the junctions, and insert a section of length 0 at each.

    Args:
        areas: Section areas in cm², shape (N, T).
        lengths: Section lengths in cm, shape (N, T).
        junction_positions: Distances from the input in cm, shape (B, T).

    Returns:
        Areas and lengths, each of shape (N + 2 B, T), and the index of each inserted section, shape (B, T).
    """
    section_ends = lengths.cumsum(dim=0)
    junction_positions = junction_positions.clamp(min=0).minimum(section_ends[-1])
    # Each junction ends two sections. The second of them has length 0.
    all_ends = torch.cat([junction_positions, junction_positions, section_ends])
    sorted_ends, order = all_ends.sort(dim=0, stable=True)
    junction_count = len(junction_positions)
    is_original_end = (order >= 2 * junction_count).long()
    source_indices = is_original_end.cumsum(dim=0) - is_original_end
    new_lengths = torch.nn.functional.pad(sorted_ends, (0, 0, 1, 0)).diff(dim=0)
    junction_indices = order.argsort(dim=0)[junction_count : 2 * junction_count]
    return areas.gather(0, source_indices), new_lengths, junction_indices


def _compute_features(areas: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Return the features of the arms, (N + 1, 12, T), and the shunts, (N, 12, T), of sections (N, T).

    The adjacent arms of consecutive sections are merged.
    """
    terms = compute_section_terms(areas, lengths)
    squared_delays = (terms.inertances * terms.compliances * _FREQUENCY_UNIT**2)[:, None]
    powers = [torch.ones_like(areas)]
    for _ in range(5):
        powers.append(powers[-1] * terms.surface_ratios)
    ratio_powers = torch.stack(powers, dim=1)
    features = torch.cat([ratio_powers[:, : 2 * k + 2] * squared_delays**k for k in range(3)], dim=1)
    arms = torch.nn.functional.pad(features * terms.inertances[:, None], (0, 0, 0, 0, 1, 1))
    return arms[:-1] + arms[1:], features * terms.compliances[:, None]


def _iterate_elements(features: Tensor, basis: Tensor) -> Iterator[Tensor]:
    """Yield the complex elements (T, F) for `features` (N, 12, T), from the last to the first."""
    for element_features in reversed(features.mT.unbind()):
        yield torch.view_as_complex((element_features @ basis).view(len(element_features), -1, 2))


def _multiply_by_linear_factor(polynomial: Tensor, linear_factor: Tensor) -> Tensor:
    """Multiply polynomials with coefficients (D, F) and (2, F) in ascending order, giving (D + 1, F)."""
    zeros = torch.zeros_like(polynomial[:1])
    return torch.cat([polynomial * linear_factor[0], zeros]) + torch.cat(
        [zeros, polynomial * linear_factor[1]]
    )
