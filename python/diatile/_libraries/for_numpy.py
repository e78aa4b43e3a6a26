"""NumPy, and whatever it can turn into an array."""

import itertools
import math
import sys
from numbers import Integral
from typing import Any

import numpy as np

from diatile._errors import NeedsPrecision
from diatile._libraries.base import Library, Refusal, Shape, Shared
from diatile._types import Array

_NUMBERS = frozenset(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")
_CONVERTED_AT_ONCE = 1 << 24


def _obstacle(array: np.ndarray[Any, Any]) -> str | None:
    """What DLPack cannot say about this array's memory, if anything."""
    if not array.dtype.isnative:
        return "has a foreign byte order"
    size = array.itemsize
    for stride in array.strides:
        if stride % size:
            return "has strides that are not whole elements"
    return None if array.flags.aligned else "is not aligned"


def _common_type(table: Array) -> np.dtype[Any] | None:
    """That of a table's columns. Left to itself, pandas makes objects of booleans beside floats."""
    types = list(table.dtypes) if hasattr(table, "columns") and hasattr(table, "dtypes") else []
    are_numbers = all(isinstance(dtype, np.dtype) and dtype.type in _NUMBERS for dtype in types)
    return np.result_type(*set(types)) if types and are_numbers else None


def _holds_mpmath_matrix(nested: Array) -> bool:
    """From mpmath 1.4 on, NumPy would round such a matrix to float64."""
    if not isinstance(nested, list | tuple):
        return hasattr(nested, "rows") and type(nested).__module__.startswith("mpmath")
    has_rows = bool(nested) and hasattr(nested[0], "__len__")
    return has_rows and any(map(_holds_mpmath_matrix, nested))


def _hides_big_integers(listed: Array, values: np.ndarray[Any, Any]) -> bool:
    """NumPy makes int64 of a small mpz, and floats of ints if only some of them need uint64."""
    if not isinstance(listed, list | tuple) or values.dtype.kind not in "iuf" or not values.size:
        return False
    mpz = getattr(sys.modules.get("gmpy2"), "mpz", None)
    may_be_rounded = values.dtype == np.float64 and values.max() >= 2.0**63
    if mpz is None and not may_be_rounded:
        return False
    entries = [listed]
    for _ in range(values.ndim):  # Rows that are arrays have a type of their own.
        rows = (row if isinstance(row, list | tuple) else _first_of(row) for row in entries)
        entries = list(itertools.chain.from_iterable(rows))
    kinds = set(map(type, entries))
    return mpz in kinds or (may_be_rounded and all(issubclass(kind, Integral) for kind in kinds))


def _first_of(row: Array) -> list[Any]:
    return list(np.asarray(row)[:1])


class NumPy(Library):
    priority = 1

    def share(self, array: Array, written: bool) -> Shared:
        if array.dtype.type not in _NUMBERS:
            raise Refusal(
                NeedsPrecision if array.dtype.kind in "OUT" else TypeError,
                f"has the type {array.dtype}, but must hold booleans, or integers, floats or "
                "complex numbers of up to 64 bits",
            )
        if type(array) is not np.ndarray and np.ma.is_masked(array):
            raise Refusal(ValueError, "has masked entries; give them values with .filled()")
        if obstacle := _obstacle(array):
            if written:
                raise Refusal(ValueError, f"{obstacle}, so it cannot be written to")
            array = np.array(array, array.dtype.newbyteorder("="))
        # The extension imports the array itself, since before NumPy 2.1 one that is read-only
        # needs the buffer protocol.
        return array, array, False

    def allocate(self, like: Array, shape: Shape, dtype: str | None, zeroed: bool) -> Array:
        try:
            return (np.zeros if zeroed else np.empty)(shape, dtype)
        except ValueError as error:
            raise MemoryError(f"its shape is {shape}") from error

    def convert(self, array: Array, dtype: str) -> Array:
        if array.size <= _CONVERTED_AT_ONCE:
            return np.asarray(array, dtype)
        # In pieces, between which Ctrl-C is heard.
        converted = np.empty_like(array, dtype, subok=False)
        axis = max(range(array.ndim), key=lambda i: (array.shape[i] > 64, converted.strides[i]))
        pieces = min(array.shape[axis], array.size // _CONVERTED_AT_ONCE + 1)
        for to, piece in zip(
            *(np.array_split(x, pieces, axis) for x in (converted, array)), strict=True
        ):
            to[...] = piece
        return converted

    def restride(self, array: Array, shape: Shape, strides: Shape) -> Array:
        return np.lib.stride_tricks.as_strided(array, shape, [s * array.itemsize for s in strides])


class Sequences(NumPy):
    """Lists, numbers, tables of pandas and so on. They go to the device of the other arguments."""

    priority = 0

    def share(self, array: Array, written: bool) -> Shared:
        kind = type(array).__name__
        if hasattr(array, "_packed"):
            raise Refusal(NeedsPrecision, "is an mp.Array, but must be in machine precision")
        if written:
            raise Refusal(TypeError, f"must be an array to write to, but is of type {kind}")
        if hasattr(array, "toarray"):
            raise Refusal(TypeError, f"is a {kind}, not a dense array; make it one with .toarray()")
        if "mpmath" in sys.modules and _holds_mpmath_matrix(array):
            raise Refusal(NeedsPrecision, "holds a matrix of mpmath, which float64 would round")
        try:
            values = np.asanyarray(array, _common_type(array))
        except (ValueError, TypeError, RuntimeError) as error:
            raise Refusal(ValueError, f"is a {kind} that makes no array: {error}") from error
        if values.ndim == 0 and values.dtype.type not in _NUMBERS:
            raise Refusal(NeedsPrecision, f"must be an array or a list, but is of type {kind}")
        if _hides_big_integers(array, values):
            raise Refusal(NeedsPrecision, "holds integers of gmpy2, or too large for int64")
        return super().share(values, written)

    def admit_product(self, factors: list[Array], terms: int, alpha: object) -> None:
        """Refuse float64 for a sum of products of integers, unless it is sure to be exact."""
        if not isinstance(alpha, Integral):
            return
        sizes = (max(int(f.max(initial=1)), -int(f.min(initial=0))) for f in factors)
        if terms * max(abs(int(alpha)), 1) * math.prod(sizes) > 1 << 53:
            raise Refusal(NeedsPrecision, "holds integers whose products float64 might round")


class Limbs(NumPy):
    """The extension's own arrays, in multiple precision. Other results beside them are NumPy's."""

    priority = 4

    def share(self, array: Array, written: bool) -> Shared:
        return (
            super().share(array, written) if isinstance(array, np.ndarray) else (array, None, False)
        )
