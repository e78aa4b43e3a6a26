"""Each array library on each device, behind one face. Oracles work on NumPy copies."""

import functools
import importlib
import os
import subprocess
import sys
import textwrap
from types import MappingProxyType

import numpy as np
import pytest

import diatile

FLOATING = ["float32", "float64", "complex64", "complex128"]

# JAX would otherwise take three quarters of a GPU that the others need too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def require(name):
    """Import a library, or skip the test unless DIATILE_REQUIRE_LIBRARIES names it."""
    if name in os.environ.get("DIATILE_REQUIRE_LIBRARIES", "").split(","):
        return importlib.import_module(name)
    return pytest.importorskip(name)


@functools.cache
def has_gpu():
    return len(diatile.devices().usable) > 1


def require_gpu():
    if not has_gpu():
        stop = pytest.fail if os.environ.get("DIATILE_REQUIRE_GPU") else pytest.skip
        stop(diatile.devices().gpu_problem)


def run_python(program, **environment):
    """Run a program in a fresh interpreter, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def random(shape, dtype="float64", seed=0):
    generator = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind in "biu":
        return generator.integers(0, 2 if dtype == "bool" else 100, shape).astype(dtype)
    values = generator.uniform(-1, 1, (2, *shape))
    return np.array(values[0] + 1j * values[1] if "complex" in dtype else values[0], dtype)


def assert_product(result, a, d, b):
    """Hold a result against sums in long double, within roundoffs of the terms' magnitudes."""
    wide = np.clongdouble if result.dtype.kind == "c" else np.longdouble
    a, d, b = (np.asarray(operand).astype(wide) for operand in (a, d, b))
    scaled = a * d[..., None, :]
    expected = scaled @ b
    assert result.shape == expected.shape
    bound = 16 * np.finfo(result.dtype).eps * (abs(scaled) @ abs(b))
    assert np.all(abs(result - expected) <= bound)


class NumPy:
    name = "numpy"
    is_mutable = True
    options = MappingProxyType({})

    def put(self, values):
        return np.array(values)

    def get(self, array):
        assert type(array) is np.ndarray
        return array


class NumPyOnGpu(NumPy):
    name = "numpy-device-cuda"
    options = MappingProxyType({"device": "cuda"})


class Torch(NumPy):
    name = "torch"
    device = "cpu"

    def __init__(self):
        self.torch = require("torch")

    def put(self, values):
        return self.torch.from_numpy(np.array(values)).to(self.device)

    def get(self, array):
        assert type(array) is self.torch.Tensor and array.device.type == self.device
        return array.cpu().numpy()


class TorchOnGpu(Torch):
    name = "torch-cuda"
    device = "cuda"


class CuPy(NumPy):
    name = "cupy"

    def __init__(self):
        self.cupy = require("cupy")

    def put(self, values):
        return self.cupy.array(values)

    def get(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()


class Jax(NumPy):
    name = "jax"
    is_mutable = False
    platform = "cpu"

    def __init__(self):
        self.jax = require("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.device = self.jax.devices(self.platform)[0]

    def put(self, values):
        return self.jax.device_put(np.array(values), self.device)

    def get(self, array):
        assert isinstance(array, self.jax.Array) and array.devices() == {self.device}
        return np.asarray(array)


class JaxOnGpu(Jax):
    name = "jax-cuda"
    platform = "gpu"


HOST_SIDES = [NumPy, Torch, Jax]
GPU_SIDES = [NumPyOnGpu, TorchOnGpu, CuPy, JaxOnGpu]
