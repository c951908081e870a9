"""Mean vowel formants from the per-phone table. Requires pandas."""

import vtshape

speech = vtshape.predict(text="Le petit chat de Julie dort sous la table de la cuisine.")
table = speech.to_dataframe(rows="phones")
vowels = table[table["phone"].isin(["i", "y", "u", "a"])]
print(vowels.groupby("phone")[["duration_s", "midpoint_F1_Hz", "midpoint_F2_Hz"]].mean().round(2))
