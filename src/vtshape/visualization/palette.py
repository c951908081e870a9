"""The colours of all figures, animations and the player, as hexadecimal RGB."""

from matplotlib.colors import to_hex, to_rgb

CONTOUR = "#38242a"  # also the colour of text
IMPUTED_CONTOUR = "#1668b3"
BACKGROUND_OUTLINE = "#c7a795"
SOFT_TISSUE = "#f3d5c3"
MUSCLE = "#e2938f"
CONCHA = "#fbeae4"
BONE = "#f1e6c8"
TOOTH = "#fffbec"
LIP = "#cf6f70"
ORAL_CAVITY = "#4a1f28"

AIRFLOW = "#1ba0dc"
VOICING = "#e08600"
AREA_FILL = "#cfe3f2"
AREA_OUTLINE = "#1f5f8b"
LIP_APERTURE = "#b5443c"
NASAL_PORT = "#2a8a6a"
SECONDARY_TEXT = "#6b5f62"
INTERVAL_FILL = "#f6f1ec"
INTERVAL_OUTLINE = "#b9b2b0"
DIFFERENCE_FILL = "#ffe9a8"

# The two inputs of a comparison. Blue and orange remain distinct with red-green colour blindness.
TRACKS = ("#2f4fc9", "#d9480f")


def lighten_color(color: str, white_fraction: float) -> str:
    """Blend a colour with white.

    Args:
        color: Hexadecimal RGB.
        white_fraction: 0 returns `color` and 1 returns white.

    Returns:
        Hexadecimal RGB.

    >>> lighten_color("#000000", 0.8)
    '#cccccc'
    """
    red, green, blue = (channel + white_fraction * (1 - channel) for channel in to_rgb(color))
    return to_hex((red, green, blue))
