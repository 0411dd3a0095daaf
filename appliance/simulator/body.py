"""An articulated skater made of capsules.

Body frame: x forward, y left, z up, in metres. The origin is the point on the ice between the skates, averaged over a
stride. Lengths below are those of a person 1.75 m tall, and scale with height.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from appliance.arrays import Floats

ADULT_M = 1.75
LEG_BONE_M, ARM_BONE_M, SPINE_M, ANKLE_M = 0.43, 0.29, 0.49, 0.13
STANDING_HIP_M = 0.975  # knees just short of locked
FULL_CROSSOVER_RAD = 0.45  # from this lean on, both legs push to the outside
HAND_DOWN_RAD = (0.65, 0.95)  # between these leans the inner hand goes down to the ice

# Part, the two joints it spans, and its radius. Joints that come in pairs end in the side: 0 is left, 1 is right.
_SKELETON = (
    ("helmet", "crown", "brow", 0.112),
    ("face", "brow", "chin", 0.072),
    ("torso", "hip0", "hip1", 0.118),
    ("torso", "pelvis", "waist", 0.128),
    ("torso", "waist", "chest", 0.142),
    ("torso", "shoulder0", "shoulder1", 0.078),
    *(
        (part, f"{start}{side}", f"{end}{side}", radius_m)
        for side in (0, 1)
        for part, start, end, radius_m in (
            ("arm", "shoulder", "elbow", 0.052),
            ("arm", "elbow", "hand", 0.041),
            ("hand", "hand", "hand", 0.05),
            ("thigh", "hip", "knee", 0.088),
            ("shin", "knee", "ankle", 0.058),
            ("skate", "heel", "toe", 0.047),
            ("blade", "tail", "tip", 0.011),
        )
    ),
)
PARTS = tuple(part for part, *_ in _SKELETON)
_RADII_M = np.array([radius_m for *_, radius_m in _SKELETON])
_FLESHY = np.isin(PARTS, ("torso", "arm", "thigh", "shin"))

# A skate's path through one stride, from the moment it is set down: forward, leftward, and height above the ice.
_STRAIGHT_LEFT = np.array(
    [
        [0.14, 0.14, 0.12, 0.09, 0.01, -0.16, -0.42, -0.20],
        [0.03, 0.00, 0.05, 0.20, 0.42, 0.62, 0.36, 0.10],
        [0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 0.13, 0.10],
    ]
).T
_INNER = np.array(
    [
        [0.22, 0.19, 0.14, 0.07, -0.04, -0.22, -0.36, -0.04],
        [0.20, 0.17, 0.10, 0.00, -0.13, -0.25, -0.10, 0.14],
        [0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 0.10, 0.07],
    ]
).T
_OUTER = np.array(
    [
        [0.26, 0.20, 0.14, 0.09, 0.02, -0.10, -0.16, 0.10],
        [0.10, 0.06, -0.02, -0.14, -0.28, -0.42, -0.28, -0.03],
        [0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 0.09, 0.08],
    ]
).T
_MIRROR = np.array([1.0, -1.0, 1.0])
_SIDES = np.array([1.0, -1.0])[:, None]
_X, _Y, _Z = np.eye(3)


def _stride(left: Floats, right: Floats) -> Floats:
    """Both skates' keyframes as (9, 2, 3), half a stride apart, closed into a loop and centred on the origin."""
    both = np.stack([left, np.roll(right, 4, axis=0)], axis=1)
    both[..., :2] -= both[..., :2].mean(axis=(0, 1))
    return np.concatenate([both, both[:1]])


_STRIDES = CubicSpline(
    np.linspace(0, 1, 9),
    np.stack(
        [
            _stride(_STRAIGHT_LEFT, _STRAIGHT_LEFT * _MIRROR),
            _stride(_INNER, _OUTER),
            _stride(_OUTER * _MIRROR, _INNER * _MIRROR),
        ],
        axis=1,
    ),
    bc_type="periodic",
)


@dataclass(frozen=True)
class Build:
    """One person's size and style."""

    height_m: float = ADULT_M
    girth: float = 1.0  # 1.3 is a coach in a padded coat
    racing_hip_m: float = 0.72  # how deep the crouch is: from the skates to the hips, for an adult
    back_rad: float = 0.25  # how far the back rises above level in the racing position
    arm_swing: float = 0.5  # on the straight: 0 keeps both hands on the back, 1 swings them fully
    stride_width: float = 1.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Build":
        """An adult or a teenager."""
        return cls(
            height_m=rng.uniform(1.55, 1.9),
            girth=rng.uniform(0.88, 1.12),
            racing_hip_m=rng.uniform(0.66, 0.8),
            back_rad=rng.uniform(0.08, 0.42),
            arm_swing=float(np.clip(rng.uniform(-0.3, 1.5), 0, 1)),
            stride_width=rng.uniform(0.8, 1.15),
        )


