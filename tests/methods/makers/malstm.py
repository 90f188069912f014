import runpy
from pathlib import Path

import textkin


def make_method(folder):
    texts = runpy.run_path(str(Path(__file__).parents[1] / "test_contract.py"))["TEXTS"]
    rows = [(a, b, 1 + 4 * len({*a} & {*b}) / len({*a, *b})) for a in texts for b in texts if a < b]
    path = folder / "pairs.tsv"
    path.write_text("a\tb\tlabel\n" + "".join(f"{a}\t{b}\t{y:.2f}\n" for a, b, y in rows), encoding="utf-8")
    return textkin.train("malstm:epochs=3,units=16", path, threads=1, device="cpu")
