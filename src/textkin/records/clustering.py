"""Groups from links: the surest links join first, and no group holds two rows that contradict each other."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from textkin.neighbours.hits import Hits
from textkin.support.arrays import Flags, Floats, Ints, are_among, distinct
from textkin.support.sparse import ranges

# A member is first checked against this many others. Only a group that passes is checked pair by pair.
_FIRST_CHECKS = 10
#: In a larger group, each member is checked against this many of the others.
LARGEST_FULLY_CHECKED = 500


def cluster(count: int, links: Hits, contradict: Callable[[Ints, Ints], Flags]) -> tuple[Ints, Hits]:
    """Each record's group, as the number of its first record, and the links that hold the groups together.

    Args:
        count: The number of records.
        links: The pairs to join if they can be, each once.
        contradict: Which of some pairs of records cannot be the same.
    """
    links = links.where(np.lexsort((links.documents, links.queries, -links.similarity)))
    groups, enemies = np.arange(count), defaultdict[int, set[int]](set)
    checked = np.sort(links.unordered_codes())
    settled = []
    while links.size:
        used = links.where(join_links(links, enemies, groups))
        members, troubled = distinct(links.queries, links.documents), np.zeros(count, bool)
        for reach in (_FIRST_CHECKS, LARGEST_FULLY_CHECKED):
            first, second = pairs_within(members[~troubled[groups[members]]], groups, reach)
            pairs = (first << 32) | second
            pairs = pairs[~are_among(pairs, checked)]
            checked = distinct(checked, pairs)
            first, second = pairs >> 32, pairs & 0xFFFFFFFF
            found = contradict(first, second)
            troubled[groups[first[found]]] = True
            for a, b in zip(first[found].tolist(), second[found].tolist(), strict=True):
                enemies[a].add(b)
                enemies[b].add(a)
        # A troubled group's members may suit a neighbouring group once they are freed.
        is_open = _spread(links, troubled[groups])
        settled.append(used.where(~is_open[used.queries]))
        links = links.where(is_open[links.queries])
    return groups, Hits.joined(settled)


def orient(tree: Hits, is_root: Flags) -> tuple[Ints, Floats]:
    """Each node's parent in its tree, and that link's score. A root's is itself, with 1."""
    parents, scores, is_reached = np.arange(len(is_root)), np.ones(len(is_root)), is_root.copy()
    a, b, similarity = tree
    tree = Hits(np.append(a, b), np.append(b, a), np.tile(similarity, 2))
    while (tree := tree.where(~is_reached[tree.queries])).size:
        nodes, reached, found = tree.where(is_reached[tree.documents])
        parents[nodes], scores[nodes], is_reached[nodes] = reached, found, True
    return parents, scores


def find_components(count: int, a: Ints, b: Ints) -> Ints:
    """For each of so many nodes, the first that it is connected to by these pairs."""
    firsts = np.arange(count)
    while (crossing := firsts[a] != firsts[b]).any():
        a, b = a[crossing], b[crossing]
        np.minimum.at(firsts, np.maximum(firsts[a], firsts[b]), np.minimum(firsts[a], firsts[b]))
        while (firsts != (further := firsts[firsts])).any():
            firsts = further
    return firsts


def _spread(links: Hits, marked: Flags) -> Flags:
    """Mark the whole of every connected component that has a marked record."""
    while (crossing := marked[links.queries] != marked[links.documents]).any():
        marked[links.queries[crossing]] = marked[links.documents[crossing]] = True
    return marked


def join_links(
    links: Hits, enemies: dict[int, set[int]], groups: Ints, is_anchor: Flags | None = None
) -> Flags:
    """Follow the links in order, by union-find, and tell which were used.

    Args:
        links: Pairs of records.
        enemies: The records with which each may not share a group.
        groups: Each linked record's is set to the first record of its group.
        is_anchor: Records of which no group may hold two.
    """
    parent = {record: record for record in distinct(links.queries, links.documents).tolist()}
    opposed = {record: others & parent.keys() for record, others in enemies.items() if record in parent}
    anchored = set() if is_anchor is None else {record for record in parent if is_anchor[record]}

    def root(record: int) -> int:
        while parent[record] != record:
            parent[record] = parent[parent[record]]
            record = parent[record]
        return record

    used = np.zeros(links.size, bool)
    for at, (a, b) in enumerate(zip(links.queries.tolist(), links.documents.tolist(), strict=True)):
        a, b = sorted((root(a), root(b)))
        if a != b and b not in opposed.get(a, ()) and not (a in anchored and b in anchored):
            parent[b], used[at] = a, True
            if b in anchored:
                anchored.add(a)
            for enemy in opposed.pop(b, ()):
                opposed[enemy].discard(b)
                opposed[enemy].add(a)
                opposed.setdefault(a, set()).add(enemy)
    groups[list(parent)] = list(map(root, list(parent)))
    return used


def pairs_within(members: Ints, groups: Ints, reach: int) -> tuple[Ints, Ints]:
    """Each member with `reach` others of its group, going round. The pairs are in order, the lower first."""
    members = members[np.argsort(groups[members], kind="stable")]
    starts, ends = (np.searchsorted(groups[members], groups[members], side) for side in ("left", "right"))
    sizes = ends - starts
    counts = np.minimum(sizes // 2, reach // 2)
    places = np.repeat(np.arange(len(members)), counts)
    steps = ranges(np.ones(len(members), np.int64), counts) * np.maximum(sizes // reach, 1)[places]
    others = starts[places] + (places - starts[places] + steps) % sizes[places]
    codes = distinct(Hits(members[places], members[others], np.zeros(0)).unordered_codes())
    return codes >> 32, codes & 0xFFFFFFFF
