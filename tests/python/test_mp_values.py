"""Python's numbers on their way into multiple precision, and back."""

import copy
import decimal
import math
import pickle
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from rationals import assert_within, exact, fractions, integers
from sides import require

import diatile
from diatile import adb, gram, gso, ldl, lstsq, ratios, transpose
from diatile.mp import Array


def rounded(value, bits):
    """To nearest, with ties to even, as Fraction's round() is."""
    power = value.numerator.bit_length() - value.denominator.bit_length()
    power += abs(value) >= Fraction(2) ** power
    unit = Fraction(2) ** (power - bits)
    return round(value / unit) * unit


@pytest.mark.parametrize("bits", [0, 62, 63, 64, 127, 128, 191, 3000, 40_000])
def test_integers_of_any_size(device, bits):
    values = [[2**bits - 1, 2**bits, -(2**bits)], [-(2**bits) - 1, 0, -1]]
    array = Array(values, device=device)
    assert array.is_integer and array.shape == (2, 3) and array.device.startswith(device)
    assert array.bits == max(128, 64 * math.ceil((bits + 2) / 64))
    assert array.tolist() == values and {type(x) for x in np.asarray(array).flat} == {int}


@pytest.mark.parametrize("bits", [128, 192, 1024])
def test_floats_are_rounded_once_to_nearest(device, bits):
    ties = [2**bits + 1, 2**bits + 3, -(2 ** (bits + 1)) + 1]
    near_ties = [Fraction(3**200 * ties[0] + step, 3**200) for step in (1, -1)]
    others = ["0.1", "-6.02e23", " 22/7 ", Decimal("1e-5000"), 0.1, 5e-324, 3**2000]
    values = [*ties, *near_ties, *others, *fractions((40,)), np.longdouble(1) / 3]
    array = Array(values, bits, device=device)
    assert (array.bits, array.is_integer) == (bits, False)
    assert array.tolist(Fraction) == [rounded(value, bits) for value in exact(values)]
    assert Array(array.tolist(str), bits).tolist(Fraction) == array.tolist(Fraction)


def test_text_beyond_the_limit_of_int():
    digits = "7" * 9000
    value = 7 * (10**9000 - 1) // 9
    assert len(digits) > getattr(sys, "get_int_max_str_digits", int)()
    assert Array([digits, f"-{digits}/7"], integer=True).tolist() == [value, -value // 7]
    assert Array([value]).tolist(str) == [digits]
    assert gram([[value]], precision=128).item() == value**2
    assert_within(gso([[f"{digits}/3"]]).squared_norms, [Fraction(value, 3) ** 2], 53)


def test_zeros_infinities_and_nan():
    mpmath, gmpy2 = require("mpmath"), require("gmpy2")
    texts = ["0", "inf", "-inf", "nan"]
    for kind in (float, str, Decimal, mpmath.mpf, gmpy2.mpfr):
        array = Array([kind(text) for text in texts])
        assert array.tolist(str) == texts
        assert [str(float(x)) for x in array.tolist(kind)] == ["0.0", *texts[1:]]
    assert Array([-0.0, "-0", gmpy2.mpfr("-0")]).tolist(str) == ["-0"] * 3
    assert Array(texts).tolist(Fraction)[:3] == [0, math.inf, -math.inf]


def test_results_are_like_the_operands(device):
    mpmath, gmpy2 = require("mpmath"), require("gmpy2")
    kinds = {
        int: Decimal,
        float: Decimal,
        Fraction: Fraction,
        str: Decimal,
        Decimal: Decimal,
        gmpy2.mpz: gmpy2.mpfr,
        gmpy2.mpq: gmpy2.mpq,
        gmpy2.mpfr: gmpy2.mpfr,
        mpmath.mpf: mpmath.mpf,
    }
    for given, expected in kinds.items():
        result = ratios([[given(3)], [given(-1)]], precision=500, device=device)
        assert result.dtype == object and {type(x) for x in result.flat} == {expected}
        assert_within(result, [[1], [Fraction(-1, 3)]], 510)
    assert type(gram([[gmpy2.mpz(3)]]).item()) is gmpy2.mpz
    assert type(gram([np.ones(1), [gmpy2.mpz(3)]]).item()) is gmpy2.mpfr
    assert type(gram([[Fraction(1, 3), "0.1"]])[0, 0]) is Decimal
    assert type(gram([["0.1"]], [mpmath.mpf(2)]).item()) is mpmath.mpf
    assert (mpmath.mp.prec, gmpy2.get_context().precision) == (53, 53)


def test_the_default_precision():
    mpmath, gmpy2 = require("mpmath"), require("gmpy2")
    assert Array([Fraction(1, 3)]).bits == Array(np.ones(2)).bits == 256
    assert Array(["0." + "3" * 300]).bits == Array([0.5, 2**1000]).bits == 1024
    assert Array([gmpy2.mpfr(1, 1024)]).bits == 1024
    with mpmath.workprec(1000):
        third = mpmath.mpf(1) / 3
        assert Array([mpmath.mpf(1)]).bits == 1024
    assert Array([third]).tolist() == [third]
    with decimal.localcontext() as context:
        context.prec = 300
        assert Array([Decimal(1)]).bits == 1024
        context.prec = decimal.MAX_PREC
        assert Array([Decimal(1)]).bits == 256
    assert gram(Array([[0.5]], 128), [Fraction(1, 3)]).bits == 128
    assert gram(Array([[0.5]], 512), precision=128).bits == 512
    for kind in (Decimal, Fraction, mpmath.mpf):
        assert Array(Array(fractions((30,)), 320).tolist(kind)).bits == 320


def test_huge_exponents_stay_binary():
    mpmath, gmpy2 = require("mpmath"), require("gmpy2")
    for ldexp in (mpmath.ldexp, lambda x, power: gmpy2.mpfr(x) * gmpy2.exp2(power)):
        assert gram([[ldexp(3, -(10**8))]]).item() == ldexp(9, -2 * 10**8)
    for power in (2**30, -(2**31), 10**30):
        with pytest.raises(ValueError, match=r"x\[0, 1\] cannot be used: it is outside the range"):
            gram([[1, mpmath.ldexp(1, power)]])


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "float32", "float64"])
def test_numeric_arrays_are_exact(side, dtype):
    values = np.array([[1, 0.1, 0], [100, 7.7, 3]]).astype(dtype)
    array = Array(side.put(values.T), **side.options)
    assert array.is_integer == (values.dtype.kind != "f")
    assert array.tolist(Fraction) == exact(values.T.tolist()).tolist()
    g = gram(side.put(values), [1, 2], precision=200, **side.options)
    assert_within(g, exact(values.tolist()).T * [1, 2] @ exact(values.tolist()), 250)


