"""Writing files so that a failure leaves the earlier ones whole."""

import os
import platform
import secrets
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLock, Timeout

_UNCLAIMED_SECONDS = 60
_WAIT_SECONDS = 120


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """An empty folder for drafts, which is locked while in use. Those that killed runs left are removed."""
    for earlier in folder.glob(".ordinate-" + "[a-z0-9_]" * 8):
        with suppress(OSError):
            if (earlier / "drafts").exists() or time.time() - earlier.stat().st_mtime > _UNCLAIMED_SECONDS:
                _remove_unless_locked(earlier)
    scratch = folder / f".ordinate-{secrets.token_hex(4)}"
    # On Windows a private folder passes its own permissions to the drafts, and they keep these when they are moved.
    scratch.mkdir(0o777 if platform.system() == "Windows" else 0o700)
    try:
        # A soft lock is a file that names its process, so it also works on a disk that has no flock.
        with SoftFileLock(scratch / "lock"):
            (scratch / "drafts").mkdir()
            yield scratch / "drafts"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_unless_locked(scratch: Path) -> None:
    if not scratch.is_symlink() and scratch.is_dir():
        # The first try may only break the lock of a dead process, so there must be time for a second.
        SoftFileLock(scratch / "lock").acquire(timeout=0.1, poll_interval=0.01).lock.release()
        shutil.rmtree(scratch)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Wait until no other run checks or replaces the results in this folder, and keep others out meanwhile."""
    lock = SoftFileLock(folder / ".ordinate.lock", timeout=_WAIT_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise OSError(
            f"Another run is writing to {str(folder)!r}. Wait for it or, if none is, delete {lock.lock_file!r}."
        ) from None


def put_in_place(drafts: Path, folder: Path, names: Collection[str], stale: Collection[str] = ()) -> None:
    """Move these drafts into the folder, and the `stale` files out of it: all of them, or none."""
    aside, moves = drafts.with_name("earlier"), list[tuple[Path, Path]]()
    aside.mkdir(exist_ok=True)
    try:
        for name in [*names, *stale]:
            steps = [(folder / name, aside / name)] if (folder / name).exists() else []
            if name in names:
                _keep_permissions(folder / name, drafts / name)
                steps.append((drafts / name, folder / name))
            for step in steps:
                os.replace(*step)
                moves.append(step)
    except OSError as error:
        for origin, place in reversed(moves):
            os.replace(place, origin)
        raise OSError(
            f"Cannot replace {str(folder / name)!r} ({error.strerror}). If a program has it open, close it there. "
            "The earlier results are as they were."
        ) from error


def _keep_permissions(earlier: Path, draft: Path) -> None:
    with suppress(FileNotFoundError):
        with suppress(PermissionError, AttributeError):  # Only members may give a group, and Windows has none.
            os.chown(draft, -1, earlier.stat().st_gid)
        shutil.copymode(earlier, draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which takes the name `path` if the block succeeds, with the permissions that it had."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    with scratch_in(path.parent) as drafts:
        yield drafts / path.name
        _keep_permissions(path, drafts / path.name)
        os.replace(drafts / path.name, path)