def capsules(
    build: Build, *, phase: float, lean_rad: float, crouch: float, effort: float = 1.0, fallen: float = 0.0
) -> Floats:
    """The (len(PARTS), 7) capsules of one body: both ends and the radius.

    `phase` is in strides, `lean_rad` is positive to the left, `crouch` runs from upright (0) to the racing position
    (1), `effort` from gliding with still legs (0) to full strides (1), and `fallen` from skating (0) to lying (1).
    """
    body: Floats = bodies([build], np.array([[phase, lean_rad, crouch, effort, fallen]]))[0]
    return body


def bodies(builds: Sequence[Build], postures: Floats) -> Floats:
    """`capsules` for n people at once, as (n, len(PARTS), 7). `postures` is (n, 5), in the order of its arguments."""
    height_m, girth, hip_m, back_rad, swing, width = np.array([list(vars(b).values()) for b in builds]).T[
        ..., None, None
    ]
    phase, lean_rad, crouch, effort, fallen = postures.T[..., None, None]
    joints = _trunk(phase, lean_rad, crouch, effort, hip_m, back_rad)
    joints |= _legs(joints["hip"], _skates(phase, lean_rad, crouch, effort, width), lean_rad)
    joints |= _arms(joints, phase, lean_rad, crouch, effort, swing)
    named = {name: points[:, 0] for name, points in joints.items()}
    named |= {f"{name}{side}": points[:, side % points.shape[1]] for name, points in joints.items() for side in (0, 1)}
    ends = np.array([(named[start], named[end]) for _, start, end, _ in _SKELETON]).transpose(2, 0, 1, 3)
    scale = height_m / ADULT_M
    radii_m = _RADII_M[:, None] * np.where(_FLESHY[:, None], girth, 1.0)
    radii_m[:, :2] /= np.sqrt(scale)  # children have large heads
    if fallen.any():
        ends = _toppled(ends, radii_m, fallen[..., None], lean_rad[..., None])
    result: Floats = np.concatenate([ends.reshape(len(builds), -1, 6), radii_m], axis=2) * scale
    return result


# From here on, a number per person is (n, 1, 1), a joint (n, 1, 3), and a pair of joints (n, 2, 3).


def _trunk(
    phase: Floats, lean_rad: Floats, crouch: Floats, effort: Floats, hip_m: Floats, back_rad: Floats
) -> dict[str, Floats]:
    sway = np.sin(2 * np.pi * phase) * effort * (1 - _crossover(lean_rad))
    reach_m = STANDING_HIP_M - 0.04 * effort * (1 - crouch) + (hip_m - STANDING_HIP_M) * crouch
    pelvis = reach_m * _tilted(lean_rad * 0.93) - 0.2 * crouch * _X + 0.04 * sway * _Y
    up = _tilted(lean_rad * (1 - 0.3 * crouch) + 0.1 * sway)  # the shoulders stay more level than the legs
    left = np.cross(up, _X)
    pitch_rad = np.pi / 2 + (back_rad - np.pi / 2) * crouch
    spine, back = np.cos(pitch_rad) * _X + np.sin(pitch_rad) * up, np.cos(pitch_rad) * up - np.sin(pitch_rad) * _X
    neck = pelvis + SPINE_M * spine
    head = neck + 0.2 * spine + 0.05 * crouch * _Z
    return {
        "pelvis": pelvis + 0.03 * spine,
        "waist": pelvis + 0.24 * spine + 0.045 * crouch * back,
        "chest": neck - 0.07 * spine,
        "hip": pelvis + 0.075 * _SIDES * left,
        "shoulder": neck + 0.15 * _SIDES * left,
        "crown": head - 0.02 * _X,
        "brow": head + 0.015 * _X,
        "chin": head + 0.045 * _X - 0.085 * up,
        "lower_back": pelvis + 0.08 * spine + 0.15 * back + 0.03 * _SIDES * left,
    }


def _skates(phase: Floats, lean_rad: Floats, crouch: Floats, effort: Floats, width: Floats) -> Floats:
    """The middle of each blade's edge."""
    straight, leftward, rightward = _STRIDES(phase[:, 0, 0] % 1).swapaxes(0, 1)
    striding = _mix(straight, _mix(rightward, leftward, 1.0 * (lean_rad > 0)), _crossover(lean_rad))
    striding = striding * (0.45 + 0.55 * crouch) * (1 + (width - 1) * _Y)
    gliding = _SIDES * (0.11 * _Y - 0.16 * np.sin(lean_rad) * _X)
    skates = _mix(gliding, striding, effort)
    skates[..., 2] = np.maximum(skates[..., 2], 0)
    skates[..., 2] -= skates[..., 2].min(axis=1, keepdims=True)
    return skates


