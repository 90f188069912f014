"""Skip-thoughts (Kiros et al. 2015): a GRU encodes a sentence as a thought e, from which two conditional
GRUs predict the next sentence and the previous one.

    loss = -ln P(next | e) - ln P(previous | e)        P(word) = softmax(V h)        (equations 9 and 10)

The paper trained for two weeks. To learn in minutes, the default has no decoders, and picks the next sentence
from among others of its book, as in Logeswaran and Lee, "An Efficient Framework for Learning Sentence
Representations", ICLR 2018. `NeighbourPicker` has those equations. With or without decoders:

- Words enter as pretrained vectors, and only the commonest have an embedding to learn.
- e is the standardised maximum of the states, not the last one, and beside it a sum of the vectors.

Unless they learn their embeddings from nothing, as with `paper=true`, the decoders depart from the paper too:

- The sum is gated, and e also reaches the output layer directly, which is tied to the word vectors v. With
  c = cos(v, e's sum), a word's logit gains (P e) . v + k1 c + k2 max(c, 0)^2.
- A decoder's state predicts a common word or "a rare word". Which rare word is a second softmax, on the
  direct path alone, so it is computed once for a sentence and takes words that training never showed.
- Some sentences are decoded with e = 0, so a decoder also knows a sentence's likelihood with no context.

Whatever the settings, the decoders see nothing of the context but e.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import linear

from textkin.methods.dense import VectorSettings
from textkin.methods.neural.base import NeuralSettings
from textkin.methods.neural.batching import pool
from textkin.methods.neural.skipthought_layers import Gru, Sentences, softmax_sample, uniform
from textkin.methods.settings import Count, Dropout, Range, Rate
from textkin.support.errors import TextkinError

NEXT, PREVIOUS = 0, 1
# Adam moves every weight at one pace, so these scales set how quickly each part learns.
_VECTOR_GAIN, _STATE_GAIN, _SUM_GAIN, _TIE_GAIN, _GATE_GAIN, _RARITY_GAIN = 6.0, 0.3, 5.0, 10.0, 5.0, 0.3
# A word's rarity is its surprise in nats, brought to about 0 for a word that is neither common nor rare.
_MIDDLE_SURPRISE, _SURPRISE_SPREAD = 10.0, 3.0
#: The states' share of a cosine between two texts. The sum of word vectors has the rest.
_STATES_SHARE = 0.1
_RECALL_GAIN, _RECALL_RARITY, _RECALL_BIAS = 10.0, 2.0, 4.0
_PROJECTED, _PROJECTION_SPREAD, _COSINE_GAIN = 64, 0.02, 20.0


@dataclass(frozen=True)
class SkipThoughtSettings(VectorSettings, NeuralSettings):
    architecture: Literal["uni", "bi", "combine"] = "bi"
    units: Annotated[int, Range(2)] = 512
    decoder_units: Annotated[int, Range(0)] = 0
    pooling: Literal["max", "last"] = "max"
    dimensions: Annotated[int | None, Range(1)] = None
    max_words: Count = 500
    samples: Annotated[int, Range(0)] = 1000
    context_dropout: Dropout = 0.15
    longest: Count = 50
    epochs: Count = 2
    sentences: Annotated[int | None, Range(1)] = None
    minutes: Annotated[float | None, Range(0.001)] = None
    batch: Annotated[int, Range(2)] = 192
    rate: Rate = 2e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.units % 2 and self.architecture != "uni":
            raise TextkinError(f"Two directions share the units, so units must be even, not {self.units}.")


@dataclass
class TokenTable:
    """A row for each token of some sentences. Rows are in the lexicon's order up to its last common word."""

    vectors: Tensor  # (T, D)
    log_shares: Tensor  # (T,)

    @cached_property
    def rarity(self) -> Tensor:
        return (-self.log_shares - _MIDDLE_SURPRISE) / _SURPRISE_SPREAD

    @cached_property
    def directions(self) -> Tensor:
        return functional.normalize(self.vectors)


class Direct(NamedTuple):
    """What the direct path makes of each thought."""

    common: Tensor  # (B, common tokens + 1), to add to a decoder's logits
    rare: Tensor  # (B, R): ln P(word | it is rare, e)
    rare_tokens: Tensor  # (R,), rising


