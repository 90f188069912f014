"""Some rows of a job, read into tokens and keys, so that they can be counted, searched and compared.

A job in memory has one `Records` of all its rows. A job in pieces makes one for each task, from tokens that
it keeps on disk, and gives it the counts of the whole. So a pair is judged the same in both.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import numpy as np

from textkin.files.table import Table
from textkin.kernels import alignment as measure
from textkin.kernels.on_demand import as_views, compile_if, is_due, is_loaded
from textkin.methods.lexical.frequencies import Frequencies
from textkin.methods.pretrained.static_table import StaticTable
from textkin.methods.texts import BLANK, factorize
from textkin.records.blocking import FieldRows, Keys, count_holders, join_fields, plain_keys, worded_keys
from textkin.records.evidence import DATE_CONFLICT, NUMBER_CONFLICT, Evidence, read_alignments
from textkin.records.judge import INPUTS, Judge
from textkin.records.schema import Field
from textkin.records.search import MemoryIndex
from textkin.records.sentences import judge_leads, meaning_keys
from textkin.records.tokens import Tokens, aliases, read_tokens
from textkin.records.values import WORDED, Level, compare_values, read_values
from textkin.support.arrays import Array, Flags, Floats, Ints, first_places
from textkin.support.progress import progress
from textkin.support.sparse import SparseRows, starts_of
from textkin.support.threads import in_parallel, spans
from textkin.text.tags import drop_tags
from textkin.text.tokens import normalise_all
from textkin.text.word_lists import WordLists

#: For each field, each row's normalised text or canonical value. A blank is empty.
Cells = Sequence[Sequence[str]]
Output = TypeVar("Output")

# The lexicon counts as a table of this many rows.
_LEXICON_ROWS = 1000
# So many rows that hold a token are taken to be the pair itself and its other copies.
_OWN_ROWS = 3
# In nats, how unlikely two rows are to share a value that the table shows no more of.
_RAREST_VALUE = {"date": 9.5, "number": 4.0}
# A lifetime has only so many days. In a large table, one that few rows have is shared by chance all the same.
_RAREST_DAY = 10.2
_RAREST_WORDS, _RAREST_OTHER = 60.0, 20.0
# A near value is one of about 30, and a partial one of about 700.
_NEIGHBOURHOODS = np.array([0, 0, 3.5, 6.5, np.inf, np.inf])
# Namesakes have emails that are partly alike or differ only in their digits, however rare each one is.
_NAMESAKES_EMAIL, _NO_DIGITS = 5.0, dict.fromkeys(b"0123456789")
_PAIRS_AT_ONCE, _PAIRS_IN_A_PASS = 2048, 500_000
# Aligning n tokens with m takes about n m + n + m steps. These take as long as loading numba does.
_STEPS_WORTH_COMPILING, _SECONDS_PER_STEP, _SECONDS_TO_COMPILE = 50_000, 25e-6, 20


def read_cells(fields: Sequence[Field], table: Table, word_lists: WordLists, right: bool = False) -> Cells:
    """Normalise the compared cells of a table, or of a piece of it.

    Args:
        fields: What to read.
        table: The rows.
        word_lists: The user's synonyms and stop words.
        right: Whether it is the right one of two tables.
    """
    columns = []
    for field in fields:
        texts = field.texts(table, right)
        if field.kind not in WORDED:
            columns.append(read_values(field.kind, texts))
        else:
            normalised = normalise_all([*map(drop_tags, texts)] if field.holds_sentences else texts)
            columns.append(list(map(cache(word_lists.rewrite), normalised)) if word_lists else normalised)
    return columns


class Records:
    """Rows are known by their place in `cells`. Call `weigh` before searching or comparing.

    Args:
        fields: What is compared.
        cells: From `read_cells`.
        meanings: The word vectors.
    """

    #: After `weigh`: the tokens' traits in this job, and for each field the rarity of each value in nats.
    traits: Array
    rarities: list[Floats]

    def __init__(self, fields: Sequence[Field], cells: Cells, meanings: StaticTable) -> None:
        self._meanings = meanings
        self.fields = fields
        #: For each field, its distinct values, and each row's number among them or BLANK.
        self.values: list[list[str]] = []
        self.value_of = np.empty((len(fields), len(cells[0])), np.int32)
        for numbers, column in zip(self.value_of, cells, strict=True):
            numbers[:] = factorize(["", *column])[1:] - 1
            self.values.append([column[row] for row in first_places(numbers).tolist()])
        self.worded = [at for at, field in enumerate(fields) if field.kind in WORDED]
        firsts = starts_of(np.array([len(self.values[at]) for at in self.worded], np.int64)).tolist()
        #: Each worded field's first value among those of `tokens`.
        self.offsets = dict(zip(self.worded, firsts, strict=False))

    @cached_property
    def tokens(self) -> Tokens:
        """Those of the worded fields' values. Whoever has kept them may set them instead."""
        kinds = [(self.fields[at].kind, len(self.values[at])) for at in self.worded]
        return read_tokens([key for at in self.worded for key in self.values[at]], kinds, self._meanings)

    @cached_property
    def keys(self) -> list[Keys]:
        return [
            worded_keys(
                self.tokens,
                self.offsets[at],
                self.offsets[at] + len(values),
                meaning_keys(self._meanings, values) if self.fields[at].holds_sentences else None,
            )
            if at in self.offsets
            else plain_keys(self.fields[at].kind, values)
            for at, values in enumerate(self.values)
        ]

    def count(self, rows: Ints | slice = slice(None), least: int = 0) -> list[Frequencies]:
        """For each field, how many of these rows hold each key that at least so many do.

        The counts of several pieces add up. Those of a whole job can do without the keys of one row alone.
        """
        return [
            keys.count(np.bincount(numbers[rows] + 1, minlength=len(values) + 1)[1:], least)
            for keys, values, numbers in zip(self.keys, self.values, self.value_of, strict=True)
        ]

    def weigh(self, frequencies: Sequence[Frequencies]) -> None:
        """Take each field's counts over the whole job."""
        self._frequencies, self.traits = frequencies, self.tokens.traits.copy()
        self._holders = [
            count_holders(f, keys.wholes) for f, keys in zip(frequencies, self.keys, strict=True)
        ]
        self.rarities = []
        for at, field in enumerate(self.fields):
            unseen = _RAREST_VALUE.get(field.kind, _RAREST_WORDS if at in self.offsets else _RAREST_OTHER)
            self.rarities.append(_rarity(self._holders[at], frequencies[at].texts, unseen))
            if field.kind == "date":
                is_day = np.array([" " not in value for value in self.values[at]], bool)
                self.rarities[at][is_day] = np.minimum(self.rarities[at][is_day], _RAREST_DAY)
            if at in self.offsets:
                self._weigh_tokens(at)

    def _weigh_tokens(self, field: int) -> None:
        tokens, frequencies = self.tokens, self._frequencies[field]
        first, last = tokens.starts[[self.offsets[field], self.offsets[field] + len(self.values[field])]]
        own, pairs = slice(first, last), slice(*np.searchsorted(tokens.pair_starts, [first, last]))
        total, role = frequencies.texts, tokens.trait(measure.ROLE)[own]
        holders = count_holders(frequencies, tokens.sense_hashes)[tokens.numbers[own, 0]]
        alone = _rarity(holders, total, tokens.trait(measure.RARITY)[own] / measure.STEPS)
        in_pair, firsts = np.full(len(alone), np.inf), tokens.pair_starts[pairs] - first
        holders = count_holders(frequencies, self.keys[field].pairs)
        of_pair = _rarity(holders, total, tokens.pair_rarities[pairs] / measure.STEPS)
        in_pair[firsts] = of_pair
        in_pair[firsts + 1] = np.minimum(in_pair[firsts + 1], of_pair)
        is_paired = in_pair < np.inf
        weight = np.minimum(alone, in_pair / 2)
        weight = np.where(role <= measure.TITLE, np.minimum(weight / 8, 0.5), weight)
        for column, nats in ((measure.RARITY, np.where(is_paired, in_pair, alone)), (measure.WEIGHT, weight)):
            self.traits[own, column - measure.ROLE] = np.clip(np.rint(nats * measure.STEPS), 1, 255)

    def search_rows(self) -> list[SparseRows]:
        """The rows' keys, for a search by the lead field and, if there are others, one by all together."""
        fields = []
        for at, counted in enumerate(self._frequencies):
            # A field counts by what it tells, so a city adds little.
            scales = np.sqrt(np.log((counted.texts + 1) / self._holders[at]) / 10)
            fields.append(
                FieldRows(self.keys[at].vectors(counted), scales, counted.document_counts, self.value_of[at])
            )
        del self.keys  # they are larger than all else here, and nothing later needs them
        lead = replace(fields[0], scales=np.ones(len(self.values[0])))
        return [join_fields(each) for each in [[lead], fields][: len(fields)]]

    def index(self, documents: Ints, blocks: Ints) -> MemoryIndex:
        """Make some rows searchable.

        Args:
            documents: The rows that may be found, rising.
            blocks: Each row's block. Rows are in order of block.
        """
        return MemoryIndex(self.search_rows(), documents, blocks)

    def compare(self, judge: Judge, left: Ints, right: Ints) -> Evidence:
        """What each field says of these pairs of rows."""
        evidence = Evidence.blank(len(left), len(self.fields))
        with progress("Comparing", len(left)) as advance:
            for first, last in spans(len(left), _PAIRS_IN_A_PASS):
                for at in range(len(self.fields)):
                    a, b = (self.value_of[at][rows[first:last]] for rows in (left, right))
                    filled = np.flatnonzero((a != BLANK) & (b != BLANK))
                    a, b, pairs = a[filled], b[filled], filled + first
                    if at in self.offsets:
                        self._compare_words(judge, at, (left[pairs], right[pairs]), evidence, pairs)
                    else:
                        self._compare_values(at, a, b, evidence, pairs)
                advance(last - first)
        for at, field in enumerate(self.fields):
            if at and set(field.columns) <= set(self.fields[0].columns):
                # A model code that one row has in its column, against one that the other has in its title.
                is_one_blank = (self.value_of[at][left] == BLANK) != (self.value_of[at][right] == BLANK)
                evidence.levels[is_one_blank & (evidence.codes < 0), at] = Level.DIFFERENT
        return evidence

    def _compare_values(self, field: int, a: Ints, b: Ints, evidence: Evidence, pairs: Ints) -> None:
        values, rarities = self.values[field], self.rarities[field]
        levels = compare_values(self.fields[field].kind, values, a, b)
        evidence.levels[pairs, field] = levels
        rarest = np.maximum(rarities[a], rarities[b])
        shared = np.where(levels == Level.SAME, np.minimum(rarities[a], rarities[b]), rarest)
        information = np.maximum(shared - _NEIGHBOURHOODS[levels], 0)
        if self.fields[field].kind == "email":
            close = np.flatnonzero(levels == Level.CLOSE)
            bare = ([values[at].translate(_NO_DIGITS) for at in side[close].tolist()] for side in (a, b))
            near = levels == Level.PARTLY
            near[close] = np.fromiter(map(str.__eq__, *bare), bool, len(close))
            information[near] = np.minimum(information[near], _NAMESAKES_EMAIL)
        evidence.information[pairs, field] = information
        conflict = {"email": 0, "date": DATE_CONFLICT}.get(self.fields[field].kind, NUMBER_CONFLICT)
        evidence.conflicts[pairs[levels > Level.SAME]] |= conflict
        if not field:
            evidence.lead[pairs] = np.where(levels == Level.SAME, 8, -8)

    def _compare_words(
        self, judge: Judge, field: int, rows: tuple[Ints, Ints], evidence: Evidence, pairs: Ints
    ) -> None:
        a, b = (self.value_of[field][side].astype(np.int64) for side in rows)
        # Words that go together, as New and York do, tell no more than their value does.
        most = (np.minimum if field else np.maximum)(self.rarities[field][a], self.rarities[field][b])
        places = np.arange(len(pairs))
        if field:  # a column such as `city` has few distinct pairs of values: compare each once
            _, firsts, places = np.unique((a << 32) | b, return_index=True, return_inverse=True)
            rows = rows[0][firsts], rows[1][firsts]
        parts = list(
            self._align(field, *rows, partial(read_alignments, judge, self.fields[field], not field))
        )
        if parts:
            found = Evidence.joined(parts).where(places)
            evidence.levels[pairs, field] = found.levels
            evidence.information[pairs, field] = np.minimum(found.information, most)
            evidence.conflicts[pairs] |= found.conflicts
            if not field:
                evidence.lead[pairs], evidence.codes[pairs] = found.lead, found.codes
                evidence.covers[pairs] = found.covers
            if self.fields[field].holds_sentences and judge.sentences:
                judge_leads(judge.sentences, self.values[field], a, b, evidence, pairs)

    def measure_leads(self, left: Ints, right: Ints) -> Array:
        """The judge's inputs for pairs of rows, none of whose leads is blank."""
        parts = self._align(0, left, right, lambda measures, *_: measures)
        return np.concatenate([np.zeros((0, INPUTS), np.float32), *parts])

    def align(self, field: int, left: int, right: int) -> tuple[Array, Array]:
        """The tokens of a worded field in two rows, aligned, with the columns of `kernels.alignment`."""
        values, pairs, is_turned = self._ordered(field, np.array([left]), np.array([right]))
        lengths = np.diff(self.tokens.starts)[values[:, 0]]
        scratch = self._run(_should_compile(*lengths[:, None]), values, pairs)[2]
        sides = [side[: lengths[at[0]]] for side, at in zip(scratch, pairs, strict=False)]
        return sides[int(is_turned[0])], sides[int(not is_turned[0])]

    def _ordered(self, field: int, left: Ints, right: Ints) -> tuple[Ints, tuple[Ints, Ints], Array]:
        """The kernel's values and pairs. The order of a pair is set by its texts, so scores are symmetric."""
        rows = np.concatenate([left, right])
        searched = self.worded if field == 0 else [field]
        numbers = self.value_of[np.ix_(np.array(searched), rows)]
        values = np.where(numbers == BLANK, -1, numbers + np.array([[self.offsets[at]] for at in searched])).T
        hashes = self.tokens.value_hashes[values[:, 0]].reshape(2, -1)
        is_turned, places = hashes[0] > hashes[1], np.arange(len(left))
        pairs = places + is_turned * len(left), places + ~is_turned * len(left)
        return np.ascontiguousarray(values, np.int64), pairs, is_turned

    def _run(
        self, compiled: bool, values: Ints, pairs: tuple[Ints, Ints]
    ) -> tuple[Array, Flags, tuple[Array, Array]]:
        """The measures, whether each pair's second side is first in them, and the last alignment."""
        tokens, count = self.tokens, len(pairs[0])
        measures, swapped = np.zeros((count, INPUTS), np.float64), np.zeros(count, bool)
        longest = (tokens.starts[values[:, 0] + 1] - tokens.starts[values[:, 0]]).max()
        shapes = *[(longest, measure.COLUMNS)] * 2, (3, measure.LONGEST_WORD + 1), measure.TRIGRAMS
        a, b, rows, seen = (np.zeros(shape, np.int64) for shape in shapes)
        arrays = tokens.starts, tokens.numbers, self.traits, tokens.spellings
        knowledge = tokens.letters, aliases()[1], tokens.vectors
        scratch = a, b, rows, seen
        if compiled:
            compile_if(True, measure.align_pairs)(
                arrays, knowledge, values, pairs, scratch, measures, swapped
            )
        else:
            arrays, (letters, listed), scratch = as_views(arrays, knowledge[:2], scratch)
            out: Any = [row.data for row in measures]
            knowledge = letters, listed, tokens.vectors
            measure.align_pairs(arrays, knowledge, values.tolist(), pairs, scratch, out, swapped)
        return measures.astype(np.float32), swapped, (a, b)

    def _align(
        self, field: int, left: Ints, right: Ints, read: Callable[[Array, Flags, bool], Output]
    ) -> Iterator[Output]:
        """In chunks, `read` of the measures, whether the right row is first, and whether to compile."""
        kind, lengths = self.fields[field].kind, np.diff(self.tokens.starts)
        a, b = (lengths[self.value_of[field][rows] + self.offsets[field]] for rows in (left, right))
        compiled = _should_compile(a, b)

        def align(span: tuple[int, int]) -> Output:
            values, pairs, is_turned = self._ordered(field, left[slice(*span)], right[slice(*span)])
            measures, swapped, _ = self._run(compiled, values, pairs)
            measures[:, measure.MEASURES + WORDED.index(kind)] = 1
            return read(measures, swapped != is_turned, compiled)

        return in_parallel(align, spans(len(left), _PAIRS_AT_ONCE))


def _should_compile(ours: Ints, theirs: Ints) -> bool:
    """For pairs of values with so many tokens."""
    steps = int((ours * theirs + ours + theirs).sum())
    if steps <= _STEPS_WORTH_COMPILING:
        return is_loaded(measure.align_pairs)
    return is_due(measure.align_pairs, steps * _SECONDS_PER_STEP, _SECONDS_TO_COMPILE)


def _rarity(counts: Ints, total: int, expected: Floats | float) -> Floats:
    """In nats, from the table's counts and the rarity that was expected before the table was seen."""
    seen = np.maximum(counts - _OWN_ROWS, 0)
    return np.asarray(np.log((total + _LEXICON_ROWS) / (seen + _LEXICON_ROWS * np.exp(-expected))))
