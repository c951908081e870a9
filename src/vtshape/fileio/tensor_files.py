"""Versioned safetensors files, which hold tensors and a JSON header and no executable code."""

import json
from collections.abc import Mapping
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath, write_atomically


def write_tensors(
    path: StrPath,
    kind: str,
    version: int,
    tensors: Mapping[str, Tensor],
    header: Mapping[str, Any],
    *,
    overwrite: bool = False,
) -> None:
    """Write tensors and a header atomically. Equal input gives identical bytes.

    Args:
        path: The destination file.
        kind: File type, such as "speaker". The header is stored under the metadata key `vtshape-KIND`.
        version: Format version, stored in the header.
        tensors: Key -> tensor on any device.
        header: JSON-serializable fields.
        overwrite: Also replace a file that vtshape did not write.

    Raises:
        VtshapeError: If the file cannot be written or may not be replaced.
    """
    # A single metadata key, because safetensors writes multiple keys in a nondeterministic order.
    metadata = {f"vtshape-{kind}": json.dumps({"version": version, **header})}
    # safetensors rejects tensors that share storage, as the weights of a GRU do on a GPU.
    copies = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in tensors.items()}
    with write_atomically(path, overwrite=overwrite) as temporary_path:
        temporary_path.write_bytes(save(copies, metadata))


def read_tensors(
    path: StrPath, kind: str, max_version: int, hint: str
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Read a file that `write_tensors` wrote.

    Args:
        path: The file to read.
        kind: Expected file type.
        max_version: The latest supported format version. Versions from 1 to this one are accepted.
        hint: Sentence appended to the error message for an invalid file.

    Returns:
        The tensors by key, on the CPU, and the header, which includes `version`.

    Raises:
        VtshapeError: If the file is damaged, of another kind or of an unsupported version.
    """
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {})[f"vtshape-{kind}"])
            version = header["version"]
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise VtshapeError(f"{path}: not a vtshape {kind} file, or a damaged one. {hint}") from error
    if version not in range(1, max_version + 1):
        raise VtshapeError(
            f"{path}: the {kind} has format {version!r:.20}, and this vtshape reads up to format "
            f"{max_version}. Upgrade vtshape."
        )
    return tensors, header
