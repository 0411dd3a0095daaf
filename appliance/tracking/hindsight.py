"""Where bodies were before they were found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from appliance.tracking.bodies import Body, Sighting, predict
from appliance.tracking.fitting import Expected, Fitter, Glance
from appliance.tracking.floor import Floor
from appliance.tracking.measuring import box_within

RESTART_DOUBT = np.diag([0.2, 0.2, 1.0, 1.0]) ** 2
WELL_SEEN = 0.35


def way_in(first: Sequence[Sighting], glances: Sequence[Glance], floor: Floor) -> list[Sighting]:
    """If a new body has just come in over the picture's edge: weightless sightings from there to its first ones."""
    body, time_s = _revived(first[-1]), first[-1].time_s
    before: list[Sighting] = []
    for glance in reversed(glances):
        predict([body], floor, glance.time_s - time_s)
        time_s = glance.time_s
        if time_s < first[0].time_s:
            placement = floor.place(glance.view, body.state[None], [body.posture], np.array([body.size]))[0]
            box = box_within(placement.edges_px(), glance.view.size)
            if not box[2] * box[3]:
                return before[::-1]
            before.append(
                Sighting(
                    time_s,
                    body.id,
                    body.state[:2],
                    np.zeros((2, 2)),
                    body.state,
                    box,
                    0.0,
                    False,
                    (),
                    body.posture,
                    body.size,
                )
            )
    return []


def retrace(glances: Sequence[Glance], sightings: Sequence[Sighting], fitter: Fitter) -> list[list[Sighting]]:
    """Follow every body again, backwards from where it was last seen well, and give each glance's sightings.

    A pack that was there from the first frame, such as a starting line, cannot be counted until it opens.
    """
    last = {one.body: one for one in sightings if one.seen > WELL_SEEN}
    bodies: list[Body] = []
    frames, time_s = [], glances[-1].time_s
    for glance in reversed(glances):
        members: list[list[Expected]] = [[] for _ in glance.windows]
        for one in fitter.expect(bodies, glance.view, glance.time_s - time_s):
            holders = [
                own
                for own, window in zip(members, glance.windows, strict=True)
                if window.holds(one.placement.centre_px)
            ]
            if holders:
                holders[0].append(one)
        survivors = fitter.fit(glance, members, time_s - glance.time_s).survivors
        later = [
            one
            for one in sightings
            if one.time_s == glance.time_s and one.body in last and last[one.body].time_s <= one.time_s
        ]
        frames.append([sighting for _, sighting in survivors] + later)
        bodies = [body for body, _ in survivors] + [_revived(one) for one in later if last[one.body] is one]
        time_s = glance.time_s
    return frames[::-1]


def _revived(sighting: Sighting) -> Body:
    body = Body(sighting.body, sighting.state, RESTART_DOUBT, sighting.posture, sighting.size, sighting.time_s)
    return replace(body, confirmed=True, skater=-body.id, clear_s=2.0)
