"""lll and check_lll, against the conditions in rational numbers."""

import concurrent.futures
import copy
import pickle
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from rationals import determinant, exact, integers, knapsack, lll_faults
from sides import random, require, run_python

import diatile
from diatile.mp import Array


def assert_reduction(basis, reduced, u, **conditions):
    assert lll_faults(reduced, **conditions) == []
    assert np.array_equal(exact(u) @ exact(basis), exact(reduced))
    assert abs(determinant(u)) == 1


def q_ary(n, q):
    basis = np.eye(n, dtype=int).astype(object)
    basis[: n // 2, n // 2 :] = integers((n // 2, n - n // 2), q.bit_length()) % q
    basis[n // 2 :] *= q
    return basis


BASES = {
    "small": lambda: integers((8, 10), 8),
    "q-ary": lambda: q_ary(12, 3329),
    "q-vectors first": lambda: q_ary(12, 3329)[::-1],
    "knapsack": lambda: knapsack(8, 300),
    "two huge rows": lambda: integers((2,), 20_000) + integers((2, 2), 19_900),
    "a weighted column": lambda: integers((5, 5), 10) * [1, 1, 2**1100, 1, 1],
    "round 2^63": lambda: [[2**63 - 1, 1, 0], [2**63, 0, 1], [-(2**63), 1, 1]],
    "more rows than columns": lambda: [[6, 0], [10, 0], [15, 0], [1, 7]],
    "dependent": lambda: integers((6, 2), 5) @ integers((2, 4), 200),
    "zero and repeated rows": lambda: [[1, 2, 3], [0, 0, 0], [7, 0, 1], [1, 2, 3]],
    "all zero": lambda: [[0, 0], [0, 0]],
    "one entry": lambda: [[5]],
}


@pytest.mark.parametrize("make", BASES.values(), ids=BASES)
def test_lists_give_lists(device, make):
    basis = np.array(make(), object).tolist()
    before = copy.deepcopy(basis)
    reduced, u, status = diatile.lll(basis, transform=True, return_summary=True, device=device)
    assert basis == before
    for rows in (reduced, u):
        assert {type(rows), *map(type, rows)} == {list}
        assert {type(entry) for row in rows for entry in row} == {int}
    assert_reduction(basis, reduced, u)
    assert status[:2] == (sum(map(any, reduced)), reduced != basis)
    assert list(map(type, status)) == [int, bool, bool]
    assert diatile.lll(reduced, device=device) == reduced


@pytest.mark.parametrize("make", BASES.values(), ids=BASES)
def test_gram_matrices(device, make):
    basis = np.array(make(), object)
    products, u = diatile.lll(basis @ basis.T, gram=True, transform=True, device=device)
    reduced = u @ basis
    assert_reduction(basis, reduced, u)
    assert np.array_equal(products, reduced @ reduced.T)
    assert diatile.check_lll(products, gram=True, device=device)


@pytest.mark.parametrize(
    "conditions",
    [{"delta": 0.3, "eta": 0.5}, {"delta": 1, "eta": 0.501}, {"depth": 3}, {"depth": 10}],
    ids=str,
)
def test_conditions(device, conditions):
    basis = knapsack(10, 60)
    reduced, u = diatile.lll(basis, transform=True, device=device, **conditions)
    assert_reduction(basis, reduced, u, **conditions)
    assert diatile.check_lll(reduced, device=device, **conditions)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "float64"])
def test_numeric_arrays_give_int64_where_they_are(side, dtype):
    basis = random((5, 6), "bool" if dtype == "bool" else "int8").astype(dtype)
    array = side.put(basis.T.copy()).T
    reduced, u = map(side.get, diatile.lll(array, transform=True, **side.options))
    assert reduced.dtype == u.dtype == np.int64
    assert_reduction(basis.astype(int).tolist(), reduced.tolist(), u.tolist())
    assert np.array_equal(side.get(array), basis)
    assert diatile.check_lll(side.put(reduced), **side.options)


def test_what_outgrows_int64_is_not_wrapped(side):
    def check(basis, is_wide):
        array = side.put(basis)
        results = diatile.lll(array, transform=True, **side.options)
        for result, wide in zip(results, is_wide, strict=True):
            if not wide:
                assert side.get(result).dtype == np.int64
            elif isinstance(array, np.ndarray):
                assert result.dtype == object
            else:
                assert type(result) is Array and result.device == Array(array).device
        assert_reduction(basis.tolist(), *(result.tolist() for result in results))

    check(np.array([[2**64 - 1, 0], [0, 1]], np.uint64), (True, False))
    check(np.array([[1, 0, 0], [2**62, 1, 0], [0, 2**62, 1]]), (False, True))


