"""Train and measure `malstm`: `python -m benchmarks.malstm FOLDER [PART]...`, all on one thread.

FOLDER takes the models and the data that is made here.
"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import textkin
from benchmarks import data
from benchmarks.trained import test_figures, train_and_test
from textkin.text.tokens import normalise_all

SICK = "$TEXTKIN_DATA/sick"
LAST = "malstm:pooling=last,units=50"
STEPS = {
    "The last state, no forget bias, uncalibrated": f"{LAST},forget_bias=0,calibrate=false {SICK}",
    "With the forget bias": f"{LAST},calibrate=false {SICK}",
    "With calibration": f"{LAST} {SICK}",
    "The states' maximum (the default)": f"malstm {SICK}",
    "The default, pre-trained": f"malstm {SICK} --init $MALSTM/pretrained",
    "The default, augmented": f"malstm:augment=2 {SICK}",
    "The default with both": f"malstm:augment=2 {SICK} --init $MALSTM/pretrained",
}
_FILLER_WORDS = 80


def _write_pairs(path: Path, rows: Iterable[tuple[str, str, str]]) -> None:
    lines = ["text_a\ttext_b\tlabel", *map("\t".join, rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{path.name}: {len(lines) - 1:,} pairs")


def _pairs(name: str) -> list[tuple[str, str, str]]:
    table = data.table(name)
    return list(zip(table["text_a"], table["text_b"], table["label"], strict=True))


def _write_pretraining_pairs(folder: Path) -> None:
    """STS-B without any pair that has a sentence of SICK's dev or test split, whatever its case or marks."""
    held_out = _pairs("sick/dev.tsv") + _pairs("sick/test.tsv")
    banned = set(normalise_all([text for pair in held_out for text in pair[:2]]))
    _write_pairs(
        folder / "sts.tsv",
        (p for p in _pairs("stsb_en/train.tsv") if banned.isdisjoint(normalise_all(p[:2]))),
    )


def steps(folder: Path) -> None:
    _write_pretraining_pairs(folder)
    train_and_test("malstm $MALSTM/sts.tsv", None, folder / "pretrained", threads=1)
    for number, (step, arguments) in enumerate(STEPS.items()):
        print(step)
        train_and_test(arguments, "sick", folder / f"step{number}", threads=1)


def seeds(folder: Path) -> None:
    for seed in (1, 2):
        train_and_test(f"malstm {SICK} --seed {seed}", "sick", folder / f"seed{seed}", threads=1)


def variants(folder: Path) -> None:
    glove = "$TEXTKIN_DATA/sick_glove/glove.840B.300d.sick.txt.gz"
    train_and_test(f"malstm {SICK} --vectors {glove}", "sick", folder / "glove", threads=1)
    train_and_test(f"malstm:towers=separate {SICK}", "sick", folder / "separate", threads=1)
    train_and_test(f"malstm:pooling=attention {SICK}", "sick", folder / "attention", threads=1)


def paper(folder: Path) -> None:
    """The whole schedule: 66 epochs on STS, then all 375 on SICK with synonyms. Dev picks the one kept."""
    _write_pretraining_pairs(folder)
    first = "malstm:paper=true,augment=0,epochs=66,patience=66 $MALSTM/sts.tsv"
    train_and_test(first, None, folder / "paper-pretrained", threads=1)
    arguments = f"malstm:augment=2,epochs=375,patience=375 {SICK} --init $MALSTM/paper-pretrained"
    train_and_test(arguments, "sick", folder / "paper", threads=1)


def chinese(folder: Path) -> None:
    arguments = "malstm $TEXTKIN_DATA/bq/train_part.tsv.gz --dev $TEXTKIN_DATA/bq/dev.tsv"
    train_and_test(arguments, "bq", folder / "bq", threads=1)
    for peer in ("tfidf", "hybrid"):
        print(peer)
        test_figures(textkin.load(peer), "bq", threads=1)


def long_texts(folder: Path) -> None:
    """SICK with each second sentence hidden at a random place in a passage of a novel. Dev figures only."""
    random = np.random.default_rng(0)
    filler = " ".join(data.lines("text_en_novels/novels.txt")[:20_000]).replace('"', "").split()

    def hidden(sentence: str) -> str:
        start, before = random.integers(len(filler) - _FILLER_WORDS), random.integers(_FILLER_WORDS + 1)
        passage = filler[start : start + _FILLER_WORDS]
        return " ".join([*passage[:before], sentence, *passage[before:]])

    for split in ("train", "dev"):
        _write_pairs(
            folder / f"long-{split}.tsv", ((a, hidden(b), y) for a, b, y in _pairs(f"sick/{split}.tsv"))
        )
    for pooling in ("max", "last", "attention"):
        arguments = f"malstm:pooling={pooling},epochs=5 $MALSTM/long-train.tsv --dev $MALSTM/long-dev.tsv"
        train_and_test(arguments, None, folder / f"long-{pooling}", threads=1)


def main() -> None:
    parts = {part.__name__: part for part in (steps, seeds, variants, paper, chinese, long_texts)}
    if len(sys.argv) < 2 or not parts.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}The parts: {', '.join(parts)}.")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["MALSTM"] = str(folder)
    for name in sys.argv[2:] or parts:
        parts[name](folder)


if __name__ == "__main__":
    main()
