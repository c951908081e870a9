"""Text -> vtshape -> VocalTractLab -> openai/whisper-small, scored in phone errors.

python -m benchmarks.intelligibility benchmarks/sentences/unpredictable_report.txt [--speaker NAME_OR_FILE]

Needs plugins/vtshape-vtl, transformers and rapidfuzz. The sentence and its transcript are both converted to
phones by espeak, so that homophones are not errors.
"""

import argparse
import re
import tempfile
from pathlib import Path

import espeakng_loader
import numpy as np
import torch
from phonemizer.backend import EspeakBackend
from phonemizer.backend.espeak.wrapper import EspeakWrapper
from phonemizer.separator import Separator
from rapidfuzz.distance import Levenshtein
from scipy.io import wavfile
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

import vtshape

RECOGNIZER_NAME = "openai/whisper-small"
RECOGNIZER_SAMPLE_RATE = 16_000
# Contrasts that many speakers of French do not make are merged, and the schwa is ignored.
PHONE_MERGERS = {"ɛ": "e", "ɔ": "o", "œ̃": "ɛ̃", "ə": ""}


class Recognizer:
    """Whisper with greedy decoding, told that the language is French."""

    def __init__(self):
        logging.set_verbosity_error()
        self.processor = WhisperProcessor.from_pretrained(RECOGNIZER_NAME)
        self.model = WhisperForConditionalGeneration.from_pretrained(RECOGNIZER_NAME).eval()

    @torch.inference_mode()
    def transcribe_samples(self, samples):
        inputs = self.processor(samples, sampling_rate=RECOGNIZER_SAMPLE_RATE, return_tensors="pt")
        tokens = self.model.generate(
            **inputs, language="fr", task="transcribe", num_beams=1, max_new_tokens=40
        )
        return self.processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()


def create_espeak_backend():
    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    return EspeakBackend("fr-fr", language_switch="remove-flags")


def convert_to_phones(text, espeak_backend):
    words = " ".join(re.sub(r"[^\w'’-]", " ", text.lower()).split()) or "e"
    transcription = espeak_backend.phonemize([words], Separator(phone=" ", word="|"), strip=True)[0]
    phones = (PHONE_MERGERS.get(phone, phone) for phone in re.sub("[ː|-]", " ", transcription).split())
    return [phone for phone in phones if phone]


def synthesize_sentence(sentence, speaker):
    """Return samples at the recognizer's rate, through the export that users call."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "sentence.wav")
        vtshape.predict(text=sentence, speaker=speaker).export(path)
        sample_rate, samples = wavfile.read(path)
    return resample_poly(samples / 32768, RECOGNIZER_SAMPLE_RATE, sample_rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentence_path", type=Path)
    parser.add_argument("--speaker", default="french")
    parser.add_argument("--count", type=int, help="use only the first sentences")
    arguments = parser.parse_args()
    recognizer, espeak_backend = Recognizer(), create_espeak_backend()
    error_rates = []
    for sentence in arguments.sentence_path.read_text("utf-8").splitlines()[: arguments.count]:
        transcript = recognizer.transcribe_samples(synthesize_sentence(sentence, arguments.speaker))
        expected, actual = (convert_to_phones(text, espeak_backend) for text in (sentence, transcript))
        error_rates.append(min(1.0, Levenshtein.distance(expected, actual) / len(expected)))
        print(f"{error_rates[-1]:6.1%}  {sentence}  |  {transcript}", flush=True)
    standard_error = np.std(error_rates, ddof=1) / np.sqrt(len(error_rates))
    print(f"{len(error_rates)} sentences: {np.mean(error_rates):.1%} phone errors (SE {standard_error:.1%})")


if __name__ == "__main__":
    main()
