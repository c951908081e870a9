"""The articulation of each French phone, in terms of the factors of the shape space."""

from typing import Literal, NamedTuple

_CLOSED_VELUM, _NASAL_CONSONANT_VELUM, _REST_VELUM = -1.0, 0.12, 0.35


def _build_vowel_posture(*values: float, velum: float = _CLOSED_VELUM) -> dict[str, float]:
    factors = ("jaw", "body", "dorsum", "apex", "lip_height", "protrusion", "larynx")
    return dict(zip(factors, values, strict=True)) | {"velum": velum}


# The initial value and the prior of each vowel's target. These are Maeda's settings, adjusted for an anatomy
# whose mean tongue is higher and further forward than that of his speaker.
VOWEL_POSTURES = {
    "i": _build_vowel_posture(0.8, -1.2, 0.3, -0.5, 1.0, -0.5, 0.8) | {"root": 1.0},
    "e": _build_vowel_posture(0.0, -1.0, 0.3, -0.8, 1.0, -0.4, 0.6),
    "E": _build_vowel_posture(-1.2, -0.5, 0.0, -0.8, 0.8, -0.3, 0.6),
    "a": _build_vowel_posture(-2.2, 0.9, -0.5, -0.1, 1.2, -0.1, 0.6),
    "A": _build_vowel_posture(-2.2, 1.7, -0.8, 0.0, 0.5, 0.1, 0.3),
    "O": _build_vowel_posture(-1.2, 1.4, 0.0, -0.3, -0.5, 0.9, 0.0),
    "o": _build_vowel_posture(-0.5, 1.8, 0.8, -0.8, -0.8, 1.7, -0.8),
    "u": _build_vowel_posture(0.4, 0.6, 2.0, -1.2, -0.8, 2.0, -1.8) | {"root": 1.5},
    "y": _build_vowel_posture(0.8, -1.0, 0.3, -0.5, -0.3, 1.9, -0.6),
    "2": _build_vowel_posture(0.0, -0.2, 0.2, -0.6, -0.3, 1.5, -0.4),
    "9": _build_vowel_posture(-1.0, 0.0, -0.2, -0.5, 0.2, 0.8, 0.2),
    "@": _build_vowel_posture(-0.5, 0.0, 0.0, -0.5, -0.1, 1.1, -0.1),
    "e~": _build_vowel_posture(-1.8, 0.0, -0.5, -0.3, 1.0, -0.3, 0.5, velum=0.8),
    "a~": _build_vowel_posture(-1.95, 1.9, -0.6, -0.3, -0.5, 1.0, 0.0, velum=0.6),
    "o~": _build_vowel_posture(-0.4, 1.8, 0.5, -0.8, -0.9, 1.9, -0.8, velum=0.42),
    "9~": _build_vowel_posture(-1.5, 0.5, -0.7, -0.3, 0.5, 0.4, 0.3, velum=0.6),
}
REST_POSTURE = {"jaw": 0.5, "lip_height": -0.6, "velum": _REST_VELUM}


class ConsonantSpecification(NamedTuple):
    """The constriction of a consonant, and the posture that accompanies it.

    Attributes:
        articulator: The articulator that makes the constriction.
        axial_range: Axial positions of the constriction in cm. The incisor is at 0, the uvula near -7.5.
        gap: Its width in cm. A stop has a negative gap, so that it closes and opens quickly.
        posture: Factor -> (its value, the weight of that value against the neighbouring vowel's).
        free_factors: The factors that make the constriction.
        is_point_constriction: Whether `gap` applies at one point of `axial_range` instead of all along it.
        base_vowel: For a glide, the vowel whose target replaces the neighbouring vowel's.
        fronting: Forward shift of `axial_range` beside a front vowel, in cm.
        gap_slope: Minimum increase of the gap per cm of distance from `axial_range`.
        lip_area: The lip area in cm² of a rounded consonant, otherwise 0.
    """

    articulator: Literal["lips", "tip", "body"]
    axial_range: tuple[float, float]
    gap: float
    posture: dict[str, tuple[float, float]]
    free_factors: tuple[str, ...]
    is_point_constriction: bool = False
    base_vowel: str = ""
    fronting: float = 0.0
    gap_slope: float = 0.3
    lip_area: float = 0.0

    def update_posture(self, **posture: tuple[float, float]) -> "ConsonantSpecification":
        """Return a copy with these entries added to `posture`."""
        return self._replace(posture=self.posture | posture)


_LIP_FACTORS, _TIP_FACTORS = ("lip_height",), ("tip_height", "tip_advance")
_ORAL, _NASAL = {"velum": (_CLOSED_VELUM, 1.0)}, {"velum": (_NASAL_CONSONANT_VELUM, 1.0)}
_FLAT_TONGUE = _ORAL | {"blade": (0.0, 0.7), "back": (0.0, 0.6), "apex": (0.0, 0.7), "root": (0.3, 0.5)}

