"""Evaluation of a frame sequence in blocks, with caches of bounded size."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.errors import VtshapeError
from vtshape.geometry.parts import PlanarContours, allocate_planar_contours
from vtshape.tract_frames import TractFrames

# Large enough to amortize the overhead of a torch call, and small enough for the processor's cache.
BLOCK_FRAME_COUNT = 2000
# Up to this frame count (20 minutes at 50 frames/s, 400 MB), contours and profiles are both cached.
MAX_FULLY_CACHED_FRAME_COUNT = 60_000
# Up to this frame count (66 minutes, 500 MB), profiles are cached unless all contours were requested.
MAX_PROFILE_CACHED_FRAME_COUNT = 200_000
MAX_RESULT_BYTES = 8 * 2**30
_MAX_CACHED_RESULT_COUNT = 12
_MAX_CACHED_OUTLINE_COUNT = 128
_MAX_SEQUENTIAL_GAP = 8  # a request that skips fewer frames than this continues a sequence

# Freeing one large allocation raises glibc's adaptive mmap and trim thresholds (see mallopt(3)). Otherwise
# the temporary tensors of each block are returned to the system, and mapped again for the next block.
np.empty(30 * 2**20, np.uint8)

FrameData = tuple[PlanarContours, Tensor]  # part name -> (2, T, 50) in cm, and the side passage (T,) in cm²
FrameFunction = Callable[[TractFrames], Mapping[str, Tensor]]
NamedArrays = dict[str, NDArray[Any]]


class FrameEvaluator:
    """Computes quantities of T frames, in blocks of at most `BLOCK_FRAME_COUNT` frames.

    Concurrent calls from several threads can repeat work, but they give the same results.

    Args:
        frame_count: The frame count T.
        compute_block: Function that returns the contours and the side passage of a range of frames.
        anatomy: The mapping between the contours and the reference anatomy.
        area_law: The width-to-area coefficients.
    """

    def __init__(
        self,
        frame_count: int,
        compute_block: Callable[[slice], FrameData],
        anatomy: AnatomyMap,
        area_law: NDArray[np.float64],
    ) -> None:
        self.frame_count = frame_count
        self._compute_block = compute_block
        self._anatomy = anatomy
        self._area_law = area_law
        self._frame_data: FrameData | None = None
        self._cached_frames: dict[int, TractFrames] = {}  # by the index of the block's first frame
        self._cached_results: dict[Hashable, NamedArrays] = {}
        self._cached_outlines: tuple[int, NDArray[np.object_]] = 0, np.empty(0, object)  # from a frame index
        self._batch: tuple[FrameEvaluator, slice] | None = None

    def set_frame_data(self, frame_data: FrameData) -> None:
        """Use stored contours in place of `compute_block`. Call it before any evaluation.

        Args:
            frame_data: The contours and the side passage of all T frames.
        """
        self._frame_data = frame_data

    def join_batch(self, batch_evaluator: "FrameEvaluator", first_frame: int) -> None:
        """Read contours and keyed results from the evaluator of a batch. Call it before any evaluation.

        Args:
            batch_evaluator: An evaluator whose frames include those of this one.
            first_frame: Index in the batch of this evaluator's first frame.
        """
        self._batch = batch_evaluator, slice(first_frame, first_frame + self.frame_count)

    @torch.inference_mode()
    def get_frame_data(self) -> FrameData:
        """Compute and cache all frames. The caller must not modify the result.

        Returns:
            Part name -> contour in cm, shape (2, T, 50), and the side passage in cm², shape (T,).
        """
        if self._frame_data is None:
            self._cached_frames = {}
            if self._batch is not None:
                self._frame_data = _slice_frame_data(self._batch[0].get_frame_data(), self._batch[1])
            elif self.frame_count <= BLOCK_FRAME_COUNT:
                self._frame_data = self._compute_block(slice(0, self.frame_count))
            else:
                self._frame_data = self._concatenate_blocks()
        return self._frame_data

    @torch.inference_mode()
    def get_frames(self, block: slice) -> TractFrames:
        """Return a range of frames, without computing or caching the others.

        Args:
            block: A range of frame indices.

        Returns:
            The frames.
        """
        has_contours = self._frame_data is not None or self._batch is not None
        data = _slice_frame_data(self.get_frame_data(), block) if has_contours else self._compute_block(block)
        return TractFrames(*data, self._anatomy, self._area_law)

    def get_outline(self, index: int) -> Any:
        """Return the outline of one frame. Sequential calls compute the following frames in advance.

        Args:
            index: Frame index, from 0.

        Returns:
            A shapely geometry in cm.
        """
        start, outlines = self._cached_outlines
        if not start <= index < start + len(outlines):
            is_sequential = 0 <= index - start - len(outlines) < _MAX_SEQUENTIAL_GAP
            count = min(8 * len(outlines), _MAX_CACHED_OUTLINE_COUNT) if is_sequential else 1
            frames = self.get_frames(slice(index, index + max(count, 1)))
            start, outlines = self._cached_outlines = index, frames.compute_outlines()
        return outlines[index - start]

    @torch.inference_mode()
    def map_frames(self, function: FrameFunction, key: Hashable = None) -> NamedArrays:
        """Apply a function to each block, and concatenate its results along the frame axis.

        Args:
            function: Maps a block of B frames to named tensors of shape (B, ...).
            key: Identifies `function` and its options. With a key, the members of a batch share one
                evaluation over all their frames.

        Returns:
            New arrays of shape (T, ...), by name.

        Raises:
            VtshapeError: If the arrays would exceed `MAX_RESULT_BYTES`.
        """
        if self._batch is not None and key is not None:
            batch_evaluator, frame_range = self._batch
            shared_results = batch_evaluator.get_cached_results(function, key)
            return {name: values[frame_range].copy() for name, values in shared_results.items()}
        results: NamedArrays = {}
        for block, frames in zip(self._list_blocks(), self.iterate_frames(), strict=True):
            block_results = {name: tensor.cpu().numpy() for name, tensor in function(frames).items()}
            results = results or _allocate_results(block_results, self.frame_count)
            for name, values in block_results.items():
                results[name][block] = values
        return results

    def get_cached_results(self, function: FrameFunction, key: Hashable) -> NamedArrays:
        """Call `map_frames` once per key.

        Args:
            function: As for `map_frames`.
            key: Identifies `function` and its options.

        Returns:
            The cached arrays, which the caller must not modify.
        """
        results = self._cached_results.get(key)
        if results is None:
            if len(self._cached_results) >= _MAX_CACHED_RESULT_COUNT:
                self._cached_results = {}
            results = self._cached_results[key] = self.map_frames(function, key)
        return results

    def iterate_frames(self) -> Iterator[TractFrames]:
        """Iterate over the blocks in order.

        Yields:
            The frames of each block, with the profile that an earlier iteration cached.
        """
        is_fully_cached = self.frame_count <= MAX_FULLY_CACHED_FRAME_COUNT
        if is_fully_cached:
            self.get_frame_data()
        is_profile_cached = self._frame_data is None and self.frame_count <= MAX_PROFILE_CACHED_FRAME_COUNT
        for block in self._list_blocks():
            frames = self._cached_frames.get(block.start)
            if frames is None:
                frames = self.get_frames(block)
            elif not is_fully_cached:
                frames = frames.exchange_contours(self.get_frames(block).contours)
            yield frames
            if is_fully_cached or is_profile_cached:
                self._cached_frames[block.start] = frames if is_fully_cached else frames.exchange_contours({})

    def iterate_contours(self) -> Iterator[PlanarContours]:
        """Iterate over the contours of the blocks in order.

        Returns:
            For each block of B frames, part name -> contour in cm, shape (2, B, 50).
        """
        return (frames.contours for frames in self.iterate_frames())

    def _list_blocks(self) -> list[slice]:
        """Divide the frames into blocks of equal size, because a short last block costs more per frame."""
        block_count = -(-self.frame_count // BLOCK_FRAME_COUNT)
        edges = [index * self.frame_count // block_count for index in range(block_count + 1)]
        return [slice(start, end) for start, end in pairwise(edges)]

    def _concatenate_blocks(self) -> FrameData:
        buffers: PlanarContours = {}
        side_passages = []
        for block in self._list_blocks():
            contours, side_passage = self._compute_block(block)
            buffers = buffers or allocate_planar_contours(contours, self.frame_count, side_passage.device)
            for part, contour in contours.items():
                buffers[part][:, block] = contour
            side_passages.append(side_passage)
        return buffers, torch.cat(side_passages)


def _slice_frame_data(frame_data: FrameData, block: slice) -> FrameData:
    contours, side_passage = frame_data
    if block == slice(0, len(side_passage)):
        return frame_data
    return {part: contour[:, block] for part, contour in contours.items()}, side_passage[block]


def _allocate_results(block_results: NamedArrays, frame_count: int) -> NamedArrays:
    byte_count = frame_count * sum(values[:1].nbytes for values in block_results.values())
    if byte_count > MAX_RESULT_BYTES:
        raise VtshapeError(
            f"The result for {frame_count:,} frames would take {byte_count / 2**30:.1f} GiB (maximum "
            f"{MAX_RESULT_BYTES / 2**30:g} GiB). Request fewer sections or frequencies, or select fewer "
            "frames with Speech.at or Speech.resample."
        )
    return {
        name: np.empty((frame_count, *values.shape[1:]), values.dtype)
        for name, values in block_results.items()
    }
