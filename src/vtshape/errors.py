"""The exception type for user errors."""


class VtshapeError(Exception):
    """Invalid input or options. The message names the file or parameter, the value found and the fix."""
