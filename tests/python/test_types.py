"""Promotion, and inputs that are not plain arrays."""

import itertools
import tracemalloc

import numpy as np
import pytest
from sides import FLOATING, assert_product, random

import diatile

INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


def test_types_promote_as_in_numpy():
    for types in itertools.product([*INTEGERS, "float16", *FLOATING], repeat=3):
        a, d, b = (np.ones(shape, t) for shape, t in zip([(1, 2), 2, (2, 1)], types, strict=True))
        floor = "float64" if set(types) <= set(INTEGERS) else "float32"
        c = diatile.adb(a, d, b)
        assert (c.dtype, c.item()) == (np.result_type(floor, *types), 2), types


@pytest.mark.parametrize(
    "types, expected",
    [
        (("float32", "float64", "float32"), "float64"),
        (("int16", "float16", "float32"), "float32"),
        (("complex64", "int32", "uint8"), "complex128"),
        (("float32", "complex64", "bool"), "complex64"),
    ],
)
def test_each_library_converts(side, types, expected):
    a, d, b = (random(shape, t) for shape, t in zip([(4, 9), (9,), (9, 3)], types, strict=True))
    c = side.get(diatile.adb(side.put(a), side.put(d), side.put(b), **side.options))
    assert c.dtype == expected
    assert_product(c, a, d, b)


@pytest.mark.parametrize("alpha", [2, 2.0, np.float64(2), np.array(2), 2 + 0j, 2j])
def test_a_scalar_can_make_a_result_complex_but_not_wider(alpha):
    g = diatile.gram(np.ones((1, 1), "float32"), alpha=alpha)
    assert (g.dtype, g.item()) == ("complex64" if np.imag(alpha) else "float32", alpha)


def test_lists_follow_the_arrays(side):
    c = diatile.adb([[1, 2]], range(3, 5), side.put([[1.0], [10.0]]), **side.options)
    assert side.get(c).tolist() == [[83]]


def test_integers_are_not_divided_as_integers():
    assert diatile.ratios([[2, 0], [1, 3]]).tolist() == [[1, 0], [0.5, 1]]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def in_records(values):
    records = np.zeros(values.shape, [("tag", values.real.dtype), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


WITHOUT_A_COPY = {
    "read-only": read_only,
    "reversed": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "by columns": np.asfortranarray,
    "no masked entry": np.ma.array,
}
ODD = {
    "byte-swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field": in_records,
    "memoryview": memoryview,
}


@pytest.mark.parametrize(
    "dress", [*WITHOUT_A_COPY.values(), *ODD.values()], ids=[*WITHOUT_A_COPY, *ODD]
)
def test_unusual_numpy_arrays(dress):
    x = random((11, 4), "complex64")
    assert_product(diatile.gram(dress(x)), x.conj().T, np.ones(11), x)
    assert np.array_equal(diatile.transpose(dress(x)), x.T)


@pytest.mark.parametrize("dress", WITHOUT_A_COPY.values(), ids=WITHOUT_A_COPY)
def test_arrays_are_not_copied(dress):
    x = dress(np.ones((100_000, 4), "complex128"))
    d = np.broadcast_to(2.0, len(x))
    tracemalloc.start()
    g = diatile.gram(x, d)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.all(g == 200_000) and peak < 100_000


def test_a_mapped_file(tmp_path):
    x = random((50, 3))
    np.save(tmp_path / "x.npy", x)
    assert_product(diatile.gram(np.load(tmp_path / "x.npy", "r")), x.T, np.ones(50), x)


class OnlyDLPack:
    """A library from before DLPack had versions."""

    def __init__(self, values):
        self.values = np.array(values)

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()

    def __dlpack_device__(self):
        return 1, 0


class WithArrayApi(OnlyDLPack):
    device = "here"
    float64 = "float64"

    def __array_namespace__(self):
        return WithArrayApi

    @classmethod
    def empty(cls, shape, dtype, device):
        return cls(np.empty(shape, dtype))

    @classmethod
    def astype(cls, array, dtype):
        return cls(array.values.astype(dtype))


def test_other_libraries():
    assert diatile.gram(OnlyDLPack([[1], [2]]), [1, 10]).tolist() == [[41]]
    g = diatile.gram(WithArrayApi([[1], [2]]), np.array([1, 10]))
    assert isinstance(g, WithArrayApi) and g.values.tolist() == [[41]]
    out = OnlyDLPack([[0.0]])
    assert diatile.gram([[3]], out=out) is out and out.values.item() == 9
