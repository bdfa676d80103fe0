"""Names for the arrays that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# NumPy's stubs lose the element type in most arithmetic, so these names inform the reader more than the checker.
Vector: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[Any]
Codes: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Positions: TypeAlias = slice | Codes

EPSILON = float(np.finfo(np.float64).eps)


def ratio(numerator: Matrix | float, denominator: Matrix | float) -> Matrix:
    """The quotient, with zero wherever the denominator is zero."""
    result = np.zeros(np.broadcast(numerator, denominator).shape)
    np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))
    return result


def rescaled(scatter: Matrix, scale: Vector) -> Matrix:
    """Compute diag(scale) scatter diag(scale), which is the scatter once the columns are multiplied by `scale`."""
    return np.asarray(scatter * scale * scale[:, None])


def spans(length: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` items and nearly equal length; one empty slice for no items."""
    count = max(1, -(-length // max(1, step)))
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]


def even_spans(length: int, count: int) -> list[slice]:
    """Cut into about `count` slices. A small number is raised to a power of two, so that cores share them evenly."""
    count = 2 ** max(count - 1, 0).bit_length() if count <= 32 else count
    return spans(length, -(-length // count))


def members(codes: Codes, count: int) -> list[Codes]:
    """The positions that hold each of the codes 0 to count - 1, in order."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])


def code_type(count: int) -> np.dtype[np.signedinteger]:
    """The smallest integer type that holds the codes -1 to count."""
    return np.min_scalar_type(-count - 1)


def compact(codes: Codes, count: int) -> Codes:
    """The codes -1 to count in the smallest integer type, in which they sort and move fastest."""
    return codes.astype(code_type(count), copy=False)


def looked_up(by_code: Vector, codes: Codes) -> Matrix:
    """Give the value of each code, of which none is negative. Bytes translate in half the time that `take` needs."""
    if by_code.itemsize > 1 or codes.itemsize > 1:
        return by_code.take(codes)
    translated = bytearray(codes.ravel().data).translate(by_code[:256].tobytes().ljust(256))
    return np.frombuffer(translated, by_code.dtype).reshape(codes.shape)
