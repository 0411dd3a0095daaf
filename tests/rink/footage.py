"""Simulated footage for the rink's tests, and ways to damage it."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from appliance.rink.calibration import parse_calibration
from appliance.rink.camera import Camera
from appliance.rink.survey import Survey
from appliance.simulator.scene import Options, Scene


@cache
def filmed(seed, camera, seconds, size):
    """A scene and all its frames."""
    scene = Scene(seed, Options(camera=camera, seconds=seconds, size=size))
    return scene, [scene.frame(time_s) for time_s in scene.times_s.tolist()]


def surveyed(frames, text=None):
    survey = Survey(parse_calibration(text) if text else None)
    for frame in frames:
        if survey.add(frame):
            break
    return survey.finish()


def miss_m(truth, venue, view, places_m):
    """How far the places are from where the venue puts their true pixels, on average."""
    pixels, _ = truth.project(np.pad(places_m, ((0, 0), (0, 1))))
    shown = np.all((pixels > 0) & (pixels < view.size), axis=1)
    return np.linalg.norm(Camera(venue.mount, view).ice_from_image(pixels[shown]) - places_m[shown], axis=1).mean()


def difference(venue, frame, view, box=None):
    """Per pixel, how far the frame's luma is from the background's, and where the background is known."""
    box = box or (0, 0, *frame.size)
    (background,), (known,) = venue.background(view, [box], [box[2:]])
    return cv2.absdiff(background, frame.crop(box, box[2:]))[..., 0], known


def dimmed(frame, gain):
    planes = zip(frame.planes, (16, 128, 128), strict=True)
    return replace(frame, planes=tuple(cv2.addWeighted(p, gain, p, 0, (1 - gain) * black) for p, black in planes))


def painted(frame, box, level):
    left, top, width, height = box
    luma = frame.planes[0].copy()
    luma[top : top + height, left : left + width] = level
    return replace(frame, planes=(luma, *frame.planes[1:]))


def bumped(truth, turn_rad, zoom):
    """The simulator's view after a turn about its own axes and a zoom."""
    turned = cv2.Rodrigues(np.array(turn_rad, float))[0] @ truth.camera_from_rink
    return replace(truth, camera_from_rink=turned, focal_px=truth.focal_px * zoom)


def refilmed(frames, truth, other):
    """Frames of the simulator's view `truth` as the `other` view would show them; beyond their edge it is dark."""
    maps = []
    for plane in frames[0].planes:
        scale = np.divide(plane.shape[::-1], truth.size)
        pixels = (np.dstack(np.meshgrid(*map(np.arange, plane.shape[::-1]))) + 0.5) / scale
        maps.append((truth.project(truth.eye_m + 10 * other.rays(pixels))[0] * scale - 0.5).astype(np.float32))

    def planes(frame):
        each = zip(frame.planes, maps, (40, 128, 128), strict=True)
        return tuple(cv2.remap(plane, cells, None, cv2.INTER_LINEAR, borderValue=dark) for plane, cells, dark in each)

    return [replace(frame, planes=planes(frame)) for frame in frames]


def exact_toml(scene):
    """A fixed camera's calibration with no error in the taps."""
    places_m = scene.track.blocks_m()[[0, 3, 6, 7, 10, 13]]
    pixels, _ = scene.camera.view(0).project(np.pad(places_m, ((0, 0), (0, 1))))
    points = zip(pixels.tolist(), places_m.tolist(), strict=True)
    return "".join(f"[[point]]\npixel = {pixel}\nrink = {place_m}\n" for pixel, place_m in points)
