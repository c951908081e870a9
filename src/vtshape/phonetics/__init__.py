"""Phonetic data types: the phone set, alphabets, the timeline and frame weights."""
