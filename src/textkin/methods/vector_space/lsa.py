"""Latent semantic analysis (Deerwester et al., 1990).

    X ≈ U S Vᵀ,  X the fitted texts' TF-IDF rows, not centred;  any text with row x becomes z = x V

Two departures keep scores honest where the fitted texts say nothing. A feature that they lack keeps an axis
of its own, shortened as much as the fitted features were on average, so `vitamin A` is not `vitamin D`. And
when they are so few that no dimension is dropped, scores are those of `tfidf`: among the fitted texts that is
the same thing, and a new text is not made to look like the nearest of them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from textkin.methods.base import Attribution, Role, State, Thresholds
from textkin.methods.dense import VectorSettings
from textkin.methods.lexical.frequencies import split_by_vocabulary
from textkin.methods.lexical.tfidf import Tfidf
from textkin.methods.settings import Count, Seed
from textkin.methods.texts import Texts
from textkin.methods.vector_space.topic_model import TopicModel, fitting_order, scale_rows
from textkin.neighbours.dense import DenseScorer
from textkin.neighbours.metrics import Metric
from textkin.neighbours.scorer import Scorer
from textkin.neighbours.sparse import MetricScorer
from textkin.neighbours.topics import TopicScorer
from textkin.support.arrays import Floats, Ints
from textkin.support.notices import counted, note
from textkin.support.sparse import SparseRows
from textkin.support.threads import one_blas_thread

# Up to this many texts the exact decomposition is as quick as the randomised one.
_MOST_TEXTS_SOLVED_EXACTLY = 1000
_POWER_ITERATIONS, _SPARE_DIRECTIONS = 4, 10
# A smaller singular value, as a share of the largest, is the rounding error of float32.
_NEGLIGIBLE = 1e-4
# Rounding leaves about this much of a text that lies wholly in the dropped dimensions.
_SHORTEST_VECTOR = 1e-5


@dataclass(frozen=True)
class LsaSettings(VectorSettings):
    dimensions: Count = 200
    #: As for `tfidf`.
    unit: Literal["mixed", "word"] = "mixed"
    seed: Seed = 0


class Lsa(TopicModel[LsaSettings]):
    """Compares texts along the main directions of their TF-IDF vectors.

    Args:
        **settings: The fields of `LsaSettings`.

    Examples:
        >>> Lsa(dimensions=2).encode(["green tea", "black tea", "coffee"]).shape
        (3, 2)
    """

    name = "lsa"
    cost = 15
    settings_type = LsaSettings
    thresholds = Thresholds(match=0.8, one_to_one=0.5, dedupe=0.85, same=0.75, related=0.55)
    _tfidf: Tfidf
    #: V, with a row for each fitted feature, and the diagonal of S.
    _axes: Floats
    _singular_values: Floats

    def _fit(self, texts: Texts) -> None:
        super()._fit(texts)
        settings = self.settings
        self._tfidf = Tfidf(unit=settings.unit, metric=settings.metric, p=settings.p).fitted_on(texts)
        fitted = self._rows(texts)[0][fitting_order(texts)]
        self._axes, self._singular_values = _decompose(fitted, settings.dimensions, settings.seed)
        if self._drops_nothing:
            note(
                f"With {counted(texts.to_fit, 'text')} lsa has no dimension to drop, so it scores as tfidf "
                "does. To learn which words go together, set fewer dimensions or train it on a corpus: "
                "textkin train lsa."
            )

    @property
    def _drops_nothing(self) -> bool:
        frequencies = self._tfidf.frequencies
        return self.settings.dimensions >= min(frequencies.texts, len(frequencies.hashes))

    def _rows(self, texts: Texts) -> tuple[Any, Any]:
        counts = texts.counts(self._tfidf._featuriser)
        rows = self._tfidf._weighted(counts, "document")
        return split_by_vocabulary(rows, counts.hashes, self._tfidf.frequencies.hashes)

    def _project(self, known: Any) -> Floats:
        vectors: Floats = known @ self._axes
        vectors[np.linalg.norm(vectors, axis=1) < _SHORTEST_VECTOR] = 0
        return vectors

    def transform(self, texts: Texts, role: Role) -> Floats:
        known, unseen = self._rows(texts)
        self._note_unseen(unseen, "feature")
        return self._project(known)

    @property
    def _shares(self) -> Floats:
        """Of the fitted rows' squared length, each row's being 1."""
        return np.square(self._singular_values) / self._tfidf.frequencies.texts

    def _space(self, texts: Texts) -> Scorer:
        return self._tfidf.scorer(texts) if self._drops_nothing else self._reduce(texts, may_be_dense=True)

    def represent(self, texts: Texts, role: Role) -> Scorer | None:
        if self._drops_nothing:
            return self._tfidf.represent(texts, role)
        return None if self.settings.as_metric().is_distance else self._reduce(texts, may_be_dense=False)

    def _reduce(self, texts: Texts, *, may_be_dense: bool) -> Scorer:
        known, unseen = self._rows(texts)
        vectors, metric = self._project(known), self.settings.as_metric()
        if may_be_dense and not unseen.nnz:
            return DenseScorer(vectors, vectors, metric)
        unseen *= np.sqrt(self._shares.sum())
        if metric.is_distance:
            return _JoinedDistances(vectors, unseen, metric)
        if metric.name == "pearson":
            vectors -= vectors.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.square(vectors).sum(axis=1) + unseen.power(2).sum(axis=1))
        factors, hashes = 1 / np.where(lengths > 0, lengths, 1), texts.counts(self._tfidf._featuriser).hashes
        return TopicScorer(
            (vectors * factors[:, None]).astype(np.float32), scale_rows(unseen, factors), hashes
        )

    def _credit(self, a: list[str], b: list[str]) -> list[Attribution] | None:
        return self._tfidf._credit(a, b) if self._drops_nothing else None

    def _topics(self, words: Mapping[str, int]) -> Iterator[tuple[float, Floats, Floats]]:
        """A word's weight is its own place on the axis, which may be negative."""
        known = self._rows(Texts.of([*words]))[0]
        # A rare `manning` shares the trigrams of `man`, and would otherwise rank beside it.
        use = np.log1p([*words.values()]) if self.settings.unit == "mixed" else 1.0
        for share, axis in zip(self._shares.tolist(), self._axes.T, strict=True):
            weights = np.round(known @ axis, 6)
            yield share, weights, np.abs(weights) * use

    def _state(self) -> State:
        arrays = super()._state().arrays | {"axes": self._axes, "singular_values": self._singular_values}
        return State(arrays=arrays, parts={"tfidf": self._tfidf})

    def _restore(self, state: State) -> None:
        super()._restore(state)
        tfidf, self._axes = state.parts["tfidf"], state.arrays["axes"]
        self._singular_values = state.arrays["singular_values"]
        if not isinstance(tfidf, Tfidf) or self._axes.shape != (
            len(tfidf.frequencies.hashes),
            len(self._singular_values),
        ):
            raise self._damaged()
        self._tfidf = tfidf


