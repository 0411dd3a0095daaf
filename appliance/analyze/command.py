"""The command behind `rinkside analyze`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

from appliance import pipeline
from appliance.analyze.overlay import Journal, write_overlay
from appliance.analyze.results import staging
from appliance.analyze.table import lap_table
from appliance.rink.calibration import Calibration
from appliance.rink.track import Track
from appliance.store.exports import TrackWriter, standing_laps, write_laps
from appliance.timing.records import Lap
from appliance.video.frame import Frame
from appliance.video.recording import Recording

Timed = TypeVar("Timed", Frame, pipeline.Update)

LAPS, TRACKS, OVERLAY = "laps.csv", "tracks.csv", "overlay.mp4"


def analyze(videos: list[Path], out: Path, calibration: Calibration | None, overlay: bool) -> None:
    """Find the laps and paths in one recording, write them to the folder `out`, and print the laps."""
    recording = Recording(videos)
    names = [LAPS, TRACKS, OVERLAY] if overlay else [LAPS, TRACKS]
    errors = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with (
        staging(out, names, videos) as folder,
        (folder / "positions").open("w+b") as positions,
        Progress(console=errors, transient=errors.is_terminal, refresh_per_second=4) as progress,
    ):
        journal = Journal(positions) if overlay else None
        updates = pipeline.follow(recording, calibration, outlines=overlay)
        laps, track = _export(_shown(updates, progress, "Following skaters", recording.duration_s), folder, journal)
        if journal:
            frames = _shown(recording.frames(), progress, "Drawing the overlay", recording.duration_s)
            write_overlay(folder / OVERLAY, frames, recording.size, journal.read(), laps, track)
    _report(laps, calibration is not None, [out / name for name in names])
    for warning in recording.warnings:
        errors.print(f"Warning: {warning}", style="yellow", soft_wrap=True)


def _shown(items: Iterable[Timed], progress: Progress, description: str, duration_s: float) -> Iterator[Timed]:
    task = progress.add_task(description, total=duration_s or None)
    for item in items:
        if isinstance(item, Frame) or item.state != "learning":
            progress.update(task, completed=item.time_s)
        yield item
    progress.update(task, total=1, completed=1)


def _export(
    updates: Iterable[pipeline.Update], folder: Path, journal: Journal | None
) -> tuple[list[Lap], Track | None]:
    """Write both CSV files. Returns the standing laps, and the track as it was known in the end."""
    revisions: list[Lap] = []
    track = None
    with (folder / TRACKS).open("w", encoding="utf-8", newline="") as file:
        tracks = TrackWriter(file)
        for update in updates:
            tracks.write(update.settled)
            revisions += update.laps
            track = update.track or track
            if journal:
                journal.write(update.settled)
    with (folder / LAPS).open("w", encoding="utf-8", newline="") as file:
        write_laps(file, revisions)
    return standing_laps(revisions), track


def _report(laps: list[Lap], calibrated: bool, written: list[Path]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if timed := [lap for lap in laps if lap.lap_time_s is not None]:
        console.print(lap_table(timed))
    elif laps:
        console.print(f"Nobody finished a whole lap. Crossings of the finish line: {len(laps)}.")
    elif calibrated:
        console.print("Nobody crossed the finish line.")
    else:
        console.print("No laps: timing them needs a finish line, from --calibration.")
    console.print(f"Wrote {', '.join(map(str, written))}", soft_wrap=True)
