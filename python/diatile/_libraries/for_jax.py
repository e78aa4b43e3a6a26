"""JAX. It shows no stream, so a call waits for its inputs and then for its own work."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np

from diatile._libraries.base import Library, Refusal, Shape, Shared
from diatile._types import Array

# Copies for our own use have the type that was asked for, even without jax_enable_x64.
_enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64


@contextlib.contextmanager
def _placement(like: Array) -> Iterator[None]:
    """Make arrays at once. One is tied to its device only if JAX's own result would be."""
    device = next(iter(like.devices()))
    with jax.default_device(device), jax.transfer_guard("allow"), jax.ensure_compile_time_eval():
        yield


def _placed(array: Array, like: Array) -> Array:
    return jax.device_put(array, next(iter(like.devices()))) if like.committed else array


class Jax(Library):
    def share(self, array: Array, written: bool) -> Shared:
        if isinstance(array, jax.core.Tracer):
            raise Refusal(
                TypeError,
                "is being traced by jit, grad or vmap; call diatile outside them, or through "
                "jax.pure_callback",
            )
        if written:
            raise Refusal(ValueError, "is a JAX array, which is immutable; use the result instead")
        if array.is_deleted():
            raise Refusal(ValueError, "has been deleted or donated")
        if (count := len(array.devices())) != 1:
            raise Refusal(ValueError, f"is spread over {count} devices; put it on one")
        array.block_until_ready()
        try:
            return array, array.__dlpack__(), False
        except (RuntimeError, BufferError, TypeError, AttributeError) as error:
            raise Refusal(TypeError, f"cannot be shared through DLPack: {error}") from error

    def allocate(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Array:
        # From JAX's pool, which holds most of a GPU. Nothing sees the array before it is filled.
        with _placement(like):
            return _placed(jnp.zeros(shape, dtype or like.dtype), like)

    def convert(self, array: Array, dtype: str) -> Array:
        with jax.ensure_compile_time_eval(), _enable_x64(True):
            return array.astype(dtype)

    def upload(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        with _placement(like), _enable_x64(True):
            return jnp.asarray(values)

    def has_float64(self) -> bool:
        return bool(jax.dtypes.canonicalize_dtype(np.float64) == np.float64)

    def is_out_of_memory(self, error: BaseException) -> bool:
        words = ("RESOURCE_EXHAUSTED", "Out of memory")
        return isinstance(error, RuntimeError) and any(word in str(error) for word in words)
