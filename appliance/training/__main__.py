"""`python -m appliance.training`: rebuild the shipped models from the simulator."""

from pathlib import Path

import cv2
from rich.progress import track

from appliance.tracking.body import MODEL, BodyForest
from appliance.training import body, poses
from appliance.training.examples import examples

UNSEEN_SEEDS = range(10)


def main() -> None:
    """Write the pose bank and the body forest into the package."""
    cv2.setNumThreads(1)
    poses.write()
    onnx = body.fit(example for seed in track(body.SEEDS, "Filming venues") for example in examples(seed))
    Path(str(MODEL)).write_bytes(onnx)
    overlap = body.overlap(BodyForest(onnx), (example for seed in UNSEEN_SEEDS for example in examples(seed)))
    print(f"Wrote {MODEL} ({len(onnx) // 1000} kB). Overlap with true bodies at unseen venues: {overlap:.3f}")


if __name__ == "__main__":
    main()
