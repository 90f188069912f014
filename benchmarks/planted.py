"""Large inputs with planted duplicates, built from real text, so that recall is known.

python -m benchmarks.planted documents 200000 documents.jsonl
python -m benchmarks.planted sentences 1000000 sentences.jsonl
python -m benchmarks.planted names 1000000 names.jsonl [SEED]
"""

import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import data

COPIED_SHARE = 0.1
SENTENCES_PER_DOCUMENT = 10


class Planted(NamedTuple):
    texts: list[str]
    #: The rows of each original and of its edited copy.
    pairs: list[tuple[int, int]]


@cache
def novel_sentences() -> list[str]:
    paragraphs = data.lines("text_en_novels/novels.txt")
    found = (sentence for line in paragraphs for sentence in re.split(r"(?<=[a-z]{3}[.!?]) ", line))
    return list(dict.fromkeys(sentence for sentence in found if 40 <= len(sentence) <= 250))


def documents(count: int, seed: int = 0) -> Planted:
    """Ten random sentences each. A tenth are copies of another with 1 to 10 words replaced."""
    random, pool = np.random.default_rng(seed), novel_sentences()
    copies = int(count * COPIED_SHARE)
    chosen = random.integers(len(pool), size=(count - copies, SENTENCES_PER_DOCUMENT)).tolist()
    texts = [" ".join(pool[at] for at in row) for row in chosen]
    return _with_copies(texts, copies, 10, random)


def sentences(count: int, seed: int = 0) -> Planted:
    """The novels' sentences and, once they run out, the first half of one joined to the second half of
    another. A tenth are copies of another with 1 to 3 words replaced.
    """
    random, pool = np.random.default_rng(seed), novel_sentences()
    originals = count - int(count * COPIED_SHARE)
    texts = [pool[at] for at in random.permutation(len(pool))[:originals].tolist()]
    for first, second in random.integers(len(pool), size=(originals - len(texts), 2)).tolist():
        start, end = pool[first].split(), pool[second].split()
        texts.append(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]))
    return _with_copies(texts, count - originals, 3, random)


def _with_copies(texts: list[str], copies: int, most_edits: int, random: np.random.Generator) -> Planted:
    pool, count = novel_sentences(), len(texts) + copies
    for original in texts[:copies]:
        words = original.split()
        for at in random.integers(len(words), size=random.integers(1, most_edits + 1)).tolist():
            words[at] = pool[random.integers(len(pool))].split()[-1]
        texts.append(" ".join(words))
    order = random.permutation(count)
    row_of = np.argsort(order).tolist()
    pairs = [(row_of[at], row_of[count - copies + at]) for at in range(copies)]
    return Planted([texts[at] for at in order.tolist()], pairs)


def names(count: int, seed: int = 0) -> Planted:
    """The real names and, once they run out, the first word of one, that of another and the rest of a
    third. A tenth are copies of another with one letter dropped, doubled or swapped with the next.
    """
    random = np.random.default_rng(seed)
    pool = [name for name in dict.fromkeys(data.table("names_en/names.tsv")["name"]) if len(name) >= 12]
    copies = int(count * COPIED_SHARE)
    texts = [pool[at] for at in random.permutation(len(pool))[: count - copies].tolist()]
    words = [name.split() for name in pool]
    for a, b, c in random.integers(len(pool), size=(count - copies - len(texts), 3)).tolist():
        texts.append(" ".join([words[a][0], words[b][0], *words[c][1:]]))
    originals = random.permutation(len(texts))[:copies].tolist()
    for at in originals:
        name, place = texts[at], int(random.integers(len(texts[at]) - 1))
        first, second = name[place : place + 2]
        slip = (second, first + first + second, second + first)[random.integers(3)]
        texts.append(name[:place] + slip + name[place + 2 :])
    order = random.permutation(count)
    row_of = np.argsort(order).tolist()
    pairs = [(row_of[at], row_of[copy]) for copy, at in enumerate(originals, count - copies)]
    return Planted([texts[at] for at in order.tolist()], pairs)


def write(planted: Planted, path: str) -> None:
    with open(path, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.writelines(
            json.dumps({"id": row, "text": text}) + "\n" for row, text in enumerate(planted.texts)
        )


def file_of(kind: str, count: int, folder: Path, seed: int = 0) -> Path:
    """Made by another process, since a child's peak memory counts from its parent's."""
    path = folder / f"{kind}-{count}-{seed}.jsonl"
    if not path.exists():
        subprocess.run([sys.executable, "-m", __name__, kind, str(count), path, str(seed)], check=True)
    return path


if __name__ == "__main__":
    kinds = {"documents": documents, "names": names, "sentences": sentences}
    write(kinds[sys.argv[1]](int(sys.argv[2]), *map(int, sys.argv[4:])), sys.argv[3])
