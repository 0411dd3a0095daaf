"""Every topic and payload. Times are seconds since the practice's first frame; places are in the rink frame."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from appliance.rink.track import Track
from appliance.timing.records import Fall, Lap, Quality

Thousandths = Annotated[float, AfterValidator(lambda value: round(value, 3))]
Hundredths = Annotated[float, AfterValidator(lambda value: round(value, 2))]

State = Literal["waiting", "learning", "catching_up", "tracking", "lost", "ended"]
Role = Literal["skating", "resting", "bystander"]


def topic_root(box: str) -> str:
    """What all of a box's topics begin with."""
    return f"rinkside/{box}/"


class Payload(BaseModel):
    """A JSON object."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Message(Payload):
    """A payload with a topic of its own below `topic_root`."""

    topic: ClassVar[str]
    qos: ClassVar[int] = 1
    retain: ClassVar[bool] = False


class LapMessage(Message):
    """A crossing of the finish line. Of those with one `id`, the highest `revision` holds."""

    topic = "lap"

    practice: str
    id: str
    revision: int
    skater: int
    name: str | None = None
    lap: int
    crossed_s: Thousandths
    lap_time_s: Thousandths | None
    mean_speed_mps: Hundredths | None
    top_speed_mps: Hundredths | None
    quality: Quality
    withdrawn: bool
    set: int
    easy: bool
    set_time_s: Thousandths | None

    @classmethod
    def of(cls, practice: str, lap: Lap) -> Self:
        return cls.model_validate(asdict(lap) | {"practice": practice, "id": f"{practice}-{lap.id}"})


class FallMessage(Message):
    """A skater went down."""

    topic = "fall"

    practice: str
    id: str
    skater: int
    time_s: Thousandths
    x_m: Hundredths
    y_m: Hundredths

    @classmethod
    def of(cls, practice: str, fall: Fall) -> Self:
        identity = f"{practice}-fall-{fall.skater}-{fall.time_s:.3f}"
        return cls.model_validate(asdict(fall) | {"practice": practice, "id": identity})


class Person(Payload):
    """Somebody in view. Place, speed and heading need a calibration with points."""

    skater: int
    role: Role
    x_m: Hundredths | None
    y_m: Hundredths | None
    speed_mps: Hundredths | None
    heading_rad: Hundredths | None
    picture: int | None  # the revision of the picture served over HTTP


class LiveMessage(Message):
    """Everybody in view now, ten times a second."""

    topic = "live"
    qos = 0

    practice: str
    time_s: Thousandths
    people: list[Person]


class SourceHealth(Payload):
    """How the camera, stream or file is doing."""

    state: str
    message: Annotated[str, BeforeValidator(lambda text: text.encode(errors="replace"))]  # file names can be any bytes
    fps: Hundredths
    dropped: int
    lag_s: Hundredths


class StatusMessage(Message):
    """Sent every second, frames or no frames, so silence means that the box is out of reach."""

    topic = "status"
    qos = 0
    retain = True

    practice: str
    state: State
    time_s: Thousandths
    calibrated: bool
    source: SourceHealth
    pending: int  # laps and falls that the broker has not acknowledged


class TrackLayout(Payload):
    """Where the blocks stand."""

    radius_m: Thousandths
    straight_m: Thousandths
    shift_m: Hundredths
    blocks_m: list[tuple[Hundredths, Hundredths]]

    @classmethod
    def of(cls, track: Track) -> Self:
        return cls(
            radius_m=track.radius_m,
            straight_m=track.straight_m,
            shift_m=track.shift_m,
            blocks_m=track.blocks_m().tolist(),
        )


class PracticeMessage(Message):
    """The practice being timed."""

    topic = "practice"
    retain = True

    id: str
    started_at: datetime
    track: TrackLayout | None = None  # None while places on the ice are unknown


class AvailabilityMessage(Message):
    """Whether the daemon is connected. `lost` is its last will."""

    topic = "availability"
    retain = True

    state: Literal["running", "stopped", "lost"]


class Snapshot(Payload):
    """The practice so far, served over HTTP to whoever was not listening all along."""

    box: str
    topic_root: str
    practice: PracticeMessage
    status: StatusMessage
    laps: list[LapMessage]
    falls: list[FallMessage]
    pictures: dict[int, int]  # revision by skater
