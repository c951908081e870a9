"""Compute the area function of a tracing, and draw its cross-sections.

The tracing is synthetic: five parts of a predicted /a/ and /i/, with 20 points each, in the pixel
coordinates of a rotated image whose y axis points down. Replace `tracing` with your own arrays.
"""

import matplotlib.pyplot as plt
import numpy as np
import shapely

import vtshape

PIXEL_SPACING_CM = 0.16

vowels = vtshape.predict(phones=[("a", 0.2), ("i", 0.2)]).at([0.1, 0.3])
image_matrix = np.array([[0.97, -0.24], [-0.24, -0.97]]) / PIXEL_SPACING_CM
point_indices = np.linspace(0, 49, 20).round().astype(int)
tracing = {
    part: vowels.contours[part][:, point_indices] @ image_matrix + (30, 50)
    for part in ("tongue", "lower_lip", "upper_lip", "soft_palate", "pharynx")
}

speech = vtshape.from_contours({part: pixels * PIXEL_SPACING_CM for part, pixels in tracing.items()})
area_function = speech.area_function()
print("Imputed parts:", ", ".join(speech.fitted_parts))

figure, axes = plt.subplots(1, 2, figsize=(10, 5), layout="constrained")
for frame_index, ax in enumerate(axes):
    for polygon in shapely.get_parts(speech.outline(frame_index)):
        ax.fill(*polygon.exterior.xy, color="lightblue")
    for part, contours in speech.contours.items():
        ax.plot(*contours[frame_index].T, "k:" if part in speech.fitted_parts else "k-")
    centres = area_function.centres[frame_index]
    offsets = area_function.normals[frame_index] * area_function.widths[frame_index, :, None] / 2
    ax.plot(*np.stack([centres - offsets, centres + offsets]).transpose(2, 0, 1), "r", linewidth=0.6)
    f1, f2 = speech.formants()[frame_index, :2]
    title = f"Length {area_function.lengths[frame_index].sum():.1f} cm, F1 {f1:.0f} Hz, F2 {f2:.0f} Hz"
    ax.set(title=title, aspect="equal", xlabel="cm")
    ax.invert_yaxis()
figure.savefig("measured_contours.png")
print("Wrote measured_contours.png")
