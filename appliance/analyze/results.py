"""The output folder, in which new results replace the old only once all of them are complete."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.errors import UserError


@contextmanager
def staging(out: Path, names: Sequence[str], inputs: Sequence[Path]) -> Iterator[Path]:
    """A hidden folder in `out` to write the named files to. They move to `out` if the block succeeds."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        for target in (out / name for name in names):
            if target.is_dir():
                raise UserError(f"Cannot write {target}: a folder has that name.")
            if target.exists() and any(target.samefile(path) for path in inputs):
                raise UserError(f"{target} is the video being analysed; choose another --out.")
        with TemporaryDirectory(prefix=".unfinished-", dir=out) as folder:
            yield Path(folder)
            for name in names:
                Path(folder, name).replace(out / name)
    except FileExistsError:
        raise UserError(f"Cannot write results to {out}: it is not a folder.") from None
    except OSError as error:
        raise UserError(f"Cannot write results to {out}: {(error.strerror or str(error)).lower()}.") from None
