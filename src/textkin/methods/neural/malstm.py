"""Manhattan LSTM: Mueller and Thyagarajan, "Siamese Recurrent Architectures for Learning Sentence
Similarity", AAAI 2016.

    h    = the state of an LSTM after a text's last word, over fixed word vectors
    g    = exp(-sharpness * |h_a - h_b|_1)       in (0, 1]; the paper's sharpness is 1
    loss = mean (g - t)^2                        t is the label's place on its scale, from 0 to 1

After training, a curve from g to t is fitted to the training pairs. It gives the score, and `raw` is that
score on the labels' scale. The paper's curve is free; this one must rise, so that the nearest vectors by
Manhattan distance are exactly the best matches.

By default h is each unit's maximum over the words, and not its last value. A word that only one text has
then shows in the distance wherever it stands, and the LSTM need not learn to remember it. t then runs from
1/2, since g reaches 0 only at an endless distance, and unrelated pairs would be pushed apart for ever.

The paper has only sentences. Here a long text is read in windows, each from a fresh state, and pooled.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from textkin.methods.base import Encoder, Role, State, Thresholds
from textkin.methods.dense import transform_sides
from textkin.methods.examples import TrainingPairs
from textkin.methods.neural.base import Neural, NeuralSettings, Schedule, TrainingSetup
from textkin.methods.neural.batching import batch_by_length, batch_by_tokens
from textkin.methods.neural.monotone_calibration import MonotoneCalibration
from textkin.methods.neural.synonym_swaps import swap_synonyms
from textkin.methods.neural.words import WordInput, number_pairs
from textkin.methods.settings import Count, Dropout, Range, Rate
from textkin.methods.texts import Texts
from textkin.neighbours.dense import DenseScorer
from textkin.neighbours.metrics import Metric
from textkin.neighbours.scorer import Scorer
from textkin.support.arrays import Floats, Ints
from textkin.support.threads import spans
from textkin.text.tokens import normalise_all, words_of

_INPUT_SPREAD, _RECURRENT_SPREAD = 0.018, 0.028  # of the initial weights in the authors' code
# Distances grow with the number of units, and a large one leaves g no gradient.
_SHARPNESS_TIMES_UNITS = {"max": 7, "last": 15, "attention": 15}
_FORGET_BIASES = {"max": 0.0, "last": 4.0, "attention": 4.0}
_LOWEST_TARGETS = {"max": 0.5, "last": 0.0, "attention": 0.0}
_LARGEST_ATTENTION = 30  # its exponential is far from overflow
_USUAL_RATES = {"adam": 3e-3, "adadelta": 1.0}
_NEGATIVES_PER_CLICK = 2
_TEXTS_AT_ONCE, _WORDS_AT_ONCE = 8192, 4096


@dataclass(frozen=True)
class MalstmSettings(NeuralSettings):
    epochs: Count = 14
    patience: Count = 5
    batch: Count = 64
    rate: Rate = _USUAL_RATES["adam"]
    optimiser: Literal["adam", "adadelta"] = "adam"
    clip: Annotated[float, Range(1e-12)] = 1.0
    units: Annotated[int, Range(1, 4096)] = 200
    towers: Literal["shared", "separate"] = "shared"
    forget_bias: Annotated[float | None, Range(-20, 20)] = None
    sharpness: Annotated[float | None, Range(1e-06, 100)] = None
    dropout: Dropout = 0.25
    pooling: Literal["max", "last", "attention"] = "max"
    longest: Count = 64
    augment: Annotated[float, Range(0, 100)] = 0.0
    calibrate: bool = True


class Tower(nn.Module):
    """Reads windows of words. A text's vector is the weighted mean of the states in all its windows."""

    def __init__(self, dimensions: int, settings: MalstmSettings) -> None:
        super().__init__()
        units, self.pooling = settings.units, settings.pooling
        forget_bias = _FORGET_BIASES[self.pooling] if settings.forget_bias is None else settings.forget_bias
        self.lstm = nn.LSTM(dimensions, units)
        inputs, recurrent, bias, second_bias = self.lstm.parameters()
        nn.init.normal_(inputs, std=_INPUT_SPREAD)
        nn.init.normal_(recurrent, std=_RECURRENT_SPREAD)
        nn.init.zeros_(bias)
        nn.init.zeros_(second_bias)  # PyTorch adds the two
        nn.init.constant_(bias[units : 2 * units], forget_bias)  # the gates' order is i, f, g, o
        self.attention: nn.Module | None = None
        if settings.pooling == "attention":
            self.attention = nn.Sequential(
                nn.Linear(units, units), nn.Tanh(), nn.Linear(units, 1, bias=False)
            )

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """From (T, W, D) and (W,) to (W, H + 1): each window's weighted sum of states, then of weights."""
        # Padding comes after the words, so it cannot reach their states. Packing it away is slower.
        states: Tensor = self.lstm(words)[0]  # (T, W, H)
        is_word = torch.arange(len(words), device=words.device)[:, None] < lengths  # (T, W)
        if self.attention is None:
            if self.pooling == "max":
                states = states.masked_fill(~is_word[:, :, None], -1).max(0).values[None]  # (1, W, H)
            else:
                states = states[lengths - 1, torch.arange(len(lengths), device=words.device)][None]
            weights = lengths.to(states.dtype)[None, :, None]
        else:
            logits = self.attention(states).clamp(-_LARGEST_ATTENTION, _LARGEST_ATTENTION)  # (T, W, 1)
            weights = logits.exp() * is_word[:, :, None]
        return torch.cat([(weights * states).sum(0), weights.sum(0)], dim=1)


