"""Where the bytes come from, and which format they are in."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from ordinate.messages import InputError, quoted, suggestion
from ordinate.reading.frames import FrameSource

Origin: TypeAlias = str | os.PathLike[str] | IO[Any] | FrameSource

# A file is known by its first bytes: standard input has no name, and many an ".xls" export is really text.
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"<stata_dta>": "stata",
    b"%%MatrixMarket": "matrix market",
}
_PACKINGS = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}


@dataclass(frozen=True)
class Source:
    """A file or folder that can be read more than once, and what messages call it."""

    path: Path
    name: str
    encoding: str | None = None
    """Of the copy of a text stream, which has been decoded already."""

    def starts_with(self, signature: bytes) -> bool:
        with self.path.open("rb") as stream:
            return stream.read(len(signature)) == signature

    @property
    def _packing(self) -> Any:
        """The module that unpacks the file, if it is compressed."""
        return next((module for signature, module in _PACKINGS.items() if self.starts_with(signature)), None)

    @property
    def suffix(self) -> str:
        return Path((self.path.stem if self._packing else self.path.name).lower()).suffix

    @property
    def format(self) -> str:
        if self.path.is_dir():
            return "parquet"
        with self.open() as stream:
            start = stream.read(16)
        if not start:
            raise InputError(f"{self.name} is empty.")
        by_name = "stata" if self.suffix == ".dta" else "text"  # Old Stata files have no signature.
        found = next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), by_name)
        if found not in ("text", "matrix market") and self._packing:
            raise InputError(f"{self.name} is compressed, which suits only text. Unpack it first.")
        return found

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self._packing.open(self.path) if self._packing else self.path.open("rb") as stream:
                yield cast("IO[bytes]", stream)
        except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is a damaged or incomplete archive ({error}).") from None

    @contextmanager
    def read_as(self, kind: str, *failures: type[BaseException]) -> Iterator[None]:
        """Turn a library's complaint about the file into ours."""
        try:
            yield
        except failures as error:
            raise InputError(f"{self.name} cannot be read as {kind}: {quoted(str(error))}.") from None


@contextmanager
def opened(origin: Origin) -> Iterator[Source | FrameSource]:
    """The source for a path, an open file or "-". What can be read only once is copied to a temporary file."""
    if isinstance(origin, FrameSource):
        yield origin
    elif isinstance(origin, str) and origin == "-":
        yield from _copied(sys.stdin.buffer, "standard input")
    elif not isinstance(origin, str | os.PathLike):
        yield from _copied(origin, "the open file")
    elif (path := Path(origin).expanduser()).is_file() or path.is_dir():
        yield Source(path, quoted(path.name or str(path)))
    elif path.exists():
        with path.open("rb") as pipe:
            yield from _copied(pipe, quoted(str(path)))
    else:
        others = os.listdir(path.parent) if path.parent.is_dir() else []
        raise FileNotFoundError(f"There is no file {str(path)!r}. {suggestion(path.name, others, '')}".strip())


def _copied(stream: IO[Any], name: str) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="ordinate-") as folder:
        path, encoding = Path(folder, "input"), "utf-8" if stream.read(0) == "" else None
        with path.open("w", encoding=encoding, newline="") if encoding else path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield Source(path, name, encoding)


@contextmanager
def needing(library: str, purpose: str) -> Iterator[None]:
    """Name the optional library whose import fails inside."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{purpose} needs a library that is not installed: pip install {library}") from error
