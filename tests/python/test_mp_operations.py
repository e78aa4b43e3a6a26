"""Each operation in multiple precision, against rational numbers."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from rationals import assert_within, exact, fractions, hilbert, integers, solve
from sides import random, require

import diatile
from diatile.mp import Array


@pytest.mark.parametrize("bits", [20, 63, 64, 500, 20_000])
def test_products_of_integers_are_exact(device, bits):
    a, d, b = integers((2, 5, 7), bits), integers((7,), 30), integers((7, 3), bits)
    c = diatile.adb(a.tolist(), d.tolist(), b.tolist(), device=device)
    assert c.dtype == object and {type(x) for x in c.flat} == {int}
    assert np.array_equal(c, (a * d) @ b)
    g = diatile.gram(b, d.astype(np.int64), alpha=-(10**400), device=device)
    assert np.array_equal(g, -(10**400) * (b.T * d) @ b)


@pytest.mark.parametrize("bits", range(60, 66))
@pytest.mark.parametrize("terms", [1, 3, 4])
def test_the_largest_sums_fit(device, bits, terms):
    x = [[-(2**bits)]] * terms
    assert diatile.gram(x, device=device).item() == terms * 4**bits
    out = np.array([[-(4**bits)]], object)
    diatile.gram(x, [-1] * terms, out=out, alpha=-1, beta=-4, device=device)
    assert out.item() == (terms + 4) * 4**bits


def test_lists_of_integers_give_float64_only_if_that_is_exact():
    assert diatile.gram([[2**26]]).dtype == diatile.gram(np.array([[2**40]])).dtype == np.float64
    assert diatile.gram([[2**27 + 1]]).item() == (2**27 + 1) ** 2
    assert diatile.adb([[2**60 + 1]], None, np.array([[3]])).item() == 3 * 2**60 + 3
    assert diatile.gram([[3]], alpha=10**30).item() == 9 * 10**30
    assert diatile.gram([[2**40]], [0.5]).dtype == np.float64
    assert diatile.gram(np.array([[2**62]]), precision=64).item() == 2**124


@pytest.mark.parametrize("bits", [128, 300, 1024, 5000])
@pytest.mark.parametrize("shape", [(3, 4, 2), (40, 50, 30)], ids=str)
def test_products_of_floats(device, bits, shape):
    m, k, n = shape
    a, d, b = integers((m, k), 20), integers((k,), 20), integers((k, n), 20)
    third = Fraction(1, 3)
    c = diatile.adb(a * third, d, b * third, alpha="0.9", precision=bits, device=device)
    assert_within(exact(c) * 10, (a * d) @ b, bits - 4, abs(a * d) @ abs(b))
    g = diatile.gram(b * third, d, precision=bits, device=device)
    assert_within(exact(g) * 9, (b.T * d) @ b, bits - 4, abs(b.T * d) @ abs(b))
    assert np.array_equal(g, g.T)


def test_products_agree_with_mpmath(device):
    mpmath = require("mpmath")
    with mpmath.workprec(700):
        a = mpmath.matrix([[mpmath.sqrt(i + 2 * j + 2) for j in range(6)] for i in range(4)])
        assert_within(diatile.gram(a, device=device), (a.T * a).tolist(), 695)
        assert_within(diatile.gram([a, a], device=device)[1], (a.T * a).tolist(), 695)


@pytest.mark.parametrize("make", [np.array, Array], ids=["objects", "packed"])
@pytest.mark.parametrize("unit", [2**70, Fraction(1, 4)], ids=["integers", "floats"])
def test_out_and_triangle(device, make, unit):
    a, before = integers((4, 3), 9) * unit, integers((4, 4), 200) * unit
    out = make(before)
    options = {"triangle": "upper", "device": device}
    assert diatile.adb(a, None, a.T, out=out, alpha=2, beta=-1, **options) is out
    assert np.array_equal(exact(out), np.triu(2 * a @ a.T - before) + np.tril(before, -1))
    out = make(before)
    diatile.adb(a, None, a.T, out=out, **options)
    assert np.array_equal(exact(out), np.triu(a @ a.T) + np.tril(before, -1))
    assert np.array_equal(diatile.adb(a, None, a.T, **options), np.triu(a @ a.T))
    assert np.array_equal(diatile.gram(a, out=np.empty((3, 3), object), device=device), a.T @ a)


def test_an_integer_array_that_is_too_narrow(device):
    with pytest.raises(ValueError, match="fit"):
        diatile.gram([[2**64]], out=Array([[0]], device=device))


def test_empty_products(device):
    assert diatile.gram(np.empty((0, 2), object), device=device).tolist() == [[0, 0], [0, 0]]
    assert diatile.gram(np.empty((3, 0)), precision=200, device=device).shape == (0, 0)


def test_a_chain_of_arrays(device):
    x, y = fractions((9, 4)), fractions((9, 2))
    packed = Array(x, 512, device=device)
    moments = diatile.adb(diatile.transpose(packed), None, y)
    factor = diatile.ldl(diatile.gram(packed))
    beta = factor.solve(moments)
    for result in (moments, factor.L, beta, factor.solve([1, 2, 3, 4]), diatile.ratios(packed)):
        assert (type(result), result.bits, result.device) == (Array, 512, packed.device)
    assert_within(beta, solve(x.T @ x, x.T @ y), 490, 1)
    assert type(beta.tolist()[0][0]) is Fraction
    assert diatile.gram(Array(x), device=device).device == "cpu"


def test_integers_do_not_widen_without_need(device):
    there, back = Array([[1, 2**90], [0, 1]]), Array([[1, -(2**90)], [0, 1]])
    basis = Array([[3, 1], [4, 1]], device=device)
    for _ in range(10):
        basis = diatile.adb(back, None, diatile.adb(there, None, basis))
    assert basis.tolist() == [[3, 1], [4, 1]] and basis.bits <= 192


def test_transposes(device):
    a, big = fractions((2, 3, 4)), integers((5, 3), 300)
    assert np.array_equal(diatile.transpose(a, (2, 0, 1), device=device), a.transpose(2, 0, 1))
    assert np.array_equal(diatile.transpose(big, precision=128, device=device), big.T)
    assert np.array_equal(diatile.transpose(Array(big, device=device)), big.T)
    assert diatile.transpose([["0.1", "2"]]).tolist() == [[Decimal("0.1")], [2]]
    scaled = diatile.transpose(a, scale="0.1", precision=400, device=device)
    assert_within(scaled, a.swapaxes(1, 2) / 10, 400)
    for out in (np.empty((3, 5), object), Array(np.zeros((3, 5), int), 512)):
        assert diatile.transpose(big, out=out, device=device) is out
        assert np.array_equal(out, big.T)


def test_ratios(device):
    a = fractions((2, 5, 4))
    wanted = np.tril(a / a.diagonal(0, 1, 2)[:, None]) + np.triu(a, 1)
    result, twin = diatile.ratios(a, transposed=True, precision=384, device=device)
    assert_within(result, wanted, 382)
    assert np.array_equal(twin, result.swapaxes(1, 2))
    packed = Array(a, 384, device=device)
    assert diatile.ratios(packed, out=packed) is packed and np.array_equal(packed, result)

    a[1, 2, 2] = 0
    with pytest.raises(diatile.ZeroDiagonalError, match=r"a\[1, 2, 2\] is zero"):
        diatile.ratios(a, device=device)
    zeros = np.empty(2, np.int64)
    result = diatile.ratios(Array(a, device=device), first_zeros=zeros, check=False)
    assert zeros.tolist() == [-1, 2] and math.isinf(result.tolist()[1][3][2])


def test_the_hilbert_system_of_100_rows(device):
    n, k = 100, hilbert(100)
    # The row sums of the inverse have a closed form.
    x = [(-1) ** (n + i) * i * math.comb(n + i - 1, i - 1) * math.comb(n, i) for i in range(1, 101)]
    assert list(k @ np.array(x, object)) == [1] * n
    factor = diatile.ldl(k, precision=1024, device=device)
    assert (factor.precision, factor.dtype, factor.inertia) == (1024, object, (n, 0, 0))
    solution, error = factor.solve([1] * n, return_error=True)
    assert_within(solution, x, 500)  # The condition number takes 503 bits.
    assert error < 2.0**-1000 and 1e149 < factor.condition < 1e152
    logs = [math.log(2 * i + 1) + 2 * math.log(math.comb(2 * i, i)) for i in range(n)]
    assert factor.slogdet() == (1, pytest.approx(-sum(logs)))


@pytest.mark.parametrize("bits", [128, 2048])
def test_parts_of_an_indefinite_batch(device, bits):
    k = fractions((3, 6, 6))
    k = np.tril(k, -1) + np.tril(k, -1).swapaxes(1, 2)
    factor = diatile.ldl(k, precision=bits, device=device)
    assert repr(factor).startswith(f"<diatile.LdlFactor: 3 x 6 x 6, {bits}-bit floats on {device}")
    lower, blocks, order = factor.L, factor.D, factor.permutation
    assert order.dtype == np.int64 and np.array_equal(blocks.diagonal(0, 1, 2), factor.diagonal)
    assert np.array_equal(blocks.diagonal(-1, 1, 2), factor.subdiagonal[:, :-1])
    for i, p in enumerate(order):
        assert_within(lower[i] @ blocks[i] @ lower[i].T, k[i][p][:, p], bits - 10, 1)
    assert np.array_equal(factor.inertia.negative, (np.linalg.eigvalsh(k.astype(float)) < 0).sum(1))

    b = fractions((6, 2))
    assert_within(k @ factor.solve(b), np.broadcast_to(b, (3, 6, 2)), bits - 20, 1)
    factor.refactor(2 * k)
    out = np.empty((3, 6), object)
    assert factor.solve(b[:, 0], out=out) is out
    assert_within(2 * k @ out[..., None], np.broadcast_to(b[:, :1], (3, 6, 1)), bits - 20, 1)


def test_faults_of_ldl(device):
    with pytest.raises(ValueError, match=r"not symmetric: k\[., .\] does not match"):
        diatile.ldl([[1, 1], [1 + Fraction(1, 10**40), 1]], device=device)
    with pytest.raises(ValueError, match=r"k must be finite, but k\[1, 1\]"):
        diatile.ldl([["1", "0"], ["0", "nan"]], device=device)
    with pytest.raises(diatile.LinAlgError, match="singular"):
        diatile.ldl([["1/3", 1], [1, 3]], device=device).solve([1, 1])
    with pytest.raises(ValueError, match=r"b must be finite, but b\[1\]"):
        diatile.ldl(hilbert(2), device=device).solve(["1e999", "inf"])
    assert diatile.ldl(np.eye(2, dtype="f")).precision == 24


def test_least_squares(device):
    t, y = 1000 + fractions((30,)), fractions((30,), 1)
    weights = 2 + fractions((30,), 2)
    x = np.vander(t, 7, increasing=True)
    wanted = solve((x.T * weights) @ x, (x.T * weights) @ y)
    fit = diatile.lstsq(t, y, weights, degree=6, precision=512, device=device)
    assert fit.precision >= 512 and fit.digits > 100 and fit.degrees_of_freedom == 23
    assert type(fit.coefficients[0]) is Fraction
    assert_within(fit.coefficients, wanted, 400)
    squares = weights @ (y - x @ wanted) ** 2
    variances = solve((x.T * weights) @ x, np.eye(7, dtype=int)).diagonal() * squares / 23
    assert_within(exact(fit.residual_norm) ** 2, squares, 48)
    assert_within(exact(fit.standard_errors) ** 2, variances, 48)

    packed = diatile.lstsq(Array(t, 512, device=device), y, weights, degree=6).coefficients
    assert packed.device.startswith(device) and np.array_equal(packed, fit.coefficients)


def test_least_squares_of_text_and_of_doubles(device):
    fit = diatile.lstsq(["0.1", "0.2", "0.4"], ["0.4", "0.7", "1.3"], intercept=True, device=device)
    assert_within(fit.coefficients, ["0.1", "3"], 245)

    x, y = random((20, 2)), random((20,))
    assert diatile.lstsq(x, y, device=device).precision in (53, 106)
    x[:, 1], x[0] = x[:, 0], (0, 1e-40)
    fit = diatile.lstsq(x, y, precision=300, device=device)
    assert_within(fit.coefficients, solve(exact(x).T @ exact(x), exact(x).T @ exact(y)), 300)
    with pytest.raises(diatile.LinAlgError, match="column 1 of x is zero or a combination"):
        diatile.lstsq([["1/3", 1], [1, 3], [2, 6]], [1, 2, 3], device=device)
    with pytest.raises(ValueError, match="y holds NaN or infinity in row 1"):
        diatile.lstsq([1, 2], ["1", "nan"], device=device)
