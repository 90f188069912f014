"""A batch of trees laid out by height, so that all the nodes of one height are computed together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from textkin.files.trees import ROOT, Tree
from textkin.support.arrays import Ints

NO_WORD = -1


class Shape(NamedTuple):
    """What batching needs to know of each node of one tree."""

    #: Its word's row in the table of vectors, or NO_WORD.
    words: Ints
    parents: Ints
    #: 0 for a leaf, else one more than its highest child.
    heights: Ints
    #: Its place among its parent's children, from the left.
    places: Ints
    root: int

    @classmethod
    def of(cls, tree: Tree, word_rows: Sequence[int]) -> "Shape":
        heights, places, children = [0] * len(tree), [0] * len(tree), tree.children()
        for node in tree.upwards():
            for place, child in enumerate(children[node]):
                heights[node], places[child] = max(heights[node], heights[child] + 1), place
        words = [*word_rows, *[NO_WORD] * (len(tree) - len(word_rows))]
        return cls(np.array(words), np.array(tree.parents), np.array(heights), np.array(places), tree.root)

    @classmethod
    def chain(cls, word_rows: Ints) -> "Shape":
        steps = np.arange(len(word_rows))
        return cls(word_rows, np.append(steps[1:], ROOT), steps, np.zeros_like(steps), len(steps) - 1)


class Children(NamedTuple):
    """The K children of the M nodes of one height."""

    h: Tensor  # (K, d)
    c: Tensor  # (K, d)
    #: Which of the M nodes is each one's parent, and its place among that parent's children.
    parents: Tensor  # (K,)
    places: Tensor  # (K,)
    parent_count: int


@dataclass
class Forest:
    """Nodes are sorted by height, then by their parent's height.

    So the states of one height fall into runs, each wanted by one later height. Every state is handed on
    once, and the work is linear in the number of nodes however deep the trees are.
    """

    #: The distinct word rows, and for each sorted node its place among them, or their count for no word.
    words: Tensor
    node_words: Tensor
    #: Each node's place in the sorted order, and each tree's first node and root, counted tree after tree.
    sorted_places: Tensor
    starts: Ints
    roots: Ints
    #: For each height: how many nodes it has, and how many of them each later height wants.
    sizes: list[int]
    runs: list[dict[int, int]]
    #: For each height, its children's `parents` and `places`, in the order in which their runs arrive.
    links: list[tuple[Tensor, Tensor]]

    @classmethod
    def of(cls, shapes: Sequence[Shape], device: torch.device) -> "Forest":
        lengths = [len(shape.parents) for shape in shapes]
        starts = np.cumsum(lengths) - lengths
        words, parents, heights, places = (np.concatenate([s[at] for s in shapes]) for at in range(4))
        roots = starts + [shape.root for shape in shapes]
        parents = parents + np.repeat(starts, lengths)
        sizes = np.bincount(heights)
        wanted_by = heights[parents]
        wanted_by[roots] = len(sizes)  # a height that never comes

        order = np.lexsort((wanted_by, heights))
        sorted_places = np.argsort(order)
        runs: list[dict[int, int]] = [{} for _ in sizes]
        codes, counts = np.unique(heights * (len(sizes) + 1) + wanted_by, return_counts=True)
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            height, later = divmod(code, len(sizes) + 1)
            runs[height][later] = count

        arriving = order[np.argsort(wanted_by[order], kind="stable")]
        within_height = sorted_places - (np.cumsum(sizes) - sizes)[heights]
        links = torch.as_tensor(np.stack([within_height[parents[arriving]], places[arriving]]), device=device)
        by_height = links.split(np.bincount(wanted_by).tolist(), dim=1)

        distinct = np.unique(words[words != NO_WORD])
        node_words = np.where(words == NO_WORD, len(distinct), np.searchsorted(distinct, words))[order]
        return cls(
            torch.as_tensor(distinct, device=device),
            torch.as_tensor(node_words, device=device),
            torch.as_tensor(sorted_places, device=device),
            starts,
            roots,
            sizes.tolist(),
            runs,
            [(link[0], link[1]) for link in by_height],
        )

    def climb(
        self,
        leaves: tuple[Tensor, Tensor],
        step: Callable[[int, Children], tuple[Tensor, Tensor]],
        nodes: Ints,
    ) -> Tensor:
        """The h of these nodes, from the leaves' (h, c) and `step(height, children)` above them."""
        waiting: list[list[tuple[Tensor, Tensor]]] = [[] for _ in range(len(self.sizes) + 1)]
        (h, c), states = leaves, []
        for height, runs in enumerate(self.runs):
            if height:
                hs, cs = zip(*waiting[height], strict=True)
                waiting[height] = []
                h, c = step(
                    height, Children(_joined(hs), _joined(cs), *self.links[height], self.sizes[height])
                )
            states.append(h)
            lengths = list(runs.values())
            for later, *run in zip(runs, h.split(lengths), c.split(lengths), strict=True):
                waiting[later].append((run[0], run[1]))
        return torch.cat(states).index_select(0, self.sorted_places[torch.as_tensor(nodes, device=h.device)])


def _joined(runs: Sequence[Tensor]) -> Tensor:
    return runs[0] if len(runs) == 1 else torch.cat(list(runs))
