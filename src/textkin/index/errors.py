"""The failures of an index that a program may want to tell apart from a mistake in its call."""

from pathlib import Path

from textkin.support.errors import TextkinError


class IndexLockedError(TextkinError):
    """Another writer held the index for longer than the timeout, or replaced it. Nothing was changed."""


class IndexDamagedError(TextkinError):
    """A file of the index is missing or is not as it was written."""


class IndexStorageError(TextkinError):
    """The disk refused a read or a write: it is full, read-only or failing. Nothing was changed."""


def damaged(folder: Path, cause: str, remedy: str = "") -> IndexDamagedError:
    remedy = remedy or "Restore it from a copy, or add the documents to a new index."
    return IndexDamagedError(f"The index {folder} is damaged: {cause}. {remedy}")
