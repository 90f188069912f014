"""A trained head on a frozen encoder, as in Kiros et al. (2015) and Tai, Socher and Manning (2015).

With u and v the two texts' vectors, standardised in each dimension:

    f = [u * v, |u - v|]        logits = W_p max(W_h f + b_h, 0) + k cos(u, v) + b_p

The rating is the mean of softmax(logits). The cosine is of the vectors as the encoder gives them, and
training starts from it alone, so that few pairs do little harm. With `paper=true` the logits are W_p f + b_p.
Scoring needs NumPy, and whatever the encoder needs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from textkin.methods.base import Method, State, Thresholds
from textkin.methods.dense import transform_sides
from textkin.methods.paper import FollowsPaper
from textkin.methods.settings import Count, Dropout, Range, Rate, Settings
from textkin.methods.texts import Texts
from textkin.neighbours.dense import DenseScorer
from textkin.neighbours.metrics import Metric
from textkin.neighbours.scorer import Scorer
from textkin.neighbours.shortlist import SHORTLIST, ShortlistScorer
from textkin.support.arrays import Floats, Ints
from textkin.support.errors import TextkinError, arg
from textkin.support.logistic import softmax
from textkin.support.notices import note
from textkin.support.threads import spans

_NUMBERS_AT_ONCE = 2**21


@dataclass(frozen=True)
class HeadSettings(Settings):
    paper: bool = False
    hidden: Annotated[int, Range(0)] = 128
    cosine: bool = True
    dropout: Dropout = 0.5
    epochs: Count = 30
    patience: Count = 10
    batch: Count = 64
    rate: Rate = 1e-3


class Head(FollowsPaper[HeadSettings]):
    """A rating that is trained on the vectors of a frozen encoder, which `train` takes as `init`.

    Args:
        hidden: The units of the hidden layer. 0 leaves it out.
        cosine: Whether the head also sees the vectors' cosine.
        dropout: The share of the features that each training step hides.
        paper: Whether every setting that is not given takes the paper's value.
        epochs: The most passes over the data.
        patience: Stop after this many epochs without a better dev figure.
        batch: How many examples a step learns from.
        rate: The learning rate.

    Example:
        >>> import textkin
        >>> towns = ["Oslo", "Leeds", "Porto", "Quito", "Perth", "Turin"]
        >>> pairs = [(f"{a} Bakery", f"{b} Bakers", int(a == b)) for a in towns for b in towns]
        >>> model = textkin.train("head:epochs=2", pairs)
        >>> near, far = model.score(["Derby Bakery"] * 2, ["Derby Bakers", "York Bakers"])
        >>> bool(near > far)
        True
    """

    name = "head"
    settings_type = HeadSettings
    #: Training replaces them with ones chosen on held-out pairs.
    thresholds = Thresholds(match=0.7, one_to_one=0.5, dedupe=0.8, same=0.7, related=0.4)
    PAPER: ClassVar[Mapping[str, Any]] = {"hidden": 0, "cosine": False, "dropout": 0, "batch": 128}

    encoder: Method[Any]
    #: The ends of the scale of the labels that it was trained on.
    scale: tuple[float, float]
    #: mean and spread (D,), W_p (K, inputs), b_p and k (K,); with a hidden layer W_h (H, 2 D) and b_h (H,).
    weights: dict[str, Floats]

    def adopt(self, encoder: Method[Any], weights: dict[str, Floats], scale: tuple[float, float]) -> None:
        self.encoder, self.weights, self.scale, self.fitted = encoder, weights, scale, True
        self.reads_original, self.symmetric = encoder.reads_original, encoder.symmetric
        self.word_lists, self.cost = encoder.word_lists, encoder.cost

    def _space(self, texts: Texts) -> Scorer:
        queries, documents = transform_sides(
            self.encoder, texts, alike=self.symmetric and not texts.searching
        )
        low, high = self.scale
        if queries.shape[1] != len(self.weights["mean"]):
            raise TextkinError(
                f"This head was trained on vectors of {len(self.weights['mean']):,} numbers, and its encoder "
                f"now gives {queries.shape[1]:,}. Put the encoder's files back, or train the head again."
            )

        def raw(a: Ints, b: Ints) -> Floats:
            parts = spans(len(a), max(_NUMBERS_AT_ONCE // queries.shape[1], 1))
            places = [self._places(queries[a[first:last]], documents[b[first:last]]) for first, last in parts]
            return low + (high - low) * np.concatenate(places)

        return ShortlistScorer(
            raw,
            lambda ratings: (ratings - low) / (high - low),
            lambda: DenseScorer(queries, documents, Metric("cosine", 2)),
            f"head scores only pairs, so it rescored the best {SHORTLIST} by its encoder for each text.",
        )

    def _places(self, u: Floats, v: Floats) -> Floats:
        """The expected rating of each pair, from 0 to 1."""
        weights, cosine = self.weights, cosines(u, v)
        u, v = ((side - weights["mean"]) / weights["spread"] for side in (u, v))
        f = np.hstack([u * v, np.abs(u - v)])  # (pairs, 2 D)
        if self.settings.hidden:
            f = np.maximum(f @ weights["W_h"].T + weights["b_h"], 0)
        logits = (f @ weights["W_p"].T + cosine[:, None] * weights["k"] + weights["b_p"]).astype(np.float64)
        return np.asarray(softmax(logits) @ np.linspace(0, 1, logits.shape[1]))

    def _state(self) -> State:
        return State({"scale": list(self.scale)}, dict(self.weights), {"encoder": self.encoder})

    def _restore(self, state: State) -> None:
        (low, high), hidden = state.values["scale"], self.settings.hidden
        width, classes = len(state.arrays["mean"]), len(state.arrays["b_p"])
        shapes = {"mean": (width,), "spread": (width,), "k": (classes,), "b_p": (classes,)}
        wanted = shapes | {"W_p": (classes, hidden or 2 * width)}
        wanted |= {"W_h": (hidden, 2 * width), "b_h": (hidden,)} if hidden else {}
        if any(state.arrays[name].shape != shape for name, shape in wanted.items()):
            raise TextkinError("The weights of this head do not fit together. Restore it, or train it again.")
        self.adopt(state.parts["encoder"], {name: state.arrays[name] for name in wanted}, (low, high))


def unwrap_head(start: Method[Any]) -> Method[Any]:
    """The encoder to train a head on, given the model that training starts from."""
    if not isinstance(start, Head):
        return start
    note(f"The model in {arg('init')} is a head itself, so its encoder gets a new one.")
    return start.encoder


def cosines(u: Floats, v: Floats) -> Floats:
    lengths = np.linalg.norm(u, axis=1) * np.linalg.norm(v, axis=1)
    found: Floats = np.einsum("ij,ij->i", u, v) / np.maximum(lengths, 1e-12)
    return found
