"""The rink with nobody on it, kept up with the light.

A camera at rest is served from a plate in its own samples, and one that moves from the sphere. Each is made from the
other when the camera starts or stops, so a fixed camera never needs a sphere.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from appliance.arrays import Box, Flags, Image
from appliance.rink.camera import View
from appliance.rink.light import exposed, gain_between, median
from appliance.rink.overlay import PICTURES, Overlay
from appliance.rink.plate import Plate, exposed_frame
from appliance.rink.sketch import coarse_shape, covered
from appliance.rink.sphere import Shot, Sphere
from appliance.rink.sweep import EmptyRink
from appliance.rink.vignette import Vignette, find_vignette
from appliance.video.frame import Frame

REFRESH_S = 0.5  # a change is taken in by the second refresh that sees it
UNSEEN_SHARE = 0.15  # with more of the picture unknown than this, the refresh comes early
EARLY_REFRESH_S = 0.1
TREND_SHARES, RELIT_SHARE = (0.3, 0.1), 0.03  # so it does while a quick and a slow mean of the gain are this far apart
JUMP_SHARE = 0.2  # more than any flicker
EAGER_REFRESHES = 12  # after these, and where nearly all is known, a pause follows each pair
PAUSE_S, SEEN_SHARE = 1.5, 0.03
PLATE_AFTER_S = 1.0  # at rest; shorter pauses are part of a pan
GAIN_CELLS = (40, 24)
DARK_GAIN = 0.15  # darker pictures hold nothing worth keeping
BRIGHT_GAIN = 1.5  # beyond this the stored levels are too coarse, so they are scaled up
SHRINK = 8  # of the rough sphere by which the surveyed frames' exposures are evened out
MAX_OVERSAMPLING = 2.5  # of the wide views, which would otherwise be slow to take in
FRINGE_PX = 15  # beside what is unknown, resampled colours are not to be trusted
MAX_FOCAL_WIDTH_PX = 1920  # the sphere keeps no more detail than a picture this wide has

_Crops = Callable[[Sequence[Box], Sequence[tuple[int, int]]], tuple[list[Image], list[Flags]]]


class Panorama:
    """The background for any view."""

    def __init__(self, shots: list[Shot]) -> None:
        """Start as the median of surveyed frames, which removes everybody who moves. The list is used up."""
        self._plate: Plate | None = None
        self._sphere: Sphere | None = None
        self._plate_is_newer = all(shot.view is shots[0].view for shot in shots)
        self._overlay = Overlay()
        self._frame, self._view = shots[0].frame, shots[0].view
        if self._plate_is_newer:
            self._plate = _median_plate(shots)
        else:
            for shot in shots[:: max(len(shots) // (PICTURES + 2), 1)]:
                self._overlay.observe(shot.frame, shot.view)
            self._sphere = _median_sphere(shots, self._overlay.mask)
        self._gain = 1.0
        self._view_since_s = self._refreshed_s = 0.0
        self._refreshes, self._trends = 0, np.ones(2)

    def update(self, frame: Frame, view: View, people: Sequence[Box]) -> None:
        """Follow this frame's exposure, and now and then take in what it shows outside the people's boxes."""
        self._frame = frame
        if view is not self._view:
            self._view, self._view_since_s = view, frame.time_s
        if not view.registered:
            return
        if not self._on_plate(view):
            self._overlay.observe(frame, view)
        gain, unseen = _compare(self._crops(view), frame, people)
        before, self._gain = self._gain, self._gain if gain is None else gain
        relit = self._on_plate(view) and self._light_changes()
        jumped = relit and abs(self._gain - before) > JUMP_SHARE * before
        due = frame.time_s - self._refreshed_s >= (EARLY_REFRESH_S if relit else self._period_s(view, unseen))
        if (due or jumped) and self._gain > DARK_GAIN:
            self._refreshed_s, self._refreshes = frame.time_s, self._refreshes + 1
            self._refresh(frame, view, people, sure=jumped)

    def background(
        self, view: View, boxes: Sequence[Box], sizes: Sequence[tuple[int, int]]
    ) -> tuple[list[Image], list[Flags]]:
        """Each box in (width, height) cells of YUV at the last frame's exposure, and where it is known."""
        if not view.registered:
            blanks = [np.zeros((height, width, 3), np.uint8) for width, height in sizes]
            return blanks, [np.zeros(blank.shape[:2], dtype=bool) for blank in blanks]
        images, known = self._crops(view)(boxes, sizes)
        if abs(self._gain - 1) * 255 > 0.5:
            images = [exposed(image, self._gain) for image in images]
        if not self._on_plate(view):
            for crop in zip(boxes, images, known, strict=True):
                self._overlay.draw(self._frame, *crop)
        return images, known

    def whole(self, *, swept: bool) -> EmptyRink:
        """All that the camera has `swept`, if it has moved at all; or else what its last view shows."""
        if swept and self._sphere:
            self._crops(replace(self._view))  # hands the sphere what the plate has learned
            return self._sphere.whole()
        (yuv,), (known,) = self._crops(self._view)([(0, 0, *self._view.size)], [self._view.size])
        return EmptyRink(self._view, yuv, known)

    def _period_s(self, view: View, unseen: float) -> float:
        period_s = EARLY_REFRESH_S if unseen > UNSEEN_SHARE else REFRESH_S
        period_s += PAUSE_S * (self._refreshes % 2 and self._refreshes > EAGER_REFRESHES and unseen < SEEN_SHARE)
        return period_s * (max(self._sphere.cost(view) / 2, 1) if self._sphere and not self._on_plate(view) else 1)

    def _light_changes(self) -> bool:
        """Whether the lamps are dimming or coming up, flicker aside. No one gain then holds for all colours."""
        self._trends += (self._gain - self._trends) * TREND_SHARES
        return bool(abs(self._trends[0] - self._trends[1]) > RELIT_SHARE * self._trends[1])

    def _on_plate(self, view: View) -> bool:
        return self._plate is not None and self._plate.view is view

    def _crops(self, view: View) -> _Crops:
        if self._plate and self._on_plate(view):
            return self._plate.crops
        self._sphere = self._sphere or Sphere([view], _cells_per_rad([view]), Vignette())
        if self._plate and self._plate_is_newer:
            hidden = None if self._plate.known is None else ~self._plate.known
            self._sphere.refresh(Shot(self._plate.frame, self._plate.view, hidden), sure=True)
            self._plate_is_newer = False
        return partial(self._sphere.crops, view)

    def _refresh(self, frame: Frame, view: View, people: Sequence[Box], *, sure: bool) -> None:
        if self._gain > BRIGHT_GAIN:
            for store in (self._plate, self._sphere):
                if store:
                    store.brighten(self._gain)
            self._trends, self._gain = self._trends / self._gain, 1.0
        if frame.time_s - self._view_since_s >= PLATE_AFTER_S or self._on_plate(view):
            shapes = [plane.shape for plane in frame.planes]
            if not (self._plate and self._on_plate(view) and [p.shape for p in self._plate.frame.planes] == shapes):
                self._plate = _plate_from(self._crops(view), frame, view)
            self._plate.refresh(frame, self._gain, people, sure=sure)
            self._plate_is_newer = True
        elif self._sphere:
            hidden = covered(people, frame.size, coarse_shape(frame.size))
            self._sphere.refresh(Shot(frame, view, _either(hidden, self._overlay.mask), self._gain))


