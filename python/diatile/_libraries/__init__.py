"""One adapter for each array library. None imports its library before the caller has."""

import importlib
import sys

import numpy as np

from diatile import _core
from diatile._libraries.base import Library
from diatile._libraries.for_dlpack import DLPack
from diatile._libraries.for_numpy import Limbs, NumPy, Sequences

# The module, its array class, and the adapter.
_OPTIONAL = (("torch", "Tensor", "Torch"), ("cupy", "ndarray", "CuPy"), ("jax", "Array", "Jax"))

_adapters: dict[type[Library], Library] = {}


def _adapter_class(array: object) -> type[Library]:
    if isinstance(array, np.ndarray):
        return NumPy
    if isinstance(array, _core.Packed):
        return Limbs
    for library, array_class, adapter in _OPTIONAL:
        if isinstance(array, getattr(sys.modules.get(library), array_class, ())):
            module = importlib.import_module(f"{__name__}.for_{library}")
            found: type[Library] = getattr(module, adapter)
            return found
    return DLPack if hasattr(array, "__dlpack__") else Sequences


def library_of(array: object) -> Library:
    """The adapter for arguments of this one's type. All types of a library get the same object."""
    adapter = _adapter_class(array)
    return _adapters.setdefault(adapter, adapter())
