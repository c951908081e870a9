"""Predict vocal tract contours and area functions from French text or a Praat TextGrid."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vtshape.errors import VtshapeError

if TYPE_CHECKING:
    from vtshape import functional, training
    from vtshape.adaptation.speaker_fitting import adapt_speaker
    from vtshape.api import predict
    from vtshape.comparison import Comparison, compare
    from vtshape.export.npz_reader import load
    from vtshape.measurement import from_contours
    from vtshape.model.speaker import Speaker
    from vtshape.prediction import predict_batch
    from vtshape.speech import Speech
    from vtshape.text.transcription import phonemize
    from vtshape.training.evaluation.scoring import evaluate
    from vtshape.training.trainer import train

__all__ = [
    "Comparison",
    "Speaker",
    "Speech",
    "VtshapeError",
    "adapt_speaker",
    "compare",
    "evaluate",
    "from_contours",
    "functional",
    "load",
    "phonemize",
    "predict",
    "predict_batch",
    "train",
    "training",
]

# Public name -> defining module. Each is imported on first access, because importing torch takes about
# one second and `vtshape --help` does not need it.
_LAZY_IMPORT_MODULES = {
    "Comparison": "comparison",
    "Speaker": "model.speaker",
    "Speech": "speech",
    "compare": "comparison",
    "adapt_speaker": "adaptation.speaker_fitting",
    "evaluate": "training.evaluation.scoring",
    "from_contours": "measurement",
    "load": "export.npz_reader",
    "phonemize": "text.transcription",
    "predict": "api",
    "predict_batch": "prediction",
    "train": "training.trainer",
}
_LAZY_SUBMODULES = ("functional", "training")


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _LAZY_SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _LAZY_IMPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_IMPORT_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
