"""`Speaker`: a network with its tokens, parts and anatomy, and its file format."""

import copy
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.scaling import Scaling
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tensor_files import read_tensors, write_tensors
from vtshape.geometry.parts import POINT_COUNT, to_interleaved, to_shapes
from vtshape.model import published
from vtshape.model.devices import resolve_device
from vtshape.model.frame_times import MAX_FPS, check_frame_count
from vtshape.model.motion import Motion
from vtshape.model.network import Network
from vtshape.model.speaker_format import decode_network, encode_architecture, encode_state_dict
from vtshape.phonetics.timeline import Timeline
from vtshape.prosody.intonation import MEAN_F0_RANGE_HZ
from vtshape.validation import validate_number_in_range

BUNDLED_SPEAKER_DIRECTORY = Path(__file__).parent / "speakers"
# Version 2 adds `scaling` and `mean_f0`. A speaker that has neither is written as version 1.
_MAX_FORMAT_VERSION = 2
_ERROR_HINT = "Pass a file that `vtshape train`, `vtshape adapt` or Speaker.save wrote."


@dataclass(eq=False)
class Speaker:
    """One person's articulation and anatomy. It predicts in the coordinates of its training corpus.

    Attributes:
        network: The network from tokens to shape coefficients.
        tokens: The token inventory, in the order of the network's indices.
        parts: The parts that the network predicts, in the order of its output.
        fps: The frame rate of the network, in frames per second.
        area_law: Rows of (axial position in cm, alpha, beta) that convert width to area, or None for the
            default coefficients.
        soft_contact: Whether collisions are resolved, which flattens tissue against the opposite wall.
        description: Free text on the origin of the speaker.
        phone_means: Mean contours of each token in the training corpus in cm, shape (tokens, parts, 50, 2).
            `evaluate` uses them as its baseline. Prediction does not read them.
        scaling: The factors that `scale_anatomy` applied to the network's contours, or None.
        mean_f0: Mean F0 in Hz, or None for the default of `Speech.glottis`.
        name: The bundled name or the stem of the file that the speaker was loaded from, otherwise "custom".
    """

    network: Network = field(repr=False)
    tokens: tuple[str, ...]
    parts: tuple[str, ...]
    fps: float
    area_law: NDArray[np.float64] | None = field(default=None, repr=False)
    soft_contact: bool = False
    description: str = ""
    phone_means: NDArray[np.float32] | None = field(default=None, repr=False)
    scaling: Scaling | None = None
    mean_f0: float | None = None
    name: str = field(default="custom", init=False, repr=False)
    # (state of the weights and settings, digest) at the last access of `weights_hash`.
    _cached_hash: tuple[object, str] = field(default=(None, ""), init=False, repr=False)

    @property
    def anatomy(self) -> AnatomyMap:
        """The mapping between this speaker's contours and the reference anatomy."""
        return _fit_anatomy(self.parts, self.network.mean.detach().cpu().numpy().tobytes(), self.scaling)

    @property
    def mean_shape(self) -> dict[str, NDArray[np.float32]]:
        """Part name -> mean contour in cm, shape (50, 2), with the scaling applied."""
        contours = to_shapes(self.parts, self.network.mean.detach().cpu()[None])
        if self.scaling is not None:
            contours = self.anatomy.scale_contours(contours)
        return {part: to_interleaved(contour)[0].numpy().copy() for part, contour in contours.items()}

    @property
    def weights_hash(self) -> str:
        """The SHA-256 digest, in hexadecimal, of the weights, the anatomy and the other predictive settings.

        The name and the description do not affect it, and it is the same after saving and loading.
        """
        settings = json.dumps(self._encode_settings(), sort_keys=True)
        tensors = self.network.state_dict()
        # Torch increments the version counter of a tensor at each in-place operation.
        state = settings, [(t.data_ptr(), t.is_inference() or t._version) for t in tensors.values()]
        if state != self._cached_hash[0]:
            digest = hashlib.sha256(settings.encode())
            for key, tensor in sorted(encode_state_dict(tensors).items()):
                digest.update(key.encode())
                digest.update(np.ascontiguousarray(tensor.cpu().numpy(), "<f4").data)
            self._cached_hash = state, digest.hexdigest()
        return self._cached_hash[1]

    def scale_anatomy(
        self, *, oral_scale: float = 1.0, pharynx_scale: float = 1.0, mean_f0: float | None = None
    ) -> "Speaker":
        """Create a speaker with the same articulation and a vocal tract of another size.

        The grid, the cross-sectional areas and the nasal cavity are scaled with the contours. The factors
        multiply those of any earlier call.

        Args:
            oral_scale: Linear scale factor of the lips, the oral cavity and the nasal cavity.
            pharynx_scale: Linear scale factor of the pharynx and the larynx.
            mean_f0: Mean F0 in Hz, from 60 to 400. None keeps that of this speaker.

        Returns:
            A new speaker named "custom". This speaker is not modified.

        Raises:
            VtshapeError: If a value is out of range, or if the speaker's parts do not form a vocal tract.

        Example:
            >>> speaker = Speaker.load("french").scale_anatomy(oral_scale=1.1, pharynx_scale=1.2, mean_f0=120)
            >>> speaker.mean_f0
            120.0
        """
        scaling = Scaling(oral_scale, pharynx_scale).combine(self.scaling or Scaling())
        self.anatomy.with_scaling(scaling)  # raises if the parts do not form a vocal tract
        return replace(
            self,
            network=copy.deepcopy(self.network),
            scaling=None if scaling == Scaling() else scaling,
            mean_f0=self.mean_f0 if mean_f0 is None else _validate_mean_f0(mean_f0),
        )

    def predict_motion(self, timeline: Timeline, *, device: str | torch.device = "cpu") -> Motion:
        """Run the network on one timeline. The result is not scaled, and collisions are not resolved.

        Args:
            timeline: The tokens and their times.
            device: The torch device of the computation and of the result.

        Returns:
            The network output.

        Raises:
            VtshapeError: As `predict_motions` does.
        """
        return self.predict_motions([timeline], device=device)[0]

    def predict_motions(
        self, timelines: Sequence[Timeline], *, device: str | torch.device = "cpu"
    ) -> list[Motion]:
        """Run the network on several timelines as one batch. Thread-safe.

        Args:
            timelines: One or more timelines of any length.
            device: The torch device of the computation and of the result.

        Returns:
            The network output for each timeline.

        Raises:
            VtshapeError: If the device is unavailable, a token is not in `tokens`, or a timeline has too
                many frames.
        """
        target_device = resolve_device(device)
        network = self.network
        if network.mean.device != target_device:
            # `Module.to` works in place, and other threads may be using this speaker.
            network = copy.deepcopy(network).to(target_device)
        for timeline in timelines:
            check_frame_count(timeline.end - timeline.start, self.fps)
        inputs = [network.encode_timeline(timeline, self.tokens, self.fps) for timeline in timelines]
        lengths = [len(token_ids) for token_ids, _ in inputs]
        token_ids, token_weights = (torch.cat(part).to(target_device) for part in zip(*inputs, strict=True))
        outputs = [
            output.split(lengths) for output in network.run_inference(token_ids, token_weights, lengths)
        ]
        if len(timelines) > 1:  # a view would keep, and pickle, the storage of the whole batch
            outputs = [tuple(view.clone() for view in views) for views in outputs]
        return [
            Motion(timeline.start, self.fps, self.parts, coefficients, network.mean, network.basis, passage)
            for timeline, coefficients, passage in zip(timelines, *outputs, strict=True)
        ]

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the speaker to a file that `Speaker.load` and `speaker=` accept.

        Args:
            path: The destination, with the suffix .safetensors.
            overwrite: Also replace a file that vtshape did not write.

        Raises:
            VtshapeError: If the suffix is wrong, or the file cannot be written or may not be replaced.
        """
        check_speaker_path(path)
        header = self._encode_settings() | {"description": self.description}
        tensors = encode_state_dict(self.network.state_dict())
        if self.phone_means is not None:
            tensors["phone_means"] = torch.from_numpy(self.phone_means)
        version = 1 if self.scaling is None and self.mean_f0 is None else _MAX_FORMAT_VERSION
        write_tensors(path, "speaker", version, tensors, header, overwrite=overwrite)

    @staticmethod
    def load(source: "StrPath | Speaker") -> "Speaker":
        """Load a speaker. No code in the file is run.

        A bundled speaker is loaded once and then shared, so copy it before modifying it.

        Args:
            source: The name of a bundled speaker, the path of a .safetensors speaker, the path of the
                paper's published weights (.pt), or a `Speaker`, which is returned unchanged.

        Returns:
            The speaker.

        Raises:
            VtshapeError: If there is no such speaker, or its file is invalid.

        Example:
            >>> Speaker.load("french").name
            'french'
        """
        if isinstance(source, Speaker):
            return source
        if not isinstance(source, str | PathLike):
            raise VtshapeError(f"speaker={source!r:.80} is invalid. Pass a name, a path or a Speaker.")
        if isinstance(source, str) and source in list_bundled_speakers():
            return _load_bundled_speaker(source)
        if not Path(source).is_file():
            raise VtshapeError(
                f"{Path(source)}: no such speaker. Pass the path of a .safetensors or .pt file, "
                f"or the name of a bundled speaker ({', '.join(list_bundled_speakers())})."
            )
        return _read_speaker(Path(source))

    def _encode_settings(self) -> dict[str, Any]:
        """Return the header fields that affect predictions."""
        settings = encode_architecture(self.network) | {
            "tokens": self.tokens,
            "parts": self.parts,
            "fps": float(self.fps),
            "area_law": None if self.area_law is None else np.asarray(self.area_law, np.float64).tolist(),
            "soft_contact": bool(self.soft_contact),
        }
        if self.scaling is not None:
            oral_scale, pharynx_scale = float(self.scaling.oral_scale), float(self.scaling.pharynx_scale)
            settings["scaling"] = {"oral": oral_scale, "pharynx": pharynx_scale}
        if self.mean_f0 is not None:
            settings["mean_f0"] = float(self.mean_f0)
        return settings


@cache
def list_bundled_speakers() -> tuple[str, ...]:
    """List the speakers that are installed with vtshape.

    Returns:
        Their names, in alphabetical order.
    """
    return tuple(sorted(path.stem for path in BUNDLED_SPEAKER_DIRECTORY.glob("*.safetensors")))


def check_speaker_path(path: StrPath) -> None:
    """Check that a speaker saved at a path could be loaded from it.

    Args:
        path: The destination file.

    Raises:
        VtshapeError: If the suffix is not .safetensors.
    """
    if Path(path).suffix.lower() != ".safetensors":
        raise VtshapeError(f"{path}: a speaker is a safetensors file. End the name with .safetensors.")


def _validate_mean_f0(mean_f0: object) -> float:
    return validate_number_in_range("mean_f0", mean_f0, *MEAN_F0_RANGE_HZ, "Hz")


@lru_cache(maxsize=16)
def _fit_anatomy(parts: tuple[str, ...], mean_bytes: bytes, scaling: Scaling | None) -> AnatomyMap:
    """Fit an anatomy. The cache key is the content of the mean shape, because training modifies it."""
    mean = np.frombuffer(mean_bytes, np.float32).reshape(len(parts), POINT_COUNT, 2)
    return AnatomyMap.fit(dict(zip(parts, mean, strict=True)), scaling)


@cache
def _load_bundled_speaker(name: str) -> Speaker:
    return _read_speaker(BUNDLED_SPEAKER_DIRECTORY / f"{name}.safetensors")


def _read_speaker(path: Path) -> Speaker:
    if path.suffix.lower() == ".pt":
        network = published.read_published_network(path)
        description = f"The French weights of Ribeiro et al., read from {path.name}."
        speaker = Speaker(network, published.TOKENS, published.PARTS, published.FPS, description=description)
    else:
        tensors, header = read_tensors(path, "speaker", _MAX_FORMAT_VERSION, _ERROR_HINT)
        try:
            speaker = _decode_speaker(tensors, header)
        except (KeyError, TypeError, ValueError, OverflowError, RuntimeError, VtshapeError) as error:
            cause = " ".join(str(error).split())
            raise VtshapeError(
                f"{path}: the weights and the header do not match ({cause:.200}). {_ERROR_HINT}"
            ) from error
    if not all(tensor.isfinite().all() for tensor in speaker.network.state_dict().values()):
        raise VtshapeError(f"{path}: some weights are not finite. Train or download the speaker again.")
    speaker.name = path.stem
    return speaker


def _decode_speaker(tensors: dict[str, torch.Tensor], header: dict[str, Any]) -> Speaker:
    if not 0 < header["fps"] <= MAX_FPS:
        raise ValueError(f"fps={header['fps']} is not above 0 and at most {MAX_FPS}")
    phone_means = tensors.pop("phone_means", None)
    area_law, scaling, mean_f0 = header["area_law"], header.get("scaling"), header.get("mean_f0")
    return Speaker(
        decode_network(header, tensors),
        tuple(header["tokens"]),
        tuple(header["parts"]),
        float(header["fps"]),
        area_law=None if area_law is None else np.array(area_law, np.float64),
        soft_contact=bool(header["soft_contact"]),
        description=str(header["description"]),
        phone_means=None if phone_means is None else phone_means.numpy(),
        scaling=None if scaling is None else Scaling(scaling["oral"], scaling["pharynx"]),
        mean_f0=None if mean_f0 is None else _validate_mean_f0(mean_f0),
    )
