import runpy
from pathlib import Path

import textkin


def make_method(folder):
    texts = runpy.run_path(str(Path(__file__).parents[1] / "test_contract.py"))["TEXTS"]
    document = ".\n".join(texts * 2)
    spec = "skipthought:units=16,decoder_units=8,max_words=20,batch=12,epochs=5"
    return textkin.train(spec, [document], threads=1, device="cpu")
