"""What a call in multiple precision does before and after the extension's own work."""

import math
from typing import Any, NamedTuple

import numpy as np

from diatile import _core
from diatile._types import Array, Integer
from diatile.mp import _array, _writing
from diatile.mp._reading import Family
from diatile.mp._source import Source, read_bits, whole_limbs


class Style(NamedTuple):
    """The form of a call's results."""

    is_array: bool = False
    family: Family = Family.PLAIN

    def joined(self, *others: "Style | Source") -> "Style":
        """That for these operands too."""
        each = (self, *others)
        return Style(any(one.is_array for one in each), max(one.family for one in each))

    def result(self, packed: _core.Packed) -> Array:
        """An mp.Array, or an array of objects."""
        make = _array.wrap if self.is_array else _writing.in_family
        return make(packed, self.family)


class Work:
    """Name the arguments with `add` and `add_output`, then `settle`, and then pack them."""

    def __init__(
        self,
        operation: str,
        precision: Integer | None,
        threads: Integer | None,
        style: Style | None = None,
    ) -> None:
        self._operation, self._threads = operation, threads
        self._precision = 0 if precision is None else read_bits(operation, "precision", precision)
        self._outputs: dict[str, Array] = {}
        self.sources: dict[str, Source] = {}
        self.style, self.is_integer, self.bits = style or Style(), False, 0

    def add(self, **arguments: Any) -> None:
        """Take inputs."""
        for name, given in arguments.items():
            self.sources[name] = Source(self._operation, name, given, self._threads)

    def add_optional(self, **arguments: Any) -> None:
        """Take those inputs that are not None."""
        self.add(**{name: given for name, given in arguments.items() if given is not None})

    def add_scalars(self, **arguments: Any) -> None:
        """Take inputs that are single numbers."""
        for name, given in arguments.items():
            if given is not None:
                self.add(**{name: given})
            if given is None or self.sources[name].shape:
                kind = type(given).__name__
                raise TypeError(
                    f"{self._operation}: {name} must be one number, but is of type {kind}"
                )

    def add_output(self, name: str, given: Array | None, is_read: bool = False) -> None:
        """Take an array to write to, or None."""
        if given is None:
            return
        subject, is_array = f"{self._operation}: {name}", isinstance(given, _array.Array)
        if not (is_array or (isinstance(given, np.ndarray) and given.dtype == object)):
            raise TypeError(
                f"{subject} must be an mp.Array or a NumPy array of objects, to hold a result in "
                "multiple precision"
            )
        if not (is_array or given.flags.writeable):
            raise ValueError(f"{subject} is read-only")
        self._outputs[name] = given
        if is_array or is_read:
            self.add(**{name: given})

    def settle(self, keeps_integers: bool = False) -> None:
        """Choose the working type, and the results' style."""
        sources = list(self.sources.values())
        self.style = self.style.joined(*sources)
        self.is_integer = keeps_integers and all(source.is_integer for source in sources)
        if self.is_integer:
            self.bits = whole_limbs(self._precision)
        elif self._precision:
            widths = (one.bits_held() for one in sources if one.is_array and not one.is_integer)
            self.bits = whole_limbs(max([self._precision, *widths]))
        else:
            self.bits = whole_limbs(_array.default_bits(sources))

    def packed(self, name: str) -> Array:
        """An input in the working type, or None if it was not given."""
        if (source := self.sources.get(name)) is None:
            return None
        return source.as_integers(self.bits) if self.is_integer else source.as_floats(self.bits)

    def factor(self, name: str) -> Array:
        """As `packed`, for an input whose width need not be the result's."""
        if (source := self.sources.get(name)) is None:
            return None
        if self.is_integer:
            return source.as_integers()
        keeps_width = source.is_array and not source.is_integer
        return source.as_floats(source.bits_held() if keeps_width else self.bits)

    def target(self, name: str) -> Array:
        """What the extension is to write to in place of an output, or None for a new one."""
        given = self._outputs.get(name)
        if isinstance(given, _array.Array):
            return given._packed
        if given is None or name in self.sources:
            return self.packed(name)
        zeros = [0] * math.prod(given.shape)
        return _core.pack(self._operation, name, zeros, given.shape, self.is_integer, self.bits)

    def result(self, name: str, packed: _core.Packed, triangle: str = "both") -> Array:
        """The output that was given, with the numbers now in that triangle, or else a new one."""
        given = self._outputs.get(name)
        if given is None:
            return self.style.result(packed)
        if not isinstance(given, _array.Array):
            where = np.ones(given.shape[-2:], bool)
            if triangle != "both":
                where = np.tril(where) if triangle == "lower" else np.triu(where)
            np.copyto(given, _writing.in_family(packed, self.style.family), where=where)
        return given
