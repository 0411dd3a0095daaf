"""Follows bodies from frame to frame: predict, look, fit, correct."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from appliance.arrays import Box
from appliance.rink.camera import View
from appliance.rink.venue import Venue
from appliance.tracking import measuring, posture
from appliance.tracking.births import find_newcomer
from appliance.tracking.bodies import Body, Sighting, correct, predict
from appliance.tracking.body import BodyForest
from appliance.tracking.discovery import discover
from appliance.tracking.floor import Floor
from appliance.tracking.identity_forest import IdentityForest
from appliance.tracking.matching import Figure, Share, extent_px, fit, search_px, share_out
from appliance.tracking.measuring import Measurement
from appliance.tracking.windows import Wanted, Window, cut_windows
from appliance.video.frame import Frame

MOST_BODIES = 60  # twice a full practice
DISCOVER_EVERY_S = 0.19
CELLS_EVERY_S = 0.1
CONFIRM_S = 0.25
LOST_AFTER_S = 0.4
HIDDEN_RATE = 0.2  # somebody hidden is kept five times as long as somebody absent
MIN_SEEN = 0.15
MOSTLY_ABSENT = 0.55
MIN_APART_M = 0.45  # two people cannot stand closer
RIVAL_M = 0.45  # silhouettes whose centres come this close in the picture can be mixed up
MAX_STEP_S = 0.7  # after a longer gap in the video, everybody is found afresh
SCENERY_S, SCENERY_M = 6.0, 0.7  # what has not moved this far in this time since it appeared joins the panorama


class Follower:
    """Frames in, sightings out. It knows bodies, not skaters."""

    def __init__(self, venue: Venue, floor: Floor, identities: IdentityForest, *, outlines: bool) -> None:
        self.bodies: list[Body] = []
        self.people_px: list[Box] = []  # what registration and the panorama must leave out
        self._venue, self._floor, self._identities, self._outlines = venue, floor, identities, outlines
        self._body_forest = BodyForest()
        self._time_s = self._discovered_s = self._sampled_s = -math.inf
        self._ice_luma = 200.0
        self._born = 0

    def step(self, frame: Frame, view: View) -> list[Sighting]:
        """This frame's sightings, after the earlier ones of bodies that it confirms."""
        step_s, self._time_s = frame.time_s - self._time_s, frame.time_s
        if step_s > MAX_STEP_S:
            self.bodies = []
        sampling = frame.time_s - self._sampled_s >= CELLS_EVERY_S
        if sampling:
            self._sampled_s = frame.time_s
        windows, figures = self._look(frame, view, step_s)
        self._tell_apart(windows, figures)
        results: list[tuple[Body, Measurement, Sighting]] = []
        newcomers = []
        for window, pairs in zip(windows, figures, strict=True):
            own = [figure for _, figure in pairs]
            for figure in own:
                fit(window, figure, own)
            shares, unowned = share_out(window, own)
            for (body, figure), share in zip(pairs, shares, strict=True):
                measured = measuring.measure(body, figure, share, window, self._floor, step_s)
                results.append((body, measured, self._sighting(body, measured, window, figure, share, pairs, sampling)))
                if sampling or not body.confirmed:
                    posture.vote(body, figure, math.hypot(*body.state[2:]) / body.size)
            newcomers.append(find_newcomer(window, unowned, own, view, self._floor, frame.time_s))
        sightings = self._conclude(results, step_s)
        for newcomer in newcomers:
            if newcomer is not None and len(self.bodies) < MOST_BODIES:
                newcomer.id = self._born = self._born + 1
                self.bodies.append(newcomer)
        return sightings

    def _look(self, frame: Frame, view: View, step_s: float) -> tuple[list[Window], list[list[tuple[Body, Figure]]]]:
        """Windows round the predictions and whatever else has changed, and in each the figures, nearest first."""
        expected, wanted = [], []
        if self.bodies:
            predict(self.bodies, self._floor, step_s)
            states, sizes = (
                np.array([body.state for body in self.bodies]),
                np.array([body.size for body in self.bodies]),
            )
            placements = self._floor.place(view, states, [body.posture for body in self.bodies], sizes)
            for body, placement in zip(self.bodies, placements, strict=True):
                if (
                    np.abs(placement.centre_px / frame.size - 0.5) < 0.5 + placement.px_per_m / np.array(frame.size) / 2
                ).all():
                    doubt_px2 = placement.px_from_floor @ body.covariance[:2, :2] @ placement.px_from_floor.T
                    margin_px = search_px(placement, doubt_px2)
                    expected.append((body, placement, doubt_px2, margin_px))
                    wanted.append(Wanted(extent_px(placement, margin_px), placement.px_per_m))
        if frame.time_s - self._discovered_s >= DISCOVER_EVERY_S:
            self._discovered_s = frame.time_s
            followed_px = np.array([part.edges_px for part in wanted]).reshape(-1, 4)
            found, self._ice_luma = discover(frame, view, self._venue, self._floor, followed_px)
            wanted += found
        windows = cut_windows(frame, view, self._venue, self._body_forest, wanted, self._ice_luma)
        figures = []
        for window in windows:
            members = sorted(
                (expected[i] for i in window.members if i < len(expected)), key=lambda one: one[1].distance_m
            )
            figures.append([(body, Figure(window, *rest)) for body, *rest in members])
            for body, figure in figures[-1]:
                figure.centre = figure.centre - figure.cells_from_pose[:, 1] * body.lift_m
        return windows, figures

    def _tell_apart(self, windows: Sequence[Window], figures: Sequence[Sequence[tuple[Body, Figure]]]) -> None:
        """Ask the identity forest about the cells of figures that touch another."""
        asked = [
            (window, figure, body.skater, window.body[figure.area] > 0.3)
            for window, pairs in zip(windows, figures, strict=True)
            for body, figure in pairs
            if body.skater is not None
            and self._identities.knows(body.skater)
            and any(other is not figure and figure.near(other) for _, other in pairs)
        ]
        tables = [measuring.features(window, figure, chosen) for window, figure, _, chosen in asked]
        answers = self._identities.likeness([skater for _, _, skater, _ in asked], tables)
        for (window, figure, _, chosen), answer in zip(asked, answers, strict=True):
            figure.likeness = np.ones_like(window.body)
            figure.likeness[figure.area][chosen] = answer

    def _sighting(
        self,
        body: Body,
        measured: Measurement,
        window: Window,
        figure: Figure,
        share: Share,
        pairs: Sequence[tuple[Body, Figure]],
        sampling: bool,
    ) -> Sighting:
        reach = RIVAL_M * figure.cells_from_pose[1, 1]
        rivals = tuple(
            other.id for other, its in pairs if other is not body and math.dist(its.centre, figure.centre) < reach
        )
        cells = None
        if sampling and measured.seen > 0.4:
            sure = (
                (window.body[figure.area] > 0.7) & share.owned & (share.shape * share.open > 0.6 * (1.2 - share.alone))
            )
            cells = measuring.features(window, figure, sure)
        outline = measuring.outline(window, figure, share) if self._outlines else ()
        return Sighting(
            self._time_s,
            body.id,
            measured.point,
            measured.weight,
            body.state,
            measured.box,
            measured.seen,
            measured.clear,
            rivals,
            body.posture,
            body.size,
            cells,
            outline,
        )

    def _conclude(self, results: Sequence[tuple[Body, Measurement, Sighting]], step_s: float) -> list[Sighting]:
        """Correct the bodies, drop those that are gone, and release the sightings of those that are confirmed."""
        self.bodies, self.people_px, released = [], [], []
        if not results:
            return []
        bodies, measurements, _ = zip(*results, strict=True)
        correct(bodies, np.array([one.point for one in measurements]), np.array([one.weight for one in measurements]))
        points = np.array([body.state[:2] for body in bodies])
        held = self._floor.holds(points)
        for index, (body, measured, sighting) in enumerate(results):
            crowded = (
                bool(sighting.rivals)
                and np.partition(np.hypot(*(points - points[index]).T), 1)[1] < MIN_APART_M * body.size
            )
            if measured.seen > MIN_SEEN * (1 + crowded) and measured.absent < MOSTLY_ABSENT:
                body.missing_s = max(0.0, body.missing_s - step_s)
            else:
                hidden = measured.absent < MOSTLY_ABSENT and not crowded and body.confirmed
                body.missing_s += step_s * (HIDDEN_RATE if hidden else 1)
            if body.missing_s > (LOST_AFTER_S if body.confirmed else LOST_AFTER_S / 6) or not held[index]:
                continue
            self.bodies.append(body)
            age_s = self._time_s - body.born_s
            if math.dist(body.origin, body.state[:2]) > SCENERY_M:
                body.moved = True
            if body.moved or age_s < SCENERY_S:
                self.people_px.append(measured.box)
            body.pending.append(replace(sighting, state=body.state))
            body.confirmed |= age_s >= CONFIRM_S and body.missing_s == 0
            if body.confirmed:
                released += body.pending
                body.pending = []
        return released
