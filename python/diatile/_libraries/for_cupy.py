"""CuPy."""

from typing import Any

import cupy
import numpy as np

from diatile._libraries.base import NOT_CAPTURED, Library, Refusal, Shape, Shared
from diatile._types import Array

_NO_SYNCHRONISATION = -1


class CuPy(Library):
    def __init__(self) -> None:
        self._held_by_graphs: list[Array] = []

    def _temporary(self, array: Array) -> Array:
        # CuPy's pool knows nothing of graphs, and would lend this memory again.
        if self.is_capturing(array.device.id):
            self._held_by_graphs.append(array)
        return array

    def share(self, array: Array, written: bool) -> Shared:
        if any(stride % array.itemsize for stride in array.strides):
            if written:
                raise Refusal(ValueError, "has strides that are not whole elements")
            with array.device:
                array = self._temporary(array.copy())
        try:
            return array, array.__dlpack__(stream=_NO_SYNCHRONISATION), False
        except (BufferError, ValueError, TypeError) as error:
            raise Refusal(TypeError, f"cannot be shared through DLPack: {error}") from error

    def allocate(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Array:
        with like.device:
            return (cupy.zeros if zeroed else cupy.empty)(shape, dtype or like.dtype)

    def convert(self, array: Array, dtype: str) -> Array:
        with array.device:
            return self._temporary(array.astype(dtype))

    def upload(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        if self.is_capturing(like.device.id):
            raise Refusal(ValueError, NOT_CAPTURED)
        with like.device:
            return cupy.asarray(np.array(values))

    def restride(self, array: Array, shape: Shape, strides: Shape) -> Array:
        return cupy.ndarray(
            shape, array.dtype, array.data, tuple(s * array.itemsize for s in strides)
        )

    def stream(self, index: int) -> int | None:
        handle: int = cupy.cuda.get_current_stream(index).ptr
        return handle

    def stream_object(self, index: int) -> Any:
        return cupy.cuda.get_current_stream(index)

    def is_capturing(self, index: int) -> bool:
        with cupy.cuda.Device(index):
            return bool(cupy.cuda.get_current_stream().is_capturing())

    def scratch(self, like: Array, size: int) -> tuple[object, int]:
        memory = self._temporary(self.allocate(like, (size,), "uint8", False))
        return memory, memory.data.ptr