def test_jax_without_int64():
    require("jax")
    printed = run_python(
        """
        import diatile, jax.numpy as jnp
        reduced, u = diatile.lll(jnp.array([[1, 0, 0], [2**30, 1, 0], [0, 2, 1]]), transform=True)
        print(reduced.dtype, type(u).__module__, max(abs(row[0]) for row in u.tolist()))
        """,
        JAX_PLATFORMS="cpu",
    )
    assert printed.split() == ["int32", Array.__module__, str(2**31)]


@pytest.mark.parametrize("bits", [10, 200])
def test_objects_and_packed_arrays_stay_so(device, bits):
    basis = integers((4, 4), bits)
    reduced, u = diatile.lll(basis, transform=True, device=device)
    assert reduced.dtype == u.dtype == object and type(reduced[0, 0]) is type(u[0, 0]) is int
    assert_reduction(basis, reduced, u)
    for packed in (Array(basis), Array(basis, device=device), Array(basis, integer=False)):
        results = diatile.lll(packed, transform=True, device=device)
        assert all(one.is_integer and one.device == packed.device for one in results)
        assert_reduction(basis, *results)


@pytest.mark.parametrize("bits", [10, 200])
def test_mpz_gives_mpz(bits):
    mpz = require("gmpy2").mpz
    basis = [[mpz(entry) for entry in row] for row in integers((3, 3), bits)]
    reduced, u = diatile.lll(basis, transform=True)
    assert type(reduced[0][0]) is type(u[0][0]) is mpz
    assert_reduction(basis, reduced, u)


class Fifty:
    """Like FLINT's integers, it is no `numbers.Integral`."""

    def __index__(self):
        return 50


class Matrix:
    """Like fpylll's, it has rows but no length."""

    def __getitem__(self, index):
        return [(1, 0), (Fifty(), 3)][index]


@pytest.mark.parametrize(
    "basis",
    [
        ((1, 0), (50, 3)),
        [np.array([1, 0]), range(50, 0, -47)],
        [[True, 0.0], [Fraction(100, 2), Decimal("3.0")]],
        [["1", "0"], ["5e1", "3"]],
        Matrix(),
    ],
    ids=["tuples", "rows", "numbers", "text", "a matrix"],
)
def test_other_spellings(basis):
    reduced = diatile.lll(basis)
    assert [[abs(entry) for entry in row] for row in reduced] == [[1, 0], [0, 3]]
    assert type(reduced[0][0]) is int


def test_a_batch(side):
    bases = integers((2, 3, 4, 5), 20)
    bases[0, 1] = np.eye(4, 5, dtype=int)
    bases[1, 0, 2] = bases[1, 0, 0] - bases[1, 0, 1]
    bases[1, 2] = knapsack(4, 62)
    array = side.put(bases.astype(np.int64))
    reduced, u, status = diatile.lll(array, transform=True, return_summary=True, **side.options)
    assert status.rank.tolist() == [[4, 4, 4], [3, 4, 4]]
    assert np.array_equal(status.is_changed, (side.get(reduced) != bases).any(axis=(2, 3)))
    assert status.is_fast.dtype == bool and status.is_fast[0, 0]
    for index in np.ndindex(2, 3):
        assert_reduction(bases[index], side.get(reduced)[index], side.get(u)[index])
    verdict = diatile.check_lll(array, **side.options)
    assert not verdict and np.array_equal(verdict.is_reduced, ~status.is_changed)
    assert diatile.check_lll(reduced, **side.options)


def test_a_batch_of_lists(device):
    bases = [integers((3, 3), bits).tolist() for bits in (5, 500)]
    for one in zip(bases, *diatile.lll(bases, transform=True, device=device), strict=True):
        assert_reduction(*one)


def test_nothing_to_reduce(device):
    assert diatile.lll([], transform=True, device=device) == ([], [])
    assert diatile.check_lll([], device=device)
    reduced, u = diatile.lll([[], []], transform=True, device=device)
    assert reduced == [[], []] and abs(determinant(u)) == 1
    reduced, status = diatile.lll(np.empty((0, 3, 4), int), return_summary=True, device=device)
    assert reduced.shape == (0, 3, 4) and status.rank.shape == (0,)


HUGE = 10**200
VERDICTS = {
    "μ is a half": ([[2, 0], [1, 5]], {"eta": 0.5}, "none"),
    "μ is eta": ([[100 * HUGE, 0], [51 * HUGE, 100 * HUGE]], {}, "none"),
    "μ is just above eta": ([[100 * HUGE, 0], [51 * HUGE + 1, 100 * HUGE]], {}, "size"),
    "the ratio is delta": ([[10 * HUGE, 0], [0, 9 * HUGE]], {"delta": 0.81}, "none"),
    "the ratio is just below": ([[10 * HUGE, 0], [0, 9 * HUGE - 1]], {"delta": 0.81}, "lovasz"),
    "neighbours hold": (np.diag([100, 90, 81]), {"delta": 0.8}, "none"),
    "rows further apart do not": (np.diag([100, 90, 81]), {"delta": 0.8, "depth": 2}, "lovasz"),
    "a zero row first": ([[0, 0], [1, 0]], {}, "none"),
    "a zero row last": ([[1, 0], [0, 0]], {}, "dependent"),
}


