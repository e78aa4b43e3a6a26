from collections.abc import Sequence
from typing import Any, TypeAlias

from diatile._types import Array, Integer, Number, Triangle

# device, threads, workspace_limit
_Settings: TypeAlias = tuple[object, Integer | None, Integer | None]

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
