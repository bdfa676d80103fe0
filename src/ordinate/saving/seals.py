"""A file's seal is a digest of all else in it. It tells a later run that the file is ours, and has not been changed."""

import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path


def sealed_archive(packed: io.BytesIO) -> bytes:
    """Seal a workbook or a deck."""
    with zipfile.ZipFile(packed, "a") as archive:
        archive.comment = _seal_of_archive(archive)
    return packed.getvalue()


def is_sealed_archive(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        return archive.comment.startswith(b"ordinate") and archive.comment == _seal_of_archive(archive)
    return False


def _seal_of_archive(archive: zipfile.ZipFile) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(archive.namelist()):
        with archive.open(name) as part:
            while block := part.read(1 << 20):
                digest.update(block)
    return f"ordinate {digest.hexdigest()}".encode()


def sealed_page(page: bytes) -> bytes:
    return page + f"\n<!-- ordinate {hashlib.sha256(page).hexdigest()} -->".encode()


def is_sealed_page(path: Path) -> bool:
    whole = path.read_bytes()
    return whole == sealed_page(whole.rpartition(b"\n")[0])
