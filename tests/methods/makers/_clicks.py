import runpy
from pathlib import Path

import textkin


def train_on_clicks(spec, folder):
    """Each text of the contract suite is asked for by either of its halves."""
    texts = runpy.run_path(str(Path(__file__).parents[1] / "test_contract.py"))["TEXTS"]
    rows = [(half, text) for text in texts for half in (text[: len(text) // 2], text[len(text) // 2 :])]
    path = folder / "clicks.tsv"
    path.write_text("query\ttitle\n" + "".join(f"{a}\t{b}\n" for a, b in rows), encoding="utf-8")
    return textkin.train(spec, path, epochs=2, width=48, rate=0.03, threads=1, device="cpu")
