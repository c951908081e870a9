"""Build two seven-step continua from /i/ to /y/: one with the lips alone, and one with all contours."""

import matplotlib.pyplot as plt
import numpy as np

import vtshape

STEP_COUNT = 7

# Each step is one frame, from the steady part of a sustained vowel.
times = np.linspace(0.2, 0.3, STEP_COUNT)
vowel_i, vowel_y = (vtshape.predict(phones=[(phone, 0.5)]).at(times) for phone in ("i", "y"))
weights = np.linspace(0, 1, STEP_COUNT)

start, end = vowel_i.get_articulator_parameters(), vowel_y.get_articulator_parameters()
lip_targets = {
    name: start[name] + weights * (end[name] - start[name]) for name in ("lip_height", "lip_protrusion")
}
lip_continuum = vowel_i.edit_articulators(**lip_targets)

interpolated_contours = {
    part: contours + weights[:, None, None] * (vowel_y.contours[part] - contours)
    for part, contours in vowel_i.contours.items()
}
full_continuum = vowel_i.replace_contours(interpolated_contours)

figure, (contour_axes, formant_axes) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
for step_index, color in enumerate(plt.colormaps["viridis"](0.9 * weights)):
    for contours in full_continuum.contours.values():
        contour_axes.plot(*contours[step_index].T, color=color, linewidth=1)
contour_axes.set(aspect="equal", xlabel="x (cm)", ylabel="y (cm)", title="/i/ (purple) to /y/ (green)")
steps = np.arange(1, STEP_COUNT + 1)
for label, continuum, style in (
    ("All contours", full_continuum, "ko-"),
    ("Lips only", lip_continuum, "rs--"),
):
    formant_axes.plot(steps, continuum.formants()[:, :3], style)[0].set_label(label)
formant_axes.set(xlabel="Step", ylabel="Frequency (Hz)", title="F1, F2 and F3")
formant_axes.legend()
figure.savefig("vowel_continuum.png")
print("Wrote vowel_continuum.png")
