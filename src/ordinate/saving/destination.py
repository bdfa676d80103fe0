"""Put results in place all together, over nothing but ordinate's own earlier results."""

import hashlib
import json
import os
import re
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ordinate.messages import InputError, listed
from ordinate.saving import seals, spss
from ordinate.saving.replacing import alone_in, put_in_place, scratch_in

MANIFEST = ".ordinate.json"
_IS_AS_WRITTEN = {
    ".xlsx": seals.is_sealed_archive,
    ".pptx": seals.is_sealed_archive,
    ".html": seals.is_sealed_page,
    ".sav": spss.is_as_written,
}
"""For each kind of single file, what tells that it is ours and unchanged."""
_KINDS = "Results go to a folder, an .xlsx workbook, .pptx slides, an .html report or a .sav file"
_FILE_SUFFIX = re.compile(r"\.(?!v\d+$)[a-z][a-z0-9]{0,7}", re.IGNORECASE)
"""A short word, as in map.pdf, and not a number or a version, as in results.2024 or results.v2."""


class Destination:
    """A folder, or one file. `names` are the files that every run writes to a folder."""

    def __init__(self, path: Path, inputs: Collection[Path], names: Collection[str]) -> None:
        self.path, self._inputs = path, [path for path in inputs if path.exists()]
        self.suffix = path.suffix.lower()
        self.is_file = self.suffix in _IS_AS_WRITTEN
        self._folder = path.parent if self.is_file else path
        self._base = next(folder for folder in (self._folder, *self._folder.absolute().parents) if folder.exists())
        if not self._base.is_dir():
            raise InputError(f"{_KINDS}, and {str(path)!r} can be none of these.")
        if _FILE_SUFFIX.fullmatch(path.suffix) and not (self.is_file or path.is_dir()):
            raise InputError(
                f"{_KINDS}, and {str(path)!r} is named like another kind of file. "
                f"Leave off {path.suffix!r} or, if you mean a folder of that name, make it first."
            )
        if any(self._folder.resolve().is_relative_to(path.resolve()) for path in self._inputs):
            raise InputError(f"{str(path)!r} is inside the input, which results would spoil. Choose another place.")
        if self._folder.exists():
            with alone_in(self._folder):
                self._check([path.name] if self.is_file else names)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A scratch folder. If nothing goes wrong, what is written there then takes its place."""
        with scratch_in(self._base) as scratch:
            yield scratch
            names = [self.path.name] if self.is_file else sorted(os.listdir(scratch))
            new = {name: _digest(scratch / name) for name in names}
            self._folder.mkdir(parents=True, exist_ok=True)
            with alone_in(self._folder):
                self._check(names)
                stale = [name for name in self._recorded() if name not in new and self._is_replaceable(name)]
                with _uninterrupted():
                    # Old and new are both on record while files move, so a crash leaves none that passes for a user's.
                    self._record([*self._digests(), *new.items()], scratch)
                    put_in_place(scratch, self._folder, names, stale)
                    self._record(list(new.items()), scratch)

    def _check(self, names: Collection[str]) -> None:
        present = [name for name in names if os.path.lexists(self._folder / name)]
        if inputs := [name for name in present if self._is_input(name)]:
            raise InputError(f"The results would overwrite the input {listed(inputs)}. Choose another place.")
        if not self.is_file and os.path.lexists(self._folder / MANIFEST) and not self._digests():
            present.append(MANIFEST)
        if foreign := [name for name in present if not self._is_replaceable(name)]:
            raise InputError(
                f"{str(self._folder)!r} has {listed(foreign)}, which ordinate did not write or which has been changed "
                "since. Move it away, or choose another place."
            )

    def _is_input(self, name: str) -> bool:
        return (self._folder / name).exists() and any((self._folder / name).samefile(path) for path in self._inputs)

    def _is_replaceable(self, name: str) -> bool:
        path = self._folder / name
        if not path.is_file() or path.is_symlink() or self._is_input(name):
            return False
        return _IS_AS_WRITTEN[self.suffix](path) if self.is_file else (name, _digest(path)) in self._digests()

    def _recorded(self) -> set[str]:
        return {name for name, _ in self._digests()} & set(os.listdir(self._folder))

    def _digests(self) -> list[tuple[str, str]]:
        with suppress(OSError, ValueError, TypeError, KeyError):
            if not self.is_file:
                files = json.loads((self._folder / MANIFEST).read_text("utf-8"))["sha256"]
                return [(str(name), str(digest)) for name, digest in files]
        return []

    def _record(self, digests: list[tuple[str, str]], scratch: Path) -> None:
        if not self.is_file:
            (scratch / MANIFEST).write_text(json.dumps({"sha256": digests}, indent=1), "utf-8")
            put_in_place(scratch, self._folder, [MANIFEST])


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the instant in which old and new results are mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
