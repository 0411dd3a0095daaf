"""People in the picture: capsules to small painted layers, each with its reflection and shadow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Box, Floats, Image
from appliance.simulator.backdrop import Backdrop, Planes
from appliance.simulator.body import PARTS
from appliance.simulator.camera import View

FINE_PX_PER_M = 70  # bodies are painted at least this finely and then shrunk, so that thin limbs keep their width
COARSE_PX_PER_M = 24  # the same for reflections and shadows, which are blurred anyway
NEAREST_M = 2.0
_MIRRORED = np.flatnonzero(~np.isin(PARTS, ("face", "hand", "blade")))
_SHADOWED = np.flatnonzero(np.isin(PARTS, ("torso", "thigh", "shin")))[[0, 2, 4, 5, 6, 7]]
_PAD_SPREAD_M = np.linspace(-3, 3, 7)
_SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class Optics:
    """How the ice and the camera render a body."""

    gloss: float  # the strength of a reflection at the skates
    fade_m: float  # the height at which it has faded to a third
    smear_m: float  # how blurred reflections and shadows are
    shadow: float
    shadow_slant: tuple[float, float]  # metres along the ice per metre of height
    shutter_s: float
    softness_px: float


@dataclass(frozen=True)
class Layer:
    """Y, U and V premultiplied by the fourth channel, opacity, to lay at an even pixel position."""

    left: int
    top: int
    image: Image

    def within(self, size: tuple[int, int]) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """The part that falls in a picture of this size: as an index into the picture, and into the layer."""
        left, top = max(self.left, 0), max(self.top, 0)
        right = max(min(self.left + self.image.shape[1], size[0]), left)
        bottom = max(min(self.top + self.image.shape[0], size[1]), top)
        own = np.s_[top - self.top : bottom - self.top, left - self.left : right - self.left]
        return np.s_[top:bottom, left:right], own

    def lay_on(self, planes: Planes) -> None:
        """Paint it over 4:2:0 planes in place."""
        (rows, columns), own = self.within((planes[0].shape[1], planes[0].shape[0]))
        full = self.image[own]
        if not full.size:
            return
        luma, _, _, opacity = cv2.split(full)
        _, blue, red, half_opacity = cv2.split(cv2.resize(full, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        half = np.s_[rows.start // 2 : rows.stop // 2, columns.start // 2 : columns.stop // 2]
        clear, half_clear = cv2.bitwise_not(opacity), cv2.bitwise_not(half_opacity)
        for under, paint, through in (
            (planes[0][rows, columns], luma, clear),
            (planes[1][half], blue, half_clear),
            (planes[2][half], red, half_clear),
        ):
            cv2.add(cv2.multiply(under, through, scale=1 / 255), paint, dst=under)


@dataclass(frozen=True)
class Figure:
    """One person in one frame."""

    person: int
    box: Box  # the whole body, hidden parts too
    px_per_m: float
    area_px: float  # of the whole body
    cover: Image  # opacity without any blur, less what the near pads hide; placed like `body`
    body: Layer
    on_ice: Layer


def figures(
    view: View,
    backdrop: Backdrop,
    optics: Optics,
    capsules: Floats,
    outfits: Floats,
    drift_px: Floats,
) -> list[Figure]:
    """Those in the picture, furthest first.

    `capsules` is (people, parts, 7) in the rink frame, `outfits` (people, strokes, 8), and `drift_px` (people, 2)
    how far each moves in the picture while the shutter is open.
    """
    ends_m = capsules[..., :6].reshape(len(capsules), -1, 2, 3)
    shadows_m = ends_m[:, _SHADOWED] * [1, 1, 0] + ends_m[:, _SHADOWED, :, 2:] * [*optics.shadow_slant, 0]
    pixels, depths_m = view.project(np.hstack([ends_m, shadows_m, ends_m[:, _MIRRORED] * [1, 1, -1]]))
    parts = len(PARTS)
    radii_m = np.hstack([capsules[..., 6], capsules[:, _SHADOWED, 6] * 0.7, capsules[:, _MIRRORED, 6]])
    depths_m = np.maximum(depths_m.mean(axis=2), NEAREST_M)
    radii_px = radii_m * view.focal_px / depths_m
    extents = np.dstack([pixels.min(axis=2) - radii_px[..., None], pixels.max(axis=2) + radii_px[..., None]])
    everything, bounds = _bounds(extents), _bounds(extents[:, :parts])
    shown = ((everything[:, :2] < view.size) & (everything[:, 2:] > 0)).all(axis=1) & (depths_m.min(axis=1) > NEAREST_M)
    order = [person for person in np.argsort(-depths_m[:, :parts].mean(axis=1)).tolist() if shown[person]]
    px_per_m = view.focal_px / depths_m[:, :1]
    ice_blur_px = optics.smear_m * px_per_m * (1, 2) + abs(drift_px) * (0.5, 0)
    strokes = _body_strokes(pixels[:, :parts], radii_px[:, :parts], depths_m[:, :parts], outfits)
    ice_ends = pixels[:, parts:].reshape(len(pixels), -1, 4)
    ice_strokes = np.dstack([ice_ends, radii_px[:, parts:], _ice_paint(optics, ends_m, outfits)])
    sharp_layers = _paint(order, strokes, bounds, abs(drift_px) / 2 + 3, FINE_PX_PER_M / px_per_m)
    ice_layers = _paint(order, ice_strokes, _bounds(extents[:, parts:]), ice_blur_px + 2, COARSE_PX_PER_M / px_per_m)
    pads_px = view.project(backdrop.near_pads_m(ends_m[..., :2].mean(axis=(1, 2)), _PAD_SPREAD_M))[0]
    behind_pads = pads_px[..., 1].min(axis=1) < everything[:, 3] + ice_blur_px[:, 1]
    result = []
    for person, sharp, ice in zip(order, sharp_layers, ice_layers, strict=True):
        area_px = cv2.sumElems(sharp.image)[3] / 255
        body, on_ice = _smeared(sharp, drift_px[person], optics.softness_px), _diffused(ice, ice_blur_px[person])
        if behind_pads[person]:
            _hide_below((sharp, body, on_ice), pads_px[person])
        left, top, right, bottom = bounds[person].tolist()
        box = (left, top, right - left, bottom - top)
        result.append(Figure(person, box, px_per_m.item(person), area_px, sharp.image[..., 3], body, on_ice))
    return result


def owners(drawn: Sequence[Figure], size: tuple[int, int]) -> Image:
    """Whose body each pixel shows, as the person's number plus one; 0 for nobody."""
    owner = np.zeros(size[::-1], np.uint8)
    for figure in drawn:
        there, own = figure.body.within(size)
        owner[there][figure.cover[own] > 127] = figure.person + 1
    return owner


