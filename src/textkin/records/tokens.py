"""The tokens of a table's values, as the arrays that the alignment reads.

A token is a word, a number, a quantity or one Chinese character. Chinese is not segmented, since a segmenter
cuts unknown names differently in each context. A character takes its rarity from the pairs that it is in.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import count, repeat
from typing import Any

import numpy as np

from textkin.kernels import alignment as token
from textkin.methods.pretrained.static_table import StaticTable
from textkin.records.lexicon import RAREST, STEPS_PER_NAT, lexicon
from textkin.records.words import LABELS, SLOTS, read_figures, rewrite_numbers, word_roles, word_senses
from textkin.support.arrays import Array, Flags, Ints, renumber
from textkin.support.sparse import ranges, starts_of
from textkin.support.threads import spans
from textkin.text.characters import UNSPACED_EDGES
from textkin.text.conflicts import is_negated

_UNSPACED = "".join(f"{chr(a)}-{chr(b - 1)}" for a, b in np.reshape(UNSPACED_EDGES, (-1, 2)).tolist())
_TOKEN = re.compile(f"[^ \\n{_UNSPACED}]+|[^ ]")
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]").search
_DIGIT = re.compile(r"\d").search
_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_VALUES_AT_ONCE = 1000
_FIGURE = token.FIGURE - token.START
_UNLISTED = int(RAREST * STEPS_PER_NAT)
# A legal form that is rarer than this in names, such as Spa, is one only at the end.
_PLAIN_LEGAL_FORM = 6 * STEPS_PER_NAT
_CHINESE_FIGURES = tuple("一二三四五六七八九十")
_UMLAUTS = ("lv", "lyu")  # as keyboards and passports write lü
_ROMAN_LETTERS = (("i", "1"), ("v", "5"), ("x", "10"))


@dataclass(frozen=True)
class Spellings:
    """Strings end to end. The hash of two joined follows from their own, which blocking keys rely on."""

    letters: Array
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Spellings":
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        letters = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.int32)
        return cls(letters, starts_of(lengths)[:-1], lengths)

    def hashes(self) -> Array:
        """A polynomial hash of each string. None is empty."""
        after = np.repeat(self.starts + self.lengths - 1, self.lengths) - np.arange(len(self.letters))
        terms = self.letters.astype(np.uint64) * powers(after)
        return np.add.reduceat(terms, self.starts) if len(terms) else terms

    def letter_pairs(self) -> Ints:
        """For each string, a bit for each of its pairs of letters and for its first."""
        before = np.roll(self.letters, 1).astype(np.int64)
        before[self.starts] = 0
        bits = (1 << (before * 37 + self.letters) % 31).astype(np.int32)
        return np.bitwise_or.reduceat(bits, self.starts) if len(bits) else bits


def powers(exponents: Ints) -> Array:
    """What to multiply a hash by, before adding that of a string of each length."""
    table = np.cumprod(np.full(int(exponents.max(initial=0)) + 1, _FACTOR))
    return np.append(np.uint64(1), table)[exponents]


@dataclass(frozen=True)
class Tokens:
    """See `textkin.kernels.alignment` for the columns. Rarities and weights start as the lexicon's."""

    #: Where each value's tokens start.
    starts: Ints
    numbers: Ints
    traits: Array
    spellings: Ints
    letters: Array
    #: The rows of the table of word vectors that tokens mean, and those vectors.
    meanings: Ints
    vectors: Array
    #: The hash of each sense and of each spelling.
    sense_hashes: Array
    spelling_hashes: Array
    #: The Chinese characters that another follows, and the lexicon's rarity of each such pair.
    pair_starts: Ints
    pair_rarities: Array

    @cached_property
    def value_hashes(self) -> Array:
        """A hash of each value's tokens, in their order."""
        places = np.arange(len(self.numbers)) - np.repeat(self.starts[:-1], np.diff(self.starts))
        terms = (self.sense_hashes[self.numbers[:, 0]] + self.spelling_hashes[self.numbers[:, 1]]) * powers(
            places
        )
        return np.diff(np.append(np.uint64(0), np.cumsum(terms))[self.starts])

    def trait(self, column: int) -> Array:
        return self.traits[:, column - token.ROLE]

    def arrays(self) -> dict[str, Array]:
        """All but the vectors, which the table has."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "vectors"}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Tokens":
        """Enough for keys and weights. To be aligned, they go through `pick_tokens` and `join_tokens`."""
        return cls(**arrays, vectors=np.zeros((0, 0), np.int8))


def pick_tokens(arrays: Mapping[str, Array], values: Ints) -> dict[str, Array]:
    """Some values out of `Tokens.arrays`. Each token has all that it needs, and refers to no table."""
    sizes = arrays["starts"][values + 1] - arrays["starts"][values]
    at = ranges(arrays["starts"][values], sizes)
    sense, spelling, meaning = arrays["numbers"].take(at, axis=0).T
    spellings = arrays["spellings"].take(spelling, axis=0)
    figures = spellings[:, _FIGURE]
    return {
        "sizes": sizes,
        "traits": arrays["traits"].take(at, axis=0),
        "spellings": spellings,
        "letters": arrays["letters"][ranges(spellings[:, 0], spellings[:, 1])],
        "senses": arrays["sense_hashes"][sense],
        "figures": arrays["sense_hashes"][figures[figures >= 0]],
        "spelling_hashes": arrays["spelling_hashes"][spelling],
        "meanings": np.append(arrays["meanings"], -1)[meaning],
    }


def join_tokens(pieces: Sequence[Mapping[str, Array]], table: StaticTable) -> Tokens:
    """The values of several `pick_tokens`, which align as if they had been read together."""
    joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    spellings, letters, size = joined["spellings"], joined["letters"], len(joined["senses"])
    hashes, senses = np.unique(np.append(joined["senses"], joined["figures"]), return_inverse=True)
    spellings[:, 0] = starts_of(spellings[:, 1])[:-1]
    spellings[spellings[:, _FIGURE] >= 0, _FIGURE] = senses[size:]
    rows, meanings = renumber(joined["meanings"])
    letters.flags.writeable = False  # as those of `Spellings` are, so that the kernel compiles once
    return Tokens(
        starts_of(joined["sizes"]),
        np.stack([senses[:size], np.arange(size), meanings], axis=1, dtype=np.int32),
        joined["traits"],
        spellings,
        letters,
        rows,
        _unit_vectors(table, rows),
        hashes,
        joined["spelling_hashes"],
        np.zeros(0, np.int64),
        np.zeros(0, np.uint8),
    )


def split_tokens(text: str) -> list[str]:
    """One normalised text's tokens, as `read_tokens` cuts it."""
    return _TOKEN.findall(rewrite_numbers(text))


