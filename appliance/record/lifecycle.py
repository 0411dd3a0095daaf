"""When practices begin, pause and end, and what of the pipeline's output goes into them."""

import logging
import math
import secrets
from dataclasses import replace

from appliance.errors import UserError
from appliance.mqtt.messages import ChangedMessage
from appliance.pipeline import Update
from appliance.record.backlog import RUN_UP_S, Backlog, Window, lap_id
from appliance.record.clock import Clock
from appliance.record.practice import Practice
from appliance.record.resumption import Bookmark, gap_since, memory_after
from appliance.record.telling import announce
from appliance.rink.fit import Fit
from appliance.rink.track import Track
from appliance.store import rows
from appliance.store.book import IDS_PER_RUN
from appliance.store.database import Store
from appliance.store.rows import Athlete, Heading
from appliance.timing.activity import BREAK_S, HOLD_S, QUIET_S, Activity
from appliance.tracking.memory import Memory

AFTER_END_S = 60.0  # cooling down after the coach has ended a practice begins no new one
UNSURE_RESUME_S = 180.0  # after a power cut of unknown length, skating must go on this soon to be the same practice
TRACK_SLACK_M = 0.05  # the blocks' shift is refined all the time

log = logging.getLogger(__name__)


class Lifecycle:
    """For one thread at a time. Times are the pipeline's; the practice's own are `zero_s` less.

    With `whole`, the source is a file: once it shows skating, all of it counts and keeps its times, as in `analyze`.
    """

    def __init__(self, store: Store, clock: Clock, *, whole: bool) -> None:
        self._store, self._clock, self._whole = store, clock, whole
        self.athletes: dict[int, Athlete] = {}
        self.practice: Practice | None = None  # on the board, also after its end
        self.zero_s = 0.0
        self.now_s = 0.0
        self.track: Track | None = None
        self.fit = Fit()
        self.backlog = Backlog()
        self.run = 0  # how often the daemon has been started again during the practice
        self._activity = Activity()
        self._skating = False
        self._epoch_s = clock.system.uptime_s()  # the uptime at time 0
        self._framed = False
        self._window = Window(math.inf, -math.inf)  # what is being stored, or last was
        self._not_before_s = -math.inf  # nothing earlier is stored: it was in a pause, or in the practice before
        self._deaf_until_s = self._wanted_until_s = -math.inf
        self._ends_s = math.inf  # unless somebody skates
        self._memory: tuple[float, Memory] | None = None
        self._resumed: Bookmark | None = None
        self.reload()

    @property
    def recording(self) -> bool:
        """Whether what happens now is stored."""
        return self._window.to_s == math.inf

    @property
    def present(self) -> Practice | None:
        """The practice that is running or paused."""
        return self.practice if self.practice and self.practice.heading.state != "ended" else None

    @property
    def remembered(self) -> int:
        """How many of the skaters a bookmark would know again."""
        known = self._memory[1].skaters.keys() if self._memory else set()
        return len(known & self.practice.skaters.keys()) if self.practice else 0

    def open(self, practice_id: str) -> Practice:
        """The practice on the board, or any other as it is on the disk."""
        if self.practice and self.practice.heading.id == practice_id:
            return self.practice
        with self._store.reading() as sql:
            return Practice(self._store, rows.heading(sql, practice_id), self.athletes)

    def memory(self, ago_s: float = 0.0) -> Memory | None:
        """For a tracker whose first frame was taken this long ago, in a practice that has been resumed."""
        if not (self._resumed and self.present):
            return None
        gap = gap_since(self._resumed, self._clock, self._clock.system.uptime_s() - ago_s)
        numbers = [*self.present.skaters, *(lap.skater for lap in self.present.book.found.values())]
        return memory_after(self._resumed, gap, max(numbers, default=0))

    def observe(self, update: Update, uptime_s: float) -> None:
        """Take an update, whose frame was taken at that uptime."""
        if not self._framed and self._resumed:  # the wait for the first frame is part of the gap
            waited_s = uptime_s - update.time_s - self._epoch_s
            self.zero_s, self._ends_s = self.zero_s - waited_s, self._ends_s - waited_s
        if not self._framed or update.state != "learning":  # a survey's lag is not known
            self._epoch_s, self._framed = uptime_s - update.time_s, True
        self.now_s = max(self.now_s, update.time_s)
        if self.present and self.now_s > self._ends_s:
            self._end(self.present)
        self.track, self.fit = update.track or self.track, update.fit
        if update.memory:
            self._memory = update.time_s, update.memory
        if self.present and self.present.heading.state == "running":
            self.present.races.follow(update, self.zero_s)
        self.backlog.observe(update)
        self._skating = self.now_s >= self._deaf_until_s and self._activity.update(update.time_s, update.laps)
        self._steer()
        if self.practice and (update.laps or update.falls or update.settled or update.portraits or update.memory):
            self._hand_over(self.practice)

    def tick(self) -> None:
        """Call now and then, frames or no frames."""
        self.backlog.forget(self.now_s - HOLD_S, laps_too=not self._whole)
        if self.present and self._clock.system.uptime_s() - self._epoch_s > self._ends_s:
            self._end(self.present)
        self._check_gap()

    def finish(self) -> None:
        """No more frames will come."""
        self._skating = self._activity.finish() or (self._whole and self.present is not None)
        self._steer()
        self._activity, self._skating = Activity(), False
        if self.present:
            self._end(self.present)

    def start(self) -> Practice:
        """Store what happens from now on, whatever it looks like."""
        practice = self.present or self._begin(self.now_s)
        self.resume(practice)
        return practice

    def pause(self, practice: Practice) -> None:
        if practice is not self.present:
            raise UserError("That practice has ended.")
        practice.races.close(self.now_s - self.zero_s)
        self._set_state(practice, "paused")

    def resume(self, practice: Practice) -> None:
        """After a pause, go on from now. After an end, which was a slip, go on from where it ended."""
        if practice is not self.practice:
            raise UserError("Only the practice on the board can be resumed.")
        if practice.heading.state == "paused":
            self._not_before_s = self.now_s
        elif practice.heading.state == "ended":
            self._window = replace(self._window, to_s=math.inf)
            announce(self._store, ChangedMessage(what="history"))
        self._deaf_until_s, self._wanted_until_s = -math.inf, self.now_s + HOLD_S
        self._ends_s = self.now_s + BREAK_S
        self._set_state(practice, "running")
        self._hand_over(practice)

    def end(self, practice: Practice) -> None:
        """At a coach's word."""
        if practice is self.present:
            self._end(practice)
            self._activity, self._skating, self._deaf_until_s = Activity(), False, self.now_s + AFTER_END_S

    def bookmark(self) -> Bookmark | None:
        """Where the practice stands, if there is one that a restart should resume. It holds skaters' looks only."""
        if self._whole or (practice := self.present) is None:
            return None
        time_s, uptime_s = self.now_s - self.zero_s, self._epoch_s + self.now_s
        memory_s, memory = self._memory or (self.now_s, self.memory() or Memory())
        skaters = {who: one for who, one in memory.skaters.items() if self._is_skater(practice, who)}
        return Bookmark(
            practice=practice.heading.id,
            time_s=time_s,
            idle_s=max(0.0, self.now_s + BREAK_S - self._ends_s),
            boot=self._clock.system.boot,
            uptime_s=uptime_s,
            date=self._clock.date_at(uptime_s),
            date_trusted=self._clock.trusted,
            memory=memory.model_copy(update={"skaters": skaters}),
            memory_age_s=self.now_s - memory_s,
        )

    def reload(self) -> None:
        """Read the store. A practice that was left running is resumed if it can still be going on, or else ended."""
        with self._store.reading() as sql:
            self.practice, self.athletes = None, rows.athletes(sql)
            left = sql.execute("SELECT id FROM practices WHERE state != 'ended'").fetchall()
        mark = self._store.note(Bookmark)
        for practice in (self.open(row["id"]) for row in left):
            if self._whole or not (mark and mark.practice == practice.heading.id and self._resume(practice, mark)):
                self._end(practice)

    def _resume(self, practice: Practice, mark: Bookmark) -> bool:
        gap = gap_since(mark, self._clock, self._epoch_s)
        left_s = BREAK_S - mark.idle_s - gap.seconds
        if left_s <= 0:
            return False
        self.practice, self._resumed, self.track = practice, mark, practice.heading.track
        self.zero_s = -(mark.time_s + gap.seconds)
        self.run = max(practice.book.found, default=0) // IDS_PER_RUN + 1
        self._ends_s = left_s if gap.known else min(left_s, UNSURE_RESUME_S)
        if gap.known:
            self._wanted_until_s = QUIET_S - mark.idle_s - gap.seconds
        log.info("The practice goes on.", extra={"RINKSIDE_PRACTICE": practice.heading.id})
        return True

    def _check_gap(self) -> None:
        """When the date becomes known, a power cut may turn out to have lasted all night."""
        mark, practice = self._resumed, self.present
        if mark is None or practice is None or mark.boot == self._clock.system.boot:
            return
        if gap_since(mark, self._clock, self._epoch_s).seconds + mark.idle_s < BREAK_S:
            return
        practice.save()
        self._store.commit()
        intake = practice.cut(from_s=-self.zero_s).shifted(self.zero_s, run=0)
        self._end(practice)
        announce(self._store, ChangedMessage(what="everything"))
        self.practice, self._not_before_s = None, -math.inf
        if intake.laps:
            self._begin(0.0).take(intake)
            self._steer()

    def _steer(self) -> None:
        """Begin a practice if it is time to, and open or close the window on what is stored."""
        if self._skating:
            self._ends_s = self.now_s + BREAK_S
        since_s = -math.inf if self._whole else self._activity.since_s if self._skating else self.now_s
        since_s = max(since_s, self._not_before_s)
        practice = self.present or (self._begin(since_s) if self._skating else None)
        wanted = self._skating or self.now_s < self._wanted_until_s
        if practice is None or practice.heading.state != "running" or not wanted:
            self._close_window()
        elif not self.recording:
            self._window = Window(since_s, math.inf, self._not_before_s)
        if practice and self.track and _differ(self.track, practice.heading.track):
            practice.set_heading(replace(practice.heading, track=self.track))

    def _begin(self, since_s: float) -> Practice:
        """The first practice of a run counts from the first frame, unless that was long before."""
        from_first_frame = self._whole or (self._not_before_s == -math.inf and since_s < HOLD_S)
        self.zero_s = 0.0 if from_first_frame else math.floor(since_s - RUN_UP_S)
        self.run, self._ends_s, uptime_s = 0, self.now_s + BREAK_S, self._epoch_s + self.zero_s
        heading = Heading(
            number=self._store.next_number("practices"),
            id=secrets.token_hex(6),
            state="running",
            started_at=self._clock.date_at(uptime_s).isoformat(),
            date_trusted=self._clock.trusted,
            boot=self._clock.system.boot,
            started_uptime_s=uptime_s,
            track=self.track,
        )
        self.practice = Practice(self._store, heading, self.athletes)
        self.practice.set_heading(heading)
        announce(self._store, ChangedMessage(what="history"))
        log.info("A practice has begun.", extra={"RINKSIDE_PRACTICE": heading.id})
        return self.practice

    def _end(self, practice: Practice) -> None:
        if practice is self.practice:
            self._hand_over(practice)
            self._close_window()
            self._not_before_s, self._wanted_until_s, self._resumed = self.now_s, -math.inf, None
        practice.races.close(max(self.now_s - self.zero_s, practice.heading.duration_s))
        practice.save()
        practice.set_heading(replace(practice.heading, state="ended"))
        self._store.drop_note(Bookmark)
        announce(self._store, ChangedMessage(what="history"))
        log.info("The practice has ended.", extra={"RINKSIDE_PRACTICE": practice.heading.id})

    def _set_state(self, practice: Practice, state: rows.State) -> None:
        practice.set_heading(replace(practice.heading, state=state))
        self._steer()

    def _close_window(self) -> None:
        """What is on its way from before now is still stored."""
        if self.recording:
            self._window = replace(self._window, to_s=self.now_s)

    def _hand_over(self, practice: Practice) -> None:
        intake = self.backlog.take(
            self._window,
            is_skater=lambda source: self._is_skater(practice, source),
            is_known=lambda lap: lap_id(lap, self.run) in practice.book.found,
        )
        practice.take(intake.shifted(-self.zero_s, self.run))

    def _is_skater(self, practice: Practice, source: int) -> bool:
        return practice.book.edits.owner(source, self.now_s - self.zero_s) in practice.skaters


def _differ(track: Track, other: Track | None) -> bool:
    return (
        other is None
        or abs(track.shift_m - other.shift_m) > TRACK_SLACK_M
        or abs(track.lap_m - other.lap_m) > TRACK_SLACK_M
        or (track.inner is None) != (other.inner is None)
    )
