"""The dot product of int8 codes with an int16 query, written so that LLVM picks the processor's paired
multiply-add (pmaddwd, or NEON's smlal). The loop that numba would write is several times slower.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from textkin.kernels.prefetch import emit_prefetch

STRIDE = 16
_BYTES_AHEAD = 4096  # the processor's own prefetching stops at each page
_INT = ir.IntType(32)
_SUMS = ir.VectorType(_INT, STRIDE // 2)
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _emit_products(context: Any, builder: Any, signature: Any, values: Any, together: int) -> list[Any]:
    """The queries lie end to end. Each run of codes is read and widened once for all of them."""
    table, queries = (context.make_array(signature.args[at])(context, builder, values[at]) for at in (0, 2))
    count = queries.nitems.type
    width = builder.udiv(queries.nitems, count(together))
    first = builder.gep(table.data, [builder.mul(values[1], width)])
    every_sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in range(together)]

    def widened(data: Any, at: Any, bits: int) -> Any:
        kind = ir.VectorType(ir.IntType(bits), STRIDE)
        address = builder.bitcast(builder.gep(data, [at]), kind.as_pointer())
        return builder.sext(builder.load(address, align=1), ir.VectorType(_INT, STRIDE))

    ahead = builder.gep(first, [count(_BYTES_AHEAD)])
    starts = [builder.gep(queries.data, [builder.mul(width, count(each))]) for each in range(together)]
    with cgutils.for_range_slice(builder, count(0), width, count(STRIDE)) as (at, _):
        emit_prefetch(builder, builder.gep(ahead, [at]))
        codes = widened(first, at, 8)
        for query, sums in zip(starts, every_sums, strict=True):
            products = builder.mul(codes, widened(query, at, 16))
            even, odd = (
                builder.shuffle_vector(products, products, _SUMS(list(range(start, STRIDE, 2))))
                for start in (0, 1)
            )
            builder.store(builder.add(builder.load(sums), builder.add(even, odd)), sums)
    name, kind = f"llvm.vector.reduce.add.v{STRIDE // 2}i32", ir.FunctionType(_INT, [_SUMS])
    total = cgutils.get_or_insert_function(builder.module, kind, name)
    return [builder.call(total, [builder.load(sums)]) for sums in every_sums]


@_operation
def code_product(typing: Any, codes: Any, row: Any, query: Any) -> Any:
    """`codes[row] @ query`, for contiguous arrays whose width is a multiple of STRIDE. It must fit int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_products(context, builder, signature, values, 1)[0]

    return types.int32(codes, types.intp, query), emit


@_operation
def four_code_products(typing: Any, codes: Any, row: Any, queries: Any) -> Any:
    """`code_product` with each of the four rows of `queries`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = _emit_products(context, builder, signature, values, 4)
        return context.make_tuple(builder, signature.return_type, products)

    return types.UniTuple(types.int32, 4)(codes, types.intp, queries), emit
