"""--precision, against Python's fractions."""

import re
from decimal import Context
from fractions import Fraction
from math import comb

import numpy as np
import pytest
import rationals
from program import assert_close, data_folder, product, transposed


def integers(rows, columns, bits, seed):
    return rationals.integers((rows, columns), bits, seed).tolist()


def positive_fractions(rows, columns, seed):
    return (rationals.fractions((rows, columns), seed) + 1).tolist()


def fitted(x, y):
    x = rationals.exact(x)
    return rationals.solve(x.T @ x, x.T @ rationals.exact(y)).tolist()


def scaled_rows(d, b):
    return [[weight * entry for entry in row] for weight, row in zip(d, b, strict=True)]


@pytest.mark.parametrize("bits", [10, 127, 3000])
def test_products_of_integers_are_exact(diatile, bits):
    a, b, (d,) = integers(3, 5, bits, 1), integers(5, 3, bits, 2), integers(1, 5, 200, 3)
    c, alpha, beta = integers(3, 3, 700, 4), 3**200, -(7**900)
    for name, rows in {"a": a, "b": b, "c": c, "d": [d]}.items():
        diatile.put(name, rows)
    weighted = product(a, scaled_rows(d, b))
    assert diatile.matrix("adb a d b --precision 64") == weighted
    assert diatile.matrix(
        f"adb a d b --precision 64 --alpha {alpha} --beta {beta} --initial c"
    ) == [[alpha * weighted[i][j] + beta * c[i][j] for j in range(3)] for i in range(3)]
    gram = product(transposed(b), scaled_rows(d, b))
    assert diatile.matrix("gram b --weights d --precision 64") == gram
    assert diatile.report("gram b --precision 64")["dtype"].startswith("Int<")
    for flag in ("", "--in-place"):
        assert diatile.matrix(f"transpose a --precision 64 {flag}") == transposed(a)
        found = diatile.matrix(f"transpose a --precision 64 --scale {alpha} {flag}")
        assert found == transposed(scaled_rows([alpha] * 3, a))


def test_the_largest_sums_fit(diatile):
    most = 2**127 - 1
    diatile.put("x", [[most, -most]] * 64)
    diatile.put("d", [[most] * 64])
    size = 64 * most**3
    assert diatile.matrix("gram x --weights d --precision 1") == [[size, -size], [-size, size]]


@pytest.mark.parametrize("bits", [128, 320, 2048])
def test_reals_have_the_precision_asked_for(diatile, bits):
    a, b, (d,) = (
        positive_fractions(4, 4, 1),
        positive_fractions(4, 3, 2),
        positive_fractions(1, 4, 3),
    )
    diatile.put("a", a)
    diatile.put("b", b)
    diatile.put("d", [[d[i] * (i == j) for j in range(4)] for i in range(4)])
    tenth = [Fraction(1, 10)] * 4
    divided = [[a[i][j] / (a[j][j] if i >= j else 1) for j in range(4)] for i in range(4)]
    for arguments, exact in {
        "adb a d b --alpha 0.1": scaled_rows(tenth, product(a, scaled_rows(d, b))),
        "gram b": product(transposed(b), b),
        "transpose b --scale 1/10": transposed(scaled_rows(tenth, b)),
        "ratios a": divided,
    }.items():
        assert_close(diatile.matrix(f"{arguments} --precision {bits}"), exact, bits - 6)
    assert diatile.report(f"gram b --precision {bits - 1}")["dtype"] == f"Float<{bits}>"


def test_one_fraction_makes_a_product_real(diatile):
    diatile.put("a", [[3, 6]])
    assert diatile.matrix("adb a a --transpose-b --alpha 0.5 --precision 128") == [[22.5]]
    assert diatile.matrix("transpose a --scale 0.5 --precision 128") == [[1.5], [3]]


def test_npy_is_converted_exactly(diatile):
    values = np.array([[0.1, 1e4], [-3, 1e-3]])
    for dtype in (np.float64, np.float32, np.float16, np.int8, np.bool_):
        stored = np.asfortranarray(values.clip(max=100).astype(dtype))
        np.save(diatile.folder / "x.npy", stored)
        exact = [[Fraction(float(entry)) for entry in row] for row in stored]
        assert_close(
            diatile.matrix("gram x.npy --precision 256"), product(transposed(exact), exact), 250
        )
    for whole in (np.array([[2**64 - 1]], np.uint64), np.array([[1e300]])):
        np.save(diatile.folder / "x.npy", whole)
        assert diatile.matrix("gram x.npy --precision 64") == [[int(whole[0, 0]) ** 2]]


