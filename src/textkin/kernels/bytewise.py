"""The dot product of int8 codes with an int16 query, written so that LLVM picks the processor's paired
multiply-add (pmaddwd, or NEON's smlal). The loop that numba would write is several times slower.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

STRIDE = 16
_BYTES_AHEAD = 4096  # the processor's own prefetching stops at each page
_INT = ir.IntType(32)
_SUMS = ir.VectorType(_INT, STRIDE // 2)
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_operation
def code_product(typing: Any, codes: Any, row: Any, query: Any) -> Any:
    """`codes[row] @ query`, for contiguous arrays whose width is a multiple of STRIDE. It must fit int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table, vector = (
            context.make_array(signature.args[at])(context, builder, values[at]) for at in (0, 2)
        )
        first = builder.gep(table.data, [builder.mul(values[1], vector.nitems)])
        sums = cgutils.alloca_once_value(builder, _SUMS(None))

        def widened(data: Any, at: Any, bits: int) -> Any:
            address = builder.bitcast(
                builder.gep(data, [at]), ir.VectorType(ir.IntType(bits), STRIDE).as_pointer()
            )
            return builder.sext(builder.load(address, align=1), ir.VectorType(_INT, STRIDE))

        count = vector.nitems.type
        fetch_kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, fetch_kind, "llvm.prefetch.p0")
        ahead = builder.gep(first, [count(_BYTES_AHEAD)])
        with cgutils.for_range_slice(builder, count(0), vector.nitems, count(STRIDE)) as (at, _):
            builder.call(fetch, [builder.gep(ahead, [at]), _INT(0), _INT(3), _INT(1)])
            products = builder.mul(widened(first, at, 8), widened(vector.data, at, 16))
            even, odd = (
                builder.shuffle_vector(products, products, _SUMS(list(range(start, STRIDE, 2))))
                for start in (0, 1)
            )
            builder.store(builder.add(builder.load(sums), builder.add(even, odd)), sums)
        name, kind = f"llvm.vector.reduce.add.v{STRIDE // 2}i32", ir.FunctionType(_INT, [_SUMS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [builder.load(sums)])

    return types.int32(codes, types.intp, query), emit