class ManhattanLstm(nn.Module):
    def __init__(self, dimensions: int, settings: MalstmSettings) -> None:
        super().__init__()
        self.longest, self.dropout = settings.longest, settings.dropout
        self.sharpness = settings.sharpness or _SHARPNESS_TIMES_UNITS[settings.pooling] / settings.units
        self.left = Tower(dimensions, settings)
        # Separate towers start alike, or they would first have to learn to agree on every word.
        self.right = None if settings.towers == "shared" else copy.deepcopy(self.left)

    def forward(self, table: Tensor, a: list[Ints], b: list[Ints]) -> Tensor:
        """g, (B,), for pairs of texts that are given as rows of `table`."""
        # A word has one mask in the whole batch, or equal texts would be apart in training.
        used, places = np.unique(np.concatenate(a + b), return_inverse=True)
        table = nn.functional.dropout(table[torch.as_tensor(used)], self.dropout, self.training)
        texts = np.split(places, np.cumsum([*map(len, a + b)])[:-1])
        if self.right is None:
            first, second = self.encode(table, texts, "query").chunk(2)
        else:
            first = self.encode(table, texts[: len(a)], "query")
            second = self.encode(table, texts[len(a) :], "document")
        return torch.exp(-(first - second).abs().sum(1))

    def encode(self, table: Tensor, texts: Sequence[Ints], role: Role) -> Tensor:
        """sharpness * h, (B, H)."""
        tower = self.right if self.right is not None and role == "document" else self.left
        cut = [_windows(text, self.longest) for text in texts]
        windows = [window for text in cut for window in text]
        owners, sizes = np.repeat(np.arange(len(texts)), [*map(len, cut)]), np.array([*map(len, windows)])
        sums = table.new_zeros(len(texts), tower.lstm.hidden_size + 1)
        for places in batch_by_tokens(sizes, _WORDS_AT_ONCE):
            rows = pad_sequence([torch.from_numpy(windows[at]) for at in places.tolist()])  # (T, W)
            owner, lengths = (torch.as_tensor(each[places], device=table.device) for each in (owners, sizes))
            words = nn.functional.embedding(rows.to(table.device), table)  # (T, W, D)
            sums.index_add_(0, owner, tower(words, lengths))
        return self.sharpness * sums[:, :-1] / sums[:, -1:]


