"""Simulate velopharyngeal insufficiency: the nasal port never closes to less than 0.4 cm."""

import matplotlib.pyplot as plt
import numpy as np

import vtshape

MIN_VELUM_OPENING_CM = 0.4

typical = vtshape.predict(text="Un petit bateau")
hypernasal = typical.edit_articulators(velum_opening=lambda values: np.maximum(values, MIN_VELUM_OPENING_CM))

vowel_time = float(np.median(typical.times[typical.phones == "i"]))
frequencies = np.arange(100, 4000, 10)
figure, axes = plt.subplot_mosaic("AB;CD", figsize=(10, 8), height_ratios=(3, 2), layout="constrained")
for label, speech, head_axes in (("Typical", typical, axes["A"]), ("Hypernasal", hypernasal, axes["B"])):
    speech.plot(time=vowel_time, ax=head_axes, title=f"{label} /i/")
    axes["C"].plot(speech.times, speech.nasal_port().area, label=label)
    gain = abs(speech.at(vowel_time).transfer_function(frequencies)[0])
    axes["D"].plot(frequencies, 20 * np.log10(gain))
axes["C"].set(xlabel="Time (s)", ylabel="Nasal port area (cm²)", title="« Un petit bateau »")
axes["C"].legend()
axes["D"].set(xlabel="Frequency (Hz)", ylabel="Gain (dB)", title="Transfer function of /i/")
figure.savefig("hypernasal_speech.png")
print("Wrote hypernasal_speech.png")
