"""Conversion of animation frames to YUV 4:2:0, the pixel format of H.264.

Only a few per cent of the pixels change between frames. Converting only those is several times faster
than sending RGBA frames to ffmpeg.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from vtshape.visualization.scene import FrameSize, Pixels

# ITU-R BT.709 with limited range. The inputs are R, G, B and A, from 0 to 255.
_LUMA_WEIGHTS = np.array([0.2126, 0.7152, 0.0722, 0])
_COLOR_DIFFERENCES = np.stack([np.eye(4)[2] - _LUMA_WEIGHTS, np.eye(4)[0] - _LUMA_WEIGHTS], axis=1)
# Maps the 16 bytes of a block of 2 by 2 pixels to its four Y values, its U and its V.
_BLOCK_MATRIX = np.hstack(
    [
        np.kron(np.eye(4), _LUMA_WEIGHTS[:, None]) * 219 / 255,
        np.tile(_COLOR_DIFFERENCES / (1.8556, 1.5748), (4, 1)) / 4 * 224 / 255,
    ]
).astype(np.float32)
_BLOCK_OFFSETS = np.array([16, 16, 16, 16, 128, 128], np.float32) + 0.5  # 0.5 makes the cast round
_WHITE_YUV = np.array([235, 128, 128], np.uint8)


def convert_frames_to_yuv(frames: Iterable[Pixels], frame_size: FrameSize) -> Iterator[NDArray[np.uint8]]:
    """Convert opaque frames to ffmpeg's `yuv420p` with BT.709 coefficients.

    Args:
        frames: RGBA pixels, each of shape (height, width, 4).
        frame_size: Width and height in pixels. Both are even.

    Yields:
        The Y, U and V planes, shape (1.5 * height * width,), in one buffer that the next frame overwrites.
    """
    width, height = frame_size
    pairs_per_row, pixel_count = width // 2, width * height
    planes = np.repeat(_WHITE_YUV, (pixel_count, pixel_count // 4, pixel_count // 4))
    luma_pairs = planes[:pixel_count].view(np.uint16)
    u_plane, v_plane = planes[pixel_count:].reshape(2, -1)
    # An element holds two adjacent pixels. Both buffers start as a white frame.
    previous_pairs = np.full(4 * pixel_count, 255, np.uint8).view(np.uint64)
    for frame in frames:
        pairs = frame.reshape(-1).view(np.uint64)
        is_changed = (pairs != previous_pairs).reshape(-1, 2, pairs_per_row)
        block_indices = np.flatnonzero(is_changed[:, 0] | is_changed[:, 1])
        top_indices = block_indices + block_indices // pairs_per_row * pairs_per_row
        pair_indices = np.stack([top_indices, top_indices + pairs_per_row], axis=1)
        previous_pairs[pair_indices] = blocks = pairs[pair_indices]
        yuv = (blocks.view(np.uint8).astype(np.float32) @ _BLOCK_MATRIX + _BLOCK_OFFSETS).astype(np.uint8)
        luma_pairs[top_indices], luma_pairs[top_indices + pairs_per_row], _ = yuv.view(np.uint16).T
        u_plane[block_indices], v_plane[block_indices] = yuv[:, 4], yuv[:, 5]
        yield planes
