"""What textkin tells the user besides results. The CLI prints these on stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("textkin")
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def note(message: str) -> None:
    """Report a guess or a choice made for the user. Python callers see it at log level INFO."""
    if not _muted.get():
        logger.info(message)


def warn(message: str) -> None:
    """Report something that may make the result wrong. Python callers see it by default."""
    logger.warning(message)


def announce(message: str) -> None:
    """Explain a wait. It is no warning, but Python callers see it by default too."""
    logger.warning(message, extra={"plain": True})


@contextmanager
def muted() -> Iterator[None]:
    """Hold back notes, though not warnings, during inner work that repeats a job many times."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
