"""Turns what a factor found into errors and warnings."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from diatile._errors import LinAlgError

STATUSES = ("ok", "unstable", "singular", "breakdown", "unsymmetric", "not_finite")
UNSTABLE, SINGULAR, BREAKDOWN, UNSYMMETRIC, NOT_FINITE = range(1, 6)

SUMMARY = np.dtype(
    [
        ("status", "i8"),
        ("entry", "i8", (2,)),
        ("inertia", "i8", (3,)),
        ("sign", "c16"),
        ("log_abs_det", "f8"),
        ("growth", "f8"),
    ]
)

Summaries: TypeAlias = NDArray[Any]
"""Records of `SUMMARY`, in the shape of the batch."""


def _first(mask: Any) -> tuple[int, ...] | None:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape))) if mask.any() else None


def _named(letter: str, *index: int) -> str:
    return f"{letter}[{', '.join(map(str, index))}]" if index else letter


def check_entries(call: str, summaries: Summaries, values: list[Any], is_hermitian: bool) -> None:
    """Raise for a bad matrix. `values` holds the entry at fault and its mirror, or nothing."""
    matrix = _first(summaries["status"] >= UNSYMMETRIC)
    if matrix is None:
        return
    i, j = summaries["entry"][matrix]
    entry, mirror = _named("k", *matrix, i, j), _named("k", *matrix, j, i)
    if summaries["status"][matrix] == NOT_FINITE:
        raise ValueError(
            f"{call}: k must be finite, but {entry} is {values[0] if values else 'not'}"
        )
    remedies = [] if i == j else ['triangle="lower" or "upper" reads one half']
    if is_hermitian:
        remedies.append("conjugate=False is for a complex symmetric matrix")
    if i == j:
        fault = f"{entry} is not real"
    elif values:
        fault = f"{entry} is {values[0]}, but {mirror} is {values[1]}"
    else:
        fault = f"{entry} does not match {mirror}"
    raise ValueError(
        f"{call}: {_named('k', *matrix)} is not {'Hermitian' if is_hermitian else 'symmetric'}: "
        f"{fault}; {', and '.join(remedies)}"
    )


def check_breakdown(call: str, summaries: Summaries, pivots: bool) -> None:
    """Raise if a matrix has no factors."""
    matrix = _first(summaries["status"] == BREAKDOWN)
    if matrix is None:
        return
    name, (i, j) = _named("k", *matrix), summaries["entry"][matrix]
    if pivots:
        raise LinAlgError(f"{call}: the factors of {name} overflow", matrix)
    cause = "its factors overflow" if i < 0 else f"the pivot {_named('k', *matrix, i, j)} is zero"
    raise LinAlgError(
        f'{call}: {name} breaks down without pivoting, since {cause}; use pivoting="auto"', matrix
    )


def warn_of_growth(call: str, summaries: Summaries, stacklevel: int) -> None:
    """Warn if a matrix is unstable."""
    matrix = _first(summaries["status"] == UNSTABLE)
    if matrix is not None:
        warnings.warn(
            f"{call}: the factors of {_named('k', *matrix)} grew {summaries['growth'][matrix]:.2g} "
            'times without pivoting, so they and the inertia may be wrong; use pivoting="auto"',
            RuntimeWarning,
            stacklevel + 1,
        )


def raise_for_solution(
    call: str,
    summaries: Summaries,
    errors: NDArray[np.float64],
    is_poor: NDArray[np.bool_],
    bad_entry: tuple[int, ...],
    pivots: bool,
) -> None:
    """Raise with the cause of a poor solution, for matrices that have factors."""
    if bad_entry:
        raise ValueError(f"{call}: b must be finite, but {_named('b', *bad_entry)} is not")
    if (matrix := _first(summaries["status"] == SINGULAR)) is not None:
        pivot = _named("k", *matrix, *summaries["entry"][matrix])
        raise LinAlgError(
            f"{call}: {_named('k', *matrix)} is singular: the pivot {pivot} counts as zero", matrix
        )
    matrix = _first(is_poor) or ()
    if np.isfinite(errors[matrix]):
        fault = f"has a backward error of {errors[matrix]:.2g}"
        remedy = "scale k or b, or allow more refinements"
    else:
        fault, remedy = "is not finite, since it overflows or b is not", "scale k or b"
    if not pivots:
        remedy = 'use pivoting="auto"'
    raise LinAlgError(f"{call}: the solution for {_named('k', *matrix)} {fault}; {remedy}", matrix)
