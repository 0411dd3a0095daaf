"""Rinkside: lap times and speeds for short track skaters, from one camera."""

import os

# Both are read once, when the library loads. Nothing may leave the box, and the matrices here are too small for
# a BLAS thread pool to do anything but spin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
