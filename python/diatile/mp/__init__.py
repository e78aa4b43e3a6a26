"""Multiple precision.

A call works in it if it has `precision=BITS`, or an operand that machine precision cannot hold:
Fractions, Decimals, strings, mpmath or gmpy2 values, ints past 64 bits, or an `Array`. No value
passes through a double. Products of integers are exact. Other work is in binary floats: by default
of 256 bits, or of as many as the operands hold.

Results are `Array`s if an operand is one, and otherwise NumPy arrays of objects. Those are like the
operands, by the first of mpmath, gmpy2, Decimal and Fraction that is among them. With none of
these, integers are ints and floats are Decimals.
"""

from diatile.mp._array import Array

__all__ = ["Array"]

Array.__module__ = __name__
