"""From a fitted silhouette and the cells it owns to a box, a point on the floor, a size and a posture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Box, Floats, Image
from appliance.tracking.bodies import Body
from appliance.tracking.floor import Floor
from appliance.tracking.matching import Figure, Share, soft_edges
from appliance.tracking.windows import Window

WHOLE = 0.7  # a body in full view covers about this share of a mean silhouette
FIT_ERROR_M = 0.06  # of a silhouette in full view, across the line of sight
PIXEL_ERROR = 0.4
CLEAR_OPEN = 0.93  # a body is clear when others overlap less than the rest of it
LIFT_SETTLES_S = 0.4
MAX_LIFT_M = 0.3
LIFT_FADES_S = 1.5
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
    in_picture: float
    clear: bool


def measure(body: Body, figure: Figure, share: Share, window: Window, floor: Floor, step_s: float) -> Measurement:
    """Read the body's place from its figure, and let a clear view refine its size, posture and lift."""
    placement, shape = figure.placement, share.shape
    found, trust = window.body[figure.area], window.trust[figure.area]
    total = placement.pose.area_m2 * figure.cells_per_m2
    in_picture = float(np.vdot(shape, trust > 0)) / total
    seen = float(np.vdot(shape * share.open, found)) / total
    absent = float(np.vdot(shape * trust, 1 - found)) / total
    alone = float(np.vdot(shape, share.alone)) / total
    clear = alone > CLEAR_OPEN and in_picture > CLEAR_OPEN and seen > WHOLE * 0.6
    edges = figure.edges()
    knees = max(0, round(edges[3] - figure.corner[1] - LEGS_M * figure.cells_from_pose[1, 1]))
    legs = shape[knees:]
    if seen > WHOLE * 0.5 and np.vdot(legs, share.alone[knees:] * (trust[knees:] > 0)) > CLEAR_OPEN * legs.sum():
        measured = soft_edges(np.minimum(np.maximum(2.5 * found - 0.75, 0), share.owned)) + np.tile(figure.corner, 2)
        if _skates_show(window, measured):
            _refine_lift(body, (measured[3] - edges[3]) / figure.cells_from_pose[1, 1], step_s)
            if clear:
                _refine_size(body, measured, edges, floor, step_s)
                edges = 0.7 * measured + 0.3 * edges
    else:
        body.lift_m *= math.exp(-step_s / LIFT_FADES_S)
    left, top, right, bottom = window.pixels_from_cells(edges.reshape(2, 2)).ravel().tolist()
    moved_px = (
        window.pixels_from_cells(figure.centre) - placement.centre_px + placement.px_from_pose[:, 1] * body.lift_m
    )
    error_px = math.hypot(FIT_ERROR_M * placement.px_per_m, PIXEL_ERROR)
    firmness = min(1.0, seen / WHOLE) ** 3 * (0.3 + 0.7 * alone) / error_px**2
    jacobian = placement.px_from_floor
    point = body.state[:2] + np.linalg.solve(jacobian, moved_px)
    return Measurement(
        point,
        jacobian.T @ jacobian * firmness,
        (left, top, right - left, bottom - top),
        seen,
        absent,
        in_picture,
        clear,
    )


def _skates_show(window: Window, edges: Floats) -> bool:
    """False where the body ends at something that is not ice: the near pads, or the edge of the picture."""
    left, _, right, bottom = edges.tolist()
    below = window.trust[round(bottom) + 1 : round(bottom) + 3, max(0, round(left)) : round(right) + 1]
    return bool(below.size and below.mean() > 0.65)


def _refine_lift(body: Body, lift_m: float, step_s: float) -> None:
    """The skates are on the ice whatever a person's build, so the lower edge tells how far off the silhouette is."""
    lift_m = min(max(lift_m, body.lift_m - 0.15, -MAX_LIFT_M), body.lift_m + 0.15, MAX_LIFT_M)
    body.lift_m += (lift_m - body.lift_m) * -math.expm1(-step_s / LIFT_SETTLES_S)


def _refine_size(body: Body, measured: Floats, expected: Floats, floor: Floor, step_s: float) -> None:
    """By the box rather than the area, which a white suit halves. Width changes with every stride, and counts less."""
    body.clear_s += step_s
    wider, taller = ((measured[2:] - measured[:2]) / (expected[2:] - expected[:2])).clip(0.7, 1.4).tolist()
    growth = (wider**0.25 * taller**0.75) ** (step_s / min(floor.size_settles_s, body.clear_s + 0.4))
    body.size = min(max(body.size * growth, floor.size_range[0]), floor.size_range[1])


def features(window: Window, figure: Figure, chosen: Image) -> Floats:
    """(n, 5) for the chosen cells of a figure's area: Y, U, V, metres below its centre, and metres from its helmet."""
    rows, columns = np.nonzero(chosen)
    cells_per_m = figure.cells_from_pose[1, 1]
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
