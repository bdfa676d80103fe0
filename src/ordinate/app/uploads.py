"""The files that a page sends. They stay in one private folder, under names that cannot lead out of it."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterable
from pathlib import Path

from ordinate.messages import InputError, quoted

MOST_BYTES = 2_000_000_000
"""All the uploads of one run may take so much."""
_MOST_FILES = 2_000
_LONGEST_NAME = 255
"""In bytes, as file systems count."""
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f]|^[.\s]+|[.\s]+$')


class Uploads:
    """A batch is the files that were chosen together."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ordinate-app-"))
        self._batches: dict[int, list[Path]] = {}
        self._size = 0

    async def receive(self, batch: int, name: str, blocks: AsyncIterable[bytes], length: int = 0) -> None:
        """A name keeps its folders, as those of a 10x or Parquet table must. `length` is what the page announces."""
        safe = (_UNSAFE.sub("", part) for part in re.split(r"[/\\]", name)[-6:])
        parts = [part.encode()[-_LONGEST_NAME:].decode(errors="ignore") for part in safe if part]
        path, before = self.folder.joinpath(str(batch), *parts or ["table"]), self._size
        self._require_room(name, length)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            try:
                async for block in blocks:
                    self._require_room(name, len(block))
                    self._size += stream.write(block)
            except BaseException:
                stream.truncate(0)
                self._size = before
                raise
        self._batches.setdefault(batch, []).append(path)

    def _require_room(self, name: str, size: int) -> None:
        if self._size + size > MOST_BYTES or sum(map(len, self._batches.values())) >= _MOST_FILES:
            raise InputError(
                f"With {quoted(name)}, the uploads would pass their limit of {MOST_BYTES / 1e9:g} GB or "
                f"{_MOST_FILES:,} files. Start the app with the file's path instead, as in: ordinate app FILE"
            )

    def of(self, batch: int) -> list[Path]:
        """The batch's files, or their folder if they came in one."""
        if batch not in self._batches:
            raise InputError("No file has arrived. Choose it again.")
        root = self.folder / str(batch)
        return list(dict.fromkeys(root / path.relative_to(root).parts[0] for path in self._batches[batch]))

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
