"""`train`: the training of a speaker on a corpus of measured contours."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import torch
from tqdm.auto import tqdm

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.model.devices import resolve_device
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.training.baseline import compute_phone_means
from vtshape.training.batches import FrameDataset
from vtshape.training.checkpoint import TrainingState, compute_fingerprint
from vtshape.training.closure import close_stops
from vtshape.training.continuation import copy_start_speaker, unscale_recordings
from vtshape.training.corpus import (
    Corpus,
    collect_tokens,
    compute_duration_minutes,
    compute_frame_rate,
    convert_labels,
    filter_recordings_by_inventory,
    load_corpus,
)
from vtshape.training.initialization import create_network
from vtshape.training.losses import compute_frame_distances, compute_training_loss
from vtshape.training.recipe import Recipe, resolve_recipe
from vtshape.training.splits import check_seed, split_held_out
from vtshape.training.unit_pruning import prune_slow_units


def train(
    corpus: Corpus,
    *,
    validation: Corpus | None = None,
    preset: str | Recipe = "default",
    seed: int = 0,
    epochs: int | None = None,
    parts: Sequence[str] | None = None,
    device: str | torch.device | None = None,
    checkpoint: StrPath | None = None,
    progress: bool = True,
    start: StrPath | Speaker | None = None,
    tokens: Sequence[str] | None = None,
    tier: str | int | None = None,
    alphabet: TableOption = None,
) -> Speaker:
    """Train a speaker on measured contours.

    Args:
        corpus: A directory of NAME.TextGrid beside NAME.npz, or a sequence of `Recording`. Units are
            seconds and cm.
        validation: A second corpus. The weights of the epoch with the lowest loss on it are kept.
        preset: "default", "paper" or a `Recipe`.
        seed: The random seed. Torch's global generator is left unchanged.
        epochs: Replaces the epoch count of the preset.
        parts: The parts to learn, in order. By default all parts, sorted by name.
        device: The torch device. By default the CPU, even if a GPU is available.
        checkpoint: A file that is written after each epoch. If it exists, the run resumes from it.
        progress: Whether to show progress bars.
        start: A speaker to train further, which defines the network, tokens, parts and scaling. It is not
            modified. The corpus is in the coordinates of its predictions.
        tokens: The speaker's tokens, in order. By default those of the corpus, sorted.
        tier: The name or number of the phone tier. By default it is detected.
        alphabet: The alphabet of French labels, as for `predict`. They are converted to SAMPA, which a
            speaker needs in order to predict from text. By default the labels are the tokens.

    Returns:
        The trained speaker, on the CPU.

    Raises:
        VtshapeError: If a corpus, the checkpoint or an option is invalid, or the loss is not finite.

    Example:
        >>> import vtshape
        >>> from vtshape.training.recording import Recording
        >>> speech = vtshape.predict(phones=[("a", 0.2), ("i", 0.2)])
        >>> recording = Recording(speech.timeline, speech.times, {"tongue": speech.contours["tongue"]})
        >>> train([recording], epochs=1, progress=False).tokens
        ('a', 'i')
    """
    recipe = resolve_recipe(preset)
    if epochs is not None:
        recipe = dataclasses.replace(recipe, epochs=epochs)
    check_seed(seed)
    target_device = resolve_device(device)
    start_speaker = None if start is None else Speaker.load(start)
    if start_speaker is not None:
        if parts is not None or tokens is not None:
            raise VtshapeError(
                f"parts and tokens must be None when start is set, got parts={parts!r}, tokens={tokens!r}. "
                "Both are read from the start speaker."
            )
        parts, tokens = start_speaker.parts, start_speaker.tokens

    recordings = load_corpus(corpus, parts=parts, tier=tier)
    parts = tuple(recordings[0].contours)
    validation_recordings = [] if validation is None else load_corpus(validation, parts=parts, tier=tier)
    recordings = convert_labels(recordings, alphabet, tokens or FRENCH_TOKENS)
    validation_recordings = convert_labels(validation_recordings, alphabet, tokens or FRENCH_TOKENS)
    if not validation_recordings and recipe.schedule == "plateau":
        recordings, validation_recordings = split_held_out(recordings, seed)
    fps = compute_frame_rate([*recordings, *validation_recordings])
    tokens = tuple(tokens or collect_tokens(recordings))
    recordings = filter_recordings_by_inventory(recordings, tokens)
    validation_recordings = filter_recordings_by_inventory(validation_recordings, tokens)

    with torch.random.fork_rng(devices=[target_device] if target_device.type == "cuda" else []):
        # `torch.manual_seed` would also reseed the generators of the GPUs that are not forked.
        torch.default_generator.manual_seed(int(seed))
        if start_speaker is None:
            speaker = Speaker(create_network(recordings, len(tokens), recipe), tokens, parts, fps)
        else:
            recordings = unscale_recordings(recordings, start_speaker)
            validation_recordings = unscale_recordings(validation_recordings, start_speaker)
            speaker = copy_start_speaker(start_speaker, recordings, fps)
        dataset = FrameDataset(recordings, speaker, target_device)
        validation_dataset = (
            FrameDataset(validation_recordings, speaker, target_device) if validation_recordings else None
        )
        network = speaker.network.to(target_device).requires_grad_()
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
        state = TrainingState(network, optimizer)
        if checkpoint is not None:
            corpora = [recordings, validation_recordings]
            start_network = None if start_speaker is None else start_speaker.network
            state.fingerprint = compute_fingerprint(corpora, recipe, seed, tokens, start_network)
            state.resume_checkpoint(checkpoint)
        _run_epochs(state, dataset, validation_dataset, recipe, seed, checkpoint, progress)

    if state.best_weights:
        network.load_state_dict(state.best_weights)
    summary = (
        f"Trained on {compute_duration_minutes(recordings):.1f} minutes in {len(recordings)} recordings."
    )
    speaker.description = f"{speaker.description} {summary}".strip()
    if recipe.closure_steps:
        timelines = [recording.crop_timeline() for recording in recordings]
        close_stops(speaker, timelines, recipe.closure_steps * recipe.epochs, seed=seed, progress=progress)
    network.zero_grad()
    network.cpu().eval()
    if recipe.forgetful:
        batch = dataset.get_batch(max(dataset.sample_epoch(recipe, np.random.default_rng(seed)), key=np.size))
        prune_slow_units(network, batch.token_ids.cpu(), batch.token_weights.cpu())
    speaker.phone_means = compute_phone_means(recordings, tokens)
    return speaker


def _run_epochs(
    state: TrainingState,
    dataset: FrameDataset,
    validation_dataset: FrameDataset | None,
    recipe: Recipe,
    seed: int,
    checkpoint: StrPath | None,
    progress: bool,
) -> None:
    with tqdm(
        total=recipe.epochs, initial=len(state.epoch_losses), unit="epoch", disable=not progress
    ) as bar:
        while not recipe.is_finished(state.epoch_losses):
            loss = _train_epoch(state, dataset, recipe, seed)
            postfix = {"training": f"{10 * loss:.3f} mm"}
            if validation_dataset is not None:
                loss = _validate_epoch(state, validation_dataset)
                postfix["validation"] = f"{10 * loss:.3f} mm"
            state.epoch_losses.append(loss)
            if checkpoint is not None:
                state.save_checkpoint(checkpoint)
            bar.set_postfix(postfix, refresh=False)
            bar.update()


def _train_epoch(state: TrainingState, dataset: FrameDataset, recipe: Recipe, seed: int) -> float:
    """Return the mean training loss in cm."""
    # Each epoch has its own seed, so a resumed run draws the same random numbers as an uninterrupted one.
    epoch_index = len(state.epoch_losses)
    rng = np.random.default_rng([seed, epoch_index])
    _seed_dropout(int(rng.integers(2**62)), state.network.mean.device)
    state.network.train()
    batches, losses = dataset.sample_epoch(recipe, rng), []
    for step_index, frame_indices in enumerate(batches):
        progress = (epoch_index + (step_index + 0.5) / len(batches)) / recipe.epochs
        state.optimizer.param_groups[0]["lr"] = recipe.compute_learning_rate(progress, state.epoch_losses)
        # The last steps use the targets as measured, which moves the output to the typical head position.
        batch = dataset.get_batch(frame_indices, subtract_offsets=progress < recipe.steadied)
        loss_mask = dataset.compute_loss_mask(frame_indices, recipe.margin)
        loss = compute_training_loss(state.network, batch, loss_mask, recipe)
        state.optimizer.zero_grad()
        loss.backward()
        if recipe.clip is not None:
            torch.nn.utils.clip_grad_norm_(state.network.parameters(), recipe.clip)
        state.optimizer.step()
        losses.append(loss.detach())
    mean_loss = float(torch.stack(losses).mean())
    if not math.isfinite(mean_loss):
        raise VtshapeError(
            f"The loss is not finite in epoch {epoch_index + 1}. Lower the recipe's rate={recipe.rate:g}."
        )
    return mean_loss


def _seed_dropout(seed: int, device: torch.device) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)


def _validate_epoch(state: TrainingState, validation_dataset: FrameDataset) -> float:
    """Return the validation loss in cm, and store the weights if it is the lowest so far."""
    network = state.network
    distances = [
        compute_frame_distances(
            network, network.run_inference(frames.token_ids, frames.token_weights)[0], frames.coefficients
        )
        for frames in validation_dataset.iterate_recordings()
    ]
    loss = float(torch.cat(distances).mean())
    if loss < min(state.epoch_losses, default=math.inf):
        state.best_weights = {key: tensor.clone() for key, tensor in network.state_dict().items()}
    return loss
