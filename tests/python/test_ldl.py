"""ldl and its factor, against NumPy's eigenvalues, determinants and solutions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sides import FLOATING, random, require

import diatile


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def hermitian(shape, dtype="float64", seed=0):
    a = random((*shape, shape[-1]), dtype, seed)
    return a + adjoint(a)


def assert_close(found, wanted, dtype="float64"):
    assert np.shape(found) == np.shape(wanted)
    bound = 1e4 * np.finfo(dtype).eps * np.max(abs(wanted), initial=0)
    assert np.all(abs(found - wanted) <= bound)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("shape", [(1,), (70,), (2, 3, 9)], ids=str)
def test_factors_and_figures(side, dtype, shape):
    k = hermitian(shape, dtype)
    factor = diatile.ldl(side.put(k), **side.options)
    assert (factor.shape, factor.dtype) == (k.shape, k.dtype)
    lower, d, p = map(side.get, (factor.L, factor.D, factor.permutation))
    permuted = np.take_along_axis(np.take_along_axis(k, p[..., None], -2), p[..., None, :], -1)
    assert_close(lower @ d @ adjoint(lower), permuted, dtype)
    assert np.array_equal(side.get(factor.diagonal), d.diagonal(0, -2, -1))
    assert np.array_equal(side.get(factor.subdiagonal)[..., :-1], d.diagonal(-1, -2, -1))

    wide = k.astype("complex128")
    values = np.linalg.eigvalsh(wide)
    assert np.array_equal(
        factor.inertia, [test.sum(-1) for test in (values > 0, values < 0, values == 0)]
    )
    assert np.allclose(factor.slogdet(), np.linalg.slogdet(wide), atol=1e-3)
    ratio = factor.condition / abs(np.linalg.cond(wide, 1))
    assert np.all((ratio > 0.2) & (ratio < 1.01))
    assert np.all(factor.status == "ok") and np.shape(factor.growth) == shape[:-1]
    if len(shape) == 1:
        figures = (factor.status, factor.sign, factor.condition, factor.inertia.zero)
        assert tuple(map(type, figures)) == (str, float, float, int)


def test_complex_symmetric(side):
    a = random((12, 12), "complex128")
    k = a + a.T
    with pytest.raises(ValueError, match=r"k is not Hermitian.*conjugate=False"):
        diatile.ldl(side.put(k), **side.options)
    factor = diatile.ldl(side.put(k), conjugate=False, **side.options)
    lower, d, p = map(side.get, (factor.L, factor.D, factor.permutation))
    assert_close(lower @ d @ lower.T, k[p][:, p])
    assert factor.inertia is None
    assert np.allclose(factor.slogdet(), np.linalg.slogdet(k))


@pytest.mark.parametrize("triangle", ["lower", "upper"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_one_triangle_needs_a_real_diagonal(side, triangle, dtype):
    k = np.array([[[1, 2], [2, 1e-20j]]] * 2, dtype)  # Rounding, beside its row.
    factor = diatile.ldl(side.put(k), triangle=triangle, **side.options)
    assert factor.inertia.negative.tolist() == [1, 1]
    k[1, 0, 0] = 1 + 1j
    message = r"k\[1, 0, 0\] is not real; conjugate=False"
    for part in (triangle, "both"):
        with pytest.raises(ValueError, match=message):
            diatile.ldl(side.put(k), triangle=part, **side.options)
    with pytest.raises(ValueError, match=message):
        factor.refactor(side.put(k))


@pytest.mark.parametrize(
    ("batch", "shape", "are_vectors"),
    [
        ((), (5,), True),
        ((), (5, 5), False),
        ((), (5, 0), False),
        ((), (2, 3, 5, 4), False),
        ((3,), (5,), True),
        ((3,), (3, 5), True),
        ((3,), (5, 5), False),
        ((5,), (5, 5), True),
        ((0,), (0, 5), True),
        ((3, 1), (2, 1, 4, 5, 2), False),
    ],
)
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_solve_broadcasts(side, batch, shape, are_vectors, dtype):
    k, b = hermitian((*batch, 5)), random(shape, dtype)
    x, error = diatile.ldl(side.put(k), **side.options).solve(side.put(b), return_error=True)
    wanted = np.linalg.inv(k) @ (b[..., None] if are_vectors else b)
    assert_close(side.get(x), wanted[..., 0] if are_vectors else wanted)
    assert np.shape(error) == batch and np.all(error < 1e-15)


def test_types(side):
    factor = diatile.ldl(side.put(np.diag([2, -4]).astype("float32")), **side.options)
    for b in ([2.0, 4.0], side.put([2, 4]), side.put(np.float16([2, 4]))):
        x = side.get(factor.solve(b))
        assert x.dtype == "float32" and x.tolist() == [1, -1]
    assert side.get(factor.solve([2j, 4])).dtype == "complex64"
    with pytest.raises(TypeError, match="b is float64, but the factor is only float32"):
        factor.solve(side.put([2.0, 4.0]))
    with pytest.raises(TypeError, match="k is complex, but the factor is real"):
        factor.refactor([[1, 1j], [-1j, 2]])
    assert diatile.ldl(side.put([[1]]), **side.options).dtype == "float64"


def test_out_and_strided_arrays(mutable):
    k, b = hermitian((6,), "complex128"), random((6, 3), "complex128")
    factor = diatile.ldl(mutable.put(k).T.conj(), **mutable.options)
    out, given = mutable.put(np.zeros((3, 6), "complex128")).T, mutable.put(b)
    assert factor.solve(given, out=out) is out and factor.solve(given, out=given) is given
    for x in (out, given):
        assert_close(mutable.get(x), np.linalg.solve(k, b))


def test_refactor_and_one_triangle(side):
    first, second = hermitian((8,)), hermitian((8,), seed=1)
    junk = np.tril(np.full((8, 8), np.nan), -1)
    factor = diatile.ldl(side.put(first + junk), triangle="upper", **side.options)
    for k, check in ((first, True), (second, False), (first, True)):
        factor.refactor(side.put(k + junk), check=check)
        assert np.allclose(factor.slogdet(), np.linalg.slogdet(k))
        assert 0.2 < factor.condition / np.linalg.cond(k, 1) < 1.01
        assert_close(side.get(factor.solve(side.put(k))), np.eye(8))
    with pytest.raises(ValueError, match="k is 2×2, but must be 8×8"):
        factor.refactor(side.put(np.eye(2)))


def test_a_singular_matrix_has_an_inertia_but_no_solution(side):
    k, b = side.put([np.eye(2), [[1, 2], [2, 4]]]), side.put([1.0, 2.0])
    factor = diatile.ldl(k, **side.options)
    assert factor.status.tolist() == ["ok", "singular"] and factor.inertia.zero.tolist() == [0, 1]
    assert factor.log_abs_det.tolist() == [0, -np.inf] and factor.condition[1] == np.inf
    with pytest.raises(np.linalg.LinAlgError, match=r"k\[1\] is singular") as caught:
        factor.solve(b)
    assert isinstance(caught.value, diatile.Error)
    assert pickle.loads(pickle.dumps(caught.value)).matrix == (1,)
    x = side.get(factor.solve(b, check=False))
    assert x[0].tolist() == [1, 2] and np.isnan(x[1]).all()

    near = side.put([[1, 1], [1, 1 + 1e-10]])
    assert diatile.ldl(near, **side.options).inertia == (2, 0, 0)
    assert diatile.ldl(near, zero_tolerance=1e-8, **side.options).inertia == (1, 0, 1)


def test_bad_entries_are_named(side):
    k = np.array([np.eye(3)] * 2)
    k[1, 2, 0] = 0.5
    with pytest.raises(ValueError, match=r"k\[1, 2, 0\] is 0.5, but k\[1, 0, 2\] is 0.0"):
        diatile.ldl(side.put(k), **side.options)
    factor = diatile.ldl(side.put(k), check=False, **side.options)
    assert factor.status[1] == "unsymmetric" and factor.inertia.positive.tolist() == [3, -1]
    with pytest.raises(ValueError, match=r"k\[1\] is not symmetric"):
        factor.solve([1, 2, 3])
    k[1, 2, 0] = np.inf
    with pytest.raises(ValueError, match=r"k\[1, 2, 0\] is inf"):
        diatile.ldl(side.put(k), triangle="lower", **side.options)
    with pytest.raises(ValueError, match=r"b must be finite, but b\[2\] is not"):
        diatile.ldl(side.put(k[0]), **side.options).solve(side.put([1, 2, np.nan]))


def test_trouble_without_pivoting(side):
    options = {"pivoting": "none", **side.options}
    with pytest.raises(diatile.LinAlgError, match=r'pivot k\[0, 0\] is zero; use pivoting="auto"'):
        diatile.ldl(side.put([[0, 1], [1, 0]]), **options)
    k = np.array([[1.1e-11, 0.7], [0.7, 0.3]])
    with pytest.warns(RuntimeWarning, match="without pivoting") as caught:
        factor = diatile.ldl(side.put(k), **options)
    assert factor.status == "unstable" and caught[0].filename == __file__
    with pytest.raises(diatile.LinAlgError, match="has a backward error of"):
        factor.solve([1, 2], refinements=0)
    assert_close(side.get(factor.solve([1, 2])), np.linalg.solve(k, [1, 2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: diatile.ldl([1, 2]), "k must be a matrix"),
        (lambda: diatile.ldl([[1, 2]]), "must be square"),
        (lambda: diatile.ldl([[1]], pivoting=False), 'must be "auto" or "none"'),
        (lambda: diatile.ldl([[1]], zero_tolerance=-1), "at least 0 and below 1"),
        (lambda: diatile.ldl([[1]]).solve([1, 2]), r"b must be \(1,\)"),
        (lambda: diatile.ldl([[1]]).solve([1], refinements=2**32), "from 0 to 100"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_no_rows():
    factor = diatile.ldl(np.empty((0, 0)))
    assert factor.inertia == (0, 0, 0) and factor.slogdet() == (1, 0)
    assert factor.solve([]).shape == (0,) and factor.D.shape == (0, 0)


def test_threads_share_a_factor():
    k, sides = hermitian((40,)), random((32, 40))
    with ThreadPoolExecutor(4) as pool:
        assert_close(np.array(list(pool.map(diatile.ldl(k).solve, sides))) @ k, sides)


def test_jax_without_64_bits():
    jax = require("jax")
    from diatile._libraries.for_jax import _enable_x64

    with _enable_x64(False), jax.default_device(jax.devices("cpu")[0]):
        factor = diatile.ldl(jax.numpy.asarray(hermitian((2, 9))))
        assert factor.dtype == "float32"
        assert np.sort(factor.permutation).tolist() == [list(range(9))] * 2
