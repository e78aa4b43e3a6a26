"""PyTorch."""

from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from diatile._libraries.base import NOT_CAPTURED, Library, Refusal, Shape, Shared
from diatile._types import Array

# The public way builds a Stream object, which takes a tenth of a small call's time.
_current_stream = getattr(
    torch._C,
    "_cuda_getCurrentRawStream",
    lambda index: torch.cuda.current_stream(index).cuda_stream,
)
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)
_dispatch_modes = getattr(torch._C, "_len_torch_dispatch_stack", lambda: 1)


def _refuse_tracing() -> None:
    """A trace would hold the empty result, but not the work that fills it."""
    if _is_jit_tracing() or (_dispatch_modes() and _is_fx_tracing()):
        raise Refusal(TypeError, "is being traced by PyTorch, which cannot record diatile's work")


def _is_fx_tracing() -> bool:
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None


class Torch(Library):
    def admit(self, value: Array) -> None:
        if (value.requires_grad and torch.is_grad_enabled()) or (
            forward_ad._current_level >= 0 and forward_ad.unpack_dual(value).tangent is not None
        ):
            raise Refusal(
                ValueError,
                "requires a gradient, which diatile does not compute; use .detach() or "
                "torch.no_grad()",
            )

    def share(self, array: Array, written: bool) -> Shared:
        if array.requires_grad or forward_ad._current_level >= 0:
            self.admit(array)
        conjugated = array.is_conj()
        if array.is_neg() or (conjugated and array.element_size() < 8):
            if written:
                raise Refusal(ValueError, "is a negated or conjugated view, and cannot be written")
            array, conjugated = array.resolve_neg().resolve_conj(), False
        try:
            capsule = to_dlpack(array)
        except (RuntimeError, BufferError, ValueError) as error:
            raise Refusal(
                TypeError,
                f"must be a dense tensor on the CPU or a CUDA GPU, outside torch.func ({error})",
            ) from error
        if written:
            _refuse_tracing()
            # Autograd may have saved the old values, and must notice that they are gone.
            torch.autograd.graph.increment_version(array)
        return array, capsule, conjugated

    def create(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Shared:
        _refuse_tracing()
        # PyTorch parses `size` in half the time as a keyword.
        array = like.new_empty(size=shape, dtype=getattr(torch, dtype) if dtype else None)
        return (array.zero_() if zeroed else array), to_dlpack(array), False

    def convert(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(torch, dtype))

    def upload(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        if self.is_capturing(like.device.index):
            raise Refusal(ValueError, NOT_CAPTURED)
        # CUDA has copied pageable memory by the time that this returns.
        return torch.from_numpy(np.array(values)).to(like.device, non_blocking=True)

    def restride(self, array: Array, shape: Shape, strides: Shape) -> Array:
        return array.as_strided(shape, strides)

    def stream(self, index: int) -> int | None:
        handle: int = _current_stream(index)
        return handle

    def stream_object(self, index: int) -> Any:
        return torch.cuda.current_stream(index)

    def is_capturing(self, index: int) -> bool:
        with torch.cuda.device(index):
            return bool(torch.cuda.is_current_stream_capturing())

    def scratch(self, like: Array, size: int) -> tuple[object, int]:
        # In a capture this comes from the graph's own pool.
        memory = like.new_empty(size=(size,), dtype=torch.uint8)
        return memory, memory.data_ptr()

    def is_out_of_memory(self, error: BaseException) -> bool:
        words = ("can't allocate memory", "size calculation overflowed")
        return isinstance(error, torch.cuda.OutOfMemoryError) or (
            isinstance(error, RuntimeError) and any(word in str(error) for word in words)
        )
