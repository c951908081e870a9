"""Source-filter synthesis in Praat: a pulse train at the predicted F0, filtered by the predicted formants."""

import parselmouth
from parselmouth.praat import call

import vtshape

speech = vtshape.predict(text="Oui, Louis y est allé.")
for file_name in ("oui.PitchTier", "oui.FormantGrid", "oui.TextGrid"):
    speech.export(file_name)

pulse_train = call(parselmouth.read("oui.PitchTier"), "To Sound (pulse train)", 22050, 1, 0.05, 2000, "no")
glottal_source = call(pulse_train, "Filter (de-emphasis)", 300)
sound = call([glottal_source, parselmouth.read("oui.FormantGrid")], "Filter")
sound.save("oui.wav", "WAV")
print("Open oui.wav with oui.TextGrid in Praat.")
