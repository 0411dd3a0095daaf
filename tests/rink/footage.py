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


def miss_m(scene, venue, view, time_s, places_m, moved=lambda pixels: pixels):
    """How far the places are from where the venue puts their true pixels, on average."""
    pixels, _ = scene.camera.view(time_s).project(np.pad(places_m, ((0, 0), (0, 1))))
    pixels = moved(pixels)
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


def reframed(frame, zoom, shift_px):
    """The frame zoomed about its centre and then shifted."""
    planes = []
    for plane in frame.planes:
        size = np.array(plane.shape[::-1])
        offset = (1 - zoom) * (size - 1) / 2 + np.multiply(shift_px, size / frame.size)
        affine = np.column_stack([zoom * np.eye(2), offset])
        planes.append(cv2.warpAffine(plane, affine, plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE))
    return replace(frame, planes=tuple(planes))
