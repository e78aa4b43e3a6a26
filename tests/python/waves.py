"""Fourier sums term by term in long double, and the promise that results are held to."""

import numpy as np

TWO_PI = 8 * np.arctan(np.longdouble(1))


def listed(*axes):
    """A grid's directions as a list."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def exact_sum(positions, weights, directions, sign=1):
    r, s = (np.asarray(x, np.longdouble).reshape(len(x), -1) for x in (positions, directions))
    turns = r @ s.T
    return np.asarray(weights, np.clongdouble) @ np.exp(
        sign * 1j * TWO_PI * (turns - turns.round())
    )


def exact_adjoint(positions, values, directions):
    return exact_sum(directions, values, positions, sign=-1)


def assert_within(result, expected, summands, tolerance=1e-6):
    """The last axis of `summands` is the one that was summed over."""
    assert result.shape == expected.shape
    sizes = abs(np.asarray(summands, np.complex128)).sum(-1)
    error = abs(result - expected).reshape(*sizes.shape, -1).max(-1)
    assert np.all(error <= tolerance * sizes), f"the error is {np.max(error / sizes):.3g}"
