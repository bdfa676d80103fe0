"""Where the bytes come from, and which format they are in."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import IO, Any, TypeAlias

from ordinate.messages import InputError, quoted, suggestion
from ordinate.reading import limits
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
    b"\x89HDF\r\n\x1a\n": "hdf5",
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*("|$)')
QIIME_METADATA = re.compile(r"[0-9a-f-]{36}/metadata\.yaml")
TENX_MATRIX = "[!.]*atrix.mtx*"  # With any prefix, but not the hidden twin that macOS adds.
_PACKINGS = {rb"\x1f\x8b": gzip, rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2, rb"\xfd7zXZ": lzma}


@dataclass(frozen=True)
class Source:
    """A file or folder that can be read more than once, and what messages call it."""

    path: Path
    name: str
    encoding: str | None = None
    """The encoding of our own copy of a text stream, which has been decoded already."""

    @property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(16)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def format(self) -> str:
        if self.path.is_dir():
            return "10x" if any(self.path.glob(TENX_MATRIX)) else "parquet"
        if not (start := self.start):
            raise InputError(f"{self.name} is empty.")
        if _JSON.match(start):
            return "json"
        if start.startswith(b"PK\x03\x04") and self._is_artifact():
            return "qiime"
        by_name = "stata" if self.suffix == ".dta" else "text"  # Old Stata files have no signature.
        return next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), by_name)

    def _is_artifact(self) -> bool:
        """Tell whether a zip file is QIIME's, and no workbook. Of a damaged one, only the name tells."""
        with (
            suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError),
            zipfile.ZipFile(self.path) as archive,
        ):
            if any(map(QIIME_METADATA.fullmatch, archive.namelist())):
                return True
        return self.suffix in (".qza", ".qzv")

    def open(self) -> IO[bytes]:
        return self.path.open("rb")

    @contextmanager
    def read_as(self, kind: str, *failures: type[BaseException]) -> Iterator[None]:
        """Turn a library's complaint about the file into ours."""
        try:
            yield
        except InputError:
            raise
        except failures as error:
            raise InputError(f"{self.name} cannot be read as {kind}: {quoted(str(error))}.") from None


@contextmanager
def opened(origin: Origin) -> Iterator[Source | FrameSource]:
    """Give the source for a path, an open file or "-". What is compressed, or can be read only once, is copied."""
    if isinstance(origin, FrameSource):
        yield origin
        return
    with _stored(origin) as source:
        start = b"" if source.path.is_dir() else source.start
        if packing := next((module for signature, module in _PACKINGS.items() if re.match(signature, start)), None):
            with _copied(_unpacked(source, packing), source.name, suffix=Path(source.path.stem).suffix) as unpacked:
                yield unpacked
        else:
            yield source


def _stored(origin: str | os.PathLike[str] | IO[Any]) -> AbstractContextManager[Source]:
    if isinstance(origin, str) and origin == "-":
        return _copied(_blocks(sys.stdin.buffer), "standard input")
    if not isinstance(origin, str | os.PathLike):
        return _copied(_blocks(origin), "the open file", "utf-8" if origin.read(0) == "" else None)
    if (path := Path(origin).expanduser()).is_file() or path.is_dir():
        return nullcontext(Source(path, quoted(path.name or str(path))))
    if path.exists():
        return _copied(_piped(path), quoted(str(path)))
    others = os.listdir(path.parent) if path.parent.is_dir() else []
    raise FileNotFoundError(f"There is no file {str(path)!r}. {suggestion(path.name, others, '')}".strip())


@contextmanager
def _copied(blocks: Iterable[Any], name: str, encoding: str | None = None, suffix: str = "") -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="ordinate-") as folder:
        path = Path(folder, f"input{suffix}")
        with path.open("w", encoding=encoding, newline="") if encoding else path.open("wb") as copy:
            copy.writelines(blocks)
        yield Source(path, name, encoding)


def _blocks(stream: IO[Any]) -> Iterator[Any]:
    while block := stream.read(1 << 20):
        yield block


def _piped(path: Path) -> Iterator[bytes]:
    with path.open("rb") as pipe:
        yield from _blocks(pipe)


def _unpacked(source: Source, packing: ModuleType) -> Iterator[bytes]:
    size = source.path.stat().st_size
    try:
        with packing.open(source.path) as stream:
            for block in _blocks(stream):
                limits.check_expansion(source.name, size, stream.tell())
                yield block
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{source.name} is a damaged or incomplete archive ({error}).") from None


@contextmanager
def needing(library: str, purpose: str) -> Iterator[None]:
    """Name the optional library whose import fails inside."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{purpose} needs a library that is not installed: pip install {library}") from error
