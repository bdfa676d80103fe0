"""The meanings of many cells at once. The rules are those of `cells`, which take microseconds for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ordinate.linalg.arrays import Codes, Matrix, Vector, compact
from ordinate.reading.cells import INVISIBLE, NUMBERS, OPEN_ENDED, Cell, Kind, meaning, missing_codes, spelled
from ordinate.reading.options import Options

_FEW_TEXTS = 200  # Python interprets so many before polars has started.
_PLAIN_WORDS = r"""(?x)^(
    [A-LO-Za-lo-z]                                       # Of the letters, only m and n start a marker.
    | [MNmn][!-~]{0,6}[0-9] | [MNmn][!-~]{7}             # A marker is short, and has no digit.
    | [0-9][!-~]*[A-DF-Za-df-z][!-~]*[0-9]               # In a number, only e comes before a digit.
    | [0-9]+[-/:] | [0-9]+\.[0-9]+\.[0-9]{4}             # These are dates and times.
)[!-~]*(\ [!-~]+)*$"""
"""Text that is surely clean, and neither a marker nor a number."""
_OTHER_WORDS = r"^[\p{L}--[MNmn]]|^[MNmn].{7}"
"""Text in any script that is neither, once it has been cleaned."""
_PLAIN_NUMBERS = r"^-?[0-9]{1,15}(\.[0-9]+)?$"
_UNUSUAL_FIGURES = r"[\uff01-\uff5e]|[eE][\u2013\u2212]|[eE]\D?\d{3}|\d.{99}"
"""Figures that their shape does not settle: they have typographic characters, or may be too large for a float."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Texts with their meanings. A cell's code is a position among them."""

    texts: pl.Series
    kinds: Codes
    figures: Codes
    """The codes of the numbers. Each has a unit, and a reading with a decimal point and with a decimal comma."""
    units: Vector
    readings: Matrix

    @classmethod
    def of(cls, cells: Sequence[Cell], options: Options) -> "Vocabulary":
        """Interpret these cells, all at once if they are many texts."""
        if len(cells) >= _FEW_TEXTS and set(map(type, cells)) == {str}:
            return cls.of_texts(pl.Series(cells), options)
        return cls.one_by_one(cells, options)

    @classmethod
    def one_by_one(cls, cells: Sequence[Cell], options: Options) -> "Vocabulary":
        """Interpret each of these cells by the rules."""
        texts = list(map(spelled, cells))
        found = [
            meaning(text if isinstance(cell, str) else cell, options) for cell, text in zip(cells, texts, strict=True)
        ]
        figures = [at for at, cell in enumerate(found) if cell.kind.is_number]
        return cls(
            pl.Series(texts, dtype=pl.String),
            np.array([cell.kind for cell in found], np.int8),
            np.array(figures, int),
            np.array([found[at].unit for at in figures], object),
            np.array([(found[at].with_point, found[at].with_comma) for at in figures]).reshape(-1, 2).T,
        )

    @classmethod
    def of_texts(cls, texts: pl.Series, options: Options) -> "Vocabulary":
        """Give the same result for many texts. Words are told by their look, and the rest are read all at once."""
        if len(texts) < _FEW_TEXTS:
            return cls.one_by_one(texts.to_list(), options)
        kinds = np.full(len(texts), Kind.WORD, np.int8)
        is_word = texts.str.contains(_PLAIN_WORDS)
        others = (~is_word | texts.is_in(options.na) if options.na else ~is_word).arg_true().to_numpy()
        if not len(others):
            return replace(cls.of([], options), texts=texts, kinds=kinds)
        is_plain = texts[others].str.contains(_PLAIN_NUMBERS).to_numpy() & (not (options.na or options.decimal))
        plain, others = others[is_plain], others[~is_plain]
        clean = _all_cleaned(raw := texts[others])
        if not clean.equals(raw):
            texts = texts.clone().scatter(others, clean)
        others = others[(~clean.str.contains(_OTHER_WORDS) | clean.is_in(options.na)).to_numpy()]
        numbers, rest = cls._of_plain_numbers(texts[plain]), cls._by_shape(texts[others], options)
        kinds[plain], kinds[others] = numbers.kinds, rest.kinds
        figures = np.concatenate([plain, others[rest.figures]])
        return replace(numbers.followed_by(rest), texts=texts, kinds=kinds, figures=figures)

    @classmethod
    def _of_plain_numbers(cls, texts: pl.Series) -> "Vocabulary":
        has_point = texts.str.contains(".", literal=True).to_numpy()
        may_be_thousands = texts.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").to_numpy()
        kinds = np.select([may_be_thousands, has_point], [Kind.EITHER, Kind.POINT], Kind.PLAIN).astype(np.int8)
        with_point = texts.cast(pl.Float64).to_numpy()
        with_comma = np.select([may_be_thousands, has_point], [np.rint(1000 * with_point), np.nan], with_point)
        units = np.full(len(texts), "", object)
        return cls(texts, kinds, np.arange(len(texts)), units, np.array([with_point, with_comma]))

    @classmethod
    def _by_shape(cls, texts: pl.Series, options: Options) -> "Vocabulary":
        """Apply the rules once to each shape of clean text: $2,480.75 is the same kind of thing as $1,110.11."""
        if len(texts) < _FEW_TEXTS:
            return cls.one_by_one(texts.to_list(), options)
        # The first zero stays, since 0.125 cannot be thousands. A line break, which clean text lacks, keeps its place.
        shapes = texts.str.replace("0", "\n", literal=True).str.replace_many([*"023456789\n"], [*"1111111110"])
        is_unusual = texts.str.contains(_UNUSUAL_FIGURES)
        codes, distinct = coded(texts.zip_with(is_unusual, shapes))
        known = cls.one_by_one(distinct.to_list(), replace(options, na=()))
        figures = np.flatnonzero(np.isin(kinds := known.kinds[codes], NUMBERS))
        places = np.searchsorted(known.figures, codes[figures])
        like = known.readings[:, places]
        sizes = _sizes(texts[figures])
        readings = np.where(np.isnan(like) | is_unusual.to_numpy()[figures], like, np.copysign(sizes, like))
        kinds[texts.is_in(options.na).to_numpy()] = Kind.UNKNOWN
        kinds[figures[np.isin(readings[0], missing_codes(options.na))]] = Kind.UNKNOWN
        kept = kinds[figures] != Kind.UNKNOWN
        return cls(texts, kinds, figures[kept], known.units[places[kept]], readings[:, kept])

    def followed_by(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(
            pl.concat([self.texts, other.texts]),
            np.concatenate([self.kinds, other.kinds]),
            np.concatenate([self.figures, other.figures + len(self.kinds)]),
            np.concatenate([self.units, other.units]),
            np.hstack([self.readings, other.readings]),
        )

    def numbers(self, decimal: str | None = None) -> Vector:
        """Give each text's number, or NaN. With no decimal mark, the smaller of two readings is taken."""
        numbers = np.full(len(self.kinds), np.nan)
        numbers[self.figures] = self.readings[int(decimal == ",")] if decimal else np.fmin(*self.readings)
        return numbers

    def numbers_and_bounds(self, decimal: str) -> Vector:
        """Give the numbers, with 65 for an open-ended value such as "65 or older"."""
        bounds = self.texts.str.extract(f"(?i)^{OPEN_ENDED.pattern}$").cast(pl.Float64, strict=False).to_numpy()
        return np.where(self.kinds == Kind.WORD, bounds, self.numbers(decimal))


def coded(cells: pl.Series) -> tuple[Codes, pl.Series]:
    """Give a code for each cell, and the distinct texts that the codes stand for."""
    codes = cells.fill_null("").cast(pl.Categorical(categories := pl.Categories.random()))
    return compact(codes.to_physical().to_numpy(), len(distinct := categories.to_series()) + 1), distinct


def _all_cleaned(texts: pl.Series) -> pl.Series:
    """Do to each text as `cleaned` does."""
    if len(texts) < _FEW_TEXTS:
        return pl.Series(map(spelled, texts), dtype=pl.String)
    if (texts.str.len_bytes() > texts.str.len_chars()).any():
        texts = texts.str.normalize("NFC")
    visible = texts.str.replace_many(list(map(chr, INVISIBLE)), [""])
    return visible.str.replace_all(r"[\s\x1c-\x1f]{2,}|[\s\x1c-\x1f--[ ]]", " ").str.strip_chars(" ")


def _sizes(figures: pl.Series) -> Matrix:
    """Read the figures without their signs and units, with a decimal point and with a decimal comma."""
    digits = figures.str.replace_all(r"^[^\d.,]+|[^\d.,]+$|[ '\u2019]", "")
    readings = digits.str.replace_many([","], [""]), digits.str.replace_many([".", ","], ["", "."])
    return np.array([reading.cast(pl.Float64, strict=False).to_numpy() for reading in readings])
