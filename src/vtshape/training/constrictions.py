"""Phone classes by their critical constriction, and the measurement of those constrictions."""

from collections.abc import Sequence
from contextlib import suppress

import torch
from torch import Tensor

from vtshape.geometry.profile import Profile
from vtshape.geometry.walls import Articulator
from vtshape.prosody.phone_features import MissingPhoneFeaturesError, map_to_french_tokens

# Place of articulation -> its oral and nasal stops, in French SAMPA.
STOPS_BY_PLACE = {
    "lips": ("p", "b", "m"),
    "tongue_tip": ("t", "d", "n"),
    "tongue_body": ("k", "g", "J", "N"),
}
# Place of articulation -> the inner wall, and the range of axial positions in cm, of its constriction.
_PLACE_REGIONS = {
    "lips": (Articulator.LOWER_LIP, 0.0, torch.inf),
    "tongue_tip": (Articulator.TONGUE, -2.5, 0.3),
    "tongue_body": (Articulator.TONGUE, -8.0, -2.5),
}
_EXCLUDED_GAP_CM = 100.0  # assigned to the cells outside a region


def classify_tokens(inventory: Sequence[str]) -> dict[str, str]:
    """Find the French phone with the same manner, and for a stop the same place, as each token.

    Args:
        inventory: All tokens of a speaker, in a French alphabet, IPA or ARPAbet.

    Returns:
        Token -> French SAMPA token. Tokens outside the detected alphabet are absent.

    Example:
        >>> classify_tokens(["NG", "P", "SH"])
        {'NG': 'N', 'P': 'p', 'SH': 'S'}
    """
    french_tokens = {}
    for token in inventory:
        with suppress(MissingPhoneFeaturesError):
            (french_tokens[token],) = map_to_french_tokens([token], inventory=inventory)
    return french_tokens


def compute_min_gap(profile: Profile, place: str | None = None) -> Tensor:
    """Measure the narrowest cross-section at a place of articulation. Differentiable.

    Args:
        profile: The cross-section profile of T frames.
        place: A key of `STOPS_BY_PLACE`, or None for the whole tract.

    Returns:
        Widths in cm, negative where the walls cross, shape (T,). A width of at most 0 is a section of area
        0 in the area function, unless the side passage is open.
    """
    is_included = profile.lengths > 0
    if place is not None:
        articulator, min_position, max_position = _PLACE_REGIONS[place]
        is_in_range = (profile.axial_positions > min_position) & (profile.axial_positions <= max_position)
        is_included = is_included & is_in_range & (profile.articulators == articulator)
    return profile.gaps.masked_fill(~is_included, _EXCLUDED_GAP_CM).amin(dim=1)
