"""Train and measure `dssm`: `python -m benchmarks.dssm FOLDER [PART]...`, all on one thread.

FOLDER takes the models.
"""

import sys
from itertools import product
from pathlib import Path

import textkin
from benchmarks import data
from benchmarks.trained import test_figures, train_and_test
from textkin.methods.neural.hashing import collisions, features_of
from textkin.text.tokens import normalise_all, words_of

MODELS = ("dssm", "cdssm", "lstm-dssm")
SHARES = (0.2, 0.4, 0.6, 0.8)


def _peer(spec: str, test: str) -> None:
    print(spec)
    test_figures(textkin.load(spec), test, threads=1)


def nfcorpus(folder: Path) -> None:
    model = folder / "dssm-nfcorpus"
    train_and_test("dssm $TEXTKIN_DATA/nfcorpus", "nfcorpus", model, threads=1)
    blends = [f"hybrid:model={model},lexical={share}" for share in SHARES]
    rows = textkin.evaluate(data.path("nfcorpus"), blends, split="dev", resamples=1, threads=1)
    for share, row in zip(SHARES, rows, strict=True):
        print(f"  dev, with {share} of bm25: ndcg@10 {100 * (row.figures['ndcg@10'].value or 0):.2f}")
    for spec in (f"hybrid:model={model}", "bm25"):
        _peer(spec, "nfcorpus")


def wikiqa(folder: Path) -> None:
    for name in MODELS:
        train_and_test(f"{name} $TEXTKIN_DATA/wikiqa", "wikiqa", folder / f"{name}-wikiqa", threads=1)
    _peer("bm25", "wikiqa")


def seeds(folder: Path) -> None:
    for name in MODELS[1:]:
        for seed in (1, 2):
            model = folder / f"{name}-wikiqa-seed{seed}"
            train_and_test(f"{name} $TEXTKIN_DATA/wikiqa --seed {seed}", "wikiqa", model, threads=1)


def paper(folder: Path) -> None:
    """A batch of the papers' size would hold all of WikiQA's true pairs."""
    for name, seed in product(MODELS, range(3)):
        arguments = f"{name}:paper=true,batch=128 $TEXTKIN_DATA/wikiqa --seed {seed}"
        train_and_test(arguments, "wikiqa", model := folder / f"{name}-wikiqa-paper{seed}", threads=1)
        row = textkin.evaluate(data.path("wikiqa"), model, split="train", resamples=1, threads=1)[0]
        print(f"  on its own training questions: map {100 * (row.figures['map'].value or 0):.2f}")


def departures(folder: Path) -> None:
    """The paper's `cdssm` with one of our defaults at a time."""
    for change, seed in product(("dropout=0.4", "towers=shared", "weights=idf"), range(3)):
        arguments = f"cdssm:paper=true,batch=128,{change} $TEXTKIN_DATA/wikiqa --seed {seed}"
        train_and_test(arguments, "wikiqa", folder / f"cdssm-{change}-{seed}", threads=1)


def bq(folder: Path) -> None:
    for name in MODELS:
        arguments = f"{name}:epochs=6 $TEXTKIN_DATA/bq/train_part.tsv.gz --dev $TEXTKIN_DATA/bq/dev.tsv"
        train_and_test(arguments, "bq", folder / f"{name}-bq", threads=1)
    _peer("tfidf", "bq")


def hashing(folder: Path) -> None:
    corpora = {
        "nfcorpus": data.table("nfcorpus/corpus.jsonl")["text"],
        "cmrc2018": data.table("cmrc2018/corpus.jsonl")["text"],
    }
    for name, texts in corpora.items():
        words = list(dict.fromkeys(word for key in normalise_all(texts) for word in words_of(key)))
        groups, features = collisions(words, "count"), features_of(words, "count")
        print(
            f"{name}: {len(words):,} words, {len(set(features.rows.indices.tolist())):,} features, "
            f"{sum(len(group) - 1 for group in groups)} collisions: {groups[:3]}"
        )


PARTS = {part.__name__: part for part in (nfcorpus, wikiqa, seeds, paper, departures, bq, hashing)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(f"Usage: python -m benchmarks.dssm FOLDER [{'|'.join(PARTS)}]...")
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for chosen in sys.argv[2:] or PARTS:
        PARTS[chosen](Path(sys.argv[1]))