@pytest.mark.parametrize(("basis", "conditions", "fault"), VERDICTS.values(), ids=VERDICTS)
def test_verdicts(device, basis, conditions, fault):
    verdict = diatile.check_lll(basis, device=device, **conditions)
    assert verdict.fault == fault and bool(verdict) is verdict.is_reduced is (fault == "none")
    wanted = {found[0]: found[1:] for found in lll_faults(basis, **conditions)}
    assert bool(wanted) != bool(verdict)
    if fault == "dependent":
        assert verdict.row == wanted[fault][0]
    elif fault != "none":
        assert (verdict.row, verdict.other, verdict.value) == pytest.approx(wanted[fault])
    assert vars(pickle.loads(pickle.dumps(verdict))) == vars(verdict)


def test_progress(device):
    parts = []

    def note(part):
        parts.append(part)
        assert diatile.lll([[7]]) == [[7]]

    basis = knapsack(8, 2000)
    reduced, u = diatile.lll(basis, transform=True, progress=note, device=device)
    assert parts == sorted(parts) and parts[0] >= 0 and parts[-1] == 1
    assert_reduction(basis, reduced, u)
    with pytest.raises(ZeroDivisionError):
        diatile.lll(basis, progress=lambda part: part / 0, device=device)
    assert np.array_equal(diatile.lll(basis, transform=True, device=device)[0], reduced)


@pytest.mark.gpu
def test_ctrl_c_on_a_gpu():
    assert "stopped" in run_python("""
        import os, signal, threading, diatile, numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)
        diatile.lll([[1]], device="cuda")
        basis = np.random.randint(1 << 50, size=(600, 600)) >> np.arange(600) // 12
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            diatile.lll(basis, depth=64, device="cuda")
        except KeyboardInterrupt:
            print("stopped")
        """)


def test_many_threads_at_once(device):
    bases = [knapsack(3 + seed % 5, 20 + 15 * seed) for seed in range(32)]
    bases += [q_ary(16, 12289)]

    def reduce(basis):
        return diatile.lll(basis.tolist(), transform=True, threads=2, device=device)

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        results = list(pool.map(reduce, 4 * bases))
    assert results == 4 * results[: len(bases)]
    for basis, result in zip(bases, results, strict=False):
        assert_reduction(basis, *result)


ENDLESS = []
ENDLESS.append(ENDLESS)
FAULTS = [
    (ValueError, "basis[0] has a length of 2, but basis[1] has a length of 1", [[1, 2], [3]], {}),
    (ValueError, "basis[1] is no row", [[1, 2], 3], {}),
    (ValueError, "basis[0, 1] has a length of 1", [[1, [2]]], {}),
    (ValueError, "basis[1, 0] has a fraction", [[1, 2], [0.5, 3]], {}),
    (ValueError, "basis[0, 1] has a fraction", [[2**100, Fraction(2**100 + 1, 2)]], {}),
    (ValueError, "[1, 0]", np.array([[1, 2], [0.5, 3]]), {}),
    (ValueError, "[0, 1]", np.array([[1, np.inf]]), {}),
    (ValueError, "basis[0, 0] is nan", [[np.nan]], {}),
    (ValueError, "basis must be a matrix", [1, 2], {}),
    (ValueError, "more than 8 axes", ENDLESS, {}),
    (TypeError, "basis[0, 1] must be a number", [[1, ...]], {}),
    (TypeError, "complex", np.eye(2) * 1j, {}),
    (ValueError, "delta", [[1]], {"delta": 0.25}),
    (ValueError, "delta", [[1]], {"delta": np.nan}),
    (ValueError, "eta", [[1]], {"eta": 0.49}),
    (ValueError, "depth", [[1]], {"depth": 0}),
    (TypeError, "depth must be an integer", [[1]], {"depth": 1.5}),
    (TypeError, "delta must be one number", [[1]], {"delta": "0.99"}),
    (ValueError, "symmetric", [[2, 1], [0, 2]], {"gram": True}),
    (ValueError, "definite", [[1, 2], [2, 1]], {"gram": True}),
]


@pytest.mark.parametrize("call", [diatile.lll, diatile.check_lll])
@pytest.mark.parametrize(("kind", "words", "basis", "options"), FAULTS, ids=[f[1] for f in FAULTS])
def test_faults(device, call, kind, words, basis, options):
    with pytest.raises(kind, match=f"^{call.__name__}: .*{re.escape(words)}"):
        call(basis, device=device, **options)


def test_progress_must_be_a_function():
    with pytest.raises(TypeError, match="lll: progress must be a function"):
        diatile.lll([[1]], progress=True)
