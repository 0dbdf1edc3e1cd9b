"""Counting shared bits, as LLVM's portable vector operations. Nothing here checks bounds.

`reaching` compares one filter with 512 at once. Those are stored by column: one vector holds the
same bit of all 512. Adding the columns of the filter's set bits, with carry-save adders, gives
all the counts in about five logical operations a column, or two with AVX-512, and no popcount.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS

LANES = BLOCK_BITS
_ROUND_LEVELS = 5
ROUND = 2**_ROUND_LEVELS
"""Columns are added this many at a time."""
_COUNT_BITS = 11

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, BLOCK_WORDS)
_WORDS = types.Array(types.uint64, 1, "C")
_PLACES = types.Array(types.uint16, 1, "C")


def _popcount(_context: Any, word: Any) -> Any:
    """`popcount(word)`: the number of its set bits."""
    return types.int64(types.uint64), lambda _c, builder, _s, values: builder.ctpop(values[0])


def _reaching(_context: Any, columns: Any, places: Any, rounds: Any, least: Any, out: Any) -> Any:
    """`reaching(columns, places, rounds, least, out)`: mark the lanes that count `least` or more.

    `places` holds `rounds * ROUND` offsets into `columns`.
    """
    return types.void(_WORDS, _PLACES, types.int64, types.int64, _WORDS), _build_reaching


def _build_reaching(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    columns, places, rounds, least, out = (
        context.make_array(kind)(context, builder, value).data if kind != types.int64 else value
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    digits = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(_COUNT_BITS)]

    def carry_of(level: int, first: Any) -> Any:
        """Add 2**level columns to the digits below `level`, and give what overflows."""
        if level == 0:
            offset = builder.zext(builder.load(builder.gep(places, [first])), _WORD)
            column = builder.bitcast(builder.gep(columns, [offset]), _VECTOR.as_pointer())
            return builder.load(column, align=8)
        a = carry_of(level - 1, first)
        b = carry_of(level - 1, builder.add(first, _WORD(2 ** (level - 1))))
        digit, odd = builder.load(digits[level - 1]), builder.xor(a, b)
        builder.store(builder.xor(digit, odd), digits[level - 1])
        return builder.or_(builder.and_(a, b), builder.and_(digit, odd))

    with cgutils.for_range(builder, rounds) as loop:
        carry = carry_of(_ROUND_LEVELS, builder.mul(loop.index, _WORD(ROUND)))
        for place in digits[_ROUND_LEVELS:]:
            digit = builder.load(place)
            builder.store(builder.xor(digit, carry), place)
            carry = builder.and_(digit, carry)
    enough = _VECTOR([-1] * BLOCK_WORDS)
    for power, place in enumerate(digits):
        digit = builder.load(place)
        needed = builder.trunc(builder.lshr(least, _WORD(power)), ir.IntType(1))
        enough = builder.select(needed, builder.and_(digit, enough), builder.or_(digit, enough))
    builder.store(enough, builder.bitcast(out, _VECTOR.as_pointer()), align=8)
    return context.get_dummy_value()


popcount: Any = intrinsic(_popcount)
reaching: Any = intrinsic(_reaching)
