"""A published checkpoint, a fifth of the default's size."""

import runpy
from pathlib import Path

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def make_method(folder):
    return runpy.run_path(str(Path(__file__).with_name("_published.py")))["load_or_skip"](
        "cross-encoder", MODEL
    )
