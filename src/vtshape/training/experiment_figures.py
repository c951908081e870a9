"""The figures of the cross-validation and of the data efficiency experiment."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure

# (measure, "speaker" or "phone_means") -> part -> one value per trial
ScoreGetter = Callable[[str, str], dict[str, np.ndarray]]

_DISTANCE_LABEL = "mean distance, mm"
_CORRELATION_LABEL = "correlation along time"


def plot_fold_scores(get_scores: ScoreGetter) -> Figure:
    """Plot the distance and the correlations of each part in each fold.

    Args:
        get_scores: The source of the values.

    Returns:
        A figure with two panels.
    """
    parts = list(get_scores("distance_mm", "speaker"))
    figure = Figure(figsize=(10, 1.6 + 0.4 * len(parts)), layout="constrained")
    distance_axes, correlation_axes = figure.subplots(1, 2, sharey=True)
    for axes, measure, predictor, label, colour, y_offset in (
        (distance_axes, "distance_mm", "speaker", "speaker", "C0", -0.12),
        (distance_axes, "distance_mm", "phone_means", "phone means", "0.55", 0.12),
        (correlation_axes, "correlation_x", "speaker", "x", "C1", -0.12),
        (correlation_axes, "correlation_y", "speaker", "y", "C2", 0.12),
    ):
        values = np.array(list(get_scores(measure, predictor).values()))
        y_positions = np.repeat(np.arange(len(parts)) + y_offset, values.shape[1])
        axes.scatter(values.ravel(), y_positions, s=22, color=colour, alpha=0.6, linewidths=0, label=label)
    distance_axes.set(
        xlabel=f"{_DISTANCE_LABEL} (one point per fold)", xlim=(0, None), ylim=(len(parts) - 0.5, -0.5)
    )
    distance_axes.set_yticks(range(len(parts)), parts)
    correlation_axes.set(xlabel=_CORRELATION_LABEL, xlim=(min(0, correlation_axes.get_xlim()[0]), 1))
    for axes in (distance_axes, correlation_axes):
        axes.grid(alpha=0.25)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return figure


def plot_learning_curve(training_minutes: Sequence[float], get_scores: ScoreGetter) -> Figure:
    """Plot the distance and the correlations against the amount of training data, as the paper's Figure 3.

    Args:
        training_minutes: The duration of the training data of each trial in minutes.
        get_scores: The source of the values.

    Returns:
        A figure with two panels.
    """
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    distance_axes, correlation_axes = figure.subplots(1, 2)
    for part_index, part in enumerate(get_scores("distance_mm", "speaker")):
        for axes, measure, predictor, line_style, label in (
            (distance_axes, "distance_mm", "speaker", "o-", part),
            (distance_axes, "distance_mm", "phone_means", ":", None),
            (correlation_axes, "correlation_x", "speaker", "o-", None),
            (correlation_axes, "correlation_y", "speaker", "s--", None),
        ):
            values = get_scores(measure, predictor)[part]
            axes.plot(training_minutes, values, line_style, color=f"C{part_index}", ms=3, label=label)
    distance_axes.set(ylabel=_DISTANCE_LABEL, title="solid: speaker, dotted: phone means")
    correlation_axes.set(ylabel=_CORRELATION_LABEL, title="solid: x, dashed: y")
    for axes in (distance_axes, correlation_axes):
        axes.set(xlabel="minutes of training data", xlim=(0, None))
        axes.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    return figure
