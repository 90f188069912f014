"""Which pairs are judged: each row's nearest few, at a cost that is bounded for each row.

In a large table a row has fewer candidates, and reads fewer postings for them. Two checks make up for that. A
row whose candidates all match is in a dense group, and is given more. And a trial on a sample of rows
shows whether links would be missed, so that all rows must search harder. Another sample measures the result.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from textkin.neighbours.hits import Hits
from textkin.records.search import UNLIMITED, Index, Search
from textkin.support.arrays import Floats, Ints, are_among, distinct
from textkin.support.errors import arg
from textkin.support.notices import counted
from textkin.support.progress import progress

# A trial may miss this share of its links, or so few that chance explains it.
_MISSED_IN_A_TRIAL, _FEW_MISSES = 0.01, 3
# About so many candidates and postings are shared among the rows, within these limits for one row.
_CANDIDATES, _DEPTHS = 400_000, (4, 20)
_POSTINGS = 100_000_000
# Lists grow with the table, so up to a point a row reads more of them.
_DOCUMENTS_PER_POSTING, _BUDGETS = 400, (400, 2500)
# What the budget is multiplied by, if the trial shows that it is too low.
_RAISES = (1, 2, 4, 8)
# So few rows are searched in full. Of more, one in a hundred is, within these limits.
_FEW_ROWS, _SAMPLES = 2000, (1000, 3000)


def depth_for(queries: int) -> int:
    """The candidates that each search gives each of so many left records."""
    return int(np.clip(_CANDIDATES // max(queries, 1), *_DEPTHS))


class Recall(NamedTuple):
    """What a full search of some rows says of the job's."""

    rows: int
    found: int
    links: int

    def describe(self) -> str:
        """For the user."""
        exact, sample = arg("exact", True), f"On {self.rows:,} sampled rows"
        if not self.links:
            return f"{sample} the search finds no link, and nor does {exact}."
        found = f"{self.found:,} of the {counted(self.links, 'link')} that {exact} finds"
        return f"{sample} the search finds {found}, a recall of {self.found / self.links:.1%}."


class CandidateSearch:
    """The candidates of one job. Within one table, a pair's earlier record comes first.

    Args:
        index: The right or only table's records.
        queries: The left or only table's, rising.
        documents: How many the index has.
        is_one_table: Whether they are the same.
        exact: Whether every row must read all its postings.
    """

    def __init__(self, index: Index, queries: Ints, documents: int, is_one_table: bool, exact: bool) -> None:
        self._index, self._queries, self._is_one_table = index, queries, is_one_table
        is_full = exact or len(queries) <= _FEW_ROWS
        budget = max(
            _POSTINGS // max(len(queries), 1), int(np.clip(documents // _DOCUMENTS_PER_POSTING, *_BUDGETS))
        )
        self._search = Search(depth_for(len(queries)), UNLIMITED if is_full else budget)
        #: After `find_more`, unless the search was full.
        self.recall: Recall | None = None

    def choose_budget(self, judge: Callable[[Hits, Ints], Floats]) -> None:
        """Double the budget until it finds enough of the links that a far higher one finds for a sample.

        Args:
            judge: Gives the log odds of pairs, which are the candidates of the given rows.
        """
        if self._search.budget == UNLIMITED:
            return
        (depth, least), sample = self._search, self._sample(second=False)
        found = self._distinct(self._pairs(sample, Search(depth, 2 * _RAISES[-1] * least)))
        links = found.where(judge(found, sample) > 0)
        allowed, misses = max(_MISSED_IN_A_TRIAL * links.size, _FEW_MISSES), []
        for times in _RAISES:
            tried = self._pairs(distinct(self._list_ends(links)), Search(depth, times * least))
            misses.append(links.size - are_among(_codes(links), _codes(self._distinct(tried))).sum())
            if misses[-1] <= allowed:
                break
        self._search = Search(depth, _RAISES[np.argmin(misses)] * least)

    def find(self, also: tuple[Ints, Ints]) -> Hits:
        """Each pair once and in order, with these too. Across tables, with the similarity of its leads."""
        return self._distinct(self._pairs(self._queries, self._search), also)

    def find_more(self, judged: Hits, judge: Callable[[Ints, Ints], Floats]) -> Hits:
        """The further pairs that dense groups call for. It also sets `recall`.

        Args:
            judged: The pairs from `find`, with their log odds.
            judge: Gives the log odds of other pairs.
        """
        (depth, budget), known = self._search, _codes(judged)
        linked = judged.where(judged.similarity > 0)
        ends = self._list_ends(linked)
        dense = np.flatnonzero(np.bincount(ends) >= depth) if depth < _DEPTHS[1] else ends[:0]

        def only_new(pairs: Hits) -> Hits:
            return pairs.where(~are_among(_codes(pairs), known))

        more = only_new(self._distinct(self._pairs(dense, Search(_DEPTHS[1], budget))))
        if budget != UNLIMITED:
            sample = self._sample(second=True)  # the first would flatter the budget that it chose
            deep = self._pairs(sample[are_among(sample, dense)], Search(_DEPTHS[1], UNLIMITED))
            full = self._distinct(chain(deep, self._pairs(sample, Search(depth, UNLIMITED))))
            new = only_new(full)
            new = new.where(judge(*new[:2]) > 0)
            old = int(are_among(_codes(full), _codes(linked)).sum())
            self.recall = Recall(
                len(sample), old + int(are_among(_codes(new), _codes(more)).sum()), old + new.size
            )
        return more

    def _sample(self, second: bool) -> Ints:
        """One of two samples that share no row, unless the rows are very few."""
        count = len(self._queries)
        step = max(count // int(np.clip(count // 100, *_SAMPLES)), 1)
        return self._queries[second * step // 2 :: step]

    def _list_ends(self, pairs: Hits) -> Ints:
        """The rows from which each pair can be found."""
        return np.append(pairs.queries, pairs.documents) if self._is_one_table else pairs.queries

    def _pairs(self, queries: Ints, search: Search) -> Iterable[Hits]:
        if not len(queries):
            return
        with progress("Searching", len(queries)) as advance:
            for done, (by_lead, *others) in self._index.search(queries, search):
                yield by_lead
                yield from (hits._replace(similarity=np.zeros(hits.size)) for hits in others)
                advance(done)

    def _distinct(self, parts: Iterable[Hits], also: tuple[Ints, Ints] | None = None) -> Hits:
        """Only a match reads the similarities, so a dedupe is spared their memory."""
        extra = [Hits(*also, np.zeros(len(also[0])))] if also else []
        if not self._is_one_table:
            return Hits.joined([*parts, *extra]).distinct()
        pairs = (Hits(np.minimum(a, b), np.maximum(a, b), c) for each in (parts, extra) for a, b, c in each)
        codes = distinct(np.zeros(0, np.int64), *map(_codes, pairs))
        return Hits(codes >> 32, codes & 0xFFFFFFFF, np.zeros(len(codes), np.float16))


def _codes(pairs: Hits) -> Ints:
    return np.asarray(pairs.queries << 32 | pairs.documents)
