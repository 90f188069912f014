"""Trees made from other trees: binary ones from dependencies, narrow ones from wide, and chains."""

from collections.abc import Sequence
from dataclasses import replace

from textkin.files.trees import ROOT, Tree


def chain(words: Sequence[str]) -> Tree:
    """Each word is the child of the next, so that a node covers the words up to its own."""
    return Tree("dependency", tuple(words), (*range(1, len(words)), ROOT))


def binarised(tree: Tree) -> Tree:
    """A binary constituency tree from a dependency tree.

    A head joins its right dependents and then its left ones, nearest first, so that a verb meets its object
    before its subject. Final punctuation joins last. A word's label goes to the whole phrase that it heads.
    """
    count, children = len(tree.words), tree.children()
    parents, phrase_of = [ROOT] * count, list(range(count))
    for head in tree.upwards():
        left = [child for child in children[head] if child < head]
        right = children[head][len(left) :]
        last = [right.pop()] if right and not any(map(str.isalnum, tree.words[right[-1]])) else []
        for child in (*right, *reversed(left), *last):
            parents[phrase_of[head]] = parents[phrase_of[child]] = len(parents)
            phrase_of[head] = len(parents)
            parents.append(ROOT)
    label_of = dict(zip(phrase_of, tree.labels, strict=False))
    labels = tuple(label_of.get(node, "") for node in range(len(parents))) if tree.labels else ()
    return Tree("constituency", tree.words, tuple(parents), labels, tree.original)


def narrowed(tree: Tree, most: int) -> Tree:
    """The tree with at most so many children to a node: the last of too many go under new, wordless nodes.

    Every old node keeps its number.
    """
    parents = list(tree.parents)
    for node, children in enumerate(tree.children()):
        while len(children) > most:
            for child in children[-most:]:
                parents[child] = len(parents)
            children[-most:] = [len(parents)]
            parents.append(node)
    labels = tree.labels + ("",) * (len(parents) - len(tree)) if tree.labels else ()
    return replace(tree, parents=tuple(parents), labels=labels)


def with_labels_of(tree: Tree, labelled: Tree) -> Tree:
    """`tree`, with the labels that another parse of its words gives to the same spans."""
    spans = labelled.spans()
    label_of = {spans[node]: labelled.label(node) for node in labelled.upwards() if labelled.label(node)}
    return replace(tree, labels=tuple(label_of.get(span, "") for span in tree.spans()))
