"""`train head`. `textkin.methods.head` has the equations. The encoder reads each text once."""

import copy
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textkin.methods.base import Encoder, Method, Role
from textkin.methods.dense import transform_sides
from textkin.methods.examples import TrainingPairs
from textkin.methods.head import Head, HeadSettings, cosines, unwrap_head
from textkin.methods.neural.base import Schedule, TrainingSetup
from textkin.methods.neural.rating import class_count, rating_loss
from textkin.methods.registry import DEFAULTS, load
from textkin.methods.settings import Settings
from textkin.methods.texts import Texts, prepare_texts
from textkin.neighbours.scorer import Scorer
from textkin.support.arrays import Floats, Ints
from textkin.support.errors import TextkinError, arg
from textkin.support.notices import note
from textkin.training.supervised import learn
from textkin.training.train import TrainRequest
from textkin.training.trainer import adamw, shuffled

_WEIGHT_DECAY, _NEGATIVES_A_CLICK = 0.1, 4
# The products have heavy tails, which a head would learn by heart. So they start smaller, and learn slower.
_PRODUCT_GAIN = 0.2
_COSINE_STEPS, _COSINE_PENALTY = 50, 1e-5


class HeadNetwork(nn.Module):
    def __init__(self, settings: HeadSettings, vectors: Floats, classes: int) -> None:
        super().__init__()
        self.dropout, width, hidden = settings.dropout, vectors.shape[1], settings.hidden
        self.product_gain = 1 if settings.paper else _PRODUCT_GAIN
        # Halfway to the mean spread, so that a dimension which barely varies in training is not blown up.
        spread = (vectors.std(axis=0) + (vectors.std(axis=0).mean() or 1)) / 2
        self.mean = nn.Parameter(torch.tensor(vectors.mean(axis=0)), requires_grad=False)
        self.spread = nn.Parameter(torch.tensor(spread, dtype=torch.float32), requires_grad=False)
        self.W_h = nn.Parameter(torch.randn(hidden, 2 * width) / (2 * width) ** 0.5) if hidden else None
        self.b_h = nn.Parameter(torch.zeros(hidden)) if hidden else None
        self.W_p = nn.Parameter(torch.zeros(classes, hidden or 2 * width))
        self.b_p = nn.Parameter(torch.zeros(classes))
        self.k = nn.Parameter(torch.zeros(classes), requires_grad=settings.cosine)

    def forward(self, u: Tensor, v: Tensor, cosine: Tensor) -> Tensor:
        """Two (batch, D) and (batch,) to logits (batch, K)."""
        u, v = (u - self.mean) / self.spread, (v - self.mean) / self.spread
        f = torch.cat([self.product_gain * u * v, (u - v).abs()], 1)
        f = functional.dropout(f, self.dropout, self.training)
        if self.W_h is not None:
            f = functional.linear(f, self.W_h, self.b_h).relu()
        return functional.linear(f, self.W_p, self.b_p) + cosine[:, None] * self.k

    def weights(self) -> dict[str, Floats]:
        """As `Head` takes them, with the products' gain in the first layer."""
        weights = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        weights["W_p" if self.W_h is None else "W_h"][:, : len(self.mean)] *= self.product_gain
        return weights

    def start_from(self, cosine: Tensor, places: Tensor) -> None:
        """Fit k and b_p alone, which makes the head as good as the encoder's cosine."""
        solver = torch.optim.LBFGS([self.k, self.b_p], max_iter=_COSINE_STEPS, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            solver.zero_grad()
            misfit = rating_loss(cosine[:, None] * self.k + self.b_p, places)
            total = misfit + max(_COSINE_PENALTY, 0.01 / len(places)) * self.k.square().sum()
            total.backward()
            return total

        solver.step(loss)


class _CachedEncoder(Encoder[Settings]):
    """An encoder that encodes a text once, however many epochs and folds ask."""

    name, settings_type = "cached", Settings

    def __init__(self, encoder: Method[Any]) -> None:
        super().__init__()
        self.encoder, self.word_lists = encoder, encoder.word_lists
        self.reads_original, self.symmetric = encoder.reads_original, encoder.symmetric
        self.known: dict[Role, dict[str, Floats]] = {"query": {}, "document": {}}

    def _space(self, texts: Texts) -> Scorer:
        return self.encoder.scorer(texts)

    def transform(self, texts: Texts, role: Role) -> Floats:
        known = self.known[role]
        if new := [at for at, text in enumerate(texts.originals) if text not in known]:
            unread = texts.take(np.array(new))
            vectors = self.encoder.transform(unread, role)
            if not isinstance(vectors, np.ndarray):
                raise _not_dense(self.encoder, "has sparse vectors")
            known.update(zip(unread.originals, vectors, strict=True))
        return np.array([known[text] for text in texts.originals], np.float32)


def _not_dense(encoder: Method[Any], fault: str) -> TextkinError:
    return TextkinError(
        f"A head needs dense vectors, and {encoder.name} {fault}. "
        f"Give {arg('init')} a method such as static, transformer or lsa, or a trained encoder's folder."
    )


def train_head(request: TrainRequest) -> Method[Any]:
    untrained = cast(Head, request.method())
    settings = untrained.settings
    if request.init is None:
        note(f"The encoder is {DEFAULTS['embed']}. {arg('init')} names another, or a saved model.")
    encoder = load(DEFAULTS["embed"] if request.init is None else request.init)
    if isinstance(cast(object, request.init), Method):  # the record of the run holds a name
        request = replace(request, init=encoder.spec)
    encoder = unwrap_head(encoder)
    if not encoder.encodes:
        raise _not_dense(encoder, "has no vectors")
    cached = _CachedEncoder(encoder) if encoder.fitted else None

    def plan(examples: TrainingPairs, device: torch.device) -> TrainingSetup[Ints]:
        frozen = cached or _CachedEncoder(copy.copy(encoder).fit([*examples.a, *examples.corpus]))
        examples = examples.with_negatives(np.random.default_rng(request.seed), _NEGATIVES_A_CLICK)
        texts, left, right, _, _ = prepare_texts(frozen, examples.a, examples.b, searching=examples.searching)
        filled = np.flatnonzero((left >= 0) & (right >= 0))  # stop words can leave a text blank
        if not len(filled):
            raise TextkinError(f"The encoder's stop words leave no pair of {examples.name} with two texts.")
        queries, documents = transform_sides(frozen, texts, alike=frozen.symmetric and not texts.searching)
        sides = queries[left[filled]], documents[right[filled]]
        network = HeadNetwork(settings, np.vstack(sides), class_count(examples.scale))
        u, v, cosine, places = (
            torch.as_tensor(array, dtype=torch.float32)
            for array in (*sides, cosines(*sides), examples.targets[filled])
        )
        if settings.cosine:
            network.start_from(cosine, places)
        network.to(device)

        def loss(batch: Ints) -> Tensor:
            *given, wanted = (whole[batch].to(device) for whole in (u, v, cosine, places))
            return rating_loss(network(*given), wanted)

        def head_on(encoder: Method[Any]) -> Head:
            head = copy.copy(untrained)
            head.adopt(encoder, network.weights(), examples.scale)
            return head

        return TrainingSetup(
            network,
            [adamw(network, settings.rate, 0 if settings.paper else _WEIGHT_DECAY)],
            lambda random: shuffled(len(filled), settings.batch, random),
            loss,
            Schedule(settings.epochs, patience=settings.patience, decay=not settings.paper),
            current=lambda: head_on(frozen),
            finish=lambda: head_on(frozen.encoder),
        )

    return learn(request, plan, settings.as_dict())
