"""A 64-bit hash of a text, the same in every process. Stored indexes rely on its values."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from textkin.support.arrays import Array


def hashes_of(texts: Iterable[str]) -> Array:
    digests = (blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8").copy()


def signed_hashes_of(texts: Iterable[str]) -> Array:
    """The same bits, for an array that also holds negative marks."""
    return hashes_of(texts).view("<i8")
