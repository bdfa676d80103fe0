"""What pyreadstat does not tell of an SPSS file, or is slow to give: its weight, and the numbers of its cases.

pyreadstat makes a Python object of every cell. A case is a run of 8-byte slots, one for a number and one for every 8
bytes of a string, so whole columns of numbers can be taken from the bytes at once.
"""

import struct
from dataclasses import dataclass
from typing import IO

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix

_VARIABLE, _VALUE_LABELS, _LABELLED, _DOCUMENT, _EXTENSION = 2, 3, 4, 6, 7
_PLAIN, _BYTECODE = 0, 1
_PADDING, _END, _WRITTEN_OUT = 0, 252, 253
_SYSTEM_MISSING = np.nextafter(np.finfo(float).max, 0)


@dataclass(frozen=True)
class Layout:
    order: str
    """The byte order, as `struct` writes it."""
    compression: int
    cases: int
    bias: float
    is_number: list[bool]
    """Whether each slot of a case holds a number."""
    weight_slot: int
    """This is counted from 1, and is 0 if the cases have no weight."""
    start: int

    @classmethod
    def of(cls, stream: IO[bytes]) -> "Layout":
        """Read the dictionary of a file whose variables pyreadstat has already found to be sound."""
        header, is_number = stream.read(176), []
        order = "<" if header[64] else ">"  # The layout code is a small number.

        def read(fields: str) -> tuple[int, ...]:
            size = struct.calcsize(order + fields)
            return struct.unpack(order + fields, stream.read(size).ljust(size))

        while (record := read("i")[0]) in (_VARIABLE, _VALUE_LABELS, _LABELLED, _DOCUMENT, _EXTENSION):
            if record == _VARIABLE:
                width, has_label, missing = read("3i16x")
                label = read("I")[0] if has_label else 0
                stream.seek(label + -label % 4 + 8 * abs(missing), 1)
                is_number.append(width == 0)
            elif record == _VALUE_LABELS:
                for _ in range(*read("I")):
                    stream.seek(read("8xB")[0] | 7, 1)
            elif record == _EXTENSION:
                size, count = read("4x2I")
                stream.seek(size * count, 1)
            else:
                stream.seek(read("I")[0] * (4 if record == _LABELLED else 80), 1)
        compression, weight, cases, bias = struct.unpack_from(f"{order}3id", header, 72)
        return cls(order, compression, cases, bias, is_number, weight, stream.tell() + 4)

    @property
    def weight_rank(self) -> int:
        """How many numeric variables come before the one that weights the cases, or -1 if none does."""
        return sum(self.is_number[: self.weight_slot]) - 1 if 0 < self.weight_slot <= len(self.is_number) else -1

    def numbers(self, stream: IO[bytes]) -> Matrix | None:
        """Give a row for each numeric variable, or None if the cases are zipped, uncounted or cut short."""
        if self.compression not in (_PLAIN, _BYTECODE) or self.cases <= 0:
            return None
        stream.seek(self.start)
        content, size = stream.read(), self.cases * len(self.is_number)
        words = np.frombuffer(content, f"{self.order}f8", len(content) // 8)
        if self.compression == _PLAIN:
            return _by_variable(words[:size].reshape(self.cases, -1), self.is_number) if len(words) >= size else None
        octets = words.view(np.uint8).reshape(-1, 8)
        is_written_out = _written_out(octets)
        codes, written = octets[~is_written_out].ravel(), words[is_written_out]
        codes = codes[codes != _PADDING][:size]
        places = np.flatnonzero(codes == _WRITTEN_OUT)
        if len(codes) < size or len(written) < len(places) or (codes == _END).any():
            return None
        meanings = np.where(np.arange(256) < _END, np.arange(256) - self.bias, np.nan)
        values: Matrix = meanings[np.ascontiguousarray(codes.reshape(self.cases, -1).T)]
        cases, slots = np.divmod(places, len(self.is_number))
        values[slots, cases] = _with_gaps(written[: len(places)])
        return values if all(self.is_number) else values[self.is_number]


def _by_variable(cases: Matrix, is_number: list[bool]) -> Matrix:
    """Turn the table a few cases at a time, which stay in the cache."""
    values = np.empty((sum(is_number), len(cases)))
    for start in range(0, len(cases), 256):
        values[:, start : start + 256] = _with_gaps(cases[start : start + 256, is_number]).T
    return values


def _with_gaps(values: Matrix) -> Matrix:
    with np.errstate(invalid="ignore"):  # The bytes of a string may spell any float.
        return np.where(np.abs(values) >= _SYSTEM_MISSING, np.nan, values)


def _written_out(octets: Codes) -> Codes:
    """Mark the words that are values. Each word of 8 codes is followed by a value for each code that asks for one."""
    follow = np.bitwise_count((octets == _WRITTEN_OUT).view(np.uint64)).ravel()
    edges, asking, end = np.zeros(len(octets) + 10, np.int8), np.flatnonzero(follow), 0
    # A value may itself hold the byte that asks, so each word depends on those before it.
    for at, count in zip(asking.data, follow[asking].data, strict=True):
        if at >= end:
            end = at + 1 + count
            edges[at + 1], edges[end] = 1, -1
    return np.cumsum(edges[: len(octets)], dtype=np.int8) > 0
