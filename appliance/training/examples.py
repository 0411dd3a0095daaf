"""Labelled windows for the body forest, cut from simulated footage with the faults of real cameras and panoramas."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace

import av
import cv2
import numpy as np

from appliance.arrays import Box, Flags, Floats, Image
from appliance.simulator import colours, footage, outfits, scenarios
from appliance.simulator.backdrop import Planes
from appliance.simulator.camera import Mount
from appliance.simulator.figures import Figure
from appliance.simulator.scene import Options, Scene
from appliance.video.frame import Frame

MOUNTS: tuple[Mount, ...] = ("corner", "side", "pan", "corner", "handheld")
MOMENTS, BURST = 7, 2  # each moment is the last frame of a short burst, so that it is compressed as video is
PEOPLE_PER_MOMENT = 7
CAMOUFLAGED_SHARE = 0.25  # clubs buy their suits and their pads in the same colour
BUMPED_SHARE = 0.1  # a sharp, clean background can be out of place too: tripods are knocked and pads are moved
CELL_M = (0.035, 0.09)
FAULT_CELLS, FAULT_SHARES = (0.3, 1, 2, 5), (0.45, 0.3, 0.17, 0.08)  # how far off a moving camera's background is
GHOST_SHARE, UNKNOWN_SHARE, STRAY_BLOCK_SHARE = 0.15, 0.35, 0.2


@dataclass(frozen=True)
class Example:
    """The arguments of `BodyForest.probabilities` for one window, and the right answer."""

    picture: Image
    background: Image
    known: Flags
    body: Flags


def examples(seed: int) -> Iterator[Example]:
    """Windows round people, ghosts and nobody, from one venue."""
    rng = np.random.default_rng(seed)
    width = int(rng.choice([640, 960, 1280], p=[0.2, 0.4, 0.4]))
    options = Options("practice", MOUNTS[seed % len(MOUNTS)], 15, 12, (width, width * 9 // 16), children=seed % 11 == 0)
    scene = Scene(seed, replace(options, clockwise=seed % 7 == 0))
    moments = [_Moment(rng, scene, time_s) for time_s in np.sort(rng.uniform(1, 11, MOMENTS))]
    filmed = _filmed(rng, [frame for moment in moments for frame in moment.burst])
    for moment, frame in zip(moments, filmed[BURST - 1 :: BURST], strict=True):
        yield from moment.examples(frame)


class _Moment:
    """One frame's truth, and its background with and without people who have since left."""

    def __init__(self, rng: np.random.Generator, scene: Scene, time_s: float) -> None:
        self.rng, self.moving, size = rng, scene.camera.moving, scene.options.size
        skaters = scene.options.skaters
        scene.outfits = np.array(scenarios.cast(rng, skaters, len(scene.builds) - skaters, children=False)[1])
        for person in np.flatnonzero(rng.random(skaters) < CAMOUFLAGED_SHARE):
            scene.outfits[person] = outfits.suit(rng, top=scene.pad_colour + rng.normal(0, (12, 6, 6)))
        self.burst = [scene.frame(time_s - before / scene.options.fps) for before in range(BURST - 1, 0, -1)]
        frame, self.people = scene.shot(time_s)
        self.burst.append(frame)
        cover = np.zeros(size[::-1], np.uint8)
        for figure in self.people:
            there, own = figure.body.within(size)
            cover[there] = np.maximum(cover[there], figure.cover[own])
        self.cover = Frame(time_s, size, (cover, cover, cover))
        view = scene.camera.view(time_s)
        empty = scene.empty(view, scene.optics.shutter_s * rng.uniform(0, 2))
        haunted: Planes = empty[0].copy(), empty[1].copy(), empty[2].copy()
        self.ghosts = scene.figures(view, time_s + rng.uniform(0.3, 1) * rng.choice([-1, 1]))
        for layer in [ghost.on_ice for ghost in self.ghosts] + [ghost.body for ghost in self.ghosts]:
            layer.lay_on(haunted)
        for planes in (empty, haunted):
            scene.sensor.expose(planes, time_s + 0.002)
        self.empty, self.haunted = Frame(time_s, size, empty), Frame(time_s, size, haunted)

    def examples(self, frame: Frame) -> Iterator[Example]:
        rng = self.rng
        for index in rng.permutation(len(self.people))[:PEOPLE_PER_MOMENT]:
            yield self._cut(frame, self.people[index], haunted=rng.random() < GHOST_SHARE)
        for index in rng.permutation(len(self.ghosts))[:2]:
            yield self._cut(frame, self.ghosts[index], haunted=rng.random() < 0.5)

    def _cut(self, frame: Frame, figure: Figure, haunted: bool) -> Example:
        rng = self.rng
        cell_px = figure.px_per_m * float(np.clip(rng.normal(0.06, 0.013), *CELL_M))
        left, top, width, height = figure.box
        size = int(width / cell_px + rng.uniform(16, 40)), int(height / cell_px + rng.uniform(14, 30))
        corner = np.array([left + width / 2, top + height / 2]) + (rng.normal(0, 2.5, 2) - np.array(size) / 2) * cell_px
        box = (corner[0], corner[1], size[0] * cell_px, size[1] * cell_px)
        picture, body = frame.crop(box, size), self.cover.crop(box, size)[..., 0] > 127
        background, known = self._background(box, size, haunted)
        if rng.random() < STRAY_BLOCK_SHARE:
            _add_block(rng, picture, body)
        grade = _grade(rng)
        return Example(cv2.transform(picture, grade), cv2.transform(background, grade), known, body)

    def _background(self, box: Box, size: tuple[int, int], haunted: bool) -> tuple[Image, Flags]:
        rng = self.rng
        fault = rng.choice(FAULT_CELLS, p=FAULT_SHARES) if self.moving else 0.05
        off_cells = 2 if rng.random() < BUMPED_SHARE else fault
        shift_x, shift_y = rng.normal(0, off_cells * box[2] / size[0], 2) * (1, 0.7)
        box = (box[0] + shift_x, box[1] + shift_y, box[2], box[3])
        background = self.empty.crop(box, size)
        if haunted:
            strength = min(rng.uniform(0.3, 2), 1)
            background = cv2.addWeighted(self.haunted.crop(box, size), strength, background, 1 - strength, 0)
        blur_x, blur_y = 0.1 + rng.uniform(0, (1.5 * fault + 0.4, 0.5 * fault + 0.4))
        background = cv2.GaussianBlur(background, (0, 0), blur_x, sigmaY=blur_y)
        gain, tint = rng.normal(1, 0.015 + 0.02 * fault), rng.normal(0, 0.5 + 0.6 * fault, 3)
        background = np.clip(background * [gain, 1, 1] + tint + 0.5, 0, 255).astype(np.uint8)
        known = np.ones(size[::-1], bool)
        if self.moving and rng.random() < UNKNOWN_SHARE:
            rows, columns = np.indices(known.shape)
            angle = rng.uniform(0, 2 * np.pi)
            beyond = (columns - size[0] / 2) * np.cos(angle) + (rows - size[1] / 2) * np.sin(angle)
            known = (beyond > rng.normal(0, 8)) & (rng.random() < 0.4)
            background[~known] = 0
        return background, known


