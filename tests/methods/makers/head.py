import runpy
from pathlib import Path

import textkin


def make_method(folder):
    texts = runpy.run_path(str(Path(__file__).parents[1] / "test_contract.py"))["TEXTS"]
    near = [(texts[at], texts[at + 1], 4.5) for at in (0, 2, 4, 6, 8)]
    far = [(text, texts[at - 4], 1 + at % 2) for at, text in enumerate(texts)]
    return textkin.train("head:hidden=8,epochs=2", near + far, dev=near + far, threads=1, device="cpu")
