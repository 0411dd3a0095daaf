"""A lap's video and its saved case, cut from a real spool."""

import io
import zipfile
from types import SimpleNamespace

import av
import numpy as np
import pytest

from appliance.coach.commands import LapAddress
from appliance.errors import NotFoundError
from appliance.pipeline import Update, follow
from appliance.rink.calibration import parse_calibration
from appliance.rink.camera import View
from appliance.rink.fit import Fit
from appliance.rink.track import Track
from appliance.service.replay import Replays
from appliance.simulator.footage import encode
from appliance.simulator.scene import Options, Scene
from appliance.store.exports import standing_laps
from appliance.video.decoder import Decoder
from appliance.video.files import Files
from appliance.video.recording import Recording
from appliance.video.spool import Spool
from tests.video.footage import ffmpeg, read, times

LAP = LapAddress(practice="p", lap="7")
SPAN_S = (2.49, 3.51)  # with its margins, the pictures from 1.52 s to 4.48 s
H264 = "-c:v libx264 -preset veryfast -crf 20 -g 25"
CAMERAS = {
    "b-frames.mp4": f"{H264} -pix_fmt yuv420p",
    "open-groups.mkv": f"{H264} -pix_fmt yuv420p -x264-params open-gop=1",
    "stream.ts": f"{H264} -pix_fmt yuv420p",
    "dongle.avi": "-c:v mjpeg -q:v 3 -pix_fmt yuvj422p",
    "studio.mp4": f"{H264} -pix_fmt yuv422p10le",
    "squeezed.ts": f"-vf scale=240:192,setsar=4/3 {H264} -pix_fmt yuv420p -flags +ildct",
}
COPIED = list(CAMERAS)[:3]


def spooled(path):
    spool = Spool()
    decoder = Decoder(on_mark=spool.note)
    for packet in Files([path]).packets():
        decoder.feed(packet)
        spool.append(packet, packet.order_s)
    return spool


@pytest.fixture(scope="module")
def cameras(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cameras")
    outputs = [part for name, coding in CAMERAS.items() for part in (coding, "-threads 1", folder / name)]
    ffmpeg("-f lavfi -i testsrc2=s=320x192:d=5", *outputs)
    return folder


@pytest.mark.parametrize("name", CAMERAS)
def test_a_replay_holds_the_lap_and_its_margins_in_plain_h264(cameras, name, tmp_path):
    (replay := tmp_path / "lap.mp4").write_bytes(
        Replays(spooled(cameras / name), lambda *_: SPAN_S).lap_video(LAP).content
    )
    ffmpeg("-xerror -i", replay, "-f null -")
    assert replay.read_bytes().count(b"avcC") == 1  # Safari goes by the first description, and FFmpeg by the last
    with av.open(replay) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 320, 192)
    shown, wanted = read(replay)[1], [frame for frame in read(cameras / name)[1] if 1.49 < frame.time_s < 4.51]
    assert times(shown[: len(wanted)]) == pytest.approx([frame.time_s - 1.52 for frame in wanted], abs=0.002)
    assert len(shown) <= len(wanted) + 3
    for one, other in zip(shown, wanted, strict=False):
        apart = np.abs(np.subtract(*(frame.crop((0, 0, 320, 192), (80, 48)) for frame in (one, other)), dtype=float))
        assert apart.mean() == 0 if name in COPIED else apart.mean() < 3


def test_a_large_replay_is_shrunk_and_a_saved_lap_is_not(tmp_path):
    path = ffmpeg("-f lavfi -i testsrc2=s=1920x1080:d=1:r=5", CAMERAS["dongle.avi"], tmp_path / "dongle.avi")
    replays, wanted = Replays(spooled(path), lambda *_: (0.2, 0.6)), read(path)[1][0]
    (tmp_path / "lap.mp4").write_bytes(replays.lap_video(LAP).content)
    zipfile.ZipFile(io.BytesIO(replays.lap_case(LAP).content)).extractall(tmp_path)
    for name, size in (("lap.mp4", (960, 540)), ("video.mp4", (1920, 1080))):
        shown = read(tmp_path / name)[1][0]
        small, true = (frame.crop((0, 0, *frame.size), (96, 54)) for frame in (shown, wanted))
        assert shown.size == size and np.abs(np.subtract(small, true, dtype=float)).mean() < 3


