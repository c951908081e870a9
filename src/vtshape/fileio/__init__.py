"""File input and output: atomic writes, text decoding, two-column tables and tensor files."""
