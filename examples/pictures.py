"""Draw three vowels for an article, export a word as an animation and a player, and compare two words."""

import matplotlib.pyplot as plt

import vtshape

figure, axes = plt.subplots(1, 3, figsize=(9, 3.3), layout="constrained")
for ax, vowel in zip(axes, "iau", strict=True):
    vtshape.predict(phones=[(vowel, 0.4)]).plot(ax=ax, centre_line=True, title=f"/{vowel}/")
figure.savefig("three_vowels.pdf")

speech = vtshape.predict(text="Bonjour")
speech.export("bonjour.gif", speed=0.5, fps=25)
speech.export("bonjour.html")

vtshape.compare("dessus", "dessous").export("pair.png", language="fr")
print("Wrote three_vowels.pdf, bonjour.gif, bonjour.html and pair.png")