def test_chromium_plays_a_replay_slowed_down(cameras, page, tmp_path):
    script = """async (video) => {
        video.playbackRate = 0.25;
        await video.play();
        video.currentTime = 2.9;
        await new Promise((done, failed) => { video.onended = done; video.onerror = failed; });
        return [video.duration, video.videoWidth, video.playbackRate];
    }"""
    for name in ("b-frames.mp4", "stream.ts", "dongle.avi"):
        (tmp_path / f"{name}.mp4").write_bytes(
            Replays(spooled(cameras / name), lambda *_: SPAN_S).lap_video(LAP).content
        )
        (tmp_path / "page.html").write_text(f'<video muted src="{name}.mp4"></video>')
        page.goto((tmp_path / "page.html").as_uri())
        assert page.eval_on_selector("video", script) == [pytest.approx(3.0, abs=0.15), 320, 0.25]


def test_what_is_gone_is_said_to_be(cameras):
    spool = spooled(cameras / "stream.ts")
    for span_s in (None, (90.0, 99.0)):
        with pytest.raises(NotFoundError, match="gone"):
            Replays(spool, lambda *_, span_s=span_s: span_s).lap_video(LAP)
    replays = Replays(spool, lambda *_: SPAN_S)
    assert replays.lap_video(LAP).content is replays.lap_video(LAP).content
    assert zipfile.ZipFile(io.BytesIO(replays.lap_case(LAP).content)).namelist() == ["video.mp4", "README.txt"]
    replays.clear()
    for route in (replays.lap_video, replays.lap_case):
        with pytest.raises(NotFoundError, match="gone"):
            route(LAP)


def test_a_panning_cameras_marks_are_made_on_frames_whose_view_is_their_own(cameras):
    def view(frame):
        return View((320, 192), 300.0, pan_rad=0.01 * frame, tilt_rad=-0.3)

    venue, looked = SimpleNamespace(mount=None, track=Track(), finish_rays=None), [view(2 * one) for one in range(60)]
    venue.finish_rays = view(45).rays_from_pixels(np.array([(160.0, 80), (160, 120)]))
    replays = Replays(spooled(cameras / "stream.ts"), lambda *_: SPAN_S)
    updates = [
        Update(one / 25, "tracking", fit=Fit("laps_only"), venue=venue, view=looked[one // 2]) for one in range(120)
    ]
    assert list(replays.watching(updates)) == updates
    text = zipfile.ZipFile(io.BytesIO(replays.lap_case(LAP).content)).read("calibration.toml").decode()
    line = parse_calibration(text).finish_line
    assert np.abs(view(round(line.time_s * 25)).pixels_from_rays(venue.finish_rays) - line.pixels).max() < 0.2


def test_video_ages_only_once_the_survey_is_over_and_the_pipeline_has_passed_it(cameras, monkeypatch):
    monkeypatch.setattr("appliance.video.spool.KEPT_S", 1.5)
    spool, last = spooled(cameras / "stream.ts"), next(Files([cameras / "stream.ts"]).packets())
    oldest_s = []
    for state, taken in (("learning", 124), ("tracking", 30), ("tracking", 124)):
        spool.take(taken)
        list(Replays(spool).watching([Update(0.0, state)]))
        spool.append(last, 5.0)
        oldest_s.append(spool.oldest_s)
    assert oldest_s == [0, 1, 2]


def test_a_saved_case_gives_the_same_lap(tmp_path):
    scene = Scene(3, Options("train", "corner", 1, seconds=23, size=(640, 360), fps=10))
    with (video := tmp_path / "practice.mp4").open("wb") as file:
        encode(map(scene.frame, scene.times_s.tolist()), file, scene.options.size, 10, 20)
    replays = Replays(spooled(video), lambda *_: (lap.crossed_s - lap.lap_time_s, lap.crossed_s))
    updates = replays.watching(follow(Recording([video]), parse_calibration(scene.calibration_toml())))
    lap = standing_laps(lap for update in updates for lap in update.laps)[-1]
    zipfile.ZipFile(io.BytesIO(replays.lap_case(LAP).content)).extractall(tmp_path)
    updates = follow(
        Recording([tmp_path / "video.mp4"]), parse_calibration((tmp_path / "calibration.toml").read_text())
    )
    again = standing_laps(lap for update in updates for lap in update.laps)[-1]
    assert (again.quality, again.lap_time_s) == ("measured", pytest.approx(lap.lap_time_s, abs=0.03))
    assert again.mean_speed_mps == pytest.approx(lap.mean_speed_mps, rel=0.02)
    assert float((tmp_path / "README.txt").read_text().split()[8]) == pytest.approx(again.crossed_s, abs=0.03)