def _legs(hips: Floats, skates: Floats, lean_rad: Floats) -> dict[str, Floats]:
    up = _unit((hips - skates) * (_Y + _Z))
    along = _unit(_X - 4 * skates[..., 2:] * _Z)  # a lifted skate hangs toe down
    ankles = skates + ANKLE_M * up - 0.04 * along
    return {
        "knee": _bend(hips, ankles, LEG_BONE_M, _X + 0.15 * _SIDES * _Y - 0.2 * np.sin(lean_rad) * _Y),
        "ankle": ankles,
        "heel": skates + 0.095 * up - 0.08 * along,
        "toe": skates + 0.08 * up + 0.1 * along,
        "tail": skates + 0.011 * _Z - 0.2 * along,
        "tip": skates + 0.011 * _Z + 0.22 * along * (1 - _Z) - 0.8 * skates[..., 2:] * _Z,
    }


def _arms(
    joints: dict[str, Floats], phase: Floats, lean_rad: Floats, crouch: Floats, effort: Floats, swing: Floats
) -> dict[str, Floats]:
    shoulders = joints["shoulder"]
    inner = _SIDES * lean_rad > 0
    beat = -_SIDES * np.sin(2 * np.pi * (phase + 0.1)) * effort
    angle_rad = (0.5 + 0.65 * crouch) * beat - 0.5 * crouch * effort  # from hanging, positive forward
    direction = np.sin(angle_rad) * _X - np.cos(angle_rad) * _tilted(0.6 * lean_rad)
    swinging = shoulders + (0.565 - 0.17 * np.maximum(beat, 0)) * _unit(direction + _SIDES * (0.15 - 0.3 * beat) * _Y)
    swing = np.where(inner, swing, np.maximum(swing, _crossover(lean_rad)))
    hands = _mix(swinging, joints["lower_back"], np.clip(2 - 3 * swing, 0, 1) * np.clip(3 * crouch - 1, 0, 1))
    on_ice = (shoulders + 0.05 * _X + 0.15 * _SIDES * _Y) * (1 - _Z) + 0.05 * _Z
    hands = _mix(hands, on_ice, inner * np.interp(abs(lean_rad), HAND_DOWN_RAD, (0, 1)) * crouch)
    hands[..., 2] = np.maximum(hands[..., 2], 0.05)
    stretch = np.linalg.norm(hands - shoulders, axis=-1, keepdims=True) / (2 * ARM_BONE_M)
    hands = shoulders + (hands - shoulders) / np.maximum(stretch, 1)
    return {"hand": hands, "elbow": _bend(shoulders, hands, ARM_BONE_M, 0.7 * _SIDES * _Y - _X)}


def _toppled(ends: Floats, radii_m: Floats, fallen: Floats, lean_rad: Floats) -> Floats:
    """Capsule ends (n, parts, 2, 3), rolled on to the side that they lean to."""
    roll_rad = fallen * (np.where(lean_rad < 0, -1.45, 1.45) - lean_rad)
    y, z = ends[..., 1:2], ends[..., 2:]
    rolled = np.concatenate(
        [
            ends[..., :1],
            y * np.cos(roll_rad) + z * np.sin(roll_rad),
            np.maximum(z * np.cos(roll_rad) - y * np.sin(roll_rad) + 0.08 * fallen, radii_m[..., None]),
        ],
        axis=-1,
    )
    return np.where(fallen > 0, rolled, ends)


def _bend(start: Floats, end: Floats, bone_m: float, towards: Floats) -> Floats:
    """The joint between two equal bones."""
    axis = _unit(end - start)
    half_m = np.linalg.norm(end - start, axis=-1, keepdims=True) / 2
    out = _unit(towards - axis * (axis * towards).sum(axis=-1, keepdims=True))
    joint: Floats = (start + end) / 2 + out * np.sqrt(np.maximum(bone_m**2 - half_m**2, 0))
    return joint


def _crossover(lean_rad: Floats) -> Floats:
    return np.asarray(np.minimum(abs(lean_rad) / FULL_CROSSOVER_RAD, 1))


def _tilted(lean_rad: Floats) -> Floats:
    up: Floats = np.sin(lean_rad) * _Y + np.cos(lean_rad) * _Z
    return up


def _mix(start: Floats, end: Floats, share: Floats) -> Floats:
    return start + (end - start) * share


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12)
    return unit
