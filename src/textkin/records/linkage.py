"""Link the rows of one or two tables: find candidates, judge them, and weigh each against its rivals.

This is written once over `RecordSource`, which knows where the rows are. It holds only numbers.

Rows are numbered through the left table and then the right. Identical rows of one table and block are one
record. Records are numbered in order of their text, so nothing here depends on the order of the rows.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np

from textkin.methods.texts import BLANK
from textkin.neighbours.hits import SMALLEST_SCORE, Hits, rounded
from textkin.records import context
from textkin.records.candidates import CandidateSearch, Recall
from textkin.records.clustering import cluster, orient
from textkin.records.evidence import Evidence
from textkin.records.items import UniqueRecords
from textkin.records.judge import Judge, probability_of
from textkin.records.linker import Decided, Groups, Linker
from textkin.records.schema import Field
from textkin.records.search import Index
from textkin.records.table import Cells
from textkin.records.weights import RULED_OUT, Correction, FieldWeights, Odds
from textkin.support.arrays import Array, Flags, Floats, Ints, are_among, distinct
from textkin.support.hashes import signed_hashes_of
from textkin.support.threads import in_parallel, spans

# A row that has none of these, nor its lead, is not the same as another just for being identical.
_NAMING_KINDS = ("phone", "email", "id", "address")
# Up to this many pairs, all are judged.
_FEW_PAIRS = 100
_PAIRS_FITTED_ON, _PAIRS_AT_ONCE = 300_000, 30_000
_RUNS_OF_RIVALS, _RIVALS_AT_ONCE = 8, 200_000
_SUREST, _EQUAL = 13.0, 30.0
_CONTRADICTION = -3.0
# The kinds of lead for which a weak likeness can be the match. Two people's names are often alike.
_LOOKED_UP = ("text", "company", "product", "address")
#: The kinds of lead whose wording varies from one source to the next.
TITLES = ("text", "product")
_SHIFTS, _RAREST_PARTNERS = {False: (-3.0, 3.0), True: (-1.0, 0.5)}, -4.0
#: A pair between these probabilities is doubtful.
POSSIBLE, SURE = 0.2, 0.8
# A pair that shares its probability with rivals keeps at least this much.
_OUTRIVALLED = 0.02


class Survey(NamedTuple):
    """A few numbers for each row."""

    #: Of its normalised cells, or BLANK if all are blank.
    hashes: Ints
    #: The first bytes of its lead, as a number that sorts as they do.
    prefixes: Array
    #: How many of its fields are filled, and whether one of them names it.
    filled: Array
    is_named: Flags
    #: A hash of its cells that must be equal.
    blocks: Ints

    @classmethod
    def of(cls, fields: Sequence[Field], cells: Cells, labels: Sequence[Sequence[str]]) -> "Survey":
        """From rows' normalised cells, and their cells in the columns to block on."""
        rows = len(cells[0])
        filled = np.array([np.fromiter(map(bool, column), bool, rows) for column in cells])
        hashes = signed_hashes_of(cells[0] if len(cells) == 1 else map("\0".join, zip(*cells, strict=True)))
        leads = np.array([key[:8].encode("utf-8", "surrogatepass") for key in cells[0]], "S8")
        naming = [not at or field.kind in _NAMING_KINDS for at, field in enumerate(fields)]
        written = (ascii([cell.strip() for cell in row]) for row in zip(*labels, strict=True))
        return cls(
            np.where(filled.any(axis=0), hashes, BLANK),
            leads.view(">u8").astype(np.uint64),
            filled.sum(axis=0, dtype=np.uint16),
            np.asarray(filled[naming].any(axis=0)),
            signed_hashes_of(written) if labels else np.zeros(rows, np.int8),
        )

    @classmethod
    def joined(cls, parts: Sequence["Survey"]) -> "Survey":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class RecordSet(Protocol):
    """A job's records, counted and ready. `Records` is one, and documents the calls."""

    def index(self, documents: Ints, blocks: Ints) -> Index: ...

    def compare(self, judge: Judge, left: Ints, right: Ints) -> Evidence: ...


