"""A run over many inputs. Exporters write to temporary directories, and the main process moves the files."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from vtshape.cli.destinations import Destination, DestinationKind
from vtshape.cli.jobs import Job, Output, SpeechLoader, execute_jobs
from vtshape.cli.overwrite_protection import OverwriteGuard
from vtshape.export.concatenation import concatenate_tables
from vtshape.fileio import atomic_write


def run_batch(
    jobs: Sequence[Job], load_speeches: SpeechLoader, guard: OverwriteGuard, worker_count: int
) -> Generator[Job, None, None]:
    """Execute jobs and move their outputs to the final paths.

    Args:
        jobs: The jobs, in the order of the rows of a combined table.
        load_speeches: The function that loads their sources.
        guard: The check of each output path.
        worker_count: The number of processes, or -1 for one per core.

    Yields:
        Each job when its files are complete or it has failed. Combined tables are written after the last.

    Raises:
        VtshapeError: An output directory or a combined table cannot be written.
    """
    destinations = list(dict.fromkeys(output.destination for job in jobs for output in job.outputs))
    # Combined table -> source location -> the temporary file with the rows of that input.
    table_parts: dict[Destination, dict[str, Path]] = {
        destination: {} for destination in destinations if destination.kind is DestinationKind.TABLE
    }
    for destination in table_parts:
        with atomic_write.translate_write_errors(destination.path):
            guard.check_path(destination.path)

    def check_output(output: Output) -> None:
        if output.destination not in table_parts:
            guard.check_path(output.path)

    def commit_output(job: Job, output: Output) -> None:
        if output.destination in table_parts:
            (table_parts[output.destination][job.source_location],) = output.destination_paths
        else:
            _move_output(output, guard, f"the {output.destination.format.name} of {job.source_location}")

    with ExitStack() as stack:
        temporary_roots = {
            destination: _create_temporary_root(destination, stack) for destination in destinations
        }
        for job in jobs:
            for output in job.outputs:
                output.temporary_root = temporary_roots[output.destination]
            job.process_outputs(check_output)
        yield from (job for job in jobs if not job.outputs)

        runnable_jobs = [job for job in jobs if job.outputs]
        # Closing the generator stops the workers before their directories are deleted.
        for job in stack.enter_context(closing(_dispatch_jobs(runnable_jobs, load_speeches, worker_count))):
            job.process_outputs(partial(commit_output, job))
            yield job

        for destination, paths in table_parts.items():
            ordered_paths = [paths[job.source_location] for job in jobs if job.source_location in paths]
            if ordered_paths:
                _write_table(ordered_paths, destination.path, guard)


def _dispatch_jobs(
    jobs: Sequence[Job], load_speeches: SpeechLoader, worker_count: int
) -> Generator[Job, None, None]:
    if worker_count == 1 or len(jobs) <= 1:
        yield from execute_jobs(jobs, load_speeches)
    else:
        from vtshape.cli.workers import execute_jobs_in_workers

        yield from execute_jobs_in_workers(jobs, load_speeches, worker_count)


def _create_temporary_root(destination: Destination, stack: ExitStack) -> Path:
    is_directory = destination.kind is DestinationKind.DIRECTORY
    with atomic_write.translate_write_errors(destination.path):
        if is_directory:
            destination.path.mkdir(parents=True, exist_ok=True)
        parent = destination.path if is_directory else destination.path.parent
        return stack.enter_context(atomic_write.create_temporary_directory(parent))


def _move_output(output: Output, guard: OverwriteGuard, description: str) -> None:
    destination_paths = output.destination_paths
    for path in destination_paths.values():
        guard.check_path(path)
    atomic_write.move_files(destination_paths, overwrite=True, output_path=output.path)  # checked above
    for path in destination_paths.values():
        guard.register_output(path, description)


def _write_table(part_paths: Sequence[Path], table_path: Path, guard: OverwriteGuard) -> None:
    guard.check_path(table_path)
    with atomic_write.write_atomically(table_path, overwrite=guard.overwrite) as temporary_path:
        concatenate_tables(part_paths, temporary_path)
    guard.register_output(table_path, "the combined table")