def read_tokens(texts: Sequence[str], kinds: Sequence[tuple[str, int]], table: StaticTable) -> Tokens:
    """Cut values into tokens, and say what each is.

    Args:
        texts: The values, normalised and never blank.
        kinds: The kind of each run of values, and how many it has.
        table: The word vectors that give a token's meaning.
    """
    terms, at, starts = _split(texts)
    spelt, senses, per_term = _describe_terms(terms)
    is_first, is_last = np.zeros(len(at), bool), np.zeros(len(at), bool)
    is_first[starts[:-1]] = is_last[starts[1:] - 1] = True
    kind_starts = starts[starts_of(np.array([size for _, size in kinds], np.int64))]

    def of_kinds(*names: str) -> Flags:
        return np.repeat(np.array([kind in names for kind, _ in kinds], bool), np.diff(kind_starts))

    listed, rarities, ordinary = _frequencies()
    places, meanings = _look_up(listed, terms, -1), _look_up(table.vocabulary.rows, terms, -1)[at]
    role, slot, han = (per_term[name][at].astype(np.uint8) for name in ("role", "slot", "han"))
    rarity, as_word, spelling = rarities[places][at], ordinary[places][at], at.copy()

    firsts = np.flatnonzero(han & np.roll(han, -1) & ~is_last)
    pairs, of_first = np.unique(
        at[firsts].astype(np.int64) * len(terms) + at[firsts + 1], return_inverse=True
    )
    words = [
        terms[a] + terms[b] for a, b in zip(*map(np.ndarray.tolist, divmod(pairs, len(terms))), strict=True)
    ]
    pair_places = _look_up(listed, words, -1)[of_first]
    as_word[han > 0] = _UNLISTED
    best = np.full(len(at), 255, np.uint8)
    pair_rows = _look_up(table.vocabulary.rows, words, -1)[of_first]
    for member in (firsts, firsts + 1):  # a character means what the commoner of its two words does
        as_word[member] = np.minimum(as_word[member], ordinary[pair_places])
        wins = (pair_rows >= 0) & (rarities[pair_places] < best[member])
        meanings[member[wins]], best[member[wins]] = pair_rows[wins], rarities[pair_places][wins]
    if len(firsts):
        _mark_phrases(role, per_term["point"][at].astype(np.uint64), firsts, is_last)
        surnames = np.flatnonzero(is_first & of_kinds("person") & (han > 0))
        _respell(spelt, spelling, (words, of_first, firsts), (terms, at, surnames))

    negations = np.flatnonzero(role == token.NEGATION)
    holders, holder_of = np.unique(np.searchsorted(starts, negations, "right") - 1, return_inverse=True)
    negated = np.array([is_negated(texts[value]) for value in holders.tolist()], bool)
    role[negations[~negated[holder_of]]] = token.WORD
    _settle_roles(role, rarity, han, (is_first, is_last), of_kinds("product", "address"))
    _fill_slots(role, slot, han, _look_up(_label_slots(), terms, 0)[at], is_first, is_last)
    meanings[role < token.WORD] = -1
    rows, meanings = renumber(meanings)
    strings = Spellings.of(spelt)
    added = 0, len(spelt) - len(terms)
    figures, aliases = np.pad(per_term["figure"], added, constant_values=-1), np.pad(per_term["alias"], added)
    spellings = [strings.starts, strings.lengths, figures, aliases, strings.letter_pairs()]
    return Tokens(
        starts,
        np.stack([per_term["sense"][at], spelling, meanings], axis=1, dtype=np.int32),
        np.stack([role, slot, han, rarity, rarity, as_word], axis=1),
        np.stack(spellings, axis=1, dtype=np.int32),
        strings.letters,
        rows,
        _unit_vectors(table, rows),
        Spellings.of(senses).hashes(),
        strings.hashes(),
        firsts,
        rarities[pair_places],
    )