class RecordSource(Protocol):
    """Where a job's rows are: in memory, or in pieces on disk."""

    fields: Sequence[Field]
    #: The number of rows in each table.
    sizes: Sequence[int]

    def survey(self) -> Survey: ...

    def prepare(self, rows: Ints) -> RecordSet:
        """Count these rows' keys. From now on a record is a place in `rows`."""


class _Remembered:
    """A `RecordSet` that compares each pair once, for a job that is decided again and again by one judge."""

    def __init__(self, records: RecordSet, fields: int) -> None:
        self._records, self._evidence = records, Evidence.blank(0, fields)
        self._codes: Ints = np.zeros(0, np.int64)

    def index(self, documents: Ints, blocks: Ints) -> Index:
        return self._records.index(documents, blocks)

    def compare(self, judge: Judge, left: Ints, right: Ints) -> Evidence:
        wanted = _codes(left, right)
        if len(new := distinct(wanted[~are_among(wanted, self._codes)])):
            found = self._records.compare(judge, new >> 32, new & 0xFFFFFFFF)
            order = np.argsort(codes := np.append(self._codes, new), kind="stable")
            self._codes, self._evidence = codes[order], Evidence.joined([self._evidence, found]).where(order)
        return self._evidence.where(np.searchsorted(self._codes, wanted))


