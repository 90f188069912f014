"""A damaged file is reported, never served."""

import random
import shutil

import pytest

from textkin import Index, TextkinError
from textkin.index import change
from textkin.index.errors import IndexDamagedError


@pytest.fixture
def sound(path, phrases, monkeypatch):
    """With a segment in a file, one in the database, and removed rows."""
    monkeypatch.setattr(change, "_LARGEST_INLINE_SEGMENT", 4000)
    with Index(path, "tfidf") as index:
        index.add([{"text": text, "shelf": number % 2} for number, text in enumerate(phrases(40))])
        index.add(["red mug and more"])
        index.remove([2, 3])
    assert len(list(path.glob("segment-*"))) == 1
    return path


def answers(path):
    with Index(path, create=False) as index:
        hits = [*index.search("red mug 密码", k=50), *index.search("oak", where="shelf=1")]
        by_id = [index.get(id) for id in range(1, 42, 3)]
        return len(index), index.documents(), by_id, hits, [hit.metadata for hit in hits]


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1 << at % 8
    file.write_bytes(content)


@pytest.mark.parametrize("pattern", ["index.db", "segment-*", "method-*/*.json", "method-*/hashes.npy"])
def test_a_flipped_bit_is_reported_or_changes_nothing(sound, pattern):
    (file,), expected, reported = sound.glob(pattern), answers(sound), 0
    content = file.read_bytes()
    for at in random.Random(0).sample([at for at, byte in enumerate(content) if byte], 40):
        flip(file, at)
        try:
            assert answers(sound) == expected
        except IndexDamagedError:
            reported += 1
        file.write_bytes(content)
    assert reported >= 10


@pytest.mark.parametrize("pattern", ["index.db", "segment-*", "method-*/*.json", "textkin-index.json"])
@pytest.mark.parametrize("share", [0, 0.5, None])
def test_a_short_or_missing_file_is_reported(sound, pattern, share):
    (file,) = sound.glob(pattern)
    content = file.read_bytes()
    file.unlink() if share is None else file.write_bytes(content[: int(share * len(content))])
    is_marker_gone = share is None and pattern == "textkin-index.json"
    with pytest.raises(TextkinError if is_marker_gone else IndexDamagedError):
        answers(sound)


def test_an_id_that_the_database_lost_is_not_called_absent(index):
    index.add([{"id": "needle", "text": "red mug"}])
    index.close()
    file = index.path / "index.db"
    content = file.read_bytes()
    flip(file, content.rindex(b"needle"))  # the list of ids lies after the documents
    with Index(index.path) as reopened, pytest.raises(IndexDamagedError, match="the list of ids"):
        reopened.remove("needle")


def test_a_lost_database_is_not_replaced_by_an_empty_one(sound):
    (sound / "index.db").write_bytes(b"")
    with pytest.raises(IndexDamagedError, match=r"index\.db"):
        Index(sound)
    assert list(sound.glob("segment-*"))


def test_refit_rebuilds_segments_and_the_method(sound):
    documents = answers(sound)[1]
    flip(next(sound.glob("segment-*")), 20)
    shutil.rmtree(next(sound.glob("method-*")))
    with Index(sound) as index:
        with pytest.raises(IndexDamagedError, match="`textkin index refit` rebuilds it"):
            index.info(verify=True)
        index.refit()
        assert (index.info(verify=True).documents, index.documents()) == (39, documents)
        assert index.search("red mug and more")[0].id == "41"


def test_damage_is_not_merged_into_a_new_segment(sound, phrases):
    (file,) = sound.glob("segment-*")
    flip(file, file.stat().st_size - 100)
    with Index(sound) as index:
        with pytest.raises(IndexDamagedError, match=file.name):
            index.add(phrases(40))
        assert len(index) == 39
