import numpy as np
import pytest
from sides import FLOATING, assert_product, random

import diatile


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (7, 33, 5), (3, 20011, 2), (0, 4, 3), (2, 0, 3)])
def test_adb(side, dtype, m, k, n):
    a, d, b = random((m, k), dtype), random((k,), dtype), random((k, n), dtype, 1)
    c = side.get(diatile.adb(side.put(a), side.put(d), side.put(b), **side.options))
    assert c.dtype == dtype
    assert_product(c, a, d, b)


@pytest.mark.parametrize("dtype", FLOATING)
def test_gram_is_hermitian_with_real_weights(side, dtype):
    x = random((3001, 9), dtype)
    d = random((3001,), x.real.dtype.name)
    g = side.get(diatile.gram(side.put(x), side.put(d), **side.options))
    assert g.dtype == dtype
    assert_product(g, x.conj().T, d, x)
    assert np.array_equal(g, g.conj().T)


def test_gram_without_conjugation_or_weights(side):
    x = random((40, 6), "complex128")
    g = diatile.gram(side.put(x), conjugate=False, **side.options)
    assert_product(side.get(g), x.T, np.ones(40), x)


def test_gram_of_real_data_takes_complex_weights():
    x, d = random((40, 6)), random((40,), "complex128")
    assert_product(diatile.gram(x, d), x.T, d, x)


def test_batches_broadcast(side):
    a, d, b = random((2, 1, 4, 5)), random((3, 5)), random((5, 6))
    c = diatile.adb(side.put(a), side.put(d), side.put(b), **side.options)
    assert_product(side.get(c), a, d, b)


def test_an_empty_batch_broadcasts_against_one():
    assert diatile.adb(np.ones((1, 2, 3)), np.ones((0, 3)), np.ones((3, 4))).shape == (0, 2, 4)


def test_inputs_broadcast_to_out():
    out = diatile.gram([[1, 2]], out=np.empty((3, 2, 2)))
    assert out.tolist() == 3 * [[[1, 2], [2, 4]]]


def test_strided_operands_and_out(mutable):
    a, d, b = random((20, 14)), random((30,)), random((9, 10))
    whole = mutable.put(np.full((18, 8), np.nan))
    out = whole[::2, 1:].T
    views = mutable.put(a)[::2, ::2].T, mutable.put(d)[::3], mutable.put(b).T
    assert diatile.adb(*views, out=out, **mutable.options) is out
    assert_product(mutable.get(out), a[::2, ::2].T, d[::3], b.T)
    assert np.isnan(mutable.get(whole)).sum() == 18 * 8 - 7 * 9


def test_alpha_and_beta(mutable):
    x, g = random((30, 4), "int64"), random((4, 4), "int64")
    out = mutable.put(1.0 * (g + g.T))
    diatile.gram(mutable.put(x), out=out, alpha=-2, beta=0.5, **mutable.options)
    assert np.array_equal(mutable.get(out), -2 * x.T @ x + (g + g.T) / 2)
    out = mutable.put(1.0 * g)
    diatile.adb(mutable.put(x.T), None, mutable.put(x), out=out, beta=3, **mutable.options)
    assert np.array_equal(mutable.get(out), x.T @ x + 3 * g)


@pytest.mark.parametrize("triangle, keep", [("lower", np.tril), ("upper", np.triu)])
def test_a_new_triangle_has_zeros_beside_it(side, triangle, keep):
    a = random((6, 6), "int32")
    c = diatile.adb(side.put(a), None, side.put(a), triangle=triangle, **side.options)
    assert np.array_equal(side.get(c), keep(a @ a))


def test_a_triangle_leaves_the_rest_of_out(mutable):
    ones, out = mutable.put(np.ones((2, 2))), mutable.put(np.full((2, 2), 7.0))
    diatile.adb(ones, None, ones, out=out, triangle="lower", **mutable.options)
    assert mutable.get(out).tolist() == [[2, 7], [2, 2]]


def test_results_are_separate_arrays(side):
    first = diatile.gram(side.put([[1.0]]), **side.options)
    second = diatile.gram(side.put([[2.0]]), **side.options)
    assert (side.get(first).item(), side.get(second).item()) == (1, 4)


@pytest.mark.parametrize("dtype", FLOATING)
def test_large_products_within_a_small_workspace(side, dtype):
    a, b = (random((700, 700), "int8", seed).astype(dtype) for seed in (0, 1))
    d = random((700,), "bool").astype(dtype)
    for limit in (None, 1 << 20):
        arrays = side.put(a), side.put(d), side.put(b)
        c = diatile.adb(*arrays, threads=2, workspace_limit=limit, **side.options)
        assert np.array_equal(side.get(c), (a * d) @ b)


def test_a_diagonal_matrix_for_d_gets_a_warning():
    x, d = np.ones((3, 2)), np.diag([1.0, 2, 3])
    with pytest.warns(RuntimeWarning, match="give its diagonal"):
        diatile.gram(x, d)
    with pytest.warns(RuntimeWarning, match="give its diagonal"):
        diatile.adb(x.T, d, x)
    assert diatile.gram(x[None], d)[:, 0, 0].tolist() == [1, 2, 3]
