"""Single numbers of any of Python's types, in the exact forms that the extension takes."""

import decimal
import enum
import math
import numbers
import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from diatile import _core

Exact: TypeAlias = int | float | str | tuple[int, int, int]
"""A string is a finite decimal, and (n, d, e) is n / d · 2ᵉ with an odd, positive d."""

_BITS_A_DIGIT = math.log2(10)
_STRICT = decimal.Context(traps=[decimal.InvalidOperation])


class Family(enum.IntEnum):
    """What results are made of. Among a call's operands, the highest decides."""

    PLAIN = 0
    FRACTION = 1
    DECIMAL = 2
    MPZ = 3
    MPQ = 4
    MPFR = 5
    MPF = 6


class Reader(NamedTuple):
    """For the values of one type. `read` may raise ValueError, in words that follow a name."""

    read: Callable[[Any], Exact]
    family: Family = Family.PLAIN
    is_integer: bool = False


def parse_text(text: str) -> Decimal | Fraction:
    """A decimal, or a ratio of integers. Decimal reads any number of digits, which int does not."""
    above, slash, below = text.partition("/")
    try:
        value = Decimal(above, _STRICT)
        if not slash:
            return value
        if above.strip().lstrip("+-").isdecimal() and below.strip().isdecimal():
            return Fraction(int(value), int(Decimal(below)))
    except ArithmeticError:
        pass
    raise ValueError(f"is {text[:40]!r}{'…' if len(text) > 40 else ''}, which is not a number")


def _read_ratio(above: int, below: int) -> Exact:
    twos = (below & -below).bit_length() - 1
    return above, below >> twos, -twos


def _read_rational(value: Any) -> Exact:
    return _read_ratio(int(value.numerator), int(value.denominator))


def _read_decimal(value: Decimal) -> Exact:
    if value.is_finite():
        return str(value)
    return math.nan if value.is_nan() else float(value)


def _read_text(text: str) -> Exact:
    value = parse_text(text)
    return _read_decimal(value) if isinstance(value, Decimal) else _read_rational(value)


def _read_mpf(value: Any) -> Exact:
    is_negative, mantissa, power, _ = value._mpf_
    if not mantissa:
        return float(value)
    return -int(mantissa) if is_negative else int(mantissa), 1, int(power)


def _read_mpfr(value: Any) -> Exact:
    if not (value and value.is_finite()):
        return float(value)
    # Unlike that of _mpf_, this mantissa has all of the value's precision.
    mantissa, power = value.as_mantissa_exp()
    return int(mantissa), 1, int(power)


def _read_long_double(value: Any) -> Exact:
    return _read_ratio(*value.as_integer_ratio()) if value and np.isfinite(value) else float(value)


def reader_for(kind: type) -> Reader | None:
    """None unless the type is that of a real number, or a string."""
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    is_gmpy2 = "gmpy2" in packages
    if issubclass(kind, numbers.Integral | np.bool_) and not issubclass(kind, np.timedelta64):
        return Reader(int, Family.MPZ if is_gmpy2 else Family.PLAIN, True)
    if issubclass(kind, np.generic) and not issubclass(kind, np.floating | np.str_):
        return None
    if issubclass(kind, np.longdouble):
        return Reader(_read_long_double)
    if issubclass(kind, float | np.floating):
        return Reader(float)
    if issubclass(kind, numbers.Rational):
        return Reader(_read_rational, Family.MPQ if is_gmpy2 else Family.FRACTION)
    if issubclass(kind, str | Decimal):
        return Reader(_read_text if issubclass(kind, str) else _read_decimal, Family.DECIMAL)
    if is_gmpy2 and hasattr(kind, "as_mantissa_exp"):
        return Reader(_read_mpfr, Family.MPFR)
    if hasattr(kind, "_mpf_"):
        return Reader(_read_mpf, Family.MPF if "mpmath" in packages else Family.PLAIN)
    if hasattr(kind, "__index__") and not hasattr(kind, "__getitem__"):  # Such as FLINT's fmpz.
        return Reader(operator.index, is_integer=True)
    return None


def bits_held(value: Exact) -> int:
    """The precision that a value was written with."""
    if isinstance(value, int):
        return value.bit_length()
    if isinstance(value, tuple):
        return value[0].bit_length() + value[1].bit_length() - 1
    if isinstance(value, float):
        return sys.float_info.mant_dig
    digits = len(value.upper().partition("E")[0].replace(".", "").lstrip("-0"))
    # A result has up to two digits more than its bits, and must not widen the next call.
    return math.ceil((digits - 2) * _BITS_A_DIGIT)


def bits_of_context(family: Family) -> int:
    """The precision that the family's own arithmetic has now."""
    if family == Family.MPF:
        return int(sys.modules["mpmath"].mp.prec)
    if family == Family.MPFR:
        return int(sys.modules["gmpy2"].get_context().precision)
    bits = math.ceil(decimal.getcontext().prec * _BITS_A_DIGIT) if family == Family.DECIMAL else 0
    return bits if bits <= _core.most_bits else 0  # MAX_PREC is how one asks for no rounding.


def as_ratio(value: Exact) -> tuple[int, int]:
    """A numerator and a denominator in lowest terms. Raises as a `Reader` does."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"is {value}, but must be finite")
    if isinstance(value, int | float):
        return value.as_integer_ratio()
    if isinstance(value, str):
        number = Decimal(value)
        if not number or abs(number.adjusted()) * _BITS_A_DIGIT <= _core.most_bits:
            return number.as_integer_ratio()
    elif abs(value[2]) <= _core.most_bits:
        above, below, power = value
        if power >= 0:
            return above << power, below
        twos = min((above & -above).bit_length() - 1, -power)
        return above >> twos, below << (-power - twos)
    raise ValueError(f"is too far from 1 to be a ratio of integers of {_core.most_bits} bits")
