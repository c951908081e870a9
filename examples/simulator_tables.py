"""Input for a waveguide simulator: sections of one fixed length and the side branches, at 400 frames/s."""

import numpy as np
from scipy.io import loadmat

import vtshape

SOUND_SPEED_CM_PER_SECOND = 35_000
SAMPLE_RATE_HZ = 88_200
SECTION_LENGTH_CM = SOUND_SPEED_CM_PER_SECOND / SAMPLE_RATE_HZ  # A wave crosses one section per sample.

speech = vtshape.predict(text="Une banane")
speech.export("banane.mat", length=SECTION_LENGTH_CM, fps=400, contours=False, phonation="breathy")

variables = loadmat("banane.mat", simplify_cells=True)
section_counts = np.count_nonzero(variables["lengths"], axis=1)
print(f"{len(section_counts)} frames of {section_counts.min()} to {section_counts.max()} sections")
frame = variables["port_area"].argmax()
print(f"At {variables['times'][frame]:.3f} s, in /{variables['phones'][frame]}/:")
for name, branch in variables["side_branches"].items():
    volume = branch["areas"][frame] @ branch["lengths"][frame]
    print(f"  {name}: {volume:.1f} cm³, joined {branch['junction_position'][frame]:.1f} cm from the glottis")
