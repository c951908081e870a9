"""The resonances of the main airway. They are located by counting, so none is missed or repeated."""

import math

import torch
from torch import Tensor

from vtshape.acoustics.transmission_line import (
    ARM_SERIES,
    SHUNT_SERIES,
    SOUND_SPEED_CM_PER_S,
    FrequencyTerms,
    SectionTerms,
    compute_frequency_terms,
    compute_radiation_impedance,
    compute_section_terms,
    subdivide_sections,
)
from vtshape.geometry.parts import to_frames_first

FORMANT_COUNT = 4
# Replaces smaller areas. It is too small to affect a formant, and large enough for float32.
MIN_SECTION_AREA_CM2 = 0.005
_MIN_FREQUENCY_HZ = 10.0
# Each search round divides the interval around a formant into this many parts. The last is about 7 Hz.
_SUBDIVISION_COUNTS = (18, 4, 4, 4)
_MAX_NEWTON_STEP_HZ = 5.0
# Elements of the per-section coefficient tensors that are computed at once, to fit in the level 2 cache.
_MAX_COEFFICIENT_COUNT = 70_000


def formants(areas: Tensor, lengths: Tensor, *, yielding: bool = True) -> tuple[Tensor, Tensor]:
    """Compute F1 to F4 of a tube with a closed glottis and no side branches.

    Args:
        areas: Section areas in cm², glottis first, shape (T, N).
        lengths: Section lengths in cm, shape (T, N).
        yielding: False for rigid walls.

    Returns:
        Frequencies and bandwidths in Hz, each of shape (T, 4). The frequencies are differentiable.

    Example:
        >>> frequencies, _ = formants(torch.full((1, 40), 3.0), torch.full((1, 40), 17.0 / 40))
        >>> [int(frequency) for frequency in frequencies[0].round(decimals=-2)]
        [500, 1500, 2500, 3500]
    """
    areas, lengths = subdivide_sections(areas.clamp(min=MIN_SECTION_AREA_CM2), lengths)
    sections = compute_section_terms(areas[:, None], lengths[:, None])
    lip_area = areas[-1]
    estimates, slopes = _search_resonances(sections, lip_area, lengths.sum(dim=0), yielding)
    terms = compute_frequency_terms(estimates, yielding)
    pressures, flows = _compute_standing_wave(sections, lip_area, terms)
    # One Newton step. It changes the estimate very little, but it provides the gradient.
    frequencies = estimates - (pressures[-1] / slopes).clamp(-_MAX_NEWTON_STEP_HZ, _MAX_NEWTON_STEP_HZ)
    bandwidths = _compute_bandwidths(
        sections, lip_area, terms, torch.stack(pressures[:-1]), torch.stack(flows)
    )
    return to_frames_first(frequencies), to_frames_first(bandwidths)


@torch.no_grad()
def _search_resonances(
    sections: SectionTerms, lip_area: Tensor, tract_length: Tensor, yielding: bool
) -> tuple[Tensor, Tensor]:
    """Return the frequencies at which the pressure beyond the lips is 0, and its slope there, each (4, T).

    By Sturm's theorem, the number of sign changes of the pressure along the tube equals the number of
    resonances below the trial frequency. This separates formants that are only a few Hz apart.
    """
    formant_numbers = torch.arange(1, FORMANT_COUNT + 1).to(lip_area)[:, None, None]
    # A product of consecutive signs is -1 at each sign change, and 1 elsewhere.
    sign_product_thresholds = len(sections.inertances) - 2 * formant_numbers + 0.5
    lower_bounds = torch.full_like(lip_area[None], _MIN_FREQUENCY_HZ)
    interval = (FORMANT_COUNT + 3) * SOUND_SPEED_CM_PER_S / (2 * tract_length)
    for subdivision_count in _SUBDIVISION_COUNTS:
        interval = interval / subdivision_count
        trials = lower_bounds[:, None] + interval * torch.arange(1, subdivision_count).to(interval)[:, None]
        terms = compute_frequency_terms(trials.flatten(0, 1), yielding)
        signs = torch.stack(_compute_standing_wave(sections, lip_area, terms)[0]).sign_()
        sign_products = (signs[1:] * signs[:-1]).sum(dim=0).view_as(trials)
        lower_bounds = lower_bounds + interval * (sign_products > sign_product_thresholds).sum(dim=1)

    terms = compute_frequency_terms(torch.cat([lower_bounds, lower_bounds + interval]), yielding)
    lower_pressures, upper_pressures = _compute_standing_wave(sections, lip_area, terms)[0][-1].chunk(2)
    slopes = (upper_pressures - lower_pressures) / interval
    slopes = torch.where(slopes == 0, 1.0, slopes)
    return lower_bounds + (-lower_pressures / slopes).clamp(min=0).minimum(interval), slopes


