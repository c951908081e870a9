"""The .npz container: fast writing, and reading with a limit on the decompressed size."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from vtshape.errors import VtshapeError

# vtshape writes uncompressed archives, and recompressing one reduces its size by a factor of about 2.
MAX_COMPRESSION_RATIO = 10
# Up to this decompressed size, which is about 13 minutes of speech, any compression ratio is accepted.
MAX_BYTES_AT_ANY_RATIO = 256 * 2**20
MAX_DECOMPRESSED_BYTES = 16 * 2**30

_CHUNK_BYTES = 2**19
_HEADER_READERS = {(1, 0): npy_format.read_array_header_1_0, (2, 0): npy_format.read_array_header_2_0}


def write_archive(path: Path, arrays: Iterable[tuple[str, Any]], *, in_memory: bool) -> None:
    """Write an uncompressed archive that `numpy.load` reads. Equal arrays give identical bytes.

    Args:
        path: The destination file.
        arrays: (key, array or scalar of numbers or strings) pairs. Each is written before the next is read.
        in_memory: Whether to assemble the archive in memory. This is faster for a small archive, because
            zipfile seeks three times per array.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer if in_memory else path, "w") as archive:
        for key, value in arrays:
            array = np.asarray(value)
            header = _encode_header(array.dtype.str, array.shape)
            info = zipfile.ZipInfo(f"{key}.npy")
            info.file_size = len(header) + array.nbytes  # zipfile selects ZIP64 from this size
            with archive.open(info, "w") as member:
                member.write(header)
                for chunk in _iterate_contiguous_chunks(np.atleast_1d(array)):
                    member.write(chunk.reshape(-1).view(np.uint8).data)
    if in_memory:
        path.write_bytes(buffer.getbuffer())


class ArchiveReader(Mapping[str, NDArray[Any]]):
    """Key -> array of an .npz file. An array is read at each access, and pickled objects are rejected.

    Args:
        file: The archive, open for binary reading.

    Raises:
        VtshapeError: If the decompressed size exceeds a limit. Nothing has been decompressed at that point.
        zipfile.BadZipFile: If `file` is not a zip archive.
    """

    def __init__(self, file: IO[bytes]) -> None:
        file_size = file.seek(0, 2)
        self._archive = zipfile.ZipFile(file)
        self._members = {info.filename.removesuffix(".npy"): info for info in self._archive.infolist()}
        size = sum(info.file_size for info in self._members.values())
        max_size = min(max(MAX_BYTES_AT_ANY_RATIO, MAX_COMPRESSION_RATIO * file_size), MAX_DECOMPRESSED_BYTES)
        if size > max_size:
            raise VtshapeError(
                f"its {file_size / 2**20:,.1f} MiB decompress to {size / 2**20:,.0f} MiB, over the limit of "
                f"{max_size / 2**20:,.0f} MiB for a file of this size. Export the result again, without "
                "compression or in shorter parts."
            )

    def __getitem__(self, key: str) -> NDArray[Any]:
        info = self._members[key]
        # zipfile bounds the output of these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{key} uses the unsupported compression method {info.compress_type}")
        with self._archive.open(info) as member:
            shape, _, dtype = _HEADER_READERS[npy_format.read_magic(member)](member)
            # An empty array or item can declare any length, which a later conversion would allocate.
            declared_size = math.prod(max(size, 1) for size in shape) * max(dtype.itemsize, 1)
            if declared_size > info.file_size:
                raise ValueError(f"{key} declares shape {shape}, but holds {info.file_size} bytes")
            member.seek(0)
            return npy_format.read_array(member, allow_pickle=False)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def _iterate_contiguous_chunks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield the rows of `array` in C order. Copies are made in chunks that fit in the processor's cache."""
    if array.flags.c_contiguous:
        yield array
        return
    row_count = max(1, _CHUNK_BYTES // max(1, array[:1].nbytes))
    for start in range(0, len(array), row_count):
        rows = array[start : start + row_count]
        if rows.shape[1:][-1:] != (2,):
            yield np.ascontiguousarray(rows)
        else:
            # Copying x and y separately is several times faster than an inner loop of length 2.
            chunk = np.empty(rows.shape, rows.dtype)
            chunk[..., 0], chunk[..., 1] = rows[..., 0], rows[..., 1]
            yield chunk


@lru_cache(maxsize=256)
def _encode_header(dtype_code: str, shape: tuple[int, ...]) -> bytes:
    header = io.BytesIO()
    npy_format.write_array_header_1_0(header, {"descr": dtype_code, "fortran_order": False, "shape": shape})
    return header.getvalue()
