"""Rinkside: lap times and speeds for short track skaters, from one camera."""

import os

# Each is read once, when its library loads. Nothing may leave the box, and the matrices and pictures here are too
# small for a thread pool to do anything but spin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
