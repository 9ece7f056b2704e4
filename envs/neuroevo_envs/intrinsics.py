"""Machine instructions that compiled code needs and numba has no words for."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

# For unsigned indices, which spare numba's test for a negative one. A plain 1 would undo that.
ZERO = np.uint64(0)
ONE = np.uint64(1)


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a mask that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return numba.int64(numba.int64), generate


@intrinsic
def following(_: Any, index: Any) -> Any:
    """`index + 1`, unsigned, for a loop of a few turns. The compiler cannot count such a loop, so
    it does not unroll or vectorise it, which would cost more to set up than the loop takes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = arguments[0].type
        after = builder.add(arguments[0], word(1))
        return builder.asm(ir.FunctionType(word, [word]), "", "=r,0", [after], False)

    return numba.uint64(numba.uint64), generate


def bit_spreader(side: int) -> Any:
    """Makes `f(cells)` for a square grid of float32, at most 16 wide. Its last row holds a mask for
    each column, and each row becomes its own bit of those. It spoils `16 - side` cells after it."""
    floats = ir.VectorType(ir.FloatType(), 16)
    integers = ir.VectorType(ir.IntType(32), 16)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        rows = [
            builder.bitcast(builder.gep(data, [ir.IntType(64)(row * side)]), floats.as_pointer())
            for row in range(side)
        ]
        masks = builder.fptosi(builder.load(rows[-1], align=4), integers)
        for number, row in enumerate(rows):
            bits = builder.and_(builder.lshr(masks, integers([number] * 16)), integers([1] * 16))
            builder.store(builder.sitofp(bits, floats), row, align=4)

    return intrinsic(lambda _, cells: (numba.void(cells), generate))
