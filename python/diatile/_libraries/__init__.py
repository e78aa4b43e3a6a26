"""One adapter for each array library. None imports its library before the caller has."""

import importlib
import sys

from diatile._libraries.base import Library
from diatile._libraries.for_dlpack import DLPack
from diatile._libraries.for_numpy import NumPy, Sequences

# The module, its array class, and the adapter.
_OPTIONAL = (("torch", "Tensor", "Torch"), ("cupy", "ndarray", "CuPy"), ("jax", "Array", "Jax"))

_by_class: dict[type[Library], Library] = {}
_by_array_type: dict[type, Library] = {}


def _adapter_class(array: object) -> type[Library]:
    if isinstance(array, NumPy.array_type):
        return NumPy
    for module, array_type, adapter in _OPTIONAL:
        if isinstance(array, getattr(sys.modules.get(module), array_type, ())):
            found: type[Library] = getattr(
                importlib.import_module(f"{__name__}.for_{module}"), adapter
            )
            return found
    return DLPack if hasattr(array, "__dlpack__") else Sequences


def library_of(array: object) -> Library:
    """The adapter for an argument. Arrays of one library get the same object."""
    try:
        return _by_array_type[type(array)]
    except KeyError:
        pass
    adapter = _adapter_class(array)
    return _by_array_type.setdefault(type(array), _by_class.setdefault(adapter, adapter()))
