import re

import pytest

LICENCE = "  1 WordNet 3.0 Copyright 2006, in miniature\n"
# Each synset's lemmas, and its hypernyms by their first lemmas. An instance's is marked with `!`.
SYNSETS = {
    "noun": [
        ("entity", ""),
        ("animal", "entity"),
        ("dog hound", "animal"),
        ("cat", "animal"),
        ("mouse", "animal"),
        ("Lassie", "!dog"),
        ("food", "entity"),
        ("hot_dog frankfurter", "food"),
        ("t-bone", "food"),
    ],
    "verb": [
        ("move", ""),
        ("walk", "move"),
        ("stroll", "walk"),
        ("think", ""),
        ("restrain", "inhibit"),
        ("inhibit", "restrain"),
    ],
    "adj": [("big large", ""), ("red", "")],
    "adv": [("fast quickly", "")],
}


def data_lines(letter, synsets, offsets):
    for lemmas, hypernyms in synsets:
        words = "".join(f"{lemma} 0 " for lemma in lemmas.split())
        pointers = "".join(
            f"@{'i' * name.startswith('!')} {offsets.get(name.lstrip('!'), 0):08} {letter} 0000 "
            for name in hypernyms.split()
        )
        offset, counts = offsets.get(lemmas.split()[0], 0), (len(lemmas.split()), len(hypernyms.split()))
        gloss = "not the pointer @ 00000001 n 0000"
        yield f"{offset:08} 05 {letter} {counts[0]:02x} {words}{counts[1]:03} {pointers}| {gloss}\n"


@pytest.fixture
def small_wordnet(tmp_path):
    """A database of our own, in WordNet's format."""
    folder = tmp_path / "WordNet" / "dict"
    folder.mkdir(parents=True)
    for (part, synsets), letter in zip(SYNSETS.items(), "nvar", strict=True):
        offsets, at = {}, len(LICENCE)
        for (lemmas, _), line in zip(synsets, data_lines(letter, synsets, {}), strict=True):
            offsets[lemmas.split()[0]], at = at, at + len(line)
        index = [
            f"{lemma.lower()} {letter} 1 1 @ 1 0 {offsets[lemmas.split()[0]]:08}  \n"
            for lemmas, _ in synsets
            for lemma in lemmas.split()
        ]
        (folder / f"data.{part}").write_bytes(
            "".join([LICENCE, *data_lines(letter, synsets, offsets)]).encode()
        )
        (folder / f"index.{part}").write_bytes("".join([LICENCE, *sorted(index)]).encode())
        (folder / f"{part}.exc").write_bytes(b"mice mouse\n" if part == "noun" else b"")
    (folder / "cntlist.rev").write_bytes(b"big%3:00:00:: 1 50\ncat%1:05:00:: 7 3\ndog%1:05:00:: 1 8\n")
    return folder


@pytest.fixture
def offset_of(small_wordnet):
    def find(lemma, part="noun"):
        index = (small_wordnet / f"index.{part}").read_text(encoding="utf-8")
        return int(re.search(rf"(?m)^{lemma} .* (\d{{8}})", index)[1])

    return find
