"""A job in pieces meets each text once for every part, and must encode it only once."""

from collections import Counter

import pytest

import textkin
from textkin.methods.pretrained.runtime.encoder import SentenceEncoder
from textkin.scale.budget import Budget


def test_each_text_is_encoded_once(tiny_encoder, tmp_path, monkeypatch):
    words = ["red", "kettle", "cat", "the", "blue", "mug"]
    names = [f"{a} {b}" for a in words for b in words]
    (table := tmp_path / "names.txt").write_text("\n".join(names), encoding="utf-8")
    options = {"method": f"transformer:model={tiny_encoder},precision=fp32", "threshold": 0.9}
    expected = textkin.dedupe(table, **options)
    encoded, encode = Counter(), SentenceEncoder.encode

    def counting(self, texts, *arguments):
        encoded.update(texts)
        return encode(self, texts, *arguments)

    monkeypatch.setattr(SentenceEncoder, "encode", counting)
    monkeypatch.setattr(Budget, "for_tasks", lambda self, rows=0: 30_000)
    textkin.Scale().dedupe(table, tmp_path / "out.csv", **options)
    assert [encoded[name] for name in names] == [1] * len(names)
    rows = [line.split(",") for line in (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()[1:]]
    assert expected.groups
    assert [row[2] for row in rows] == [member.group for member in expected]
    assert [float(row[4]) for row in rows] == pytest.approx([member.score for member in expected], abs=1e-5)
