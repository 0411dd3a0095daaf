"""What the body forest is told about each cell that might be a person.

All windows are packed side by side into one sheet, so that each filter runs once per frame. A cell is about 0.06 m at
the skater, and all reaches below are in cells.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Flags, Floats, Image, Ints

MARGIN = 4  # round each window; no filter reaches further, so windows cannot affect each other
# The forest is asked about a cell if it, or the rim of a hole that it lies in, differs from the background by this
# many grey levels plus a share of its neighbours' difference. That spares it most noise and the halo round a body.
MIN_CHANGE, MIN_SHARE_OF_PEAK = 13, 0.15
ROW_QUANTILE = 0.7  # by brightness: what is behind the people in a row of cells, if they fill less than this of it
CHROMA_WEIGHT = 1.5  # colour differences count for more than brightness, which shadows change too
MAX_GAIN = 1.25  # a window may be this much brighter or darker than its background through light alone
PROBES = 7  # a window's light is judged from this many cells each way
BLACK = 16

_SQUARES = {side: np.ones((side, side), np.uint8) for side in (3, 5, 7)}
_PROBE_AT = (np.arange(PROBES) + 0.5) / PROBES


@dataclass(frozen=True)
class Candidates:
    """The cells worth asking about."""

    features: Floats  # (n, k) float32
    cells: Ints  # (n,) flat indices into the sheet
    shape: tuple[int, int]  # of the sheet
    windows: list[tuple[slice, slice]]  # where each window lies in the sheet


def candidates(pictures: list[Image], backgrounds: list[Image], known: list[Flags]) -> Candidates:
    """Features for one or more (h, w, 3) YUV windows, their backgrounds, and (h, w) flags for where those are known."""
    heights, widths = np.array([picture.shape[:2] for picture in pictures]).T
    spans = widths + 2 * MARGIN
    lefts, rows = np.cumsum(spans) - spans + MARGIN, int(heights.max()) + 2 * MARGIN
    windows = [np.s_[MARGIN : MARGIN + h, x : x + w] for x, h, w in zip(lefts, heights, widths, strict=True)]
    backgrounds = [_completed(*window) for window in zip(pictures, backgrounds, known, strict=True)]
    picture, background = _packed(pictures, rows), _packed(backgrounds, rows)
    unknown = cv2.compare(_packed([flags.view(np.uint8) for flags in known], rows), np.zeros(1), cv2.CMP_EQ)
    outside = np.full_like(unknown, 255)
    for window in windows:
        outside[window] = 0
    down = MARGIN + (heights[:, None] * _PROBE_AT).astype(int)
    across = lefts[:, None] + (widths[:, None] * _PROBE_AT).astype(int)
    probes = (down[:, :, None] * unknown.shape[1] + across[:, None]).reshape(len(pictures), -1)
    light = np.repeat(_light(picture, background, unknown, probes), spans, axis=1)
    maps = _maps(picture, background, unknown, light)
    least = cv2.convertScaleAbs(maps["change_peak"], alpha=MIN_SHARE_OF_PEAK, beta=MIN_CHANGE)
    cells = np.flatnonzero(cv2.subtract(maps["change_filled"], outside) >= least)
    return Candidates(_features(maps, light, cells), cells, (rows, unknown.shape[1]), windows)


def _completed(picture: Image, background: Image, known: Flags) -> Image:
    """Where the background is unknown, each row's usual colour stands in: ice, or pads, which run along the rows."""
    if known.all():
        return background
    rank = int(ROW_QUANTILE * picture.shape[1])
    usual = picture[np.arange(len(picture)), np.argsort(picture[..., 0], axis=1, kind="stable")[:, rank]]
    completed = cv2.resize(cv2.medianBlur(usual[:, None], 3), known.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.copyTo(background, known.view(np.uint8), completed)


def _packed(images: list[Image], rows: int) -> Image:
    return cv2.hconcat(
        [
            cv2.copyMakeBorder(image, MARGIN, rows - MARGIN - len(image), MARGIN, MARGIN, cv2.BORDER_REPLICATE)
            for image in images
        ]
    )


def _light(picture: Image, background: Image, unknown: Image, probes: Ints) -> Floats:
    """(5, windows): the ice's Y, U and V, the gain from background to picture, and how badly those two agree."""
    now, before = (image.reshape(-1, 3).take(probes, axis=0).astype(np.float32) for image in (picture, background))
    count = probes.shape[1]
    brightest = np.argsort(now[..., 0], axis=1)[:, count * 6 // 10 :]
    ice = np.sort(now[np.arange(len(now))[:, None], brightest], axis=1)[:, brightest.shape[1] // 2]
    ratios = np.where(unknown.take(probes), 1, (now[..., 0] + 1) / (before[..., 0] + 1))
    gain = np.sort(ratios, axis=1)[:, count // 2].clip(1 / MAX_GAIN, MAX_GAIN)
    misfits = np.where(unknown.take(probes), 255, abs(now[..., 0] - gain[:, None] * before[..., 0]))
    return np.vstack([ice.T, gain, np.sort(misfits, axis=1)[:, count * 6 // 10]], dtype=np.float32)


def _maps(picture: Image, background: Image, unknown: Image, light: Floats) -> dict[str, Image]:
    """8-bit sheets to read features from."""
    now, before = list(cv2.split(picture)), list(cv2.split(background))
    before[0] = cv2.convertScaleAbs(before[0] * light[3])
    change = _distance(now, before)
    darkest, brightest = cv2.erode(before[0], _SQUARES[5]), cv2.dilate(before[0], _SQUARES[5])
    unexplained = cv2.add(cv2.subtract(darkest, now[0]), cv2.subtract(now[0], brightest))
    edges, edges_before = (cv2.morphologyEx(planes[0], cv2.MORPH_GRADIENT, _SQUARES[3]) for planes in (now, before))
    row = cv2.absdiff(now[0], cv2.blur(now[0], (5, 1)))
    ice = [np.repeat(level[None], len(unknown), axis=0) for level in light[:3].astype(np.uint8)]
    wide_peak = cv2.dilate(change, _SQUARES[5])
    return {
        "luma": now[0],
        "luma_before": before[0],
        "unknown": unknown,
        "change": change,
        "change_peak": cv2.dilate(change, _SQUARES[3]),
        "change_wide_peak": cv2.dilate(wide_peak, _SQUARES[3]),
        "change_filled": cv2.erode(wide_peak, _SQUARES[5]),
        "change_near": cv2.blur(change, (3, 3)),
        "off_ice": _distance(now, ice),
        "off_ice_before": _distance(before, ice),
        "unexplained": unexplained,  # by any shift of the background of up to two cells
        "unexplained_around": cv2.blur(unexplained, (5, 5)),
        "range_before": cv2.subtract(brightest, darkest),
        "upright_edges": cv2.blur(row, (5, 5)),
        "edges": cv2.blur(edges, (7, 7)),
        "edges_before": cv2.blur(edges_before, (7, 7)),
        "darkest": cv2.erode(now[0], _SQUARES[7]),
    }


def _distance(planes: list[Image], others: list[Image]) -> Image:
    luma, blue, red = (cv2.absdiff(plane, other) for plane, other in zip(planes, others, strict=True))
    return cv2.add(luma, cv2.addWeighted(blue, CHROMA_WEIGHT, red, CHROMA_WEIGHT, 0))


def _features(maps: dict[str, Image], light: Floats, cells: Ints) -> Floats:
    """Trees cannot divide or subtract, so the comparisons that matter are made here."""
    width = maps["luma"].shape[1]
    at = dict(zip(maps, np.array([sheet.take(cells) for sheet in maps.values()], np.float32), strict=True))
    steps = np.array([[-3 * width], [3 * width], [-3], [3]])
    above, below, left, right = maps["change_near"].take(cells + steps).astype(np.float32)
    ice, misfit = light[[0, 4]].take(cells % width, axis=1)
    luma, change, luma_before = at["luma"], at["change"], at.pop("luma_before")
    peak, wide_peak, edges_before = at.pop("change_peak"), at.pop("change_wide_peak"), at.pop("edges_before")
    columns = [
        *at.values(),
        misfit,
        (luma - BLACK) / np.maximum(luma_before - BLACK, 1),
        luma / (ice + 1),
        change - abs(luma - luma_before),
        change / (peak + 1),  # an outline runs where a change has reached half its height
        change / (wide_peak + 1),  # a reflection is fainter than the body next to it
        at["change_filled"] / (wide_peak + 1),
        change / (at["range_before"] + 3 * misfit + 4),  # a misplaced background differs only where it has detail
        at["edges"] - edges_before,  # a ghost has its outline in the background
        at["upright_edges"] / (at["edges"] + 4),  # pads and painted lines have mostly level edges
        at["off_ice"] - at["off_ice_before"],
        below,
        above - below,
        np.minimum(left, right),
    ]
    return np.stack(columns, axis=1)