def _grade(rng: np.random.Generator) -> Floats:
    """Another camera's exposure, saturation, hue and white balance, as a (3, 4) matrix on YUV."""
    gain = rng.triangular(0.6, 1, 1.2)
    colour = gain * rng.uniform(0.65, 1.15) * np.exp(1j * rng.normal(0, 0.4))
    matrix = np.array([[gain, 0, 0], [0, colour.real, -colour.imag], [0, colour.imag, colour.real]])
    return np.column_stack([matrix, colours.BLACK - matrix @ colours.BLACK + rng.normal(0, 3, 3)])


def _add_block(rng: np.random.Generator, picture: Image, body: Flags) -> None:
    """A block that has been moved since the background was learned."""
    block = np.zeros(body.shape, np.float32)
    x, y = rng.integers(body.shape[1]), rng.integers(len(body) // 2, len(body))
    block[y : y + rng.integers(1, 3), x : x + rng.integers(2, 5)] = 1
    share = (cv2.GaussianBlur(block, (0, 0), rng.uniform(0.3, 0.9)) * ~body)[..., None]
    picture[:] = picture * (1 - share) + share * [rng.uniform(25, 90), 128, 128]


def _filmed(rng: np.random.Generator, frames: list[Frame]) -> list[Frame]:
    """The frames after a camcorder's sharpening and H.264."""
    size, sharpening, radius_px = frames[0].size, max(rng.uniform(-0.5, 1), 0), rng.uniform(0.8, 1.6)
    for luma, _, _ in (frame.planes for frame in frames):
        cv2.addWeighted(luma, 1 + sharpening, cv2.GaussianBlur(luma, (0, 0), radius_px), -sharpening, 0, dst=luma)
    file = io.BytesIO()
    footage.encode(frames, file, size, 25, crf=int(rng.integers(17, 29)))
    file.seek(0)
    with av.open(file, "r") as container:
        packed = [picture.to_ndarray() for picture in container.decode(video=0)]
    chroma = np.array(packed)[:, size[1] :].reshape(len(packed), 2, size[1] // 2, size[0] // 2)
    return [Frame(0, size, (rows[: size[1]], blue, red)) for rows, (blue, red) in zip(packed, chroma, strict=True)]
