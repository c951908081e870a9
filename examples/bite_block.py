"""Hold the jaw open with a bite block during /i/, without and with compensation by the tongue and lips."""

import matplotlib.pyplot as plt

import vtshape

BITE_BLOCK_CM = 1.5

unblocked = vtshape.predict(phones=[("i", 0.3)]).at(0.15)
# Parameters that are passed with their current values stay constant while the jaw moves.
compensation = {
    name: values
    for name, values in unblocked.get_articulator_parameters().items()
    if name.startswith(("tongue", "lip"))
}
conditions = {
    "No bite block": unblocked,
    "Bite block": unblocked.edit_articulators(jaw_opening=BITE_BLOCK_CM),
    "Bite block, compensated": unblocked.edit_articulators(jaw_opening=BITE_BLOCK_CM, **compensation),
}

figure, axes = plt.subplots(1, len(conditions), figsize=(12, 5), layout="constrained")
for ax, (label, speech) in zip(axes, conditions.items(), strict=True):
    f1, f2 = speech.formants()[0, :2]
    speech.plot(0, ax=ax, title=f"{label}\nF1 {f1:.0f} Hz, F2 {f2:.0f} Hz")
figure.savefig("bite_block.png")
print("Wrote bite_block.png")
