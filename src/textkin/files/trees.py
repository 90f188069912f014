"""A parse tree as flat tuples, so that nothing which walks it needs recursion."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from textkin.support.errors import TextkinError
from textkin.support.notices import counted

Kind = Literal["dependency", "constituency"]
ROOT = -1


@dataclass(frozen=True)
class Tree:
    """Node i is `words[i]`. In a constituency tree the words are the leaves, and the phrases follow them."""

    kind: Kind
    words: tuple[str, ...]
    #: Each node's parent, from 0, or ROOT.
    parents: tuple[int, ...]
    #: Each node's label, blank where it has none. Empty if no node has one.
    labels: tuple[str, ...] = ()
    #: The sentence before it was cut into words, where that is known.
    original: str = field(default="", compare=False)

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def root(self) -> int:
        return self.parents.index(ROOT)

    @property
    def text(self) -> str:
        return self.original or " ".join(self.words)

    def label(self, node: int) -> str:
        return self.labels[node] if self.labels else ""

    def upwards(self) -> list[int]:
        """The nodes, each after all its children. Those on a cycle are missing."""
        waiting = [0] * (len(self) + 1)  # the last counts for ROOT
        for parent in self.parents:
            waiting[parent] += 1
        order = [node for node in range(len(self)) if not waiting[node]]
        for node in order:
            parent = self.parents[node]
            waiting[parent] -= 1
            if parent != ROOT and not waiting[parent]:
                order.append(parent)
        return order

    def spans(self) -> list[tuple[int, int]]:
        """For each node, the start and stop of the stretch of words that it covers."""
        count = len(self.words)
        spans = [(node, node + 1) if node < count else (count, 0) for node in range(len(self))]
        for node in self.upwards()[:-1]:
            (start, stop), above = spans[node], spans[self.parents[node]]
            spans[self.parents[node]] = min(start, above[0]), max(stop, above[1])
        return spans

    def children(self) -> list[list[int]]:
        """Each node's children, from left to right."""
        spans = self.spans()
        children: list[list[int]] = [[] for _ in self.parents]
        for node in sorted(range(len(self)), key=lambda n: n if n < len(self.words) else spans[n][0]):
            if self.parents[node] != ROOT:
                children[self.parents[node]].append(node)
        return children


def checked_tree(
    kind: Kind,
    words: Sequence[str],
    heads: Sequence[str],
    where: str,
    labels: Sequence[str] = (),
    original: str = "",
) -> Tree:
    """A tree from parents as files give them: from 1, with 0 for the root. `where` names it in errors."""

    def fault(cause: str) -> TextkinError:
        return TextkinError(f"The tree in {where} {cause}")

    if not words or len(heads) < len(words) or (kind == "dependency" and len(heads) > len(words)):
        wanted = "each word" if kind == "dependency" else "each word and then each phrase"
        raise fault(
            f"has {counted(len(words), 'word')} and {counted(len(heads), 'parent')}. "
            f"Put a space between the parser's tokens, and give a parent for {wanted}."
        )
    for node, head in enumerate(heads, 1):
        if not (head.isascii() and head.isdigit() and len(head) < 10 and int(head) <= len(heads)):
            raise fault(
                f"gives node {node} the parent {head[:20]!r}. "
                f"A parent is a number from 1 to {len(heads)}, or 0 for the root."
            )
    parents = tuple(int(head) - 1 for head in heads)
    if (roots := parents.count(ROOT)) != 1:
        raise fault(f"has {f'{roots} roots' if roots else 'no root'}. Give exactly one node the parent 0.")
    tree = Tree(kind, tuple(words), parents, tuple(labels) if any(labels) else (), original)
    if on_cycle := set(range(len(tree))).difference(tree.upwards()):
        raise fault(f"has a cycle: node {min(on_cycle) + 1} is its own ancestor. Correct its parent.")
    if kind == "constituency" and (odd := set(range(len(words), len(tree))) ^ (set(parents) - {ROOT})):
        cause = "is a word with children" if min(odd) < len(words) else "is a phrase with no children"
        raise fault(f"is no constituency tree: node {min(odd) + 1} {cause}. List words first, then phrases.")
    return tree
