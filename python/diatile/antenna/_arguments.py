"""Reads arguments, so that a wrong one is named in the error."""

import operator
import os
import sys
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]
_Values = TypeVar("_Values", bound=NDArray[Any])


class FileWarning(UserWarning):
    """A file was read, but may have been misread."""


def warn_of(messages: Iterable[str]) -> None:
    """Warn at the line that called into this package."""
    package = os.path.dirname(__file__)
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and os.path.dirname(frame.f_code.co_filename) == package:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, FileWarning, stacklevel=level)


def _numbers(name: str, values: ArrayLike, kinds: str, wanted: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them in, or leave them out")
    # The unit would be dropped without a word.
    if hasattr(values, "unit") or hasattr(values, "units"):
        raise TypeError(f"{name} has a unit; give plain numbers")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind not in kinds:
        shown = repr(values) if array.ndim == 0 else f"of type {array.dtype}"
        raise TypeError(f"{name} must be {wanted}, but is {shown}")
    return array


def reals(name: str, values: ArrayLike) -> Reals:
    """A row-major copy."""
    return np.array(_numbers(name, values, "iuf", "real"), np.float64, order="C")


def complexes(name: str, values: ArrayLike) -> Complexes:
    """A row-major copy."""
    return np.array(_numbers(name, values, "biufc", "numbers"), np.complex128, order="C")


def read_only(array: _Values) -> _Values:
    array.flags.writeable = False
    return array


def real(name: str, value: Any) -> float:
    array = reals(name, value)
    if array.ndim != 0:
        raise TypeError(f"{name} must be one number, but has the shape {array.shape}")
    return float(array)


def optional_real(name: str, value: Any) -> float | None:
    return None if value is None else real(name, value)


def integer(name: str, value: Any, bits: int = 63) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, but is {value!r}") from None
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name} is {number}, but must be from 0 to below 2**{bits}")
    return number


def text(name: str, value: Any) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, but is of type {type(value).__name__}")
    return value.encode(errors="surrogateescape")


def choice(name: str, value: Any, options: tuple[str, ...]) -> int:
    """The value's place among the options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}, but must be one of {options}")
    return options.index(value)


def direction(name: str, value: ArrayLike) -> tuple[float, float]:
    """From (θ, φ), or θ alone for φ = 0."""
    angles = reals(name, value)
    if angles.shape not in {(), (2,)}:
        raise ValueError(f"{name} must be (θ, φ) or θ, but has the shape {angles.shape}")
    return (float(angles), 0.0) if angles.ndim == 0 else (float(angles[0]), float(angles[1]))