class Linkage(Linker):
    """Give it its pairs with `link` or `take_pairs`, once."""

    def __init__(
        self, backend: RecordSource, judge: Judge, correction: Correction | None = None, strict: bool = False
    ) -> None:
        self.fields, self.judge, self.correction, self.strict = backend.fields, judge, correction, strict
        self._left_rows = backend.sizes[0]
        survey = backend.survey()
        self.record_of, self.rows = _number_records(survey, self._left_rows)
        self.survey = Survey._make(column[self.rows] for column in survey)
        self.records = backend.prepare(self.rows)
        self.left = UniqueRecords.of(self.record_of[: self._left_rows])
        self.right = (
            self.left if len(backend.sizes) == 1 else UniqueRecords.of(self.record_of[self._left_rows :])
        )
        self._blocks = np.cumsum(np.diff(self.survey.blocks, prepend=self.survey.blocks[:1]) != 0)
        self._rivals = np.maximum(np.bincount(self._blocks[self.right.records], minlength=len(self.rows)), 1)
        self.weights, self.shift = FieldWeights.prior(self.fields), 0.0
        #: Pairs of records and their probabilities, in order. Within one table the earlier comes first.
        self.links = Hits.joined([])
        #: What a sample showed of a search that took shortcuts.
        self.recall: Recall | None = None
        #: What the job's decisions taught. It applies after any `correction`.
        self.lesson: Correction | None = None
        self._untaught: Self | None = None

    @property
    def caveat(self) -> str | None:
        return self.recall and self.recall.describe()

    def link(self, one_to_one: bool = False, exact: bool = False) -> None:
        """Find and judge the candidates.

        Args:
            one_to_one: Whether no row has two partners.
            exact: Whether the search must read every posting.
        """
        (a, b, cosines), evidence, logits = self._judge_candidates(exact)
        # What revises a name's or a title's odds by the table would lift a sentence's opposite too.
        by_table = not self.fields[0].holds_sentences
        if by_table and not self.is_one_table and self.fields[0].kind in _LOOKED_UP:
            evidence = context.revise_candidates(
                Hits(a, b, logits), cosines, evidence, len(self.left), self.judge.match_context
            )
            logits = self._weigh_all(evidence, a, b)
        elif by_table and self.correction is None and (rarity := self._fit_prior(Hits(a, b, logits))):
            self.weights = replace(self.weights, partners=self.weights.partners + rarity)
            logits = self._weigh_all(evidence, a, b)
        del evidence, cosines
        self._one_to_one = one_to_one
        kept = np.flatnonzero(logits + self.shift > context.HOPELESS)
        kept = kept[np.argsort(_codes(a[kept], b[kept]), kind="stable")]
        self._judged = Hits(a[kept], b[kept], logits[kept] + self.shift)
        del a, b, logits, kept
        self._weigh_rivals(self._judged)

    def _weigh_rivals(self, found: Hits) -> None:
        """Set `links` from each pair's own log odds. The pairs are in order."""
        chances = np.full(found.size, 1 - SMALLEST_SCORE)
        for ranked, pairs in _by_query(found, self.is_one_table):
            own = context.discount_rivals(ranked, lambda *pair: probability_of(-self._odds(*pair).unopposed))
            np.minimum.at(chances, pairs, rounded(own))  # as likely as the less sure of its two rows finds it
        if self._one_to_one:
            copies = np.bincount(self.record_of[self.record_of != BLANK])
            assigned = rounded(context.assign_softly(found, copies, copies, len(self.right)))
            chances = np.clip(assigned, chances, 1 - SMALLEST_SCORE)
        chances[self._are_equal(*found[:2])] = 1
        self.links = found._replace(similarity=chances)

    def learn(self, decided: Decided | None) -> Self:
        start = self._untaught or self
        if decided is None:
            return start
        from textkin.records.learning import learn_from_decisions

        if not isinstance(start.records, _Remembered):
            start.records = _Remembered(start.records, len(self.fields))
        a, b, logits = start._judged
        labels, is_binding = start._label(decided)
        evidence, taught = start.records.compare(self.judge, a, b), copy.copy(start)
        is_open = ~start._are_equal(a, b)
        scores = start.links.similarity[
            np.searchsorted(_codes(start.links.queries, start.links.documents), _codes(a, b))
        ]
        own, pairs = logits - start.shift, Hits(a, b, scores).where(is_open)
        taught.lesson = learn_from_decisions(
            self.fields, pairs, own[is_open], evidence.where(is_open), labels[is_open]
        )
        if taught.lesson:
            revised = np.minimum(taught.lesson.apply(own, evidence, self.fields), _SUREST)
            logits = np.where(is_open, revised + start.shift, logits)
        # So that its rivals take note. In one table they may be further copies, which the groups sort out.
        logits = np.where(is_open & is_binding & (labels == 1) & (not self.is_one_table), _SUREST, logits)
        taught._untaught = start
        taught._weigh_rivals(Hits(a, b, logits).where(~(is_open & is_binding & (labels == 0))))
        return taught

    def _label(self, decided: Decided) -> tuple[Floats, Flags]:
        """For each judged pair: its label or NaN; and whether the label binds it, as it has no copies."""
        a, b, filled = self._filled_pairs(decided.a, decided.b)
        if self.is_one_table:
            a, b = np.minimum(a, b), np.maximum(a, b)
        _, ours, theirs = np.intersect1d(_codes(*self._judged[:2]), _codes(a, b), return_indices=True)
        labels, copies = np.full(self._judged.size, np.nan), np.bincount(self.record_of + 1)[1:]
        labels[ours] = decided.same[filled[theirs]]
        return labels, (copies[self._judged.queries] == 1) & (copies[self._judged.documents] == 1)

    @property
    def corrections(self) -> list[Correction]:
        """In the order in which they apply."""
        return [each for each in (self.correction, self.lesson) if each is not None]

    def take_pairs(self, left_rows: Ints, right_rows: Ints) -> Floats:
        """The probability of each of these pairs of rows, with the fields' weights fitted to them."""
        a, b, filled = self._filled_pairs(left_rows, right_rows)
        self._rivals = np.ones_like(self._rivals)  # someone chose these pairs, so they are not chance
        evidence = self.records.compare(self.judge, a, b)
        logits = self._fit(evidence, a, b)
        if self.correction is None and self.fields[0].kind in TITLES and not self.fields[0].holds_sentences:
            logits = self._weigh_all(context.revise_pairs(evidence, self.judge.pair_context), a, b)
        scores = np.zeros(len(left_rows))
        scores[filled] = self._as_scores(logits, a, b)
        return scores

    def _judge_candidates(self, exact: bool) -> tuple[Hits, Evidence, Floats]:
        """Each pair once, with the similarity of its leads; its evidence; and its log odds, once fitted."""
        queries, documents = np.sort(self.left.records), np.sort(self.right.records)
        if len(queries) * len(documents) <= _FEW_PAIRS:
            a, b = np.repeat(queries, len(documents)), np.tile(documents, len(queries))
        else:
            a = np.flatnonzero(self.survey.hashes[1:] == self.survey.hashes[:-1])
            a = a[self._are_equal(a, a + 1)]
            b = a + 1
        is_open = (a != b) & (self._blocks[a] == self._blocks[b])
        index = self.records.index(documents, self._blocks)
        search = CandidateSearch(index, queries, len(documents), self.is_one_table, exact)
        search.choose_budget(self._judge_trial)
        found = search.find((a[is_open], b[is_open]))
        evidence = self.records.compare(self.judge, *found[:2])
        logits = self._fit(evidence, *found[:2])
        if self.is_one_table and self.correction is None:  # for now, to tell which pairs will be links
            self._fit_prior(found._replace(similarity=logits))
        judged = found._replace(similarity=logits + self.shift)
        more = search.find_more(judged, lambda *pair: self._odds(*pair).same + self.shift)
        self.recall = search.recall
        del search, index, judged
        if more.size:
            added = self.records.compare(self.judge, *more[:2])
            found, logits = Hits.joined([found, more]), np.append(logits, self._weigh_all(added, *more[:2]))
            evidence = Evidence.joined([evidence, added])
        return found, evidence, logits

    def _judge_trial(self, found: Hits, rows: Ints) -> Floats:
        """The log odds of some rows' candidates, as if they were the whole job. Nothing learnt is kept."""
        trial = copy.copy(self)
        logits = trial._fit(self.records.compare(self.judge, *found[:2]), *found[:2])
        if self.is_one_table and self.correction is None:
            trial._fit_prior(found._replace(similarity=logits), rows)
        return logits + trial.shift

    def _fit_prior(self, links: Hits, rows: Ints | None = None) -> float:
        """Set `shift` from the share of rows that have a partner, and give what is left of it for chance.

        Where few rows have one, a likeness is far more often chance. It is little more often a look-alike.
        """
        best = np.full(len(self.rows), -np.inf)
        np.maximum.at(best, links.queries, links.similarity)
        if self.is_one_table:
            np.maximum.at(best, links.documents, links.similarity)
            best[self.left.records[self.left.sizes > 1]] = _EQUAL
        lowest, highest = _SHIFTS[self.is_one_table]
        fitted = context.fit_prior(
            best[self.left.records if rows is None else rows], _RAREST_PARTNERS, highest
        )
        self.shift = max(fitted, lowest)
        return fitted - self.shift

    def _fit(self, evidence: Evidence, a: Ints, b: Ints) -> Floats:
        """Fit the fields' weights to these pairs, and give their log odds."""
        sample = slice(None, None, len(a) // _PAIRS_FITTED_ON + 1)
        self.weights = self.weights.fitted(evidence.where(sample), self._rivals[self._blocks[b[sample]]])
        return self._weigh_all(evidence, a, b)

    def _weigh_all(self, evidence: Evidence, a: Ints, b: Ints) -> Floats:
        parts = [slice(*span) for span in spans(len(a), _PAIRS_AT_ONCE)]
        logits = in_parallel(lambda part: self.weigh(evidence.where(part), a[part], b[part]).same, parts)
        return np.concatenate([np.zeros(0), *logits])

    def weigh(self, evidence: Evidence, a: Ints, b: Ints) -> Odds:
        """The log odds of pairs of records, before the job's prior and their rivals."""
        same, unopposed = self.weights.odds(evidence, self._rivals[self._blocks[b]])
        for correction in self.corrections:
            corrected = correction.apply(same, evidence, self.fields)
            same, unopposed = corrected, np.maximum(unopposed + corrected - same, corrected)
        ruled_out = self.weights.rules_out(evidence).any(axis=1) | (self.strict & (evidence.conflicts > 0))
        is_equal = self._are_equal(a, b)
        return Odds(
            *(
                np.select([is_equal, ruled_out], [_EQUAL, RULED_OUT], np.minimum(o, _SUREST))
                for o in (same, unopposed)
            )
        )

    def _odds(self, a: Ints, b: Ints) -> Odds:
        return self.weigh(self.records.compare(self.judge, a, b), a, b)

    def _are_equal(self, a: Ints, b: Ints) -> Flags:
        hashes, blocks = self.survey.hashes, self.survey.blocks
        return np.asarray((hashes[a] == hashes[b]) & (blocks[a] == blocks[b]) & self.survey.is_named[a])

    def _as_scores(self, logits: Floats, a: Ints, b: Ints) -> Floats:
        chances = np.minimum(rounded(probability_of(logits + self.shift)), 1 - SMALLEST_SCORE)
        return np.where(self._are_equal(a, b), 1, chances)

    def records_of(self, left_rows: Ints, right_rows: Ints) -> tuple[Ints, Ints]:
        """Each row's record, or BLANK. Each table's rows are numbered from 0."""
        return self.record_of[left_rows], self.record_of[
            right_rows + self._left_rows * (not self.is_one_table)
        ]

    def _filled_pairs(self, left_rows: Ints, right_rows: Ints) -> tuple[Ints, Ints, Ints]:
        """The records of the pairs that have no blank row, and which pairs those are."""
        a, b = self.records_of(left_rows, right_rows)
        filled = np.flatnonzero((a != BLANK) & (b != BLANK))
        return a[filled], b[filled], filled

    def evidence(self, left_rows: Ints, right_rows: Ints) -> Evidence:
        """What the fields say of pairs of rows. Each table's rows are numbered from 0."""
        a, b, filled = self._filled_pairs(left_rows, right_rows)
        evidence = Evidence.blank(len(left_rows), len(self.fields))
        for column, found in zip(evidence, self.records.compare(self.judge, a, b), strict=True):
            column[filled] = found
        return evidence

    def scores(self, left_rows: Ints, right_rows: Ints) -> Floats:
        """The job's probability for any pairs of rows. One that was no link is judged by itself."""
        a, b, filled = self._filled_pairs(left_rows, right_rows)
        if self.is_one_table:
            a, b = np.minimum(a, b), np.maximum(a, b)
        codes = np.append((self.links.queries << 32) | self.links.documents, 2**62)
        places = np.searchsorted(codes, (a << 32) | b)
        found, other = np.append(self.links.similarity, 0)[places], codes[places] != (a << 32) | b
        found[other] = self._as_scores(self._odds(a[other], b[other]).same, a[other], b[other])
        scores = np.zeros(len(left_rows))
        scores[filled] = found
        return scores

    def neighbours(
        self, queries: Ints, documents: Ints, k: int | None, threshold: float, *, earlier_only: bool = False
    ) -> Iterator[Hits]:
        a, b, chances = self.links.where(self.links.similarity >= max(threshold, SMALLEST_SCORE))
        if self.is_one_table:
            own = self.left.records
            a, b = np.concatenate([a, b, own]), np.concatenate([b, a, own])
            chances = np.concatenate([chances, chances, np.ones(len(own))])
        ends = []
        for items, chosen, records in ((self.left, queries, a), (self.right, documents, b)):
            item_of = np.full(len(self.rows), -1)
            item_of[items.records[chosen]] = chosen
            ends.append(item_of[records])
        hits = Hits(ends[0], ends[1], chances)
        wanted = (hits.queries >= 0) & (hits.documents >= 0)
        yield hits.where(wanted & (hits.documents < hits.queries) if earlier_only else wanted).best(k)

    def doubt_range(self, threshold: float) -> tuple[float, float]:
        return POSSIBLE, SURE

    def find_alike(self, queries: Ints, documents: Ints, k: int, threshold: float) -> Hits:
        hits = super().find_alike(queries, documents, k, min(threshold, _OUTRIVALLED))
        a, b = self.left.records[hits.queries], self.right.records[hits.documents]
        alone = self._as_scores(self._odds(a, b).same, a, b)
        return hits.where(np.maximum(hits.similarity, alone) >= threshold)

    def contradict(self, a: Ints, b: Ints, threshold: float) -> Flags:
        *records, filled = self._filled_pairs(a, b)
        found = np.zeros(len(a), bool)
        found[filled] = self._contradict(threshold, *records)
        return found

    def _contradict(self, threshold: float, a: Ints, b: Ints) -> Flags:
        lowest = min(_CONTRADICTION, np.log(max(threshold, SMALLEST_SCORE)))
        return np.asarray(self._odds(a, b).unopposed < lowest)

    def group(self, threshold: float) -> Groups:
        """Each item's partner is the next member on the surest path to its representative."""
        links = self.links.where(self.links.similarity >= max(threshold, SMALLEST_SCORE))
        groups, used = cluster(len(self.rows), links, partial(self._contradict, threshold))
        item_of, items = np.argsort(self.left.records), self.left
        # The fullest row leads, then the one with most copies, then the earliest.
        of_item = groups[items.records]
        order = np.lexsort((-items.sizes, -self.survey.filled[items.records].astype(np.int64), of_item))
        centres = order[np.searchsorted(of_item[order], of_item)]
        return Groups(centres, *orient(used.renumbered(item_of, item_of), centres == items.all))


def _codes(a: Ints, b: Ints) -> Ints:
    return np.asarray((a.astype(np.int64) << 32) | b)


def _by_query(pairs: Hits, is_both_ways: bool) -> Iterator[tuple[Hits, Ints]]:
    """`best` of pairs that are in order, perhaps from both ends, and which pair each hit is.

    It comes in a few runs of whole queries, since rivals take much memory to weigh.
    """
    order = np.argsort(-pairs.similarity, kind="stable")
    ends = [pairs.queries, pairs.documents][: 1 + is_both_ways]
    packed = np.concatenate([_codes(each[order], np.arange(pairs.size)) for each in ends])
    packed.sort()
    step = max(len(packed) // _RUNS_OF_RIVALS, _RIVALS_AT_ONCE)
    for run in np.split(packed, np.searchsorted(packed, packed[step::step] >> 32 << 32)):
        queries, places = run >> 32, order[run & 0xFFFFFFFF]
        yield (
            Hits(
                queries, pairs.queries[places] + pairs.documents[places] - queries, pairs.similarity[places]
            ),
            places,
        )


def _number_records(survey: Survey, left_rows: int) -> tuple[Ints, Ints]:
    """Each row's record or BLANK, and each record's first row."""
    rows = np.flatnonzero(survey.hashes != BLANK)
    rows = rows[np.lexsort([column[rows] for column in (survey.hashes, survey.prefixes, survey.blocks)])]
    is_new = ~survey.is_named[rows]
    for column in (survey.hashes[rows], survey.blocks[rows], rows < left_rows):
        is_new[1:] |= column[1:] != column[:-1]
    is_new[:1] = True
    record_of = np.full(len(survey.hashes), BLANK)
    record_of[rows] = np.cumsum(is_new) - 1
    return record_of, rows[is_new]
