"""What this machine can run, and what it is required to."""

import os

import diatile


def has_gpu():
    devices = diatile.devices()
    found = len(devices.usable) > 1
    assert found or os.environ.get("DIATILE_REQUIRE_GPU") != "1", devices.gpu_problem
    return found


def may_be_missing(library):
    required = os.environ.get("DIATILE_REQUIRE_LIBRARIES", "").split(",")
    return library in {"torch", "jax", "cupy", "scipy"} and library not in required
