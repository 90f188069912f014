"""Work in chunks on a thread pool.

Kernels release the GIL, so plain threads use every core. Unlike numba's own parallel loops they survive a
fork and concurrent calls, and they return to Python between chunks, where Ctrl-C and progress bars act.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from threading import Event, Lock
from typing import Any, TypeVar, cast

from textkin.support.errors import TextkinError

Item = TypeVar("Item")
Output = TypeVar("Output")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_cancel: ContextVar[Event | None] = ContextVar("cancel", default=None)


class Cancelled(BaseException):
    """Nobody waits for this work any longer. Like Ctrl-C, it passes through `except Exception`."""


@contextmanager
def setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    """Give a context variable a value while a block runs.

    Args:
        variable: The variable.
        value: Its value in the block, and in the work that the block gives to `in_parallel`.

    Examples:
        >>> with setting(name := ContextVar("name"), "a"):
        ...     name.get()
        'a'
    """
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def cancelled_by(event: Event) -> AbstractContextManager[None]:
    """Let another thread stop a block, which then raises `Cancelled` before its next chunk of work.

    Args:
        event: What the other thread sets.

    Examples:
        >>> with cancelled_by(Event()):
        ...     check_cancelled()
    """
    return setting(_cancel, event)


def check_cancelled() -> None:
    """Raise `Cancelled` if this work was told to stop. `in_parallel` and `progress` call it.

    Examples:
        >>> check_cancelled()
    """
    if (event := _cancel.get()) is not None and event.is_set():
        raise Cancelled


def thread_count() -> int:
    """The limit set by `using_threads`, else the cores that this process may use.

    Examples:
        >>> thread_count() >= 1
        True
    """
    if (limit := _limit.get()) is not None:
        return limit
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def using_threads(threads: int | None) -> AbstractContextManager[None]:
    """Limit the threads that a block uses.

    Args:
        threads: How many. None changes nothing.

    Examples:
        >>> with using_threads(3):
        ...     thread_count()
        3
    """
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise TextkinError(f"threads must be a whole number of 1 or more, not {threads!r}.")
    return setting(_limit, threads or _limit.get())


class _BlasLimit:
    """The limit is the whole process's, so it is lifted only when the last of its users leaves."""

    def __init__(self) -> None:
        self._lock, self._users, self._limits = Lock(), 0, ExitStack()
        self._modules, self._libraries = 0, cast(Any, None)

    def __enter__(self) -> None:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            # Finding the libraries takes milliseconds, and only an import brings another.
            if is_stale := self._modules != len(sys.modules):
                self._modules, self._libraries = len(sys.modules), ThreadpoolController()
            if is_stale or not self._users:
                self._limits.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


_blas_limit = _BlasLimit()


def one_blas_thread() -> AbstractContextManager[None]:
    """Keep BLAS on one thread in a block. Our chunks fill the cores, and its idle threads would spin.

    Examples:
        >>> with one_blas_thread():
        ...     pass
    """
    return _blas_limit


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into chunks.

    Args:
        total: The number of items.
        size: The most in a chunk.

    Returns:
        Each chunk's start and stop.

    Examples:
        >>> spans(5, 3)
        [(0, 3), (3, 5)]
    """
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def in_parallel(work: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    """Map on a thread pool, only a few items ahead, so that memory stays bounded.

    Args:
        work: A function that releases the GIL.
        items: Its arguments.

    Yields:
        The results, in order.

    Examples:
        >>> list(in_parallel(abs, [-1, 2]))
        [1, 2]
    """

    def work_if_wanted(item: Item) -> Output:
        check_cancelled()
        return work(item)

    threads = thread_count()
    if threads == 1 or (isinstance(items, list) and len(items) <= 1):
        yield from map(work_if_wanted, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    def work_alone(item: Item) -> Output:
        with using_threads(1):  # the pool already fills the cores
            return work_if_wanted(item)

    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Output]] = deque()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, work_alone, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
