"""Ask for memory before a kernel needs it, so that several slow fetches overlap. No bound is checked."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(32)
_NEAREST_CACHE, _DATA = _INT(3), _INT(1)


def emit_prefetch(builder: Any, address: Any, writing: bool = False) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.bitcast(address, cgutils.voidptr_t)
    builder.call(fetch, [address, _INT(int(writing)), _NEAREST_CACHE, _DATA])


def _prefetcher(writing: bool) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        emit_prefetch(builder, builder.gep(data, [values[1]]), writing)

    operation: Callable[..., Any] = intrinsic(lambda typing, array, at: (types.void(array, types.intp), emit))
    return operation


prefetch_to_read = _prefetcher(writing=False)
# This one takes the line from other cores, so it would slow threads that only read the same array.
prefetch_to_write = _prefetcher(writing=True)
