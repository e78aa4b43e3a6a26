"""Weighted and ridge least squares."""

import contextlib
import warnings
from dataclasses import dataclass
from typing import SupportsFloat

from diatile import _core
from diatile._errors import LinAlgError, NeedsPrecision
from diatile._memory import refuse_memory, with_memory
from diatile._types import Array, Integer
from diatile.mp._work import Work


@dataclass(frozen=True, eq=False)
class LstsqResult:
    """What `lstsq` found. The arrays are of the inputs' library, and on their device.

    In multiple precision, `standard_errors` and `residual_norm` are NumPy arrays of float64.

    Attributes:
        coefficients: A row for each, the intercept first, and as many axes as y.
        standard_errors: For each coefficient. They are NaN with no degrees of freedom.
        residual_norm: √(Σ w·|y − x·β|²) for each column of y; with no axes if y is a vector.
        degrees_of_freedom: The rows that have weight, less the coefficients. A ridge makes each
            of those count for less than 1.
        digits: An estimate, from below, of the decimal digits that the worst coefficient shares
            with the exact solution for these very numbers.
        precision: The bits in which the normal equations were solved: 53, 106 for double-double,
            or more. It is raised where it must be.
    """

    coefficients: Array
    standard_errors: Array
    residual_norm: Array
    degrees_of_freedom: float
    digits: float
    precision: int


def _name_term(place: int, intercept: bool, degree: Integer | None) -> str:
    if place == 0 and (intercept or degree is not None):
        return "the intercept"
    return f"column {place - intercept} of x" if degree is None else f"x**{place}"


def _raise_for_fault(status: str, row: int, column: int, term: str, count: int) -> None:
    if status in ("x_not_finite", "y_not_finite"):
        raise ValueError(f"lstsq: {status[0]} holds NaN or infinity in row {row}, column {column}")
    if status == "bad_weight":
        raise ValueError(f"lstsq: weights[{row}] is negative, NaN or infinite")
    if status == "too_few_rows":
        raise LinAlgError(
            f"lstsq: there are fewer rows with weight than coefficients ({count}); "
            "leave some columns out, or give a ridge"
        )
    if status == "rank_deficient":
        raise LinAlgError(
            f"lstsq: the model is rank deficient: {term} is zero or a combination of the terms "
            "before it, within rounding; leave it out, or give a ridge, or a larger one"
        )
    if status == "out_of_range":
        raise LinAlgError(
            f"lstsq: {term} or its coefficient is outside the range of the type; change the units"
        )


def lstsq(
    x: Array,
    y: Array,
    weights: Array | None = None,
    *,
    intercept: bool = False,
    degree: Integer | None = None,
    ridge: SupportsFloat = 0,
    precision: Integer | None = None,
    device: object = None,
    threads: Integer | None = None,
    memory_limit: Integer | None = None,
) -> LstsqResult:
    """Find the β with the least Σ w·|y − x·β|² + ridge·|β|². It waits for a GPU.

    The coefficients are usually those of the exact solution, rounded. If fewer than half of their
    digits are sure, there is a RuntimeWarning.

    Args:
        x: Shape (m, n), or (m,) for one column. Integers give float64.
        y: Shape (m,), or (m, r) for r fits.
        weights: Shape (m,), and not negative. They multiply the squares, so use 1/σ².
        intercept: Whether to put a column of ones before those of x. The ridge leaves it free.
        degree: Fit a polynomial in the one column of x: the coefficients of x⁰ to this power.
        ridge: Not negative, and in the units of the data.
        precision: The least working precision, in bits. It makes the call one in multiple
            precision, as do values such as Fractions; see `diatile.mp`.
        device: "cuda" or "cuda:N" runs host arrays on a GPU. By default, where the arrays are.
        threads: CPU threads. By default, as many as OpenMP would use.
        memory_limit: Work through host arrays in slabs of at most this many bytes in all.

    Raises:
        ValueError: An entry is not finite, or a weight is negative.
        LinAlgError: A column depends on others, there are too few rows, or β overflows.

    >>> fit = lstsq([0, 1, 2, 3], [1, 3, 4, 8], intercept=True)
    >>> fit.coefficients.tolist()
    [0.7, 2.2]
    """
    model, settings, found = (intercept, degree, ridge), (device, threads, None), None
    if precision is None:
        with contextlib.suppress(NeedsPrecision):
            found = _core.lstsq(x, y, weights, model, with_memory(settings, memory_limit))
    if found is None:
        refuse_memory("lstsq", memory_limit)
        work = Work("lstsq", precision, threads)
        work.add(x=x, y=y)
        work.add_optional(weights=weights)
        work.settle()
        found = _core.lstsq(
            work.packed("x"), work.packed("y"), work.packed("weights"), model, settings
        )
        found = work.style.result(found[0]), *found[1:]
    beta, errors, norms, freedom, digits, bits, (status, row, column) = found
    if status == "inaccurate":
        message = f"lstsq: only {digits} digits of the coefficients are sure"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    elif status != "ok":
        term = _name_term(column, bool(intercept), degree)
        _raise_for_fault(status, row, column, term, beta.shape[0])
    return LstsqResult(beta, errors, norms, freedom, digits, bits)
