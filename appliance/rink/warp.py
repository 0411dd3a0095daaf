"""Resampling between projections, which are computed on a sparse mesh and interpolated in between."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from appliance.arrays import Box, Flags, Floats, Image
from appliance.rink.camera import View
from appliance.rink.sketch import cells_from_pixels

MESH_PX = 48.0  # between nodes; the lens bends a stretch this long by about a tenth of a pixel


def maps(boxes: Sequence[Box], sizes: Sequence[tuple[int, int]], project: Callable[[Floats], Floats]) -> list[Image]:
    """For each box, cut into (width, height) cells: where `project` takes every cell's centre, for `cv2.remap`."""
    if not boxes:
        return []
    meshes, steps = [], []
    for (left, top, box_width, box_height), (width, height) in zip(boxes, sizes, strict=True):
        step = 2 * min(max(int(MESH_PX * width / max(box_width, 1) / 2), 1), 16)
        mesh = np.empty((-(-height // step) + 1, -(-width // step) + 1, 2))
        mesh[..., 0] = left + np.arange(mesh.shape[1]) * (step * box_width / width)
        mesh[..., 1] = top + np.arange(mesh.shape[0])[:, None] * (step * box_height / height)
        meshes.append(mesh)
        steps.append(step)
    nodes = np.ascontiguousarray(project(np.concatenate([mesh.reshape(-1, 2) for mesh in meshes])), dtype=np.float32)
    dense, start = [], 0
    for mesh, step, (width, height) in zip(meshes, steps, sizes, strict=True):
        end, half = start + mesh.size // 2, step // 2
        filled = cv2.resize(nodes[start:end].reshape(mesh.shape), None, fx=step, fy=step)
        dense.append(filled[half : half + height, half : half + width])
        start = end
    return dense


def seen_from(view: View, image: Image, source: View) -> tuple[Image, Image]:
    """An image that spans the `source` view's picture as `view` would show it, and a mask of where it reaches."""
    (cells,) = maps(
        [(0, 0, *view.size)],
        [(image.shape[1], image.shape[0])],
        lambda pixels: cells_from_pixels(source.pixels_from_rays(view.rays_from_pixels(pixels)), source.size, image),
    )
    return sampled(image, cells), reach(image, cells)


def seen_like(model: Image, view: View, grey: Image, source: View) -> tuple[Image, Image]:
    """As `seen_from`, and as bright as `model`, which shows `view`."""
    warped, shown = seen_from(view, grey, source)
    return cv2.convertScaleAbs(warped, alpha=cv2.mean(model, shown)[0] / max(cv2.mean(warped, shown)[0], 1)), shown


def sampled(image: Image, cells: Image) -> Image:
    """The image at (rows, columns, 2) cells. Beyond the image its edge is repeated."""
    return cv2.remap(image, cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def cropped(mask: Flags, picture: tuple[int, int], box: Box, size: tuple[int, int]) -> Flags:
    """A box, in (width, height) cells, of a mask that spans a picture."""
    across, down = mask.shape[1] / picture[0], mask.shape[0] / picture[1]
    step_x, step_y = box[2] / size[0] * across, box[3] / size[1] * down
    mask_from_cell = [[step_x, 0, box[0] * across + (step_x - 1) / 2], [0, step_y, box[1] * down + (step_y - 1) / 2]]
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    cells = cv2.warpAffine(mask.view(np.uint8), np.array(mask_from_cell), size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cells).view(np.bool_)


def reach(image: Image, cells: Image) -> Image:
    """255 where (rows, columns, 2) cells lie inside the image, else 0."""
    return cv2.inRange(cells, np.zeros(2), np.array(image.shape[1::-1]) - 1.0)
