"""gso, against projections in rational numbers."""

import copy
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from rationals import assert_within, exact, fractions, gram_schmidt, integers, knapsack
from sides import random, require

import diatile
from diatile.mp import Array


def log_of_root(value):
    return (math.log2(value.numerator) - math.log2(value.denominator)) / 2 if value else -math.inf


def assert_right(found, basis, accuracy=53):
    mu, norms = gram_schmidt(basis)
    assert accuracy <= found.good_bits <= found.precision
    assert_within(found.squared_norms, norms, found.good_bits)
    assert_within(found.coefficients, mu, found.good_bits, np.maximum(abs(mu), 1))
    assert found.rank == np.count_nonzero(norms) and type(found.rank) is int
    assert found.profile.tolist() == pytest.approx([log_of_root(norm) for norm in norms], abs=1e-9)


BASES = {
    "small": lambda: integers((12, 15), 8),
    "3000 bits": lambda: integers((6, 6), 3000),
    "knapsack": lambda: knapsack(10, 3000),
    "nearly dependent": lambda: integers((8,), 400) + integers((8, 8), 2),
    "dependent": lambda: np.array([[1, 0], [3, 0], [0, 0], [5, 7], [1, 1]]) @ integers((2, 6), 300),
    "fractions": lambda: fractions((5, 6)),
    "dependent fractions": lambda: [["1/3", "0.1"], [10, 3], [Fraction(1, 7), Decimal("1e-30")]],
    "floats": lambda: (random((4, 4)) * [1e-300, 1, 1e10, 1e300]).tolist(),
    "floats and big ints": lambda: [[2**500 + 1, 0.5], [2**500, 0.5]],
}


@pytest.mark.parametrize("accuracy", [53, 400])
@pytest.mark.parametrize("make", BASES.values(), ids=BASES)
def test_bases(device, make, accuracy):
    basis = make()
    assert_right(diatile.gso(basis, accuracy=accuracy, device=device), basis, accuracy)
    products = exact(basis) @ exact(basis).T
    found = diatile.gso(products, gram=True, accuracy=accuracy, device=device)
    assert_right(found, basis, accuracy)


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_numeric_arrays(side, dtype):
    basis = random((5, 7), dtype)
    assert_right(diatile.gso(side.put(basis), **side.options), basis.tolist())


def test_results_are_like_the_basis(device):
    mpmath = require("mpmath")
    basis = [[3, 1], [2, 2]]
    found = diatile.gso(basis, precision=1000, device=device)
    assert found.precision >= 1000 and type(found.coefficients[1, 0]) is Decimal
    assert found.coefficients is found.coefficients and not found.coefficients.flags.writeable
    assert type(diatile.gso(mpmath.matrix(basis)).squared_norms[0]) is mpmath.mpf
    packed = Array(basis, device=device)
    assert diatile.gso(packed).coefficients.device == packed.device
    assert diatile.gso(Array(basis), device=device).squared_norms.device == "cpu"
    assert_right(diatile.gso(packed), basis)


def test_a_batch(device):
    bases = integers((2, 3, 4, 5), 100)
    bases[1, 0, 2] = bases[1, 0, 0] - bases[1, 0, 1]
    found = diatile.gso(bases, device=device)
    assert found.rank.tolist() == [[4, 4, 4], [3, 4, 4]] and found.profile.shape == (2, 3, 4)
    for index in np.ndindex(2, 3):
        mu, norms = gram_schmidt(bases[index])
        assert_within(found.squared_norms[index], norms, 53)
        assert_within(found.coefficients[index], mu, 53, np.maximum(abs(mu), 1))


@pytest.mark.parametrize("unit", [1, Fraction(1, 3)], ids=str)
def test_update(device, unit):
    basis = integers((8, 10), 40) * unit
    found = diatile.gso(basis, precision=256, device=device)
    earlier, kept = found.coefficients, found.coefficients.copy()
    basis[[5, 6]] = basis[[6, 5]]
    assert found.update(basis) == 5
    assert_right(found, basis)
    assert np.array_equal(earlier, kept)
    for rows in (basis[:3], np.vstack([basis, basis[0] + basis[7]]), fractions((2, 10)) / 7):
        found.update(rows.tolist())
        assert_right(found, rows)
    with pytest.raises(ValueError, match="batch"):
        found.update([basis, basis])
    assert_right(found, rows)


def test_no_rows(device):
    found = diatile.gso(np.empty((0, 3), int), device=device)
    assert (found.rank, found.coefficients.shape, found.profile.shape) == (0, (0, 0), (0,))


def test_faults(device):
    def expect(words, basis, **options):
        with pytest.raises(ValueError, match=words):
            diatile.gso(basis, device=device, **options)

    expect("basis must be a matrix", [1, 2])
    expect(r"basis\[0, 1\] is nan, but must be finite", [["0.1", "nan"]])
    expect("finite|NaN", np.array([[1, np.nan]]))
    expect("symmetric", [[2, 1], [0, 2]], gram=True)
    expect("definite", [[1, 2], [2, 1]], gram=True)
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        copy.copy(diatile.gso([[1]]))