# fmt: off
_BILABIAL = ConsonantSpecification("lips", (0.2, 0.6), -0.14, _ORAL, _LIP_FACTORS).update_posture(
    jaw=(0.6, 0.5), lip_to_teeth=(-0.8, 0.6),
)
_LABIODENTAL = ConsonantSpecification("lips", (0.0, 0.0), 0.15, _ORAL, _LIP_FACTORS).update_posture(
    jaw=(1.0, 0.75), lip_to_teeth=(1.0, 1.0), protrusion=(-0.2, 0.7),
)
_DENTAL = ConsonantSpecification("tip", (-1.0, -0.58), -0.11, _FLAT_TONGUE, _TIP_FACTORS).update_posture(
    jaw=(1.0, 0.75), body=(-0.15, 0.58), dorsum=(-0.25, 0.66), tip_advance=(1.0, 1.0), tip_height=(0.5, 1.0),
)
_VOICED_DENTAL = _DENTAL.update_posture(body=(-0.2, 0.36), dorsum=(-0.2, 0.48))
_ALVEOLAR = ConsonantSpecification("tip", (-1.1, -0.7), 0.165, _FLAT_TONGUE, _TIP_FACTORS).update_posture(
    jaw=(1.45, 1.0), body=(-0.25, 0.55), dorsum=(-0.7, 0.62), tip_advance=(0.3, 1.0),
)
_LATERAL = ConsonantSpecification(
    "tip", (-0.9, -0.7), -0.1, _FLAT_TONGUE, _TIP_FACTORS, gap_slope=0.55
).update_posture(jaw=(0.0, 0.5), body=(0.3, 0.5), dorsum=(-0.5, 0.55), blade=(-1.5, 0.9))
_POSTALVEOLAR = ConsonantSpecification(
    "tip", (-2.0, -1.55), 0.17, _FLAT_TONGUE, ("tip_height", "blade")
).update_posture(
    jaw=(1.3, 1.0), body=(-0.5, 0.85), dorsum=(0.0, 0.8), tip_advance=(-0.9, 1.0),
    protrusion=(1.8, 0.8), lip_height=(1.5, 0.7),
)
_PALATAL = ConsonantSpecification(
    "body", (-2.8, -2.0), 0.25, _ORAL, (), is_point_constriction=True, base_vowel="i", gap_slope=0.05
).update_posture(protrusion=(0.0, 0.3))
_VELAR = ConsonantSpecification(
    "body", (-6.0, -5.3), -0.085, _ORAL, ("dorsum", "back", "blade"), fronting=1.45
).update_posture(
    jaw=(0.3, 0.5), body=(0.0, 0.4), root=(0.5, 0.5), tip_advance=(1.0, 0.8), lip_height=(1.5, 0.3),
)
_UVULAR = ConsonantSpecification(
    "body", (-8.2, -7.3), 0.19, _ORAL, ("back", "dorsum"), is_point_constriction=True
).update_posture(jaw=(-0.5, 0.4), body=(1.6, 0.7), root=(-0.5, 0.6), blade=(0.0, 0.7))
_LABIOPALATAL = ConsonantSpecification(
    "body", (-2.8, -2.0), 0.24, {}, _LIP_FACTORS,
    is_point_constriction=True, base_vowel="y", gap_slope=0.02, lip_area=0.26,
)
_LABIOVELAR = ConsonantSpecification(
    "body", (-5.6, -5.0), 0.2, {}, _LIP_FACTORS,
    is_point_constriction=True, base_vowel="u", gap_slope=0.1, lip_area=0.2,
)
# fmt: on

CONSONANTS = {
    "p": _BILABIAL,
    "b": _BILABIAL,
    "m": _BILABIAL.update_posture(**_NASAL),
    "f": _LABIODENTAL,
    "v": _LABIODENTAL,
    "t": _DENTAL,
    "d": _VOICED_DENTAL,
    "n": _VOICED_DENTAL.update_posture(**_NASAL, jaw=(0.7, 0.7)),
    "s": _ALVEOLAR,
    "z": _ALVEOLAR,
    "S": _POSTALVEOLAR,
    "Z": _POSTALVEOLAR,
    "k": _VELAR,
    "g": _VELAR,
    "N": _VELAR.update_posture(**_NASAL),
    "J": _PALATAL.update_posture(**_NASAL)._replace(gap=-0.09, is_point_constriction=False, gap_slope=0.25),
    "l": _LATERAL,
    "R": _UVULAR,
    "j": _PALATAL,
    "H": _LABIOPALATAL,
    "w": _LABIOVELAR,
}
