"""What happens to the light after the lens: exposure, flicker, noise, and a caption burned in."""

import cv2
import numpy as np

from appliance.simulator.backdrop import Planes
from appliance.simulator.venue import lettering

NOISE_MARGIN_PX = 64  # each frame's noise is cut from one larger sheet, at a place of its own
NOISE_SCALE = 16  # the sheet's steps per grey level


class Sensor:
    """One camera's faults."""

    def __init__(self, rng: np.random.Generator, size: tuple[int, int], moving: bool) -> None:
        sheet = rng.standard_normal((size[1] + NOISE_MARGIN_PX, size[0] + NOISE_MARGIN_PX), np.float32)
        self._noise = np.clip(128.5 + NOISE_SCALE * sheet, 0, 255).astype(np.uint8)
        self._noise_level = rng.uniform(0.6, 3.0)
        flicker = rng.uniform(0.005, 0.025) * (rng.random() < 0.3)
        self._swings = np.array([*rng.uniform(0, 0.05 if moving else 0.025, 2), flicker])
        self._rates_hz = rng.uniform((0.02, 0.08, 3), (0.06, 0.2, 11))
        self._phases_rad = rng.uniform(0, 2 * np.pi, 3)
        width, height = size[0] // 12 * 2, size[1] // 40 * 2
        self._caption = 30 + lettering(rng, width, height) // 4 * 3 if rng.random() < 0.3 else None
        self._caption_at = (size[0] // 32 * 2, int(rng.choice([1, 17])) * (size[1] // 40 * 2))

    def gain(self, time_s: float) -> float:
        """The picture's brightness, as auto-exposure hunts and the lamps beat against the frame rate."""
        return float(1 + self._swings @ np.sin(2 * np.pi * self._rates_hz * time_s + self._phases_rad))

    def expose(self, planes: Planes, time_s: float) -> None:
        """Change the planes in place. The same time always gives the same picture."""
        gain = self.gain(time_s)
        offsets = np.random.default_rng(round(time_s * 1000)).integers(NOISE_MARGIN_PX, size=(3, 2))
        for plane, black, share, (top, left) in zip(planes, (16, 128, 128), (1, 0.5, 0.5), offsets, strict=True):
            noise = self._noise[top : top + plane.shape[0], left : left + plane.shape[1]]
            weight = share * self._noise_level / NOISE_SCALE
            cv2.addWeighted(plane, gain, noise, weight, black * (1 - gain) - 128 * weight, dst=plane)
        if self._caption is not None:
            (left, top), (height, width) = self._caption_at, self._caption.shape
            planes[0][top : top + height, left : left + width] = self._caption
            for plane in planes[1:]:
                plane[top // 2 : (top + height) // 2, left // 2 : (left + width) // 2] = 128
            clock_at = (left + width + height // 2, top + height * 4 // 5)
            cv2.putText(planes[0], f"{time_s:.1f}", clock_at, cv2.FONT_HERSHEY_SIMPLEX, height / 36, (235,), 2)