class ThoughtEncoder(nn.Module):
    """The encoder, whatever it learns to predict. The token `rare` stands for all but the common words."""

    def __init__(self, settings: SkipThoughtSettings, rare: int, width: int, two_ways: bool) -> None:
        super().__init__()
        self.settings, self.rare, self.tied = settings, rare, settings.dimensions is None
        self.embeddings = nn.Parameter(uniform(rare + 1, width))
        ways = 2 if two_ways else 1
        self.encoders = nn.ModuleList(Gru(width, settings.units // ways) for _ in range(ways))
        self.standardise = (
            nn.BatchNorm1d(settings.units, 1e-4, affine=False) if settings.pooling == "max" else None
        )
        #: The numbers in a text's vector, and in what `encode` gives.
        self.size = self.thought_size = settings.units + (width if self.tied else 0)
        if self.tied:
            self.gate = nn.Parameter(torch.zeros(settings.units + 1))

    @torch.no_grad()
    def initialise(self, words: TokenTable) -> None:
        for gru in self.modules():
            if isinstance(gru, Gru):
                gru.make_orthogonal()
        if self.tied:
            self.embeddings[1 : self.rare] = 0.8 * words.directions[1 : self.rare]

    def _inputs(self, tokens: Tensor, words: TokenTable) -> Tensor:
        x = functional.embedding(tokens.clamp(max=self.rare), self.embeddings)  # (N, D)
        if words.vectors.shape[1]:
            x = torch.where((tokens < self.rare)[:, None], x, words.vectors.index_select(0, tokens))
        return _VECTOR_GAIN * x if self.tied else x

    def encode(self, sentences: Sentences, words: TokenTable) -> Tensor:
        """The thoughts (B, units), or with word vectors (B, units + D)."""
        distinct, rows = sentences.tokens.unique(return_inverse=True)
        x = self._inputs(distinct, words)
        ways = [gru(x, sentences, back=bool(way), rows=rows) for way, gru in enumerate(self.encoders)]
        states = torch.cat(ways, 1)  # (N, units)
        if self.standardise is None:
            ends = zip(ways, (sentences.lasts, sentences.firsts), strict=False)
            e = torch.cat([way[last] for way, last in ends], 1)
        else:
            e = _STATE_GAIN * self.standardise(pool(states, sentences.starts, "max"))
        if not self.tied:
            return e
        gates = states @ self.gate[:-1] + _GATE_GAIN * self.gate[-1] * words.rarity[sentences.tokens]  # (N,)
        return torch.cat([e, _SUM_GAIN * _sum_words(sentences, words, gates.sigmoid())], 1)

    def as_vectors(self, e: Tensor) -> Tensor:
        """Thoughts at length 1, for comparing."""
        if not self.tied:
            return functional.normalize(e)
        states, total = map(functional.normalize, e[:, : self.size].tensor_split([self.settings.units], 1))
        return torch.cat([_STATES_SHARE**0.5 * states, (1 - _STATES_SHARE) ** 0.5 * total], 1)

    def follows(self, first: Tensor, second: Tensor) -> Tensor:
        """How well each of the second thoughts follows each of the first, as quickly as it can tell."""
        return self.as_vectors(first) @ self.as_vectors(second).T


def _sum_words(sentences: Sentences, words: TokenTable, weights: Tensor | None = None) -> Tensor:
    """The direction of each sentence's sum of word vectors: (B, D)."""
    bags = sentences.tokens, words.vectors, sentences.firsts
    return functional.normalize(functional.embedding_bag(*bags, mode="sum", per_sample_weights=weights))


class NeighbourPicker(ThoughtEncoder):
    """An encoder that learns to tell which sentence follows which.

        s(a, b) = (P_1 e_a) . (P_2 e_b) + k1 c + k2 max(c, 0)^2        c is the cosine of the gated sums
        loss    = -ln softmax over b of s(a, b) - ln softmax over a of s(a, b),  where b follows a

    The gates learn which words neighbours share, which are not those that carry a sentence's meaning. So e,
    the text's vector, has the plain sum, and the gated one serves s alone. Left to s, the states would keep
    only what foretells a neighbour. So they must also tell which of the batch's words their own sentence
    has, as in FastSent with its autoencoder (Hill, Cho and Korhonen, 2016).
    """

    def __init__(self, settings: SkipThoughtSettings, rare: int, width: int, two_ways: bool) -> None:
        super().__init__(settings, rare, width, two_ways)
        self.P = nn.Parameter(_PROJECTION_SPREAD * torch.randn(2, _PROJECTED, self.size))
        if self.tied:
            self.k, self.thought_size = nn.Parameter(torch.full((2,), 0.25)), self.size + width
            self.recall = nn.Linear(settings.units, width)

    def encode(self, sentences: Sentences, words: TokenTable) -> Tensor:
        """e, and with word vectors the gated sum after it."""
        thoughts = super().encode(sentences, words)
        if not self.tied:
            return thoughts
        states, gated = thoughts.tensor_split([self.settings.units], 1)
        return torch.cat([states, _SUM_GAIN * _sum_words(sentences, words), gated / _SUM_GAIN], 1)

    def follows(self, first: Tensor, second: Tensor) -> Tensor:
        """s, which estimates ln P(b | a) - ln P(b) up to a constant."""
        (e_a, gated_a), (e_b, gated_b) = (side.tensor_split([self.size], 1) for side in (first, second))
        scores = linear(e_a, self.P[0]) @ linear(e_b, self.P[1]).T / 2
        if not self.tied:
            return scores
        c = gated_a @ gated_b.T
        return scores + _COSINE_GAIN * c * (self.k[0] + self.k[1] * c.relu())

    def picking_loss(self, sentences: Sentences, firsts: Tensor, words: TokenTable) -> Tensor:
        """Each of the sentences at `firsts` has its successor in the next place. All others are negatives."""
        e = self.encode(sentences, words)
        scores = self.follows(e, e).fill_diagonal_(-torch.inf)
        forwards = functional.cross_entropy(scores.index_select(0, firsts), firsts + 1)
        loss = forwards + functional.cross_entropy(scores.T.index_select(0, firsts + 1), firsts)
        if self.training and self.tied:
            loss = loss + self._recall_loss(e[:, : self.settings.units], sentences, words)
        return loss / 2

    def _recall_loss(self, states: Tensor, sentences: Sentences, words: TokenTable) -> Tensor:
        distinct, places = sentences.tokens.unique(return_inverse=True)
        logits = _RECALL_GAIN * linear(self.recall(states), words.directions[distinct])  # (B, distinct)
        logits = logits - _RECALL_RARITY * words.rarity[distinct] - _RECALL_BIAS
        held = torch.zeros_like(logits)
        held[sentences.owners, places] = 1
        return functional.binary_cross_entropy_with_logits(logits, held, reduction="sum") / len(places)


class EncoderDecoder(ThoughtEncoder):
    """An encoder and its two decoders."""

    def __init__(self, settings: SkipThoughtSettings, rare: int, width: int, two_ways: bool) -> None:
        super().__init__(settings, rare, width, two_ways)
        self.decoders = nn.ModuleList(Gru(width, settings.decoder_units, self.size) for _ in (NEXT, PREVIOUS))
        self.V = nn.Parameter(uniform(rare + 1, settings.decoder_units))
        self.b = nn.Parameter(torch.zeros(rare + 1))
        if self.tied:
            self.P = nn.Parameter(torch.zeros(2, width + 1, self.size))
            # k1 and k2, each a straight line in the word's rarity. Rare words recur most.
            self.k = nn.Parameter(torch.tensor([[0.3, 0.0], [0.3, 0.2]]))

    @torch.no_grad()
    def initialise(self, words: TokenTable) -> None:
        """The decoders start as a unigram model."""
        super().initialise(words)
        rare = words.log_shares[self.rare :].logsumexp(0, keepdim=True).clamp(min=words.log_shares.min())
        self.b.copy_(torch.cat([words.log_shares[: self.rare], rare]))

    def direct(self, e: Tensor, side: int, words: TokenTable, present: Tensor | None = None) -> Direct | None:
        """Given the tokens `present` in a batch, it samples the rare words; else it takes them all."""
        if not self.tied:
            return None
        v, rarity, priors = words.directions, words.rarity, words.log_shares[self.rare :]
        rare = torch.arange(self.rare, len(v), device=e.device)
        if present is not None:
            taken, weights = softmax_sample(
                priors, present[present >= self.rare] - self.rare, self.settings.samples
            )
            rare, priors = rare[taken], priors[taken] + weights
            tokens = torch.cat([torch.arange(self.rare, device=e.device), rare])
            v, rarity = v.index_select(0, tokens), rarity[tokens]
        c = linear(e[:, self.settings.units :] / _SUM_GAIN, v)  # (B, common + R)
        k1, k2 = _TIE_GAIN * (self.k[:, :1] + self.k[:, 1:] * rarity)
        q = linear(e, self.P[side])  # (B, D + 1), where the last number leans towards rare or common words
        logits = linear(q[:, :-1], v) + q[:, -1:] * (_RARITY_GAIN * rarity) + c * (k1 + k2 * c.relu())
        common, others = logits.tensor_split([self.rare], 1)
        return Direct(functional.pad(common, (0, 1)), (others + priors).log_softmax(1), rare)

    def decode(
        self,
        sentences: Sentences,
        e: Tensor,
        side: int,
        words: TokenTable,
        direct: Direct | None,
        samples: int = 0,
    ) -> Tensor:
        """ln P(sentence | e), as (B,). `e` and `direct` have a row for each sentence, or one for all."""
        tokens, owners = sentences.tokens, sentences.owners
        x = self._inputs(tokens.roll(1), words).index_fill(
            0, sentences.firsts, 0
        )  # the word before, or zeros
        h = self.decoders[side](x, sentences, e.expand(len(sentences), -1))  # (N, decoder units)
        targets = tokens.clamp(max=self.rare)
        taken, weights = softmax_sample(self.b.detach(), targets, samples)
        logits = linear(h, self.V.index_select(0, taken), self.b[taken] + weights)  # (N, S)
        if direct is not None:
            rows = owners if len(e) > 1 else owners[:1]
            logits.add_(direct.common.index_select(1, taken).index_select(0, rows))
        surprise = functional.cross_entropy(logits, torch.searchsorted(taken, targets), reduction="none")
        totals = e.new_zeros(len(sentences)).index_add(0, owners, -surprise)
        if direct is None:
            return totals
        at = torch.nonzero(tokens >= self.rare)[:, 0]
        which = direct.rare[owners[at] % len(e), torch.searchsorted(direct.rare_tokens, tokens[at])]
        return totals.index_add(0, owners[at], which)

    def log_likelihood(self, middle: Sentences, neighbours: list[Sentences], words: TokenTable) -> Tensor:
        """Of both neighbours, by sampled softmaxes. In training some of them lose their context."""
        thoughts, total = self.encode(middle, words), words.log_shares.new_zeros(())
        for side, sentences in enumerate(neighbours):
            e = (
                thoughts * (torch.rand_like(thoughts[:, :1]) >= self.settings.context_dropout)
                if self.training
                else thoughts
            )
            direct = self.direct(e, side, words, torch.cat([middle.tokens, sentences.tokens]))
            total = total + self.decode(sentences, e, side, words, direct, self.settings.samples).sum()
        return total


class SkipThoughtNetwork(nn.Module):
    """The models of an architecture. They share no weight, so training them together is training each."""

    def __init__(self, settings: SkipThoughtSettings, common: int, width: int) -> None:
        super().__init__()
        ways = {"uni": [False], "bi": [True], "combine": [False, True]}[settings.architecture]
        kind = EncoderDecoder if settings.decoder_units else NeighbourPicker
        self.models: list[Any] = [kind(settings, common + 1, width, two_ways) for two_ways in ways]
        self.held = nn.ModuleList(self.models)

    def each(self, words: TokenTable) -> list[tuple[Any, TokenTable]]:
        """Each model with its words. Learnt embeddings differ by model, so their expansions do too."""
        if self.models[0].tied or not words.vectors.shape[1]:
            return [(model, words) for model in self.models]
        parts = words.vectors.chunk(len(self.models), 1)
        return [
            (model, TokenTable(part, words.log_shares))
            for model, part in zip(self.models, parts, strict=True)
        ]

    def follows(self, first: list[Tensor], second: list[Tensor]) -> Tensor:
        """The mean of the models' `follows`, given each one's thoughts."""
        return torch.stack(
            [m.follows(a, b) for m, a, b in zip(self.models, first, second, strict=True)]
        ).mean(0)

    def picking_loss(self, sentences: Sentences, firsts: Tensor, words: TokenTable) -> Tensor:
        return torch.stack([m.picking_loss(sentences, firsts, own) for m, own in self.each(words)]).mean()

    def decoding_loss(self, middle: Sentences, neighbours: list[Sentences], words: TokenTable) -> Tensor:
        """Equation 10, as the mean over the predicted tokens."""
        totals = [model.log_likelihood(middle, neighbours, own) for model, own in self.each(words)]
        return -torch.stack(totals).mean() / sum(len(sentences.tokens) for sentences in neighbours)
