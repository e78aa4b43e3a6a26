"""What this machine can run, and what it is required to."""

import os
import shutil
import subprocess

import pytest

import diatile

BLUR = 'extern "C" __global__ void blur(float* pixel) { *pixel /= 2; }\nint main() {}\n'


def has_gpu():
    devices = diatile.devices()
    found = len(devices.usable) > 1
    assert found or os.environ.get("DIATILE_REQUIRE_GPU") != "1", devices.gpu_problem
    return found


def may_be_missing(library):
    required = os.environ.get("DIATILE_REQUIRE_LIBRARIES", "").split(",")
    return library in {"torch", "jax", "cupy", "scipy"} and library not in required


def compile_what_is_named(code, folder):
    """Makes the CUDA binaries that a block inspects, or skips it."""
    for name, options in {"a.out": [], "main.cubin": ["-cubin"]}.items():
        if name not in code:
            continue
        if not shutil.which("nvcc"):
            pytest.skip("nvcc is not on PATH")
        (folder / "main.cu").write_text(BLUR)
        command = ["nvcc", "-arch=sm_90", *options, "main.cu", "-o", name]
        subprocess.run(command, cwd=folder, check=True)
