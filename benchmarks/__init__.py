"""Measurements behind the figures in docs/. They read public data from the folder in `TEXTKIN_DATA`."""
