"""Any other library with DLPack. Its own arrays come back if it has the array API too."""

from typing import Any

import numpy as np

from diatile._libraries.base import Library, Refusal, Shape, Shared
from diatile._types import Array

_GPU_DEVICE_TYPES = (2, 13)
_DEFAULT_STREAM = 1
_NO_NUMPY_TYPE = "is of a type that NumPy lacks, in a library without __array_namespace__"


def _is_on_gpu(array: Array) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _GPU_DEVICE_TYPES


def _namespace(array: Array) -> Any:
    """The array API of the array's library, or None where NumPy can stand in."""
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    if _is_on_gpu(array):
        raise Refusal(
            TypeError,
            f"needs a new array, but {type(array).__name__} has no __array_namespace__ to make "
            "one; pass out and arrays of one type",
        )
    return None


class DLPack(Library):
    priority = 2

    def share(self, array: Array, written: bool) -> Shared:
        stream = {"stream": _DEFAULT_STREAM} if _is_on_gpu(array) else {}
        try:
            try:
                return array, array.__dlpack__(**stream, max_version=(1, 0), copy=False), False
            except TypeError:  # It is older than these keywords.
                return array, array.__dlpack__(**stream), False
        except (BufferError, TypeError) as error:
            raise Refusal(TypeError, f"cannot be shared through DLPack: {error}") from error

    def allocate(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Array:
        xp = _namespace(like)
        if xp is None:
            if dtype is None:
                raise Refusal(TypeError, _NO_NUMPY_TYPE)
            return (np.zeros if zeroed else np.empty)(shape, dtype)
        make = xp.zeros if zeroed else xp.empty
        return make(shape, dtype=getattr(xp, dtype) if dtype else like.dtype, device=like.device)

    def convert(self, array: Array, dtype: str) -> Array:
        xp = _namespace(array)
        if xp is None:
            try:
                return np.from_dlpack(array).astype(dtype)
            except (RuntimeError, BufferError) as error:
                raise Refusal(TypeError, _NO_NUMPY_TYPE) from error
        return xp.astype(array, getattr(xp, dtype))

    def upload(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        return _namespace(like).asarray(values, device=like.device)