def _compute_standing_wave(
    sections: SectionTerms, lip_area: Tensor, terms: FrequencyTerms
) -> tuple[list[Tensor], list[Tensor]]:
    """Propagate a unit glottal pressure through the reactive part of the line.

    Args:
        sections: The terms of the N sections, each of shape (N, 1, T).
        lip_area: The area of the last section in cm², shape (T,).
        terms: The terms of F frequencies per frame, each of shape (F, T).

    Returns:
        The pressure in each section and beyond the radiation load, and the flow at each section edge. Both
        are lists of N + 1 tensors of shape (F, T).
    """
    pressure = torch.ones_like(terms.angular_frequencies)
    flow = previous_arm = torch.zeros_like(pressure)
    pressures, flows = [], [flow]
    group_size = max(1, _MAX_COEFFICIENT_COUNT // pressure.numel())
    for inertances, compliances, surface_ratios in zip(
        *(term.split(group_size) for term in sections), strict=True
    ):
        reactances = torch.addcmul(terms.angular_frequencies, surface_ratios, terms.viscous_losses)
        susceptances = torch.addcmul(terms.wall_susceptances, surface_ratios, terms.thermal_losses)
        reactances, susceptances = reactances.mul_(inertances), susceptances.mul_(compliances)
        squared_phases = reactances * susceptances
        arms = _apply_series(reactances, squared_phases, ARM_SERIES)
        shunts = _apply_series(susceptances, squared_phases, SHUNT_SERIES)
        merged_arms = torch.cat([previous_arm[None], arms[:-1]]).add_(arms)
        previous_arm = arms[-1]
        for arm, shunt in zip(merged_arms.unbind(), shunts.unbind(), strict=True):
            pressure = torch.addcmul(pressure, arm, flow, value=-1)
            flow = torch.addcmul(flow, shunt, pressure)
            pressures.append(pressure)
            flows.append(flow)
    _, radiation_reactance = compute_radiation_impedance(lip_area, terms.angular_frequencies)
    pressures.append(torch.addcmul(pressure, previous_arm + radiation_reactance, flow, value=-1))
    return pressures, flows


def _apply_series(values: Tensor, squared_phases: Tensor, series: tuple[float, float, float]) -> Tensor:
    """Multiply `values` by a quadratic in x², where x² = -`squared_phases` on a lossless line."""
    factors = torch.add(values.new_full((), -series[1]), squared_phases, alpha=series[2])
    return torch.addcmul(values.new_full((), series[0]), factors, squared_phases).mul_(values)


def _compute_bandwidths(
    sections: SectionTerms, lip_area: Tensor, terms: FrequencyTerms, pressures: Tensor, flows: Tensor
) -> Tensor:
    """Return the dissipated power over the stored energy in Hz, shape (4, T).

    `pressures` (N, 4, T) and `flows` (N + 1, 4, T) are the standing waves at the four resonances.
    """
    squared_flows = flows * flows
    section_energies = sections.compliances * pressures * pressures
    energy = section_energies.sum(dim=0)
    viscous_weights = sections.inertances * sections.surface_ratios / 2
    radiation_resistance, _ = compute_radiation_impedance(lip_area, terms.angular_frequencies)
    power = (
        terms.viscous_losses * (viscous_weights * (squared_flows[1:] + squared_flows[:-1])).sum(dim=0)
        + terms.thermal_losses * (sections.surface_ratios * section_energies).sum(dim=0)
        + terms.wall_conductances * energy
        + radiation_resistance * squared_flows[-1]
    )
    return power / (2 * math.pi * energy)
