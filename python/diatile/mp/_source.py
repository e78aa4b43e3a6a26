"""One argument, from what the caller gave to packed numbers."""

import math
import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from diatile import _core
from diatile._errors import NeedsPrecision
from diatile._libraries import library_of
from diatile._types import Integer
from diatile.mp import _nesting
from diatile.mp._reading import Exact, Family, as_ratio, bits_held, bits_of_context, reader_for

_Result = TypeVar("_Result")

# Any built-in number fits.
_NARROWEST = 128


def read_bits(operation: str, name: str, bits: Integer) -> int:
    """Check an argument that counts bits."""
    if isinstance(bits, bool) or not hasattr(bits, "__index__"):
        kind = type(bits).__name__
        raise TypeError(f"{operation}: {name} must be a number of bits, but is of type {kind}")
    count = operator.index(bits)
    if not 1 <= count <= _core.most_bits:
        given = count if count.bit_length() < 64 else "out of range"
        raise ValueError(f"{operation}: {name} is {given}, but must be from 1 to {_core.most_bits}")
    return count


def whole_limbs(bits: int) -> int:
    """The width that is used when so many bits are asked for."""
    return max(_NARROWEST, -(-bits // 64) * 64)


class Source:
    """It is either `stored`, in a packed or a numeric array, or else Python's `objects`."""

    def __init__(self, operation: str, name: str, given: Any, threads: Integer | None) -> None:
        self._operation, self._name, self._threads = operation, name, threads
        self.is_array = hasattr(given, "_packed")
        self.family: Family = given._family if self.is_array else Family.PLAIN
        self.stored: Any = given._packed if self.is_array else None
        self.objects: list[Any] = []
        self._values: list[Exact] = []
        if self.is_array:
            self.shape, self.is_integer = given.shape, given.is_integer
        elif not self._take_numeric(given):
            self._take_objects(given)

    def _take_numeric(self, given: Any) -> bool:
        if library_of(given).priority == 0:
            return False
        if isinstance(given, np.ndarray) and given.dtype.type is np.longdouble:
            return False
        try:
            self.shape, self.is_integer = _core.inspect(self._operation, self._name, given)
        except NeedsPrecision:
            return False
        self.stored = given
        return True

    def _take_objects(self, given: Any) -> None:
        if np.ma.is_masked(given):
            raise ValueError(
                f"{self._subject()} has masked entries; give them values with .filled()"
            )
        self.objects, self.shape = _nesting.flatten(self._operation, self._name, given)
        kinds = set(map(type, self.objects))
        readers = {kind: reader for kind in kinds if (reader := reader_for(kind)) is not None}
        if len(readers) < len(kinds):
            self._unwrap_scalars(kinds - readers.keys())
            return self._take_objects(np.fromiter(self.objects, object).reshape(self.shape))
        self.is_integer = all(reader.is_integer for reader in readers.values())
        self.family = max((reader.family for reader in readers.values()), default=Family.PLAIN)
        if readers.keys() <= {int, float}:
            self._values = self.objects
        else:
            self._values = self._each(lambda value: readers[type(value)].read(value), self.objects)

    def _unwrap_scalars(self, strangers: set[type]) -> None:
        """Arrays with no axes are the only entries but numbers that will do."""
        for place, value in enumerate(self.objects):
            if type(value) not in strangers:
                continue
            if getattr(value, "ndim", None) == 0 and not isinstance(value, np.generic):
                self.objects[place] = value = value.tolist()
            if reader_for(type(value)) is None:
                raise self._refusal(place, value)

    def _refusal(self, place: int, value: Any) -> Exception:
        subject, kind = self._subject(place), type(value).__name__
        if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
            return TypeError(f"{subject} is complex, but multiple precision has no complex numbers")
        if hasattr(value, "_packed"):
            return TypeError(f"{subject} is an mp.Array, which must be an argument by itself")
        if hasattr(value, "toarray"):
            return TypeError(
                f"{subject} is a {kind}, not a dense array; make it one with .toarray()"
            )
        if _nesting.rows_of(value) is not None:
            operation, first = self._operation, self.objects[0]
            return _nesting.ragged(operation, self._name, self.shape, place, first, value)
        wanted = "a number" if self.shape else "an array or a list"
        return TypeError(f"{subject} must be {wanted}, but is of type {kind}")

    def _subject(self, place: int | None = None) -> str:
        entry = self._name if place is None else _nesting.entry_name(self._name, self.shape, place)
        return f"{self._operation}: {entry}"

    def _each(self, read: Callable[[Any], _Result], values: Iterable[Any]) -> list[_Result]:
        results: list[_Result] = []
        try:
            for value in values:
                results.append(read(value))
        except ValueError as error:
            raise ValueError(f"{self._subject(len(results))} {error}") from None
        return results

    def _pack(self, values: list[Any], as_integers: bool, bits: int) -> _core.Packed:
        if as_integers:
            bits = max(bits, max(map(int.bit_length, values), default=0) + 1)
        if bits > _core.most_bits:
            raise ValueError(
                f"{self._subject()} needs {bits} bits, but the most is {_core.most_bits}"
            )
        return _core.pack(self._operation, self._name, values, self.shape, as_integers, bits)

    def _convert(self, stored: Any, as_integers: bool, bits: int) -> _core.Packed:
        if isinstance(stored, _core.Packed) and (stored.is_integer, stored.bits) == (
            as_integers,
            bits,
        ):
            return stored
        return _core.convert(self._operation, self._name, stored, as_integers, bits, self._threads)

    def bits_held(self) -> int:
        """The precision that the numbers were given with, and that their own arithmetic has."""
        if self.stored is not None:
            return int(self.stored.bits) if self.is_array else _NARROWEST
        return max(bits_of_context(self.family), max(map(bits_held, self._values), default=0))

    def as_floats(self, bits: int) -> _core.Packed:
        """Rounded to `whole_limbs(bits)`. An Array that is so already is not copied."""
        if self.stored is None:
            return self._pack(self._values, False, bits)
        return self._convert(self.stored, False, whole_limbs(bits))

    def as_integers(self, bits: int = 1) -> _core.Packed:
        """At least so wide. An Array that is so already is not copied."""
        if self.is_integer and self.stored is not None:
            return self._convert(self.stored, True, max(whole_limbs(bits), self.bits_held()))
        if self.is_integer:
            return self._pack(self._values, True, bits)
        if self.stored is None:
            return self._pack(self._each(_as_integer, self._values), True, bits)
        floats = self.as_floats(self.bits_held())
        integers = self._pack(self._each(_as_integer, _core.unpack(floats)), True, bits)
        return _core.move(self._operation, integers, floats.device)

    def as_words_or_integers(self) -> Any:
        """A NumPy array of int64 if the objects are integers that fit, and else `as_integers`."""
        words = _core.pack_words(self._values) if self.is_integer else None
        return self.as_integers() if words is None else words.reshape(self.shape)

    def as_multiples(self, earlier: int) -> tuple[_core.Packed, int]:
        """The numbers with no rounding, times a factor, and that: `earlier`, if it will do."""
        if self.is_integer and (earlier == 1 or self.stored is not None):
            return self.as_integers(), 1
        if self.stored is not None:
            return self.as_floats(self.bits_held()), 1
        if earlier == 1 and all(map(_is_binary, self._values)):
            return self.as_floats(max(map(bits_held, self._values)) + 1), 1
        ratios = self._each(as_ratio, self._values)
        factor = 1
        for below in {below for _, below in ratios}:
            factor = math.lcm(factor, below)
            if factor.bit_length() > _core.most_bits:
                raise ValueError(f"{self._subject()} has too large a common denominator")
        if earlier % factor == 0:
            factor = earlier
        return self._pack([above * (factor // below) for above, below in ratios], True, 1), factor


def _as_integer(value: Exact) -> int:
    above, below = as_ratio(value)
    if below != 1:
        raise ValueError("has a fraction, but must be an integer")
    return above


def _is_binary(value: Exact) -> bool:
    return value[1] == 1 if isinstance(value, tuple) else not isinstance(value, str)
