import pickle

import numpy as np
import pytest
from sides import FLOATING, random

import diatile

MOVABLE = ["bool", "uint8", "int16", "float16", "int64", *FLOATING]


@pytest.mark.parametrize("dtype", MOVABLE)
def test_transpose_keeps_the_type(side, dtype):
    a = random((67, 131), dtype)
    result = side.get(diatile.transpose(side.put(a), **side.options))
    assert result.dtype == dtype and result.flags.c_contiguous
    assert np.array_equal(result, a.T)


@pytest.mark.parametrize(
    "shape, axes, expected",
    [
        ((2, 3, 4), None, (0, 2, 1)),
        ((2, 3, 4, 5), (0, 3, 1, 2), (0, 3, 1, 2)),
        ((2, 3, 4), [-1, 0, np.int64(1)], (2, 0, 1)),
        ((0, 3), None, (1, 0)),
        ((5,), None, (0,)),
        ((), None, ()),
    ],
)
def test_axes(side, shape, axes, expected):
    a = random(shape)
    result = diatile.transpose(side.put(a), axes, **side.options)
    assert np.array_equal(side.get(result), a.transpose(expected))


def test_transpose_into_a_view(mutable):
    a, whole = random((5, 3)), mutable.put(np.zeros((3, 10)))
    out = whole[:, ::2]
    assert diatile.transpose(mutable.put(a), out=out, **mutable.options) is out
    assert np.array_equal(mutable.get(whole), np.kron(a.T, [1, 0]))


@pytest.mark.parametrize(
    "dtype, scale, promoted",
    [
        ("complex64", 2j, "complex64"),
        ("float16", 0.5, "float16"),
        ("float32", 2j, "complex64"),
        ("uint8", 0.25, "float64"),
    ],
)
def test_scale_and_conjugate(side, dtype, scale, promoted):
    a = random((4, 9), dtype)
    result = side.get(diatile.transpose(side.put(a), scale=scale, conjugate=True, **side.options))
    assert result.dtype == promoted
    assert np.array_equal(result, a.conj().T * scale)


@pytest.mark.parametrize("shape", [(9, 9), (37, 101), (3, 5, 7), (0, 4)])
def test_in_place(mutable, shape):
    values = random((2, *shape), "float32")
    both = mutable.put(values)
    result = diatile.transpose_in_place(both[1], scale=2)
    expected = 2 * values[1].swapaxes(-1, -2)
    assert np.array_equal(mutable.get(result), expected)
    assert np.array_equal(mutable.get(both).ravel(), np.append(values[0], expected))


def test_in_place_keeps_the_storage_order():
    a = np.asfortranarray(random((5, 8)))
    expected = a.T.copy()
    result = diatile.transpose_in_place(a)
    assert result.flags.f_contiguous and result.flags.writeable and np.shares_memory(result, a)
    assert np.array_equal(result, expected)


def divided(a, triangle="lower"):
    rows, columns = np.indices(a.shape[-2:])
    inside = {"lower": rows >= columns, "upper": rows <= columns, "both": True}[triangle]
    return np.where(inside, a / np.diagonal(a, 0, -2, -1)[..., None, :], a)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("triangle", ["lower", "upper", "both"])
def test_ratios(side, dtype, triangle):
    a = random((2, 70, 41), dtype)
    result, twin = diatile.ratios(side.put(a), triangle=triangle, transposed=True, **side.options)
    assert np.array_equal(side.get(result), divided(a, triangle))
    assert np.array_equal(side.get(twin), divided(a, triangle).swapaxes(-1, -2))


def test_ratios_in_place_with_a_transposed_copy(mutable):
    a = random((50, 50), "complex128")
    array, twin = mutable.put(a), mutable.put(0 * a)
    assert diatile.ratios(array, out=array, transposed=twin, **mutable.options) is array
    np.testing.assert_allclose(mutable.get(array), divided(a), rtol=1e-15)
    assert np.array_equal(mutable.get(twin), mutable.get(array).T)


def with_zeros():
    a = np.ones((2, 3, 4, 4))
    a[1, 0, 2, 2] = a[1, 0, 3, 3] = a[1, 2, 0, 0] = 0
    return a


def test_a_zero_on_the_diagonal_is_named(side):
    with pytest.raises(diatile.ZeroDiagonalError, match=r"a\[1, 0, 2, 2\] is zero") as caught:
        diatile.ratios(side.put(with_zeros()), check=True, **side.options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.matrix, error.index) == ((1, 0), 2)


def test_zeros_raise_by_default_where_that_costs_no_wait(side):
    singular = side.put([[0.0, 1.0], [1.0, 1.0]])
    if side.name in ("torch-cuda", "cupy"):
        assert np.isinf(side.get(diatile.ratios(singular))[1, 0])
    else:
        with pytest.raises(ZeroDivisionError, match=r"a\[0, 0\]"):
            diatile.ratios(singular, **side.options)


def test_first_zeros(mutable):
    zeros = mutable.put(np.zeros((2, 3), "int64"))
    a = mutable.put(with_zeros())
    result = diatile.ratios(a, first_zeros=zeros, check=False, **mutable.options)
    assert mutable.get(zeros).tolist() == [[-1, -1, -1], [2, -1, 0]]
    assert np.isinf(mutable.get(result)[1, 0, 3, 2])