def _body_strokes(pixels: Floats, radii_px: Floats, depths_m: Floats, outfits: Floats) -> Floats:
    """(people, strokes, 9) in painting order: both ends, radius, Y, U, V and opacity."""
    people, part = np.arange(len(outfits))[:, None], outfits[..., 0].astype(int)
    start, end, radius = pixels[people, part, 0], pixels[people, part, 1], radii_px[people, part][..., None]
    lift = outfits[..., 4:5] * radius * [0, -1]
    ends = [start + (end - start) * outfits[..., share, None] + lift for share in (1, 2)]
    strokes = np.dstack([*ends, radius * outfits[..., 3:4], outfits[..., 5:], np.full(part.shape, 255)])
    return np.asarray(strokes[people, np.argsort(-depths_m[people, part], axis=1, kind="stable")])


def _ice_paint(optics: Optics, ends_m: Floats, outfits: Floats) -> Floats:
    """(people, strokes, 4) premultiplied paint for the shadow and then the reflection."""
    opacity = optics.gloss * np.exp(-ends_m[:, _MIRRORED, :, 2:].mean(axis=2) / optics.fade_m)
    mirrored = np.dstack([outfits[:, _MIRRORED, 5:], np.full(opacity.shape, 255)]) * opacity
    shadow = np.full((len(outfits), len(_SHADOWED), 4), np.array([16, 128, 128, 255]) * optics.shadow)
    return np.hstack([shadow, mirrored])


def _bounds(extents: Floats) -> Floats:
    """(people, 4) left, top, right and bottom, from the same for each of their capsules."""
    return np.hstack([extents[..., :2].min(axis=1), extents[..., 2:].max(axis=1)])


def _paint(people: list[int], strokes: Floats, bounds: Floats, margin_px: Floats, fineness: Floats) -> Iterator[Layer]:
    """A layer of round-ended strokes for each of these people, painted at least `fineness` times finer than it."""
    corners = 2 * ((bounds[:, :2] - margin_px) // 2).astype(int)
    sizes = 2 * ((bounds[:, 2:] + margin_px - corners) // 2 + 1).astype(int)
    fine = fineness.astype(int) + 1
    ends = ((strokes[..., :4] - np.tile(corners, 2)[:, None]) * fine[..., None] - 0.5) * (1 << _SUBPIXEL_BITS)
    widths = np.maximum(2 * (strokes[..., 4] * fine).astype(int), 1)  # OpenCV paints an even width one pixel wider
    lines = np.dstack([ends, widths, strokes[..., 5:]]).round().astype(int)
    for person in people:
        (left, top), (width, height), times = corners[person].tolist(), sizes[person].tolist(), fine.item(person)
        canvas = np.zeros((height * times, width * times, 4), np.uint8)
        for x0, y0, x1, y1, thickness, *paint in lines[person].tolist():
            cv2.line(canvas, (x0, y0), (x1, y1), paint, thickness, cv2.LINE_8, _SUBPIXEL_BITS)
        yield Layer(left, top, cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA))


def _smeared(layer: Layer, drift_px: Floats, softness_px: float) -> Layer:
    image = layer.image
    reach_x, reach_y = (round(abs(length) / 2) for length in drift_px.tolist())
    if reach_x or reach_y:
        kernel = np.zeros((2 * reach_y + 1, 2 * reach_x + 1), np.float32)
        cv2.line(kernel, (0, 0), (2 * reach_x, 2 * reach_y), (1,))
        image = cv2.filter2D(image, -1, (kernel if drift_px[0] * drift_px[1] > 0 else kernel[::-1]) / kernel.sum())
    return Layer(layer.left, layer.top, cv2.GaussianBlur(image, (3, 3), softness_px))


def _diffused(layer: Layer, reach_px: Floats) -> Layer:
    return Layer(layer.left, layer.top, cv2.blur(layer.image, [2 * round(reach) + 1 for reach in reach_px.tolist()]))


def _hide_below(layers: Sequence[Layer], edge_px: Floats) -> None:
    """Clear what lies below a line of (k, 2) pixels."""
    polygon = np.vstack([edge_px, edge_px[[-1, 0]] + (0, 4000)]).astype(np.int32)
    for layer in layers:
        cv2.fillPoly(layer.image, [polygon], (0, 0, 0, 0), offset=(-layer.left, -layer.top))
