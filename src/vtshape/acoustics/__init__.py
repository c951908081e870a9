"""Differentiable plane-wave acoustics: formants and transfer functions of area functions."""