def _split(texts: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    """The distinct terms, each token's term, and where each value's tokens start."""
    seen, places, parts = {"\n": 0}, count(1), [np.zeros(1, np.int64)]
    for first, last in spans(len(texts), _VALUES_AT_ONCE):
        text = "\n".join([*map(rewrite_numbers, texts[first:last]), ""])
        is_spaced = text.isascii() or not _HAS_UNSPACED(text)
        found = text.replace("\n", " \n ").split(" ") if is_spaced else _TOKEN.findall(text)
        parts.append(np.fromiter(map(seen.setdefault, filter(None, found), places), np.int64))
    firsts = np.concatenate(parts)
    numbers = (np.cumsum(firsts == np.arange(len(firsts)), dtype=np.int32) - 2)[firsts]
    ends = np.flatnonzero(numbers < 0)
    return list(seen)[1:], numbers[numbers >= 0], ends - np.arange(len(ends))


def _look_up(table: Mapping[str, int], words: Sequence[str], missing: int) -> Ints:
    return np.fromiter(map(table.get, words, repeat(missing)), np.int32, len(words))


def _describe_terms(terms: list[str]) -> tuple[list[str], list[str], dict[str, Any]]:
    """Each term's spelling, the distinct senses, and what is known of each term out of context."""
    points = np.fromiter((ord(term[0]) for term in terms), np.int32, len(terms))
    han = np.searchsorted(UNSPACED_EDGES, points, "right") % 2
    roles, slots = _look_up(word_roles(), terms, token.WORD), np.zeros(len(terms), np.int32)
    spelt, senses, figures, known = list(terms), list(terms), {}, word_senses()
    syllables = lexicon().syllables
    for at in np.flatnonzero((points >= 0x4E00) & (points < 0x4E00 + len(syllables))).tolist():
        spelt[at] = syllables[points[at] - 0x4E00] or terms[at]
    for at, term in enumerate(terms):
        if term.startswith(_UMLAUTS):
            spelt[at] = re.sub("^l(?:v|yu)", "lu", term)
        if term in _CHINESE_FIGURES:
            figures[at] = str(_CHINESE_FIGURES.index(term) + 1)
        elif term in known:
            senses[at], slots[at] = known[term]
        elif not term.isalpha() and _DIGIT(term):
            roles[at], senses[at], slots[at], figures[at] = read_figures(term)
    numbers = {
        sense: at for at, sense in enumerate(dict.fromkeys([*senses, *filter(None, figures.values())]))
    }
    is_spelt = (roles == token.NUMBER) & (points > ord("9"))
    figure = np.where(is_spelt, token.SPELT_NUMBER, -1)
    figure[list(figures)] = [numbers.get(written, -1) for written in figures.values()]
    columns = {"role": roles, "slot": slots, "han": han, "point": points, "figure": figure}
    columns |= {"sense": _look_up(numbers, senses, 0), "alias": _look_up(aliases()[0], terms, 0)}
    return spelt, list(numbers), columns


def _mark_phrases(role: Array, points: Array, starts: Ints, is_last: Flags) -> None:
    """Give the characters of each listed phrase its role. A longer phrase overrules a shorter."""
    hashes = points[starts]
    for length, (beginnings, phrases, roles) in enumerate(_phrases(), 2):
        going = ~is_last[starts + length - 2]
        starts = starts[going]
        hashes = hashes[going] * _FACTOR + points[starts + length - 1]
        going = np.isin(hashes, beginnings)
        starts, hashes = starts[going], hashes[going]
        whole = np.isin(hashes, phrases)
        found = roles[np.searchsorted(phrases, hashes[whole])]
        role[ranges(starts[whole], np.full(len(found), length))] = np.repeat(found, length)
        ends = starts[whole] + length - 1
        is_suffix = (found == token.REGION) & np.isin(points[ends], list(map(ord, "省市区县"))) & (length > 2)
        role[ends[is_suffix]] = token.FILLER


@cache
def _phrases() -> list[tuple[Array, Array, Array]]:
    """For each length from 2: the hashes of the phrases' beginnings, of the whole ones, and their roles."""
    roles = {word: role for word, role in word_roles().items() if len(word) > 1 and not word.isascii()}
    tables = []
    for length in range(2, max(map(len, roles)) + 1):
        beginnings = Spellings.of([word[:length] for word in roles if len(word) >= length]).hashes()
        whole = [word for word in roles if len(word) == length]
        hashes = Spellings.of(whole).hashes()
        order = np.argsort(hashes)
        tables.append((beginnings, hashes[order], _look_up(roles, whole, 0)[order]))
    return tables


def _respell(
    spelt: list[str],
    spelling: Ints,
    pairs: tuple[list[str], Ints, Ints],
    surnames: tuple[list[str], Ints, Ints],
) -> None:
    """Give a character the reading that it has in its word, or as a surname."""
    known = lexicon()
    (words, of_first, firsts), (terms, at, heads) = pairs, surnames
    for readings, written, of_token, places in (
        (known.word_readings, words, of_first, firsts),
        (known.surname_readings, terms, at[heads], heads),
    ):
        added = np.full(len(written), -1)
        for number, word in enumerate(written):
            if word in readings:
                added[number] = len(spelt)
                spelt += readings[word].split()
        has_reading = added[of_token] >= 0
        for offset in range(2 if written is words else 1):
            spelling[places[has_reading] + offset] = added[of_token][has_reading] + offset


def _settle_roles(role: Array, rarity: Array, han: Array, ends: tuple[Flags, Flags], is_thing: Flags) -> None:
    """Make plain words of those whose place rules their role out, such as the BT of BT Group."""
    is_first, is_last = ends
    is_legal = (role == token.LEGAL) & (han == 0)
    at_end = is_last | np.roll(is_legal, -1) | np.roll(role == token.REGION, -1)
    role[is_legal & (is_first | is_thing | (~at_end & (rarity > _PLAIN_LEGAL_FORM)))] = token.WORD
    role[(role == token.GENERATION) & is_first] = token.WORD
    role[(role <= token.TITLE) & is_first & is_last] = token.WORD


def _fill_slots(role: Array, slot: Array, han: Array, labels: Ints, is_first: Flags, is_last: Flags) -> None:
    """A number or a letter takes the slot of its label, which then says nothing more."""
    slot[role >= token.WORD] = 0
    counts = (role >= token.NUMBER) & (role <= token.LETTER) & (role != token.QUANTITY)
    is_floor = labels == SLOTS["floor"]
    for step, edge, may_label in ((-1, is_first, han == 0), (1, is_last, (han > 0) | is_floor)):
        at = np.flatnonzero(counts & ~edge & (slot == 0) & np.roll((labels > 0) & may_label, -step))
        at = at[role[at + step] != token.FILLER]
        slot[at], role[at + step] = labels[at + step], token.FILLER


@cache
def _label_slots() -> dict[str, int]:
    return {word: SLOTS[name] for word, name in LABELS.items()}


@cache
def _frequencies() -> tuple[dict[str, int], Array, Array]:
    """Each listed word's place in the two tables of rarities, whose last place is for any other."""
    words, *rarities = lexicon().frequencies
    anywhere, ordinary = (np.append(table, np.uint8(_UNLISTED)) for table in rarities)
    return dict(zip(words.split("\n"), count())), anywhere, ordinary


@cache
def aliases() -> tuple[dict[str, int], Ints]:
    """A number for each word that has an alias, and the sorted pairs of numbers with their kind."""
    known, numbers, pairs = lexicon(), dict[str, int](), set()
    for way, listed in (
        (token.NICKNAME, known.nicknames),
        (token.SHORT_FORM, [*known.short_forms, *_ROMAN_LETTERS]),
    ):
        for pair in listed:
            low, high = sorted(numbers.setdefault(word, len(numbers) + 1) for word in pair)
            pairs.add((low << 16 | high) << 8 | way)
    return numbers, np.array(sorted(pairs), np.int64)


def _unit_vectors(table: StaticTable, rows: Ints) -> Array:
    vectors = np.empty((len(rows), table.dimensions), np.int8)
    for first, last in spans(len(rows), 4096):
        part = table.rows(rows[first:last])
        part *= (token.UNIT / np.sqrt(np.einsum("ij,ij->i", part, part)))[:, None]
        vectors[first:last] = np.rint(part)
    return vectors
