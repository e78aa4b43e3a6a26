"""Sums of plane waves, such as the far field of an antenna array."""

from typing import Any, SupportsFloat

import numpy as np

from diatile import _core
from diatile._turns import Turns
from diatile._types import Array, FourierMethod, Integer


class Grid:
    """Directions at every combination of one value from each of 1 to 3 vectors.

    The vectors need not be evenly spaced. A sum over `Grid(u, v)` has the shape
    (..., len(u), len(v)), as from `np.meshgrid(u, v, indexing="ij")`.

    Attributes:
        axes: The vectors, which are not copied.
    """

    __slots__ = ("axes",)

    def __init__(self, *axes: Array) -> None:
        if not 1 <= len(axes) <= 3:
            raise ValueError(f"Grid: it takes 1 to 3 vectors, but got {len(axes)}")
        self.axes = axes

    def __repr__(self) -> str:
        return f"Grid({', '.join(map(repr, self.axes))})"


def _unpacked(directions: Array | Grid) -> tuple[Any, bool]:
    return (directions.axes, True) if isinstance(directions, Grid) else (directions, False)


def _type_name(dtype: Any) -> str | None:
    if dtype is None:
        return None
    try:
        return str(np.dtype(dtype).name)
    except (TypeError, ValueError):
        return str(dtype).removeprefix("torch.")


def fourier_sum(
    positions: Array,
    weights: Array,
    directions: Array | Grid,
    tolerance: SupportsFloat = 1e-6,
    *,
    method: FourierMethod = "auto",
    dtype: object = None,
    memory_limit: Integer | None = None,
    return_method: bool = False,
    out: Array | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> Array:
    """Compute out[n] = Σₘ weights[m]·exp(+2πi·positions[m]·directions[n]).

    With positions in wavelengths and directions as direction cosines, this is the far field of an
    antenna array. On a GPU the call waits for the stream once; those of a `FourierPlan` do not.

    Args:
        positions: Real, of shape (M, dim) with dim from 1 to 3, or (M,). Coordinates are never
            rounded, whatever the type of the result.
        weights: Real or complex, of shape (..., M). Leading axes give several sums at once.
        directions: Real, of shape (N, dim) or (N,), or a `Grid` of dim vectors.
        tolerance: No entry is further from the exact sum than tolerance·Σ|weights|. It must be
            below 1, and at least 2.4e-7 for complex64 or 1e-13 for complex128.
        method: "direct", "separable" (for a grid of 2 or 3 vectors), "nufft", or "auto" for the
            one that is estimated to be fastest.
        dtype: complex64 or complex128. By default that of `out`, or else complex64 if the arrays
            promote to single precision and that can meet the tolerance.
        memory_limit: The most bytes for a method's grids and tables. By default, half of what is
            free.
        return_method: Return a pair: the result, and the name of the method that ran.
        out: Of the result's shape, with any strides. It must not overlap an input.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.

    Returns:
        `out`, or a new array of the inputs' library on their device. Its shape is (..., N), or
        (..., len(u), len(v)) for `Grid(u, v)`.

    >>> abs(fourier_sum([0, 0.5], [1, 1], [0, 0.5, 1])).round(3).tolist()
    [2.0, 1.414, 0.0]
    """
    choices = (tolerance, method, _type_name(dtype), memory_limit)
    result, chosen = _core.fourier(
        False, positions, weights, *_unpacked(directions), out, choices, (device, threads, None)
    )
    return (result, chosen) if return_method else result


def fourier_adjoint(
    positions: Array,
    values: Array,
    directions: Array | Grid,
    tolerance: SupportsFloat = 1e-6,
    *,
    method: FourierMethod = "auto",
    dtype: object = None,
    memory_limit: Integer | None = None,
    return_method: bool = False,
    out: Array | None = None,
    device: object = None,
    threads: Integer | None = None,
) -> Array:
    """Compute out[m] = Σₙ values[n]·exp(-2πi·positions[m]·directions[n]).

    This is the adjoint of `fourier_sum`, which describes the other arguments. No entry is further
    from the exact sum than tolerance·Σ|values|.

    Args:
        values: Real or complex, of shape (..., N), or (..., len(u), len(v)) for `Grid(u, v)`.

    Returns:
        `out`, or a new array of the inputs' library on their device, of shape (..., M).

    >>> fourier_adjoint([0.25], [3], [1]).imag.round(3).tolist()
    [-3.0]
    """
    choices = (tolerance, method, _type_name(dtype), memory_limit)
    result, chosen = _core.fourier(
        True, positions, values, *_unpacked(directions), out, choices, (device, threads, None)
    )
    return (result, chosen) if return_method else result


class FourierPlan:
    """The part of `fourier_sum` that depends only on positions and directions, done once.

    The arguments are those of `fourier_sum`. The plan keeps no reference to the arrays, and has
    memory of its own until it is deleted. Its results have one type, whatever the weights' is:
    `dtype`, or else complex64 if the coordinates promote to single precision and that can meet the
    tolerance.

    Calls take arrays of any library on the plan's device, and host arrays are copied to it. On a
    GPU they are queued on the current stream without waiting, and can be captured in a CUDA graph,
    which the plan must outlive. Calls from several threads take turns, and one on another stream
    than the last first waits for that stream.

    >>> plan = FourierPlan([0, 0.5], Grid([0, 1]), method="direct")
    >>> abs(plan.sum([[1, 1], [1, -1]])).round(3).tolist()
    [[2.0, 0.0], [0.0, 2.0]]
    """

    def __init__(
        self,
        positions: Array,
        directions: Array | Grid,
        tolerance: SupportsFloat = 1e-6,
        *,
        method: FourierMethod = "auto",
        dtype: object = None,
        memory_limit: Integer | None = None,
        device: object = None,
        threads: Integer | None = None,
    ) -> None:
        choices = (tolerance, method, _type_name(dtype), memory_limit)
        self._plan, facts = _core.make_fourier_plan(
            positions, *_unpacked(directions), choices, (device, threads, None)
        )
        self._method, self._description, self._dtype, self._device, count, shape = facts
        self._summary = (
            f"{count} positions, {' x '.join(map(str, shape))} directions, "
            f"tolerance {float(tolerance):g}, {self._method}, {self._dtype} on {self._device}"
        )
        self._turns = Turns("FourierPlan")

    @property
    def method(self) -> FourierMethod:
        """The method that was chosen: "direct", "separable" or "nufft"."""
        return self._method

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the results."""
        return np.dtype(self._dtype)

    @property
    def device(self) -> str:
        """Where the plan runs: "cpu" or "cuda:N"."""
        return self._device

    @property
    def description(self) -> str:
        """One line for people: the method, its arithmetic and sizes, and its memory."""
        return self._description

    def sum(self, weights: Array, *, out: Array | None = None) -> Array:
        """Compute `fourier_sum` of weights of shape (..., M), in `out` or a new array like them."""
        return self._turns.take(_core.run_fourier_plan, self._plan, False, weights, out)

    def adjoint(self, values: Array, *, out: Array | None = None) -> Array:
        """Compute `fourier_adjoint` of values, which are shaped like a result of `sum`."""
        return self._turns.take(_core.run_fourier_plan, self._plan, True, values, out)

    def __repr__(self) -> str:
        return f"<diatile.FourierPlan: {self._summary}>"

    def __reduce__(self) -> str:
        raise TypeError("a FourierPlan cannot be pickled or copied; make another from the arrays")
