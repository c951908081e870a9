"""Compare the virtual EMA sensors with the articulography of one English speaker (MOCHA-TIMIT, fsew0).

python -m benchmarks.ema DATA/ema-english [--speaker NAME_OR_FILE]

Each sentence is predicted from its phones and their durations, with every English phone replaced by the
nearest French one, so the correlations cannot approach 1. Both sets of trajectories are low-pass filtered
at 20 Hz, and frames in pauses are excluded. The corpus is a benchmark: no weights are fitted to it.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.signal import butter, sosfiltfilt

import vtshape
from vtshape.export.ema import compute_sensor_positions

FPS = 100
LOW_PASS_FILTER = butter(4, 20, fs=FPS, output="sos")
# Virtual sensor -> channel prefix in the corpus. In both, x increases backwards and y upwards.
SENSOR_CHANNELS = {
    **{"tongue_tip": "tt", "tongue_middle": "tb", "tongue_back": "td"},
    **{"upper_lip": "ul", "lower_lip": "ll", "jaw": "li"},
}
CHANNEL_NAMES = [f"{sensor}_{axis}" for sensor in SENSOR_CHANNELS for axis in "xy"]
TONGUE_CHANNELS = slice(0, 6)
RANGE_RATIO_LIMITS = (0.6, 1.4)
MIN_MEAN_CORRELATION = 0.55
MAX_SPEEDS_CM_PER_SECOND = {"tongue_tip": 21, "jaw": 7}
# MOCHA label -> French tokens, which share its duration equally. Other labels are the same in SAMPA.
FRENCH_TOKENS = {
    **{"sil": "#", "breath": "#", "@@": "9", "aa": "a", "e": "E", "i": "e", "ii": "i", "iy": "i"},
    **{"o": "O", "oo": "o", "u": "o", "uh": "a", "uu": "u"},
    **{"ai": "a e", "ei": "E i", "eir": "E @", "i@": "e @", "oi": "O e", "ou": "@ u", "ow": "a o"},
    **{"ch": "t S", "jh": "d Z", "sh": "S", "zh": "Z", "th": "t", "dh": "d", "ng": "N", "y": "j"},
    **{"r": "@", "h": "@"},  # Neither English sound has the uvular constriction of French /R/.
}


@dataclass(frozen=True)
class EmaScores:
    """Per-channel arrays in the order of `CHANNEL_NAMES`, and speeds by sensor name."""

    real_deviations_cm: np.ndarray
    range_ratios: np.ndarray  # Predicted standard deviation divided by the real one.
    correlations: np.ndarray  # Pearson, over the frames of all sentences.
    real_speeds: dict[str, float]  # 95th percentile, cm/s.
    predicted_speeds: dict[str, float]


def read_phones(label_path: Path) -> list[tuple[str, float]]:
    """Return the (French token, seconds) pairs of one label file."""
    phones = []
    for start, end, label in map(str.split, label_path.read_text().splitlines()):
        tokens = FRENCH_TOKENS.get(label, label).split()
        phones += [(token, (float(end) - float(start)) / len(tokens)) for token in tokens]
    return [(token, duration) for token, duration in phones if duration > 0]


def compute_speeds(velocities: np.ndarray) -> dict[str, float]:
    """Return the 95th percentile speed of each sensor, from velocities of shape (T, 12)."""
    speeds = np.linalg.norm(velocities.reshape(len(velocities), -1, 2), axis=-1)
    return dict(zip(SENSOR_CHANNELS, np.percentile(speeds, 95, axis=0).tolist(), strict=True))


def score_speaker(corpus_directory: Path, speaker: str | Path | vtshape.Speaker = "french") -> EmaScores:
    """Predict every sentence of the corpus and compare the sensor trajectories."""
    speaker = vtshape.Speaker.load(speaker)
    corpus = np.load(corpus_directory / "fsew0.npz")
    corpus_channels = corpus["channels"].tolist()
    indices = [corpus_channels.index(f"{name}_{axis}") for name in SENSOR_CHANNELS.values() for axis in "xy"]
    positions, velocities = [], []
    for label_path in sorted(corpus_directory.glob("labels/*.lab")):
        real = corpus[label_path.stem][:, indices]
        speech = vtshape.predict(phones=read_phones(label_path), speaker=speaker)
        speech = speech.at(np.arange(len(real)) / FPS)
        sensor_positions = compute_sensor_positions(speech)
        predicted = np.hstack([sensor_positions[sensor] for sensor in SENSOR_CHANNELS])
        trajectories = np.stack([real, sosfiltfilt(LOW_PASS_FILTER, predicted, axis=0)])
        is_speech = speech.phones != "#"
        positions.append(trajectories[:, is_speech])
        velocities.append(np.gradient(trajectories, 1 / FPS, axis=1)[:, is_speech])
    real, predicted = np.concatenate(positions, axis=1)
    return EmaScores(
        real.std(axis=0),
        predicted.std(axis=0) / real.std(axis=0),
        np.diag(np.corrcoef(real.T, predicted.T), len(CHANNEL_NAMES)),
        *map(compute_speeds, np.concatenate(velocities, axis=1)),
    )


def print_scores(scores: EmaScores) -> None:
    """Print one table of channels and one of targets, in Markdown."""
    print("| Channel | Real standard deviation, cm | Range ratio | Correlation |\n|---|---|---|---|")
    for row in zip(
        CHANNEL_NAMES, scores.real_deviations_cm, scores.range_ratios, scores.correlations, strict=True
    ):
        print("| {} | {:.2f} | {:.2f} | {:.2f} |".format(*row))
    ratios = scores.range_ratios[TONGUE_CHANNELS]
    print("\n| Measure | vtshape | Target |\n|---|---|---|")
    print(
        "| Range ratio of the tongue channels | {:.2f} to {:.2f} | {} to {} |".format(
            ratios.min(), ratios.max(), *RANGE_RATIO_LIMITS
        )
    )
    mean_correlation = scores.correlations[TONGUE_CHANNELS].mean()
    print(f"| Mean correlation of the tongue channels | {mean_correlation:.3f} | ≥ {MIN_MEAN_CORRELATION} |")
    for sensor, max_speed in MAX_SPEEDS_CM_PER_SECOND.items():
        print(
            f"| 95th percentile speed of {sensor}, cm/s | {scores.predicted_speeds[sensor]:.1f} "
            f"| ≤ {max_speed} (real: {scores.real_speeds[sensor]:.1f}) |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus_directory", type=Path, help="the directory with fsew0.npz and labels/")
    parser.add_argument("--speaker", default="french", help="a bundled name or a speaker file")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print_scores(score_speaker(arguments.corpus_directory, arguments.speaker))


if __name__ == "__main__":
    main()
