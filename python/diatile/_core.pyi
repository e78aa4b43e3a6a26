from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeAlias

from diatile._types import Array, FourierMethod, Integer, Number, Triangle

# device, threads, workspace_limit
_Settings: TypeAlias = tuple[object, Integer | None, Integer | None]
# tolerance, method, the name of the dtype, memory_limit
_Choices: TypeAlias = tuple[SupportsFloat, FourierMethod, str | None, Integer | None]
# method, description, dtype, device, the number of positions, the shape of the directions
_Facts: TypeAlias = tuple[FourierMethod, str, str, str, int, tuple[int, ...]]

version: str

def devices() -> tuple[list[tuple[str, str, str, int, int]], str]: ...
def adb(
    a: Array,
    d: Array | None,
    b: Array,
    out: Array | None,
    alpha: Number,
    beta: Number,
    triangle: Triangle,
    settings: _Settings,
    /,
) -> Array: ...
def gram(
    x: Array,
    d: Array | None,
    out: Array | None,
    alpha: Number,
    beta: Number,
    conjugate: bool,
    settings: _Settings,
    /,
) -> Array: ...
def transpose(
    a: Array,
    axes: Sequence[Integer] | None,
    out: Array | None,
    scale: Number,
    conjugate: bool,
    settings: _Settings,
    /,
) -> Array: ...
def transpose_in_place(
    a: Array, scale: Number, conjugate: bool, layout: list[tuple[int, ...]], settings: _Settings, /
) -> None: ...
def ratios(
    a: Array,
    out: Array | None,
    triangle: Triangle,
    transposed: Array | bool | None,
    first_zeros: Array | None,
    check: bool | None,
    settings: _Settings,
    /,
) -> tuple[Array, Array | None, tuple[tuple[int, ...], int, int] | None]: ...
def fourier(
    is_adjoint: bool,
    positions: Array,
    input: Array,
    directions: Array,
    is_grid: bool,
    out: Array | None,
    choices: _Choices,
    settings: _Settings,
    /,
) -> tuple[Array, FourierMethod]: ...
def make_fourier_plan(
    positions: Array, directions: Array, is_grid: bool, choices: _Choices, settings: _Settings, /
) -> tuple[object, _Facts]: ...
def run_fourier_plan(
    plan: object, is_adjoint: bool, input: Array, out: Array | None, /
) -> Array: ...
def kernels(
    path: bytes,
    kernel: str,
    block: Sequence[int] | None,
    grid: Sequence[int] | None,
    shared: int,
    opt_in: bool,
    arch: str,
    expect: Sequence[str],
    exact: bool,
    source: Sequence[bytes],
    /,
) -> dict[str, Any]: ...
