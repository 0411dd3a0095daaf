"""What people wear, as strokes of paint laid along the capsules of their bodies."""

import numpy as np

from appliance.arrays import Floats
from appliance.simulator import colours
from appliance.simulator.body import PARTS

PATCHES = 7  # stripes, panels and lettering on one suit
_SHINY = np.flatnonzero(np.isin(PARTS, ("helmet", "torso", "thigh", "shin")))
_PATCHED = np.flatnonzero(np.isin(PARTS, ("torso", "thigh", "shin", "arm")))
_HELMET, _HIPS = PARTS.index("helmet"), PARTS.index("torso")

Outfit = Floats
"""(strokes, 8): the capsule, from and to what share of its length, what share of its radius, how far above its axis
in radii, then Y, U and V. The first len(PARTS) strokes are the capsules themselves."""


def suit(rng: np.random.Generator, top: Floats | None = None) -> Outfit:
    """A racing suit: most have dark legs, some are one colour all over, and a few are white."""
    top, trim = colours.any_of(rng, 0.27, 0.17) if top is None else top, colours.any_of(rng, 0.2, 0.35)
    legs = top if rng.random() < 0.35 else colours.any_of(rng, 0.8, 0.04)
    paint = {
        "helmet": colours.any_of(rng, 0.2, 0.25),
        "face": colours.from_hsv(0.06, rng.uniform(0.3, 0.5), rng.uniform(0.3, 0.85)),
        "torso": top,
        "arm": (top, top, legs, trim)[rng.integers(4)],
        "hand": colours.any_of(rng, 0.35, 0.5),
        "thigh": legs,
        "shin": legs if rng.random() < 0.7 else colours.any_of(rng, 0.7, 0.15),
        "skate": colours.any_of(rng, 0.72, 0.14),
        "blade": colours.from_hsv(0.12, rng.uniform(0, 0.4), rng.uniform(0.1, 0.7)),
    }
    base = np.array([paint[part] for part in PARTS])
    base[_HIPS : _HIPS + rng.integers(3)] = legs
    shade = rng.uniform(0.62, 0.9)
    strokes = [[index, 0, 1, 1, 0, *colours.lit(colour, shade)] for index, colour in enumerate(base)]
    sheen = np.array([rng.uniform(0, 22), 0, 0])
    strokes += [[index, 0, 1, 0.62, 0.3, *base[index] + sheen] for index in _SHINY]
    for index in rng.choice(_PATCHED, PATCHES):
        width = rng.uniform(0.15, 0.7)
        colour = (trim, trim, top, colours.any_of(rng, 0.3, 0.4))[rng.integers(4)]
        strokes.append([index, *np.sort(rng.random(2)), width, rng.uniform(-1, 1) * (1 - width), *colour])
    return np.array(strokes)


def with_helmet(outfit: Outfit, colour: Floats) -> Outfit:
    """The same suit under another helmet."""
    changed = outfit.copy()
    changed[outfit[:, 0] == _HELMET, 5:] = colours.lit(colour, 0.8), colour
    return changed


def coat(rng: np.random.Generator) -> Outfit:
    """A coach's or steward's plain jacket and trousers."""
    outfit = suit(rng)
    parts = np.array(PARTS)[outfit[:, 0].astype(int)]
    light = np.where(outfit[:, 3:4] < 1, 1.0, 0.8)
    for names, colour in (
        (("torso", "arm"), colours.any_of(rng, 0.6, 0.1)),
        (("thigh", "shin", "skate"), colours.any_of(rng, 0.9, 0.05)),
    ):
        worn = np.isin(parts, names)
        outfit[worn, 5:] = colours.lit(colour, light[worn])
    return with_helmet(outfit, colours.any_of(rng, 0.7, 0.1))
