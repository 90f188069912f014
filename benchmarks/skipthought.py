"""Skip-thoughts on English novels: the next sentence beside `tfidf`, and SICK with a trained head.

    python -m benchmarks.skipthought FOLDER [trained] [untrained] [decoders] [static] [--dev] [--threads 1]

FOLDER receives the training text and the models. A model that is there already is scored, not trained again.
Whole authors are held out: three for dev and five for test. `--dev` scores dev alone, for choosing settings.
Training reads the opening of each other novel, once.

Next sentence: 100 sentences are drawn from one novel, and each must pick its own successor from among the
100 successors. `tfidf` is fitted on that novel's sentences. A tie shares the credit.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import textkin
from benchmarks import data
from benchmarks.trained import train_and_test
from textkin.support.threads import using_threads
from textkin.text.sentences import split_sentences
from textkin.text.tokens import normalise_all

AUTHORS = {"dev": {"Bennet", "Ford", "Ward"}, "test": {"Burnett", "Conrad", "Doyle", "Gissing", "Woolf"}}
RECIPES = {
    "trained": "skipthought:epochs=1",
    # No weight moves. It reads a few sentences only to measure the states' means and spreads.
    "untrained": "skipthought:rate=1e-12,sentences=4800",
    "decoders": "skipthought:epochs=1,decoder_units=128,units=256,batch=96,rate=0.004",
}
CANDIDATES, DRAWS_A_NOVEL, OPENING_CHARACTERS = 100, 10, 400_000


def novels(split: str) -> list[str]:
    texts = "\n".join(data.lines("text_en_novels/novels.txt")).split("\n\n")
    authors, held_out = data.table("text_en_novels/index.tsv")["author"], AUTHORS["dev"] | AUTHORS["test"]
    wanted = AUTHORS.get(split, set(authors) - held_out)
    return [text for text, author in zip(texts, authors, strict=True) if author in wanted]


def questions(split: str) -> Iterator[tuple[textkin.Method, list[str], list[str]]]:
    """A fitted tfidf, contexts and their successors. Contexts are at even places, so none is a candidate."""
    random = np.random.default_rng(0)
    for novel in novels(split):
        found = split_sentences(novel)
        sentences = [sentence for sentence, key in zip(found, normalise_all(found), strict=True) if key]
        tfidf = textkin.load("tfidf").fit(sentences)
        for places in 2 * random.choice(len(sentences) // 2, (DRAWS_A_NOVEL, CANDIDATES), replace=False):
            yield tfidf, [sentences[at] for at in places], [sentences[at + 1] for at in places]


def cosines(method: textkin.Method, contexts: list[str], candidates: list[str]) -> np.ndarray:
    return method.encode(contexts) @ method.encode(candidates).T


def credit(grid: np.ndarray) -> np.ndarray:
    best = grid >= grid.max(axis=1, keepdims=True)
    return best.diagonal() / best.sum(axis=1)


def next_sentence(model: textkin.Method, split: str) -> None:
    credits: dict[str, list[np.ndarray]] = {}
    for tfidf, contexts, candidates in questions(split):
        gains = model.context_gain(contexts, candidates)
        grids = {
            "tfidf": cosines(tfidf, contexts, candidates).toarray(),
            "cosine": cosines(model, contexts, candidates),
            "context_gain": gains,
        }
        for name, grid in grids.items():
            credits.setdefault(name, []).append(credit(grid))
    rows = {name: 100 * np.concatenate(parts) for name, parts in credits.items()}
    for name, row in rows.items():
        lead = row - rows["tfidf"]
        margin = 1.96 * lead.std() / len(lead) ** 0.5
        beside = f"of {len(row):,}" if name == "tfidf" else f"({lead.mean():+.1f} +- {margin:.1f} on tfidf)"
        print(f"  next sentence, {split}, {name}: {row.mean():.1f}% {beside}", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("recipes", nargs="*", metavar="|".join([*RECIPES, "static"]))
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args(arguments or [])
    options.folder.mkdir(parents=True, exist_ok=True)
    texts = {split: options.folder / f"novels-{split}.txt" for split in ("train", "dev")}
    for split, path in texts.items():
        openings = (novel[:OPENING_CHARACTERS].strip() for novel in novels(split))
        path.write_text("\n\n".join(openings) + "\n", encoding="utf-8")
    sick = None if options.dev else "sick"
    for name in options.recipes or [*RECIPES, "static"]:
        encoder = options.folder / f"skipthought-{name}" if name in RECIPES else name
        if name in RECIPES:
            if not encoder.exists():
                recipe = f"{RECIPES[name]} '{texts['train']}' --dev '{texts['dev']}'"
                train_and_test(recipe, None, encoder, options.threads)
            model = textkin.load(encoder)
            print(f"{name}: {model.training['figures']}", flush=True)
            for split in ["dev", "test"][: 1 if options.dev else 2] if name != "untrained" else []:
                with using_threads(options.threads):
                    next_sentence(model, split)
        recipe = f"head $TEXTKIN_DATA/sick/train.tsv --dev $TEXTKIN_DATA/sick/dev.tsv --init '{encoder}'"
        train_and_test(recipe, sick, options.folder / f"head-{name}", options.threads)


if __name__ == "__main__":
    main(sys.argv[1:])
