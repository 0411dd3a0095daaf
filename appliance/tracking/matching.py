"""Fits silhouettes to a window, nearest person first, and gives every cell one owner (Liu 3.2 and 4.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Floats, Image
from appliance.tracking.floor import Placement
from appliance.tracking.poses import CELL_M, CELLS
from appliance.tracking.windows import Window

LIMB_M = 0.3  # how far limbs reach beyond the mean box
STRAY = 0.1  # how likely a body cell is where nobody is
EMPTY_COST = 2.0  # nats, for a cell of a silhouette that shows ice
SOLID = 1.6  # a mean silhouette is faint at the limbs; this much bolder it hides what a real one hides
INDEPENDENT_CELLS = 20.0  # a silhouette's cells err together, and tell about as much as this many would
SWAY_M = 0.14  # how far a body may be from where its path puts it
SEARCH_M = (0.2, 1.8)  # a new body may be going either way
TOUCHING_M = 1.2
BEHIND_PADS = 0.2
LIMB_CLAIM = 0.04
WEAK_VOTE = 0.012  # a cell that nobody claims more strongly belongs to nobody

Area = tuple[slice, slice]


def search_px(placement: Placement, doubt_px2: Floats) -> Floats:
    """How far rightwards and downwards to look for somebody whose predicted place has this covariance."""
    scale = placement.px_per_m
    return np.asarray((2.5 * np.sqrt(doubt_px2.diagonal()) + SWAY_M * scale).clip(*np.multiply(SEARCH_M, scale)))


def extent_px(placement: Placement, margin_px: Floats) -> Floats:
    """Left, top, right and bottom of all that a silhouette can cover when moved by up to the margin."""
    reach_px = margin_px + LIMB_M * placement.px_per_m
    return np.asarray(placement.edges_px() + np.concatenate([-reach_px, reach_px]))


class Figure:
    """One person's silhouette in a window. `area` is the part of the window that it can reach."""

    def __init__(
        self, window: Window, placement: Placement, doubt_px2: Floats, margin_px: Floats, lift_m: float = 0.0
    ) -> None:
        self.placement = placement
        self.centre = window.cells_from_pixels(placement.centre_px)
        self.cells_from_pose = placement.px_from_pose / window.cell_px
        self.cells_per_m = float(self.cells_from_pose[1, 1])
        self.centre[1] -= lift_m * self.cells_per_m
        self.doubt_cells2 = (doubt_px2 + np.eye(2) * (SWAY_M * placement.px_per_m) ** 2) / window.cell_px**2
        left, top, right, bottom = (
            window.cells_from_pixels(extent_px(placement, margin_px).reshape(2, 2)).ravel().tolist()
        )
        rows, columns = window.body.shape
        self.area = (
            slice(max(0, round(top)), min(rows, round(bottom) + 1)),
            slice(max(0, round(left)), min(columns, round(right) + 1)),
        )
        self.corner = np.array([self.area[1].start, self.area[0].start])
        self.cells_per_m2 = float(self.cells_from_pose[0, 0] * self.cells_from_pose[1, 1])
        self.margin = (margin_px / window.cell_px).astype(int)
        self.trust = window.trust[self.area]
        self.likeness: Image | None = None  # over the window: how well each cell's colour suits this person
        self.evidence: Image | None = None  # over the area: nats for each cell that this figure covers
        self.standing = 1.0  # how far others should leave its cells to it
        self.gain = 0.0  # nats per cell that this figure adds to the explanation of the window

    def draw(self, layer: Image, area: Area, drop_m: float = 0.0) -> Image:
        """A layer of a pose, as it lies in an area of the window."""
        (a, b), (c, d) = (self.cells_from_pose * CELL_M).tolist()
        middle = (CELLS - 1) / 2
        x, y = self.centre.tolist()
        y += drop_m * d / CELL_M
        matrix = np.array([[a, b, x - area[1].start - (a + b) * middle], [c, d, y - area[0].start - (c + d) * middle]])
        return cv2.warpAffine(layer, matrix, (area[1].stop - area[1].start, area[0].stop - area[0].start))

    def excuse_legs(self) -> None:
        """Let legs that do not show against the pads cost next to nothing: they are probably behind them."""
        self.trust = self.trust.copy()
        lower = self.trust[max(0, round(self.centre[1]) - self.area[0].start) :]
        lower[lower < 1] *= BEHIND_PADS

    def edges(self) -> Floats:
        """Left, top, right and bottom of the silhouette's mean box, in cells."""
        return np.asarray(
            (self.placement.pose.edges_m.reshape(2, 2) * self.cells_from_pose.diagonal() + self.centre).ravel()
        )

    def near(self, other: "Figure") -> bool:
        """Whether the two bodies may touch."""
        return math.dist(self.centre, other.centre) < TOUCHING_M * self.cells_per_m

    def touches(self, other: "Figure") -> bool:
        """Whether the two areas overlap."""
        return all(a.start < b.stop and b.start < a.stop for a, b in zip(self.area, other.area, strict=True))

    def suits(self, area: Area) -> Image | float:
        """How well the colours in an area suit this person; 1 is no evidence."""
        return 1.0 if self.likeness is None else self.likeness[area]


