"""From a fitted silhouette and the cells it owns to a box, a point on the floor, a size and a posture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Box, Floats, Image
from appliance.tracking.bodies import WHOLE, Body
from appliance.tracking.floor import Floor
from appliance.tracking.matching import Figure, Share, soft_edges
from appliance.tracking.poses import Pose, Posture
from appliance.tracking.windows import Window

FIT_ERROR_M = 0.06  # of a silhouette in full view, across the line of sight
PIXEL_ERROR = 0.4
CLEAR_OPEN = 0.93  # a body is clear when others overlap less than the rest of it
LIFT_SETTLES_S = 0.6
MAX_LIFT_SHARE = 0.15  # of the height; any more is a reflection, or another posture
POSE_LIFT_GAIN = 0.08
OWN_LIFT_LEAK = 0.15
UNGROUNDED_ERRORS_M = (0.2, 0.2, 0.2, 0.13, 0.08, 0.12)  # upwards, by posture, when the skates do not show
EDGE_SLOPE, EDGE_FLOOR = 4.0, 2.9  # only firm votes mark an edge, since a strong reflection gets middling ones
BETWEEN_POSTURES_SHARE = 0.2  # between the highest and the lowest, height tells of posture more than of size
SNUG_M = 0.1
STRIDE_M = 0.08  # how far the lowest skate moves up and down the picture
LEGS_M = 0.35
HELMET_REACH_M = 0.5


@dataclass(frozen=True)
class Measurement:
    """What one frame says about one body."""

    point: Floats
    weight: Floats
    box: Box
    seen: float
    absent: float  # share of the silhouette that shows empty ice
    clear: bool
    grounded: bool  # its skates show
    snug: bool  # it is clear, and just as tall as its silhouette


class Gauge:
    """Measures bodies, and learns how far each silhouette is off for the skaters of this practice.

    The skates are on the ice whatever a person's build and style, so the lower edge of a body tells how much higher
    above them it is than the pose model has it. That lift carries on while the skates are hidden.
    """

    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._lifts_m: dict[Pose, float] = {}

    def lift_m(self, body: Body, pose: Pose) -> float:
        """The part that goes with the silhouette, and the body's own."""
        return self._lifts_m.get(pose, 0.0) + body.lift_m

    def measure(
        self, body: Body, figure: Figure, share: Share, window: Window, size: tuple[int, int], step_s: float
    ) -> Measurement:
        """Read the body's place from its figure, and refine its size and lift as far as it is in clear view."""
        placement, shape = figure.placement, share.shape
        found, trust = window.body[figure.area], figure.trust
        total = placement.pose.area_m2 * figure.cells_per_m2
        seen = float(np.vdot(shape * share.open, found)) / total
        absent = float(np.vdot(shape * trust, 1 - found)) / total
        free = shape * share.alone * (trust > 0)
        alone, edges = float(free.sum()) / total, figure.edges()
        clear = alone > CLEAR_OPEN and seen > WHOLE * 0.6
        knees = max(0, round(edges[3] - figure.corner[1] - LEGS_M * figure.cells_per_m))
        legs = shape[knees:]  # people further away have their skates higher in the picture, and cannot mislead
        legs_free = (
            seen > WHOLE * 0.5 and np.vdot(legs, share.open[knees:] * (trust[knees:] > 0)) > CLEAR_OPEN * legs.sum()
        )
        grounded = snug = False
        if legs_free:
            owned = soft_edges(np.minimum(np.maximum(EDGE_SLOPE * found - EDGE_FLOOR, 0), share.owned))
            owned += np.tile(figure.corner, 2)
            grounded, lift_m = _skates_show(window, owned), (owned[3] - edges[3]) / figure.cells_per_m
            if grounded:
                self._refine_lift(body, placement.pose, lift_m, step_s)
            elif lift_m - STRIDE_M > self.lift_m(body, placement.pose):  # hidden skates are no higher than the legs
                self._refine_lift(body, placement.pose, lift_m - STRIDE_M, step_s)
            if grounded and clear:
                _refine_size(body, owned, edges, self._floor, step_s)
                snug = bool(np.abs(owned - edges)[1::2].sum() < SNUG_M * figure.cells_per_m)
                edges = 0.7 * owned + 0.3 * edges
        moved_px = window.pixels_from_cells(figure.centre) - placement.centre_px
        moved_px[1] += self.lift_m(body, placement.pose) * placement.px_per_m
        errors_px = np.hypot(
            np.array([FIT_ERROR_M, FIT_ERROR_M if grounded else UNGROUNDED_ERRORS_M[body.posture]])
            * placement.px_per_m,
            PIXEL_ERROR,
        )
        firmness = min(1.0, seen / WHOLE) ** 3 * (0.3 + 0.7 * min(alone, 1.0)) / errors_px**2
        jacobian = placement.px_from_floor
        point = body.state[:2] + np.linalg.solve(jacobian, moved_px)
        box = box_within(window.pixels_from_cells(edges.reshape(2, 2)).ravel(), size)
        return Measurement(point, jacobian.T * firmness @ jacobian, box, seen, absent, clear, grounded, snug)

    def _refine_lift(self, body: Body, pose: Pose, lift_m: float, step_s: float) -> None:
        most_m = MAX_LIFT_SHARE * (pose.edges_m[3] - pose.edges_m[1])
        error_m = min(max(lift_m, -most_m), most_m) - self.lift_m(body, pose)
        error_m = min(max(error_m, -0.12), 0.12)
        self._lifts_m[pose] = self._lifts_m.get(pose, 0.0) + error_m * POSE_LIFT_GAIN
        body.lift_m += (error_m - body.lift_m * OWN_LIFT_LEAK) * -math.expm1(-step_s / LIFT_SETTLES_S)


