"""Torch device selection, and the thread count of forked processes."""

import os
from functools import partial

import torch

from vtshape.errors import VtshapeError

# A forked child inherits the state of the OpenMP thread pool but not its threads, so its first parallel
# operation would block forever. With one thread, torch does not enter the pool.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def resolve_device(name: str | torch.device | None) -> torch.device:
    """Return a torch device after checking that it can run an operation.

    Args:
        name: A device such as "cpu" or "cuda". None selects the CPU, even if a GPU is available.

    Returns:
        The device, with an explicit index if its type has one.

    Raises:
        VtshapeError: If the name is invalid or the device is unavailable.
    """
    try:
        probe = torch.zeros(1, device=torch.device("cpu" if name is None else name))
        probe.item()
    # The exception type depends on the device type and on the build of torch.
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise VtshapeError(
            f"device={name!r} is not available in this PyTorch build. Use 'cpu', or 'cuda' with a GPU and a "
            "CUDA build."
        ) from error
    return probe.device