def test_a_batch_is_printed(diatile):
    np.save(diatile.folder / "x.npy", np.full((2, 1, 1), 2**62))
    assert diatile.matrix("gram x.npy --precision 64") == [[2**124], [2**124]]
    assert "give - to print it" in diatile.refusal("gram x.npy --precision 64 -o g.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.mtx"])
def test_output_reads_back_bit_for_bit(diatile, name):
    diatile.put("a", "0.1 1/3 -1e-999\n1e999 inf 12345678901234567890.123\n")
    diatile.run(f"transpose a --precision 192 -o {name}")
    back = diatile.run(f"transpose {name} --precision 192").stdout
    assert back == diatile.run("transpose a --axes 0,1 --precision 192").stdout
    assert re.fullmatch(r"0.1 0.3{57}\d* -1e-999\n1e\+999 inf 12345678901234567890.123\n", back)


def test_the_hilbert_system(diatile):
    n = 100
    diatile.put("k.txt", [[Fraction(1, i + j + 1) for j in range(n)] for i in range(n)])
    diatile.put("b.txt", [[1]] * n)
    # The row sums of the inverse, which the first assertion confirms.
    x = [[(-1) ** (n + i) * i * comb(n + i - 1, i - 1) * comb(n, i)] for i in range(1, n + 1)]
    assert product(diatile.read("k.txt"), x) == [[1]] * n
    report = diatile.report("ldl k.txt --rhs b.txt --precision 1024 -o x.txt")
    assert (report["status"], report["inertia"], report["warnings"]) == ("ok", [n, 0, 0], [])
    assert_close(diatile.read("x.txt"), x, 500)  # The condition number is about 2⁵⁰².


def test_ldl_writes_its_factors(diatile):
    third = Fraction(1, 3)
    k = [[0, third, 2], [third, 0, 3], [2, 3, 0]]
    diatile.put("k", k)
    diatile.run("ldl k --precision 256 --save-l l.csv --save-d d.csv --save-permutation p.npy")
    lower, order = diatile.read("l.csv"), np.load(diatile.folder / "p.npy")
    rebuilt = product(product(lower, diatile.read("d.csv")), transposed(lower))
    assert_close(rebuilt, [[k[i][j] for j in order] for i in order], 245, floor=1)


def test_ldl_judges_at_the_precision(diatile):
    diatile.put("b", [[1, 2]])
    diatile.put("k", [[1, 1], [1, 1 + Fraction(1, 10**60)]])
    assert "is singular" in diatile.refusal("ldl k --rhs b --precision 128", 1)
    assert "as few as 16 correct digits" in diatile.run("ldl k --rhs b --precision 256").stderr
    assert diatile.report("ldl k --rhs b --precision 4096")["warnings"] == []
    diatile.put("k", "1 0.5\n0.5000000000000000000001 1\n")
    assert "0.5000000000000000000001" in diatile.refusal("ldl k --precision 256")


@pytest.mark.parametrize("precision", ["", "--precision 64", "--precision 512"])
@pytest.mark.parametrize(("name", "model"), [("Filip", "--degree 10"), ("Longley", "--intercept")])
def test_nist_regressions(diatile, name, model, precision):
    path = data_folder() / "regression" / f"{name}.dat"
    if not path.exists():
        pytest.skip(f"{path} is absent; set DIATILE_DATA")
    text = path.read_text()
    certified = [Fraction(word) for word in re.findall(r"^ +B\d+ +(\S+)", text, re.MULTILINE)]
    printed = diatile.run(f"lstsq - --response y {model} {precision}", given=text).stdout
    found = printed.split() if precision else map(float, printed.split())
    assert [Fraction(Context(15).create_decimal(value)) for value in found] == certified


def polynomial_table(degree):
    xs = [f"{5 + i / 50:.2f}" for i in range(40)]
    ys = [f"{(i * 37 % 101) / 100:.2f}" for i in range(40)]
    powers = [[Fraction(x) ** power for power in range(degree + 1)] for x in xs]
    text = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(xs, ys, strict=True))
    return text, fitted(powers, [Fraction(y) for y in ys])


@pytest.mark.parametrize("degree", [2, 8, 10, 12, 25])
def test_lstsq_raises_its_precision_when_it_must(diatile, degree):
    text, exact = polynomial_table(degree)
    report = diatile.report(f"lstsq - --response y --degree {degree} -o beta.npy", given=text)
    assert_close([report["coefficients"]], [exact], 51)
    assert np.load(diatile.folder / "beta.npy").tolist() == report["coefficients"]
    assert (report["status"], report["warnings"]) == ("ok", [])
    if degree in (2, 25):
        assert (report["precision"] > 106) == (degree == 25)


def test_a_raised_fit_keeps_its_zeros(diatile):
    diatile.put("table", [[f"5.{i:02}", f"0.5{i:02}"] for i in range(40)])
    report = diatile.report("lstsq table --response 2 --degree 30")
    assert report["coefficients"] == [0, 0.1] + [0] * 29


