"""The folder is rebuilt, swapped or moved while a program has it open."""

import os
import shutil

import pytest

import textkin
from textkin import Index, TextkinError
from textkin.index import change
from textkin.index.errors import IndexLockedError, IndexStorageError

needs_unix = pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open file be moved")


def texts(found):
    return [each.text for each in found]


@needs_unix
@pytest.mark.parametrize("moved", [False, True])
def test_an_open_index_follows_its_path(index, path, tmp_path, moved):
    index.add(["old kettle"])
    assert texts(index.search("kettle")) == ["old kettle"]
    path.rename(tmp_path / "old") if moved else shutil.rmtree(path)
    with pytest.raises(IndexStorageError, match="moved or deleted"):
        index.add(["lost kettle"])
    with Index(path, "jaccard") as rebuilt:
        rebuilt.add(["new kettle"])  # which leaves it at the same version
        assert texts(index.search("kettle")) == ["new kettle"]
        index.add(["last kettle"])
        with Index(path) as third:
            assert texts(third.search("kettle")) == ["new kettle", "last kettle"]
            assert third.info(verify=True).method == "jaccard"
    if moved:
        assert texts(textkin.search(tmp_path / "old", "kettle")) == ["old kettle"]


@needs_unix
def test_a_write_to_a_folder_that_goes_meanwhile_is_not_acknowledged(index, path, tmp_path, monkeypatch):
    index.add(["old kettle"])
    Index(tmp_path / "new", "bm25").close()

    def swap(self):
        shutil.rmtree(path)
        (tmp_path / "new").rename(path)

    monkeypatch.setattr(change.Change, "_reclaim", swap)
    with pytest.raises(IndexLockedError, match="Another index took the place"):
        index.add(["lost kettle"])
    assert len(index) == 0


def test_other_jobs_do_not_read_its_files_as_texts(index, path):
    index.add(["red mug"])
    with pytest.raises(TextkinError, match="is an index"):
        textkin.dedupe(path)
