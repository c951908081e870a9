"""Exporter lookup through the entry point group `vtshape.exporters`.

An exporter is a function with the signature `write(speech, path, *, option=default, ...)`.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import Distribution, EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath

if TYPE_CHECKING:
    pass

ENTRY_POINT_GROUP = "vtshape.exporters"
# Plugin package -> the formats that it provides.
PLUGINS = {"vtshape-vtl": ("wav", "tubes"), "vtshape-mesh": ("stl", "ply", "obj", "vtp", "pvd", "vtl3d")}
# These formats use a generic file type, whose suffix follows the format name: "out.ema.csv".
_GENERIC_SUFFIXES = {"elie": ".json", "ema": ".csv", "tubes": ".txt", "vtl3d": ".csv"}


@dataclass(frozen=True)
class Format:
    """A loaded exporter.

    Attributes:
        name: The entry point name.
        package: The distribution that provides the exporter.
        write: The exporter function.
    """

    name: str
    package: str
    write: Callable[..., None]

    @property
    def suffix(self) -> str:
        """The file suffix, such as ".csv" or ".ema.csv"."""
        return f".{self.name}{_GENERIC_SUFFIXES.get(self.name, '')}"

    @property
    def summary(self) -> str:
        """The first line of the exporter's docstring."""
        return (inspect.getdoc(self.write) or "").partition("\n")[0]

    @property
    def options(self) -> dict[str, inspect.Parameter]:
        """The exporter's named parameters after `speech` and `path`."""
        named_kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return {option.name: option for option in self._parameters[2:] if option.kind in named_kinds}

    def accepts_option(self, option: str) -> bool:
        """Return whether the format accepts an option.

        Args:
            option: The option name.

        Returns:
            True for a named parameter, for `fps`, and for any name if the exporter has `**options`.
        """
        has_var_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in self._parameters)
        return option == "fps" or option in self.options or has_var_keyword

    def check_options(self, names: Iterable[str], source_location: object) -> None:
        """Check that the format accepts every option.

        Args:
            names: The option names.
            source_location: The prefix of the error message.

        Raises:
            VtshapeError: If an option is unknown.
        """
        for name in names:
            if not self.accepts_option(name):
                valid_names = ", ".join(dict.fromkeys([*self.options, "fps"]))
                raise VtshapeError(
                    f"{source_location}: {self.name} has no option {name!r}. Its options are: {valid_names}."
                )

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.write).parameters.values())


def infer_format_name(path: StrPath) -> str:
    """Return the format name that the suffix of a path denotes.

    Args:
        path: A file path.

    Returns:
        The name, which need not be that of an installed format. Empty if `path` has no suffix.

    >>> infer_format_name("a.ema.csv"), infer_format_name("a.TextGrid")
    ('ema', 'TextGrid')
    """
    file_name = Path(path).name.lower()
    names = (name for name, suffix in _GENERIC_SUFFIXES.items() if file_name.endswith(f".{name}{suffix}"))
    return next(names, Path(path).suffix.lstrip("."))


def list_format_names() -> list[str]:
    """List the installed formats without importing their exporters.

    Returns:
        The format names, in alphabetical order.
    """
    return [candidates[0].name for _, candidates in sorted(read_entry_points().items())]


def is_known_format(name: str) -> bool:
    """Return whether a format is installed or is provided by one of the project's plugins.

    Args:
        name: The format name, in any case.

    Returns:
        True if `name` is in `list_format_names()` or in `PLUGINS`.
    """
    return name.lower() in read_entry_points() or any(name.lower() in names for names in PLUGINS.values())


def load_format(name: str, source_location: object) -> Format:
    """Import the exporter of one format.

    Args:
        name: The format name, in any case.
        source_location: The prefix of error messages.

    Returns:
        The format.

    Raises:
        VtshapeError: If the format is not installed, is provided by two plugins, or cannot be imported.
    """
    key = name.lstrip(".").lower()
    if key not in read_entry_points():
        for plugin, plugin_format_names in PLUGINS.items():
            if key in plugin_format_names:
                raise VtshapeError(
                    f"{source_location}: the {key} format requires a plugin. {format_install_hint(plugin)}."
                )
        cause = f"unknown format {name!r}" if key else "the path has no suffix to infer the format from"
        raise VtshapeError(f"{source_location}: {cause}. Use one of {', '.join(list_format_names())}.")

    candidates = read_entry_points()[key]
    candidates = [entry for entry in candidates if _get_package_name(entry) == "vtshape"] or candidates
    package_names = " and ".join(sorted({_get_package_name(entry) for entry in candidates}))
    if len({entry.value for entry in candidates}) > 1:
        raise VtshapeError(f"{source_location}: {package_names} both provide {key}. Uninstall one of them.")
    try:
        exporter = candidates[0].load()
        inspect.signature(exporter).bind_partial("speech", "path")
    except (Exception, SystemExit) as error:
        raise VtshapeError(
            f"{source_location}: the {key} exporter cannot be loaded ({describe_exception(error)}). "
            f"Reinstall {package_names}."
        ) from error
    return Format(candidates[0].name, package_names, exporter)


def format_install_hint(plugin: str) -> str:
    """Return the installation instructions for one of the project's plugins.

    Args:
        plugin: The package name, such as "vtshape-mesh".

    Returns:
        One sentence, without a final period.
    """
    return (
        f"Run `pip install ./plugins/{plugin}` in a clone of vtshape, "
        f'or `pip install "git+URL#subdirectory=plugins/{plugin}"` with its git URL'
    )


def describe_exception(error: BaseException) -> str:
    """Summarize an exception for inclusion in an error message.

    Args:
        error: Any exception.

    Returns:
        Its type and message, on one line.
    """
    return " ".join(f"{type(error).__name__}: {error}".split())


@cache
def read_entry_points() -> dict[str, list[EntryPoint]]:
    """Read the exporter entry points once: scanning all packages takes longer than a small export.

    Returns:
        Lower-case format name -> the entry points with that name.
    """
    entry_points_by_name: dict[str, list[EntryPoint]] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        entry_points_by_name.setdefault(entry_point.name.lower(), []).append(entry_point)
    return entry_points_by_name


@cache  # `Distribution.name` parses the whole package metadata on every access.
def _get_distribution_name(distribution: Distribution) -> str:
    return distribution.name


def _get_package_name(entry_point: EntryPoint) -> str:
    return _get_distribution_name(entry_point.dist) if entry_point.dist else entry_point.module
