"""The held-out errors of an adapted speaker, as a table and as a vowel plot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vtshape.adaptation.formant_scoring import compute_formant_errors
from vtshape.adaptation.formant_tracking import FormantTracks
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath, check_replaceable, write_atomically
from vtshape.phonetics.phone_set import to_ipa

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, eq=False)
class AdaptationReport:
    """Measured and predicted F1-F3, in Hz, of N frames that were not used in the fit.

    Attributes:
        tracks: The measured frames.
        before: Formants of the starting speaker, shape (N, 3).
        after: Formants of the adapted speaker, shape (N, 3).
        vowel_means: The baseline: the person's mean of each vowel in the fitted frames, shape (N, 3).
    """

    tracks: FormantTracks
    before: NDArray[np.float64]
    after: NDArray[np.float64]
    vowel_means: NDArray[np.float64]

    def __str__(self) -> str:
        rows = {
            "Before adaptation": self.before,
            "Own vowel means": self.vowel_means,
            "After adaptation": self.after,
        }
        lines = [
            f"Formant error in % on {len(self.tracks.times)} held-out frames",
            f"{'':20}    F1    F2    F3",
        ]
        for label, frequencies in rows.items():
            errors = compute_formant_errors(frequencies, self.tracks.frequencies)
            lines.append(f"{label:20}" + "".join(f"{error:6.1f}" for error in errors))
        return "\n".join(lines)

    def save_vowel_plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw measured against predicted F1 and F2, before and after adaptation.

        Args:
            path: A .png, .svg or .pdf file.
            overwrite: Also replace a file that vtshape did not write.

        Raises:
            VtshapeError: As `check_plot_path` does, or if the file cannot be written.
        """
        from matplotlib import colormaps
        from matplotlib.figure import Figure
        from matplotlib.ticker import NullLocator

        check_plot_path(path, overwrite=overwrite)
        figure = Figure(figsize=(11, 5.2), layout="constrained")
        figure.suptitle(
            "Held-out vowels: measured frames (dots), their mean (circle), predicted mean (cross)"
        )
        all_axes = figure.subplots(1, 2, sharex=True, sharey=True)
        panels = zip(
            all_axes, ("Before adaptation", "After adaptation"), (self.before, self.after), strict=True
        )
        for axes, title, predicted in panels:
            for index, vowel in enumerate(np.unique(self.tracks.tokens)):
                color = colormaps["tab20"](2 * index % 20 + index // 10)
                is_vowel = self.tracks.tokens == vowel
                measured_f2_f1, predicted_f2_f1 = (
                    f[is_vowel, 1::-1] for f in (self.tracks.frequencies, predicted)
                )
                means = np.exp([np.log(f2_f1).mean(axis=0) for f2_f1 in (measured_f2_f1, predicted_f2_f1)])
                axes.scatter(*measured_f2_f1.T, s=5, color=color, alpha=0.35, linewidths=0)
                axes.plot(*means.T, color=color, marker="X", markersize=9, markevery=[1])
                label_box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": color}
                axes.text(*means[0], to_ipa(str(vowel)), ha="center", va="center", bbox=label_box)
            axes.set(title=title, xlabel="F2 (Hz)", ylabel="F1 (Hz)", xscale="log", yscale="log")
        for axis, ticks in (
            (axes.xaxis, (700, 1000, 1500, 2000, 3000)),
            (axes.yaxis, (200, 300, 400, 600, 800)),
        ):
            axis.set_ticks(ticks, map(str, ticks))
            axis.set_minor_locator(NullLocator())
            axis.set_inverted(True)
        with write_atomically(path, overwrite=overwrite) as temporary_path:
            figure.savefig(temporary_path, dpi=120)


def check_plot_path(path: StrPath, *, overwrite: bool = False) -> None:
    """Check that a vowel plot could be written.

    Args:
        path: The destination file.
        overwrite: Also allow a file that vtshape did not write.

    Raises:
        VtshapeError: If the suffix is not that of a supported format, the directory does not exist, or the
            file may not be replaced.
    """
    if Path(path).suffix.lower() not in _PLOT_SUFFIXES or not Path(path).parent.is_dir():
        raise VtshapeError(
            f"{path}: the vowel plot needs a path in an existing directory, with one of the suffixes "
            f"{', '.join(_PLOT_SUFFIXES)}."
        )
    check_replaceable(Path(path), overwrite=overwrite)
