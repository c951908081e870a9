"""Conversion of TextGrids, text files and phone lists to a `Timeline`."""