class Rows:
    """Like fpylll's matrix, it can be indexed but has no length."""

    def __init__(self, rows):
        self.rows = rows

    def __getitem__(self, index):
        return self.rows[index]


def test_whatever_nests_like_lists():
    values = [[2**64 - 1, 1], [2, 3]]
    rows = np.empty(2, object)
    rows[:] = values
    mixed = (np.array(values[0], np.uint64), [np.array(2), np.int8(3)])
    for given in (Rows(values), Rows([Rows(values[0]), range(2, 4)]), rows, mixed):
        assert Array(given).tolist() == values
    assert transpose(values).tolist() == [[2**64 - 1, 2], [1, 3]]
    assert gram(Rows(values))[0, 0] == (2**64 - 1) ** 2 + 4
    assert gram(np.array([["0.5"]])).item() == Decimal("0.25")
    assert Array(np.empty((0, 3), object)).shape == (0, 3) and Array([[], []]).shape == (2, 0)
    assert Array(5).tolist() == 5 and Array([True]).tolist() == [1]


def test_tables_and_mpmath_matrices():
    pandas, mpmath = require("pandas"), require("mpmath")
    table = pandas.DataFrame({"count": [2**60 + 1, 1], "size": [0.5, 2]})
    assert Array(table).tolist(Fraction) == [[2**60 + 1, 0.5], [1, 2]]
    assert gram(mpmath.matrix([[1, 2], [3, 4]])).tolist() == [[10, 14], [14, 20]]


def test_arrays_change_type_and_device(device):
    values = integers((3, 2), 200).tolist()
    array = Array(values, 1000, device=device)
    floats = Array(array, 256, integer=False)
    assert (array.bits, floats.bits, floats.device) == (1024, 256, array.device)
    back = Array(floats, integer=True)
    assert back.tolist() == values and back.device == array.device
    assert Array(back, device="cpu").device == "cpu"
    assert Array(np.array([1e300]), integer=True).tolist() == [int(1e300)]
    assert np.asarray(floats, float).tolist() == np.array(values, float).tolist()
    assert repr(floats) == f"<diatile.mp.Array: 3 x 2, 256-bit floats on {array.device}>"


