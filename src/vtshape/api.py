"""The top-level `predict`, which combines prediction with fitting to a recording."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.inputs.phone_list import PhonesOption
from vtshape.model.speaker import Speaker
from vtshape.prediction import predict_speech
from vtshape.speech import Speech

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid


def predict(
    source: "StrPath | Textgrid | None" = None,
    *,
    text: str | None = None,
    phones: PhonesOption | None = None,
    tier: str | int | None = None,
    alphabet: TableOption = None,
    rate: float = 1.0,
    lexicon: TableOption = None,
    speaker: StrPath | Speaker = "french",
    fps: float = 50,
    device: str = "cpu",
    audio: StrPath | None = None,
) -> Speech:
    """Predict the movement of the vocal tract. Pass exactly one of `source`, `text` and `phones`.

    Args:
        source: A TextGrid, as a path or a praatio object, or the path of a .txt file of French text.
        text: French text.
        phones: (label, seconds) pairs. Labels without durations, or a SAMPA or IPA string, get default
            durations.
        tier: The TextGrid tier to read, by name or by number from 1. None detects it.
        alphabet: The phone alphabet: a name, or label -> token as a mapping, as "A=a~,M=o~" or as the path
            of a table. None detects it.
        rate: Speaking rate for input without durations, from 0.25 to 4.
        lexicon: Word -> pronunciation, as a mapping or the path of a table. It overrides the default.
        speaker: The name of a bundled speaker, the path of a speaker file, or a `Speaker`.
        fps: Output frame rate in frames per second, at most 2000. It does not change the movement.
        device: The torch device, such as "cpu" or "cuda".
        audio: A WAV or FLAC recording that `source` is aligned with. Articulation and F0 are fitted to it.

    Returns:
        The predicted speech.

    Raises:
        VtshapeError: If the input, the speaker, the recording or an option is invalid.

    Example:
        >>> predict(phones=[("b", 0.08), ("o~", 0.12)]).area_function().areas.shape
        (10, 40)
    """
    if audio is not None:
        _check_audio_option(audio, source, text)
    speaker = Speaker.load(speaker)
    speech = predict_speech(
        source,
        text=text,
        phones=phones,
        tier=tier,
        alphabet=alphabet,
        rate=rate,
        lexicon=lexicon,
        speaker=speaker,
        fps=fps,
        device=device,
    )
    if audio is None:
        return speech
    from vtshape.adaptation.utterance_fitting import fit_utterance  # slow to import

    return fit_utterance(speech, audio, speaker)


def _check_audio_option(audio: object, source: object, text: str | None) -> None:
    if not isinstance(audio, str | PathLike):
        raise VtshapeError(f"audio={audio!r:.80} is invalid. Pass the path of a WAV or FLAC file.")
    if text is not None or (isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".txt"):
        raise VtshapeError(
            f"audio={str(audio)!r} requires the phone times of the recording, and text has none. "
            "Pass a TextGrid that is aligned with the recording."
        )
