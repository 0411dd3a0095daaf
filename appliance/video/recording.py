"""Video files, read as fast as they are asked for."""

from collections.abc import Iterator
from pathlib import Path

from appliance.errors import UserError
from appliance.video.decoder import Decoder
from appliance.video.files import Files
from appliance.video.frame import Frame


class Recording:
    """One recording, in one file or split over several. Raises `UserError` unless there is a picture in it."""

    def __init__(self, paths: list[Path]) -> None:
        self._files = Files(paths)
        self.duration_s = self._files.duration_s  # as the files state it
        self.warnings: list[str] = []  # complete once `frames` has run to its end
        decoder = Decoder()
        first = next(decoder.frames(self._files.packets()), None)
        if first is None:
            raise UserError(f"{paths[0]} shows nothing: its picture is {decoder.no_signal or 'blank or damaged'}.")
        self.size = first.size

    def opening(self) -> Iterator[Frame]:
        """Frames from the first on, for as long as the caller takes them."""
        return self.frames()

    def frames(self) -> Iterator[Frame]:
        """Frames from the first to the last."""
        decoder = Decoder()
        yield from decoder.frames(self._files.packets())
        self.warnings = self._files.warnings + decoder.warnings
