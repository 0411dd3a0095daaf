"""What stays the same about a camera while it pans and zooms."""

from dataclasses import dataclass, replace

from appliance.arrays import Floats
from appliance.rink.camera import DISTORTION_RANGE, View

USUAL_FOCAL_WIDTHS = 1.2  # a camcorder that is zoomed in a little
USUAL_READOUT_S = 0.01  # sensors take from none to a whole frame
USUAL_TILT_RAD = -0.25  # from the seats to the ice


@dataclass(frozen=True)
class Lens:
    """Distortion over the zoom range, the sensor's time from its top row to its bottom row, and parallax."""

    focal_px: float  # at which `distortion` holds
    distortion: float = 0.0
    zoom_distortion: float = 0.0  # the part of it that fades as the lens zooms in
    readout_s: float = USUAL_READOUT_S
    overhang: float = 0.0  # as in `View`

    def shaped(self, view: View, rate: Floats) -> View:
        """The view with this lens's distortion, and the sweep of a (4,) motion per second."""
        distortion = self.distortion + self.zoom_distortion * ((self.focal_px / view.focal_px) ** 2 - 1)
        distortion = min(max(distortion, DISTORTION_RANGE[0]), DISTORTION_RANGE[1])
        x, y, z = (rate[:3] * self.readout_s).tolist()
        return replace(view, distortion=distortion, sweep_rad=(x, y, z), overhang=self.overhang)


def usual_view(size: tuple[int, int]) -> View:
    """What to assume until the footage says more."""
    return View(size, USUAL_FOCAL_WIDTHS * max(size), tilt_rad=USUAL_TILT_RAD)
