"""Praat objects, written in the text formats that Praat reads."""