def fit(window: Window, figure: Figure, others: Sequence[Figure]) -> None:
    """Move a figure to where it best explains the cells that the others, sorted nearest first, leave unexplained."""
    area = figure.area
    across, down = figure.margin.tolist()
    if area[0].stop - area[0].start <= 2 * down or area[1].stop - area[1].start <= 2 * across:
        return
    shape = figure.draw(figure.placement.pose.body, area)
    shape = shape[down : shape.shape[0] - down, across : shape.shape[1] - across]
    if not shape.any():
        return
    figure.evidence = _evidence(window, figure, others)
    scores = cv2.matchTemplate(figure.evidence, shape, cv2.TM_CCORR) / (float(shape.sum()) + 1e-6)
    x, y = np.arange(-across, across + 1), np.arange(-down, down + 1)[:, None]
    (xx, xy), (_, yy) = figure.doubt_cells2.tolist()
    belief = scores * INDEPENDENT_CELLS - (yy * x**2 - 2 * xy * x * y + xx * y**2) / (2 * (xx * yy - xy**2))
    row, column = divmod(int(belief.argmax()), belief.shape[1])
    figure.centre = np.add(
        figure.centre, (_summit(belief[row], column) - across, _summit(belief[:, column], row) - down)
    )
    figure.gain = float(scores[row, column])


def _evidence(window: Window, figure: Figure, others: Sequence[Figure]) -> Image:
    """For each cell of the figure's area, the log of how much better it is explained with the figure on it."""
    area = figure.area
    explained: Image | float = STRAY
    open_share: Image | float = 1.0
    with_figure = None
    for other in others:
        if other is figure or not other.touches(figure):
            continue
        if with_figure is None and other.placement.distance_m > figure.placement.distance_m:
            with_figure = explained + open_share * figure.suits(area)
        cover = np.minimum(other.draw(other.placement.pose.body, area) * SOLID, 1) * open_share
        if other.standing < figure.standing:
            cover *= other.standing
        explained = explained + cover * other.suits(area)
        open_share = open_share - cover
    if with_figure is None:
        with_figure = explained + open_share * figure.suits(area)
    body = window.body[area]
    return np.asarray(body * np.log(with_figure / explained) - (1 - body) * figure.trust * EMPTY_COST, np.float32)


def _summit(values: Floats, index: int) -> float:
    if not 0 < index < len(values) - 1:
        return index
    before, peak, after = values[index - 1 : index + 2].tolist()
    return index + float(after - before) / float(2 * (2 * peak - before - after) + 1e-9)


@dataclass(frozen=True)
class Share:
    """What falls to one figure, over its area."""

    shape: Image  # its silhouette
    open: Image  # how far each cell is free of nearer figures
    alone: Image  # and of all others
    owned: Image  # flags


def share_out(window: Window, figures: Sequence[Figure]) -> tuple[list[Share], Image]:
    """Give each cell at most one owner among figures sorted nearest first. Also flags the cells that have none."""
    owners = np.full(window.body.shape, -1, np.int8)
    strongest = np.full(window.body.shape, WEAK_VOTE, np.float32)
    free = np.ones_like(strongest)
    layers = []
    for index, figure in enumerate(figures):
        area, pose = figure.area, figure.placement.pose
        shape = figure.draw(pose.body, area)
        vote = (shape * free[area] + LIMB_CLAIM * figure.draw(pose.reach, area)) * figure.suits(area)
        owners[area][vote > strongest[area]] = index
        np.maximum(strongest[area], vote, out=strongest[area])
        passes = np.maximum(1 - shape * SOLID, 1e-3)
        layers.append((shape, free[area].copy(), passes))
        free[area] *= passes
    shares = [
        Share(shape, open_share, free[figure.area] / passes, owners[figure.area] == index)
        for index, (figure, (shape, open_share, passes)) in enumerate(zip(figures, layers, strict=True))
    ]
    return shares, owners < 0


def soft_edges(share: Image) -> Floats:
    """Left, top, right and bottom of a soft mask, in cells, to a fraction of a cell."""
    edges = []
    for profile in (share.max(axis=0), share.max(axis=1)):
        before = len(profile) - float(np.maximum.accumulate(profile).sum())
        edges.append((before - 0.5, float(np.maximum.accumulate(profile[::-1]).sum()) - 0.5))
    return np.array(edges).T.ravel()
