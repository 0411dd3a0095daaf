"""Colours, as video-range BT.709 YUV: the whole simulator paints in the space that a frame is kept in."""

import colorsys

import numpy as np

from appliance.arrays import Floats

_YUV_FROM_RGB = np.array([[46.56, 156.63, 15.81], [-25.66, -86.34, 112.0], [112.0, -101.73, -10.27]])
BLACK = np.array([16.0, 128.0, 128.0])


def from_hsv(hue: float, saturation: float, value: float) -> Floats:
    """All three run from 0 to 1."""
    colour: Floats = BLACK + _YUV_FROM_RGB @ colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return colour


def vivid(rng: np.random.Generator) -> Floats:
    """A strong colour; red and blue, the commonest at any rink, more often than the rest."""
    hue = rng.choice([rng.normal(0.0, 0.02), rng.normal(0.61, 0.035), rng.random()], p=[0.22, 0.3, 0.48])
    return from_hsv(hue, rng.uniform(0.55, 0.95), rng.uniform(0.4, 0.95))


def dark(rng: np.random.Generator) -> Floats:
    """Black, charcoal or navy."""
    return from_hsv(rng.normal(0.63, 0.08), rng.uniform(0, 0.7), rng.uniform(0.04, 0.28))


def pale(rng: np.random.Generator) -> Floats:
    """White or light grey."""
    return from_hsv(rng.random(), rng.uniform(0, 0.08), rng.uniform(0.68, 0.98))


def any_of(rng: np.random.Generator, dark_share: float, pale_share: float) -> Floats:
    """A dark, a pale or otherwise a vivid colour."""
    draw = rng.random()
    return dark(rng) if draw < dark_share else pale(rng) if draw < dark_share + pale_share else vivid(rng)


def lit(colour: Floats, light: float | Floats) -> Floats:
    """The (..., 3) colour under so many times the light."""
    return np.asarray(BLACK + (colour - BLACK) * light)
