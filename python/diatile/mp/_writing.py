"""Packed numbers as objects of Python's, mpmath's and gmpy2's types."""

import importlib
import numbers
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from diatile import _core
from diatile.mp._reading import Family


class _LowestTerms(NamedTuple):
    """Fraction copies a Rational as it is, and so skips a gcd that is sure to be 1."""

    numerator: int
    denominator: int


numbers.Rational.register(_LowestTerms)


def _built(packed: _core.Packed, build: Callable[[int, int], Any], special: Any) -> Iterable[Any]:
    """`build` takes m and e of m·2ᵉ, and `special` a float that is zero or not finite."""
    if packed.is_integer:
        return (build(value, 0) for value in _core.unpack(packed))
    return (
        special(value) if isinstance(value, float) else build(value[0], value[2])
        for value in _core.unpack(packed)
    )


def _rationals(packed: _core.Packed, kind: Callable[..., Any]) -> Iterable[Any]:
    def build(mantissa: int, power: int) -> Any:
        if power >= 0:
            return kind(mantissa << power)
        terms: Any = _LowestTerms(mantissa, 1 << -power)
        return kind(terms) if kind is Fraction else kind(*terms)

    return _built(packed, build, lambda value: value or kind(0))


def _mpfs(packed: _core.Packed) -> Iterable[Any]:
    mpmath = importlib.import_module("mpmath")
    # mpf() itself would round to mp.prec.
    wrap, normalised = mpmath.mp.make_mpf, mpmath.libmp.from_man_exp
    return _built(packed, lambda mantissa, power: wrap(normalised(mantissa, power)), mpmath.mpf)


def _mpfrs(packed: _core.Packed) -> Iterable[Any]:
    gmpy2 = importlib.import_module("gmpy2")
    bits = packed.bits

    def build(mantissa: int, power: int) -> Any:
        whole = gmpy2.mpfr(mantissa)
        return gmpy2.mul_2exp(whole, power) if power >= 0 else gmpy2.div_2exp(whole, -power)

    before = gmpy2.get_context()
    gmpy2.set_context(gmpy2.context(precision=bits))
    try:
        return list(_built(packed, build, lambda value: gmpy2.mpfr(value, bits)))
    finally:
        gmpy2.set_context(before)


_WRITERS: dict[str, Callable[[_core.Packed], Iterable[Any]]] = {
    "builtins.int": _core.unpack,
    "builtins.float": lambda packed: map(float, _core.unpack_text(packed)),
    "builtins.str": _core.unpack_text,
    "decimal.Decimal": lambda packed: map(Decimal, _core.unpack_text(packed)),
    "fractions.Fraction": lambda packed: _rationals(packed, Fraction),
    "gmpy2.mpz": lambda packed: map(importlib.import_module("gmpy2").mpz, _core.unpack(packed)),
    "gmpy2.mpq": lambda packed: _rationals(packed, importlib.import_module("gmpy2").mpq),
    "gmpy2.mpfr": _mpfrs,
    "mpmath.mpf": _mpfs,
}
_INTEGER_KINDS = ("builtins.int", "gmpy2.mpz")

# Those of integers, and of floats.
_KINDS_OF = {
    Family.PLAIN: ("builtins.int", "decimal.Decimal"),
    Family.FRACTION: ("builtins.int", "fractions.Fraction"),
    Family.DECIMAL: ("builtins.int", "decimal.Decimal"),
    Family.MPZ: ("gmpy2.mpz", "gmpy2.mpfr"),
    Family.MPQ: ("gmpy2.mpz", "gmpy2.mpq"),
    Family.MPFR: ("gmpy2.mpz", "gmpy2.mpfr"),
    Family.MPF: ("builtins.int", "mpmath.mpf"),
}


def object_array(values: Iterable[Any], shape: tuple[int, ...]) -> NDArray[np.object_]:
    """From entries in row-major order."""
    return np.fromiter(values, object).reshape(shape)


def in_family(packed: _core.Packed, family: Family) -> NDArray[np.object_]:
    """The numbers as results of that family are."""
    return object_array(_WRITERS[_KINDS_OF[family][not packed.is_integer]](packed), packed.shape)


def words_in_family(words: NDArray[np.int64], family: Family) -> NDArray[np.object_]:
    """As `in_family`, for integers that are not packed."""
    if _KINDS_OF[family][0] == "builtins.int":
        return words.astype(object)
    return object_array(
        map(importlib.import_module("gmpy2").mpz, words.ravel().tolist()), words.shape
    )


def of_kind(packed: _core.Packed, kind: object) -> NDArray[np.object_]:
    """The numbers in a type that the caller of `Array.tolist` named."""
    name = f"{kind.__module__.partition('.')[0]}.{kind.__name__}" if isinstance(kind, type) else ""
    if name not in _WRITERS:
        names = ", ".join(known.removeprefix("builtins.") for known in _WRITERS)
        raise TypeError(f"Array.tolist: kind is {kind!r}, but must be one of the types {names}")
    if name in _INTEGER_KINDS and not packed.is_integer:
        raise TypeError("Array.tolist: it holds floats; Array(…, integer=True) makes them integers")
    return object_array(_WRITERS[name](packed), packed.shape)
