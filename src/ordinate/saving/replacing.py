"""Writing a file so that a failure leaves the earlier one whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which takes the name `path` if the block succeeds, with the permissions that it had."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    with tempfile.TemporaryDirectory(prefix=".ordinate-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
