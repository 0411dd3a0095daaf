"""Where the blocks are now, once the camera is known: they get moved, and a children's track may be laid inside."""

from dataclasses import replace

import numpy as np

from appliance.arrays import Flags, Floats
from appliance.learning.model import BLOCK_MIDDLE_M, on_level
from appliance.learning.specks import find_specks
from appliance.rink.camera import Camera
from appliance.rink.sweep import EmptyRink
from appliance.rink.track import MAX_SHIFT_M, STANDARD_TRACKS, Track

STEP_M = 0.1
REACH_M = 3.5  # outside the largest track, which may be shifted
PLACE_ERROR_M, FOUND_ERROR_PX = 0.2, 0.8  # of a block against its place, the calibration's own error included
BOLD_CONTRAST, OUTSHONE_M = 0.2, 2.5  # painted dots are fainter than this, or than a block this near them
MOST_SPECKS = 60
MISS = 6.0  # squared errors from a block's place, at which a speck counts for nothing
# Scores are in blocks that are bold and just in place.
MOVED_SCORE, MOVED_MARGIN, NEW_SCORE = 3.5, 2.0, 7.0
MOVED_M = 0.3
RADII_M = np.arange(3.0, 8.6, STEP_M)
CENTRES_M = np.arange(2.0, 18.0, STEP_M)  # of a curve, from centre ice
NESTED_M = 0.7  # another track's radius differs by at least this much
SAME_M = 0.35


def find_layout(rink: EmptyRink, camera: Camera, now: Track) -> Track:
    """The track as it is laid out. Whatever the picture does not plainly contradict stays as it is."""
    blocks = _Blocks(rink, camera)
    main, inner = blocks.follow(replace(now, inner=None)), now.inner and blocks.follow(now.inner)
    main_seen = blocks.take(main) >= MOVED_SCORE
    if inner and blocks.take(inner) < MOVED_SCORE / 2 and main_seen:
        inner = None
    if (other := blocks.another()) and abs(other.radius_m - main.radius_m) > NESTED_M:
        laid = sorted([other, main] if main_seen else [other], key=lambda track: -track.radius_m)
        main, inner = laid[0], laid[1] if main_seen else None
    return replace(main, inner=inner)


class _Blocks:
    """Bold specks on the ice, of which those that a track has taken are gone."""

    def __init__(self, rink: EmptyRink, camera: Camera) -> None:
        specks = find_specks(rink, camera, Track(), REACH_M)
        pixels, contrasts = specks.pixels[:MOST_SPECKS], specks.contrasts[:MOST_SPECKS]
        self._places_m = on_level(camera, pixels, BLOCK_MIDDLE_M)
        steps_m = np.stack([on_level(camera, pixels + d, BLOCK_MIDDLE_M) - self._places_m for d in np.eye(2)], axis=2)
        spreads = FOUND_ERROR_PX**2 * steps_m @ steps_m.transpose(0, 2, 1) + PLACE_ERROR_M**2 * np.eye(2)
        self._weights, self._reach_m = np.linalg.inv(spreads), np.sqrt(MISS * spreads.diagonal(axis1=1, axis2=2))
        near = np.linalg.norm(self._places_m[:, None] - self._places_m, axis=2) < OUTSHONE_M
        self._worth = np.minimum(2 * contrasts / np.max(near * contrasts, axis=1, initial=2 * BOLD_CONTRAST), 1) ** 2

    def follow(self, track: Track) -> Track:
        """The track, moved if its blocks are."""
        shifts_m = np.append(track.shift_m, np.arange(-MAX_SHIFT_M, MAX_SHIFT_M + STEP_M / 2, STEP_M / 2))
        scores = self._scores(replace(track, shift_m=0.0).blocks_m() + np.outer(shifts_m, (1, 0))[:, None])
        shift_m = round(float(shifts_m[scores.argmax()]), 2)
        moved = scores.max() > max(MOVED_SCORE, scores[0] + MOVED_MARGIN) and abs(shift_m - track.shift_m) > MOVED_M
        return replace(track, shift_m=shift_m) if moved else track

    def take(self, track: Track) -> float:
        """The track's score. Its blocks are no longer there for another."""
        hits = self._hits(track.blocks_m()[None])[:, 0]
        self._worth = np.where(hits.max(axis=1) > 0.1 * self._worth, 0.0, self._worth)
        return float(hits.max(axis=0, initial=0).sum())

    def another(self) -> Track | None:
        """A track of any size among the specks that are left."""
        self._worth *= self._worth > 0.1
        best, least = None, NEW_SCORE
        for radius_m in RADII_M.tolist() if self._worth.sum() > NEW_SCORE else ():
            curve_m = Track(radius_m, 0.0).blocks_m()[:7] + np.outer(CENTRES_M, (1, 0))[:, None]
            right, left = self._scores(curve_m), self._scores(-curve_m)
            right_m, left_m = CENTRES_M[[right.argmax(), left.argmax()]].tolist()
            if right.max() + left.max() > least:
                least = right.max() + left.max()
                best = Track(round(radius_m, 2), round(right_m + left_m, 2), round((right_m - left_m) / 2, 2))
        return best and _standard(best)

    def _scores(self, blocks_m: Floats) -> Floats:
        """For (n, blocks, 2) layouts. Specks that are out of reach of them all are passed over."""
        low_m, high_m = ([extreme(blocks_m[..., axis]) for axis in (0, 1)] for extreme in (np.min, np.max))
        near = ((self._places_m + self._reach_m > low_m) & (self._places_m - self._reach_m < high_m)).all(axis=1)
        return np.asarray(self._hits(blocks_m, near & (self._worth > 0)).max(axis=0, initial=0).sum(axis=-1))

    def _hits(self, blocks_m: Floats, specks: Flags | slice = slice(None)) -> Floats:
        """For (a, b, 2) places: (specks, a, b), how well each speck stands for a block there."""
        places_m, worth = (one[specks, ..., None, None].astype(np.float32) for one in (self._places_m, self._worth))
        x, y = (blocks_m[..., axis].astype(np.float32) - places_m[:, axis] for axis in (0, 1))
        (xx, xy), (_, yy) = self._weights[specks].transpose(1, 2, 0)[..., None, None].astype(np.float32) * worth / MISS
        return np.asarray(np.maximum(worth - (xx * x + 2 * xy * y) * x - yy * y * y, 0))


def _standard(track: Track) -> Track:
    """The standard track that this is, as near as can be measured, or else itself."""
    for one in STANDARD_TRACKS:
        if abs(one.radius_m - track.radius_m) < SAME_M and abs(one.straight_m - track.straight_m) < 2 * SAME_M:
            return replace(one, shift_m=track.shift_m)
    return track
