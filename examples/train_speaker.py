"""Train a speaker on a corpus, score it on a new sentence, and plot its tongue with the target.

The bundled speaker generates this corpus, so the scores only show that the network learns.
Replace it with your own TextGrids and contours.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import vtshape
from vtshape.training.smoothing import smooth_contours

SENTENCES = {
    "train": [
        "Papa a mis du lait partout.",
        "Il a tout lu dans le lit.",
        "Ma tante parle du tapis mou.",
        "La poule pâlit.",
        "Tant de lilas dans ta mare !",
        "Mathilde attend l'amiral.",
    ],
    "test": ["Tout le tapis a pâli dans ma tente."],
}
PARTS = ["tongue", "hard_palate", "lower_lip", "upper_lip"]

for split, sentences in SENTENCES.items():
    directory = Path("corpus", split)
    directory.mkdir(parents=True, exist_ok=True)
    for index, sentence in enumerate(sentences):
        target = vtshape.predict(text=sentence)
        target.export(directory / f"{index}.TextGrid")
        contours = {part: target.contours[part] for part in PARTS}
        np.savez(directory / f"{index}.npz", times=target.times, side_passage=target.side_passage, **contours)

speaker = vtshape.train("corpus/train", epochs=10)
speaker.save("anne.safetensors")
print(vtshape.evaluate("anne.safetensors", "corpus/test"))

speech = vtshape.predict("corpus/test/0.TextGrid", speaker="anne.safetensors")
frame_index = np.flatnonzero(speech.phones == "i")[2]
figure = Figure()
axes = figure.subplots()
axes.plot(*target.contours["hard_palate"][frame_index].T, "k")
axes.plot(*target.contours["tongue"][frame_index].T, ":", label="target")
axes.plot(*smooth_contours(speech.contours["tongue"][frame_index]).T, label="predicted, smoothed")
axes.set(aspect="equal", xlabel="cm", title="The tongue in /i/")
axes.legend()
figure.savefig("tongue.png")
