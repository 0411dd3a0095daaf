"""What the survey learned about the place, put to work on each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

from appliance.arrays import Box, Flags, Floats, Image
from appliance.rink.camera import Mount, View
from appliance.rink.panorama import Panorama
from appliance.rink.registrar import Registrar
from appliance.rink.track import Track
from appliance.video.frame import Frame


@dataclass(frozen=True, eq=False)
class Venue:
    """The camera's place, the track, and the means to register frames and to picture them empty."""

    mount: Mount | None  # None without four calibration points
    track: Track
    shift_given: bool  # by the calibration file, so it is not to be refined
    finish_rays: Floats | None  # (2, 3) in the tripod frame, the inner end first
    _registrar: Registrar
    _panorama: Panorama

    def locate(self, frame: Frame, people: Sequence[Box]) -> View:
        """The frame's view. Call it for frames in order, with the boxes of everybody in the frame before."""
        view = self._registrar.locate(frame, people)
        self._panorama.update(frame, view, people)
        return view

    def background(
        self, view: View, boxes: Sequence[Box], sizes: Sequence[tuple[int, int]]
    ) -> tuple[list[Image], list[Flags]]:
        """What `Frame.crop` would give for each box and size with nobody on the ice, and where that is known.

        The exposure is that of the frame last located. Nothing is known of a view that is not registered.
        """
        return self._panorama.background(view, boxes, sizes)
