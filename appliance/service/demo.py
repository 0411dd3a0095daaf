"""The daemon on a simulated camera. The pipeline gets its pixels and a calibration file, and none of its truth."""

from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.rink.calibration import parse_calibration
from appliance.service.daemon import time_practice
from appliance.service.settings import Settings
from appliance.simulator.scene import Options, Scene
from appliance.video.sources import play_frames

SEED = 1
OPTIONS = Options(scenario="train", camera="corner", skaters=4, seconds=600)


def run_demo(http_port: int, mqtt_port: int) -> None:
    """Play the scene at its real pace, with a data folder that is deleted afterwards."""
    print(f"Simulating {OPTIONS.skaters} skaters. Open the page below; Ctrl-C stops.", flush=True)
    scene = Scene(SEED, OPTIONS)
    calibration = parse_calibration(scene.calibration_toml())
    with TemporaryDirectory(prefix="rinkside-demo-") as folder:
        settings = Settings(Path(folder), "demo", None, http_port, mqtt_port)
        time_practice(lambda: play_frames(map(scene.frame, scene.times_s.tolist())), calibration, settings)
