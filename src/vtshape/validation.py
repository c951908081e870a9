"""Input limits and checks of numeric parameters. Each limit is checked before the work that it bounds."""

from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError

MAX_DURATION_SECONDS = 4 * 3600.0
# The exporters have this default too, and their options are listed without importing torch.
DEFAULT_SECTION_COUNT = 40
MAX_FILE_BYTES = 256 * 2**20  # A four-hour TextGrid with twelve tiers has about 150 MB in UTF-16.
MAX_CHARACTER_COUNT = 300_000  # Four hours of read speech have about 250,000 characters.
MAX_PHONE_COUNT = 1_000_000  # Four hours of fast speech have about 250,000 phones.
MIN_RATE, MAX_RATE = 0.25, 4.0

# Times that differ by less than this are treated as equal, because programs round times differently.
TIME_TOLERANCE_SECONDS = 1e-5
_RANGE_TOLERANCE = 1e-9


def check_duration(seconds: float, source_location: str) -> None:
    """Check a duration against `MAX_DURATION_SECONDS`.

    Args:
        seconds: The duration in seconds.
        source_location: The file or parameter name that prefixes the error message.

    Raises:
        VtshapeError: The duration exceeds the limit.
    """
    if seconds > MAX_DURATION_SECONDS:
        raise VtshapeError(
            f"{source_location}: the duration is {seconds:.6g} s, past the limit of "
            f"{MAX_DURATION_SECONDS / 3600:g} hours. Split the input, or check that its times are in seconds."
        )


def check_size(size: int, max_size: int, unit: str, source_location: str) -> None:
    """Check the size of an input against a limit.

    Args:
        size: The size of the input.
        max_size: The largest allowed size.
        unit: The unit of both sizes, in the plural, such as "bytes".
        source_location: The file or parameter name that prefixes the error message.

    Raises:
        VtshapeError: `size` exceeds `max_size`.
    """
    if size > max_size:
        raise VtshapeError(
            f"{source_location}: it has {size:,} {unit}, past the limit of {max_size:,}. Split the input."
        )


def validate_number_in_range(
    name: str, value: object, minimum: float, maximum: float, unit: str = ""
) -> float:
    """Check that a parameter is a real number in a closed range.

    Args:
        name: The parameter name, for the error message.
        value: The value to check.
        minimum: The smallest allowed value.
        maximum: The largest allowed value.
        unit: The unit of the value, for the error message.

    Returns:
        `value` as a float.

    Raises:
        VtshapeError: `value` is a bool, is not a real number, or is outside the range.

    Example:
        >>> validate_number_in_range("rate", 2, 0.25, 4)
        2.0
    """
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not minimum - _RANGE_TOLERANCE <= cast(float, value) <= maximum + _RANGE_TOLERANCE
    ):
        allowed_range = f"{minimum:g} to {maximum:g} {unit}".rstrip()
        raise VtshapeError(f"{name}={value!r}: give a number from {allowed_range}.")
    return float(value)


def validate_flag(name: str, value: object) -> bool:
    """Check that a parameter is a truth value. A string such as "off" would otherwise count as true.

    Args:
        name: The parameter name, for the error message.
        value: The value to check.

    Returns:
        `value` as a bool.

    Raises:
        VtshapeError: If `value` equals neither True nor False.
    """
    if value not in (True, False):
        raise VtshapeError(f"{name} must be True or False, got {name}={value!r}.")
    return bool(value)


def check_integer_in_range(name: str, value: object, minimum: int, maximum: int) -> None:
    """Check an integer parameter.

    Args:
        name: Parameter name, for the error message.
        value: The value to check.
        minimum: Smallest allowed value.
        maximum: Largest allowed value.

    Raises:
        VtshapeError: If `value` is not an integer from `minimum` to `maximum`.
    """
    if not isinstance(value, Integral) or isinstance(value, bool) or not minimum <= int(value) <= maximum:
        raise VtshapeError(f"{name}={value!r} is invalid. Pass an integer from {minimum} to {maximum}.")


def convert_to_vector(values: Any) -> NDArray[np.float64]:
    """Copy a number or a flat sequence of finite numbers to an array.

    Args:
        values: Any object.

    Returns:
        A one-dimensional array, which is empty if `values` is anything else.
    """
    try:
        # NumPy cannot read a tensor that has a gradient or is on a GPU.
        vector = np.array(values.tolist() if hasattr(values, "detach") else values, np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
    return vector if vector.ndim == 1 and np.isfinite(vector).all() else np.empty(0)
