"""Where work can run."""

from dataclasses import dataclass

from diatile import _core


@dataclass(frozen=True)
class DeviceInfo:
    """The CPU, or one GPU.

    Attributes:
        device: "cpu" or "cuda:N", as the `device` keyword takes it.
        name: The model.
        architecture: "sm_90", or the CPU's SIMD instruction set.
        processors: Multiprocessors, or the default thread count.
        memory: Bytes.
    """

    device: str
    name: str
    architecture: str
    processors: int
    memory: int


@dataclass(frozen=True)
class DeviceList:
    """What `devices` found.

    Attributes:
        usable: The CPU first, then each usable GPU.
        gpu_problem: Why no GPU is usable, or why one is left out; else empty.
    """

    usable: tuple[DeviceInfo, ...]
    gpu_problem: str


def devices() -> DeviceList:
    """List the CPU and the usable GPUs.

    This starts the CUDA driver if there is one. A missing driver or GPU is reported, not raised.
    """
    usable, gpu_problem = _core.devices()
    return DeviceList(tuple(DeviceInfo(*fields) for fields in usable), gpu_problem)
