"""Files that are split, damaged, or no video at all."""

import random
from pathlib import Path

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.errors import UserError
from appliance.video.recording import Recording
from tests.video.footage import X264, breaks, ffmpeg, read, times


def test_a_camcorders_split_files_are_one_recording(good, tmp_path):
    whole = ffmpeg("-i", good.path, "-c copy", tmp_path / "whole.m2ts").read_bytes()
    cuts = [0, len(whole) // 400 * 192, len(whole) - 192 * 40, len(whole)]
    paths = [tmp_path / f"0000{index}.MTS" for index in range(3)]
    for path, start, end in zip(paths, cuts, cuts[1:], strict=False):
        path.write_bytes(whole[start:end])
    recording, frames = read(*paths)
    assert (len(frames), breaks(frames), recording.warnings) == (100, [], [])
    good.assert_timed(frames)


@pytest.mark.parametrize(("kind", "restart", "marked"), [("ts", 0, []), ("ts", 1, [2.0]), ("mp4", 1, [2.0])])
def test_chapters_that_stand_alone_follow_on(good, tmp_path, kind, restart, marked):
    split = f"-f segment -segment_time 2 -reset_timestamps {restart}"
    ffmpeg("-i", good.path, X264, split, tmp_path / f"%d.{kind}")
    recording, frames = read(tmp_path / f"0.{kind}", tmp_path / f"1.{kind}")
    assert (len(frames), breaks(frames)) == (100, pytest.approx(marked, abs=0.001))
    assert recording.duration_s == pytest.approx(4, abs=0.1)
    good.assert_timed(frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_truncated_recording_gives_what_it_holds_and_a_warning(good, tmp_path, name):
    path = ffmpeg("-i", good.path, X264, "-movflags faststart", tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 55 // 100])
    recording, frames = read(path)
    assert 45 < len(frames) < 60
    assert "cut short" in recording.warnings[0] or "damaged at 2." in recording.warnings[0]
    good.assert_timed(frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_corrupt_pictures_are_left_out(good, tmp_path, name):
    path = ffmpeg("-i", good.path, "-c copy", tmp_path / name)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 6000] = random.Random(1).randbytes(6000)
    path.write_bytes(data)
    recording, frames = read(path)
    assert 75 < len(frames) < 100
    assert frames[-1].time_s == 3.96
    assert "damaged at" in recording.warnings[0]
    good.assert_timed(frames)


def test_a_smear_that_outlasts_the_wait_for_a_key_frame_is_handed_on_as_doubtful(good, tmp_path):
    path = ffmpeg("-i", good.path, X264, "-g 1000", tmp_path / "a.mp4")
    with av.open(path) as container:
        middle = [packet.pos + packet.size // 2 for packet in container.demux() if packet.size][20]
    data = bytearray(path.read_bytes())
    data[middle : middle + 200] = bytes(200)
    path.write_bytes(data)
    _, frames = read(path)
    assert len(frames) == pytest.approx(50, abs=2)
    assert breaks(frames) == [time_s for time_s in times(frames) if time_s > 0.8]


@pytest.fixture(scope="module")
def small(good, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    coding = f"-frames:v 12 -vf scale=192:108 {X264} -crf 30 -bf 2"
    return [ffmpeg("-i", good.path, coding, folder / name) for name in ("a.mp4", "a.ts", "a.mkv", "a.avi")]


@settings(max_examples=200)
@given(st.integers(0, 3), st.integers(0, 2**32), st.integers(1, 40))
def test_any_damage_gives_rising_frames_or_one_sentence(small, which, seed, count):
    chance, data = random.Random(seed), bytearray(small[which].read_bytes())
    for _ in range(count):
        data[chance.randrange(len(data))] = chance.randrange(256)
    path = small[which].with_stem("damaged")
    path.write_bytes(data)
    try:
        _, frames = read(path)
    except UserError as error:
        assert str(error).endswith(".") and "\n" not in str(error)
    else:
        assert times(frames) == sorted(set(times(frames)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "is empty"),
        ("notes.txt", b"Group A skates at seven.\n" * 400, "not a video"),
        ("notes.mp4", b"Group A skates at seven.\n", "not a video"),
        ("noise.MTS", random.Random(2).randbytes(50_000), "not a video"),
        ("sound.wav", "-f lavfi -i sine -t 1 -map 1", "sound but no video"),
        ("cover.mp3", "-f lavfi -i sine=d=1 -map 1 -map 0 -frames:v 1 -c:v mjpeg", "sound but no video"),
        ("photo.jpg", "-frames:v 1", "still picture"),
        ("photo.png", "-frames:v 1", "still picture"),
        ("photo.mp4", "-frames:v 1", "still picture"),
        ("bare.h264", "-c copy", "without their capture times"),
        ("huge.mp4", f"-frames:v 2 -vf scale=5120:2880 {X264}", "5120x2880 pixels, and the most is 4096x2304"),
        ("tiny.mp4", "-frames:v 2 -vf scale=64:36", "the least is 96"),
        ("capped.mp4", f"-t 1 -vf drawbox=t=fill {X264}", "its picture is black"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_what_is_no_video_is_refused_by_name(good, tmp_path, name, content, cause):
    path = tmp_path / name
    path.write_bytes(content) if isinstance(content, bytes) else ffmpeg("-i", good.path, content, path)
    with pytest.raises(UserError, match=cause) as refusal:
        Recording([path])
    assert str(refusal.value).startswith(str(path))


def test_paths_that_are_no_file_are_refused(good, tmp_path):
    cases = {tmp_path / "gone.mp4": "does not exist", tmp_path: "is a folder", Path("/dev/null"): "device or a pipe"}
    for path, cause in {**cases, good.path: "given twice", good.path / "below": "not a directory"}.items():
        with pytest.raises(UserError, match=f"(?i){cause}"):
            Recording([good.path, path])


def test_an_mp4_that_was_never_finished_is_named_as_such(good, tmp_path):
    (tmp_path / "a.mp4").write_bytes(good.path.read_bytes()[:100_000])
    with pytest.raises(UserError, match="too damaged to open"):
        Recording([tmp_path / "a.mp4"])


@pytest.mark.parametrize("name", ["concat:a|b.mp4", "100%d é 氷.mp4", "-i.mp4", "wrong.txt"])
def test_a_name_is_only_a_name(good, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(good.path.read_bytes())
    assert Recording([Path(name)]).duration_s == 4
