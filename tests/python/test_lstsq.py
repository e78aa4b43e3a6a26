"""lstsq, against the normal equations solved in rational numbers."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from sides import FLOATING, random

import diatile


def whole_numbers(values):
    """Integers, and the power of two that they were multiplied by."""
    ratios = [float(value).as_integer_ratio() for value in np.ravel(values)]
    scale = max(below for _, below in ratios)
    numbers = [above * (scale // below) for above, below in ratios]
    return np.array(numbers, object).reshape(np.shape(values)), scale


def exact_fit(x, y, weights, ridges):
    """The coefficients, the diagonal of the inverse, and the weighted sum of squares."""
    n = x.shape[1]
    (both, scale), (w, weight_scale) = whole_numbers(np.c_[x, y]), whole_numbers(weights)
    products = ((both.T * w) @ both) * Fraction(1, scale * scale * weight_scale)
    rows = np.hstack([products[:n], np.eye(n, dtype=int).astype(object)])
    rows[range(n), range(n)] += [Fraction(ridge) for ridge in ridges]
    for i in range(n):
        rows[i] /= rows[i, i]
        for other in set(range(n)) - {i}:
            rows[other] -= rows[other, i] * rows[i]
    beta = rows[:, n]
    extended = np.append(beta, -1)
    return beta, rows[:, n + 1 :].diagonal(), extended @ products @ extended


def worst_error(found, exact):
    return max(abs(Fraction(float(a)) / b - 1) for a, b in zip(found, exact, strict=True))


def conditioned(rows, columns, condition, seed):
    """A matrix with that condition number, and a vector orthogonal to its columns."""
    left = np.linalg.qr(random((rows, columns + 1), seed=seed))[0]
    right = np.linalg.qr(random((columns, columns), seed=seed))[0]
    return (left[:, 1:] * np.geomspace(1, 1 / condition, columns)) @ right, left[:, 0]


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("shape", [(30,), (9000, 3)], ids=str)
def test_fit_agrees_with_numpy(side, dtype, shape):
    x, y = random((shape[0], 7), dtype), random(shape, dtype, 1)
    weights = abs(random(shape[:1], dtype, 2))
    fit = diatile.lstsq(*map(side.put, (x, y, weights)), intercept=True, **side.options)
    beta, errors, norm = map(side.get, (fit.coefficients, fit.standard_errors, fit.residual_norm))
    assert (beta.dtype, errors.dtype, norm.dtype) == (x.dtype, weights.dtype, weights.dtype)
    assert (beta.shape, errors.shape, norm.shape) == ((8, *shape[1:]), beta.shape, shape[1:])

    root = np.sqrt(weights.astype("float64"))
    model = np.c_[np.ones(len(x)), x] * root[:, None]
    wanted, squares = np.linalg.lstsq(model, (y.T * root).T, rcond=None)[:2]
    variances = np.linalg.inv(model.conj().T @ model).diagonal().real
    close = {"rtol": 0, "atol": 100 * np.finfo(dtype).eps}
    assert np.allclose(beta, wanted, **close)
    assert np.allclose(norm / np.sqrt(squares), 1, **close)
    assert np.allclose(errors.reshape(8, -1) ** 2 / np.outer(variances, squares) * (len(x) - 8), 1)
    assert fit.degrees_of_freedom == len(x) - 8
    assert fit.digits >= np.finfo(dtype).precision


@pytest.mark.parametrize("rows", [20, 8000])
@pytest.mark.parametrize("residual", [0, 1e-6, 1e3])
@pytest.mark.parametrize("exponent", [0, 3, 4, 5, 8, 11, 13])
def test_digits_are_honest(side, rows, residual, exponent):
    x, across = conditioned(rows, 6, 10.0**exponent, exponent)
    weights = random((rows,), seed=3) + 1.5
    y = x @ random((6,)) + residual * across / weights
    x *= np.geomspace(1e-9, 1e9, 6)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = diatile.lstsq(*map(side.put, (x, y, weights)), **side.options)
    assert any("digits" in str(warning.message) for warning in caught) == (fit.digits < 8)

    beta, variances, squares = exact_fit(x, y, weights, [0] * 6)
    assert worst_error(side.get(fit.coefficients), beta) <= 10**-fit.digits
    assert fit.digits >= (15 if exponent <= 5 else 9)
    assert worst_error([side.get(fit.residual_norm) ** 2], [squares]) <= 1e-9
    assert worst_error(side.get(fit.standard_errors) ** 2, variances * squares / (rows - 6)) <= 2e-5


@pytest.mark.parametrize("shape", [(4, 9), (6000, 7)], ids=str)
def test_ridge(side, shape):
    x, y = random(shape), random(shape[:1])
    x[:, 3] = x[:, 1]
    fit = diatile.lstsq(side.put(x), side.put(y), intercept=True, ridge=0.3, **side.options)
    ridges = [0] + [0.3] * shape[1]
    beta, variances, squares = exact_fit(np.c_[np.ones(len(y)), x], y, np.ones(len(y)), ridges)
    assert worst_error(side.get(fit.coefficients), beta) <= 2**-52
    freedom = len(y) - len(beta) + Fraction(0.3) * sum(variances[1:])
    assert worst_error([fit.degrees_of_freedom], [freedom]) <= 1e-12
    assert worst_error(side.get(fit.standard_errors) ** 2, variances * squares / freedom) <= 1e-9


def test_polynomial_of_lists_and_integers():
    x = np.arange(2000, 2020)
    fit = diatile.lstsq(x, [3 - 2 * year + year**3 for year in x.tolist()], degree=3)
    assert fit.coefficients.tolist() == [3, -2, 0, 1]
    assert fit.residual_norm == 0


def test_real_columns_fit_complex_responses():
    x, y = random((9, 2), "float32"), random((9,), "complex128")
    parts = diatile.lstsq(x, np.c_[y.real, y.imag]).coefficients
    assert np.array_equal(diatile.lstsq(x, y).coefficients, parts[:, 0] + 1j * parts[:, 1])


def test_faults_raise_and_name_their_place(side):
    x, y = random((9, 3)), random((9,))

    def expect(error, words, *arrays, **options):
        with pytest.raises(error, match=words):
            diatile.lstsq(*map(side.put, arrays), **options, **side.options)

    singular = diatile.LinAlgError
    expect(singular, "column 3 of x is zero or a comb", np.c_[x, x[:, 0] / 3], y, intercept=True)
    expect(singular, r"x\*\*2 is zero or a combination", np.arange(9.0) % 2, y, degree=2)
    expect(singular, r"fewer rows with weight than coefficients \(3\)", x[:2], y[:2])
    expect(singular, "column 0 of x or its coefficient is outside", x * 1e-200, y * 1e200)
    expect(ValueError, "x holds NaN or infinity in row 0, column 3", np.c_[x, y * np.inf], y)
    expect(ValueError, "y holds NaN or infinity in row 8", x, np.append(y[1:], np.nan))
    expect(ValueError, r"weights\[3\] is negative", x, y, 2 - np.arange(9.0))
    expect(ValueError, "y has 8 rows, but x has 9", x, y[1:])
    expect(ValueError, "x must be a vector or a matrix", x[None], y)
    expect(ValueError, "a polynomial needs one column", x, y, degree=2)
    expect(ValueError, "degree is -1", y, y, degree=-1)
    expect(ValueError, "ridge is nan", x, y, ridge=np.nan)
    expect(TypeError, "degree", y, y, degree=1.5)
    expect(TypeError, "weights is complex128, but must be real", x, y, y * 1j)


def test_few_digits_give_a_warning():
    with pytest.warns(RuntimeWarning, match=r"only (3\.\d|4\.0) digits"):
        diatile.lstsq([3.0], [2.0**-1060])
