"""Figures, animation frames and the player. The file writers are in `vtshape.export`."""
