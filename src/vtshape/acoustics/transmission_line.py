"""A tube as a lossy transmission line (Flanagan 1972), in centimetres, grams and seconds.

At angular frequency w, a section has a series impedance Z and a shunt admittance Y:

    Z = inertance * (j w + surface_ratio * (1 + j) * viscous_loss)
    Y = compliance * (wall_admittance + surface_ratio * (1 + j) * thermal_loss)

Each section is replaced by its equivalent T-network: two series arms of Z tanh(x / 2) / x and one shunt of
Y sinh(x) / x, where x² = Z Y. Tensors of sections are frames-last, shape (N, T).
"""

import math
from typing import NamedTuple

from torch import Tensor

from vtshape.geometry.parts import to_frames_last

SOUND_SPEED_CM_PER_S = 35300.0  # in warm, moist air; the value that Praat uses
AIR_DENSITY_G_PER_CM3 = 1.14e-3
BULK_MODULUS = AIR_DENSITY_G_PER_CM3 * SOUND_SPEED_CM_PER_S**2  # dyn/cm²
_VISCOSITY = 1.86e-4  # g/(cm s)
_VISCOUS_COEFFICIENT = math.sqrt(_VISCOSITY / (2 * AIR_DENSITY_G_PER_CM3))
# (gamma - 1) * sqrt(heat conductivity / (2 * specific heat * density))
_THERMAL_COEFFICIENT = 0.4 * math.sqrt(5.5e-5 / (2 * 0.24 * AIR_DENSITY_G_PER_CM3))
PERIMETER_SHAPE_FACTOR = 1.5  # the perimeter of a section over that of a circle with the same area

# Yielding walls after Sondhi (1974): a closed tract of any shape resonates at this frequency.
WALL_RESONANCE_HZ = 190.0
_WALL_BANDWIDTH_HZ = 75.0

# Taylor coefficients, in powers of x², of tanh(x / 2) / x and sinh(x) / x.
ARM_SERIES = (1 / 2, -1 / 24, 1 / 240)
SHUNT_SERIES = (1.0, 1 / 6, 1 / 120)
MAX_SECTION_LENGTH_CM = 0.6  # up to this length, both series are accurate to 0.1 % below 10 kHz


class SectionTerms(NamedTuple):
    """The factors of Z and Y that depend only on the geometry. Each has the shape of the areas.

    Attributes:
        inertances: Acoustic mass in g/cm⁴.
        compliances: Acoustic compliance in cm⁵/dyn.
        surface_ratios: Perimeter over area in 1/cm.
    """

    inertances: Tensor
    compliances: Tensor
    surface_ratios: Tensor


class FrequencyTerms(NamedTuple):
    """The factors of Z and Y that depend only on the frequency. Each has the shape of the frequencies.

    Attributes:
        angular_frequencies: w in rad/s.
        viscous_losses: Viscous boundary-layer term in cm/s.
        thermal_losses: Thermal boundary-layer term in cm/s.
        wall_conductances: Real part of `wall_admittance` in 1/s.
        wall_susceptances: Imaginary part of `wall_admittance` in 1/s. It equals w for rigid walls.
    """

    angular_frequencies: Tensor
    viscous_losses: Tensor
    thermal_losses: Tensor
    wall_conductances: Tensor
    wall_susceptances: Tensor


def compute_section_terms(areas: Tensor, lengths: Tensor) -> SectionTerms:
    """Compute the geometric factors of the impedances.

    Args:
        areas: Positive section areas in cm², shape (...).
        lengths: Section lengths in cm, shape (...).

    Returns:
        The factors, each of shape (...).
    """
    return SectionTerms(
        AIR_DENSITY_G_PER_CM3 * lengths / areas,
        areas * lengths / BULK_MODULUS,
        areas.rsqrt() * (2 * math.sqrt(math.pi) * PERIMETER_SHAPE_FACTOR),
    )


def compute_frequency_terms(frequencies: Tensor, yielding: bool) -> FrequencyTerms:
    """Compute the frequency-dependent factors of the impedances.

    Args:
        frequencies: Positive frequencies in Hz, shape (...).
        yielding: False for rigid walls.

    Returns:
        The factors, each of shape (...).
    """
    angular_frequencies = 2 * math.pi * frequencies
    square_roots = angular_frequencies.sqrt()
    wall_gains = yielding * WALL_RESONANCE_HZ**2 / (frequencies * frequencies + _WALL_BANDWIDTH_HZ**2)
    return FrequencyTerms(
        angular_frequencies,
        _VISCOUS_COEFFICIENT * square_roots,
        _THERMAL_COEFFICIENT * square_roots,
        wall_gains * (2 * math.pi * _WALL_BANDWIDTH_HZ),
        angular_frequencies * (1 - wall_gains),
    )


def compute_radiation_impedance(areas: Tensor, angular_frequencies: Tensor) -> tuple[Tensor, Tensor]:
    """Return the impedance of a piston in an infinite baffle, as a resistance and a mass in parallel.

    Args:
        areas: Positive areas of the opening in cm².
        angular_frequencies: Angular frequencies in rad/s, of a shape that broadcasts with `areas`.

    Returns:
        The real and the imaginary part in dyn s/cm⁵, each with the broadcast shape.
    """
    resistances = 128 * AIR_DENSITY_G_PER_CM3 * SOUND_SPEED_CM_PER_S / (9 * math.pi**2) / areas
    inertances = 8 * AIR_DENSITY_G_PER_CM3 / (3 * math.pi**1.5) * areas.rsqrt()
    reactance_ratios = angular_frequencies * (inertances / resistances)
    reactances = resistances * reactance_ratios / (1 + reactance_ratios * reactance_ratios)
    return reactances * reactance_ratios, reactances


def subdivide_sections(areas: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Divide all sections equally, so that none is longer than `MAX_SECTION_LENGTH_CM`.

    Args:
        areas: Section areas in cm², shape (T, N).
        lengths: Section lengths in cm, shape (T, N).

    Returns:
        Frames-last areas and lengths, each of shape (N', T), where N' is a multiple of N.
    """
    areas, lengths = to_frames_last(areas), to_frames_last(lengths)
    factor = math.ceil(float(lengths.detach().max()) / MAX_SECTION_LENGTH_CM - 1e-6)
    if factor <= 1:
        return areas, lengths
    return areas.repeat_interleave(factor, dim=0), (lengths / factor).repeat_interleave(factor, dim=0)
