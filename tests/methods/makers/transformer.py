"""A published checkpoint, since random weights cannot tell a near copy from another topic."""

import runpy
from pathlib import Path

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def make_method(folder):
    return runpy.run_path(str(Path(__file__).with_name("_published.py")))["load_or_skip"](
        "transformer", MODEL
    )
