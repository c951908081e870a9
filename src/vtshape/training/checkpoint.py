"""The state of a training run, and the checkpoint file from which an interrupted run resumes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tensor_files import read_tensors, write_tensors
from vtshape.model.network import Network
from vtshape.model.speaker_format import decode_state_dict, encode_state_dict
from vtshape.training.recipe import Recipe
from vtshape.training.recording import Recording

_FORMAT_VERSION = 1
_ERROR_HINT = "Delete it to restart the training, or pass another checkpoint path."
# The prefixes of the stored tensor keys. The prefix of an optimizer state is its parameter index.
_CURRENT_WEIGHTS_PREFIX, _BEST_WEIGHTS_PREFIX = "now", "best"
# Name in the fingerprint -> field of `Recipe`, in the stored order. `forgetful` and `closure_steps` are
# absent, because they apply after the last checkpoint.
_FINGERPRINT_FIELDS = {
    "network": "network",
    "embedding": "embedding",
    "hidden": "hidden",
    "components": "components",
    "dropout": "dropout",
    "weight_decay": "weight_decay",
    "rate": "rate",
    "schedule": "schedule",
    "epochs": "epochs",
    "batch": "batch",
    "least_steps": "least_steps",
    "crop": "crop",
    "margin": "margin",
    "steadied": "steadied",
    "clip": "clip",
    "side_weight": "side_weight",
}


@dataclass
class TrainingState:
    """Everything that changes during a training run.

    Attributes:
        network: The network being trained.
        optimizer: Its optimizer.
        fingerprint: The result of `compute_fingerprint`. Only a checkpoint requires it.
        epoch_losses: The loss of each completed epoch in cm: on the validation corpus, if there is one.
        best_weights: The state dict at the lowest validation loss. Empty without a validation corpus.
    """

    network: Network
    optimizer: torch.optim.Optimizer
    fingerprint: str = ""
    epoch_losses: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def save_checkpoint(self, path: StrPath) -> None:
        """Write the state. Call `resume_checkpoint` first, which rejects the files of other runs.

        Args:
            path: The checkpoint file.

        Raises:
            VtshapeError: If the file cannot be written.
        """
        groups = {
            _CURRENT_WEIGHTS_PREFIX: encode_state_dict(self.network.state_dict()),
            _BEST_WEIGHTS_PREFIX: encode_state_dict(self.best_weights),
            **self.optimizer.state_dict()["state"],
        }
        tensors = {
            f"{prefix}/{key}": tensor for prefix, group in groups.items() for key, tensor in group.items()
        }
        header = {"run": self.fingerprint, "losses": self.epoch_losses}
        write_tensors(path, "checkpoint", _FORMAT_VERSION, tensors, header, overwrite=True)

    def resume_checkpoint(self, path: StrPath) -> None:
        """Restore the state from a checkpoint. If there is none, write one, so that a bad path fails early.

        Args:
            path: The checkpoint file.

        Raises:
            VtshapeError: If the file is not a checkpoint of this run, or cannot be written.
        """
        if not Path(path).exists():
            self.save_checkpoint(path)
            return
        tensors, header = read_tensors(path, "checkpoint", _FORMAT_VERSION, _ERROR_HINT)
        if header.get("run") != self.fingerprint:
            raise VtshapeError(f"{path}: the checkpoint has another corpus, recipe or seed. {_ERROR_HINT}")
        groups: dict[str, dict[str, Tensor]] = {}
        for stored_key, tensor in tensors.items():
            prefix, key = stored_key.split("/")
            groups.setdefault(prefix, {})[key] = tensor
        self.network.load_state_dict(decode_state_dict(groups.pop(_CURRENT_WEIGHTS_PREFIX)))
        self.best_weights = decode_state_dict(groups.pop(_BEST_WEIGHTS_PREFIX, {}))
        self.epoch_losses = header["losses"]
        optimizer_state = {int(parameter_index): group for parameter_index, group in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": optimizer_state})


def compute_fingerprint(
    corpora: Sequence[Sequence[Recording]],
    recipe: Recipe,
    seed: int,
    inventory: tuple[str, ...],
    start_network: Network | None,
) -> str:
    """Hash everything that determines a training run. File paths do not affect the result.

    Args:
        corpora: The training and the validation recordings.
        recipe: The hyperparameters. Of `extra_loss`, only its presence is hashed.
        seed: The random seed.
        inventory: The speaker's tokens.
        start_network: The network of the start speaker, or None.

    Returns:
        A SHA-256 digest in hexadecimal.
    """
    start_tensors = [] if start_network is None else start_network.state_dict().values()
    start_hash = hashlib.sha256(b"".join(tensor.cpu().numpy().tobytes() for tensor in start_tensors))
    fields = ", ".join(f"{key}={getattr(recipe, name)!r}" for key, name in _FINGERPRINT_FIELDS.items())
    settings = (seed, inventory, start_hash.hexdigest())
    # The exact text is part of format version 1.
    text = f"(Recipe({fields}, extra_loss=None), {recipe.extra_loss is None}, {settings!r})"
    digest = hashlib.sha256(text.encode())
    for recordings in corpora:
        labels = [(recording.timeline.tokens, list(recording.contours)) for recording in recordings]
        digest.update(repr(labels).encode())
        for recording in recordings:
            arrays = [recording.timeline.edges, recording.times, *recording.contours.values()]
            for array in arrays if recording.side_passage is None else [*arrays, recording.side_passage]:
                digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
