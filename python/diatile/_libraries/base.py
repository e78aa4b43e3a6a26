"""What the bindings ask of an array library."""

from typing import Any, TypeAlias

import numpy as np

from diatile._types import Array

Shape: TypeAlias = tuple[int, ...]

Shared: TypeAlias = tuple[Array, object, bool]
"""The array, a DLPack capsule or exporter of it, and whether its values are conjugated. The
extension's own arrays need no exporter."""

NOT_CAPTURED = "is on the host, which a graph cannot capture"


class Refusal(Exception):
    """Why an argument cannot be used, in words that follow its name."""

    def __init__(self, kind: type[Exception], reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class Library:
    """An adapter. `like` is an array of the library, on the device of the call."""

    priority = 3
    """The first argument with the highest priority makes the result. 0 means no device."""

    def share(self, array: Array, written: bool) -> Shared:
        """Export an array. Work on `stream` must then see its values."""
        raise NotImplementedError

    def admit(self, value: Array) -> None:
        """Refuse an argument, a number too, whose use the library would have to follow."""

    def allocate(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Array:
        """A new row-major array, of the type that NumPy names so, or else of like's."""
        raise NotImplementedError

    def create(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Shared:
        """Allocate an array and share it."""
        return self.share(self.allocate(like, shape, dtype, zeroed), False)

    def convert(self, array: Array, dtype: str) -> Array:
        """A copy in another type."""
        raise NotImplementedError

    def upload(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        """A copy of host values on the GPU."""
        raise NotImplementedError

    def restride(self, array: Array, shape: Shape, strides: Shape) -> Array:
        """Another view from the same first element. Strides count elements."""
        raise Refusal(TypeError, "is of a library that cannot view its memory anew; use transpose")

    def stream(self, index: int) -> int | None:
        """The handle of the current stream. With None, a call uses the default one and waits."""
        return None

    def stream_object(self, index: int) -> Any:
        """The current stream as an object with `synchronize`, if there is one."""
        return None

    def is_capturing(self, index: int) -> bool:
        """Whether the current stream is being recorded into a graph."""
        return False

    def wait_for(self, stream: Any) -> None:
        """Wait for what `stream_object` of any library gave."""
        stream.synchronize()

    def scratch(self, like: Array, size: int) -> tuple[object, int]:
        """The owner and the address of bytes for work on the current stream, if there is one."""
        raise NotImplementedError

    def has_float64(self) -> bool:
        """Whether a result may be float64 or complex128."""
        return True

    def is_out_of_memory(self, error: BaseException) -> bool:
        """Whether an error of the library means that."""
        return isinstance(error, MemoryError)

    def explain(self, error: BaseException, subject: str) -> None:
        """Raise a plainer error about `subject`, such as "adb: a", if there is one."""
        if isinstance(error, Refusal):
            raise error.kind(f"{subject} {error}") from error.__cause__
        if self.is_out_of_memory(error):
            raise MemoryError(f"{subject} does not fit in memory: {error}") from error
