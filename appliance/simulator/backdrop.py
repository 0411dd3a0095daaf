"""The empty venue as seen from the camera's seat, traced once; every frame is cut from it.

Its columns are compass bearings and its rows elevations. All surfaces are level or upright, so each column meets a
wall at one distance and each row meets the floor at one distance, which makes the tracing cheap.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from appliance.arrays import Floats, Image
from appliance.simulator import colours
from appliance.simulator.camera import View
from appliance.simulator.venue import FLOOR_PX_PER_M, WALL_HEIGHT_M, Venue, outline

BAND_ROWS = 32  # traced at a time
GRID_PX = 16  # a frame's rays are worked out this far apart, and interpolated between
MAX_WIDTHS_PER_RAD = 1.4  # the finest detail kept, in picture widths; bounds the memory for a long zoom
MAX_SAMPLES = 12  # of the floor, per row
MISSED_M = 1e4

Planes = tuple[Image, Image, Image]


class _Ring:
    """Where rays of given bearings cross a closed upright surface."""

    def __init__(self, polygon_m: Floats, eye_m: Floats, bearings_rad: Floats) -> None:
        corners = (polygon_m - eye_m[:2]) @ np.array([1, 1j])
        local = corners * np.exp(-1j * bearings_rad)[:, None]
        start, end = local[:, :-1], local[:, 1:]
        share = start.imag / (start.imag - end.imag + 1e-12)
        distance_m = (start + share * (end - start)).real
        crossed = (share >= 0) & (share < 1) & (distance_m > 0)
        around = np.cumsum([0, *abs(np.diff(corners))])
        at = (around[:-1] + share * np.diff(around)) / around[-1]
        near, far = np.where(crossed, distance_m, np.inf).argmin(1), np.where(crossed, distance_m, 0).argmax(1)
        rays, hit = np.arange(len(local)), crossed.any(axis=1)
        self.near_m = np.where(hit, distance_m[rays, near], MISSED_M).astype(np.float32)
        self.far_m = np.where(hit, distance_m[rays, far], MISSED_M).astype(np.float32)
        self.near_at, self.far_at = at[rays, near].astype(np.float32), at[rays, far].astype(np.float32)


class Backdrop:
    """Everything that does not move, over the directions that the given views cover."""

    def __init__(self, venue: Venue, views: Sequence[View], steep_rad: float) -> None:
        """Beyond `steep_rad` from level the rows grow coarser, since an operator zooms out for what is near."""
        self._venue, self._eye_m, self._steep_rad = venue, views[0].eye_m, steep_rad
        self._inward = -complex(*self._eye_m[:2])
        size = np.array(views[0].size)
        self._px_per_rad = min(1.2 * max(view.focal_px for view in views), MAX_WIDTHS_PER_RAD * size[0])
        border = np.stack(np.meshgrid(*[np.linspace(-0.04, 1.04, 5)] * 2), axis=-1) * size
        seen = np.array([self._angles(view.rays(border)) for view in views]).reshape(-1, 2)
        self._first = seen.min(axis=0)
        columns, rows = (np.ptp(seen, axis=0) * self._px_per_rad).astype(int)
        self._bearings_rad = np.angle(self._inward) - self._first[0] - np.arange(columns) / self._px_per_rad
        self._inner, self._outer, self._wall = (
            _Ring(outline(venue.size_m, venue.corner_m, outside_m), self._eye_m, self._bearings_rad)
            for outside_m in (0, venue.pad_depth_m, venue.wall_m)
        )
        self._planes = self._trace(rows)

    def cut(self, view: View, shutter_s: float) -> Planes:
        """4:2:0 planes of the view, smeared by the camera's turning."""
        columns, rows = (-(-side // GRID_PX) + 2 for side in view.size)
        grid = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) - 0.5) * GRID_PX
        places = ((self._angles(view.rays(grid)) - self._first) * self._px_per_rad).astype(np.float32)
        smear_px = abs(view.spin_rps[1::-1]) * view.focal_px * shutter_s
        planes = []
        for shrink, sources in ((1, self._planes[:1]), (2, self._planes[1:])):
            step, width, height = GRID_PX // shrink, view.size[0] // shrink, view.size[1] // shrink
            across, down = (
                cv2.resize((places[..., axis] + 0.5) / shrink - 0.5, None, fx=step, fy=step)[step:, step:][
                    :height, :width
                ]
                for axis in (0, 1)
            )
            smear = [2 * int(length / shrink / 2) + 1 for length in smear_px]
            for source in sources:
                plane = cv2.remap(source, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                planes.append(cv2.blur(plane, smear) if max(smear) > 1 else plane)
        return planes[0], planes[1], planes[2]

    def near_pads_m(self, places_m: Floats, spread_m: Floats) -> Floats:
        """(n, k, 3) points on the near pads' top edge: those in line with k sideways offsets from (n, 2) places."""
        offsets = (places_m - self._eye_m[:2]) @ np.array([1, 1j])
        bearings_rad = np.angle(offsets / self._inward)[:, None] + spread_m / abs(offsets)[:, None]
        bearings_rad += np.angle(self._inward)
        distance_m = np.interp(-bearings_rad, -self._bearings_rad, self._inner.near_m)
        edge = complex(*self._eye_m[:2]) + np.minimum(distance_m, abs(offsets)[:, None]) * np.exp(1j * bearings_rad)
        return np.dstack([edge.real, edge.imag, np.full(edge.shape, self._venue.pad_height_m)])

    def _angles(self, rays: Floats) -> Floats:
        """Radians rightward of centre ice, and downward on the rows' own scale."""
        level = rays[..., 0] + 1j * rays[..., 1]
        down_rad = np.arctan2(-rays[..., 2], abs(level))
        return np.stack([-np.angle(level / self._inward), self._steep_rad * np.arcsinh(down_rad / self._steep_rad)], -1)

    def _slopes(self, rows: Floats) -> Floats:
        """How many metres the rays of these rows fall per metre, as a column."""
        down_rad = self._steep_rad * np.sinh((self._first[1] + rows / self._px_per_rad) / self._steep_rad)
        return np.asarray(np.tan(np.minimum(down_rad, 1.55))[:, None], np.float32)

    def _trace(self, rows: int) -> Planes:
        venue, smear = self._venue, 1 + 2 * int(self._venue.roughness * self._px_per_rad)
        mirrored = cv2.blur(venue.pads, (3, 3 + 2 * int(venue.roughness * 1500))), cv2.blur(venue.wall, (smear, 25))
        image = np.vstack([self._band(top, *mirrored) for top in range(0, rows, BAND_ROWS)])
        luma, *chroma = cv2.split(image[:, : image.shape[1] // 2 * 2])
        blue, red = (cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in chroma)
        return cv2.GaussianBlur(luma, (3, 3), 0.6), blue, red

    def _band(self, top: int, mirrored_pads: Image, mirrored_wall: Image) -> Image:
        venue, inner, outer, wall = self._venue, self._inner, self._outer, self._wall
        slopes, pad_m = self._slopes(top + np.arange(BAND_ROWS, dtype=float)), venue.pad_height_m

        def height_m(distance_m: Floats) -> Floats:
            return np.float32(self._eye_m[2]) - slopes * distance_m

        def below(distance_m: Floats, level_m: float, blur_rad: float = 1 / self._px_per_rad) -> Floats:
            return np.clip((level_m - height_m(distance_m)) / (distance_m * np.float32(blur_rad)) + 0.5, 0, 1)

        def lay(share: Floats, surface: Image, at: Floats, up: Floats) -> None:
            if share.any():
                across = np.tile(at * surface.shape[1], (BAND_ROWS, 1))
                down = np.clip(1 - up, 0, 1) * (len(surface) - 1)
                paint = cv2.remap(surface, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                image[:] = cv2.blendLinear(paint, image, share, 1 - share)

        image, at_pads_m = self._floor(top), height_m(inner.far_m)
        on_ice, past_edge = below(inner.far_m, 0), 1 - below(inner.near_m, 0)
        shine = on_ice * past_edge * np.float32(venue.gloss) * np.clip(1 - 1.5 * slopes, 0.15, 1)
        past_pads = below(inner.far_m, -pad_m, 4 * venue.roughness)
        lay(shine * past_pads * 0.25, mirrored_wall, wall.far_at, -height_m(wall.far_m) / WALL_HEIGHT_M)
        lay(shine * (1 - past_pads), mirrored_pads, inner.far_at, -at_pads_m / pad_m)
        lay(1 - below(wall.far_m, 0), venue.wall, wall.far_at, height_m(wall.far_m) / WALL_HEIGHT_M)
        lid = np.full((1, 1, 3), np.clip(colours.lit(venue.pad_colour, 1.08), 0, 255), np.uint8)
        under_lid = below(outer.far_m, pad_m) * (1 - below(outer.near_m, pad_m))
        lay(under_lid * np.maximum(1 - on_ice, below(inner.near_m, pad_m)), lid, inner.far_at, at_pads_m)
        facing = (1 - on_ice) * below(inner.far_m, pad_m) * (1 - below(inner.near_m, pad_m))
        lay(facing, venue.pads, inner.far_at, at_pads_m / pad_m)
        backs = below(outer.near_m, pad_m) * (1 - below(outer.near_m, 0))
        lay(backs, venue.pads[:1], outer.near_at, at_pads_m)
        return image

    def _floor(self, top: int) -> Image:
        """Far rows each cover a long stretch of floor, so they average several samples of it."""
        reach_m = self._eye_m[2] / np.maximum(self._slopes(np.array([top, top + 1.0])), 0.02)
        samples = int(np.clip(np.ptp(reach_m) * FLOOR_PX_PER_M, 1, MAX_SAMPLES)) if reach_m[0, 0] < 250 else 1
        rows = top - 0.5 + (np.arange(BAND_ROWS * samples) + 0.5) / samples
        reach_px = self._eye_m[2] * FLOOR_PX_PER_M / np.maximum(self._slopes(rows), 0.02)
        floor = self._venue.floor
        across, down = (
            reach_px.astype(np.float32) * way(self._bearings_rad).astype(np.float32)
            + np.float32(self._eye_m[axis] * FLOOR_PX_PER_M + (floor.shape[1 - axis] - 1) / 2)
            for axis, way in enumerate((np.cos, np.sin))
        )
        for place, side in ((across, floor.shape[1]), (down, floor.shape[0])):
            np.clip(place, 0, side - 2, out=place)
        sampled = cv2.remap(floor, across, down, cv2.INTER_LINEAR)
        return cv2.resize(sampled, (sampled.shape[1], BAND_ROWS), interpolation=cv2.INTER_AREA)