@pytest.mark.parametrize("duplicate", [Array, copy.copy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("values", [[[Fraction(1, 3), -0.0]], [[2**200, -1]]])
def test_copies_are_apart(device, duplicate, values):
    array = Array(values, device=device)
    before, twin = array.tolist(), duplicate(array)
    adb([[0]], None, [[0, 0]], out=array)
    assert array.tolist() == [[0, 0]] and twin.tolist() == before and repr(twin) == repr(array)


THIRD = Fraction(1, 3)
ENDLESS = []
ENDLESS.append(ENDLESS)
READ_ONLY = np.broadcast_to(np.array(0, object), (1, 1))

VALUE_ERRORS = {
    "values is ragged: values[0] has a length of 2, but values[1] has a length of 1": lambda: Array(
        [[1, 2], [3]]
    ),
    "x is ragged: x[0] has a length of 1, but x[1] is no row": lambda: gram([[1], 2], precision=99),
    "basis[0, 0] is no row, but basis[0, 1] has a length of 1": lambda: gso([[1, [2]]]),
    "values has more than 8 axes": lambda: Array(ENDLESS),
    "gram: x[0, 1] is '1,5', which is not a number": lambda: gram([["1", "1,5"]]),
    "values[0] is '1/0', which is not a number": lambda: Array(["1/0"]),
    "values[0] is '', which": lambda: Array([""]),
    "values[0] cannot be used": lambda: Array(["1e99999999999"]),
    "values[1] is nan, but must be finite": lambda: Array([1, math.nan], integer=True),
    "values[0] is inf, but must be finite": lambda: Array(np.array([np.inf]), integer=True),
    "values[0] has a fraction, but must be an integer": lambda: Array(["2.5"], integer=True),
    "values[0] is too far from 1": lambda: Array(["1e999999999"], integer=True),
    "values needs 16777218 bits": lambda: Array([1 << (1 << 24)]),
    "x has masked entries": lambda: gram(np.ma.array([[THIRD]], mask=True)),
    "ldl: precision is 0, but must be from 1 to": lambda: ldl([[1]], precision=0),
    "gram: precision is out of range": lambda: gram([[1]], precision=10**5000),
    "gso: accuracy is -1": lambda: gso([[1]], accuracy=-1),
    "mp.Array: device is 'gpu'": lambda: Array([1], device="gpu"),
    "adb: d has 2 entries, but a has 1 columns": lambda: adb([[THIRD]], [1, 2], [[1]]),
    "gram: x must be a matrix": lambda: gram([2**70]),
    "gram: beta is not 0, so out must": lambda: gram([[THIRD]], beta="1e-400"),
    "gram: out is read-only": lambda: gram([[THIRD]], out=READ_ONLY),
    "out has the shape (2, 2)": lambda: gram([[THIRD]], out=np.empty((2, 2), object)),
}

TYPE_ERRORS = {
    "x[0, 1] is complex, but multiple precision has no": lambda: gram([[THIRD, 1j]]),
    "k is complex64, but multiple precision has no": lambda: ldl(
        np.eye(2, dtype="F"), precision=99
    ),
    "alpha is complex": lambda: gram([[THIRD]], alpha=1j),
    "alpha must be one number, but is of type list": lambda: gram([[THIRD]], alpha=[1]),
    "y[1] must be a number, but is of type NoneType": lambda: lstsq([1, 2], [THIRD, None]),
    "values[0] must be a number, but is of type bytes": lambda: Array([b"1"]),
    "values[0] must be a number, but is of type timedelta64": lambda: Array([np.timedelta64(1)]),
    "basis must be an array or a list, but is of type dict": lambda: gso({0: [1]}),
    "values[0] is an mp.Array, which must be": lambda: Array([Array([1])]),
    "precision must be a number of bits, but is of type float": lambda: gram([[1]], precision=1e3),
    "integer is 'no', but must be": lambda: Array([1], integer="no"),
    "out must be an mp.Array or a NumPy array of objects": lambda: gram([[THIRD]], out=np.eye(1)),
    "out is 128-bit integer, but must be 256-bit float": lambda: gram([[THIRD]], out=Array([[0]])),
    "kind is <class 'complex'>, but must be one of": lambda: Array([1]).tolist(complex),
    "it holds floats": lambda: Array([1.0]).tolist(int),
    "a is an mp.Array, but must be in machine": lambda: diatile.transpose_in_place(Array([[1]])),
    "for multiple precision, give ldl a precision": lambda: ldl([[1]]).solve([THIRD]),
    "has 512 bits, but the factor has only 256": lambda: ldl([[THIRD]]).solve(Array([0.5], 512)),
}


@pytest.mark.parametrize("words", [*VALUE_ERRORS, *TYPE_ERRORS])
def test_refusals(words):
    with pytest.raises(ValueError if words in VALUE_ERRORS else TypeError) as caught:
        {**VALUE_ERRORS, **TYPE_ERRORS}[words]()
    assert words in str(caught.value)


def test_complex_values_of_other_packages():
    for value in (require("mpmath").mpc(1, 1), require("gmpy2").mpc(1, 1), np.complex64(1)):
        with pytest.raises(TypeError, match=r"values\[1\] is complex"):
            Array([THIRD, value])


def test_a_missing_gpu():
    for call in (Array, gram, ldl, gso):
        with pytest.raises(diatile.DeviceError, match="cuda:99"):
            call([[THIRD]], device="cuda:99")
