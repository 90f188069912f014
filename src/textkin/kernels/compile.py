"""The decorators that compile a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from textkin.support.notices import announce

Function = TypeVar("Function", bound=Callable[..., Any])

# Inside a kernel this is a plain int64. A literal or an unsigned argument would compile its callee once more.
as_int = cast(Callable[[Any], int], np.int64)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("textkin."):
            self.announced = True
            announce(
                "Compiling fast code for this machine. It takes a few seconds and is kept for later runs."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and cache the result where a folder is writable."""

    def decorate(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # a read-only install with no writable home
            return cast(Function, numba.njit(**settings)(function))

    return decorate


def kernel(function: Function) -> Function:
    """`compiled` with no further options."""
    return compiled()(function)
