"""Transposition, and the division that shares its kernels."""

from collections.abc import Sequence

import numpy as np

from diatile import _core
from diatile._errors import NeedsPrecision, ZeroDiagonalError
from diatile._libraries import library_of
from diatile._memory import refuse_memory, with_memory
from diatile._types import Array, Integer, Number, Scalar, Triangle
from diatile.mp import _operations


def transpose(
    a: Array,
    axes: Sequence[Integer] | None = None,
    *,
    out: Array | None = None,
    scale: Scalar = 1,
    conjugate: bool = False,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
    workspace_limit: Integer | None = None,
    memory_limit: Integer | None = None,
) -> Array:
    """Copy `a` with its axes reordered, like `np.ascontiguousarray(a.transpose(axes))`.

    Elements of any numeric type move bit for bit, unless `scale` or `conjugate` changes them.

    Args:
        a: Up to 8 axes.
        axes: Axis i of the result is axis `axes[i]` of a. None exchanges the last two axes, like
            `a.mT`, whereas `np.transpose` would reverse them all.
        out: Of the result's shape and type, with any strides. It must not overlap a.
        scale: Multiplies each element. A type that cannot hold the product is promoted first.
        conjugate: Conjugates each element before it is scaled.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.
        workspace_limit: The most scratch memory to use, in bytes; 256 MiB by default.
        memory_limit: Work through host arrays in slabs of at most this many bytes in all.

    Returns:
        `out`, or a new row-major array of a's library on its device.

    >>> transpose([[1, 2, 3], [4, 5, 6]]).tolist()
    [[1, 4], [2, 5], [3, 6]]
    """
    settings = device, threads, workspace_limit
    if precision is None:
        try:
            return _core.transpose(
                a, axes, out, scale, conjugate, with_memory(settings, memory_limit)
            )
        except NeedsPrecision:
            pass
    refuse_memory("transpose", memory_limit)
    return _operations.transpose(a, axes, out, scale, conjugate, settings, precision)


def transpose_in_place(
    a: Array,
    *,
    scale: Number = 1,
    conjugate: bool = False,
    threads: Integer | None = None,
    workspace_limit: Integer | None = None,
) -> Array:
    """Exchange the last two axes of `a` within its own memory.

    It needs at most 5% of a, or 16 MiB, as scratch memory. Ctrl-C waits until it has finished, and
    the KeyboardInterrupt then holds the result as its attribute `transposed`.

    Args:
        a: A writable NumPy, PyTorch or CuPy array of shape (..., m, n). A matrix that is not square
            must have no gaps, and afterward `a` itself shows its entries out of order.
        scale: Multiplies each element. Any value but 1 needs a floating type.
        conjugate: Conjugates each element before it is scaled.
        threads: CPU threads. By default, as many as OpenMP would use.
        workspace_limit: The most scratch memory to use, in bytes.

    Returns:
        A view of a's memory, of shape (..., n, m), in a's storage order.

    >>> transpose_in_place(np.arange(6).reshape(2, 3)).tolist()
    [[0, 3], [1, 4], [2, 5]]
    """
    layout: list[tuple[int, ...]] = []
    try:
        _core.transpose_in_place(a, scale, conjugate, layout, (None, threads, workspace_limit))
        return library_of(a).restride(a, *layout)
    except BaseException as interruption:
        if layout:
            vars(interruption)["transposed"] = library_of(a).restride(a, *layout)
        raise


def ratios(
    a: Array,
    *,
    out: Array | None = None,
    triangle: Triangle = "lower",
    transposed: Array | bool | None = None,
    first_zeros: Array | None = None,
    check: bool | None = None,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
    workspace_limit: Integer | None = None,
) -> Array:
    """Divide each column by its diagonal entry: `out[i, j] = a[i, j] / a[j, j]` in a triangle.

    The other entries are copied. These are the multipliers of LU and LDLᵀ. Types promote as for
    `adb`.

    Args:
        a: Shape (..., m, n).
        out: Of a's shape and the promoted type. It may be `a`, and must not overlap it otherwise.
        triangle: The entries to divide, diagonal included. "upper" and "both" need m >= n.
        transposed: An array of shape (..., n, m) that gets the transpose of the result from the
            same pass. With True, a new one is made and returned too.
        first_zeros: An int64 array of shape (...) that gets, for each matrix, the index of its
            first zero on the diagonal, or -1. Filling it does not wait for a GPU.
        check: Whether a zero on the diagonal raises, once the outputs hold its infinities and NaN.
            By default it does, except for PyTorch and CuPy arrays on a GPU: there True is
            needed, and waits for the stream.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.
        workspace_limit: The most scratch memory to use, in bytes; 256 MiB by default.

    Returns:
        `out`, or a new array of a's library on its device. With `transposed=True`, a pair of that
        and its transpose.

    Raises:
        ZeroDiagonalError: See `check`.

    >>> ratios([[2, 7], [1, 4]]).tolist()
    [[1.0, 7.0], [0.5, 1.0]]
    """
    if isinstance(transposed, np.bool_):
        transposed = bool(transposed)
    settings, found = (device, threads, workspace_limit), None
    if precision is None:
        try:
            found = _core.ratios(a, out, triangle, transposed, first_zeros, check, settings)
        except NeedsPrecision:
            found = None
    result, twin, zero = found or _operations.ratios(
        a, out, triangle, transposed, first_zeros, check, settings, precision
    )
    if zero is not None:
        shape, matrix, index = zero
        raise ZeroDiagonalError(tuple(map(int, np.unravel_index(matrix, shape[:-2]))), index)
    return (result, twin) if transposed is True else result
