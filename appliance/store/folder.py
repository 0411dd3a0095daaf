"""The data folder: private to its user, and held by one daemon at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from appliance.errors import UserError

DATABASE_NAME = "rinkside.sqlite3"


@contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Create and lock `folder`, and give the database's path. The kernel drops the lock however the process ends."""
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _make_private(folder)
        except BlockingIOError as error:
            raise UserError(f"Another Rinkside is using {folder}; stop it or choose another --data-dir.") from error
        except FileExistsError as error:
            raise UserError(f"Cannot keep data in {folder}: it is not a folder.") from error
        except OSError as error:
            raise UserError(f"Cannot keep data in {folder}: {error.strerror}.") from error
        yield folder / DATABASE_NAME


def _make_private(folder: Path) -> None:
    """A folder that also holds other files, or is somebody else's, keeps its permissions; the database never does."""
    ours_alone = all(entry.name.startswith(DATABASE_NAME) for entry in folder.iterdir())
    if ours_alone and folder.stat().st_uid == os.geteuid():
        folder.chmod(0o700)
    database = folder / DATABASE_NAME
    database.touch(mode=0o600)  # SQLite gives its journal files the same permissions
    database.chmod(0o600)
