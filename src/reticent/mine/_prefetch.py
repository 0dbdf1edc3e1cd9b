"""Asking the processor for memory before a kernel needs it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# For reading, into every level of cache, as data.
_HINTS = [ir.IntType(32)(hint) for hint in (0, 3, 1)]


def _typed(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        cells = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(cells, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *_HINTS)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *_HINTS])

    return types.void(array, types.int64), generate


prefetch: Any = intrinsic(_typed)
"""`prefetch(array, index)` changes nothing, and is safe with any index."""
