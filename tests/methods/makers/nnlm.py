import runpy
from pathlib import Path

import textkin


def make_method(folder):
    texts = runpy.run_path(str(Path(__file__).parents[1] / "test_contract.py"))["TEXTS"]
    return textkin.train("nnlm:epochs=2,dimensions=32,hidden=16", texts * 4, threads=1, device="cpu")
