"""Access to the bundled espeak-ng library through phonemizer."""

import threading
from functools import cache
from typing import Any

_ESPEAK_LOCK = threading.Lock()  # espeak keeps its state in global variables


def transcribe_with_espeak(text: str) -> list[str]:
    """Transcribe a few words with espeak's French voice.

    Args:
        text: The words.

    Returns:
        IPA phones without stress marks. The item "(en)" marks a switch to the English voice.
    """
    with _ESPEAK_LOCK:
        transcription = _load_backend().text_to_phonemes(text)
    return [phone for item in transcription.replace("_", " ").split() if (phone := item.strip("ˈˌ-"))]


@cache
def _load_backend() -> Any:
    import espeakng_loader
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    # The paths are class attributes. A subclass leaves them unchanged for other users of phonemizer.
    class BundledEspeakWrapper(EspeakWrapper):
        pass

    BundledEspeakWrapper.set_library(espeakng_loader.get_library_path())
    BundledEspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    backend = BundledEspeakWrapper()
    backend.set_voice("fr-fr")
    return backend