def _decompose(rows: Any, dimensions: int, seed: int) -> tuple[Floats, Floats]:
    """V and the singular values, largest first, without those that are zero."""
    # These products are too thin to gain from threads, and on busy cores they lose tenfold.
    with one_blas_thread():
        if rows.shape[0] <= max(_MOST_TEXTS_SOLVED_EXACTLY, dimensions):
            precise = rows.astype(np.float64)
            squares, left = np.linalg.eigh((precise @ precise.T).toarray())
            values = np.sqrt(np.maximum(squares[::-1][:dimensions], 0))
            values = values[values > _NEGLIGIBLE * values[0]]
            axes = precise.T @ (left[:, ::-1][:, : len(values)] / values)
        else:
            values, right = _randomised_svd(rows, dimensions, seed)
            values = values[values > _NEGLIGIBLE * values[0]]
            axes = right[:, : len(values)]
    # An axis's sign is arbitrary. Its strongest feature is made positive.
    signs = np.where(axes.max(axis=0) >= -axes.min(axis=0), 1, -1).astype(np.float32)
    return np.ascontiguousarray(axes * signs, np.float32), values.astype(np.float64)


def _randomised_svd(rows: Any, dimensions: int, seed: int) -> tuple[Floats, Floats]:
    """The leading singular values and V, by Halko, Martinsson and Tropp (2011), algorithms 4.4 and 5.1."""
    from scipy import linalg

    is_wide = rows.shape[0] < rows.shape[1]
    tall = rows.T if is_wide else rows
    # Unlike a Generator's, RandomState's numbers are the same in every release of NumPy.
    draws = np.random.RandomState(seed).normal(size=(tall.shape[1], dimensions + _SPARE_DIRECTIONS))
    basis = draws.astype(tall.dtype)
    for factor in (tall, tall.T) * _POWER_ITERATIONS:  # LU keeps the columns apart, and costs less than QR
        basis = linalg.lu(factor @ basis, permute_l=True, check_finite=False)[0]
    basis = linalg.qr(tall @ basis, mode="economic", check_finite=False)[0]
    left, values, right = linalg.svd(basis.T @ tall, full_matrices=False)
    return values[:dimensions], (basis @ left if is_wide else right.T)[:, :dimensions]


class _JoinedDistances(Scorer):
    """A distance over the dense axes and those of the unseen features together."""

    def __init__(self, vectors: Floats, unseen: Any, metric: Metric) -> None:
        rows = SparseRows.of(unseen)
        self.parts = DenseScorer(vectors, vectors, metric), MetricScorer(rows, metric, rows.width)
        self.metric = metric

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        distances = [part.raw(queries, documents) for part in self.parts]
        return np.asarray(np.linalg.norm(distances, self.metric.order or 1, axis=0))

    def similarity_of(self, raw: Floats, queries: Ints, documents: Ints) -> Floats:
        return self.metric.similarity_of(raw)
