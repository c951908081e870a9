"""Scoring of a speaker against measured contours."""
