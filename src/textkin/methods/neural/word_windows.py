"""Texts as windows of neighbouring words, for a convolution to read in steps of bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from textkin.methods.neural.batching import within_budget
from textkin.support.arrays import Array, Floats, Ints
from textkin.support.sparse import starts_of

WIDEST = 8
_WINDOWS_AT_ONCE = 4096
# In a longer line, training keeps no activations, and computes them again for the gradient.
_PLACES_REMEMBERED = 4 * _WINDOWS_AT_ONCE


class Windows(NamedTuple):
    """G stretches of S windows. A short stretch repeats its last window, which changes no maximum."""

    #: (G, S, width): where each word stands in its `Line`.
    places: Ints
    #: (G, S): a window's weight in the mean over its whole text; 0 for a repeat.
    shares: Floats


class Line:
    """Texts end to end, as rows of a table of word vectors. Row 0, all zeros, fills the gaps around them."""

    def __init__(self, table: Tensor, texts: Sequence[Ints]) -> None:
        self.table = table
        self.lengths = np.array([*map(len, texts)])
        self.starts = WIDEST + starts_of(self.lengths + WIDEST)[:-1]
        self.rows = self.laid_out(texts)

    @staticmethod
    def laid_out(values: Sequence[Array]) -> Array:
        """Something for each word of each text, put at the words' places, with zeros between."""
        gap = np.zeros((WIDEST, *values[0].shape[1:]), values[0].dtype)
        return np.concatenate([gap, *(part for text in values for part in (text, gap))])

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.table.device)

    def pooled(
        self, read: Callable[[Windows], tuple[Tensor, Tensor]], width: int, wide: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Each text's maxima and means, both (texts, features), from what `read` finds in its stretches.

        Narrow windows lie within a text, or pad one that is too short. Wide ones also hang over its ends.
        """
        forgets = torch.is_grad_enabled() and len(self.rows) > _PLACES_REMEMBERED
        found, texts = [], []
        for owners, windows in self._stretches(width, wide):
            found.append(checkpoint(read, windows, use_reentrant=False) if forgets else read(windows))
            texts.append(owners)
        if len(found) == 1:
            return found[0]
        maxima, parts = map(torch.cat, zip(*found, strict=True))
        owner, count = self.tensor(np.concatenate(texts)), len(self.lengths)
        lowest = maxima.new_full((count, maxima.shape[1]), -torch.inf)
        return (
            lowest.scatter_reduce(0, owner[:, None].expand_as(maxima), maxima, "amax"),
            parts.new_zeros(count, parts.shape[1]).index_add(0, owner, parts),
        )

    def _stretches(self, width: int, wide: bool) -> Iterator[tuple[Ints, Windows]]:
        """Groups of stretches, with the text of each. A lone group holds every text whole and in order."""
        overhang = width - 1 if wide else 0
        totals = np.maximum(self.lengths + 2 * overhang - width + 1, 1)
        pieces = -(-totals // _WINDOWS_AT_ONCE)
        owners = np.repeat(np.arange(len(totals)), pieces)
        skipped = (np.arange(len(owners)) - starts_of(pieces)[owners]) * _WINDOWS_AT_ONCE
        firsts = self.starts[owners] - overhang + skipped
        counts = np.minimum(totals[owners] - skipped, _WINDOWS_AT_ONCE)
        for group in map(np.sort, within_budget(counts, _WINDOWS_AT_ONCE)):
            steps, count = np.arange(counts[group].max()), counts[group, None]
            places = (firsts[group, None] + np.minimum(steps, count - 1))[:, :, None] + np.arange(width)
            shares = ((steps < count) / totals[owners[group], None]).astype(np.float32)
            yield owners[group], Windows(places, shares)
