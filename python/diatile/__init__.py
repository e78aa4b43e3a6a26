"""The weighted product A·diag(d)·B and what stands on it, for NumPy, PyTorch, CuPy and JAX.

Arrays are used where they lie, with any strides. A result is an array of the same library on the
same device, and GPU work is queued on that library's current stream.

>>> import diatile
>>> diatile.gram([[1, 2], [3, 4]], [1, -1])
array([[ -8., -10.],
       [-10., -12.]])
"""

from diatile import _core
from diatile import antenna as antenna
from diatile import mp as mp
from diatile._devices import DeviceInfo, DeviceList, devices
from diatile._errors import DeviceError, Error, LinAlgError, ZeroDiagonalError
from diatile._fourier import FourierPlan, Grid, fourier_adjoint, fourier_sum
from diatile._gso import GramSchmidt, gso
from diatile._kernels import (
    ExpectedKernel,
    KernelInfo,
    KernelReport,
    KernelSupport,
    MissingKernel,
    kernels,
)
from diatile._ldl import Inertia, LdlFactor, ldl
from diatile._lll import LllSummary, LllVerdict, check_lll, lll
from diatile._lstsq import LstsqResult, lstsq
from diatile._movement import ratios, transpose, transpose_in_place
from diatile._products import adb, gram

__version__: str = _core.version

__all__ = [
    "DeviceError",
    "DeviceInfo",
    "DeviceList",
    "Error",
    "ExpectedKernel",
    "FourierPlan",
    "GramSchmidt",
    "Grid",
    "Inertia",
    "KernelInfo",
    "KernelReport",
    "KernelSupport",
    "LdlFactor",
    "LinAlgError",
    "LllSummary",
    "LllVerdict",
    "LstsqResult",
    "MissingKernel",
    "ZeroDiagonalError",
    "adb",
    "check_lll",
    "devices",
    "fourier_adjoint",
    "fourier_sum",
    "gram",
    "gso",
    "kernels",
    "ldl",
    "lll",
    "lstsq",
    "ratios",
    "transpose",
    "transpose_in_place",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
