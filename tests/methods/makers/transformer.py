"""A published checkpoint, since random weights cannot tell a near copy from another topic."""

import pytest

import textkin
from textkin.methods.pretrained.runtime.hub import find_checkpoint

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def make_method(folder):
    try:
        find_checkpoint(MODEL)
    except textkin.TextkinError as error:
        if not str(error).startswith("Cannot download"):
            raise
        pytest.skip(f"{MODEL} cannot be downloaded here")
    return textkin.load("transformer", model=MODEL)
