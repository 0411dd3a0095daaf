"""One attempt at the whole calibration: paths, then blocks, then the paint and the edge of the ice, then the size."""

from dataclasses import dataclass, replace

import numpy as np

from appliance.arrays import Floats
from appliance.learning.blocks import find_blocks, more_blocks
from appliance.learning.edges import fit_rink
from appliance.learning.model import STILL_DOUBTS, Evidence, Guess, Solution, on_level, solve
from appliance.learning.paint import centre_circle_m, fit_centre_line
from appliance.learning.paths import fit_paths, lapping
from appliance.learning.probes import in_picture
from appliance.learning.sizes import judge_size, scale_to
from appliance.learning.specks import find_specks
from appliance.rink.camera import Camera
from appliance.rink.line import RacingLine
from appliance.rink.sweep import EmptyRink, Sweep
from appliance.rink.track import MAX_SHIFT_M, Track

LEAST_SHARE = 0.65  # of the strides must keep to the line; in a hockey game or a warm-up they go anywhere
LEAST_SECTORS, WHOLE_SECTORS = 10, 13  # of 16: to look for blocks, and to go by the paths alone
SPECKS_OUTSIDE_M = 4.0
LEAST_ODDS = 14.0  # nats: a million to one against chance
LEAST_BLOCKS, LEAST_SWEPT_BLOCKS = 6, 10  # a panorama may be bent where no block holds it
MOST_SCALE_DOUBT, MOST_ERROR_M = 0.007, 0.25  # standard deviations with which speeds are still given
CENTRE_DOUBT_M = 0.6
ODD_LENGTH_M = 2.5  # with no line to go by, a rink this far from the usual length has had an end mistaken


@dataclass(frozen=True)
class Finding:
    """A calibration in the rink frame, for the picture that was studied."""

    camera: Camera
    track: Track
    error_m: float  # the standard deviation of a place on the racing line, on average
    exact: bool  # the blocks were found, and pin down everything but perhaps the scale
    sizes: tuple[Track, ...]  # to choose from, if the scale is in doubt
    centred: bool  # centre ice was found


def study(
    rink: EmptyRink, strides_px: Floats, track: Track | None, adult_height_m: float | None, *, settle: bool
) -> Finding | None:
    """What (n, 2, 2) strides and the empty rink show. An inexact fit is given only to one who will `settle`."""
    rough = fit_paths(Evidence(rink.view, strides_px, track or Track(), size_known=track is not None))
    if not _laps_on(rough, LEAST_SECTORS):
        return None
    specks = find_specks(rink, rough.camera, rough.evidence.track, SPECKS_OUTSIDE_M)
    reading = find_blocks(rough, specks)
    solution = reading.solution
    enough = len(solution.evidence.blocks) >= (LEAST_SWEPT_BLOCKS if isinstance(rink.view, Sweep) else LEAST_BLOCKS)
    found = reading.odds > LEAST_ODDS and enough and _laps_on(solution, LEAST_SECTORS)
    if not (found or (settle and _laps_on(rough, WHOLE_SECTORS))):
        return None
    solution = fit_rink(fit_centre_line(solution if found else rough, rink), rink)
    solution = more_blocks(solution, specks) if found else solution
    sizes: tuple[Track, ...] = ()
    if track is None:
        judged = judge_size(solution, centre_circle_m(solution, rink), adult_height_m)
        solution = _resized(solution, judged.tracks[0], judged.sure and found)
        sizes = () if judged.sure else judged.tracks
    finding = _finding(solution, found, sizes)
    return finding if finding.exact or settle else None


def _laps_on(solution: Solution, least_sectors: int) -> bool:
    share, sectors = lapping(solution)
    return bool(share > LEAST_SHARE and sectors.sum() >= least_sectors and solution.guess.height_m > 1)


def _resized(solution: Solution, track: Track, sure: bool) -> Solution:
    laid = solution.evidence.laid(solution.guess)
    scale = scale_to(track, laid)
    start = solution.guess.scaled(scale)._replace(stretch=0.0)
    taken = track if sure else Track(laid.radius_m * scale, laid.straight_m * scale)
    return solve(replace(solution.evidence, track=taken, size_known=sure), start)


def _finding(solution: Solution, found: bool, sizes: tuple[Track, ...]) -> Finding:
    evidence, guess, camera = solution.evidence, solution.guess, solution.camera
    line = RacingLine(evidence.track)
    line_m = line.points(np.linspace(0, line.lap_m, 25), np.zeros(25))
    pixels = in_picture(camera, line_m)
    others_m = np.array([on_level(evidence.camera(other), pixels) for other in [guess, *solution.neighbours()]])
    laps_m = np.linalg.norm(np.diff(others_m, axis=1), axis=2).sum(axis=1)
    scale_doubt = 10 * float(np.linalg.norm(laps_m[1:] / laps_m[0] - 1))
    error_m = 10 * float(np.linalg.norm(others_m[1:] - others_m[0], axis=(0, 2)).mean())
    exact = found and scale_doubt < MOST_SCALE_DOUBT and error_m < MOST_ERROR_M
    centre_m, centre_doubt_m = _centre_ice(solution)
    mount = replace(camera.mount, position_m=camera.mount.position_m - (centre_m, 0, 0))
    return Finding(
        Camera(mount, camera.view),
        replace(evidence.track, shift_m=round(-centre_m, 2)),
        float(np.hypot(error_m, centre_doubt_m)),
        exact,
        sizes if exact else (),
        centre_doubt_m < CENTRE_DOUBT_M,
    )


def _centre_ice(solution: Solution) -> tuple[float, float]:
    """Its x in the track's frame, and the doubt about that."""
    guess = solution.guess
    odd = 2 * abs(guess.half_length_m - Guess().half_length_m) > ODD_LENGTH_M or abs(guess.centre_x_m) > MAX_SHIFT_M
    if odd and not len(solution.evidence.centre_line.pixels):
        return 0.0, STILL_DOUBTS.centre_x_m
    return guess.centre_x_m, solution.doubt("centre_x_m")
