"""The compiled loop that multiplies a sparse table by a few vectors, and then by its own transpose."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.kernels.compiler import compiled


@intrinsic  # type: ignore[untyped-decorator]
def _add_row(_: Any, target: Any, i: Any, factor: Any, source: Any, j: Any, model: Any) -> Any:
    """Do target[i] += factor * source[j] in one vector instruction, which numba does not find for so short a row.

    Both arrays are row-major and float64, and their rows are as long as the tuple `model`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.DoubleType(), len(model))

        def address(array: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.gep(builder.bitcast(data, row.as_pointer()), [arguments[array + 1]])

        factors, into = row(None), address(0)
        for at in range(len(model)):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(at))
        product = builder.fmul(factors, builder.load(address(3), align=8))
        builder.store(builder.fadd(builder.load(into, align=8), product), into, align=8)

    return numba.void(target, numba.uint64, numba.float64, source, numba.uint64, model), generate


@compiled
def gram_times(
    rows: tuple[Vector, Codes, Codes], centre: Vector, weights: Vector, matrix: Matrix, shifts: tuple[float, ...]
) -> Matrix:
    """Compute A' diag(weights) A matrix for A = rows - centre, and read the rows only once.

    `rows` are the entries, columns and pointers of a CSR matrix, and `shifts` is centre @ matrix.
    """
    entries, columns, pointers = rows
    matrix, result = matrix.copy(), np.zeros(matrix.shape)  # numba's own arrays are aligned for vector instructions.
    scores, totals = np.empty((1, len(shifts))), np.zeros(len(shifts))
    for i in range(len(weights)):
        start, stop = np.uint64(pointers[i]), np.uint64(pointers[i + 1])
        for k in range(len(shifts)):
            scores[0, k] = -shifts[k]
        for at in range(start, stop):
            _add_row(scores, 0, entries[at], matrix, columns[at], shifts)
        for k in range(len(shifts)):
            totals[k] += weights[i] * scores[0, k]
        for at in range(start, stop):
            _add_row(result, columns[at], weights[i] * entries[at], scores, 0, shifts)
    for j in range(len(centre)):
        for k in range(len(shifts)):
            result[j, k] -= centre[j] * totals[k]
    return result
