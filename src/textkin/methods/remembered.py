"""Lets a job in pieces, which meets each text many times, keep the vectors that are slow to make."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from textkin.support.arrays import Floats

Encode = Callable[[list[str]], Floats]
Memory = Callable[[str, list[str], Encode], Floats]
_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


def remembered(encoder: str, texts: list[str], encode: Encode) -> Floats:
    """`encode(texts)`. The name `encoder` must settle each text's vector."""
    memory = _memory.get()
    return memory(encoder, texts, encode) if memory and texts else encode(texts)


@contextmanager
def remembering(memory: Memory) -> Iterator[None]:
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)
