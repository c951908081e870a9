"""Glottal controls and intonation, computed from a `Timeline`."""
