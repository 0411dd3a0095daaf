"""A recent lap's video, cut from the packets that the source keeps in memory. Nothing is written to disk."""

import io
import os
import threading
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from appliance.arrays import Floats
from appliance.coach.commands import LapAddress
from appliance.coach.desk import Desk
from appliance.errors import NotFoundError, UserError
from appliance.pipeline import Update
from appliance.rink.calibration import format_calibration
from appliance.rink.camera import Mount, View
from appliance.rink.marking import calibration_for
from appliance.rink.track import Track
from appliance.rink.venue import Venue
from appliance.service.reporter import Reporter
from appliance.timing.finish import FinishLine
from appliance.video.excerpts import Excerpt, Quality, excerpt
from appliance.video.spool import KEPT_S, Spool
from appliance.web.routes import Download, get

LAP = "/api/practices/{practice}/laps/{lap}"
REPLAY_MARGINS_S = (1.0, 1.0)  # before and after the lap
CASE_MARGINS_S = (8.0, 3.0)  # the tracker needs a run-up to tell a pack apart, and a run-out to settle the crossing
REPLAY, CASE = Quality(960, crf=23), Quality(1920, crf=18)
CACHED = 2  # a player asks for one file in several ranges
CASES_PER_MINUTE = 6
CODER_NICENESS = 15
VIEW_EVERY_S = 0.2
GONE = "This lap's video is gone: the box keeps only the last few minutes."
NOTE = """\
Rinkside timed a lap from {from_s:.2f} s to {to_s:.2f} s of video.mp4. To time it again:

    rinkside analyze video.mp4 --out results{option}

The video shows people, who may be children. Share it only with their consent.
"""

Span = Callable[[str, str], tuple[float, float] | None]
"""From the ids of a practice and a lap to its beginning and end in the source's time; None if that source is gone."""


@dataclass(frozen=True)
class _Moment:
    time_s: float
    view: View
    era: int  # views of different eras are in different tripod frames
    mount: Mount | None
    track: Track
    finish_rays: Floats | None


class Replays:
    """`watching` belongs to the pipeline's thread, and costs it next to nothing. Any thread may call the rest."""

    def __init__(self, spool: Spool, span: Span = lambda *_: None) -> None:
        self._spool, self._span = spool, span
        self._moments: deque[_Moment] = deque(maxlen=round(KEPT_S / VIEW_EVERY_S) + 100)
        self._venue: Venue | None = None
        self._era = 0
        self._busy = threading.Lock()  # one cut at a time leaves the pipeline its core
        self._cached = lru_cache(CACHED)(lambda from_s, to_s: self._cut(from_s, to_s, REPLAY_MARGINS_S, REPLAY))

    def serving(self, desk: Desk, reporter: Reporter) -> Self:
        """Take laps from the desk, forget video when it erases something, and let the status say how much there is."""
        self._span = desk.pipeline_span
        desk.on_erase.append(self.clear)
        reporter.oldest_video_s = lambda: self._spool.oldest_s
        return self

    def watching(self, updates: Iterable[Update]) -> Iterator[Update]:
        """Pass the updates on, noting where the camera looks for the calibration that goes with a saved lap."""
        view, view_s = None, 0.0
        for update in updates:
            self._spool.ageing |= update.state != "learning"  # the first survey waits for the last mark, however late
            if update.view is not view:
                view, view_s = update.view, update.time_s
            if not 0 < update.time_s - view_s < VIEW_EVERY_S:  # a frame that is passed over repeats the last view
                self._note(update)
            yield update

    def _note(self, update: Update) -> None:
        venue, due = update.venue, not self._moments or update.time_s - self._moments[-1].time_s >= VIEW_EVERY_S
        if venue is None or update.view is None or not update.fit.times_laps or not due:
            return
        self._venue, self._era = venue, self._era + (venue is not self._venue)
        mount, track, rays = venue.mount, update.track or venue.track, venue.finish_rays
        if mount is not None and update.fit.speeds_withheld:  # a rough mount serves only to place the line
            line = FinishLine.level_with_centre(track)
            ends_m = np.pad([line.inner, line.outer], ((0, 0), (0, 1)))
            rays = mount.rays_from_rink(ends_m) if rays is None else rays
            mount = None
        self._moments.append(_Moment(update.time_s, update.view, self._era, mount, track, rays))

    def clear(self) -> None:
        """Forget all video, as when a practice is discarded or a skater deleted."""
        self._spool.clear()
        with self._busy:
            self._cached.cache_clear()

    @get(LAP + "/video.mp4")
    def lap_video(self, request: LapAddress) -> Download:
        """A lap of the last few minutes as H.264, from a second before it to a second after."""
        from_s, to_s = self._find(request)
        with self._busy:
            return Download(self._cached(from_s, to_s).data, "video/mp4")

    @get(LAP + "/case.zip", role="coach", per_minute=CASES_PER_MINUTE)
    def lap_case(self, request: LapAddress) -> Download:
        """A lap of the last few minutes with its calibration, to report a wrong time or to run `analyze` on."""
        from_s, to_s = self._find(request)
        with self._busy:
            video = self._cut(from_s, to_s, CASE_MARGINS_S, CASE)
        calibration = self._calibration(video.began_s, to_s)
        option = " --calibration calibration.toml" if calibration else ""
        note = NOTE.format(from_s=from_s - video.began_s, to_s=to_s - video.began_s, option=option)
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in (("video.mp4", video.data), ("calibration.toml", calibration), ("README.txt", note)):
                if content:
                    archive.writestr(name, content)
        return Download(file.getvalue(), "application/zip", f"rinkside-lap-{request.lap}.zip")

    def _find(self, request: LapAddress) -> tuple[float, float]:
        span_s, oldest_s = self._span(request.practice, request.lap), self._spool.oldest_s
        if span_s is None or oldest_s is None or span_s[0] < oldest_s:
            raise NotFoundError(GONE)
        return span_s

    def _cut(self, from_s: float, to_s: float, margins_s: tuple[float, float], quality: Quality) -> Excerpt:
        """With as much of the margins as the spool has."""
        from_s, to_s = max(from_s - margins_s[0], self._spool.oldest_s or 0.0), to_s + margins_s[1]
        kept = self._spool.between(from_s, to_s)
        with ThreadPoolExecutor(1, "replay", _give_way) as coder:
            video = kept and coder.submit(excerpt, *kept, from_s, to_s, quality).result()
        if video is None:
            raise NotFoundError(GONE)
        return video

    def _calibration(self, from_s: float, to_s: float) -> str | None:
        """None if the box had none at the time. `analyze` then learns the track, as the box did."""
        moments = [one for one in self._moments.copy() if from_s <= one.time_s <= to_s]
        if not moments:
            return None
        last = moments[-1]
        views = {one.time_s - from_s: one.view for one in moments if one.era == last.era}
        try:
            return format_calibration(calibration_for(views, last.mount, last.track, last.finish_rays))
        except UserError:  # too little of the ice was in view to mark
            return None


def _give_way() -> None:
    """Let timing go before this thread. Only Linux gives a thread a priority of its own."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), CODER_NICENESS)
