"""The part that `predict` and `convert` share: output arguments, the run and its report."""

import argparse
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from vtshape.cli.batch import run_batch
from vtshape.cli.destinations import DEFAULT_FORMAT_NAME, Destination, DestinationKind, resolve_destinations
from vtshape.cli.exporter_options import assign_exporter_options
from vtshape.cli.input_discovery import discover_inputs
from vtshape.cli.jobs import Job, Output, SpeechLoader
from vtshape.cli.messages import print_message
from vtshape.cli.overwrite_protection import OverwriteGuard
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import translate_write_errors, write_atomically


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `ExportCommand` reads, apart from the exporters' options.

    Args:
        parser: The parser of a command.
    """
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        metavar="OUT",
        help="a file or a directory; one .csv file combines all inputs; may be repeated",
    )
    parser.add_argument(
        "-f",
        "--format",
        action="extend",
        type=lambda names: [name.strip() for name in names.split(",") if name.strip()],
        metavar="NAME[,NAME]",
        help=f"see `vtshape formats` (default: OUT's suffix, or {DEFAULT_FORMAT_NAME} for a directory)",
    )
    parser.add_argument(
        "-j", "--jobs", type=int, default=1, metavar="N", help="processes; -1 is one per core (default: 1)"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that vtshape did not write"
    )
    parser.add_argument("--log", metavar="FILE", help="also write warnings and failures to this file")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and failures")


class ExportCommand:
    """The validated output arguments of one run.

    Args:
        args: The parsed command line, with `inputs` and the output and exporter arguments.
        inline_input_count: The number of inputs that are not files.

    Raises:
        VtshapeError: An output argument or an exporter option is invalid.
    """

    def __init__(self, args: argparse.Namespace, inline_input_count: int = 0) -> None:
        if args.jobs < 1 and args.jobs != -1:
            raise VtshapeError(f"--jobs must be 1 or more, or -1 for one process per core, got {args.jobs}.")
        input_count = len(args.inputs) + inline_input_count
        has_multiple_inputs = input_count > 1 or any(map(os.path.isdir, args.inputs))
        self._args = args
        self._destinations = resolve_destinations(
            args.output, args.format or [], has_multiple_inputs=has_multiple_inputs
        )
        self._exporter_options = assign_exporter_options(
            args.options or [], [destination.format for destination in self._destinations]
        )

    def find_input_files(self, format_names: Sequence[str]) -> dict[Path, Path]:
        """Expand the input arguments.

        Args:
            format_names: The input formats in order of preference.

        Returns:
            Input path -> output name, which is relative and has no suffix.

        Raises:
            VtshapeError: A directory is unreadable or contains no input.
        """
        output_directories = [
            path for path, _, kind in self._destinations if kind is DestinationKind.DIRECTORY
        ]
        return discover_inputs(self._args.inputs, format_names, output_directories)

    def export_sources(
        self, output_names: Mapping[Any, Path], load_speeches: SpeechLoader, other_inputs: Iterable[Any] = ()
    ) -> int:
        """Load and export every source, and report warnings and failures.

        Args:
            output_names: Source -> output name. A source is a path, or any object whose `str` identifies it.
            load_speeches: The function that loads the sources.
            other_inputs: Values that may be paths of further inputs, such as a lexicon. Like the sources
                and a PitchTier among the exporters' options, these files are never replaced.

        Returns:
            The exit status: 1 if any output failed, otherwise 0.

        Raises:
            VtshapeError: An output directory, a combined table or the log cannot be written.
        """
        option_values = [value for options in self._exporter_options for value in options.values()]
        input_paths = [
            Path(value)
            for value in (*output_names, *other_inputs, *option_values)
            if isinstance(value, str | Path)
        ]
        guard = OverwriteGuard(input_paths, overwrite=self._args.overwrite)
        jobs = [Job(str(source), source, self._plan_outputs(name)) for source, name in output_names.items()]
        if self._args.log:
            log_path = Path(self._args.log)
            with translate_write_errors(log_path):
                guard.check_path(log_path)
            self._write_log([])
            guard.register_output(log_path, "the log")
        with closing(run_batch(jobs, load_speeches, guard, self._args.jobs)) as completed_jobs:
            return self._report_jobs(completed_jobs, len(jobs))

    def _plan_outputs(self, output_name: Path) -> list[Output]:
        def plan_output(destination: Destination, options: dict[str, Any]) -> Output:
            if destination.kind is DestinationKind.TABLE:
                options = {"file_label": output_name.as_posix(), **options}
            return Output(destination.get_output_path(output_name), destination, options)

        return list(map(plan_output, self._destinations, self._exporter_options))

    def _report_jobs(self, completed_jobs: Iterable[Job], job_count: int) -> int:
        from tqdm import tqdm

        warning_lines, failed_jobs = [], []
        for job in tqdm(
            completed_jobs, total=job_count, unit="file", disable=self._args.quiet or job_count == 1
        ):
            for warning in job.warnings:
                warning_lines.append(f"warning: {warning}")
                tqdm.write(f"vtshape: {warning_lines[-1]}", file=sys.stderr)
            if job.failures:
                failed_jobs.append(job)
        failed_jobs.sort(key=lambda job: job.source_location)
        failure_lines = [line for job in failed_jobs for line in job.failures]
        if failed_jobs and job_count > 1:
            print_message(f"{len(failed_jobs)} of {job_count} inputs failed:")
        for line in failure_lines:
            print_message(line)
        if self._args.log:
            self._write_log(warning_lines + failure_lines)
        return 1 if failed_jobs else 0

    def _write_log(self, lines: Sequence[str]) -> None:
        with write_atomically(self._args.log, overwrite=self._args.overwrite) as temporary_path:
            temporary_path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "backslashreplace")