def _windows(text: Ints, most: int) -> list[Ints]:
    return [text] if len(text) <= most else np.array_split(text, math.ceil(len(text) / most))


class _RatingScorer(DenseScorer):
    """Vectors compared by Manhattan distance. `raw` is the rating that the distance predicts."""

    def __init__(
        self, queries: Floats, documents: Floats, curve: MonotoneCalibration, scale: tuple[float, float]
    ):
        super().__init__(queries, documents, Metric("manhattan"))
        self.curve, self.lowest, self.span = curve, scale[0], scale[1] - scale[0]

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return self.lowest + self.span * self.curve(np.exp(-super().raw(queries, documents)))

    def similarity_of(self, raw: Floats, queries: Ints, documents: Ints) -> Floats:
        return (raw - self.lowest) / self.span

    def matrix(self, queries: Ints, documents: Ints) -> Floats:
        from scipy.spatial.distance import cdist

        return self.curve(np.exp(-cdist(self.as_queries[queries], self.as_documents[documents], "cityblock")))


class Malstm(Neural[MalstmSettings, ManhattanLstm], Encoder[MalstmSettings]):
    """Manhattan LSTM: a Siamese LSTM whose two states' distance predicts the pair's rating.

    Args:
        units: The LSTM's cells.
        towers: `shared`, or `separate`: an LSTM for the first text, as a query, and one for the second.
        pooling: Whether a text is the `max` of its states, the `last`, or their mean weighted by `attention`.
        forget_bias: The forget gate's initial bias. A large one makes the new LSTM remember every word.
            None is 0 with `pooling=max`, else 4.
        sharpness: What the distance is multiplied by. None is 7 / units with `pooling=max`, else 15 / units.
        longest: The most words that are read from one fresh state.
        dropout: The share of each word's dimensions that a training step hides.
        augment: How many pairs to make with WordNet's synonyms, for each training pair.
        calibrate: Whether to fit a monotone curve from the similarity to the labels after training.
        optimiser: `adam`, whose rate falls to zero over the epochs, or `adadelta`, whose rate should be 1.
        clip: The largest norm of a gradient.
        paper: Whether every setting that is not given takes the paper's value.
        epochs: The most passes over the data.
        patience: Stop after this many epochs without a better dev figure.
        batch: How many examples a step learns from.
        rate: The learning rate.

    Example:
        >>> import textkin
        >>> towns = ["Oslo", "Leeds", "Porto", "Quito", "Perth", "Turin"]
        >>> pairs = [(f"{a} Bakery", f"{b} Bakers", int(a == b)) for a in towns for b in towns]
        >>> model = textkin.train("malstm:units=16,epochs=1", pairs)
        >>> model.encode(["Derby Bakery"]).shape
        (1, 16)
    """

    name = "malstm"
    settings_type = MalstmSettings
    thresholds = Thresholds(match=0.8, one_to_one=0.7, dedupe=0.8, same=0.7, related=0.45)
    PAPER: ClassVar[dict[str, Any]] = {
        "optimiser": "adadelta",
        "rate": _USUAL_RATES["adadelta"],
        "batch": 32,
        "epochs": 375,
        "patience": 25,
        "units": 50,
        "pooling": "last",
        "forget_bias": 2.5,
        "sharpness": 1.0,
        "dropout": 0.0,
        "augment": 2.0,
    }
    words: WordInput
    curve = MonotoneCalibration.straight()

    def __init__(self, **settings: Any) -> None:
        if str(settings.get("optimiser")).lower() in _USUAL_RATES:  # the two are a factor of 300 apart
            settings = {"rate": _USUAL_RATES[str(settings["optimiser"]).lower()], **settings}
        super().__init__(**settings)
        self.symmetric = self.settings.towers == "shared"

    def _prepare(self, examples: TrainingPairs, vectors: Sequence[str | PathLike[str]]) -> None:
        self._take_words(WordInput.open(vectors))

    def _take_words(self, words: WordInput) -> None:
        """A maximum adds nothing up, so it has no use for the words' weights."""
        self.words = words if self.settings.pooling == "max" else words.weighted()

    def _build(self) -> ManhattanLstm:
        return ManhattanLstm(self.words.dimensions, self.settings)

    def _set_up_training(self, examples: TrainingPairs) -> TrainingSetup[Ints]:
        settings, network = self.settings, self.network
        lowest = _LOWEST_TARGETS[settings.pooling]
        self.curve = MonotoneCalibration.straight(lowest)  # that of a model in --init is for other labels
        random = np.random.default_rng(torch.initial_seed())
        examples = examples.with_negatives(random, _NEGATIVES_PER_CLICK)
        texts, given = number_pairs(normalise_all(examples.a + examples.b))
        self.words.report_coverage(texts)
        pairs, targets = given, examples.targets
        if settings.augment:
            originals = [(texts[a], texts[b]) for a, b in given.tolist()]
            made, sources = swap_synonyms(
                originals, math.ceil(settings.augment * len(given)), self.words, random
            )
            pairs = np.vstack([given, len(texts) + np.arange(2 * len(made)).reshape(-1, 2)])
            texts += [text for pair in made for text in pair]
            targets = np.append(targets, targets[sources])
        vectors, rows = self.words.table_for(texts)
        table, wanted = (torch.tensor(x, dtype=torch.float32, device=self.device) for x in (vectors, targets))
        lengths = np.array([*map(len, rows)])[pairs].max(axis=1)

        def similarity(batch: Ints) -> Tensor:
            a, b = ([rows[at] for at in side] for side in pairs[batch].T.tolist())
            g: Tensor = network(table, a, b)
            return g

        def loss(batch: Ints) -> Tensor:
            return nn.functional.mse_loss(similarity(batch), lowest + (1 - lowest) * wanted[batch])

        def calibrate() -> Malstm:
            # Equal texts score 1 whatever the curve says.
            differing = np.flatnonzero(given[:, 0] != given[:, 1])
            if settings.calibrate and len(differing):
                g = [similarity(differing[first:last]) for first, last in spans(len(differing), 1024)]
                self.curve = MonotoneCalibration.fit(torch.cat(g).cpu().numpy(), targets[differing])
            return self

        adam = settings.optimiser == "adam"
        optimiser = (
            torch.optim.Adam(network.parameters(), settings.rate)
            if adam
            else torch.optim.Adadelta(network.parameters(), settings.rate, rho=0.95, eps=1e-6)
        )
        batches = partial(batch_by_length, lengths, settings.batch)
        schedule = Schedule(settings.epochs, patience=settings.patience, decay=adam, clip=settings.clip)
        return TrainingSetup(network, [optimiser], batches, loss, schedule, lambda: self, calibrate)

    def transform(self, texts: Texts, role: Role) -> Floats:
        def encode(chunk: Sequence[str]) -> Tensor:
            table, rows = self.words.table_for(map(words_of, chunk))
            return self.network.encode(torch.from_numpy(table).to(self.device), rows, role)

        return self._encode_chunks(texts.normalised, self.settings.units, _TEXTS_AT_ONCE, encode)

    def _space(self, texts: Texts) -> Scorer:
        return _RatingScorer(*transform_sides(self, texts, alike=self.symmetric), self.curve, self.scale)

    def _extras(self) -> State:
        return State(arrays=self.words.arrays() | {"curve": self.curve.knots})

    def _restore_extras(self, state: State) -> None:
        self._take_words(WordInput.from_arrays(state.arrays))
        self.curve = MonotoneCalibration(state.arrays["curve"])
