"""Formatting and printing of the library's errors and warnings on the command line."""

import re
import sys
from contextlib import suppress

_FLAG_NAMES = "tier|alphabet|rate|lexicon|phones|audio|fps|sections|length|time|frame|pitch"
# A keyword argument that a message recommends, as in "Choose one with tier=." or "Give alphabet='sampa'".
_KEYWORD_PATTERN = re.compile(rf"(?<= )({_FLAG_NAMES})(?:=(?=[ ,]|\.\B)|(?=='))")


def format_message(message: object) -> str:
    """Format a message as one line, with keyword arguments replaced by their flags.

    Args:
        message: A string, an exception or a warning.

    Returns:
        The line, without a newline.

    Example:
        >>> format_message("Two tiers match. Choose one with tier=.")
        'Two tiers match. Choose one with --tier.'
    """
    line = " ".join(str(message).splitlines())
    return _KEYWORD_PATTERN.sub(r"--\1", line).replace(" phone_features='", " -O phone_features='")


def print_message(message: object) -> None:
    """Print one line to standard error.

    Args:
        message: A string or an exception.
    """
    with suppress(OSError):  # The terminal no longer exists after SIGHUP.
        print(f"vtshape: {format_message(message)}", file=sys.stderr)


def print_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Print a warning without its source line. The signature is that of `warnings.showwarning`.

    Args:
        message: The warning.
    """
    print_message(f"warning: {message}")