def _either(one: Flags | None, other: Flags | None) -> Flags | None:
    return one if other is None else other if one is None else one | other


def _compare(crops: _Crops, frame: Frame, people: Sequence[Box] = ()) -> tuple[float | None, float]:
    """How much brighter the frame is than a background, and the share of it that is free of people but unknown."""
    whole = (0, 0, *frame.size)
    (background,), (known,) = crops([whole], [GAIN_CELLS])
    free = ~covered(people, frame.size, known.shape)
    gain = gain_between(background[..., 0], frame.crop(whole, GAIN_CELLS)[..., 0], known & free)
    return gain, np.count_nonzero(free & ~known) / free.size


def _plate_from(crops: _Crops, frame: Frame, view: View) -> Plate:
    """A plate with the same planes as the frame."""
    (yuv,), (known,) = crops([(*frame.shift_px, *frame.size)], [(frame.planes[0].shape[1], frame.planes[0].shape[0])])
    y, u, v = (cv2.resize(new, old.shape[::-1]) for new, old in zip(cv2.split(yuv), frame.planes, strict=True))
    inner = cv2.erode(known.view(np.uint8), np.ones((FRINGE_PX, FRINGE_PX), np.uint8))
    return Plate(replace(frame, planes=(y, u, v)), view, cv2.resize(inner, coarse_shape(frame.size)[::-1]) > 0)


def _median_plate(shots: Sequence[Shot]) -> Plate:
    shapes = [plane.shape for plane in shots[-1].frame.planes]
    frames = [shot.frame for shot in shots if [plane.shape for plane in shot.frame.planes] == shapes]
    frames = frames[1 - len(frames) % 2 :]
    middle = Plate(frames[len(frames) // 2], shots[0].view)
    frames = [exposed_frame(frame, 1 / max(_compare(middle.crops, frame)[0] or 1, DARK_GAIN)) for frame in frames]
    y, u, v = (median([frame.planes[index] for frame in frames]) for index in range(3))
    return Plate(replace(middle.frame, planes=(y, u, v)), middle.view)


def _median_sphere(shots: list[Shot], burned_in: Flags | None) -> Sphere:
    views, vignette = [shot.view for shot in shots], find_vignette([(shot.frame, shot.view) for shot in shots])
    rough, gains = Sphere(views, _cells_per_rad(views) / SHRINK, vignette), []
    for shot in shots:
        gains.append(max(_compare(partial(rough.crops, shot.view), shot.frame)[0] or 1, DARK_GAIN))
        rough.refresh(replace(shot, hidden=_either(shot.hidden, burned_in), gain=gains[-1]))
    shots[:] = [
        replace(shot, hidden=_either(shot.hidden, burned_in), gain=gain / float(np.median(gains)))
        for shot, gain in zip(shots, gains, strict=True)
    ]
    sphere = Sphere(views, _cells_per_rad(views), vignette)
    sphere.fill(shots)
    return sphere


def _cells_per_rad(views: Sequence[View]) -> float:
    """Enough for the tighter views, in which the skaters are furthest away."""
    wide_px, tight_px = np.percentile([view.focal_px for view in views], [10, 70]).tolist()
    return float(min(tight_px, MAX_OVERSAMPLING * wide_px) * min(MAX_FOCAL_WIDTH_PX / max(views[0].size), 1))
