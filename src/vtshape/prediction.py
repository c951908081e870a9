"""Prediction of contours from French text, a TextGrid or phones, for one input or a batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.functional import get_area_law
from vtshape.inputs.reader import read_timeline
from vtshape.model.devices import resolve_device
from vtshape.model.frame_times import DEFAULT_FPS, check_fps, check_frame_count, compute_frame_times
from vtshape.model.motion import Motion
from vtshape.model.speaker import Speaker
from vtshape.model.trajectory import PredictedTrajectory
from vtshape.phonetics.timeline import Timeline
from vtshape.speech import Speech

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid

# Inputs are processed together up to these limits. A batch then caches about 35 MB.
MAX_BATCH_FRAME_COUNT = 4000
MAX_BATCH_INPUT_COUNT = 128


class _Input(NamedTuple):
    """An input that has been read and validated for one speaker.

    Attributes:
        timeline: The tokens and their times.
        times: The output frame times in seconds, shape (T,).
        fps: The output frame rate in frames per second.
        source_path: Absolute path of the input file, or None.
    """

    timeline: Timeline
    times: NDArray[np.float64]
    fps: float
    source_path: Path | None


def predict_speech(
    source: "StrPath | Textgrid | None" = None,
    *,
    speaker: StrPath | Speaker = "french",
    device: str = "cpu",
    **options: Any,
) -> Speech:
    """Predict one input, as `vtshape.predict` does without `audio`.

    Args:
        source: A TextGrid or a .txt file, or None if `options` has `text` or `phones`.
        speaker: A bundled name, a path or a `Speaker`.
        device: The torch device.
        **options: The other keyword arguments of `vtshape.predict`.

    Returns:
        The predicted speech.

    Raises:
        VtshapeError: If the input, the speaker or an option is invalid.
    """
    speaker = Speaker.load(speaker)
    return _predict_together([_read_input(source, speaker, **options)], speaker, device)[0]


def predict_batch(
    sources: "Iterable[StrPath | Textgrid]",
    *,
    tier: str | int | None = None,
    alphabet: TableOption = None,
    rate: float = 1.0,
    lexicon: TableOption = None,
    speaker: StrPath | Speaker = "french",
    fps: float = 50,
    device: str = "cpu",
) -> Iterator[Speech]:
    """Predict many files. For short files this is several times faster than calling `predict` on each.

    The network and the geometry run on about 4000 frames at once, so memory does not grow with the file
    count. The first request for a quantity, such as `formants()`, computes it for all the files of that
    batch. The results equal those of `predict`, apart from floating-point rounding.

    Args:
        sources: TextGrids (paths or praatio objects) or .txt files, as any iterable.
        tier: As for `predict`.
        alphabet: As for `predict`.
        rate: As for `predict`.
        lexicon: As for `predict`.
        speaker: A bundled name, a path or a `Speaker`.
        fps: Output frame rate in frames per second.
        device: The torch device.

    Returns:
        An iterator with one `Speech` for each source, in input order.

    Raises:
        VtshapeError: At once, if `sources`, `speaker`, `fps` or `device` is invalid. During iteration, if a
            file is invalid, after the results of all earlier files.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     paths = [Path(directory, name) for name in ("first.txt", "second.txt")]
        ...     _ = paths[0].write_text("oui"), paths[1].write_text("non")
        ...     for speech in predict_batch(paths):
        ...         print(speech.source_path.name, *speech.timeline.tokens)
        first.txt # w i #
        second.txt # n o~ #
    """
    if isinstance(sources, str | bytes | PathLike | Mapping) or not isinstance(sources, Iterable):
        raise VtshapeError(
            f"sources={sources!r:.80} is not a list of inputs. Pass paths, such as "
            "sorted(Path('corpus').glob('*.TextGrid')), or use predict for a single input."
        )
    loaded_speaker = Speaker.load(speaker)
    check_fps(fps)
    target_device = resolve_device(device)
    options = {"tier": tier, "alphabet": alphabet, "rate": rate, "lexicon": lexicon}
    inputs = (_read_input(source, loaded_speaker, fps=fps, **options) for source in sources)
    batches = _split_into_batches(inputs, loaded_speaker.fps)
    return (speech for batch in batches for speech in _predict_together(batch, loaded_speaker, target_device))


def _read_input(
    source: "StrPath | Textgrid | None", speaker: Speaker, *, fps: float = DEFAULT_FPS, **options: Any
) -> _Input:
    """Read one input. Every error that is specific to an input is raised here, before the network runs."""
    check_fps(fps)
    timeline = read_timeline(source, inventory=speaker.tokens, **options)
    source_path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    try:
        check_frame_count(timeline.end - timeline.start, speaker.fps)
        times = compute_frame_times(timeline.start, timeline.end, fps)
    except VtshapeError as error:
        raise VtshapeError(f"{source}: {error}" if source_path else str(error)) from None
    return _Input(timeline, times, float(fps), source_path)


def _split_into_batches(inputs: Iterator[_Input], network_fps: float) -> Iterator[list[_Input]]:
    batch: list[_Input] = []
    batch_frame_count = 0.0
    try:
        for item in inputs:
            frame_count = max(len(item.times), (item.timeline.end - item.timeline.start) * network_fps)
            is_full = batch_frame_count + frame_count > MAX_BATCH_FRAME_COUNT
            if batch and (is_full or len(batch) == MAX_BATCH_INPUT_COUNT):
                yield batch
                batch, batch_frame_count = [], 0.0
            batch.append(item)
            batch_frame_count += frame_count
    except Exception:
        if batch:  # the inputs before an invalid one are still predicted
            yield batch
        raise
    if batch:
        yield batch


def _predict_together(inputs: Sequence[_Input], speaker: Speaker, device: str | torch.device) -> list[Speech]:
    motions = speaker.predict_motions([item.timeline for item in inputs], device=device)
    anatomy, speaker_hash = speaker.anatomy, speaker.weights_hash
    results = [
        Speech(
            item.times,
            item.timeline,
            PredictedTrajectory(motion, speaker.soft_contact),
            anatomy,
            get_area_law(speaker),
            single_frame_fps=item.fps,
            pitch=speaker.mean_f0,
            inventory=speaker.tokens,
            speaker_name=speaker.name,
            speaker_hash=speaker_hash,
            source_path=item.source_path,
        )
        for item, motion in zip(inputs, motions, strict=True)
    ]
    if len(results) > 1:
        _attach_batch_evaluator(results, motions, speaker.soft_contact)
    return results


def _attach_batch_evaluator(results: Sequence[Speech], motions: Sequence[Motion], soft_contact: bool) -> None:
    """Attach the results to the evaluator of one speech that consists of all their frames, one per second."""
    outputs = [motion.interpolate_coefficients(r.times) for r, motion in zip(results, motions, strict=True)]
    coefficients, side_passage = (torch.cat(tensors) for tensors in zip(*outputs, strict=True))
    motion = replace(motions[0], start=0.0, fps=1.0, coefficients=coefficients, side_passage=side_passage)
    times = np.arange(0.5, len(coefficients), dtype=np.float64)
    trajectory = PredictedTrajectory(motion, soft_contact)
    batch_evaluator = replace(results[0], times=times, trajectory=trajectory).evaluator
    first_frame = 0
    for result in results:
        result.evaluator.join_batch(batch_evaluator, first_frame)
        first_frame += len(result.times)
