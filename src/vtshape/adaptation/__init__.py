"""Fitting of a speaker, or of one utterance, to audio recordings."""
