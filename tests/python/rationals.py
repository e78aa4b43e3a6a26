"""Oracles in exact arithmetic, for the tests of multiple precision."""

import math
import random
from fractions import Fraction

import numpy as np

import diatile


def _exact(value):
    if hasattr(value, "man_exp"):  # mpmath
        mantissa, power = value.man_exp
        return (-1 if value < 0 else 1) * abs(int(mantissa)) * Fraction(2) ** int(power)
    if hasattr(value, "as_integer_ratio"):
        return Fraction(*map(int, value.as_integer_ratio()))
    return Fraction(value)


def exact(values):
    """An array of Fractions."""
    if isinstance(values, diatile.mp.Array):
        return np.array(values.tolist(Fraction), object).reshape(values.shape)
    return np.vectorize(_exact, [object])(np.array(values, object))


def integers(shape, bits, seed=0):
    generator = random.Random(f"{shape} {bits} {seed}")
    values = [generator.randrange(-(2**bits), 2**bits) for _ in range(math.prod(shape))]
    return np.array(values, object).reshape(shape)


def fractions(shape, seed=0):
    """Within ±1, and not binary."""
    return integers(shape, 20, seed) * Fraction(1, 3**13)


def hilbert(n):
    return np.array([[Fraction(1, i + j + 1) for j in range(n)] for i in range(n)])


def assert_within(found, wanted, bits, size=None):
    """Each entry is within 2^−bits of `size`, which by default is its own."""
    found, wanted = exact(found), exact(wanted)
    assert found.shape == wanted.shape
    is_close = abs(found - wanted) * 2**bits <= (abs(wanted) if size is None else size)
    assert np.all(is_close), np.argwhere(np.logical_not(is_close))[0]


def gram_schmidt(basis):
    """μ and the squared norms, by projecting the vectors themselves."""
    rows = exact(basis)
    mu, norms = exact(np.eye(len(rows), dtype=int)), []
    for i, row in enumerate(rows):
        for j in range(i):
            if norms[j]:
                mu[i, j] = row @ rows[j] / norms[j]
                row -= mu[i, j] * rows[j]
        norms.append(row @ row)
    return mu, np.array(norms, object)


def solve(k, b):
    """By Gauss-Jordan elimination, for a matrix whose leading minors are not zero."""
    rows = exact(np.column_stack([k, b]))
    for i in range(len(rows)):
        rows[i] /= rows[i, i]
        for other in set(range(len(rows))) - {i}:
            rows[other] -= rows[other, i] * rows[i]
    return rows[:, len(rows) :].reshape(np.shape(b))


def determinant(matrix):
    rows, result = exact(matrix), Fraction(1)
    for i in range(len(rows)):
        pivot = next((j for j in range(i, len(rows)) if rows[j, i]), i)
        rows[[i, pivot]] = rows[[pivot, i]]
        result *= rows[i, i] if pivot == i else -rows[i, i]
        if result:
            rows[i + 1 :] -= np.outer(rows[i + 1 :, i] / rows[i, i], rows[i])
    return result


def lll_faults(basis, delta=0.99, eta=0.51, depth=1):
    """Each (fault, row, other, value) of the first row that has any."""
    mu, norms = gram_schmidt(basis)
    first = next((i for i, norm in enumerate(norms) if norm), len(norms))
    for i in range(first, len(norms)):
        faults = [] if norms[i] else [("dependent", i, None, None)]
        projected = norms[i]
        for j in reversed(range(first, i)):
            if abs(mu[i, j]) > Fraction(str(eta)):
                faults.append(("size", i, j, abs(mu[i, j])))
            projected += mu[i, j] ** 2 * norms[j]
            if i - j <= depth and projected < Fraction(str(delta)) * norms[j]:
                faults.append(("lovasz", i, j, projected / norms[j]))
        if faults:
            return faults
    return []


def knapsack(n, bits):
    return np.column_stack([integers((n,), bits), np.eye(n, dtype=int).astype(object)])
