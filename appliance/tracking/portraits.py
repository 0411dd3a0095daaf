"""Each skater's best picture so far."""

from collections.abc import Mapping

from appliance.arrays import Image
from appliance.tracking.strands import Tracked
from appliance.video.frame import Frame, bgr_from_yuv

SIZE = (128, 128)
MARGIN = 1.2
BETTER = 1.2  # a new picture must be this much larger
FADES_S = 120.0  # an old picture counts for less, in case it shows somebody else
MIN_SEEN = 0.6


class Portraits:
    """Takes a skater's picture when they are alone, surely themselves, and closer than before."""

    def __init__(self) -> None:
        self._taken: dict[int, tuple[float, float]] = {}  # when, and how many pixels tall

    def update(self, frame: Frame, tracked: Tracked) -> Mapping[int, Image]:
        """The BGR pictures that are better than the last, by skater."""
        better = {}
        for skater, one in tracked.live.items():
            left, top, width, height = one.box
            taken_s, taken_px = self._taken.get(skater, (0.0, 0.0))
            good = one.clear and one.seen > MIN_SEEN and tracked.routes[skater][-1].sure
            if good and height > BETTER * taken_px / (1 + (frame.time_s - taken_s) / FADES_S):
                self._taken[skater] = frame.time_s, height
                side = MARGIN * max(width, height)
                better[skater] = bgr_from_yuv(
                    frame.crop((left + (width - side) / 2, top + (height - side) / 2, side, side), SIZE)
                )
        return better
