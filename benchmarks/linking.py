"""The matching and deduplication sets, and F1 on all of a set or on one half."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchmarks import data

Half = Callable[[str], bool]
MATCHING_SETS = {"abt_buy": "name", "dblp_acm": "title"}


def whole(entity: str) -> bool:
    return True


def held_out(entity: str) -> bool:
    return not data.is_dev(entity)


@dataclass
class Linking:
    left: dict[str, list[str]]
    right: dict[str, list[str]]
    on: str
    gold: set[tuple[str, str]]

    @classmethod
    def load(cls, name: str, *, half_right: bool = False) -> "Linking":
        """With `half_right`, half of the left rows have no true match, as in most real jobs."""
        right = data.table(f"{name}/table_b.tsv")
        if half_right:
            right = data.rows_where(right, [zlib.crc32(id.encode()) % 4 < 2 for id in right["id"]])
        links, present = data.table(f"{name}/matches.tsv"), set(right["id"])
        gold = {link for link in zip(links["id_a"], links["id_b"], strict=True) if link[1] in present}
        return cls(data.table(f"{name}/table_a.tsv"), right, MATCHING_SETS[name], gold)

    def f1(self, found: Iterable[tuple[str, str]], half: Half = whole) -> float:
        ours, gold = ({link for link in links if half(link[0])} for links in (found, self.gold))
        return 200 * len(ours & gold) / (len(ours) + len(gold))

    def pooled(self) -> tuple[list[str], list[str]]:
        """Both tables as one list to dedupe: its texts and their true clusters."""
        owner = {right: left for left, right in sorted(self.gold)}
        clusters = self.left["id"] + [owner.get(id, f"right {id}") for id in self.right["id"]]
        return self.left[self.on] + self.right[self.on], clusters


def pairwise_f1(groups: Sequence[object], clusters: Sequence[str], half: Half = whole) -> float:
    """F1 over the pairs that start from a row of this half."""
    rows = list(zip(groups, clusters, strict=True))
    in_group, in_cluster, in_both = Counter(groups), Counter(clusters), Counter(rows)
    rows = [row for row in rows if half(row[1])]
    right = sum(in_both[row] - 1 for row in rows)
    return 200 * right / sum(in_group[group] + in_cluster[cluster] - 2 for group, cluster in rows)
