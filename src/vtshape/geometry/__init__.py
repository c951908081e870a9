"""Differentiable vocal tract geometry in torch, batched over frames: from contours to area functions."""
