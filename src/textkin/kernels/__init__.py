"""Compiled loops over plain arrays. Importing any of them loads numba."""
