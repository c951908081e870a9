"""The argument parser of all commands."""

import argparse
from typing import Any, NoReturn


class CommandParser(argparse.ArgumentParser):
    """A parser with one-line errors, which rejects conflicting values of a single-value option.

    argparse would keep the last value and drop the others. Subparsers inherit this class.

    Args:
        **options: The keyword arguments of `argparse.ArgumentParser`.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnceAction)
        self.register("action", "store", _StoreOnceAction)

    def error(self, message: str) -> NoReturn:
        """Print a usage error and exit.

        Args:
            message: The description of the error.

        Raises:
            SystemExit: Always, with status 2.
        """
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _StoreOnceAction(argparse.Action):
    _namespace: argparse.Namespace | None = None  # the last one that this option was stored in

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        if self._namespace is namespace and (earlier_values := getattr(namespace, self.dest)) != values:
            raise argparse.ArgumentError(
                self, f"takes one value, got {earlier_values!r} and {values!r}. Give the option once"
            )
        self._namespace = namespace
        setattr(namespace, self.dest, values)