def box_within(edges_px: Floats, size: tuple[int, int]) -> Box:
    """The part of a box, given by its edges, that lies in the picture."""
    left, top, right, bottom = (min(max(edge, 0.0), size[axis % 2]) for axis, edge in enumerate(edges_px.tolist()))
    return left, top, right - left, bottom - top


def _skates_show(window: Window, edges: Floats) -> bool:
    """False where the body ends at something that is not ice: the near pads, or the edge of the picture."""
    left, _, right, bottom = edges.tolist()
    below = window.trust[round(bottom) + 1 : round(bottom) + 3, max(0, round(left) - 1) : round(right) + 2]
    return bool(below.size and below.mean() > 0.88)


def _refine_size(body: Body, measured: Floats, expected: Floats, floor: Floor, step_s: float) -> None:
    """By the box rather than the area, which a white suit halves. Width changes with every stride, and counts less."""
    if body.posture not in (Posture.UPRIGHT, Posture.RACING):
        step_s *= BETWEEN_POSTURES_SHARE
    body.clear_s += step_s
    wider, taller = ((measured[2:] - measured[:2]) / (expected[2:] - expected[:2])).clip(0.7, 1.4).tolist()
    growth = (wider**0.1 * taller**0.9) ** (step_s / min(floor.size_settles_s, body.clear_s + 0.4))
    body.size = min(max(body.size * growth, floor.size_range[0]), floor.size_range[1])


def features(window: Window, figure: Figure, chosen: Image) -> Floats:
    """(n, 5) for the chosen cells of a figure's area: Y, U, V, metres below its centre, and metres from its helmet."""
    rows, columns = np.nonzero(chosen)
    cells_per_m = figure.cells_per_m
    x, y = (figure.centre - figure.corner).tolist()
    helmet_x, helmet_y = (figure.cells_from_pose @ figure.placement.pose.helmet_m).tolist()
    table = np.empty((len(rows), 5), np.float32)
    table[:, :3] = window.picture[figure.area][rows, columns]
    table[:, 3] = (rows - y) / cells_per_m
    table[:, 4] = np.minimum(np.hypot(columns - (x + helmet_x), rows - (y + helmet_y)) / cells_per_m, HELMET_REACH_M)
    return table


def outline(window: Window, figure: Figure, share: Share) -> tuple[Floats, ...]:
    """Polygons in pixels round the cells that a figure owns."""
    mask = cv2.resize(window.body[figure.area] * share.owned, None, fx=2, fy=2) > 0.5
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return tuple(
        window.pixels_from_cells((contour[:, 0] - 0.5) / 2 + figure.corner) for contour in contours if len(contour) > 4
    )
