"""Bit sets for kernels, as LLVM's portable vector operations, so that they suit any processor.

A set is `blocks` runs of `BLOCK_WORDS` words, named by its offset in one contiguous uint64 array.
Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Words: TypeAlias = NDArray[np.uint64]

BLOCK_WORDS = 8
BLOCK_BITS = 64 * BLOCK_WORDS

_WORD = ir.IntType(64)
_BLOCK = ir.VectorType(_WORD, BLOCK_WORDS)
_WORDS = types.Array(types.uint64, 1, "C")


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a kernel's operation of a function from an LLVM builder and the arguments."""

    def define(build: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data if kind == _WORDS else value
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            return build(builder, *values)

        # Numba reads the number of arguments from the typing function's own parameters.
        typers = {
            1: lambda _context, a: (signature, generate),
            4: lambda _context, a, b, c, d: (signature, generate),
            5: lambda _context, a, b, c, d, e: (signature, generate),
        }
        operation: Callable[..., Any] = intrinsic(typers[len(signature.args)])
        return operation

    return define


def _block(builder: Any, words: Any, offset: Any, block: Any) -> Any:
    start = builder.add(offset, builder.mul(block, _WORD(BLOCK_WORDS)))
    return builder.bitcast(builder.gep(words, [start]), _BLOCK.as_pointer())


def _call(builder: Any, name: str, returns: Any, block: Any) -> Any:
    kind = ir.FunctionType(returns, [_BLOCK])
    function = cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{BLOCK_WORDS}i64")
    return builder.call(function, [block])


@_operation(types.int64(types.uint64))
def lowest_bit(builder: Any, word: Any) -> Any:
    """`lowest_bit(word)`: the place of its lowest set bit, or 64."""
    return builder.cttz(word, cgutils.false_bit)


@_operation(types.int64(_WORDS, types.int64, types.int64, types.int64, types.int64))
def intersect(builder: Any, words: Any, left: Any, right: Any, out: Any, blocks: Any) -> Any:
    """`intersect(words, left, right, out, blocks)`: write the intersection, and give its size."""
    sizes = cgutils.alloca_once_value(builder, _BLOCK(None))
    with cgutils.for_range(builder, blocks) as loop:
        a, b = (
            builder.load(_block(builder, words, at, loop.index), align=8) for at in (left, right)
        )
        both = builder.and_(a, b)
        builder.store(both, _block(builder, words, out, loop.index), align=8)
        size = _call(builder, "llvm.ctpop", _BLOCK, both)
        builder.store(builder.add(builder.load(sizes), size), sizes)
    return _call(builder, "llvm.vector.reduce.add", _WORD, builder.load(sizes))


@_operation(types.boolean(_WORDS, types.int64, types.int64, types.int64))
def is_subset(builder: Any, words: Any, part: Any, whole: Any, blocks: Any) -> Any:
    """`is_subset(words, part, whole, blocks)`, which stops at the first block that says no."""
    answer = cgutils.alloca_once_value(builder, cgutils.true_bit)
    with cgutils.for_range(builder, blocks) as loop:
        a, b = (
            builder.load(_block(builder, words, at, loop.index), align=8) for at in (part, whole)
        )
        extra = _call(builder, "llvm.vector.reduce.or", _WORD, builder.xor(a, builder.and_(a, b)))
        with builder.if_then(builder.icmp_unsigned("!=", extra, _WORD(0))):
            builder.store(cgutils.false_bit, answer)
            loop.do_break()
    return builder.load(answer)


def empty_words(count: int) -> Words:
    """Uninitialised words that start on a cache line, as a block then spans only one."""
    words = np.empty(count + BLOCK_WORDS, np.uint64)
    skip = -words.ctypes.data // 8 % BLOCK_WORDS
    return words[skip : skip + count]
