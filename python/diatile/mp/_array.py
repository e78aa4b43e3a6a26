"""The packed array."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from diatile import _core
from diatile._types import Integer
from diatile.mp import _writing
from diatile.mp._reading import Family
from diatile.mp._source import Source, read_bits

DEFAULT_BITS = 256


class Array:
    """Integers or binary floats of one width, packed on the host or on a GPU.

    `adb`, `gram`, `transpose`, `ratios`, `ldl`, `lstsq`, `gso` and `lll` take it, and then give
    their results as Arrays too. `numpy.asarray` makes an array of objects from it.

    Args:
        values: Nested lists or an object array of int, float, Fraction, Decimal, mpmath or gmpy2
            values or strings; a numeric array of any library; or an Array, which is copied.
        bits: The precision of floats, or the least width of integers. It is rounded up to a
            multiple of 64, from 128. By default floats get 256, or what the values hold if that
            is more, and integers what they need.
        integer: Whether to hold integers, which the values must then be. By default it does if all
            are of integer types.
        device: "cpu", "cuda" or "cuda:N". By default, where the values are.

    >>> import diatile
    >>> third = diatile.mp.Array([["1/3"]], 128)
    >>> diatile.gram(third, [18]).tolist(float)
    [[2.0]]
    """

    __slots__ = ("__weakref__", "_family", "_packed")

    def __init__(
        self,
        values: Any,
        bits: Integer | None = None,
        *,
        integer: bool | None = None,
        device: object = None,
    ) -> None:
        width = None if bits is None else read_bits("mp.Array", "bits", bits)
        if not isinstance(integer, bool | np.bool_ | None):
            raise TypeError(f"mp.Array: integer is {integer!r}, but must be True, False or None")
        source = Source("mp.Array", "values", values, None)
        if source.is_integer if integer is None else integer:
            packed = source.as_integers(width or 1)
        else:
            packed = source.as_floats(width or default_bits([source]))
        if device is not None:
            packed = _core.move("mp.Array", packed, device)
        if packed is source.stored:  # It can be written to, as `out`.
            packed = _core.convert(
                "mp.Array", "values", packed, packed.is_integer, packed.bits, None
            )
        self._packed: _core.Packed = packed
        self._family: Family = source.family

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._packed.shape

    @property
    def bits(self) -> int:
        """The precision of a float, or the width of an integer with its sign."""
        return self._packed.bits

    @property
    def is_integer(self) -> bool:
        """Whether it holds integers, and not floats."""
        return self._packed.is_integer

    @property
    def device(self) -> str:
        """Where the numbers are: "cpu" or "cuda:N"."""
        return self._packed.device

    def tolist(self, kind: type | None = None) -> Any:
        """Give the numbers as nested lists.

        Args:
            kind: int, float, str, Fraction, Decimal, mpmath.mpf, or gmpy2's mpz, mpq or mpfr. By
                default, that of a call's results for the values that it came from.
        """
        return (np.asarray(self) if kind is None else _writing.of_kind(self._packed, kind)).tolist()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an mp.Array cannot become a NumPy array without a copy")
        objects = _writing.in_family(self._packed, self._family)
        return objects if dtype is None else objects.astype(dtype, copy=False)

    def __repr__(self) -> str:
        shape = " x ".join(map(str, self.shape)) or "no axes"
        kind = "integers" if self.is_integer else "floats"
        return f"<diatile.mp.Array: {shape}, {self.bits}-bit {kind} on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        layout = self.shape, self.is_integer, self.bits
        return _restore, (_core.unpack(self._packed), layout, self.device, self._family.name)


def wrap(packed: _core.Packed, family: Family) -> Array:
    """An Array that owns those very numbers."""
    array = Array.__new__(Array)
    array._packed, array._family = packed, family
    return array


def _restore(
    values: list[Any], layout: tuple[tuple[int, ...], bool, int], device: str, family: str
) -> Array:
    packed = _core.pack("mp.Array", "values", values, *layout)
    return wrap(_core.move("mp.Array", packed, device), Family[family])


def default_bits(sources: list[Source]) -> int:
    """The precision when none is asked for. An Array of floats has had its own chosen."""
    is_chosen = any(source.is_array and not source.is_integer for source in sources)
    return max(0 if is_chosen else DEFAULT_BITS, *(source.bits_held() for source in sources))