def test_lstsq_keeps_digits_past_f64(diatile):
    x = [["1." + "0" * 24 + str(digit)] for digit in (1, 2, 4, 7)]
    y = [1, 3, 4, 8]
    diatile.put("x", x)
    diatile.put("y", [y])
    exact = fitted([[1, Fraction(text)] for (text,) in x], y)
    assert_close([diatile.report("lstsq x y --intercept")["coefficients"]], [exact], 51)
    report = diatile.report("lstsq x y --intercept --precision 1024")
    assert_close([report["decimal_coefficients"]], [exact], 1022)
    assert report["precision"] >= 1024
    diatile.put("x", "sep=;\n" + "".join(text.replace(".", ",") + "\n" for (text,) in x))
    assert_close([diatile.report("lstsq x y --intercept")["coefficients"]], [exact], 51)


def test_lstsq_digits_are_for_the_text_however_ill_conditioned(diatile):
    x = [[Fraction(1, i + j + 1) for j in range(20)] for i in range(24)]
    y = [i * 37 % 101 for i in range(24)]
    diatile.put("x", x)
    diatile.put("y", [y])
    assert_close(transposed(diatile.matrix("lstsq x y --precision 128")), [fitted(x, y)], 126)
    text, exact = polynomial_table(35)
    report = diatile.report("lstsq - --response y --degree 35 --precision 128", given=text)
    assert_close([report["decimal_coefficients"]], [exact], 126)
    assert report["digits"] == 38.5


def test_lstsq_ignores_long_numbers_in_other_columns(diatile):
    diatile.put("table", "id,x,y\n123456789012345678901234,1,2\n7,2,4.500000000000000000000\n")
    assert diatile.report("lstsq table --response y --columns x")["precision"] <= 106


def test_lstsq_weights_are_read_in_full(diatile):
    diatile.put("table", "w,y\n1/3,0.1\n1/7,2\n")
    found = diatile.matrix("lstsq table --response y --weight-column w --intercept --precision 256")
    assert_close(found, [[Fraction(67, 100)]], 250)


def test_columns_dependent_within_f64_stay_refused(diatile):
    pairs = [(i / 7, (i * i % 5) / 3) for i in range(1, 9)]
    diatile.put("table", [[a, b, a + b, i % 3] for i, (a, b) in enumerate(pairs)])
    assert "rank deficient" in diatile.refusal("lstsq table --response 4", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gram absent --precision 99 -o g.npy", "g.npy: .npy has no type for multiple precision"),
        ("ldl absent --precision 99 --save-d d.npy", "d.npy: .npy has no type"),
        ("lstsq absent absent --precision 99 -o b.npy", "b.npy: .npy has no type"),
        ("gram absent --precision 99 --dtype f64", "either --dtype or --precision"),
        ("gram absent --precision 0", '--precision is "0", but must be a number of bits'),
        ("ratios absent --precision 1e9", '--precision is "1e9"'),
        ("gram absent --precision 99 --alpha 2j", '--alpha is "2j", but multiple precision is for'),
        ("gram absent --precision 99 --alpha 1/0", '--alpha is "1/0", but must be a number'),
        ("gram absent --alpha 1/3", "a fraction; give --precision"),
        ("gram third --precision 99 --beta 1e-999", "name that with --initial"),
        ("gram z.npy --precision 99", "z.npy: it holds c128, but multiple precision is for real"),
        ("lstsq z --response 1 --precision 99", 'z:2: "1+2j" is complex'),
        ("ldl third", 'third:1: column 2 holds "1/3", a fraction; give --precision'),
        ("adb third third third --precision 99", "third:1: the matrix must be diagonal"),
    ],
)
def test_refusals(diatile, arguments, message):
    np.save(diatile.folder / "z.npy", np.eye(2, dtype=complex))
    diatile.put("z", "1 2\n3 1+2j\n4 5\n")
    diatile.put("third", "1 1/3\n1/3 1\n")
    assert message in diatile.refusal(arguments)


def test_values_past_f64_are_neither_zero_nor_infinite(diatile):
    diatile.put("a", "1e-999 0\n1e999 0.5\n")
    done = diatile.run("ratios a --precision 128")
    assert "warning" not in done.stderr
    assert_close(diatile.matrix("ratios a --precision 128"), [[1, 0], [10**1998, 1]], 125)
    diatile.put("a", "1 0\nnan 0.5\n")
    assert "row 2, column 1 is nan" in diatile.run("ratios a --precision 128").stderr
    diatile.put("a", "1 0\n2 0\n")
    assert "a zero on its diagonal" in diatile.refusal("ratios a --precision 128", 1)
