"""One input of the page, and its prediction. No value from a request is used as a path."""

import math
import re
import tempfile
import unicodedata
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import vtshape
from vtshape import Speech, VtshapeError
from vtshape.plugin_api import ALPHABETS_BY_NAME, list_bundled_speakers, read_timeline
from vtshape_web.input_limits import (
    MAX_DURATION_SECONDS,
    MAX_TEXT_LENGTH,
    MAX_UPLOAD_BYTES,
    MAX_UPLOAD_MEGABYTES,
)
from vtshape_web.page_error import PageError

DEFAULT_SPEAKER = "french"

_TRANSCRIPTION_PATTERN = re.compile(r"(?<!\S)(?:/[^/\s][^/]*/|^/[^/]+/|\[[^\[\]]+\])(?![^\s,.])")
# IPA letters, length and stress marks, and a tilde that forms no precomposed letter. "œ" is French spelling.
_IPA_CHARACTER_PATTERN = re.compile("[\u0250-\u02afˈˌːøŋ\u0303]")
_BINARY_HEADER = b"ooBinaryFile"
_BINARY_TEXTGRID_HEADER = _BINARY_HEADER + b"\x08TextGrid"


@dataclass(frozen=True)
class Utterance:
    """French text, a transcription or an uploaded TextGrid, with its options.

    Attributes:
        text: French text, or IPA or SAMPA. It is ignored if there is a TextGrid.
        speaker: The name of a bundled speaker.
        rate: The speaking rate of `text`.
        textgrid: The content of an uploaded file, or None.
        file_name: The name of that file, for messages only.
        tier: The name or number of its tier, or None to detect it.
        alphabet: The name of its phone alphabet, a mapping from label to token, or None to detect it.

    Raises:
        PageError: A value exceeds a limit, or is not one of the allowed names.
    """

    text: str = ""
    speaker: str = DEFAULT_SPEAKER
    rate: float = 1.0
    textgrid: bytes | None = None
    file_name: str = ""
    tier: str | None = None
    alphabet: str | dict[str, str] | None = None

    def __post_init__(self) -> None:
        # The library would open any other speaker or alphabet as a file.
        check_choice("speaker", self.speaker, list_bundled_speakers())
        if isinstance(self.alphabet, str):
            check_choice("alphabet", self.alphabet, ALPHABETS_BY_NAME)
        if len(self.text) > MAX_TEXT_LENGTH:
            raise PageError("error_text_length", {"length": len(self.text), "limit": MAX_TEXT_LENGTH})
        if len(self.textgrid or b"") > MAX_UPLOAD_BYTES:
            raise PageError("error_upload_size", {"limit": MAX_UPLOAD_MEGABYTES})


def predict_utterance(utterance: Utterance) -> tuple[Speech, list[str]]:
    """Predict the movement of one utterance. This changes the warning filters, so it is not thread-safe.

    Args:
        utterance: The input.

    Returns:
        The result, and the library's warnings about the input.

    Raises:
        PageError: The input is invalid or too long.
    """
    if utterance.textgrid is not None:
        return _predict_textgrid(utterance, utterance.textgrid)
    input_kind = classify_text(utterance.text)
    try:
        return _predict_with_warnings(
            **{input_kind: utterance.text}, rate=utterance.rate, speaker=utterance.speaker
        )
    except VtshapeError as error:
        raise PageError(f"error_{input_kind}", {"detail": str(error)}) from None


def classify_text(text: str) -> str:
    """Determine whether the content of the text box is French spelling or a transcription.

    Args:
        text: The content of the text box.

    Returns:
        "phones" if the text is between slashes or brackets or has IPA characters, otherwise "text".

    Raises:
        PageError: The text has an unpaired slash at one end, or both a transcription and other words.

    >>> [classify_text(text) for text in ("cœur", "/ty/", "bɔ̃ʒuʁ")]
    ['text', 'phones', 'phones']
    """
    remainder, transcription_count = _TRANSCRIPTION_PATTERN.subn("", text.strip())
    has_unpaired_slash = remainder.startswith("/") or remainder.endswith("/")
    if has_unpaired_slash or (transcription_count and any(map(str.isalnum, remainder))):
        raise PageError("error_mixed_text")
    has_ipa = _IPA_CHARACTER_PATTERN.search(unicodedata.normalize("NFC", text))
    return "phones" if transcription_count or has_ipa else "text"


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Check that a request parameter has one of the allowed values.

    Args:
        name: The parameter name.
        value: Its value.
        choices: The allowed values.

    Raises:
        PageError: `value` is not in `choices`.
    """
    if value not in choices:
        raise PageError("error_choice", {"name": name, "value": value[:80], "choices": ", ".join(choices)})


def _predict_textgrid(utterance: Utterance, content: bytes) -> tuple[Speech, list[str]]:
    # Binary files are read by Praat, which would accept an object of any class.
    if content.startswith(_BINARY_HEADER) and not content.startswith(_BINARY_TEXTGRID_HEADER):
        raise PageError("error_binary_class", {"name": utterance.file_name})
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "upload.TextGrid")
        path.write_bytes(content)
        try:
            speech, messages = _predict_with_warnings(
                utterance.speaker, source=path, tier=utterance.tier, alphabet=utterance.alphabet
            )
        except VtshapeError as error:
            detail = str(error).replace(str(path), utterance.file_name)
            raise PageError("error_textgrid", {"detail": detail}) from None
    return speech, [message.replace(str(path), utterance.file_name) for message in messages]


def _predict_with_warnings(speaker: str, **options: Any) -> tuple[Speech, list[str]]:
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always", UserWarning)
        # A short input can span hours, so the duration is checked before the network runs.
        timeline = read_timeline(**options)
        if (duration := timeline.end - timeline.start) > MAX_DURATION_SECONDS:
            raise PageError("error_duration", {"seconds": math.ceil(duration), "limit": MAX_DURATION_SECONDS})
        speech = vtshape.predict(speaker=speaker, **options)
    messages = (str(record.message) for record in records if issubclass(record.category, UserWarning))
    return speech, list(dict.fromkeys(messages))
