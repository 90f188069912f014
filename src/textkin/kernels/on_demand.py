"""Kernels that run as plain Python until numba repays the wait: to load them, or the first time to compile.

A machine pays for compiling once. So jobs that are quicker in plain Python run that way, until together they
have taken as long as compiling does. Nobody then waits more than twice what hindsight would have chosen.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from inspect import isfunction
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
_compiling = Lock()
_is_eager = ContextVar("is_eager", default=False)
_loaded: set[Callable[..., Any]] = set()


@contextmanager
def eagerly() -> Iterator[None]:
    """Compile what a block would use if it were compiled already, as a service does before it takes jobs."""
    token = _is_eager.set(True)
    try:
        yield
    finally:
        _is_eager.reset(token)


def is_loaded(function: Callable[..., Any]) -> bool:
    """Whether this process has the compiled twin, which then suits a call of any size."""
    return function in _loaded


def is_due(function: Callable[..., Any], plain_seconds: float, compile_seconds: float) -> bool:
    """Whether a call that would repay loading the twin also repays compiling it, if that is still needed.

    Args:
        function: The kernel.
        plain_seconds: About how long the call would take in plain Python. It is booked if the answer is no.
        compile_seconds: About how long compiling takes, on the same machine.
    """
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).with_name("__pycache__"))
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    if _is_eager.get() or is_loaded(function) or any(folder.rglob(f"{name}-*.nbi")):
        return True
    for place in (folder, Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "textkin").expanduser()):
        with suppress(OSError):  # a byte for each tenth of a second, so that processes can add to it at once
            place.mkdir(parents=True, exist_ok=True)
            with (place / f"{name}.waited").open("ab") as tally:
                if tally.tell() < 10 * compile_seconds:
                    tally.write(b"." * int(10 * min(plain_seconds, compile_seconds) + 1))
                return tally.tell() >= 10 * compile_seconds
    return plain_seconds >= compile_seconds


def compile_if(is_worth_it: bool, function: Function) -> Function:
    """The function itself, or its compiled twin.

    Args:
        is_worth_it: Whether the job is large enough to repay loading numba.
        function: A kernel that allocates nothing and calls only `prefetch` and private functions of its
            module. Where `_name_compiled` stands beside `_name`, the twin calls that instead.
    """
    if not is_worth_it:
        return function
    with _compiling:
        _loaded.add(function)
        return cast(Function, _compile(function))


def prefetch(array: Any, at: int) -> None:
    """In a compiled twin, start to fetch an entry that will soon be read. Plainly, it does nothing."""


def as_views(*arrays: Any) -> Any:
    """Arrays, and tuples of them, as memory views, which plain Python indexes three times as fast."""
    return tuple(as_views(*each) if isinstance(each, tuple) else np.asarray(each).data for each in arrays)


@cache
def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    from numba.extending import overload

    from textkin.kernels.compile import compiled

    _register_prefetch(overload)
    _register_helpers(function.__module__, overload)
    return compiled(_nrt=False)(function)


@cache
def _register_prefetch(overload: Callable[..., Any]) -> None:
    from textkin.kernels.intrinsics import prefetch_to_read

    overload(prefetch, jit_options={"_nrt": False})(
        lambda array, at: lambda array, at: prefetch_to_read(array, at)
    )


@cache
def _register_helpers(module: str, overload: Callable[..., Any]) -> None:
    names = vars(sys.modules[module])
    # Without allocation there is no need to count references, which costs more than short calls do.
    options = {"_nrt": False, "error_model": "numpy"}
    for name, helper in names.items():
        if name.startswith("_") and isfunction(helper):
            body = names.get(f"{name}_compiled", helper)
            overload(helper, jit_options=options, strict=False)(lambda *_, body=body: body)
