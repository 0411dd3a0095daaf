"""Calibration files, as a person would tap them on the picture."""

import numpy as np

from appliance.arrays import Floats
from appliance.errors import UserError
from appliance.rink.track import Track
from appliance.simulator.camera import Camera

TAP_ERROR_PX = 1.0
POINTS, FEWEST_POINTS = 11, 6
FIRST_LAP_S = 14.0  # a moving camera is tapped within this time
EDGE = 0.03  # nobody taps closer to the picture's edge than this share of it


def points_toml(rng: np.random.Generator, camera: Camera, track: Track, times_s: Floats) -> str:
    """The first, middle and last block of each curve, if in view, and other marks spread over the ice."""
    blocks_m = track.blocks_m()[[0, 3, 6, 7, 10, 13]]
    marks_m = np.array([(x, y) for x in (-20, -14, -7.2, -3, 0, 3, 7.2, 14, 20) for y in (-11, -7, 0, 7, 11)])
    places_m = np.pad(np.vstack([blocks_m, marks_m]), ((0, 0), (0, 1)))
    moments_s, off_centre = _best_moments(camera, places_m[:, None], times_s)
    seen = np.flatnonzero(np.isfinite(off_centre))
    if len(seen) < FEWEST_POINTS:
        raise UserError("The camera sees too little of the ice to be calibrated; film for longer or try another seed.")
    chosen = [index for index in seen if index < len(blocks_m)] or [seen[0]]
    while len(chosen) < min(POINTS, len(seen)):
        chosen.append(seen[np.linalg.norm(places_m[seen, None] - places_m[chosen], axis=2).min(axis=1).argmax()])
    return "\n".join(
        f"[[point]]\ntime_s = {moments_s[index]:.3f}\npixel = {_tap(rng, camera, moments_s[index], places_m[index])}\n"
        f"rink = {places_m[index, :2].round(3).tolist()}\n"
        for index in chosen
    )


def finish_line_toml(rng: np.random.Generator, camera: Camera, track: Track, times_s: Floats) -> str:
    """Two points of the finish line, the inner one first."""
    ends_m = np.array([[0, -track.radius_m, 0], [0, -track.radius_m - 3, 0]])
    (moment_s,), (off_centre,) = _best_moments(camera, ends_m[None], times_s)
    if np.isinf(off_centre):
        raise UserError("The camera does not see the finish line; film for longer or try another seed.")
    return f"[finish_line]\ntime_s = {moment_s:.3f}\npixels = {_tap(rng, camera, moment_s, ends_m)}\n"


def _best_moments(camera: Camera, places_m: Floats, times_s: Floats) -> tuple[Floats, Floats]:
    """When each of (n, k, 3) sets of points is nearest the centre, and how near; infinite if never in view."""
    moments_s = times_s[times_s < FIRST_LAP_S][::3] if camera.moving else times_s[:1]
    views = [camera.view(moment_s) for moment_s in moments_s]
    off_centre = np.array(
        [
            np.where(view.shows(places_m, EDGE), abs(view.project(places_m)[0] / view.size - 0.5).max(axis=2), np.inf)
            for view in views
        ]
    ).max(axis=2)
    return moments_s[off_centre.argmin(axis=0)], off_centre.min(axis=0)


def _tap(rng: np.random.Generator, camera: Camera, time_s: float, places_m: Floats) -> str:
    return str(rng.normal(camera.view(time_s).project(places_m)[0], TAP_ERROR_PX).round(1).tolist())
