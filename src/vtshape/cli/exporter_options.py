"""Parsing of `-O NAME=VALUE` and its shortcuts, and their assignment to the exporters."""

import argparse
import ast
import re
from collections.abc import Sequence
from inspect import Parameter
from typing import Any

from vtshape.errors import VtshapeError
from vtshape.export.registry import Format

# Option -> metavar and help. `--sections 20` is a shortcut for `-O sections=20`.
_SHORTCUT_FLAGS = {
    "fps": ("N", "frames per second (default: 50)"),
    "sections": ("N", "number of equal sections in the area function (default: 40)"),
    "length": ("CM", "fixed section length, instead of --sections"),
    "time": ("SECONDS", "time point of a single-frame format"),
    "frame": ("N", "zero-based frame index, instead of --time"),
    "pitch": ("HZ|FILE", "mean F0, or a PitchTier"),
}
_SETTING_PATTERN = re.compile(r"(?:(?P<format>[\w.-]+)\.)?(?P<name>[\w-]+)=(?P<value>.*)", re.DOTALL)
_KEYWORD_VALUES = {"true": True, "yes": True, "false": False, "no": False, "none": None}
_STRING_ANNOTATIONS = (str, str | None, "str", "str | None")


def add_exporter_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `-O` and its shortcuts, which all append a `NAME=VALUE` string to `args.options`.

    Args:
        parser: The parser of a command.
    """
    group = parser.add_argument_group("format options (each applies to the formats that accept it)")
    for name, (metavar, summary) in _SHORTCUT_FLAGS.items():
        group.add_argument(
            f"--{name}",
            dest="options",
            action="append",
            type=f"{name}={{}}".format,
            metavar=metavar,
            help=summary,
        )
    group.add_argument(
        "-O",
        "--option",
        dest="options",
        action="append",
        metavar="[FORMAT.]NAME=VALUE",
        help="any option that `vtshape formats` lists",
    )


def assign_exporter_options(settings: Sequence[str], formats: Sequence[Format]) -> list[dict[str, Any]]:
    """Distribute settings over formats. `FORMAT.NAME=VALUE` takes precedence over `NAME=VALUE`.

    Args:
        settings: Strings of the form `[FORMAT.]NAME=VALUE`.
        formats: The output formats.

    Returns:
        The keyword arguments of each element of `formats`.

    Raises:
        VtshapeError: A setting is malformed, conflicts with another, or applies to no format.
    """
    general_options: list[dict[str, Any]] = [{} for _ in formats]
    specific_options: list[dict[str, Any]] = [{} for _ in formats]
    for (format_name, name), value_text in parse_settings(settings).items():
        for index in _find_accepting_formats(formats, format_name, name):
            value = parse_option_value(value_text, formats[index].options.get(name))
            (specific_options if format_name else general_options)[index][name] = value
    return [general | specific for general, specific in zip(general_options, specific_options, strict=True)]


def parse_settings(settings: Sequence[str]) -> dict[tuple[str, str], str]:
    """Split `[FORMAT.]NAME=VALUE` strings.

    Args:
        settings: The values of `-O` and its shortcuts.

    Returns:
        (lower-case format name or "", option name) -> unparsed value.

    Raises:
        VtshapeError: A setting is malformed, or one option has two different values.
    """
    value_texts: dict[tuple[str, str], str] = {}
    for setting in settings:
        if not (match := _SETTING_PATTERN.fullmatch(setting)):
            raise VtshapeError(f"-O {setting}: write NAME=VALUE or FORMAT.NAME=VALUE, as in -O sections=20.")
        format_name, name = (match["format"] or "").lower(), match["name"].replace("-", "_")
        if (earlier_text := value_texts.setdefault((format_name, name), match["value"])) != match["value"]:
            raise VtshapeError(
                f"Option {name} takes one value, got {earlier_text!r} and {match['value']!r}. "
                f"Give it once, or once per format as in -O FORMAT.{name}=VALUE."
            )
    return value_texts


def parse_option_value(text: str, parameter: Parameter | None = None) -> Any:
    """Convert the text of an option to a Python value. No code is run.

    Args:
        text: The value as typed.
        parameter: The exporter's parameter. If it is annotated as a string, `text` is not converted.

    Returns:
        A Boolean, None, a number or a list where `text` spells one, and otherwise `text`.

    Example:
        >>> parse_option_value("yes"), parse_option_value("0.25"), parse_option_value("a.PitchTier")
        (True, 0.25, 'a.PitchTier')
    """
    if parameter and parameter.annotation in _STRING_ANNOTATIONS:
        return text
    if text.lower() in _KEYWORD_VALUES:
        return _KEYWORD_VALUES[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def _find_accepting_formats(formats: Sequence[Format], format_name: str, option_name: str) -> list[int]:
    """Return the indices of the formats that receive an option."""
    candidate_indices = [
        index for index, candidate in enumerate(formats) if format_name in ("", candidate.name.lower())
    ]
    if not candidate_indices:
        raise VtshapeError(
            f"-O {format_name}.{option_name}: {format_name} is not among the output formats. "
            "Add it with -o or --format, or remove the option."
        )
    # An exporter with **options receives only the options that no other candidate declares.
    indices = [
        index for index in candidate_indices if option_name == "fps" or option_name in formats[index].options
    ] or [index for index in candidate_indices if formats[index].accepts_option(option_name)]
    if not indices:
        formats[candidate_indices[0]].check_options([option_name], f"-O {option_name}")
    return indices
