"""Mapping of French tokens to the token list of a speaker."""

from collections.abc import Sequence
from dataclasses import replace

from vtshape.errors import VtshapeError
from vtshape.phonetics.alphabets import VARIANTS
from vtshape.phonetics.timeline import Timeline

# In order of preference. A substitution only neutralizes a contrast that many speakers of French lack.
# /N/ becomes /J/, as it does in loanwords.
_SUBSTITUTES = {
    "A": ("a",),
    "a": ("A/", "A"),
    "e": ("E/",),
    "E": ("E/",),
    "o": ("O/",),
    "O": ("O/",),
    "e~": ("U~/", "E~", "U~", "9~"),
    "9~": ("U~/", "U~", "e~", "E~"),
    "a~": ("A~",),
    "o~": ("O~",),
    "@": ("2", "9"),
    "2": ("@", "9"),
    "9": ("@", "2"),
    "R": ("r",),
    "N": ("J",),
} | {variant: (token,) for variant, token in VARIANTS.items()}


def fit_to_inventory(timeline: Timeline, inventory: Sequence[str], source_location: str) -> Timeline:
    """Replace each token that a speaker lacks by the nearest token that the speaker has.

    Args:
        timeline: The timeline to convert.
        inventory: The token list of the speaker.
        source_location: The prefix of an error message.

    Returns:
        A timeline whose tokens are all in `inventory`.

    Raises:
        VtshapeError: A token is not in `inventory` and has no substitute there.
    """
    missing_tokens = set(timeline.tokens).difference(inventory)
    if not missing_tokens:
        return timeline
    substitutions = {}
    for token in sorted(missing_tokens, key=timeline.tokens.index):
        substitutes = [substitute for substitute in _SUBSTITUTES.get(token, ()) if substitute in inventory]
        if not substitutes:
            raise VtshapeError(
                f"{source_location}: the speaker has no token for French {token!r} at "
                f"{timeline.edges[timeline.tokens.index(token)]:.3f} s. "
                f"Use another speaker, or labels from this speaker's tokens: {' '.join(inventory)}."
            )
        substitutions[token] = substitutes[0]
    return replace(timeline, tokens=tuple(substitutions.get(token, token) for token in timeline.tokens))
