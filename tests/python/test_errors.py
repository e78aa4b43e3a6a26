"""A call that is refused says why, in an ordinary exception."""

import sys

import numpy as np
import pytest
from sides import has_gpu

import diatile
from diatile import adb, gram, ratios, transpose, transpose_in_place

A, D, B = np.ones((4, 3)), np.ones(3), np.ones((3, 2))
FROZEN = np.broadcast_to(0.0, (3, 3))
SQUARE = np.ones((3, 3))

VALUE_ERRORS = {
    "adb: d has 2 entries, but a has 3 columns": lambda: adb(A, D[:2], B),
    "adb: b has 4 rows, but a has 3 columns": lambda: adb(A, D, A),
    "gram: d has 3 entries, but x has 4 rows": lambda: gram(np.broadcast_to(1.0, (4, 1 << 30)), D),
    "adb: a must be a matrix or a batch of them, but its shape is (3,)": lambda: adb(D, D, B),
    "adb: d must be a vector or a batch of them, but its shape is ()": lambda: adb(A, 2, B),
    "the batch axes of a and b do not broadcast": lambda: adb([A, A], D, [B, B, B]),
    "gram: out has the shape (4, 3), but must have (3, 3)": lambda: gram(A, out=A.copy()),
    "gram: out is read-only": lambda: gram(A, out=FROZEN),
    "gram: out has a foreign byte order": lambda: gram(A, out=SQUARE.astype(">f8")),
    "overlaps x": lambda: gram(SQUARE, out=SQUARE),
    "gram: beta is not 0, so out must": lambda: gram(A, beta=1),
    "gram: alpha is outside the range": lambda: gram(A, alpha=10**400),
    "gram: x is a list that makes no array": lambda: gram([[1, 2], [3]]),
    "gram: d has masked entries": lambda: gram(A, np.ma.masked_equal([1, 2, 3, 4], 2)),
    "gram: x cannot be used: an array can have at most 8": lambda: gram(np.ones(9 * (1,))),
    "gram: threads is -1": lambda: gram(A, threads=-1),
    "threads is 100000": lambda: gram(A, threads=100_000),
    "workspace_limit is 5 bytes": lambda: gram(A, workspace_limit=5),
    "gram: device is 'gpu', but must be": lambda: gram(A, device="gpu"),
    "gram: device is 'cuda:-1', but must be": lambda: gram(A, device="cuda:-1"),
    "adb: triangle is 'L', but must be": lambda: adb(A, D, B, triangle="L"),
    "transpose: axes is (0, 0), but must name each": lambda: transpose(A, (0, 0)),
    "transpose: axes is (0, 2), but must name each": lambda: transpose(A, (0, 2)),
    "transpose: axes is (1, 0, 2), but must name each": lambda: transpose(A, (1, 0, 2)),
    "transpose_in_place: a is read-only": lambda: transpose_in_place(FROZEN),
    "must have no gaps": lambda: transpose_in_place(np.ones((4, 6))[:, :3]),
    "only its lower triangle": lambda: ratios(A.T, triangle="both"),
    "ratios: first_zeros has the shape (1,)": lambda: ratios(A, first_zeros=np.array([0])),
}

TYPE_ERRORS = {
    "gram: x must be an array or a list, but is of type NoneType": lambda: gram(None),
    "gram: x has the type |S1": lambda: gram([[b"a"]]),
    "gram: x[0, 0] must be a number, but is of type NoneType": lambda: gram([[None]]),
    "gram: x has the type float128": lambda: gram(A.astype(np.longdouble)),
    "gram: out is float32, but must be float64": lambda: gram(A, out=SQUARE.astype("f4")),
    "gram: out must be an array to write to, but is of type list": lambda: gram(A, out=[[0]]),
    "gram: alpha must be one number, but is of type str": lambda: gram(A, alpha="2"),
    "gram: conjugate must be True or False": lambda: gram(A, conjugate="no"),
    "gram: threads must be an integer": lambda: gram(A, threads=1.5),
    "the Hermitian product needs real weights": lambda: gram(1j * A.T, 1j * D),
    "transpose: axes must be a sequence of integers": lambda: transpose(A, 1),
    "transpose: each of axes must be an integer": lambda: transpose(A, (1.0, 0)),
    "transpose_in_place: a is int64": lambda: transpose_in_place(np.eye(2, dtype=int), scale=2),
    "transpose_in_place: a is None": lambda: transpose_in_place(None),
}


def raised_by(call):
    with pytest.raises(Exception) as caught:
        call()
    return caught.value


@pytest.mark.parametrize("words", [*VALUE_ERRORS, *TYPE_ERRORS])
def test_refusals(words):
    error = raised_by({**VALUE_ERRORS, **TYPE_ERRORS}[words])
    assert type(error) is (ValueError if words in VALUE_ERRORS else TypeError)
    assert words in str(error)


def test_a_missing_gpu():
    with pytest.raises(diatile.DeviceError, match="cuda:99"):
        gram(A, device="cuda:99")
    assert issubclass(diatile.DeviceError, diatile.Error)
    assert has_gpu() or diatile.devices().gpu_problem in str(
        raised_by(lambda: gram(A, device="cuda"))
    )


def test_a_result_that_is_too_large(side):
    row = side.put(np.ones((1, 1 << 23), "float32"))
    with pytest.raises(MemoryError, match="gram: out does not fit in memory"):
        gram(row, **side.options)


def test_a_refused_call_writes_nothing(mutable):
    out = mutable.put(np.full((4, 2), 7.0))
    with pytest.raises(ValueError, match="d has 2 entries"):
        adb(mutable.put(A), mutable.put(D[:2]), mutable.put(B), out=out, **mutable.options)
    assert np.all(mutable.get(out) == 7)


def test_overlaps_are_refused_wherever_the_work_runs(mutable):
    a, out = mutable.put(SQUARE), mutable.put(SQUARE)
    with pytest.raises(ValueError, match="gram: out overlaps x"):
        gram(a, out=a, **mutable.options)
    with pytest.raises(ValueError, match="ratios: out overlaps transposed"):
        ratios(a, out=out, transposed=out, **mutable.options)
    with pytest.raises(ValueError, match="ratios: out overlaps a"):
        ratios(a, out=a.T, **mutable.options)


def test_first_zeros_must_not_overlap_the_result():
    out = np.empty((1, 3, 3))
    with pytest.raises(ValueError, match="ratios: out overlaps first_zeros"):
        ratios(SQUARE[None], out=out, first_zeros=out[:, 0, 0].view(np.int64))


def test_no_reference_is_kept(side):
    x = side.put(np.ones((4, 3), "int32"))
    gram(x, **side.options)
    before = sys.getrefcount(x)
    for _ in range(5):
        gram(x, **side.options)
        with pytest.raises(ValueError):
            gram(x, [1], **side.options)
    assert sys.getrefcount(x) == before
