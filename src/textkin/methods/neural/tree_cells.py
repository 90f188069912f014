"""The cells of Tai, Socher and Manning (2015), section 3, applied to every node of one height at once.

M nodes have K children between them. d is the size of the memory, and G the number of gates besides the
forget gate: i, u and o, or only i and u. `x` is W x + b for those gates and then for the forget gate.
"""

import torch
from torch import Tensor, nn

from textkin.methods.neural.forest import Children, Forest
from textkin.support.arrays import Ints


def _states(gates: Tensor, inherited: Tensor | None, size: int) -> tuple[Tensor, Tensor]:
    """c = i * u + sum_k f_k * c_k, and h = o * tanh(c). Without an output gate, h = tanh(c)."""
    i, u, *o = gates.split(size, 1)
    c = i.sigmoid() * u.tanh() if inherited is None else torch.addcmul(inherited, i.sigmoid(), u.tanh())
    return (o[0].sigmoid() * c.tanh() if o else c.tanh()), c


class ChildSum(nn.Module):
    """Equations 2 to 8: any number of children, in no order. On a chain it is an ordinary LSTM."""

    def __init__(self, size: int, gates: int) -> None:
        super().__init__()
        self.u_gates = nn.Linear(size, gates * size, bias=False)
        self.u_forget = nn.Linear(size, size, bias=False)

    def forward(self, x: Tensor, children: Children) -> tuple[Tensor, Tensor]:
        h, c, parents, _, count = children
        size = h.shape[1]
        x_gates, x_forget = x.split([x.shape[1] - size, size], 1)  # (M, Gd), (M, d)
        zeros = h.new_zeros(count, size)
        gates = torch.addmm(x_gates, zeros.index_add(0, parents, h), self.u_gates.weight.T)  # (M, Gd)
        # Each child has a forget gate of its own, from its own h and not from the sum.
        forget = torch.addmm(x_forget.index_select(0, parents), h, self.u_forget.weight.T).sigmoid()  # (K, d)
        return _states(gates, zeros.index_add(0, parents, forget * c), size)


class NAry(nn.Module):
    """Equations 9 to 14: at most N ordered children. A missing child has h = c = 0."""

    def __init__(self, size: int, gates: int, arity: int) -> None:
        super().__init__()
        self.arity = arity
        self.u = nn.Linear(arity * size, (gates + arity) * size, bias=False)

    def forward(self, x: Tensor, children: Children) -> tuple[Tensor, Tensor]:
        count, size = children.parent_count, children.h.shape[1]
        slots, zeros = children.parents * self.arity + children.places, x.new_zeros(count * self.arity, size)
        h = zeros.index_copy(0, slots, children.h).view(count, -1)  # (M, Nd)
        c = zeros.index_copy(0, slots, children.c).view(count, self.arity, size)  # (M, N, d)
        x_gates, x_forget = x.split([x.shape[1] - size, size], 1)  # (M, Gd), (M, d)
        gates, forget = self.u(h).split([x_gates.shape[1], h.shape[1]], 1)  # (M, Gd), (M, Nd)
        forget = (forget.view_as(c) + x_forget[:, None]).sigmoid()  # (M, N, d)
        return _states(gates + x_gates, (forget * c).sum(1), size)


class TreeEncoder(nn.Module):
    """Word vectors to the state h of any nodes.

    With `leaf_words`, as in constituency trees, only leaves have an input, and they follow the authors'
    code: c = W x + b, and h = sig(W_o x + b_o) * tanh(c).
    """

    def __init__(
        self, width: int, size: int, *, arity: int | None, leaf_words: bool, output_gate: bool
    ) -> None:
        super().__init__()
        gates = 3 if output_gate else 2
        self.size, self.leaf_words = size, leaf_words
        self.w = nn.Linear(width, (gates - 1 if leaf_words else gates + 1) * size)
        self.phrase_bias = nn.Parameter(torch.zeros(1, (gates + 1) * size if leaf_words else 0))
        self.cell = ChildSum(size, gates) if arity is None else NAry(size, gates, arity)

    def forward(self, vectors: Tensor, forest: Forest, nodes: Ints) -> Tensor:
        """`vectors` has a row for each of `forest.words`, so that a repeated word is multiplied once."""
        if self.leaf_words:
            c, *o = self.w(vectors).index_select(0, forest.node_words[: forest.sizes[0]]).split(self.size, 1)
            leaves = (o[0].sigmoid() * c.tanh() if o else c.tanh()), c
            x = [self.phrase_bias.expand(count, -1) for count in forest.sizes]
        else:
            by_word = torch.cat([self.w(vectors), self.w.bias[None]])  # the last row is for no word
            x = by_word.index_select(0, forest.node_words).split(forest.sizes)
            leaves = _states(x[0][:, : -self.size], None, self.size)
        return forest.climb(leaves, lambda height, children: self.cell(x[height], children), nodes)
