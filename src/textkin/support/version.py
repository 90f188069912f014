"""The release, kept at the bottom of the layout so that any layer may read it."""

VERSION = "0.1.0"
