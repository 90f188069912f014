"""A published checkpoint, a fifth of the default's size."""

import pytest

import textkin
from textkin.methods.pretrained.runtime.hub import find_checkpoint

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def make_method(folder):
    try:
        find_checkpoint(MODEL)
    except textkin.TextkinError as error:
        if not str(error).startswith("Cannot download"):
            raise
        pytest.skip(f"{MODEL} cannot be downloaded here")
    return textkin.load("cross-encoder", model=MODEL)
