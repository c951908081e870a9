"""The hyperparameters of a training run, and the two presets."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from vtshape.errors import VtshapeError

if TYPE_CHECKING:
    from torch import Tensor

_WARM_UP_FRACTION = 0.1
# The paper's schedule, in epochs since the lowest validation loss.
_RATE_DECAY_EPOCH_COUNT = 10
_EARLY_STOPPING_EPOCH_COUNT = 20
_RATE_DECAY_FACTOR = 0.1

_INTEGER_FIELD_MINIMA = {
    "embedding": 1,
    "hidden": 1,
    "epochs": 1,
    "batch": 1,
    "least_steps": 1,
    "closure_steps": 0,
}
_FIELD_CHOICES = {"network": ("compact", "paper"), "schedule": ("one-cycle", "plateau")}


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of a training run. To vary one of `PRESETS`, use `dataclasses.replace`.

    Attributes:
        network: "compact" for linear heads on principal components, or "paper" for the paper's heads.
        embedding: Size of a token embedding.
        hidden: Size of the GRU state in each direction.
        components: Maximum principal component count, for every part or by part name.
        dropout: Dropout probability after each GRU layer. The embedding uses half of it.
        weight_decay: The weight decay of AdamW.
        rate: The maximum learning rate.
        schedule: "one-cycle" for a linear warm-up and a cosine decay. "plateau" divides the rate by 10 after
            10 epochs without improvement, and stops after 20.
        epochs: Maximum epoch count.
        batch: Maximum example count of a batch.
        least_steps: Minimum step count of an epoch. A small corpus is divided into smaller batches.
        crop: Maximum duration of an example in seconds. None uses whole recordings.
        margin: Duration in seconds, next to a crop boundary, that is input but is excluded from the loss.
        steadied: Fraction of the run during which each recording's mean offset is subtracted from the
            targets.
        clip: Maximum gradient norm, or None.
        side_weight: Loss in cm for an error of 1 cm² in the side passage.
        forgetful: Whether to prune the GRU units whose time constant exceeds the duration of an example.
        extra_loss: A function whose scalar result is added to the loss. Its arguments are the unscaled
            predicted contours in cm (B, T, parts, 50, 2), the side passage in cm² (B, T), and the token
            indices and token weights (B, T, K).
        closure_steps: Step count of the closure stage for each of `epochs`. That stage follows the last
            epoch, and closes the stops in the area function. 0 omits it.

    Raises:
        VtshapeError: If a count is not an integer in its range, or `network` or `schedule` is unknown.

    Example:
        >>> import dataclasses
        >>> dataclasses.replace(PRESETS["default"], hidden=96).hidden
        96
    """

    network: Literal["compact", "paper"] = "compact"
    embedding: int = 32
    hidden: int = 96
    components: int | Mapping[str, int] = 16
    dropout: float = 0.2
    weight_decay: float = 0.1
    rate: float = 5e-3
    schedule: Literal["one-cycle", "plateau"] = "one-cycle"
    epochs: int = 60
    batch: int = 16
    least_steps: int = 1
    crop: float | None = 2.0
    margin: float = 0.1
    steadied: float = 0.0
    clip: float | None = 1.0
    side_weight: float = 0.1
    forgetful: bool = False
    extra_loss: "Callable[[Tensor, Tensor, Tensor, Tensor], Tensor] | None" = None
    closure_steps: int = 0

    def __post_init__(self) -> None:
        for name, minimum in _INTEGER_FIELD_MINIMA.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value < minimum:
                raise VtshapeError(f"{name}={value!r} is invalid. Pass an integer of at least {minimum}.")
        for name, choices in _FIELD_CHOICES.items():
            if getattr(self, name) not in choices:
                raise VtshapeError(f"{name}={getattr(self, name)!r} is invalid. Pass {' or '.join(choices)}.")

    def compute_learning_rate(self, progress: float, epoch_losses: Sequence[float]) -> float:
        """Evaluate the learning rate schedule.

        Args:
            progress: The completed fraction of the run, from 0 to 1.
            epoch_losses: The validation loss of each completed epoch.

        Returns:
            The learning rate.
        """
        if self.schedule == "one-cycle":
            return self.rate * compute_one_cycle_factor(progress)
        stale_counts = _count_epochs_since_best(epoch_losses)
        decay_count = sum(1 for count in stale_counts if count and count % _RATE_DECAY_EPOCH_COUNT == 0)
        return self.rate * _RATE_DECAY_FACTOR**decay_count

    def is_finished(self, epoch_losses: Sequence[float]) -> bool:
        """Test the stopping criterion.

        Args:
            epoch_losses: The validation loss of each completed epoch.

        Returns:
            True after `epochs` epochs, or when the "plateau" schedule stops early.
        """
        return len(epoch_losses) >= self.epochs or (
            self.schedule == "plateau"
            and _EARLY_STOPPING_EPOCH_COUNT in _count_epochs_since_best(epoch_losses)
        )


PRESETS = {
    # Tuned on the validation sentences of one real-time MRI speaker.
    "default": Recipe(
        hidden=64,
        dropout=0.25,
        weight_decay=0.3,
        rate=1e-2,
        epochs=40,
        batch=32,
        least_steps=32,
        crop=1.0,
        steadied=0.88,
        forgetful=True,
        closure_steps=10,
    ),
    "paper": Recipe(
        network="paper",
        embedding=64,
        hidden=128,
        dropout=0.0,
        weight_decay=0.0,
        rate=1e-4,
        schedule="plateau",
        epochs=300,
        batch=1,
        crop=None,
        clip=None,
    ),
}


def resolve_recipe(preset: str | Recipe) -> Recipe:
    """Convert the `preset` option to a recipe.

    Args:
        preset: A key of `PRESETS`, or a recipe.

    Returns:
        The recipe.

    Raises:
        VtshapeError: If `preset` is neither.
    """
    if isinstance(preset, Recipe):
        return preset
    if not isinstance(preset, str) or preset not in PRESETS:
        raise VtshapeError(f"preset={preset!r} is unknown. Pass {', '.join(PRESETS)} or a Recipe.")
    return PRESETS[preset]


def compute_one_cycle_factor(progress: float) -> float:
    """Evaluate a linear warm-up followed by a cosine decay.

    Args:
        progress: The completed fraction of the run, from 0 to 1.

    Returns:
        The learning rate divided by its maximum.
    """
    decay_progress = max(0.0, (progress - _WARM_UP_FRACTION) / (1 - _WARM_UP_FRACTION))
    return min(progress / _WARM_UP_FRACTION, (1 + math.cos(math.pi * decay_progress)) / 2)


def _count_epochs_since_best(epoch_losses: Sequence[float]) -> list[int]:
    """Return, for each epoch, the number of epochs since the lowest loss up to that epoch."""
    counts, best_loss, count = [], math.inf, 0
    for loss in epoch_losses:
        best_loss, count = (loss, 0) if loss < best_loss else (best_loss, count + 1)
        counts.append(count)
    return counts
